"""How well a map keeps neighbourhoods and the order of distances."""

from collections.abc import Callable
from typing import Any

import numpy as np

from .. import _core
from .._base.parameters import Count, RandomState, optional_whole_number, seed_of, whole_number
from .._base.running import running
from .._data.arrays import Data, as_rows
from .._data.labels import Alignment
from .._sources.metrics import MetricLike, fit_source, source_for

Score = Callable[[_core.Pairwise, _core.Pairwise, _core.QualityOptions, _core.Context], float]


def _options(
    n_neighbors: Count, sample_size: Count | None, random_state: RandomState
) -> _core.QualityOptions:
    return _core.QualityOptions(
        whole_number("n_neighbors", n_neighbors),
        optional_whole_number("sample_size", sample_size),
        seed_of(random_state),
    )


def _score(
    score: Score,
    X: Data,
    X_embedded: Data,
    metric: MetricLike,
    metric_params: dict[str, Any] | None,
    options: _core.QualityOptions,
    n_jobs: int | None,
) -> float:
    source, aligned = fit_source(metric, metric_params, X), Alignment()
    X = aligned.rows_or_pairs(X, "X", source.precomputed)
    positions = as_rows(aligned.rows(X_embedded, "X_embedded"), "X_embedded").astype(np.float64)
    with running(n_jobs) as context:
        data = source.among(source.read(X), context)
        return score(data, source_for("euclidean", {}).among(positions, context), options, context)


def trustworthiness(
    X: Data,
    X_embedded: Data,
    *,
    n_neighbors: Count = 5,
    metric: MetricLike = "euclidean",
    metric_params: dict[str, Any] | None = None,
    sample_size: Count | None = None,
    random_state: RandomState = 0,
    n_jobs: int | None = None,
) -> float:
    """How far the neighbours in the map are true ones, from 0 to 1, as in scikit-learn.

    Memory grows linearly with the rows. A point that ties with a neighbour is not nearer.

    Parameters
    ----------
    X : array, DataFrame or sparse matrix
        The data, or its distances with ``metric="precomputed"``.
    X_embedded : array of shape (n_samples, n_components)
        The rows of two DataFrames are matched by name.
    n_neighbors : int
        Less than half the rows.
    metric : str, Gower, FeatureDissimilarity or callable
        For the data. The map is always Euclidean.
    metric_params : dict or None
    sample_size : int or None
        Estimate the score from this many rows, each against all points.
    random_state, n_jobs
        As for the estimators.

    Examples
    --------
    >>> from fastembed import quality
    >>> quality.trustworthiness([[0, 0], [1, 1], [3, 3]], [[0], [1], [3]], n_neighbors=1)
    1.0
    """
    options = _options(n_neighbors, sample_size, random_state)
    return _score(_core.trustworthiness, X, X_embedded, metric, metric_params, options, n_jobs)


def continuity(
    X: Data,
    X_embedded: Data,
    *,
    n_neighbors: Count = 5,
    metric: MetricLike = "euclidean",
    metric_params: dict[str, Any] | None = None,
    sample_size: Count | None = None,
    random_state: RandomState = 0,
    n_jobs: int | None = None,
) -> float:
    """How far the true neighbours stay near in the map, from 0 to 1. See `trustworthiness`."""
    options = _options(n_neighbors, sample_size, random_state)
    return _score(_core.continuity, X, X_embedded, metric, metric_params, options, n_jobs)


def neighbor_recall(
    X: Data,
    X_embedded: Data,
    *,
    n_neighbors: Count = 10,
    metric: MetricLike = "euclidean",
    metric_params: dict[str, Any] | None = None,
    sample_size: Count | None = None,
    random_state: RandomState = 0,
    n_jobs: int | None = None,
) -> float:
    """The share of each point's nearest neighbours that the map keeps. See `trustworthiness`."""
    options = _options(n_neighbors, sample_size, random_state)
    return _score(_core.neighbor_recall, X, X_embedded, metric, metric_params, options, n_jobs)


def distance_correlation(
    X: Data,
    X_embedded: Data,
    *,
    metric: MetricLike = "euclidean",
    metric_params: dict[str, Any] | None = None,
    sample_size: Count = 1000,
    random_state: RandomState = 0,
    n_jobs: int | None = None,
) -> float:
    """Spearman's correlation between the distances in the data and in the map.

    It covers all pairs among `sample_size` rows, at most 3,000, and so measures the broad layout.
    """
    options = _options(1, sample_size, random_state)
    return _score(_core.distance_correlation, X, X_embedded, metric, metric_params, options, n_jobs)
