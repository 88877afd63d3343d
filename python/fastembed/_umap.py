"""Uniform manifold approximation and projection."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, ClassVar, Literal, TypeVar

import numpy as np

from . import _core
from ._base.errors import InputError, Option
from ._base.fields import NUMBER, Field
from ._base.parameters import (
    Count,
    RandomState,
    choice,
    keywords,
    number,
    number_or_infinity,
    whole_number,
)
from ._data.arrays import Array, Data, Rows, cast
from ._data.condensed import count_points
from ._data.targets import class_codes, target_numbers
from ._estimators.diagnostics import Diagnostics
from ._estimators.estimator import WeightedRows
from ._estimators.layout import Callback, GraphLayout
from ._sources.graphs import graph_of_lists
from ._sources.metrics import MetricLike

Self = TypeVar("Self", bound="UMAP")

#: The only value that each of these keywords of umap-learn may have, and what to do instead.
LACKING: dict[str, tuple[Any, str]] = {
    "densmap": (False, "Use umap-learn for densMAP."),
    "output_dens": (False, "Use umap-learn for densMAP."),
    "output_metric": ("euclidean", "Use umap-learn for a map in another space."),
    "transform_mode": ("embedding", "Read graph_ after the fit."),
}
#: The options that pass to the core as they are.
NUMBERS = (
    *("learning_rate", "min_dist", "spread", "set_op_mix_ratio", "local_connectivity"),
    *("repulsion_strength", "negative_sample_rate", "target_weight"),
)
CLASSES, QUANTITIES = ("categorical", "string"), ("euclidean", "l2", "l1", "manhattan", "ordinal")


class UMAP(WeightedRows, GraphLayout):
    """UMAP: a map in which neighbours attract each other, and all points repel.

    Identical rows are fitted as one point, and `fit` takes their number as `sample_weight` too.
    In `transform`, a row at distance 0 from a fitted one takes its position.

    Parameters
    ----------
    n_neighbors : int
        The size of each point's neighbourhood, itself included.
    n_components : int
        Any number. 5 to 10 suit clustering.
    metric : str, Gower, FeatureDissimilarity or callable
        Any that `pairwise_distances` takes; "precomputed" for distances, which may be square,
        condensed or a sparse neighbour graph; or "affinities" for a weighted graph of your own.
    metric_kwds : dict or None
    n_epochs : int, list of ints or None
        Steps of the whole map. With a list, `embedding_list_` has the map after each number.
    learning_rate : float
        A factor on the length of the steps.
    init : "spectral", "pca", "random" or array of shape (n_samples, n_components)
        "spectral" is the graph's own broad layout, which comes from coarse copies of it. An array
        is centred and scaled.
    min_dist : float
        Map points up to this far apart count as fully alike. 0 packs clusters tightest.
    spread : float
        The distance over which their likeness then fades.
    a, b : float or None
        The likeness 1 / (1 + a d²ᵇ) itself, in place of those two.
    set_op_mix_ratio : float
        From 0, where an edge needs both of its ends to list each other, to 1, where one will do.
    local_connectivity : float
        Each point is joined in full to this many neighbours.
    repulsion_strength, negative_sample_rate : float
        The repulsion is in proportion to both.
    target_metric : "categorical" or "euclidean"
        Whether the y of `fit` holds classes or numbers. -1 and missing cells are unknown classes.
    target_weight : float
        The say that y has, from 0 to 1.
    disconnection_distance : float or None
        Neighbours this far or further get no edge. None is the largest value of a cosine,
        correlation or Jaccard distance.
    precomputed_knn : (indices, distances)
        The neighbours of each row of X, if you have them.
    callback : callable or None
        Called as ``callback(step, cost, map)``. Only returning True stops the run.
    callback_every : int
    n_jobs : int or None
        Threads. None uses every core. Results do not depend on it.
    random_state : int, RandomState, Generator or None
    verbose : int
        Show a progress bar.
    densmap, output_dens, output_metric, transform_mode
        Any value but the default is refused. The other keywords of umap-learn 0.5 are accepted,
        and have no effect.

    Attributes
    ----------
    embedding_ : array of shape (n_samples, n_components)
    graph_ : sparse matrix of shape (n_samples, n_samples)
        The weighted graph. Of identical rows, the first has the edges and is joined to the rest.
    a_, b_ : float
        As used.
    neighbor_recall_ : float
        The share of true neighbours that the search found, on a sample.
    n_iter_ : int
    timings_ : dict
        Seconds in each stage.

    Examples
    --------
    >>> from fastembed import UMAP
    >>> from sklearn.datasets import load_digits
    >>> UMAP().fit_transform(load_digits().data).shape
    (1797, 2)
    """

    graph_: Rows
    embedding_list_: list[Array]
    a_: float
    b_: float
    graph_dists_: ClassVar[None] = None
    _fields = GraphLayout._fields | {
        "graph": Field("graph_", "nn"),
        "embedding_list": Field("embedding_list_", list, optional=True),
        "a": Field("a_", NUMBER),
        "b": Field("b_", NUMBER),
        "n_neighbors": Field("_n_neighbors", range(2, 2**31)),
        "local_connectivity": Field("_local_connectivity", NUMBER),
        "disconnection_distance": Field("_disconnection_distance", NUMBER, optional=True),
    }

    def __init__(
        self,
        n_neighbors: Count = 15,
        n_components: Count = 2,
        metric: MetricLike = "euclidean",
        metric_kwds: dict[str, Any] | None = None,
        *,
        output_metric: str = "euclidean",
        output_metric_kwds: dict[str, Any] | None = None,
        n_epochs: Count | Sequence[int] | None = None,
        learning_rate: float = 1.0,
        init: Literal["spectral", "tswspectral", "pca", "random"] | Array = "spectral",
        min_dist: float = 0.1,
        spread: float = 1.0,
        low_memory: bool = True,
        n_jobs: int | None = None,
        set_op_mix_ratio: float = 1.0,
        local_connectivity: float = 1.0,
        repulsion_strength: float = 1.0,
        negative_sample_rate: float = 5,
        transform_queue_size: float = 4.0,
        a: float | None = None,
        b: float | None = None,
        random_state: RandomState = 0,
        angular_rp_forest: bool = False,
        target_n_neighbors: int = -1,
        target_metric: str = "categorical",
        target_metric_kwds: dict[str, Any] | None = None,
        target_weight: float = 0.5,
        transform_seed: int = 42,
        transform_mode: str = "embedding",
        force_approximation_algorithm: bool = False,
        verbose: int = False,
        tqdm_kwds: dict[str, Any] | None = None,
        unique: bool = False,
        densmap: bool = False,
        dens_lambda: float = 2.0,
        dens_frac: float = 0.3,
        dens_var_shift: float = 0.1,
        output_dens: bool = False,
        disconnection_distance: float | None = None,
        precomputed_knn: Sequence[Any] = (None, None, None),
        callback: Callback | None = None,
        callback_every: Count = 50,
    ) -> None:
        self.n_neighbors = n_neighbors
        self.n_components = n_components
        self.metric = metric
        self.metric_kwds = metric_kwds
        self.output_metric = output_metric
        self.output_metric_kwds = output_metric_kwds
        self.n_epochs = n_epochs
        self.learning_rate = learning_rate
        self.init = init
        self.min_dist = min_dist
        self.spread = spread
        self.low_memory = low_memory
        self.n_jobs = n_jobs
        self.set_op_mix_ratio = set_op_mix_ratio
        self.local_connectivity = local_connectivity
        self.repulsion_strength = repulsion_strength
        self.negative_sample_rate = negative_sample_rate
        self.transform_queue_size = transform_queue_size
        self.a = a
        self.b = b
        self.random_state = random_state
        self.angular_rp_forest = angular_rp_forest
        self.target_n_neighbors = target_n_neighbors
        self.target_metric = target_metric
        self.target_metric_kwds = target_metric_kwds
        self.target_weight = target_weight
        self.transform_seed = transform_seed
        self.transform_mode = transform_mode
        self.force_approximation_algorithm = force_approximation_algorithm
        self.verbose = verbose
        self.tqdm_kwds = tqdm_kwds
        self.unique = unique
        self.densmap = densmap
        self.dens_lambda = dens_lambda
        self.dens_frac = dens_frac
        self.dens_var_shift = dens_var_shift
        self.output_dens = output_dens
        self.disconnection_distance = disconnection_distance
        self.precomputed_knn = precomputed_knn
        self.callback = callback
        self.callback_every = callback_every

    def fit(self: Self, X: Data, y: Data = None, sample_weight: Data = None) -> Self:
        """Map the rows of X. Rows that differ in y are kept apart.

        A whole-number weight counts as that many copies of its row.
        """
        return self._run_fit(X, y=y, sample_weight=sample_weight)

    @property
    def inverse_transform(self) -> None:
        # An AttributeError, so that a pipeline does not offer the method either.
        raise AttributeError("UMAP has no inverse_transform. Use umap-learn for that.")

    # The names under which programs for umap-learn read the curve.
    _a = property(lambda self: self.a_)
    _b = property(lambda self: self.b_)

    def diagnostics(self) -> Diagnostics:
        summary = f"Laid out {self.graph_.nnz // 2:,} edges in {self.n_iter_} steps."
        return replace(super().diagnostics(), summary=(summary,))

    def _fit(
        self, X: Data, context: _core.Context, y: Data = None, sample_weight: Data = None
    ) -> None:
        options = self._options()
        rows, points, dtype = self._prepare(X, sample_weight, options, context)
        self._set_targets(options, y)
        self._set_start(options)
        self._set_epochs(options, dtype)
        listed = graph_of_lists(self.precomputed_knn, "precomputed_knn", count_points(rows))
        result = _core.umap(listed or points, options, context)
        self._source.warn_if_mistaken(rows)

        self._adopt(result, None if listed else result.model, rows, dtype)
        self.graph_, self.a_, self.b_ = result.graph, result.curve.a, result.curve.b
        self._n_neighbors = options.n_neighbors
        self._local_connectivity = options.local_connectivity
        self._disconnection_distance = options.disconnection_distance

    def _make_model(self, points: _core.Points, weights: Array, context: _core.Context) -> Any:
        options = _core.UmapOptions()
        options.curve, options.seed = _core.UmapCurve(self.a_, self.b_), self._seed
        options.n_neighbors = self._n_neighbors
        options.local_connectivity = number("local_connectivity", self._local_connectivity, 0, 1e6)
        options.disconnection_distance = self._disconnection_distance
        return _core.UmapModel(points, self.embedding_, weights, options, context)

    def _metric_keywords(self) -> dict[str, Any] | None:
        return keywords("metric_kwds", self.metric_kwds)

    def _unused_by_workers(self) -> list[str]:
        return [*super()._unused_by_workers(), "graph_", "embedding_list_", "precomputed_knn"]

    def _options(self) -> _core.UmapOptions:
        for name, (only, instead) in LACKING.items():
            if not np.array_equal(getattr(self, name), only):
                raise InputError(Option(name), f" can only be {only!r}. {instead}")
        options = _core.UmapOptions()
        options.n_neighbors = whole_number("n_neighbors", self.n_neighbors, 2)
        for name in NUMBERS:
            setattr(options, name, number(name, getattr(self, name)))
        if self.a is not None or self.b is not None:
            options.curve = _core.UmapCurve(number("a", self.a), number("b", self.b))
        if (far := self.disconnection_distance) is not None:
            options.disconnection_distance = number_or_infinity("disconnection_distance", far)
        return options

    def _set_targets(self, options: _core.UmapOptions, y: Data) -> None:
        if y is None:
            return
        if choice("target_metric", self.target_metric, CLASSES + QUANTITIES) in CLASSES:
            options.labels = class_codes(y)
        else:
            options.targets = target_numbers(y)

    def _set_start(self, options: _core.UmapOptions) -> None:
        if not isinstance(self.init, str):
            options.start = self._given_start(self.init)
            return
        name = (Option("init"), ", unless it is an array,")
        kind = choice(name, self.init, ["spectral", "tswspectral", "pca", "random"])
        options.random_start, options.coarsens = kind == "random", kind != "pca"

    def _set_epochs(self, options: _core.UmapOptions, dtype: Any) -> None:
        if self.n_epochs is None:
            return
        if np.ndim(self.n_epochs) == 0:
            options.n_epochs = whole_number("n_epochs", self.n_epochs, 0)
            return
        epochs = [whole_number("n_epochs", n) for n in np.array(self.n_epochs, object).ravel()]
        options.n_epochs = max(epochs, default=0)

        self.embedding_list_ = []
        watch, every = options.callback, options.callback_every

        def record(step: int, cost: float, positions: Array) -> bool:
            if step in epochs:
                self.embedding_list_.append(cast(positions, dtype))
            return watch is not None and step % every == 0 and watch(step, cost, positions)

        options.callback, options.callback_every = record, 1
