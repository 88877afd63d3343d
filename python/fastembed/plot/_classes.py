"""A column that describes the points, read as classes or as numbers."""

import unicodedata
from dataclasses import dataclass
from typing import Any

import numpy as np

from .._data.arrays import Array, Data
from .._data.columns import Column, from_series, from_values
from .._data.frames import is_frame, is_series, series_of
from .._data.labels import with_numbers
from ._text import printable

MISSING = "(missing)"


@dataclass
class Classes:
    title: str
    #: As the caller gave them, in the order of a legend.
    levels: list[Any]
    #: Each point's place among the levels, or -1 if it has none.
    codes: Array

    @property
    def names(self) -> list[str]:
        return [f"{v:.15g}" if isinstance(v, float) else printable(v) for v in self.levels]


def split_table(table: Data) -> list[tuple[str | None, Data]]:
    """The titled columns of a frame or a dict. Anything else is one column, or none."""
    if hasattr(table, "to_pydict"):  # Arrow's.
        table = table.to_pydict()
    if isinstance(table, dict):
        return [(str(title), values) for title, values in table.items()]
    if is_frame(table):
        return [(str(series.name), series) for series in series_of(table)]
    return [] if table is None else [(None, table)]


def title_of(values: Data) -> str:
    name = getattr(values, "name", None)
    return "" if name is None else str(name)


def one_per_point(values: Data, rows: int, what: str) -> Data:
    """A series as it is, and anything else as an array, masked where pandas knows of gaps."""
    if not hasattr(values, "dtype"):
        cells = np.asarray(values, object)
    elif is_series(values):
        cells = values
    else:
        cells = np.ma.array(values, mask=values.isna() if hasattr(values, "isna") else False)
    if np.shape(cells) != (rows,):
        raise ValueError(
            f"{what} needs one value for each of the {rows} points, "
            f"but has shape {np.shape(cells)}."
        )
    return cells


def read_column(values: Data, rows: int, what: str) -> Column:
    cells = one_per_point(values, rows, what)
    if is_series(cells):
        return from_series(cells)
    return from_values(what, np.asarray(cells), np.ma.getmaskarray(cells))


def classes_of(column: Column, title: str, what: str) -> Classes:
    if column.kind == "numeric":
        numbers = column.numbers()
        present = np.isfinite(numbers)
        distinct = np.unique(numbers[present])
        codes = np.where(present, np.searchsorted(distinct, numbers), -1)
        return Classes(title, distinct.tolist(), codes)
    try:
        levels = column.order or sorted(column.levels(), key=natural_order)
    except TypeError:
        raise ValueError(
            f"{what} needs a category or a number for each point, but holds lists or the like."
        ) from None
    codes = column.codes({level: code for code, level in enumerate(levels)})
    return Classes(title, levels, np.nan_to_num(codes, nan=-1).astype(int))


def natural_order(level: Any) -> tuple[bool, float, list[str | int]]:
    """Numbers by value, even when written as text. Then names, with "day 2" before "day 10"."""
    try:
        if np.isfinite(value := float(level)):
            return False, value, []
    except (TypeError, ValueError, OverflowError):
        pass
    return True, 0, with_numbers(unicodedata.normalize("NFKD", str(level)).casefold())
