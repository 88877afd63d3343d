"""The search for nearest neighbours."""

from typing import Any

import numpy as np

from . import _core
from ._base.errors import InputError, Option
from ._base.parameters import Count, RandomState, number, seed_of, whole_number
from ._base.running import running
from ._data.arrays import Array, Data
from ._data.containers import contents, is_dask
from ._estimators.estimator import dask_blocks
from ._sources.block_metrics import fit_metric_to_blocks
from ._sources.metrics import MetricLike, fit_source, is_precomputed
from ._sources.shard_search import Space
from ._sources.sharded import ShardedRows, is_one_shard


def nearest_neighbors(
    X: Data,
    k: Count,
    metric: MetricLike = "euclidean",
    *,
    metric_params: dict[str, Any] | None = None,
    recall: float = 0.99,
    random_state: RandomState = 0,
    n_jobs: int | None = None,
) -> tuple[Array, Array]:
    """The k nearest other rows of each row, nearest first.

    Parameters
    ----------
    X : array, DataFrame, sparse matrix or Dask array
    k : int
    metric, metric_params
        Any that `pairwise_distances` takes, or "precomputed".
    recall : float
        Above 4,096 dense rows a search is approximate: it widens until it finds this share of a
        sample's true neighbours. 1 is always exact.
    random_state, n_jobs
        As for the estimators.

    Returns
    -------
    indices, distances : arrays of shape (n, k)
        The distances are unsquared, and exact for the neighbours listed.

    Examples
    --------
    >>> from fastembed import nearest_neighbors
    >>> indices, distances = nearest_neighbors([[0], [1], [5]], 1)
    >>> indices.ravel().tolist(), distances.ravel().tolist()
    ([1, 0, 1], [1.0, 1.0, 4.0])
    """
    k, recall, seed = whole_number("k", k), number("recall", recall, 0, 1), seed_of(random_state)
    with running(n_jobs) as context:
        points = _points_to_search(X, metric, metric_params, recall, seed, context)
        index = _core.NeighborIndex(points, min(k, points.size), recall, seed, context)
        return require_complete(index.among(k, context), k, Option("k"))


def _points_to_search(
    X: Data,
    metric: MetricLike,
    params: dict[str, Any] | None,
    recall: float,
    seed: int,
    context: _core.Context,
) -> _core.Points:
    if is_dask(table := contents(X)):
        blocks = dask_blocks(table, counted=True)
        if not (is_one_shard(blocks) or is_precomputed(metric)):
            head = blocks.take(np.arange(2))
            source = fit_source(*fit_metric_to_blocks(metric, params, blocks), head)
            space = Space(source.definition, source.params)
            return ShardedRows(blocks, space, source.read(head), recall, seed).points()
        X = blocks.gather(np.arange(blocks.shape[0]), "Pass features instead of distances.")
    source = fit_source(metric, params, X)
    return source.points(source.read(X, least_rows=2), context)


def require_complete(found: tuple[Array, Array], k: int, name: Option) -> tuple[Array, Array]:
    indices, distances = found
    if indices.shape[1] < k or np.isinf(distances[:, -1]).any():
        raise InputError(
            f"Some rows have fewer than {k} neighbours at a known, finite distance. Lower ",
            name,
            ".",
        )
    return found
