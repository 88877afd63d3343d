"""One interface over every way to name a metric: ours, per-feature, scikit-learn's, precomputed."""

from collections.abc import Callable, Iterator
from copy import deepcopy
from difflib import get_close_matches
from typing import Any, TypeAlias

import numpy as np
import sklearn.metrics

from . import _core
from ._arrays import Array, Data, Rows, alike, as_rows, densify, is_sparse, to_core
from ._features import Gower, PerFeature
from ._parameters import keywords, number

MetricLike: TypeAlias = str | PerFeature | Callable[..., float]

ALIASES = {"l2": "euclidean", "l1": "manhattan", "cityblock": "manhattan", "infinity": "chebyshev"}
MINKOWSKI_CASES = {1: "manhattan", 2: "euclidean", np.inf: "chebyshev"}
FOREIGN_METRICS = (
    *("dice", "haversine", "mahalanobis", "matching", "nan_euclidean", "rogerstanimoto"),
    *("russellrao", "seuclidean", "sokalmichener", "sokalsneath", "yule"),
)
# Values that Python computes come in blocks of about this many.
BLOCK_CELLS = 2**24


class Measure:
    """Reads rows, and gives the core their pairwise values."""

    #: The core's own metric, if this is one.
    metric: _core.Metric | None = None
    #: Whether the core computes tiles on demand, so that no n × n matrix is needed.
    lazy = True

    def read(self, X: Data, estimator: object = None, least_rows: int = 1) -> Rows:
        return as_rows(X, least_rows=least_rows, estimator=estimator)

    def between(self, X: Rows, Y: Rows, context: _core.Context) -> _core.Pairwise:
        """From the rows of X to those of Y. If Y is X, the result is symmetric."""
        raise NotImplementedError

    def among(self, X: Rows, context: _core.Context) -> _core.Pairwise:
        return self.between(X, X, context)

    def in_blocks(self, X: Rows, Y: Rows, context: _core.Context) -> Iterator[_core.Pairwise]:
        """Like `between`, for consecutive blocks of X that fit in memory."""
        step = X.shape[0] if self.lazy else max(1, BLOCK_CELLS // Y.shape[0])
        for first in range(0, X.shape[0], step):
            yield self.between(X[first : first + step] if step < X.shape[0] else X, Y, context)


class Native(Measure):
    def __init__(self, metric: _core.Metric) -> None:
        self.metric = self._metric = metric

    def between(self, X: Rows, Y: Rows, context: _core.Context) -> _core.Pairwise:
        X, Y = alike(X, Y)
        if is_sparse(X) and not self._metric.takes_sparse:
            X, Y = alike(densify(X), densify(Y))
        return _core.distances(to_core(X), to_core(Y), self._metric, context)


class ByFeature(Measure):
    def __init__(self, fitted: PerFeature) -> None:
        self.fitted = fitted
        self.lazy = not callable(getattr(fitted, "f", None))

    def read(self, X: Data, estimator: object = None, least_rows: int = 1) -> Rows:
        return super().read(self.fitted._encode(X)[0], estimator, least_rows)

    def between(self, X: Rows, Y: Rows, context: _core.Context) -> _core.Pairwise:
        return self.fitted._distances(X, Y, context)


class Foreign(Measure):
    """Whatever scikit-learn's `pairwise_distances` or `pairwise_kernels` takes."""

    lazy = False

    def __init__(self, name: Any, params: dict[str, Any], distances: bool = True) -> None:
        self.name, self.params, self.distances = name, params, distances

    def between(self, X: Rows, Y: Rows, context: _core.Context) -> _core.Pairwise:
        size = 8.0 * X.shape[0] * Y.shape[0]
        _core.require_memory(
            size, f"A matrix of {X.shape[0]} by {Y.shape[0]} pairs", "Set n_landmarks."
        )
        if not callable(self.name) and self.name != "nan_euclidean":
            _core.require_finite(to_core(X), "X", context)
        compute = (
            sklearn.metrics.pairwise_distances
            if self.distances
            else sklearn.metrics.pairwise_kernels
        )
        try:
            values = compute(X, None if Y is X else Y, metric=self.name, **self.params)
        except TypeError as error:
            if callable(self.name) or not self.params or is_sparse(X):
                raise
            raise TypeError(f"{self.name!r} does not take the parameters {self.params}.") from error
        return _core.precomputed(
            np.asarray(values, np.result_type(X.dtype, Y.dtype)),
            distances=self.distances,
            symmetric=Y is X,
            missing_allowed=False,
            context=context,
        )


class Given(Measure):
    """A matrix from the caller. Where other measures take the rows Y, this takes their numbers."""

    def __init__(self, distances: bool = True, missing_allowed: bool = False) -> None:
        self.distances, self.missing_allowed = distances, missing_allowed

    def read(self, X: Data, estimator: object = None, least_rows: int = 1) -> Rows:
        return as_rows(
            X,
            least_rows=least_rows,
            condensed=self.distances,
            missing_allowed=self.missing_allowed,
            estimator=estimator,
        )

    def among(self, X: Rows, context: _core.Context) -> _core.Pairwise:
        return self._checked(X, True, context)

    def between(self, X: Rows, Y: Rows, context: _core.Context) -> _core.Pairwise:
        if X.ndim == 1 or len(Y) < X.shape[1]:
            self._checked(X, X.ndim == 1, context)
            X = columns_at(X, np.arange(count_points(X)), Y)
        return self._checked(X, False, context)

    def _checked(self, X: Rows, symmetric: bool, context: _core.Context) -> _core.Pairwise:
        if is_sparse(X) and self.distances:
            raise TypeError(
                "This needs every distance, so a sparse matrix is ambiguous. Pass a dense one."
            )
        return _core.precomputed(
            densify(X) if is_sparse(X) else X,
            distances=self.distances,
            symmetric=symmetric,
            missing_allowed=self.missing_allowed,
            context=context,
        )


def count_points(X: Rows) -> int:
    """The rows of X, or the points of a condensed distance vector."""
    return int(X.shape[0]) if X.ndim == 2 else _core.points_in_condensed(len(X))


def columns_at(D: Rows, rows: Array, columns: Array) -> Array:
    """A block of a square or condensed matrix."""
    if D.ndim == 2:
        return densify(D[np.ix_(rows, columns)])
    n = count_points(D)
    block = np.empty((len(rows), len(columns)), D.dtype)
    for k, column in enumerate(columns):
        low, high = np.minimum(rows, column), np.maximum(rows, column)
        block[:, k] = np.where(low == high, 0, D[low * n - low * (low + 1) // 2 + high - low - 1])
    return block


def native_metric(name: object, params: dict[str, Any]) -> _core.Metric | None:
    if not isinstance(name, str):
        return None
    name = ALIASES.get(name, name)
    if name == "minkowski" and set(params) <= {"p"}:
        p = params.get("p", 2)
        p = p if isinstance(p, float) and p == np.inf else number("Minkowski's p", p, 0)
        return _core.Metric(_core.MetricKind[MINKOWSKI_CASES.get(p, name)], p)
    return (
        _core.Metric(_core.MetricKind[name])
        if name in _core.MetricKind.__members__ and not params
        else None
    )


def fit_metric(
    metric: MetricLike, params: dict[str, Any] | None, X: Data
) -> tuple[MetricLike, dict[str, Any]]:
    """The metric and its parameters, with whatever they take from the data fixed."""
    if isinstance(metric, bool | np.bool_):
        raise ValueError(
            f"metric names the distance, so it cannot be {metric}. To choose between metric and "
            f"ordinal MDS, write metric_mds={metric}."
        )
    if not (isinstance(metric, str | PerFeature) or callable(metric)):
        raise ValueError(
            f"metric must be a name, a function, Gower or FeatureDissimilarity, not {metric!r}."
        )
    params = keywords("metric_params", params)
    if isinstance(metric, PerFeature) or metric == "gower":
        chosen = deepcopy(metric) if isinstance(metric, PerFeature) else Gower()
        return (chosen if hasattr(chosen, "weights_") else chosen.set_params(**params).fit(X)), {}
    if metric == "seuclidean" and "V" not in params:
        params["V"] = varying_columns(X, metric).var(axis=0, ddof=1)
    if metric == "mahalanobis" and "VI" not in params:
        params["VI"] = inverse_covariance(varying_columns(X, metric))
    return metric, params


def varying_columns(X: Data, metric: str) -> Array:
    """The rows, for a metric that divides by the spread of each column."""
    rows = densify(as_rows(X))
    if (constant := (rows == rows[0]).all(axis=0)).any():
        raise ValueError(
            f"Column {constant.argmax()} (counted from 0) is constant, and {metric!r} divides by "
            "its variance. Drop that column."
        )
    return rows


def inverse_covariance(rows: Array) -> Array:
    covariance = np.atleast_2d(np.cov(rows.T))
    spreads = np.sqrt(covariance.diagonal())
    if np.isfinite(covariance).all() and (
        not spreads.all()
        or np.linalg.matrix_rank(covariance / spreads / spreads[:, None]) < len(spreads)
    ):
        raise ValueError(
            "'mahalanobis' inverts the covariance, but some columns follow from the others, as "
            "shares that add up to 1 do. Drop them, or map PCA(whiten=True) scores instead."
        )
    return np.asarray(np.linalg.inv(covariance))


def require_known_metric(name: str) -> None:
    known = sorted([*_core.MetricKind.__members__, *FOREIGN_METRICS, "gower"])
    if name not in (*known, *ALIASES):
        close = get_close_matches(name.lower(), [*known, *ALIASES, "precomputed"], 1, 0.5)
        hint = f" Did you mean {close[0]!r}?" if close and close != [name] else ""
        raise ValueError(f"There is no metric {name!r}.{hint} The metrics are {', '.join(known)}.")


def measure_for(
    metric: MetricLike, params: dict[str, Any], missing_allowed: bool = False
) -> Measure:
    """Takes the result of `fit_metric`."""
    if isinstance(metric, PerFeature):
        return ByFeature(metric)
    if metric == "precomputed":
        return Given(missing_allowed=missing_allowed)
    if isinstance(metric, str):
        require_known_metric(metric)
    native = native_metric(metric, params)
    return Native(native) if native else Foreign(metric, params)
