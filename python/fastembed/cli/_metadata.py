"""--metadata: a second table about the samples, joined to the input by name."""

from argparse import Namespace
from collections import Counter
from dataclasses import replace

import numpy as np
import pandas as pd

from .._base.errors import naming_input
from .._data.arrays import Array, Data
from .._data.labels import listed
from .._files import formats
from .._files.cells import Cells
from .._files.contents import Hints, Sheet
from ._row_names import could_name, holds_words
from ._sheets import columns_by_name
from ._tables import Needs, Table, ids_of, joined, spellings


def join_metadata(table: Table, args: Namespace, needs: Needs) -> None:
    with naming_input(f"--metadata {args.metadata}"):
        sheet = formats.read(args.metadata, Hints(args.encoding, header=True, verbatim=None))
        if not isinstance(sheet, Sheet):
            raise ValueError("It needs named columns, with a row for each sample.")
        columns = columns_by_name(sheet)
    if table.ids:
        keys = key_columns(table, sheet)
        rows = matched_rows(table, joined(ids_of(keys)) or [], args, needs)
    else:
        keys, rows = rows_in_order(table, sheet, args)
    unused = {"", *(key.name for key in keys)}
    table.from_metadata = [name for name in columns if name not in unused]
    # Where both have a column, the user has named the metadata, so it comes first.
    table.annotations |= {name: columns[name].take(rows) for name in table.from_metadata}


def key_columns(table: Table, sheet: Sheet) -> list[Cells]:
    """Those with the titles of several levels of names, or the one that has most of the names."""
    by_name = columns_by_name(sheet)
    if len(table.ids) > 1 and all(titles := spellings([*table.ids], [*by_name])):
        return [by_name[str(title)] for title in titles]
    names = set(table.names or ())
    best, most = sheet.columns[0], 0
    for column in sheet.columns:
        if most < len(names) and (count := len(names & {*ids_of([column])[column.name]})) > most:
            best, most = column, count
    return [best]


def matched_rows(table: Table, keys: list[str], args: Namespace, needs: Needs) -> Array:
    """The metadata's row for each of the table's, which --drop-unmatched may first cut down."""
    names, counts = table.names or [], Counter(keys)
    if repeated := [name for name in names if counts[name] > 1]:
        raise ValueError(f"{args.metadata} has several rows for {listed(repeated)}. Keep one each.")
    absent, spare = [n for n in names if n not in counts], [*counts.keys() - set(names)]
    if absent and (len(absent) == len(names) or not args.drop_unmatched):
        raise ValueError(
            f"{args.metadata} has no row for {listed(absent)}."
            + (f" Only it has {listed(sorted(spare))}." if spare else "")
            + " Spell the names alike"
            + (
                ", or give --drop-unmatched to leave those out."
                if len(absent) < len(names)
                else ", or give --transpose if the samples are the columns of INPUT."
            )
        )
    if absent:
        table.notes.append(f"Left out rows that {args.metadata} lacks: {listed(absent)}.")
        keep_rows(table, np.flatnonzero([name in counts for name in names]), needs)
    places = {key: row for row, key in enumerate(keys)}
    return np.array([places[name] for name in table.names or ()])


def rows_in_order(table: Table, sheet: Sheet, args: Namespace) -> tuple[list[Cells], Array]:
    """For rows without names, which then take those of the metadata."""
    first, count, own = sheet.columns[0], len(table), [*table.annotations, *table.columns]
    for column in sheet.columns * (not args.no_id):
        if (shared := spellings([column.name], own)[0]) and could_name(column):
            raise ValueError(
                f"The rows have no names, but both files have a column {shared!r}. Give "
                f"--id {shared!r} to join them by it, or --no-id to take the rows in order."
            )
    if len(first.values) != count:
        raise ValueError(
            f"The {count:,} rows have no names, so {args.metadata} needs one row for each, in "
            f"order. It has {len(first.values):,}."
        )
    table.notes.append(f"The rows have no names, so they take those of {args.metadata} in order.")
    keys = sheet.columns[: sheet.index_levels] or ([first] if holds_words(first, Needs()) else [])
    table.ids = ids_of(keys)
    return keys, np.arange(count)


def keep_rows(table: Table, rows: Array, needs: Needs) -> None:
    def taken(values: Data) -> Data:
        return values.iloc[rows] if isinstance(values, pd.DataFrame | pd.Series) else values[rows]

    table.data = taken(table.data)
    if needs.distances and not needs.fitted:
        table.data = taken(table.data.T).T
        table.columns = table.columns and [table.columns[j] for j in rows]
    if isinstance(table.data, pd.DataFrame):
        table.data = table.data.reset_index(drop=True)
    table.ids = {title: [names[i] for i in rows] for title, names in table.ids.items()}
    table.annotations = {name: cells.take(rows) for name, cells in table.annotations.items()}
    if table.features:
        table.features = replace(table.features, values=taken(table.features.values))
    if table.labels is not None:
        table.labels = np.asarray(table.labels)[rows]
