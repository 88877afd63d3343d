"""What PCA and IncrementalPCA do with their axes, whichever way those were found."""

from dataclasses import replace
from typing import Any

import numpy as np

from .. import _core
from .._base.errors import InputError, Option
from .._base.fields import NUMBER, Field
from .._base.warning import warn_unless_converged
from .._data.arrays import Array, Data, Rows, as_rows, cast, to_core
from .._data.blocks import mapped_blocks
from .diagnostics import Diagnostics, describe_shares
from .estimator import Estimator

# As doubles, this many still fit in a core's cache.
FEW_BYTES = 2**17


class PrincipalEstimator(Estimator):
    """Every method reads the public attributes as they stand, so a program may assign them."""

    whiten: bool
    components_: Array
    explained_variance_: Array
    explained_variance_ratio_: Array
    singular_values_: Array
    mean_: Array
    noise_variance_: float
    n_components_: int
    _fields = Estimator._fields | {
        "components": Field("components_", "kd"),
        "mean": Field("mean_", "d"),
        "deviations": Field("_deviations", "k"),
        "noise_deviation": Field("_noise_deviation", NUMBER),
        "explained_variance": Field("explained_variance_", "k"),
        "explained_variance_ratio": Field("explained_variance_ratio_", "k"),
        "singular_values": Field("singular_values_", "k"),
        "noise_variance": Field("noise_variance_", NUMBER),
        "n_components": Field("n_components_", int),
    }

    def __setattr__(self, name: str, value: Any) -> None:
        super().__setattr__(name, value)
        if name == "components_" and np.ndim(value) == 2:
            self._n_features_out, self.n_features_in_ = np.shape(value)

    def inverse_transform(self, X: Data) -> Array:
        """Map scores back to the space of the data."""
        return self._apply(PrincipalEstimator._reconstruct, X, takes="axes", gives="features")

    def score_samples(self, X: Data) -> Array:
        """Each row's log density under probabilistic PCA.

        It is -inf for a row that lies along a direction in which the model has no variance.
        """
        return self._apply(PrincipalEstimator._log_densities, X, takes="features", gives=None)

    def score(self, X: Data, y: object = None) -> float:
        """The mean of `score_samples`."""
        return float(self.score_samples(X).mean(dtype=np.float64))

    def get_covariance(self) -> Array:
        """The covariance of the columns under probabilistic PCA."""
        return self._covariance(inverse=False)

    def get_precision(self) -> Array:
        """The inverse of `get_covariance`, in the directions that have variance."""
        return self._covariance(inverse=True)

    def diagnostics(self) -> Diagnostics:
        return replace(
            super().diagnostics(),
            summary=describe_shares(self.explained_variance_ratio_),
            shares=self.explained_variance_ratio_,
            loadings=self.components_,
        )

    def fitted_fields(self) -> dict[str, Any]:
        fields = super().fitted_fields()
        if "explained_variance" in fields:
            fields["deviations"] = self._root("explained_variance_", "_deviations")
        return fields

    def _adopt_axes(self, model: _core.PcaModel, dtype: Any) -> None:
        warn_unless_converged(model.convergence)
        self._deviations = np.array(model.deviations)
        self._noise_deviation = model.noise_deviation
        self.components_ = cast(model.components, dtype)
        self.mean_ = cast(model.mean, dtype)
        self.explained_variance_ratio_ = cast(model.explained_ratio, dtype)
        with np.errstate(over="ignore", under="ignore"):
            self.explained_variance_ = cast(self._deviations**2, dtype)
            self.singular_values_ = cast(self._deviations * model.degrees_of_freedom**0.5, dtype)
            self.noise_variance_ = float(np.square(model.noise_deviation))
        self.n_components_ = len(self.components_)

    def _root(self, variances: str, deviations: str) -> Array:
        """The square root of a public attribute.

        A variance can leave the range of its type where the data does not, so the fit's own
        deviations are used wherever they still square to it.
        """
        given = np.atleast_1d(getattr(self, variances))
        kept = np.atleast_1d(vars(self).get(deviations, ()))[: len(given)]
        with np.errstate(all="ignore"):
            roots: Array = np.sqrt(given, dtype=float)
            if kept.shape == given.shape and given.dtype.kind == "f":
                roots = np.where(cast(kept**2, given.dtype) == given, kept, roots)
        if np.isnan(roots).any():
            raise ValueError(f"{variances} is negative or NaN. Correct it, or fit the model again.")
        return roots

    def _rounding(self) -> float:
        """The relative rounding of the fitted rows."""
        single = np.asarray(self.components_).dtype == np.float32
        return float(np.finfo(np.float32 if single else np.float64).eps)

    def _model(self, gaussian: bool = False) -> _core.PcaModel:
        """Only whitening and the Gaussian model need the variances."""
        k, d = np.shape(self.components_)
        deviations, noise = np.ones(k), 0.0
        if gaussian or self.whiten or hasattr(self, "explained_variance_"):
            deviations = self._root("explained_variance_", "_deviations")[:k]
        if gaussian:
            noise = self._root("noise_variance_", "_noise_deviation").item()
        scale = self.scale_ if hasattr(self, "scale_") else np.ones(d)
        return _core.PcaModel(
            self.mean_, scale, self.components_, deviations, noise, self._rounding()
        )

    def _read_bytes_or_floats(self, X: Data, reset: bool) -> Rows:
        """For the core's fit and transform, which also take bytes as they are."""
        if not holds_bytes(X):
            return self._read(X, reset)
        self._check_width(X, reset)
        return np.asarray(X)

    def _transform(self, X: Data, context: _core.Context) -> Array:
        model = self._model()

        def project(block: Data, context: _core.Context) -> Array:
            rows = to_core(self._read_bytes_or_floats(block, reset=False))
            return _core.pca_transform(model, rows, self.whiten, context)

        blocks = mapped_blocks(X, context)
        return blocks.map(project, (self._n_features_out,)) if blocks else project(X, context)

    def _reconstruct(self, X: Data, context: _core.Context) -> Array:
        # scikit-learn also takes the scores of one row as a vector.
        single = np.ndim(X) == 1
        scores = as_rows(np.reshape(np.asarray(X), (1, -1)) if single else X, sparse=False)
        rows = _core.pca_inverse_transform(self._model(), scores, self.whiten, context)
        return rows[0] if single else rows

    def _log_densities(self, X: Data, context: _core.Context) -> Array:
        rows, model = self._read(X, reset=False), self._model(gaussian=True)
        return cast(_core.pca_log_likelihood(model, to_core(rows), context), rows.dtype)

    def _covariance(self, inverse: bool) -> Array:
        with self._applying() as context:
            matrix = _core.pca_covariance(self._model(gaussian=True), inverse, context)
            return cast(matrix, np.result_type(np.asarray(self.mean_), np.float32))


def holds_bytes(X: Data) -> bool:
    """Whether X is an array of bytes, and too large to convert at little cost."""
    plain = type(X) in (np.ndarray, np.memmap) and X.ndim == 2 and X.size > FEW_BYTES
    return plain and X.dtype == np.uint8


def require_count(count: int | None, most: int, name: str) -> None:
    if count is not None and count > most:
        raise InputError(Option("n_components", count), f" must be between 0 and {name}={most}.")
