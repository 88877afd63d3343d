"""The calibration of t-SNE's affinities, as a function of its own."""

import numpy as np

from . import _core
from ._base.parameters import number
from ._base.running import running
from ._data.arrays import Array, Data, as_rows
from ._sources.precomputed import Distances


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
        checked = Distances().between(rows.astype(np.float64), np.arange(rows.shape[1]), context)
        p, sigmas = _core.calibrate_perplexity(checked, number("perplexity", perplexity), context)
    return p.astype(rows.dtype, copy=False), sigmas.astype(rows.dtype, copy=False)
