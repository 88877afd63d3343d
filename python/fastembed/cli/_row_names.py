"""Which columns of a sheet name its rows."""

import re
from argparse import Namespace
from collections.abc import Collection

import pyarrow as pa
import pyarrow.compute as pc

from .._files.cells import EITHER_NUMBER, ISO_DATE, Cells, Notation, is_gap, is_number
from .._files.contents import Ids, Sheet
from ._tables import Needs

ID_HEADER = r"(?i:(.*[ _.-])?(id|index))|.*[a-z]I[Dd]|Unnamed: 0"
# In fewer rows, counts too are usually all different.
LEAST_NUMBERED_ROWS = 5


def naming_columns(
    sheet: Sheet, args: Namespace, needs: Needs, spoken_for: Collection[str], shown: Collection[str]
) -> list[Cells]:
    """Where no flag says. Columns that are `shown` in a picture may still name the rows."""
    index, rest = sheet.columns[: sheet.index_levels], sheet.columns[sheet.index_levels :]
    free = bool(rest) and rest[0].name not in spoken_for
    if not index:
        return rest[:1] if free and holds_names(sheet, args, needs, rest[0].name in shown) else []
    # R and pandas write row numbers even where the next column has the names.
    numbered = len(index) == 1 and not index[0].name and is_whole(index[0])
    if numbered and free and rest[0].name not in shown and holds_words(rest[0], needs):
        return rest[:1]
    return [column for column in index if column.name not in spoken_for]


def is_distinct(column: Cells) -> bool:
    values = column.values
    if pa.types.is_nested(values.type):
        return False
    return len(pc.unique(values)) == len(values)


def is_whole(column: Cells) -> bool:
    if column.is_text:
        return bool(column.match("[0-9]+").all())
    return bool(pa.types.is_integer(column.values.type)) and not column.values.null_count


def is_dated(column: Cells) -> bool:
    return column.is_text and bool(column.match(ISO_DATE).all())


def holds_words(column: Cells, needs: Needs) -> bool:
    """Whether the cells are distinct, and could be no measurement."""
    if not is_distinct(column):
        return False
    if not column.is_text:
        return isinstance(column.values[0].as_py(), str)
    if needs.mixed and not needs.fitted and is_dated(column):
        return False
    words = ~column.match(EITHER_NUMBER.pattern) & ~Notation("point", []).gaps(column)
    return bool(2 * words.sum() > len(words) or column.match("0[0-9]+").any())


def could_name(column: Cells) -> bool:
    return holds_words(column, Needs()) or (is_whole(column) and is_distinct(column))


def are_row_numbers(ids: Ids) -> bool:
    """Such as pandas keeps after rows were filtered."""
    return [*ids] == [""] and all(map(str.isdecimal, ids[""]))


def holds_names(sheet: Sheet, args: Namespace, needs: Needs, shown: bool) -> bool:
    first = sheet.columns[0]
    if needs.distances:
        texts = first.texts()
        return len(sheet.columns) > (len(needs.columns or ()) or len(texts)) or not all(
            is_number(text) or is_gap(text) for text in texts
        )
    if holds_words(first, needs):
        return True
    if shown or not (is_distinct(first) and (is_whole(first) or is_dated(first))):
        return False
    if needs.columns is not None or (args.metadata and not args.transpose):
        return True  # The model has no such column, or the join will check the names.
    many = len(first.values) >= LEAST_NUMBERED_ROWS
    if many or is_dated(first) or re.fullmatch(ID_HEADER, first.name):
        raise ValueError(
            f"Column {first.name!r} may name the rows, or be a measurement. Give "
            f"--id {first.name!r} to take it as row names, or --no-id to map it."
        )
    return False
