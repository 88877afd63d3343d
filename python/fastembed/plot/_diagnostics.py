"""Pictures of how well a fit did, and why."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator, PercentFormatter
from sklearn.base import BaseEstimator

from .._base.running import running
from .._data.arrays import Array, Data, as_rows, densify
from .._data.condensed import count_points
from .._data.frames import is_labelled
from .._data.labels import Alignment
from .._distances import pairwise_distances
from .._indscal import INDSCAL
from .._sources.metrics import MetricLike, fit_source
from .._unfolding import Unfolding
from ._axes import axes_or_new, require_drawable
from ._maps import alignment_for, facts_of, finite_points, map_of

# Their 125,000 pairs already fill the picture.
MOST_SHEPARD_POINTS = 500


def scree(model: Any, *, ax: Axes | None = None) -> Axes:
    """Each axis's share of variance or, for `KernelPCA` and `Isomap`, its eigenvalue."""
    facts = facts_of(model)
    shares = facts.shares
    heights = facts.eigenvalues if shares is None else shares
    if heights is None:
        raise ValueError(
            "A scree plot needs fastembed's PCA, KernelPCA, ClassicalMDS, Isomap or RDA."
        )
    ax, axes = axes_or_new(ax), np.arange(1, len(heights) + 1)
    ax.bar(axes, heights, label="each axis")
    ax.set(xlabel="axis", ylabel="eigenvalue" if shares is None else "share of variance")
    ax.set_xlim(0.4, len(axes) + 0.6)
    ax.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    if shares is not None:
        ax.plot(axes, np.cumsum(shares), "o-", color="C1", markersize=3, label="cumulative")
        ax.yaxis.set_major_formatter(PercentFormatter(1))
        ax.legend(frameon=False, loc="center right")
    return ax


def shepard(X: Data, Y: Data, *, metric: MetricLike = "euclidean", ax: Axes | None = None) -> Axes:
    """Each pair's distance in the map against its dissimilarity in the data.

    Parameters
    ----------
    X : array, DataFrame or sparse matrix
        The data. Of more than 500 rows, 500 are drawn at random.
    Y : array, or the model that was fitted to X
        A model brings its own metric, and an `MDS` also the line of its disparities.
        An `Unfolding` shows the pairs of a person and an item.
    metric : str, Gower, FeatureDissimilarity or callable
        For an array Y. "precomputed" takes X as square or condensed distances.
    ax : Axes or None
    """
    if isinstance(Y, INDSCAL):
        raise ValueError(
            "Each subject of an INDSCAL has a map of its own. Pass one subject's dissimilarities "
            'and embedding_ * subject_weights_[s], with metric="precomputed".'
        )
    facts = facts_of(Y)
    given, mapped, note = cells_of(X, Y) if isinstance(Y, Unfolding) else pairs_of(X, Y, metric)
    require_drawable(given, "The data")

    ax = axes_or_new(ax)
    size = np.clip(8000 / max(len(given), 1), 0.5, 16)
    ax.scatter(given, mapped, s=size, alpha=0.5, linewidths=0, rasterized=True, label="pairs")
    ax.set(xlabel="dissimilarity in the data", ylabel="distance in the map")
    if note:
        ax.set_title(note, loc="right", fontsize=8)
    if facts.disparity_curve:
        curve = facts.disparity_curve(np.nanmin(given), np.nanmax(given))
        ax.plot(*curve, color="C1", label=f"disparities (stress-1 {facts.stress1:.3f})")
        ax.legend(frameon=False, loc="upper left")
    return ax


def pairs_of(X: Data, Y: Data, metric: MetricLike) -> tuple[Array, Array, str]:
    """Dissimilarities, distances in the map, and a note if they are a sample."""
    facts, aligned = facts_of(Y), alignment_for(Y)
    source = (facts.source or fit_source(metric, None, X, missing_allowed=True)).matching(X)
    X = aligned.rows_or_pairs(X, "X", source.precomputed)
    Y = aligned.rows(map_of(Y), "Y") if facts.loadings is None else Y.transform(X)
    points, rows = finite_points(Y), source.read(X)
    if count_points(rows) != len(points):
        raise ValueError(f"The data has {count_points(rows)} rows, but the map has {len(points)}.")
    chosen = np.sort(np.random.default_rng(0).permutation(len(points))[:MOST_SHEPARD_POINTS])
    with running(None) as context:
        square = source.matrix_among(rows, chosen, context)
    pairs = np.triu_indices(len(chosen), 1)
    given, mapped = square[pairs], pairwise_distances(points[chosen])[pairs]
    note = f"pairs among {len(chosen)} of {len(points):,} points"
    return given, mapped, note if len(chosen) < len(points) else ""


def cells_of(X: Data, model: Unfolding) -> tuple[Array, Array, str]:
    """Likewise between people and items."""
    X = alignment_for(model).rows(X, "X")
    if is_labelled(X):
        X = Alignment(model.column_names_).rows(X.T, "the columns of X").T
    given = densify(as_rows(X, missing_allowed=True))
    mapped = pairwise_distances(model.embedding_, model.column_embedding_)
    if given.shape != mapped.shape:
        raise ValueError(f"The data has shape {given.shape}, but the model has {mapped.shape}.")
    known = ~np.isnan(model.disparities_)
    return given[known], mapped[known], ""


def loss(history: Data, *, ax: Axes | None = None) -> Axes:
    """The loss at each step: of a fitted `MDS`, or from a list of losses or of (step, loss)."""
    facts = facts_of(history)
    if facts.loss_history is not None:
        history = facts.loss_history
    elif isinstance(history, BaseEstimator):
        raise ValueError(
            f"{type(history).__name__} keeps no history. Collect (step, "
            "cost) pairs with a callback."
        )
    values = np.asarray(as_rows(history, "history", sparse=False, condensed=True), np.float64)
    require_drawable(values, "The history")
    if values.shape[1:] not in ((), (2,)):
        raise ValueError(f"Expected losses or (step, loss) pairs, but got shape {values.shape}.")
    steps, losses = values.T if values.ndim == 2 else (np.arange(len(values)), values)
    ax = axes_or_new(ax)
    ax.plot(steps, losses, "o-", markersize=3)
    ax.set(xlabel="step", ylabel=facts.loss_name or "loss")
    ax.xaxis.set_major_locator(MaxNLocator(integer=True))
    if 0 < 100 * losses.min() < losses.max():
        ax.set_yscale("log")
    return ax
