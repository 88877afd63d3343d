"""The options that every permutation test takes."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from .. import _core
from .._base.errors import COUNTED_FROM_ZERO, InputError, Option, Row
from .._base.parameters import RandomState, refusal, seed_of, whole_number
from .._base.warning import warn
from .._data.arrays import Data
from .._data.columns import Column
from .._data.designs import single_column
from .._data.formulas import column_named
from .._data.labels import Alignment, listed


def names_a_column(strata: Data) -> bool:
    return isinstance(strata, str | int | np.integer)


def without_strata(columns: dict[Any, Column], strata: Data) -> list[Any]:
    """The names of the columns that are tested by default."""
    return [name for name in columns if not (names_a_column(strata) and name == strata)]


def permutations_of(
    permutations: Data,
    strata: Data,
    random_state: RandomState,
    columns: dict[Any, Column],
    aligned: Alignment,
) -> _core.Permutations:
    count, orders = 0, np.empty((0, 0), np.int64)
    if np.ndim(permutations) == 0:
        count = whole_number("permutations", permutations, 0)
    else:
        orders = np.asarray(permutations)
        if orders.ndim != 2 or orders.dtype.kind not in "iu":
            wanted = "a count, or an integer array with an order of the points in each row"
            raise refusal("permutations", wanted, orders)
    labels = [] if strata is None else _labels(strata, columns, aligned)
    return _core.Permutations(count, seed_of(random_state), labels, orders.astype(np.int64))


def _labels(strata: Data, columns: dict[Any, Column], aligned: Alignment) -> list[int]:
    if names_a_column(strata):
        column = columns[column_named(strata, columns, "strata")]
    else:
        column = single_column(aligned.rows(strata, "strata"), "strata")
    codes = column.codes({})
    if (missing := np.isnan(codes)).any():
        raise InputError(
            *(Option("strata"), " is missing at row ", Row(missing.argmax()), COUNTED_FROM_ZERO),
            ". Fill in that value, or drop the row.",
        )
    return [int(code) for code in codes]


def warn_if_untestable(names: Sequence[Any], strata: Data) -> None:
    """It is usual, and no mistake, to fit the blocks themselves."""
    own = strata if names_a_column(strata) else getattr(strata, "name", None)
    if others := [name for name in names if name != own]:
        warn(
            f"No permutation changes {listed(others)}, which is constant within each of the ",
            Option("strata"),
            ", so its p is 1. To test it, average each stratum into one row.",
        )
