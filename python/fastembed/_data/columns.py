"""The columns of a mixed table, as numbers that the core can compare."""

from contextlib import suppress
from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np

from .._base import errors
from .._base.errors import InputError, Part
from .arrays import Array, Data, densify, is_sparse
from .containers import loaded
from .frames import cells_of, is_frame, series_of


@dataclass
class Column:
    #: How a message calls it.
    name: Part
    #: Floats with NaN for a missing cell, or objects with None.
    values: Array
    #: What its type suggests: "numeric", "ordinal", "nominal" or "asymmetric".
    kind: str
    #: The declared order of an ordinal column.
    order: list[Any] | None = None
    categorical: bool = False

    def looks_numeric(self) -> bool:
        """Whether most cells are numbers or spell them, and some are not whole, as codes are."""
        if self.kind != "nominal" or self.categorical:
            return False
        levels, numbers = self.levels(), []
        for level in levels:
            with suppress(TypeError, ValueError, OverflowError):
                numbers.append(float(level))
        return 2 * len(numbers) > len(levels) and any(number % 1 > 0 for number in numbers)

    def levels(self) -> list[Any]:
        """The distinct values, in their declared order or else as they first appear."""
        return self.order or list(
            dict.fromkeys(v for v in self.values.tolist() if v is not None and v == v)
        )

    def numbers(self) -> Array:
        if self.values.dtype != object:
            return self.values
        for row, value in enumerate(self.values):
            if value is not None and not isinstance(value, Real | np.bool_):
                raise InputError(
                    *("Column ", self.name, f" has {value!r} at row ", errors.Row(row)),
                    ", where a number is needed. "
                    "Compare it as categories, or give it an ordered categorical type.",
                )
        return np.array([np.nan if value is None else value for value in self.values], float)

    def codes(self, known: dict[Any, int]) -> Array:
        """Each value's number in `known`, to which new values are added."""
        return np.array(
            [
                np.nan if v is None or v != v else known.setdefault(v, len(known))
                for v in self.values.tolist()
            ],
            float,
        )


def from_values(name: Part, values: Array, missing: Array) -> Column:
    if values.dtype.kind == "c":
        raise InputError("Complex data not supported, and column ", name, " is complex.")
    if values.dtype.kind in "mM":
        seconds = (values - np.zeros((), values.dtype)) / np.timedelta64(1, "s")
        return Column(name, np.where(missing, np.nan, seconds), "numeric")
    # Large whole numbers may be identifiers, which a float would merge.
    if values.dtype.kind == "f" or (
        values.dtype.kind in "iu" and np.abs(values.astype(float)).max() < 2**53
    ):
        return Column(name, np.where(missing, np.nan, values.astype(float)), "numeric")
    cells = values.astype(object)
    if any(issubclass(kind, np.generic) for kind in set(map(type, cells))):
        cells[:] = [v.item() if isinstance(v, np.generic) else v for v in cells]
    if any(issubclass(kind, float) for kind in set(map(type, cells))):
        missing = missing | np.array([isinstance(v, float) and v != v for v in cells])
    cells[missing] = None
    kinds = set(map(type, cells)) - {type(None)}
    if kinds == {bool}:
        return Column(name, cells, "asymmetric")
    numeric = all(issubclass(kind, Real) for kind in kinds)
    return Column(name, cells, "numeric" if numeric else "nominal")


def from_series(series: Any) -> Column:
    """Takes a pandas or a polars column."""
    cells = cells_of(series)
    column = from_values(repr(series.name), cells.values, cells.missing)
    if cells.categorical:
        column.categorical, column.order = True, cells.order
        column.kind = "nominal" if cells.order is None else "ordinal"
    return column


def columns_of(X: Data) -> list[Column]:
    X = loaded(X)
    if is_frame(X) and min(X.shape) > 0:
        return [from_series(series) for series in series_of(X)]
    if is_sparse(X):
        X = densify(X)
    table = X if isinstance(X, np.ndarray) else np.array(X, dtype=object)
    if table.ndim != 2 or table.size == 0:
        raise ValueError(
            f"X must have rows and columns, but has shape {table.shape}. Reshape your data."
        )
    missing, values = np.ma.getmaskarray(table), np.asarray(table)
    return [
        from_values(errors.Column(j), values[:, j], missing[:, j]) for j in range(table.shape[1])
    ]
