"""A text or Parquet file as named columns of cells, before anything is made of the cells."""

import csv
import re
from argparse import Namespace
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import chain, islice
from pathlib import Path
from typing import Any, TextIO

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet

from ._cells import Cells, is_gap, is_number, normalized

#: In order of preference, since decimal commas can be as regular as the delimiter.
DELIMITERS = "\t;,|"
USUAL_DELIMITERS = {".tsv": "\t", ".tab": "\t", ".txt": " "}
# The layout is judged from this many lines.
HEAD_LINES = 40
# Cells wait as Python strings, which are large, until there are this many.
BATCH_CELLS = 2**20

#: A line number and its cells.
Record = tuple[int, list[str]]


@dataclass
class Sheet:
    columns: list[Cells]
    #: Whether the file names its columns. Otherwise they are numbered from 1.
    has_header: bool = True
    #: Whether the file itself marks the first column as row names.
    has_index: bool = False
    delimiter: str = ","
    notes: list[str] = field(default_factory=list)


def read_parquet(path: Path) -> Sheet:
    with open(path, "rb") as file:
        try:
            table = pyarrow.parquet.ParquetFile(file).read()
        except (pa.ArrowException, OSError) as error:
            raise ValueError(f"{path} is damaged, or is not Parquet: {error}") from error
    if 0 in table.shape:
        raise ValueError(f"{path} has no rows of data.")
    index = (table.schema.pandas_metadata or {}).get("index_columns", [])
    columns = [
        Cells(name, values.combine_chunks(), None)
        for name, values in zip(table.column_names, table.columns, strict=True)
    ]
    columns.sort(key=lambda column: column.name not in index)
    has_index = columns[0].name in index
    for column in columns:
        column.name = "" if column.name == "__index_level_0__" else normalized(column.name)
    return Sheet(columns, has_index=has_index)


@contextmanager
def open_text(path: Path, encoding: str) -> Iterator[TextIO]:
    try:
        "".encode(encoding)
    except LookupError as error:
        raise ValueError(f"--encoding {encoding} is not a known encoding.") from error
    try:
        with open(path, encoding=encoding, newline="") as file:
            yield file
    except UnicodeError as error:
        raise ValueError(
            f"{path} is not {encoding.removesuffix('-sig')} text. Name its encoding, as in "
            "--encoding cp1252 or --encoding utf-16, or save it as UTF-8."
        ) from error


def read_text(path: Path, args: Namespace, distances: bool) -> Sheet:
    with open_text(path, args.encoding) as file:
        skipped = max(args.skip or 0, 0)
        lines = islice(file, skipped, None)
        head = list(islice(lines, HEAD_LINES))
        delimiter = args.delimiter or sniff(head, USUAL_DELIMITERS.get(path.suffix.lower(), ","))
        delimiter = {"tab": "\t", "\\t": "\t"}.get(delimiter, delimiter)
        if len(delimiter) != 1:
            raise ValueError(f"--delimiter takes one character or 'tab', not {delimiter!r}.")
        sheet = arrange(split(chain(head, lines), delimiter, skipped), args, distances)
    sheet.delimiter = delimiter
    return sheet


def sniff(head: list[str], usual: str) -> str:
    # Titles and quoted text say nothing about the delimiter.
    lines = re.sub(r"\"[^\"]*\"|'", "x", "".join(head)).splitlines()
    sniffer = csv.Sniffer()
    sniffer.preferred = list(DELIMITERS)
    sample = "\n".join(line for line in lines if any(mark in line for mark in DELIMITERS))
    try:
        return sniffer.sniff(sample, DELIMITERS).delimiter
    except csv.Error:
        return usual


def split(lines: Iterable[str], delimiter: str, skipped: int) -> Iterator[Record]:
    """The records that are not blank."""
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True)
    line = skipped + 1
    try:
        for cells in reader:
            if any(map(str.strip, cells)):
                yield line, cells
            line = skipped + reader.line_num + 1
    except csv.Error as error:
        raise ValueError(
            f"Line {line} cannot be split ({error}). Mend its quotes, or give --delimiter."
        ) from error


