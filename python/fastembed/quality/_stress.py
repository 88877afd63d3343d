"""How well the distances of a map match dissimilarities."""

from typing import Any

import numpy as np

from .. import _core
from .._base.running import running
from .._data.arrays import Data, as_rows
from .._data.condensed import count_points
from .._data.labels import Alignment
from .._sources.known_pairs import criterion_of, known_pairs, read_weights
from .._sources.metrics import MetricLike, fit_source


def _loss(
    loss: str,
    D: Data,
    X_embedded: Data,
    weights: Data,
    metric: MetricLike,
    metric_params: dict[str, Any] | None,
    n_jobs: int | None,
) -> float:
    source, aligned = fit_source(metric, metric_params, D, missing_allowed=True), Alignment()
    D = aligned.rows_or_pairs(D, "D", source.precomputed)
    X_embedded = aligned.rows(X_embedded, "X_embedded")
    rows = source.read(D)
    weights = read_weights(aligned.pairs(weights, "weights"), count_points(rows))
    positions = as_rows(X_embedded, "X_embedded", sparse=False).astype(np.float64)
    with running(n_jobs) as context:
        pairs = known_pairs(source, rows, weights, context)
        criterion = criterion_of(loss, "ratio", "primary")
        return _core.score_stress(pairs, positions, criterion, context).loss


def stress(
    D: Data,
    X_embedded: Data,
    *,
    weights: Data = None,
    metric: MetricLike = "precomputed",
    metric_params: dict[str, Any] | None = None,
    n_jobs: int | None = None,
) -> float:
    """Σ w (d - δ)² over the known pairs i < j, where d is the distance in the map.

    Parameters
    ----------
    D : array or sparse matrix
        Square, condensed or sparse dissimilarities δ, where NaN is a missing pair. With another
        `metric`, the rows of the data, whose n × n distances are never stored.
    X_embedded : array of shape (n_samples, n_components)
        Any map. It is not rescaled.
    weights : array, sparse matrix or None
        One per pair. DataFrames among these three are matched by name.
    metric : str, Gower, FeatureDissimilarity or callable
    metric_params : dict or None
    n_jobs : int or None

    Examples
    --------
    >>> from fastembed import quality
    >>> quality.stress([[0, 1], [1, 0]], [[0], [3]])
    4.0
    """
    return _loss("stress", D, X_embedded, weights, metric, metric_params, n_jobs)


def sstress(
    D: Data,
    X_embedded: Data,
    *,
    weights: Data = None,
    metric: MetricLike = "precomputed",
    metric_params: dict[str, Any] | None = None,
    n_jobs: int | None = None,
) -> float:
    """Σ w (d² - δ²)² over the known pairs i ≠ j. The parameters are those of `stress`.

    It takes δ, so if you hold squared distances, pass their square roots.

    Examples
    --------
    >>> from fastembed import quality
    >>> quality.sstress([[0, 1], [1, 0]], [[0], [3]])
    128.0
    """
    return _loss("sstress", D, X_embedded, weights, metric, metric_params, n_jobs)
