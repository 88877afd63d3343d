"""Unfolding: people and items in one map."""

from dataclasses import replace
from functools import partial
from typing import ClassVar, Literal

import numpy as np

from . import _core
from ._base.errors import InputError, Option
from ._base.fields import NUMBER, Field
from ._base.parameters import Count, RandomState, flag, number
from ._data.arrays import Array, Data, Rows, as_rows, cast, densify, is_sparse
from ._data.frames import column_names, is_labelled
from ._data.labels import Alignment, saved_names
from ._estimators.diagnostics import Diagnostics
from ._estimators.stress import JointEstimator, Level, StartAndPairWeights, Ties


class Unfolding(StartAndPairWeights, JointEstimator):
    """People and items in one map, where each person is nearest to the items that they prefer.

    `fit` takes a row for each person and a column for each item. Small values mean near, as in
    ranks; `to_dissimilarity(X, "reverse")` turns ratings round. NaN, or no entry in a sparse
    matrix, is a missing cell. `weights` has the shape of X, and DataFrames are matched by name.

    Beyond the ratio level, stress alone is least for a map in which all distances are equal. So the
    loss is that of Busing, Groenen and Heiser (2005): S^λ (1 + ω / v²), where S is the normalised
    stress and v the coefficient of variation of the disparities.

    Parameters
    ----------
    n_components : int
    level : "ratio", "interval", "ordinal" or "spline"
        As in `MDS`, but no disparity is negative.
    conditional : bool
        Whether values compare only within a row, so that each person has their own disparities.
    ties : "secondary" or "primary"
        In an ordinal fit, equal values must get the same disparity, or need not. On ratings,
        "primary" often puts most items on one spot.
    spline_degree, spline_knots : int
        As in `MDS`.
    penalty : float
        ω. 0 leaves plain stress.
    stress_power : float
        λ, from 0.1 to 1. The lower it is, the more the penalty counts.
    init : "classical_mds", "random", array or pair of arrays
        The first start: the people and then the items. The map keeps its orientation.
    n_init : int or "auto"
        The number of starts. All but the first are random, and the best fit is kept. "auto" is up
        to 50 for a small table, and 1 for a large one or beside a given start.
    max_iter : int
    eps : float
        Stop when three iterations in a row each lower the loss by less than this share of it.
    n_jobs : int or None
        Threads. None uses every core. Results do not depend on it.
    random_state : int, RandomState, Generator or None
    verbose : int
        Show a progress bar.

    Attributes
    ----------
    embedding_ : array of shape (n_people, n_components)
    column_embedding_ : array of shape (n_items, n_components)
        Both are in the units of X. Together they are centred, and on their principal axes.
    disparities_ : array of shape (n_people, n_items)
        With the Σ w d̂² of X. A missing cell is NaN.
    stress1_ : float
        Kruskal's stress-1 between the map's distances and the disparities, without the penalty.
    penalized_stress_ : float
        The root of the loss, by which the starts are compared.
    row_shares_, column_shares_ : array
        Each person's and each item's share of Σ w (d - d̂)².
    stress_history_ : array of shape (n_iter_ + 1,)
        The penalised stress at the start and after each iteration.
    n_iter_, n_starts_, n_best_starts_ : int
        As in `MDS`.
    row_names_, column_names_ : array or None
        The names of the people and of the items, if X had any.

    Examples
    --------
    >>> from fastembed import Unfolding
    >>> model = Unfolding(1).fit([[0, 2, 6], [1, 1, 5], [5, 3, 1]])
    >>> items = model.column_embedding_.ravel()
    >>> abs(items - items[0]).round(3).tolist()
    [0.0, 2.0, 6.0]
    """

    column_embedding_: Array
    disparities_: Array
    penalized_stress_: float
    row_shares_: Array
    column_shares_: Array
    column_names_: Array | None
    _degeneracies: ClassVar = JointEstimator._degeneracies | {
        _core.Degeneracy.equal_disparities: (
            "The fit is degenerate: nearly all disparities are equal, so the map says little about "
            "the preferences, however low its stress. Raise ",
            *(Option("penalty"), ", or lower ", Option("stress_power"), "."),
        ),
        _core.Degeneracy.collapsed: (
            "The fit is degenerate: most items have shrunk to one spot, and the stress is blind to "
            "the preferences among them. If a few people or items lie far from the rest, leave "
            "them out, and mark unknown cells with NaN. Otherwise use ",
            *(Option("ties", "secondary"), " or ", Option("level", "interval"), "."),
        ),
    }
    _fields = JointEstimator._fields | {
        "column_embedding": Field("column_embedding_", "dk"),
        "disparities": Field("disparities_", "nd"),
        "penalized_stress": Field("penalized_stress_", NUMBER),
        "row_shares": Field("row_shares_", "n"),
        "column_shares": Field("column_shares_", "d"),
        "column_names": Field("column_names_", "d", optional=True),
    }

    def __init__(
        self,
        n_components: Count = 2,
        *,
        level: Level = "ratio",
        conditional: bool = False,
        ties: Ties = "secondary",
        spline_degree: Count = 2,
        spline_knots: Count = 2,
        penalty: float = 0.5,
        stress_power: float = 0.5,
        init: Literal["classical_mds", "random"] | Array | tuple[Array, Array] = "classical_mds",
        n_init: Count | Literal["auto"] = "auto",
        max_iter: Count = 1000,
        eps: float = 1e-8,
        n_jobs: int | None = None,
        random_state: RandomState = 0,
        verbose: int = 0,
    ) -> None:
        self.n_components = n_components
        self.level = level
        self.conditional = conditional
        self.ties = ties
        self.spline_degree = spline_degree
        self.spline_knots = spline_knots
        self.penalty = penalty
        self.stress_power = stress_power
        self.init = init
        self.n_init = n_init
        self.max_iter = max_iter
        self.eps = eps
        self.n_jobs = n_jobs
        self.random_state = random_state
        self.verbose = verbose

    def _align_to(self, X: Data) -> Alignment:
        aligned = super()._align_to(X)
        self.row_names_ = aligned.kept_names()
        self.column_names_ = saved_names(column_names(X) or None)
        return aligned

    def _fit(
        self, X: Data, context: _core.Context, init: Data = None, weights: Data = None
    ) -> None:
        options = self._fill(_core.UnfoldingOptions(), self.level)
        options.conditional = flag("conditional", self.conditional)
        options.penalty = _core.Penalty(
            number("penalty", self.penalty), number("stress_power", self.stress_power)
        )
        rows = self._read(X, True, partial(as_rows, missing_allowed=True), least_rows=2)
        people, items = Alignment(self.row_names_), Alignment()
        if is_labelled(X):
            items.rows(X.iloc[:0].T, "the columns of X")
        stacked = partial(_stacked, people=people, items=items, count=rows.shape[0])
        self._set_start(options, init, sum(rows.shape), stacked, context)
        weights = _read_weights(weights, rows.shape, people, items)
        fit = _core.unfolding(_with_gaps(rows), options, weights, context)
        self.embedding_ = cast(fit.rows, rows.dtype)
        self.column_embedding_ = cast(fit.columns, rows.dtype)
        self.disparities_ = cast(fit.disparities, rows.dtype)
        self.stress1_, self.penalized_stress_ = fit.stress1, fit.penalized_stress
        self.row_shares_, self.column_shares_ = fit.row_shares.copy(), fit.column_shares.copy()
        self._report(fit, options)

    def diagnostics(self) -> Diagnostics:
        return replace(super().diagnostics(), loss_name="penalised stress")


