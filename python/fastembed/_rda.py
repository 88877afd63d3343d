"""Redundancy analysis."""

from dataclasses import replace
from typing import Any, TypeVar

from . import _core
from ._base.errors import InputError, Option
from ._base.fields import NUMBER, Field
from ._base.parameters import Count, RandomState, optional_whole_number, whole_number
from ._base.warning import warn_of_zero_axes
from ._data.arrays import Array, Data, cast
from ._data.designs import Terms, design_of, read_columns
from ._data.labels import Alignment
from ._estimators.diagnostics import Diagnostics, describe_shares
from ._estimators.pairwise import DistanceEstimator
from ._estimators.spectral import SpectralEstimator
from ._sources.metrics import MetricLike

Self = TypeVar("Self", bound="RDA")


class RDA(DistanceEstimator, SpectralEstimator):
    """Redundancy analysis: the axes of the part of X that a table of variables explains.

    With G = -½ J (D∘D) J, and H the projection on the variables, they are the axes of HGH. Under
    any metric but the Euclidean one, this is distance-based RDA, as in vegan's ``dbrda``.
    `ordination.permanova` tests the same model.

    Parameters
    ----------
    n_components : int or None
        None keeps all constrained axes. There is at most one for each degree of freedom.
    metric : str, Gower, FeatureDissimilarity or callable
        Any that `pairwise_distances` takes, or "precomputed" for square or condensed distances.
    metric_params : dict or None
    terms : str, list or None
        Such as ``"depth + soil * grazing"``, where ``a * b`` is ``a + b + a:b``. By default each
        column of y is a term.
    n_residual_components : int
        How many axes to find of what the variables leave unexplained.
    n_jobs : int or None
        Threads. None uses every core. Results do not depend on it.
    random_state : int, RandomState, Generator or None
        Seeds the eigensolver of the residual axes.
    verbose : int
        Show a progress bar.

    Attributes
    ----------
    embedding_ : array of shape (n_samples, n_components)
        The rows as they were observed, which is also where `transform` puts them. An axis whose
        eigenvalue is not positive is zero.
    fitted_embedding_ : array of shape (n_samples, n_components)
        The rows where their variables predict them.
    eigenvalues_ : array of shape (n_components,)
        Those of HGH, which are not divided by n - 1.
    explained_variance_ratio_ : array of shape (n_components,)
        Each eigenvalue over `total_inertia_`. Over all axes, they add up to `r2_`.
    total_inertia_ : float
        The trace of G.
    r2_, adjusted_r2_ : float
    rank_ : int
        The model's degrees of freedom.
    correlations_ : dict
        For each numeric variable, its correlations with the axes of `fitted_embedding_`. They are
        the arrows of a biplot.
    centroids_ : dict
        For each categorical variable, a dict of each level's mean in `fitted_embedding_`.
    components_ : array of shape (n_components, n_features), or None
        Each axis as a unit vector among the columns, under the Euclidean, Hellinger, chord and
        Aitchison distances. Under others, use `ordination.feature_scores`.
    residual_embedding_ : array of shape (n_samples, n_residual_components)
    residual_eigenvalues_ : array of shape (n_residual_components,)
        The top axes of (I - H) G (I - H).

    Examples
    --------
    >>> from fastembed import RDA
    >>> model = RDA().fit([[0, 0], [0, 2], [4, 0], [4, 2]], {"soil": list("aabb")})
    >>> model.eigenvalues_.round(6).tolist(), round(model.r2_, 6)
    ([16.0], 0.8)
    """

    fitted_embedding_: Array
    explained_variance_ratio_: Array
    total_inertia_: float
    r2_: float
    adjusted_r2_: float
    rank_: int
    correlations_: dict[Any, Array]
    centroids_: dict[Any, dict[Any, Array]]
    residual_embedding_: Array
    residual_eigenvalues_: Array
    _fields = DistanceEstimator._fields | SpectralEstimator._fields
    _fields |= {
        "fitted_embedding": Field("fitted_embedding_", "nk"),
        "explained_variance_ratio": Field("explained_variance_ratio_", "k"),
        "total_inertia": Field("total_inertia_", NUMBER),
        "r2": Field("r2_", NUMBER),
        "adjusted_r2": Field("adjusted_r2_", NUMBER),
        "rank": Field("rank_", int),
        "correlations": Field("correlations_", dict),
        "centroids": Field("centroids_", dict),
        "residual_embedding": Field("residual_embedding_", "nr"),
        "residual_eigenvalues": Field("residual_eigenvalues_", "r"),
    }

    def __init__(
        self,
        n_components: Count | None = None,
        *,
        metric: MetricLike = "euclidean",
        metric_params: dict[str, Any] | None = None,
        terms: Terms = None,
        n_residual_components: Count = 2,
        n_jobs: int | None = None,
        random_state: RandomState = 0,
        verbose: int = 0,
    ) -> None:
        self.n_components = n_components
        self.metric = metric
        self.metric_params = metric_params
        self.terms = terms
        self.n_residual_components = n_residual_components
        self.n_jobs = n_jobs
        self.random_state = random_state
        self.verbose = verbose

    def fit(self: Self, X: Data, y: Data = None) -> Self:
        """Map the rows of X by the variables in y.

        y is a DataFrame, a Series, a dict of columns or an array, and is matched to X by name.
        Text, Booleans and categories form groups.
        """
        if y is None:
            raise InputError(
                "RDA requires y to be passed, but the target y is None. Give a table of the "
                "variables that explain X, or use PCA or ClassicalMDS, which need none."
            )
        return self._run_fit(X, y=y)

    @property
    def components_(self) -> Array | None:
        dtype = self.embedding_.dtype
        return None if self._axes is None else cast(self._axes.directions.T, dtype)

    def diagnostics(self) -> Diagnostics:
        facts = super().diagnostics()
        fit = f"The variables explain {self.r2_:.1%}, or {self.adjusted_r2_:.1%} when adjusted."
        return replace(
            facts,
            summary=(fit, *describe_shares(self.explained_variance_ratio_)),
            shares=self.explained_variance_ratio_,
            eigenvalues=self.eigenvalues_,
            loadings=self.components_,
        )

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = tags.target_tags.multi_output = True
        return tags

    def _fit(self, X: Data, context: _core.Context, y: Data) -> None:
        count = optional_whole_number("n_components", self.n_components)
        residual_count = whole_number("n_residual_components", self.n_residual_components, 0)
        rows = self._read_to_fit(X, least_rows=3)
        design = design_of(read_columns(y, Alignment(self.row_names_), "y"), self.terms)
        fit = _core.rda(
            self._source.points(rows, context),
            design.to_core(),
            count,
            residual_count,
            self._solver_options(),
            context,
        )
        dtype = self._source.output_type(X, rows)
        self._adopt(fit.constrained, rows, dtype)
        self.explained_variance_ratio_ = cast(fit.constrained.inertia_ratio, dtype)
        self.fitted_embedding_ = cast(fit.fitted_map, dtype)
        self.residual_embedding_ = cast(fit.residual_map, dtype)
        self.residual_eigenvalues_ = cast(fit.residual_eigenvalues, dtype)
        self.total_inertia_, self.rank_ = fit.total_inertia, fit.rank
        self.r2_, self.adjusted_r2_ = fit.r2, fit.adjusted_r2
        scores = list(zip(design.variables, fit.variable_scores, strict=True))
        self.correlations_ = {v.name: values[0].copy() for v, values in scores if not v.levels}
        self.centroids_ = {v.name: v.by_level(values) for v, values in scores if v.levels}
        if count is not None:
            warn_of_zero_axes(
                fit.constrained.inertia_ratio <= 0,
                "constrained axes can have any spread",
                *("Lower ", Option("n_components")),
                ", and take further axes from residual_embedding_.",
            )

    _fit_blocks = DistanceEstimator._refuse_dask
