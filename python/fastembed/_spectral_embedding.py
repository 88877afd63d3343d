"""Spectral embedding."""

from collections.abc import Callable
from typing import Any, Literal

import numpy as np

from . import _core
from ._base.errors import InputError, Option
from ._base.fields import NUMBER, Field, Sizes
from ._base.parameters import (
    LARGEST_COUNT,
    Count,
    RandomState,
    choice,
    is_auto,
    number,
    optional_whole_number,
    whole_number,
)
from ._base.transient import transient
from ._base.warning import warn, warn_of_zero_axes
from ._data.arrays import Array, Data, Rows, cast, densify
from ._estimators.graph_axes import GraphAxes
from ._sources.metrics import MetricLike
from ._sources.source import Source
from ._sources.weights import Weights, computed_weights, is_lopsided

AffinityName = Literal["nearest_neighbors", "rbf", "precomputed", "precomputed_nearest_neighbors"]
#: The core's kind of affinity for each name, and the metric that the name implies.
AFFINITIES = {
    "nearest_neighbors": ("neighbors", None),
    "rbf": ("rbf", None),
    "precomputed": ("given", "affinities"),
    "precomputed_nearest_neighbors": ("neighbors", "precomputed"),
}


class SpectralEmbedding(GraphAxes):
    """Laplacian eigenmaps: the smoothest functions on a graph of affinities, L y = λ D y.

    Parameters
    ----------
    n_components : int
    affinity : str or callable
        "nearest_neighbors" links each row to its `n_neighbors` nearest, and "rbf" weighs all pairs
        by exp(-gamma d²). With "precomputed", X holds the weights, dense or sparse, and with
        "precomputed_nearest_neighbors" the distances. A function maps X to its weights, and for
        `transform` the new and the fitted rows to theirs.
    n_neighbors : int or None
        It counts the row itself. None is a tenth of the rows, or all that a sparse graph lists.
    gamma : float or None
        None is 1 / n_features.
    metric : str, Gower, FeatureDissimilarity or callable
        The distance behind "nearest_neighbors" and "rbf": any that `TSNE` takes.
    metric_params : dict or None
    recall : float or None
        As for `nearest_neighbors`. None is an exact search up to 30,000 rows, and 0.99 beyond.
    eigen_tol : float or "auto"
        The relative error at which the solver stops. "auto" and 0 are 1e-9, or 1e-6 for float32.
    n_jobs : int or None
        Threads. None uses every core. Results do not depend on it.
    random_state : int, RandomState, Generator or None
        Seeds the search and the eigensolver.
    verbose : int
        Show a progress bar.
    eigen_solver
        Accepted as in scikit-learn, without effect.

    Attributes
    ----------
    embedding_ : array of shape (n_samples, n_components)
        In each axis, the coordinate of largest magnitude is positive.
    eigenvalues_ : array of shape (n_components,)
        Those of the normalised Laplacian after its first, in ascending order.
    groups_ : array of shape (n_samples,)
        Each row's connected component.
    affinity_matrix_ : array or sparse matrix
        Computed when read.
    n_neighbors_, gamma_
        The values used, by the affinity that has them.

    Examples
    --------
    >>> from fastembed import SpectralEmbedding
    >>> chain = [[0, 1, 0, 0], [1, 0, 1, 0], [0, 1, 0, 1], [0, 0, 1, 0]]
    >>> SpectralEmbedding(1, affinity="precomputed").fit_transform(chain).round(2).ravel().tolist()
    [0.58, 0.29, -0.29, -0.58]
    """

    n_neighbors_: int
    gamma_: float
    _allows_affinities = True
    _fields = GraphAxes._fields | {
        "affinity": Field("_kind", str),
        "function": Field("_function", object, optional=True),
        "n_neighbors": Field("n_neighbors_", range(2, LARGEST_COUNT + 1), optional=True),
        "gamma": Field("gamma_", NUMBER, optional=True),
        "self_share": Field("_self_share", NUMBER),
        "exact_eigenvalues": Field("_eigenvalues", "k"),
    }

    def __init__(
        self,
        n_components: Count = 2,
        *,
        affinity: AffinityName | Callable[..., Any] = "nearest_neighbors",
        n_neighbors: Count | None = None,
        gamma: float | None = None,
        metric: MetricLike = "euclidean",
        metric_params: dict[str, Any] | None = None,
        recall: float | None = None,
        eigen_tol: float | Literal["auto"] = "auto",
        n_jobs: int | None = None,
        random_state: RandomState = 0,
        verbose: int = 0,
        eigen_solver: str | None = None,
    ) -> None:
        self.n_components = n_components
        self.affinity = affinity
        self.n_neighbors = n_neighbors
        self.gamma = gamma
        self.metric = metric
        self.metric_params = metric_params
        self.recall = recall
        self.eigen_tol = eigen_tol
        self.n_jobs = n_jobs
        self.random_state = random_state
        self.verbose = verbose
        self.eigen_solver = eigen_solver

    @property
    def affinity_matrix_(self) -> Rows:
        rows = self._fitted_rows("affinity_matrix_")
        if self._kind == "given":
            return self._weights(rows).copy()
        with self._applying() as context:
            points = self._points_of(rows, context)
            graph = _core.affinity_graph(points, self._graph_options(), context)
        if self._kind == "rbf":
            return cast(densify(graph), self.embedding_.dtype)
        graph.sort_indices()
        return graph

    def _fit(self, X: Data, context: _core.Context) -> None:
        options = self._options()
        rows, points = self._keep_every_row(X, context)
        dtype = self._source.output_type(X, rows)
        if self._function is not None:
            rows = self._weights(rows)
            points = Weights().points(rows, context)
        fit = _core.spectral_embedding(points, options, context)
        self._adopt(fit, dtype)
        self._eigenvalues, self._self_share = fit.eigenvalues.copy(), fit.model.self_share
        if (count := fit.model.options.n_neighbors) is not None:
            self.n_neighbors_ = count
        if (gamma := fit.model.options.gamma) is not None:
            self.gamma_ = gamma
        if dtype == np.float64:  # Else it is rebuilt from the rounded map, as after loading.
            self._model = fit.model
        if self._kind == "given":
            Weights().warn_if_mistaken(rows)
            if is_lopsided(rows):
                warn("The affinities are not symmetric, so the two directions were averaged.")
        self._warn_of_axes()

    def _options(self) -> _core.SpectralEmbeddingOptions:
        if self.eigen_solver is not None:
            choice("eigen_solver", self.eigen_solver, ["arpack", "lobpcg", "amg"])
        self._function = self.affinity if callable(self.affinity) else None
        self._kind = "given"
        if self._function is None:
            self._kind, implied = AFFINITIES[choice("affinity", self.affinity, AFFINITIES)]
        if (self._function or implied) and self.metric not in ("euclidean", self._chosen_metric()):
            raise InputError(
                Option("metric"), " has no effect with this ", Option("affinity"), ". Leave it out."
            )
        if self._chosen_metric() == "affinities":
            self._kind = "given"
        self._settle_search()
        options = self._graph_options()
        options.n_components = whole_number("n_components", self.n_components)
        count = optional_whole_number("n_neighbors", self.n_neighbors)
        gamma = None if self.gamma is None else number("gamma", self.gamma, 0)
        options.n_neighbors = count if self._kind == "neighbors" else None
        options.gamma = gamma if self._kind == "rbf" else None
        if not is_auto(self.eigen_tol):
            name = (Option("eigen_tol"), ", unless it is 'auto',")
            options.solver.tolerance = number(name, self.eigen_tol, 0) or None
        return options

    def _needs_only_neighbors(self) -> bool:
        return self.affinity == "nearest_neighbors"

    def _read_to_fit(self, X: Data, least_rows: int = 1) -> Rows:
        rows = super()._read_to_fit(X, least_rows)
        self._source = self._make_source().matching(X)
        return rows

    def _graph_options(self) -> _core.SpectralEmbeddingOptions:
        options = _core.SpectralEmbeddingOptions()
        options.affinity = _core.Affinity[self._kind]
        options.n_neighbors, options.gamma = map(vars(self).get, ("n_neighbors_", "gamma_"))
        options.recall, options.solver.seed = self._recall, self._seed
        return options

    def _chosen_metric(self) -> MetricLike:
        if callable(self.affinity):
            return "euclidean"
        _, implied = AFFINITIES.get(str(self.affinity), (None, None))
        return implied or self.metric

    def _make_source(self) -> Source:
        if self._metric != "affinities":
            return super()._make_source()
        source = Weights()
        source.definition, source.params = self._metric, self._metric_params
        return source

    def _weights(self, rows: Rows, fitted: Rows = None) -> Rows:
        """The affinities that the rows are, or that the caller's function gives them."""
        if self._source.precomputed:
            return rows
        return computed_weights(self._function, rows, fitted)  # type: ignore[arg-type]

    def _warn_of_axes(self) -> None:
        cure = {
            "neighbors": ("raise ", Option("n_neighbors")),
            "rbf": ("lower ", Option("gamma")),
            "given": ("add affinities between them",),
        }[self._kind]
        ending = ("For a map of one shape, ", *cure, ". Otherwise map each group alone.")
        if self.groups_.any():
            flat, lone = np.sum(self._eigenvalues == 0), np.any(np.bincount(self.groups_) == 1)
            warn(
                "Graph is not fully connected. ",
                *self._describe_groups(),
                f"The first {flat} of the axes only tell the groups apart. " * bool(flat),
                "A row without any affinity lies at 0. " * bool(lone),
                *ending,
            )
        elif self._eigenvalues[0] < _core.LEAST_EIGENVALUE:
            warn(
                "Some groups of rows have almost no affinity to the rest, so the first axes only "
                "tell those apart. ",
                *ending,
            )
        zero = np.count_nonzero(self.embedding_, axis=0) == 0
        warn_of_zero_axes(zero, "axes exist for so few distinct rows", "Ask for fewer components.")

    @transient
    def _model(self) -> _core.SpectralEmbeddingModel:
        given = self._kind == "given"
        points = _core.Points.columns(len(self.embedding_)) if given else self._reference_points()
        with self._running() as context:
            return _core.SpectralEmbeddingModel(
                *(points, self._graph_options(), self.embedding_),
                *(self._eigenvalues, self._self_share, context),
            )

    def _read_new(self, X: Data, context: _core.Context) -> tuple[_core.Points, Any]:
        if self._kind != "given" or self._source.precomputed:
            return super()._read_new(X, context)
        rows = self._read(X, reset=False)
        return Weights().new_points(self._weights(rows, self._reference), context), rows.dtype

    def _place(self, points: _core.Points, context: _core.Context) -> Array:
        return self._model.transform(points, context)

    def _check_restored(self, sizes: Sizes) -> None:
        super()._check_restored(sizes)
        if self._kind not in _core.Affinity.__members__:
            raise ValueError("its affinity is unknown")
        if (self._kind == "given") != (self._metric == "affinities"):
            raise ValueError("its affinity does not fit its metric")
