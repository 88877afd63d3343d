"""The neighbour search as scikit-learn's transformer."""

from typing import Any, Literal

import numpy as np
import scipy.sparse

from . import _core
from ._base.errors import InputError, Option
from ._base.fields import NUMBER, Field, Sizes, check_field
from ._base.parameters import (
    LARGEST_COUNT,
    Count,
    RandomState,
    choice,
    flag,
    number,
    seed_of,
    whole_number,
)
from ._base.transient import transient
from ._data.arrays import Array, Data, Rows
from ._data.condensed import count_points
from ._estimators.pairwise import DistanceEstimator
from ._neighbors import require_complete
from ._sources.metrics import MetricLike, with_exponent

Mode = Literal["distance", "connectivity"]


class KNeighborsTransformer(DistanceEstimator):
    """A sparse graph from each row to its nearest fitted rows, for scanpy and scikit-learn.

    Parameters
    ----------
    mode : "distance" or "connectivity"
        The graph holds distances, or ones. A fitted row is its own nearest neighbour, and so that
        this does not count, a row of distances has one more entry than `n_neighbors`.
    n_neighbors : int
    metric : str, Gower, FeatureDissimilarity or callable
        Any that `pairwise_distances` takes, or "precomputed".
    p : float
        Minkowski's exponent.
    metric_params : dict or None
    recall : float
        As for `nearest_neighbors`. 1 is an exact search.
    n_jobs : int or None
        Threads. None uses every core. Results do not depend on it.
    random_state : int, RandomState, Generator or None
    verbose : int
        Show a progress bar.
    algorithm, leaf_size
        Accepted as in scikit-learn, without effect.

    Attributes
    ----------
    n_samples_fit_ : int
    effective_metric_, effective_metric_params_

    Examples
    --------
    >>> from fastembed import KNeighborsTransformer
    >>> KNeighborsTransformer(n_neighbors=1).fit_transform([[0], [1], [5]]).toarray().tolist()
    [[0.0, 1.0, 0.0], [1.0, 0.0, 0.0], [0.0, 4.0, 0.0]]
    """

    n_samples_fit_: int
    _fields = {name: f for name, f in DistanceEstimator._fields.items() if name != "embedding"} | {
        "n_samples": Field("n_samples_fit_", range(1, LARGEST_COUNT)),
        "most_neighbors": Field("_most_neighbors", range(1, LARGEST_COUNT)),
        "recall": Field("_recall", NUMBER),
        "seed": Field("_seed", range(2**64)),
    }

    def __init__(
        self,
        *,
        mode: Mode = "distance",
        n_neighbors: Count = 5,
        metric: MetricLike = "minkowski",
        p: float = 2,
        metric_params: dict[str, Any] | None = None,
        recall: float = 0.99,
        n_jobs: int | None = None,
        random_state: RandomState = 0,
        verbose: int = 0,
        algorithm: str = "auto",
        leaf_size: Count = 30,
    ) -> None:
        self.mode = mode
        self.n_neighbors = n_neighbors
        self.metric = metric
        self.p = p
        self.metric_params = metric_params
        self.recall = recall
        self.n_jobs = n_jobs
        self.random_state = random_state
        self.verbose = verbose
        self.algorithm = algorithm
        self.leaf_size = leaf_size

    def kneighbors(
        self, X: Data = None, n_neighbors: Count | None = None, return_distance: bool = True
    ) -> Any:
        """The distances and numbers of the fitted rows nearest to each row of X, nearest first.

        Without X, they are those of each fitted row's nearest others.
        """
        with self._applying() as context:
            indices, distances = self._search(X, self._count(n_neighbors), context)
        return (distances, indices) if flag("return_distance", return_distance) else indices

    def kneighbors_graph(
        self, X: Data = None, n_neighbors: Count | None = None, mode: Mode = "connectivity"
    ) -> Rows:
        """Likewise, as a sparse matrix with a column for each fitted row."""
        distances, indices = self.kneighbors(X, n_neighbors)
        return self._graph(indices, distances, mode)

    @property
    def effective_metric_(self) -> MetricLike:
        metric: MetricLike = self._metric
        return metric

    @property
    def effective_metric_params_(self) -> dict[str, Any]:
        return dict(self._metric_params)

    def _fit(self, X: Data, context: _core.Context) -> None:
        choice("algorithm", self.algorithm, ["auto", "ball_tree", "kd_tree", "brute"])
        rows = self._read_to_fit(X)
        self._reference, self._given = self._source.keep(rows, None)
        self.n_samples_fit_ = self._n_features_out = count_points(rows)
        self._most_neighbors = min(self._row_length(), self.n_samples_fit_)
        self._recall, self._seed = number("recall", self.recall, 0, 1), seed_of(self.random_state)
        points = self._source.points(self._fitted_rows("The fit"), context)
        self._index = self._index_of(points, self._most_neighbors, context)

    def _accepted(self) -> dict[str, bool]:
        return super()._accepted() | {"symmetric": False}

    def _metric_keywords(self) -> dict[str, Any] | None:
        return with_exponent(self.metric, self.p, self.metric_params)

    @transient
    def _index(self) -> _core.NeighborIndex:
        with self._running() as context:
            return self._index_of(self._reference_points(), self._most_neighbors, context)

    def _index_of(
        self, points: _core.Points, k: int, context: _core.Context
    ) -> _core.NeighborIndex:
        return _core.NeighborIndex(points, k, self._recall, self._seed, context)

    def _count(self, n_neighbors: Count | None) -> int:
        return whole_number("n_neighbors", self.n_neighbors if n_neighbors is None else n_neighbors)

    def _row_length(self) -> int:
        mode = choice("mode", self.mode, ["distance", "connectivity"])
        return self._count(None) + (mode == "distance")

    def _search(self, X: Data, k: int, context: _core.Context) -> tuple[Array, Array]:
        if k > self.n_samples_fit_ - (X is None):
            raise InputError(
                f"{k} neighbours are needed, but n_samples_fit = {self.n_samples_fit_}. Lower ",
                *(Option("n_neighbors"), "."),
            )
        index, most = self._index, max(k, self._most_neighbors)
        if X is None and self._source.precomputed:
            own = self._source.points(self._fitted_rows("kneighbors without X"), context)
            index = self._index_of(own, most, context)
        elif k > index.most_neighbors:
            index = self._index_of(self._reference_points(), k, context)
        if X is None:
            found = index.among(k, context)
        else:
            found = index.nearest(self._read_new(X, context)[0], k, context)
        indices, distances = require_complete(found, k, Option("n_neighbors"))
        return indices.astype(np.intp), distances

    def _graph(self, indices: Array, distances: Array, mode: Mode) -> Rows:
        n, k = indices.shape
        weighted = choice("mode", mode, ["distance", "connectivity"]) == "distance"
        values = distances if weighted else np.ones_like(distances)
        return scipy.sparse.csr_matrix(
            (values.ravel(), indices.ravel(), np.arange(n + 1) * k), (n, self.n_samples_fit_)
        )

    def _transform(self, X: Data, context: _core.Context) -> Any:
        return self._graph(*self._search(X, self._row_length(), context), self.mode)

    def _kept_map(self) -> Any:
        """The graph of the fitted rows, whose search is faster than that of new ones."""
        n, others = self.n_samples_fit_, self._row_length() - 1
        indices, distances = np.arange(n)[:, None], np.zeros((n, 1), np.float32)
        if others:
            with self._running() as context:
                found = self._search(None, others, context)
            indices, distances = np.hstack([indices, found[0]]), np.hstack([distances, found[1]])
        return self._graph(indices, distances, self.mode)

    _fit_blocks = _apply = DistanceEstimator._refuse_dask

    def _check_restored(self, sizes: Sizes) -> None:
        sizes["n"] = self.n_samples_fit_
        check_field("reference", self._reference, "n" if self._source.precomputed else "nd", sizes)
