"""The rows of the wide benchmark for the command line's reading and writing of CSV."""

import io
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.csv

from datasets import Store
from fastembed.cli._arguments import build_parser
from fastembed.cli._inputs import read_input
from fastembed.cli._outputs import by_axis, write_table
from fastembed.cli._tables import Needs
from wide_inputs import measurements
from wide_rows import Call, Row

ROWS, COLUMNS = 100_000, 50
NAMES = [f"row {i}" for i in range(ROWS)]
#: We call pyarrow's reader, and then check the cells and join them, which may double its time.
HALF_AS_FAST = 0.5


def table(named: bool) -> pa.Table:
    frame = pd.DataFrame(measurements(ROWS, COLUMNS)).add_prefix("x")
    return pa.table(({"name": NAMES} if named else {}) | dict(frame.items()))


def reading(path: Path, named: bool, peer: Callable[[Path], object]) -> tuple[Call, Call]:
    pyarrow.csv.write_csv(table(named), path)
    args = build_parser().parse_args(["pca", str(path)])
    return partial(read_input, args, Needs()), partial(peer, path)


def writing() -> tuple[Call, Call]:
    ours, theirs = by_axis({"name": NAMES}, measurements(ROWS, COLUMNS)), table(named=True)
    return (
        lambda: write_table(io.BytesIO(), Path("map.csv"), ours),
        lambda: pyarrow.csv.write_csv(theirs, io.BytesIO()),
    )


def file_rows(store: Store) -> Iterator[Row]:
    size, path = f"{ROWS:,} × {COLUMNS}", store.cache / "table.csv"
    for named, form in ((True, "with"), (False, "without")):
        name, sides = f"Reading a CSV of {size}, {form} names", partial(reading, path, named)
        yield Row(name, "pandas", partial(sides, pd.read_csv))
        yield Row(name, "pyarrow alone", partial(sides, pyarrow.csv.read_csv), HALF_AS_FAST)
    yield Row(f"Writing a CSV of {size}", "pyarrow", writing, 1)