def arrange(records: Iterator[Record], args: Namespace, distances: bool) -> Sheet:
    head = list(islice(records, HEAD_LINES))
    titles = 0 if args.skip is not None or args.header is False else count_titles(head)
    notes = [f"Skipped line {line} as a title: {cells[0][:60]!r}." for line, cells in head[:titles]]
    head = head[titles:]
    has_header = len(head) > 0 and (
        starts_with_header(head, distances) if args.header is None else args.header
    )
    body = head[has_header:]
    if not body:
        raise ValueError("The file has no rows of data.")
    width = Counter(len(cells) for _, cells in body).most_common(1)[0][0]
    names = [str(j + 1) for j in range(width)]
    if has_header:
        names = [normalized(name) for name in head[0][1]]
        if len(names) == width - 1 and any(cells[-1].strip() for _, cells in body):
            names.insert(0, "")  # R leaves out the corner above the row names.
        while names and not names[-1] and len(names) > width:
            names.pop()
        names += [""] * (width - len(names))
    lines, cells = collect(chain(body, records), len(names), distances)
    first = np.arange(len(lines)) * len(names)
    columns = [Cells(name, cells.take(first + j), lines) for j, name in enumerate(names)]
    columns = [
        column
        for column in columns
        if (column.name and has_header) or pc.any(pc.not_equal(column.values, "")).as_py()
    ]
    if unnamed := [j for j, column in enumerate(columns) if j and not column.name]:
        raise ValueError(
            f"Line {head[0][0]} has no name for column {unnamed[0] + 1}. Name it, or give --skip "
            "if the header is further down, or --delimiter if the cells are split wrongly."
        )
    return Sheet(columns, has_header, not columns[0].name, notes=notes)


def count_titles(head: list[Record]) -> int:
    """Titles start at the margin, and fill too few cells to be the header."""
    filled = [sum(bool(cell.strip()) for cell in cells) for _, cells in head]
    widest = max(filled, default=0)
    for count, (line, cells) in enumerate(head):
        sparse = filled[count] == 1 < widest or (filled[count] == 2 and widest > 3)
        if not (sparse and cells[0].strip()):
            return count
        if "\t" in cells[0] or cells[0].count(";") > 1:
            raise ValueError(
                f"Line {line} may be a title, or a header with another delimiter. "
                f"Give --skip {line} or --delimiter."
            )
    return 0


def starts_with_header(head: list[Record], distances: bool) -> bool:
    (line, first), below = head[0], [cells for _, cells in head[1:]]
    numeric = [
        cell
        for j, cell in enumerate(first)
        if any(is_number(cells[j]) for cells in below if j < len(cells))
    ]
    named = any(not (is_number(cell) or is_gap(cell)) for cell in numeric)
    short = bool(below) and len(first) == len(below[0]) - 1
    if named or short or not first[0].strip() or not any(map(is_number, numeric)):
        return True
    if distances and below:
        if first[1:2] == below[0][:1] and not is_number(first[0]):
            return True
        if is_number(first[0]) and not first[0].strip("0.,eE+"):
            return False  # The first point's distance to itself.
    raise ValueError(
        f"Line {line} has numbers where column names belong. Give --no-header if it is data, "
        "or --header if those are the names."
    )


def collect(records: Iterable[Record], width: int, padded: bool) -> tuple[Sequence[int], Any]:
    """The line numbers, and all cells in one array, row after row. `padded` allows a triangle."""
    lines, batches = [], []
    batch: list[str] = []
    for line, cells in records:
        if (len(cells) < width and not padded) or any(map(str.strip, cells[width:])):
            raise ValueError(
                f"Line {line} has {len(cells)} cells, but the table has {width} columns. Mend that "
                "line, or give --delimiter or --skip."
            )
        lines.append(line)
        batch += cells[:width] + [""] * (width - len(cells))
        if len(batch) >= BATCH_CELLS:
            batches.append(pa.array(batch, pa.large_string()))
            batch = []
    joined = pa.concat_arrays([*batches, pa.array(batch, pa.large_string())])
    return lines, pc.utf8_trim_whitespace(joined)
