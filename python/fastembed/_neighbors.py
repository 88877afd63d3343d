"""Neighbour search and perplexity calibration."""

from typing import Any

import numpy as np
import scipy.sparse

from . import _core
from ._arrays import Array, Data, Rows, alike, as_rows, csr_to_core, is_sparse
from ._measures import Given, Measure
from ._metrics import MetricLike, fit_metric, measure_for
from ._parameters import RandomState, number, seed_of, whole_number
from ._running import running

RECALL = 0.99


def search(
    measure: Measure,
    rows: Rows,
    reference: Rows,
    k: int,
    seed: int,
    context: _core.Context,
    recall: float = RECALL,
) -> tuple[Array, Array]:
    """The k nearest of the reference to each row, or without one the k nearest other rows."""
    own = reference is None
    if isinstance(measure, Given) and is_sparse(rows):
        return _core.nearest_in_graph(csr_to_core(rows), k, own, context)
    if measure.metric and _core.can_index(measure.metric):
        queries, data = alike(rows, rows if own else reference)
        if not is_sparse(data):
            return _core.search_neighbors(
                data, None if own else queries, k, measure.metric, recall, seed, context
            )
    if own and measure.lazy:
        return _core.nearest_columns(measure.among(rows, context), k, True, context)
    if own:
        if k >= rows.shape[0]:
            raise ValueError(
                f"The number of neighbours must be between 1 and {rows.shape[0] - 1}, but is {k}."
            )
        indices, distances = search(measure, rows, rows, k + 1, seed, context)
        return _core.nearest_in_graph(csr_to_core(as_graph(indices, distances)), k, True, context)
    found = [
        _core.nearest_columns(block, k, False, context)
        for block in measure.in_blocks(rows, reference, context)
    ]
    return np.concatenate([part[0] for part in found]), np.concatenate([part[1] for part in found])


def as_graph(indices: Array, distances: Array) -> Rows:
    n, k = indices.shape
    return scipy.sparse.csr_matrix(
        (distances.ravel(), indices.ravel(), np.arange(n + 1) * k), (n, n)
    )


def nearest_neighbors(
    X: Data,
    k: int,
    metric: MetricLike = "euclidean",
    *,
    metric_params: dict[str, Any] | None = None,
    recall: float = RECALL,
    random_state: RandomState = 0,
    n_jobs: int | None = None,
) -> tuple[Array, Array]:
    """The k nearest other rows of each row, nearest first.

    Parameters
    ----------
    X : array, DataFrame or sparse matrix
    k : int
    metric, metric_params
        Any that `pairwise_distances` takes, or "precomputed".
    recall : float
        Above 4,096 dense rows, Euclidean, cosine and correlation searches are approximate: they
        widen until they find this share of a sample's true neighbours. 1 is always exact.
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
    measure = measure_for(*fit_metric(metric, metric_params, X))
    rows, k = measure.read(X, least_rows=2), whole_number("k", k)
    with running(n_jobs) as context:
        indices, distances = search(
            measure, rows, None, k, seed_of(random_state), context, number("recall", recall, 0, 1)
        )
    if indices.shape[1] < k or np.isinf(distances[:, -1]).any():
        raise ValueError(
            f"Some rows have fewer than {k} neighbours at a known, finite distance. Lower k."
        )
    return indices, distances


def calibrate_perplexity(
    distances: Data, perplexity: float, *, n_jobs: int | None = None
) -> tuple[Array, Array]:
    """Each row's p(j|i) ∝ exp(-dᵢⱼ² / 2σᵢ²), with σᵢ such that 2^H(Pᵢ) is the perplexity.

    Parameters
    ----------
    distances : array of shape (n, k)
        Unsquared distances from each point to its neighbours, itself excluded, in any order.
    perplexity : float
        From 1 to k.

    Returns
    -------
    p : array of shape (n, k)
    sigmas : array of shape (n,)
        In the units of the distances. Where at least `perplexity` neighbours tie for nearest, the
        row is uniform over them and σ is 0. At a perplexity of k, σ is infinite.

    Examples
    --------
    >>> from fastembed import calibrate_perplexity
    >>> calibrate_perplexity([[1, 1, 1, 4]], 2)[0].round(3).tolist()
    [[0.333, 0.333, 0.333, 0.0]]
    """
    rows = as_rows(distances, "distances", sparse=False)
    with running(n_jobs) as context:
        checked = Given().between(rows.astype(np.float64), np.arange(rows.shape[1]), context)
        p, sigmas = _core.calibrate_perplexity(checked, number("perplexity", perplexity), context)
    return p.astype(rows.dtype, copy=False), sigmas.astype(rows.dtype, copy=False)
