"""Whatever the user names as input, as a Table."""

from argparse import Namespace
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa

from .._data.arrays import Data
from .._files import formats
from .._files.arrays import read_array
from .._files.cells import Cells, Notation
from .._files.contents import Hints, Matrix, Sheet
from .._files.text import Text
from ._cluster import lazy_table
from ._matrices import matrix_of_sheet, table_of_matrix
from ._metadata import join_metadata
from ._sheets import table_of_sheet
from ._squares import refuse_mistaken_square
from ._tables import Needs, Table, spelling
from ._variables import annotating_columns


def read_input(args: Namespace, needs: Needs) -> Table:
    hints, mixed = hints_of(args, needs), False
    if args.scheduler:
        table = lazy_table(args, needs, hints)
    elif isinstance(
        contents := formats.read(args.input, hints) if args.input else digits(), Matrix
    ):
        table = table_of_matrix(contents, args, needs)
    elif args.transpose or not is_plain(contents):
        table = table_of_matrix(*matrix_of_sheet(contents, args, needs), needs)
    else:
        table, mixed = table_of_sheet(contents, args, needs, annotating_columns(args)), needs.mixed
    refuse_mistaken_square(table.data, needs)
    if args.labels:
        table.labels = read_labels(args.labels, args.encoding, len(table))
    elif not args.input:
        table.labels = pd.Series(table.annotations["digit"].values, name="digit")
    if args.metadata:
        join_metadata(table, args, needs)
    for name in [*args.nominal, *(text.partition("=")[0] for text in args.ordinal)]:
        if spelling(name, [*table.annotations, *table.columns]) in table.annotations or mixed:
            continue
        raise ValueError(
            "For features, --nominal and --ordinal need --metric gower, and a plain table."
        )
    return table


def hints_of(args: Namespace, needs: Needs) -> Hints:
    as_written = needs.mixed or args.missing or args.decimal == "comma"
    return Hints(
        encoding=args.encoding,
        delimiter=args.delimiter,
        skip=args.skip,
        header=args.header,
        part=args.part,
        square=needs.distances,
        long=args.long or (None if needs.distances and not needs.fitted else False),
        verbatim=None if as_written else [*args.id, *args.drop, *annotating_columns(args)],
    )


def is_plain(sheet: Sheet) -> bool:
    """Whether its format leaves open what each column is for."""
    return sheet.annotations is None and not (sheet.by_feature or sheet.long)


def digits() -> Matrix:
    from sklearn.datasets import load_digits

    pixels, labels = load_digits(return_X_y=True)
    return Matrix(pixels, annotations=[Cells("digit", pa.array(labels))])


def read_labels(path: Path, encoding: str, rows: int) -> Data:
    if path.suffix.lower() == ".npy":
        labels = read_array(path).squeeze()
    else:
        lines = [line.strip() for line in Text(path, Hints(encoding)).whole.rstrip().splitlines()]
        cells = Cells(path.name, pa.array(lines, pa.string()), np.arange(len(lines)) + 1)
        labels = pd.Series(Notation("point", [""]).read(cells, lenient=True))
    if labels.shape != (rows,):
        raise ValueError(
            f"{path} has {labels.size:,} labels for {rows:,} rows. Give one for each, "
            "with no header."
        )
    return labels
