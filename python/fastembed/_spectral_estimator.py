"""What kernel PCA and classical MDS share: enough precision for their smallest axes."""

from collections.abc import Callable

import numpy as np

from . import _core
from ._arrays import Array, Rows
from ._measures import Given
from ._pairwise_estimator import PairwiseEstimator
from ._running import warn_unless_converged

# Pairwise values in float32 blur an axis whose eigenvalue is below this share of the largest.
FLOAT32_RESOLVES = 1e-4
# The rows themselves hold the square of that precision, and an axis below it is their rounding.
FLOAT32_ROUNDING = 1e-13


class SpectralEstimator(PairwiseEstimator):
    def _solve(
        self,
        among: _core.Pairwise,
        count: int | None,
        solve: Callable[[_core.Pairwise, float], _core.SpectralFit],
        context: _core.Context,
    ) -> _core.SpectralFit:
        """Call solve(values, null_share), on float64 rows if float32 ones would lose an axis."""
        can_widen = self._can_widen(self._reference)
        fit = None if can_widen and count is None else solve(among, 0.0)
        if fit is None or (can_widen and not resolves(fit.eigenvalues, count or 0)):
            wide = self._measure().among(self._reference.astype(np.float64), context)
            fit = solve(wide, FLOAT32_ROUNDING)
        warn_unless_converged(fit.convergence)
        self._model = fit.model.state()
        return fit

    def _place(self, rows: Rows, context: _core.Context) -> Array:
        model = _core.SpectralModel(self._model)
        if self._can_widen(rows) and model.has_faint_axis:
            rows = rows.astype(np.float64)
        return self._map_blocks(rows, lambda block: model.transform(block, context), context)

    def _can_widen(self, rows: Rows) -> bool:
        return rows.dtype == np.float32 and not isinstance(self._measure(), Given)


def resolves(eigenvalues: Array, count: int) -> bool:
    sizes = np.abs(eigenvalues)
    return len(sizes) == count and bool(sizes.min() > FLOAT32_RESOLVES * sizes.max())
