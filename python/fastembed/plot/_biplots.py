"""A map together with what explains it."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes

from .._base.parameters import Count, flag, refusal
from .._data.arrays import Array, Data, as_rows
from .._data.containers import column_index
from .._data.frames import column_names
from .._rda import RDA
from ._axes import require_flat
from ._colors import Colors
from ._drawing import draw
from ._embedding import scene_of
from ._layers import add_averages, add_fitted, add_loadings, add_scores, add_variables
from ._maps import AxisChoice, Map, alignment_for, chosen_axes, facts_of, read_map


def biplot(
    model: Any,
    X: Data = None,
    color: Data = None,
    names: Data = None,
    *,
    features: Data = None,
    variables: Data = None,
    max_p: float = 1,
    n_arrows: Count = 12,
    n_features: Count = 20,
    cmap: Colors = None,
    shape: Data = None,
    outline: str | None = None,
    class_names: bool = False,
    axes: AxisChoice = None,
    size: float | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Two axes of any map, with its features and the variables that were fitted to it.

    Parameters
    ----------
    model : a fitted model, or an array or DataFrame of coordinates
    X : array, DataFrame, sparse matrix or None
        For a `PCA`, the rows to draw. Its columns are arrows: their entries in `components_`, all
        stretched by one factor. For other maps, amounts. The most abundant columns are drawn at
        their `ordination.feature_scores`.
    features : DataFrame, array or None
        Scores to draw in place of those, with a row for each feature. The ones farthest from the
        middle of the map are drawn.
    variables : table, the result of `ordination.fit_variables`, or None
        A number is an arrow, whose length is in proportion to √r2. A category is a cross at the
        centroid of each level. A table is fitted to the two axes that are shown.
    max_p : float
        Leave out variables whose p-value is higher.
    n_arrows, n_features : int
        How many of the longest arrows to draw, and how many features that are places.
    color, names, cmap, shape, outline, class_names, axes, size, ax
        As in `embedding`.

    Examples
    --------
    >>> from fastembed import plot
    >>> ax = plot.biplot([[0, 0], [4, 8]], [[3, 0], [1, 2]])
    >>> [text.get_text() for text in ax.texts]
    ['x0', 'x1']
    """
    require_flat(ax, "A biplot")
    facts = facts_of(model)
    # Only a PCA has no map of its own.
    loadings = facts.loadings if facts.embedding is None else None
    if loadings is None:
        if X is None and features is None and variables is None:
            raise ValueError("A biplot needs X, features or variables to draw on the map.")
        view = read_map(model, axes, solid=False, what="model")
        X = view.aligned.rows(X, "X")
    else:
        if X is None or len(loadings) < 2:
            raise ValueError("A biplot of a PCA needs at least two components, and the data X.")
        view = read_map(np.asarray(model.transform(X)), axes, model, solid=False)
        view.aligned.rows(X, "X")
    scene = scene_of(view, color, names, cmap, shape, outline, class_names)
    if loadings is None:  # Some methods do not centre their maps.
        scene.origin = scene.points.mean(axis=0)
    if variables is not None:
        add_fitted(scene, view, variables, max_p, n_arrows)
    if features is not None:
        add_scores(scene, view, features, n_features)
    elif loadings is not None:
        add_loadings(scene, view.shown(loadings.T), facts.feature_names, "n_arrows", n_arrows)
    elif X is not None:
        add_averages(scene, X, names_of_columns(X), n_features)
    return draw(scene, ax, size)


