"""What kernel PCA and classical MDS share: a projection of pairwise values or features."""

from typing import Any

from .. import _core
from .._base.fields import NUMBER, Field, Record, Sizes
from .._base.warning import warn_unless_converged
from .._data.arrays import Array, Rows, cast
from .._data.finite import fitted_as
from .landmarks import LandmarkEstimator

#: The fields of a `_core.SpectralModel`.
PLACEMENT = Record(
    from_distance=bool,
    scale=NUMBER,
    cailliez=NUMBER,
    lingoes=NUMBER,
    means="m",
    projection="mk",
    offset="k",
    unit=NUMBER,
)
#: Those of a `_core.FeatureAxes`, which takes its place where the fit was a PCA of the features.
FEATURE_AXES = Record(mean="d", directions="dk")


class SpectralEstimator(LandmarkEstimator):
    eigenvalues_: Array
    _model: Any
    _axes: Any
    _fields = LandmarkEstimator._fields | {
        "eigenvalues": Field("eigenvalues_", "k"),
        "placement": Field("_model", PLACEMENT, optional=True),
        "feature_axes": Field("_axes", FEATURE_AXES, optional=True),
    }

    def _adopt(self, fit: _core.SpectralResult, rows: Rows, dtype: Any) -> None:
        warn_unless_converged(fit.convergence)
        self._keep_reference(rows, fit.landmarks)
        axes = fit.model.features
        self._model = PLACEMENT.copy_of(fit.model) if axes is None else None
        self._axes = None if axes is None else FEATURE_AXES.copy_of(axes)
        self.embedding_ = fitted_as(fit.map, dtype)
        self.eigenvalues_ = cast(fit.eigenvalues, dtype)
        self._n_features_out = len(self.eigenvalues_)

    def _place(self, points: _core.Points, context: _core.Context) -> Array:
        if self._axes is not None:
            return _core.FeatureAxes(*self._axes).transform(points, context)
        model = _core.SpectralModel(**self._model._asdict(), reference=self._reference_points())
        return model.transform(points, context)

    def _set_fields(self, stored: dict[str, Any]) -> None:
        super()._set_fields({"feature_axes": None} | stored if stored else stored)

    def _check_restored(self, sizes: Sizes) -> None:
        super()._check_restored(sizes)
        if (self._model is None) == (self._axes is None):
            raise ValueError("it needs either a placement or feature axes")
