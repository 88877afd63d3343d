"""Standardised rows, and the distances that are Euclidean between them."""

from collections.abc import Collection
from typing import Any

import numpy as np

from .. import _core
from .._base.errors import InputError, Option
from .._base.parameters import number
from .._base.warning import warn
from .._data.arrays import Array, Data, Rows, densify, is_sparse, to_core
from .features import Recoded, warn_of_empty_rows

NO_COLUMN_SIZES = np.empty(0)
#: Each distance, and the standardisation after which it is Euclidean.
STANDARDIZED_METRICS = {"hellinger": "hellinger", "chord": "chord", "aitchison": "clr"}


def standardized(
    rows: Rows,
    method: str,
    pseudocount: float,
    context: _core.Context,
    column_sizes: Array = NO_COLUMN_SIZES,
) -> Rows:
    """New rows, which are sparse if these are and the method keeps zeros."""
    if method == "clr" and is_sparse(rows):
        rows = densify(rows)
    kind = _core.Standardization[method]
    values = _core.standardize(to_core(rows), kind, pseudocount, column_sizes, context)
    if is_sparse(rows):
        return type(rows)((values, rows.indices.copy(), rows.indptr.copy()), rows.shape)
    return values


def warn_if_swamped(rows: Rows, pseudocount: float) -> None:
    """A pseudocount that suits counts hides the ratios between shares."""
    largest = rows.max()
    # Presences, which are all 1, have no ratios to hide.
    if 0 < largest <= pseudocount and (rows != 0).sum() > (rows == 1).sum():
        warn(
            f"No cell of X is above {largest:g}, so adding {pseudocount:g} to each hides their "
            "ratios. Pass counts, or set ",
            Option("pseudocount"),
            " below the smallest positive cell.",
        )


class Standardized(Recoded):
    """Rows under one of STANDARDIZED_METRICS, which so get the Euclidean search and PCA."""

    of_amounts = True

    def __init__(self, metric: str, params: dict[str, Any]) -> None:
        super().__init__()
        self.method = STANDARDIZED_METRICS[metric]
        refuse_parameters(
            metric, params.keys() - ({"pseudocount"} if self.method == "clr" else set())
        )
        self.pseudocount = number("pseudocount", params.get("pseudocount", 1), 0)

    def points(self, rows: Rows, context: _core.Context) -> _core.Points:
        return super().points(standardized(rows, self.method, self.pseudocount, context), context)

    def warn_of_features(self, rows: Rows) -> None:
        super().warn_of_features(rows)
        warn_of_empty_rows(rows, "An empty row has no composition to compare")
        if self.method == "clr":
            warn_if_swamped(rows, self.pseudocount)

    def matrix(self, X: Data, Y: Data, n_jobs: int | None) -> Array:
        if self.method == "clr":
            warn_if_swamped(self.read(X), self.pseudocount)
        return super().matrix(X, Y, n_jobs)


def refuse_parameters(metric: str, names: Collection[str]) -> None:
    if names:
        raise InputError(f"The metric {metric!r} has no parameter {min(names)!r}. Leave it out.")