def triplot(
    model: RDA,
    X: Data = None,
    color: Data = None,
    names: Data = None,
    *,
    scaling: int = 1,
    fitted: bool = False,
    n_arrows: Count = 12,
    n_features: Count = 12,
    cmap: Colors = None,
    shape: Data = None,
    outline: str | None = None,
    class_names: bool = False,
    axes: AxisChoice = None,
    size: float | None = None,
    ax: Axes | None = None,
) -> Axes:
    """The rows, the features and the variables of an `RDA`.

    The residual axes are counted after the constrained ones, so a model with one constrained axis
    is drawn against its first residual axis.

    Parameters
    ----------
    model : a fitted RDA
    X : array, DataFrame, sparse matrix or None
        The fitted rows. Features are arrows where `components_` has them. On a residual axis, or
        under a metric without `components_`, they are drawn only if X is given.
    scaling : 1 or 2
        As in vegan. 1 keeps the distances between rows. 2 gives the axes equal spread, so that the
        angles between arrows show correlations.
    fitted : bool
        Draw the rows where their variables predict them, and not where they were observed.
    n_arrows, n_features : int
        How many of the numeric variables to draw, and how many features.
    color, names, cmap, shape, outline, class_names, axes, size, ax
        As in `embedding`.
    """
    if not isinstance(model, RDA):
        raise ValueError("A triplot needs fastembed's RDA. For other maps, use biplot.")
    require_flat(ax, "A triplot")
    if not isinstance(scaling, int) or scaling not in (1, 2):
        raise refusal("scaling", "1 or 2", scaling)
    facts = model.diagnostics()
    real, left = model.explained_variance_ratio_ > 0, model.residual_eigenvalues_ > 0
    if not real.any():
        raise ValueError("The variables explain nothing, so a triplot has no axis to draw.")
    shares = np.r_[model.eigenvalues_[real], model.residual_eigenvalues_[left]]
    shares = shares / model.total_inertia_
    labels = [f"RDA {k + 1}" for k in range(real.sum())]
    labels += [f"residual {k + 1}" for k in range(left.sum())]

    def with_residuals(rows: Array) -> Array:
        return np.hstack([rows[:, real], model.residual_embedding_[:, left]], dtype=float)

    def padded(scores: Array) -> Array:
        """The variables are unrelated to the residual axes."""
        return np.pad(scores[real], (0, left.sum()))

    # The factors of Legendre and Legendre's two scalings.
    roots = np.sqrt(shares)
    of_rows, of_features, of_arrows = (1, 1, roots) if scaling == 1 else (1 / roots, roots, 1)
    rows = with_residuals(model.fitted_embedding_ if flag("fitted", fitted) else model.embedding_)
    chosen = chosen_axes(axes, len(shares), solid=False)
    titles = [f"{labels[k]} ({shares[k]:.1%})" for k in chosen]
    view = Map(rows * of_rows, chosen, titles, alignment_for(model))
    X = view.aligned.rows(X, "X")
    scene = scene_of(view, color, names, cmap, shape, outline, class_names)
    arrows = {name: padded(r) * of_arrows for name, r in model.correlations_.items()}
    centroids = {
        name: {level: padded(place) * of_rows for level, place in levels.items()}
        for name, levels in model.centroids_.items()
    }
    add_variables(scene, view, arrows, centroids, n_arrows)

    if facts.loadings is not None and max(chosen) < real.sum():
        loadings = np.pad(facts.loadings[real].T, [(0, 0), (0, left.sum())])
        columns: list[Any] | None = facts.feature_names
    elif X is not None and isinstance(model.metric, str) and model.metric == "euclidean":
        loadings, columns = slopes(X, with_residuals(model.fitted_embedding_)), names_of_columns(X)
    else:
        if X is not None:
            add_averages(scene, X, names_of_columns(X), n_features)
        return draw(scene, ax, size)
    add_loadings(scene, view.shown(loadings * of_features), columns, "n_features", n_features)
    return draw(scene, ax, size)


def slopes(X: Data, scores: Array) -> Array:
    """Of each column on each of the centred, orthogonal axes."""
    table = as_rows(X)
    if table.shape[0] != len(scores):
        raise ValueError(f"X has {table.shape[0]} rows, but the model has {len(scores)}.")
    return np.asarray(table.T @ (scores / np.square(scores).sum(axis=0)))


def names_of_columns(X: Data) -> list[Any]:
    return column_names(X) if (names := column_index(X)) is None else list(names)
