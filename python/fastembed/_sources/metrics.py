"""From the `metric` and `metric_params` that a caller names to a Source."""

from collections.abc import Callable
from contextlib import suppress
from copy import deepcopy
from difflib import get_close_matches
from typing import Any, TypeAlias

import numpy as np

from .. import _core
from .._base.errors import InputError, Option
from .._base.fittable import is_fitted
from .._base.parameters import is_flag, keywords, number_or_infinity, refusal
from .._base.running import one_thread
from .._base.warning import warn
from .._data.arrays import Array, Data, as_rows
from .._data.blocks import LocalBlocks
from .features import Abundances, Features, Foreign, Whitened
from .foreign import foreign_metrics, is_foreign_metric
from .per_feature import Gower, PerFeature
from .precomputed import Affinities, Distances
from .source import Source
from .spreads import inverse_covariance, lacks_spreads, spreads_of
from .standardized import STANDARDIZED_METRICS, Standardized, refuse_parameters

MetricLike: TypeAlias = str | PerFeature | Callable[..., float]

ALIASES = {
    "l2": "euclidean",
    "l1": "manhattan",
    "cityblock": "manhattan",
    "infinity": "chebyshev",
    "quantitative_jaccard": "ruzicka",
}
#: The core's metrics of amounts, as messages call them.
OF_AMOUNTS = {"braycurtis": "Bray-Curtis", "ruzicka": "Ruzicka's distance"}
MINKOWSKI_CASES = {1: "manhattan", 2: "euclidean", np.inf: "chebyshev"}


def native_metric(name: object, params: dict[str, Any]) -> _core.Metric | None:
    if not isinstance(name, str):
        return None
    name = ALIASES.get(name, name)
    if name == "minkowski" and set(params) <= {"p"}:
        p = number_or_infinity(("Minkowski's p",), params.get("p", 2), 0)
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
    if is_flag(metric):
        raise InputError(
            Option("metric"),
            f" names the distance, so it cannot be {metric}. To choose between metric and "
            "ordinal MDS, write ",
            Option("metric_mds", metric),
            ".",
        )
    if not (isinstance(metric, str | PerFeature) or callable(metric)):
        raise refusal("metric", "a name, a function, Gower or FeatureDissimilarity", metric)
    params = keywords("metric_params", params)
    fitted = metric if isinstance(metric, PerFeature) and is_fitted(metric) else None
    if fitted:
        fitted.warn_if_unnamed(X)
    if fitted or is_precomputed(metric):
        if params:  # scikit-learn accepts them beside "precomputed", so this is no error.
            what = f"a fitted {type(metric).__name__}" if fitted else f"metric={metric!r}"
            warn(f"The parameters {list(params)} have no effect with {what}. Leave them out.")
        return deepcopy(metric), {}
    if isinstance(metric, PerFeature) or metric == "gower":
        chosen = deepcopy(metric) if isinstance(metric, PerFeature) else Gower()
        return chosen.set_params(**params).fit(X), {}
    if lacks_spreads(metric, params):
        rows = as_rows(X)
        params |= spreads_of(LocalBlocks(rows, one_thread(), step=rows.shape[0]), str(metric))
    elif metric == "mahalanobis" and "VI" not in params:
        # scikit-learn's neighbour search, and so its TSNE, also takes the covariance itself.
        params["VI"] = inverse_covariance(np.atleast_2d(params.pop("V")))
    return metric, params


def whitening_axes(metric: object, params: dict[str, Any]) -> Array | None:
    """What makes the metric Euclidean, if anything does. SciPy gets the singular cases."""
    with suppress(np.linalg.LinAlgError, TypeError, ValueError):
        if metric == "seuclidean" and set(params) == {"V"}:
            V = np.asarray(params["V"], np.float64)
            if V.ndim == 1 and (V > 0).all():
                return V**-0.5
        if metric == "mahalanobis" and set(params) == {"VI"}:
            VI = np.asarray(params["VI"], np.float64)
            if VI.ndim == 2 and np.isfinite(VI).all():
                return np.linalg.cholesky(VI / 2 + VI.T / 2).T
    return None


def require_known_metric(name: str) -> None:
    own = {*_core.MetricKind.__members__, *STANDARDIZED_METRICS, "gower"}
    if name in own or name in ALIASES or is_foreign_metric(name):
        return
    known = sorted({*own, *foreign_metrics()} - {*ALIASES, "precomputed"})
    close = get_close_matches(name.lower(), [*known, *ALIASES, "precomputed"], 1, 0.5)
    hint = f" Did you mean {close[0]!r}?" if close and close != [name] else ""
    raise ValueError(f"There is no metric {name!r}.{hint} The metrics are {', '.join(known)}.")


def is_precomputed(metric: object) -> bool:
    """Whether this metric or kernel, which may be invalid, takes pairwise values as X."""
    return isinstance(metric, str) and metric in ("precomputed", "affinities")


def takes_missing_cells(metric: object) -> bool:
    return isinstance(metric, Gower) or (isinstance(metric, str) and metric == "gower")


def fit_source(
    metric: MetricLike,
    params: dict[str, Any] | None,
    X: Data,
    missing_allowed: bool = False,
    affinities_allowed: bool = False,
    symmetric: bool = False,
) -> Source:
    """The source of the distances in X, with whatever the metric takes from the data fixed.

    A precomputed matrix must be `symmetric` unless it is only read row by row, for neighbours.
    One that may have missing pairs always must.
    """
    metric, params = fit_metric(metric, params, X)
    return source_for(metric, params, missing_allowed, affinities_allowed, symmetric).matching(X)


def source_for(
    metric: MetricLike,
    params: dict[str, Any],
    missing_allowed: bool = False,
    affinities_allowed: bool = False,
    symmetric: bool = False,
) -> Source:
    """The source that has this `definition` and these `params`."""
    source: Source
    name = ALIASES.get(metric, metric) if isinstance(metric, str) else ""
    if isinstance(metric, PerFeature):
        source = metric.as_source()
    elif metric == "precomputed":
        source = Distances(missing_allowed, directed=not (symmetric or missing_allowed))
    elif metric == "affinities":
        if not affinities_allowed:
            raise InputError(
                "This needs features or distances. Only the methods that lay out a graph, such as "
                "TSNE and UMAP, take ",
                Option("metric", "affinities"),
                ".",
            )
        source = Affinities()
    elif (axes := whitening_axes(metric, params)) is not None:
        source = Whitened(axes)
    elif name in STANDARDIZED_METRICS:
        source = Standardized(name, params)
    elif name in OF_AMOUNTS and not (params and is_foreign_metric(name)):
        refuse_parameters(name, params)
        source = Abundances(_core.Metric(_core.MetricKind[name]), OF_AMOUNTS[name])
    else:
        if isinstance(metric, str):
            require_known_metric(metric)
        native = native_metric(metric, params)
        source = Features(native) if native else Foreign(metric, params)
    source.definition, source.params = metric, params
    return source


def with_exponent(metric: MetricLike, p: float, params: dict[str, Any] | None) -> dict[str, Any]:
    """The parameters of an estimator that also takes Minkowski's `p` as a keyword of its own."""
    exponent = {"p": p} if metric == "minkowski" else {}
    return exponent | keywords("metric_params", params)
