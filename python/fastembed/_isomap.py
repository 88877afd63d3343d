"""Isomap."""

from dataclasses import replace
from typing import Any

import numpy as np
from sklearn.neighbors import NearestNeighbors

from . import _core
from ._base.errors import InputError, Option
from ._base.fields import NUMBER, Field, Record, Sizes
from ._base.parameters import (
    LARGEST_COUNT,
    Count,
    RandomState,
    choice,
    number,
    number_or_infinity,
    optional_whole_number,
    whole_number,
)
from ._base.transient import transient
from ._base.warning import warn, warn_of_zero_axes
from ._data.arrays import Array, Data, Rows, csr_to_core, is_sparse
from ._estimators.diagnostics import Diagnostics
from ._estimators.graph_axes import GraphAxes
from ._estimators.spectral import PLACEMENT
from ._kernel_pca import KernelPCA
from ._neighbors_transformer import KNeighborsTransformer
from ._sources.metrics import MetricLike, with_exponent

# The letter m is the size of the reference, which here is all rows even with landmarks.
AXES = Record(PLACEMENT.make, **PLACEMENT.parts | {"means": "s", "projection": "sk"})


class Isomap(GraphAxes):
    """Classical MDS of the distances along a neighbour graph, which unrolls a curved sheet.

    Parameters
    ----------
    n_components : int
    n_neighbors : int or None
        Each row is linked to this many others.
    radius : float or None
        With `n_neighbors=None`, each row is linked to all within this distance.
    n_landmarks : int or None
        Measure paths from this many rows only, and place the rest from them, so that n × n is
        never formed. The eigenvalues are then estimates for all rows.
    metric : str, Gower, FeatureDissimilarity or callable
        Any that `pairwise_distances` takes, or "precomputed" for square or condensed distances or
        a sparse graph of them.
    p : float
        Minkowski's exponent.
    metric_params : dict or None
    recall : float or None
        As for `nearest_neighbors`. None is an exact search up to 30,000 rows, and 0.99 beyond.
    max_iter : int or None
        Of the eigensolver.
    n_jobs : int or None
        Threads. None uses every core. Results do not depend on it.
    random_state : int, RandomState, Generator or None
        Seeds the search, the choice of landmarks and the eigensolver.
    verbose : int
        Show a progress bar.
    eigen_solver, tol, path_method, neighbors_algorithm
        Accepted as in scikit-learn, without effect.

    Attributes
    ----------
    embedding_ : array of shape (n_samples, n_components)
        An axis whose eigenvalue is not positive is zero. In each other, the coordinate of largest
        magnitude among the landmarks or rows is positive.
    eigenvalues_ : array of shape (n_components,)
    dist_matrix_ : read-only array of shape (n_samples or n_landmarks, n_samples)
        The lengths of the shortest paths.
    graph_ : sparse matrix of shape (n_samples, n_samples)
        The lengths of the edges, in both directions.
    groups_ : array of shape (n_samples,)
        Each row's connected component, before bridges joined them.
    landmarks_ : array or None
        Their row numbers.
    nbrs_, kernel_pca_
        The fitted steps that scikit-learn keeps. They are fitted when first read.

    Examples
    --------
    >>> from fastembed import Isomap
    >>> corner = [[0, 1], [0, 0], [2, 0], [5, 0]]
    >>> Isomap(1, n_neighbors=1).fit_transform(corner).round(6).ravel().tolist()
    [-2.5, -1.5, 0.5, 3.5]
    """

    graph_: Rows
    landmarks_: Array | None
    _fields = GraphAxes._fields | {
        "graph": Field("graph_", "nn"),
        "landmarks": Field("landmarks_", "s", optional=True),
        "placement": Field("_axes", AXES),
        "n_neighbors": Field("_count", range(1, LARGEST_COUNT + 1), optional=True),
        "radius": Field("_radius", NUMBER, optional=True),
        "single": Field("_single", bool),
    }

    def __init__(
        self,
        n_components: Count = 2,
        *,
        n_neighbors: Count | None = 5,
        radius: float | None = None,
        n_landmarks: Count | None = None,
        metric: MetricLike = "minkowski",
        p: float = 2,
        metric_params: dict[str, Any] | None = None,
        recall: float | None = None,
        max_iter: Count | None = None,
        n_jobs: int | None = None,
        random_state: RandomState = 0,
        verbose: int = 0,
        eigen_solver: str = "auto",
        tol: float = 0,
        path_method: str = "auto",
        neighbors_algorithm: str = "auto",
    ) -> None:
        self.n_components = n_components
        self.n_neighbors = n_neighbors
        self.radius = radius
        self.n_landmarks = n_landmarks
        self.metric = metric
        self.p = p
        self.metric_params = metric_params
        self.recall = recall
        self.max_iter = max_iter
        self.n_jobs = n_jobs
        self.random_state = random_state
        self.verbose = verbose
        self.eigen_solver = eigen_solver
        self.tol = tol
        self.path_method = path_method
        self.neighbors_algorithm = neighbors_algorithm

    def reconstruction_error(self) -> float:
        """‖K(D) - K(map's distances)‖ / n, where K(D) = -½ J (D∘D) J for the paths D.

        With landmarks it covers the landmarks.
        """
        with self._applying() as context:
            return self._model.reconstruction_error(self.embedding_, self._sources(), context)

    @property
    def dist_matrix_(self) -> Array:
        paths = self._fitted_model("dist_matrix_").paths.astype(self.embedding_.dtype, copy=False)
        paths.flags.writeable = False
        return paths

    @property
    def nbrs_(self) -> Any:
        return self._neighbors

    @property
    def kernel_pca_(self) -> KernelPCA:
        return self._kernel_pca

    def diagnostics(self) -> Diagnostics:
        return replace(super().diagnostics(), eigenvalues=self.eigenvalues_)

    def _fit(self, X: Data, context: _core.Context) -> None:
        options = self._options()
        rows, points = self._keep_every_row(X, context)
        fit = _core.isomap(points, options, context)
        self._adopt(fit, self._source.output_type(X, rows))
        self.graph_, self.landmarks_ = fit.graph, np.array(fit.landmarks) if fit.landmarks else None
        self._model = fit.model
        self._axes, self._single = AXES.copy_of(fit.model.axes), fit.model.paths.itemsize == 4
        if self.groups_.any():
            warn(
                "The neighbour graph is in pieces, which were joined where they come closest. ",
                *self._describe_groups(),
                "If they belong to one shape, raise ",
                Option("n_neighbors" if self._radius is None else "radius"),
                ". If not, map each alone.",
            )
        zero = fit.inertia_ratio <= 0
        warn_of_zero_axes(zero, "axes have a positive eigenvalue", "Ask for fewer components.")

    def _options(self) -> _core.IsomapOptions:
        choice("eigen_solver", self.eigen_solver, ["auto", "arpack", "dense"])
        choice("path_method", self.path_method, ["auto", "FW", "D"])
        searches = ["auto", "ball_tree", "kd_tree", "brute"]
        choice("neighbors_algorithm", self.neighbors_algorithm, searches)
        number("tol", self.tol, 0)
        self._count = optional_whole_number("n_neighbors", self.n_neighbors)
        self._radius = None if self.radius is None else number_or_infinity("radius", self.radius, 0)
        if (self._count is None) == (self._radius is None):
            raise InputError(
                *("Both ", Option("n_neighbors"), " and ", Option("radius")),
                f" are {'None' if self._count is None else 'provided'}. Give one, and make the "
                "other None.",
            )
        self._settle_search()
        options = self._link_options()
        options.n_components = whole_number("n_components", self.n_components)
        options.n_landmarks = optional_whole_number("n_landmarks", self.n_landmarks)
        if self.max_iter is not None:
            options.solver.max_iterations = whole_number("max_iter", self.max_iter)
        return options

    def _needs_only_neighbors(self) -> bool:
        return self.radius is None

    def _link_options(self) -> _core.IsomapOptions:
        options = _core.IsomapOptions()
        options.n_neighbors, options.radius = self._count or 1, self._radius
        options.recall, options.solver.seed = self._recall, self._seed
        return options

    def _metric_keywords(self) -> dict[str, Any] | None:
        return with_exponent(self.metric, self.p, self.metric_params)

    def _sources(self) -> list[int]:
        return [] if self.landmarks_ is None else list(self.landmarks_)

    @transient
    def _model(self) -> _core.IsomapModel:
        """Files hold the graph, which is far smaller than the paths that follow from it."""
        columns = _core.Points.columns(len(self._axes.means))
        axes = _core.SpectralModel(**self._axes._asdict(), reference=columns)
        points, options = self._reference_points(), self._link_options()
        graph, sources = csr_to_core(self.graph_), self._sources()
        with self._running() as context:
            return _core.IsomapModel(points, options, graph, sources, self._single, axes, context)

    def _fitted_model(self, attribute: str) -> _core.IsomapModel:
        if "graph_" not in vars(self):
            raise AttributeError(f"{attribute} exists only after fit.")
        return self._model

    @transient
    def _neighbors(self) -> Any:
        rows = self._fitted_rows("nbrs_")
        if self._source.column_levels is not None:
            raise AttributeError("nbrs_ needs the table, which a model keeps only in encoded form.")
        shared = {"metric": self._metric, "n_jobs": self.n_jobs}
        if self._count is not None:
            search = KNeighborsTransformer(n_neighbors=self._count, **shared)
            return search.set_params(metric_params=self._metric_params).fit(rows)
        params = dict(self._metric_params)
        within = NearestNeighbors(radius=self._radius, p=params.pop("p", 2), **shared)
        return within.set_params(metric_params=params or None).fit(rows)

    @transient
    def _kernel_pca(self) -> KernelPCA:
        paths = self._fitted_model("kernel_pca_").paths
        among = paths if self.landmarks_ is None else paths[:, self.landmarks_]
        step = KernelPCA(self._n_features_out, kernel="precomputed", n_jobs=self.n_jobs)
        return step.set_output(transform="default").fit(-0.5 * among**2)

    def _place(self, points: _core.Points, context: _core.Context) -> Array:
        return self._model.transform(points, context)

    def _check_restored(self, sizes: Sizes) -> None:
        super()._check_restored(sizes)
        graph, chosen, n = self.graph_, self.landmarks_, sizes["n"]
        if not (is_sparse(graph) and graph.dtype == np.float64 and (graph.data >= 0).all()):
            raise ValueError("its graph does not hold lengths")
        if np.diff(graph.indptr).max() >= n:
            raise ValueError("its graph repeats edges")
        chosen = np.arange(n) if chosen is None else chosen
        ascending = chosen.dtype.kind == "i" and (np.diff(chosen, prepend=-1, append=n) > 0).all()
        if not ascending or not 0 < len(chosen) == sizes["s"]:
            raise ValueError("its landmarks do not fit the rest")
        if (self._count is None) == (self._radius is None):
            raise ValueError("it needs either a number of neighbours or a radius")
