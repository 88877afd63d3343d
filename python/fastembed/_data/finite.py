"""Checks that a map or a matrix of distances is finite, before it is returned."""

from typing import Any

import numpy as np

from .._base.errors import InputError, Part, ReferenceRow, Row
from .arrays import Array, cast


def fitted_as(positions: Array, dtype: Any) -> Array:
    """A copy of a fitted map in `dtype`, in which it must be finite."""
    positions = cast(positions, dtype)
    if not np.isfinite(positions).all():
        raise ValueError(f"The map is too large for {np.dtype(dtype)}. Rescale the data.")
    return positions


def placed_as(positions: Array, dtype: Any) -> Array:
    """The positions of new rows in `dtype`, in which they must be finite."""
    with np.errstate(over="ignore", under="ignore"):
        positions = positions.astype(dtype, copy=False)
    if not np.isfinite(positions).all():
        row = np.argwhere(~np.isfinite(positions))[0, 0]
        raise InputError("Row ", Row(row), " is too far from the fitted points. Check its units.")
    return positions


def name_pair(i: int, j: int, among: bool) -> tuple[Part, ...]:
    """Cell (i, j) of the values among the rows of X, or from them to other rows."""
    return Row(i), " and ", Row(j) if among else ReferenceRow(j)


def refuse_infinite(distances: Array, among: bool) -> None:
    if np.isinf(np.nanmax(distances, initial=0)):
        i, j = np.argwhere(np.isinf(distances))[0]
        raise InputError(
            "The distance between rows ",
            *name_pair(i, j, among),
            " is infinite. Rescale the data, or choose another metric.",
        )