def _with_gaps(rows: Rows) -> Array:
    """A dense table, with NaN where a sparse one has no entry."""
    table = densify(rows).astype(np.float64)
    if is_sparse(rows):
        entries = rows.tocoo()
        table[:] = np.nan
        table[entries.row, entries.col] = entries.data
    return table


def _read_weights(
    weights: Data, shape: tuple[int, int], people: Alignment, items: Alignment
) -> Array:
    """The core takes an empty array for equal weights."""
    if weights is None:
        return np.empty((0, 0))
    if is_labelled(weights) and weights.ndim == 2:
        weights = items.rows(people.rows(weights, "weights").T, "the columns of weights").T
    cells = densify(as_rows(weights, "weights", missing_allowed=True))
    if cells.shape != shape:
        raise InputError(
            Option("weights"), f" has shape {cells.shape}, but needs {shape}: one for each cell."
        )
    return cells.astype(np.float64)


def _stacked(start: Data, people: Alignment, items: Alignment, count: int) -> Data:
    """The people above the items, from one table that goes by position, or a pair of them."""
    if not (isinstance(start, tuple | list) and len(start) == 2):
        return start
    first, second = (
        as_rows(side.rows(part, "init"), "init", sparse=False)
        for side, part in zip((people, items), start, strict=True)
    )
    if len(first) != count or first.shape[1] != second.shape[1]:
        raise InputError(
            Option("init"),
            f" has parts of shape {first.shape} and {second.shape}. The first needs a row for each "
            f"of the {count} people, and both need the same columns.",
        )
    return np.vstack([first, second])
