"""Classical multidimensional scaling."""

from dataclasses import replace
from typing import Any, Literal

import numpy as np

from . import _core
from ._base.errors import Option
from ._base.fields import NUMBER, Field
from ._base.parameters import Count, RandomState, choice, whole_number
from ._base.transient import transient
from ._base.warning import warn_of_zero_axes
from ._data.arrays import Array, Data, cast, row_weights
from ._data.condensed import count_points
from ._estimators.diagnostics import Diagnostics, describe_shares
from ._estimators.estimator import WeightedRows
from ._estimators.pairwise import DistanceEstimator
from ._estimators.spectral import SpectralEstimator
from ._sources.metrics import MetricLike

# The attribute's entry in a model's `vars` is None until it has been computed.
SHARES = "explained_variance_ratio_"


class ClassicalMDS(WeightedRows, DistanceEstimator, SpectralEstimator):
    """Classical MDS, or principal coordinates analysis: the top axes of -½ J (D∘D) J.

    Parameters
    ----------
    n_components : int
    metric : str, Gower, FeatureDissimilarity or callable
        Any that `pairwise_distances` takes, or "precomputed" for square or condensed distances.
    metric_params : dict or None
    correction : "lingoes", "cailliez" or None
        Make the distances Euclidean with the smallest c in d² + 2c, or in d + c.
    n_landmarks : int or None
        Fit on a sample of this many rows and place the rest from them, so that n × n is never
        formed. The eigenvalues are then estimates for all rows. The Euclidean metric forms no
        pairs anyway, and always fits all rows.
    n_jobs : int or None
        Threads. None uses every core. Results do not depend on it.
    random_state : int, RandomState, Generator or None
        Seeds the choice of landmarks and the eigensolver.
    verbose : int
        Show a progress bar.

    Attributes
    ----------
    embedding_ : array of shape (n_samples, n_components)
        An axis whose eigenvalue is not positive is zero. In each other, the coordinate of largest
        magnitude is positive.
    eigenvalues_ : array of shape (n_components,)
    explained_variance_ratio_ : array of shape (n_components,)
        Each axis's share of the sum of all positive eigenvalues. It is computed when it is first
        read or saved. Beyond 1,500 rows or landmarks, that sum is estimated within 1%. With
        landmarks, the shares are those of the landmarks alone.
    additive_constant_ : float
        The c of the correction, or 0.
    landmarks_ : array or None
        Their row numbers.
    dissimilarity_matrix_ : array
        Computed when read. With landmarks it covers the landmarks.

    Examples
    --------
    >>> from fastembed import ClassicalMDS
    >>> D = [[0, 1, 5], [1, 0, 4], [5, 4, 0]]
    >>> ClassicalMDS(1, metric="precomputed").fit_transform(D).round(6).ravel().tolist()
    [-2.0, -1.0, 3.0]
    """

    embedding_: Array
    eigenvalues_: Array
    additive_constant_: float
    landmarks_: Array | None
    _fields = DistanceEstimator._fields | SpectralEstimator._fields
    _fields |= {
        "explained_variance_ratio": Field(SHARES, "k", optional=True),
        "additive_constant": Field("additive_constant_", NUMBER),
    }

    def __init__(
        self,
        n_components: Count = 2,
        *,
        metric: MetricLike = "euclidean",
        metric_params: dict[str, Any] | None = None,
        correction: Literal["lingoes", "cailliez"] | None = None,
        n_landmarks: Count | None = None,
        n_jobs: int | None = None,
        random_state: RandomState = 0,
        verbose: int = 0,
    ) -> None:
        self.n_components = n_components
        self.metric = metric
        self.metric_params = metric_params
        self.correction = correction
        self.n_landmarks = n_landmarks
        self.n_jobs = n_jobs
        self.random_state = random_state
        self.verbose = verbose

    def _fit(self, X: Data, context: _core.Context, sample_weight: Data = None) -> None:
        count = whole_number("n_components", self.n_components)
        correction = (
            "none"
            if self.correction is None
            else choice("correction", self.correction, ["lingoes", "cailliez"])
        )
        rows = self._read_to_fit(X)
        fit = _core.classical_mds(
            self._source.points(rows, context),
            count,
            _core.Correction[correction],
            self._solver_options(),
            self._landmark_count(),
            row_weights(sample_weight, count_points(rows)),
            context,
        )
        dtype = self._source.output_type(X, rows)
        self._adopt(fit, rows, dtype)
        vars(self)[SHARES] = cast(fit.inertia_ratio.clip(0), dtype) if fit.euclidean else None
        self._inertia = fit.inertia_ratio.copy(), fit.weights.copy()
        self.additive_constant_ = fit.additive_constant
        warn_of_zero_axes(
            fit.inertia_ratio <= 0,
            "axes have a positive eigenvalue",
            "Ask for fewer components or, if the distances are not Euclidean, set ",
            Option("correction"),
            ". A column that dwarfs the rest can also hide axes.",
        )

    def diagnostics(self) -> Diagnostics:
        facts, shares = super().diagnostics(), self._available_shares()
        return replace(
            facts,
            summary=() if shares is None else describe_shares(shares),
            shares=shares,
            eigenvalues=self.eigenvalues_,
        )

    def fitted_fields(self) -> dict[str, Any]:
        self._available_shares()
        return super().fitted_fields()

    @property
    def explained_variance_ratio_(self) -> Array:
        if vars(self).get(SHARES) is None:
            rows, (ratio, weights) = self._fitted_rows(SHARES), self._inertia
            with self._applying() as context:
                points = self._source.points(rows, context)
                shares = _core.shares_of_positive(ratio, points, weights, context)
            vars(self)[SHARES] = cast(shares, self.embedding_.dtype)
        known: Array = vars(self)[SHARES]
        return known

    @explained_variance_ratio_.setter
    def explained_variance_ratio_(self, shares: Array) -> None:
        vars(self)[SHARES] = shares

    @explained_variance_ratio_.deleter
    def explained_variance_ratio_(self) -> None:
        del vars(self)[SHARES]

    @property
    def dissimilarity_matrix_(self) -> Array:
        return np.asarray(self._dissimilarities())

    @transient
    def _inertia(self) -> tuple[Array, Array]:
        """Each eigenvalue over the trace, and the reference's weights. Only a fit has them."""
        raise AttributeError(f"{SHARES} could not be computed when this model was saved.")

    def _available_shares(self) -> Array | None:
        """None without a fit, or if its precomputed matrix changed before the shares were read."""
        return getattr(self, SHARES, None)
