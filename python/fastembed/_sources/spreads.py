"""What the metrics that divide by the columns' spreads take from the data."""

from typing import Any

import numpy as np

from .._base.errors import COUNTED_FROM_ZERO, Column, InputError
from .._data.arrays import Array
from .._data.blocks import RowBlocks
from .._data.summaries import MOMENTS, columns_of, correlation_of, moments_of

NO_WEIGHTS = np.empty(0)
#: A column of a few large whole numbers is exact, however coarse its type.
MOST_ROUNDING = 0.01


def lacks_spreads(metric: object, params: dict[str, Any]) -> bool:
    return metric in ("seuclidean", "mahalanobis") and not {"V", "VI"} & set(params)


def spreads_of(blocks: RowBlocks, metric: str) -> dict[str, Array]:
    """The metric's parameter, from one pass in double."""
    n = blocks.shape[0]
    if metric == "seuclidean":
        return {"V": _variances(columns_of(blocks, NO_WEIGHTS).spread, n, metric)}
    state = moments_of(blocks, NO_WEIGHTS)
    moments = MOMENTS.of(state)
    deviations = np.sqrt(_variances(moments.spread, n, metric))
    rounding = moments.epsilon**2 * (1 + (moments.mean / deviations) ** 2)
    covariance = deviations[:, None] * correlation_of(state) * deviations
    return {"VI": inverse_covariance(covariance, np.minimum(rounding, MOST_ROUNDING))}


def inverse_covariance(covariance: Array, rounding: Array | float = 0) -> Array:
    """`rounding` is the share of each column's variance that may be the rounding of its cells."""
    spreads = np.sqrt(covariance.diagonal())
    if np.isfinite(covariance).all() and (
        not spreads.all() or _is_singular(covariance / spreads / spreads[:, None], rounding)
    ):
        raise ValueError(
            "'mahalanobis' inverts the covariance, but some columns follow from the others, as "
            "shares that add up to 1 do. Drop them, or map PCA(whiten=True) scores instead."
        )
    return np.asarray(np.linalg.inv(covariance))


def _is_singular(correlation: Array, rounding: Array | float) -> bool:
    values = np.linalg.eigvalsh(correlation - rounding * np.eye(len(correlation)))
    return bool(values[0] <= len(values) * np.finfo(float).eps * values[-1])


def _variances(spreads: Array, n: int, metric: str) -> Array:
    """From the roots of the sums of squares."""
    for unusable, cause, cure in [
        (spreads == 0, "is constant", "Drop"),
        ((spreads < 1e-140) | (spreads > 1e150), "is too large or small to square", "Rescale"),
    ]:
        if unusable.any():
            raise InputError(
                *("Column ", Column(unusable.argmax()), COUNTED_FROM_ZERO),
                f" {cause}, and {metric!r} divides by its variance. {cure} that column.",
            )
    return np.asarray(spreads**2 / (n - 1))
