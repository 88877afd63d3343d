"""A table of results, written as CSV, TSV, Parquet or .npy."""

import codecs
import re
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet

from .._data.arrays import Array
from .._data.labels import axis_names
from .._files.cells import is_number
from .._files.contents import Ids
from .._files.text import STANDARD_STREAM

# A batch of rows is turned into text on one thread.
BATCH_CELLS, LEAST_BATCH_ROWS = 2**18, 256


@dataclass
class Numbers:
    """A table to write."""

    ids: Ids
    titles: list[str]
    values: Array


def by_axis(ids: Ids, values: Array) -> Numbers:
    return Numbers(ids, axis_names(values.shape[1]), values)


def write_table(file: BinaryIO, path: Path, table: Numbers) -> None:
    suffix = path.suffix.lower()
    if suffix == ".npy":
        np.save(file, table.values)
        return
    ids = table.ids
    titles = [title or "name" for title in ids] + table.titles
    # NaN becomes an empty cell.
    axes = [pa.array(cells, from_pandas=True) for cells in np.ascontiguousarray(table.values.T)]
    if suffix == ".parquet":
        pyarrow.parquet.write_table(pa.table([*ids.values(), *axes], titles), file)
        return
    header = [[as_text(title)] for title in titles]
    names = [list(map(as_text, level)) for level in ids.values()]
    # Without a byte-order mark, Excel reads UTF-8 as the system's code page.
    if path != STANDARD_STREAM and not all("".join(texts).isascii() for texts in header + names):
        file.write(codecs.BOM_UTF8)
    delimiter = "\t" if suffix == ".tsv" else ","
    write_rows(file, header, [], delimiter)
    write_rows(file, names, axes, delimiter)


def write_rows(file: BinaryIO, texts: list[list[str]], numbers: list[Any], delimiter: str) -> None:
    """pyarrow quotes either all text or none, and plain names read better without."""
    plain = not any(re.search(f'["\r\n{delimiter}]', "".join(column)) for column in texts)
    options = pyarrow.csv.WriteOptions(
        include_header=False, delimiter=delimiter, quoting_style="none" if plain else "needed"
    )
    columns = texts + numbers

    def as_bytes(batch: Any) -> Any:
        pyarrow.csv.write_csv(batch, sink := pa.BufferOutputStream(), options)
        return sink.getvalue()

    rows = max(LEAST_BATCH_ROWS, BATCH_CELLS // len(columns))
    # pyarrow's writer uses one core.
    with ThreadPoolExecutor(pa.cpu_count()) as pool:
        file.writelines(pool.map(as_bytes, pa.table(columns, [""] * len(columns)).to_batches(rows)))


def as_text(name: str) -> str:
    """An apostrophe stops a spreadsheet from running a name as a formula."""
    return f"'{name}" if name.startswith(("=", "+", "-", "@")) and not is_number(name) else name
