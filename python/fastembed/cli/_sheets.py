"""What the columns of a sheet are for: row names, annotations, and features or distances."""

from argparse import Namespace
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow as pa

from .._data.labels import listed
from .._files.cells import Cells, is_number
from .._files.contents import Sheet
from ._columns import declared_kinds, known_categories, read_column
from ._row_names import naming_columns
from ._squares import as_r_name, square_of_sheet
from ._tables import (
    WHICH_INPUT,
    Needs,
    Table,
    fitted_places,
    ids_of,
    named_as_fitted,
    notation_of,
    spelling,
    spellings,
)
from ._totals import refuse_total_column, refuse_total_row


def columns_by_name(sheet: Sheet) -> dict[str, Cells]:
    by_name = {column.name: column for column in sheet.columns}
    if len(by_name) < len(sheet.columns):
        twice = Counter(column.name for column in sheet.columns).most_common(1)[0][0]
        raise ValueError(
            f"Two columns are named {twice!r}. Rename one, or give --no-header if that row is data."
        )
    return by_name


def sorted_columns(
    sheet: Sheet, args: Namespace, needs: Needs, aside: Sequence[str]
) -> tuple[Table, list[Cells]]:
    """A table with the names and annotations, and the columns that are left for its data.

    Columns that are named in `aside` become annotations.
    """
    by_name = columns_by_name(sheet)
    present = [*by_name]
    shown = [name for name in spellings(aside, present) if name is not None]
    dropped = {spelling(name, present) for name in args.drop}
    declared = declared_kinds(args, present) if needs.mixed else {}
    fitted = set(spellings(needs.columns or (), present))
    spoken_for = {*dropped, *declared, *(() if needs.distances else filter(None, fitted))}

    table = Table(None, annotations={name: by_name[name] for name in shown}, notes=sheet.notes)
    ids = [by_name[spelling(name, present)] for name in args.id]
    if not (ids or args.no_id):
        ids = naming_columns(sheet, args, needs, spoken_for, shown)
    table.ids = ids_of(ids)
    refuse_total_row((ids or sheet.columns)[0])
    used = {*spoken_for, *shown, *table.ids}
    if ids and (spare := [name for name in present[: sheet.index_levels] if name not in used]):
        dropped.update(spare)
        which = listed(spare) if all(spare) else "the first column"
        table.notes.append(f"Left out {which}, which also holds row names.")

    kept = spellings(args.color, present) if args.keep_color else ()
    dropped |= {*table.ids, *shown}.difference(fitted, kept)
    for name in spellings(args.color, present):
        if name in dropped - {*table.ids} and is_number(str(by_name[str(name)].values[0])):
            table.notes.append(
                f"Left {name!r} out of the fit. If it is a feature, give --keep-color."
            )
    if not needs.mixed:  # What stays in the fit is a feature like the others.
        table.annotations = {k: v for k, v in table.annotations.items() if k in dropped}
    return table, [column for column in sheet.columns if column.name not in dropped]


def table_of_sheet(sheet: Sheet, args: Namespace, needs: Needs, aside: Sequence[str]) -> Table:
    table, columns = sorted_columns(sheet, args, needs, aside)
    present = [column.name for column in sheet.columns]
    declared = declared_kinds(args, present) if needs.mixed else {}
    if needs.columns is not None and sheet.has_header:
        columns = fitted_columns(columns, needs, args.blank_as_zero, table.notes)
    if not columns:
        raise ValueError("No column is left to map. If the cells were not split, give --delimiter.")
    if needs.undecided and sheet.has_header and len(table.names or ()) == len(columns):
        header = {as_r_name(column.name) for column in columns}
        if header == set(map(as_r_name, table.names or ())):
            raise ValueError(f"The table's rows and columns have the same names. {WHICH_INPUT}")

    nominal = {name for name, read in declared.items() if read is None}
    notation = notation_of([c for c in columns if c.name not in nominal], args)
    may_be_long = len(present) - (not present[0]) == 3 and not needs.distances
    values = {}
    for j, column in enumerate(columns):
        if j in needs.levels:
            values[column.name] = known_categories(column, notation, needs.levels[j])
        else:
            values[column.name] = read_column(column, notation, needs, declared, may_be_long)
    table.data, table.columns = pd.DataFrame(values), [*values]
    if needs.fitted:
        if not (sheet.has_header and needs.columns):
            table.data = named_as_fitted(table.data, needs)
    elif needs.distances:
        table.data = square_of_sheet(table, columns, sheet.has_header, needs)
        table.columns = table.names or []
    else:
        refuse_total_column(table.data)
    return table


def fitted_columns(
    columns: list[Cells], needs: Needs, absent_is_zero: bool, notes: list[str]
) -> list[Cells]:
    places = fitted_places([column.name for column in columns], needs, absent_is_zero, notes)
    return [
        Cells(name, pa.array(np.zeros(len(columns[0].values))))
        if place is None
        else replace(columns[place], name=name)
        for name, place in zip(needs.columns or (), places, strict=True)
    ]
