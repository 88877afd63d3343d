"""Species and variables, laid on a map that was made without them."""

from dataclasses import dataclass
from typing import Any

from .. import _core
from .._base.parameters import RandomState, flag
from .._base.running import running
from .._data.arrays import Array, Data, as_rows, cast, to_core
from .._data.designs import read_columns, variable_of
from .._data.frames import column_names
from .._data.labels import Alignment, axis_names
from .._data.named import row_for_each_column
from .._estimators.pairwise import PairwiseEstimator
from .._estimators.stress import JointEstimator
from ._permutations import permutations_of, warn_if_untestable, without_strata
from ._tables import Tabular


def feature_scores(Y: Data, X: Data, expand: bool = False) -> Data:
    """Place each column of X at the mean of the map's points, weighted by its amounts.

    These are the species scores of vegan's ``wascores``. An empty column gets NaN. The result is a
    DataFrame if X is one of pandas, or an AnnData, and otherwise an array.

    Parameters
    ----------
    Y : array or DataFrame of shape (n_samples, n_components), or a fitted model
        Any map.
    X : array, DataFrame or sparse matrix of shape (n_samples, n_features)
        Amounts, whose rows are matched to those of Y by name.
    expand : bool
        Means lie closer together than the points do. This stretches each axis until their weighted
        variance is that of the points.

    Examples
    --------
    >>> from fastembed import ordination
    >>> ordination.feature_scores([[0, 0], [4, 8]], [[3, 0], [1, 2]]).tolist()
    [[1.0, 2.0], [4.0, 8.0]]
    """
    points, axis_names, aligned = _read_map(Y)
    X = aligned.rows(X, "X")
    with running(None) as context:
        scores = _core.feature_scores(points, to_core(as_rows(X)), flag("expand", expand), context)
    return row_for_each_column(cast(scores, points.dtype), X, axis_names)


@dataclass(frozen=True, eq=False, repr=False)
class FittedVariables(Tabular):
    """Each dict maps a variable's name to its value."""

    #: For numbers, that of their regression on the axes. For categories, the share of the map's
    #: sum of squares that lies between the groups.
    r2: dict[Any, float]
    p: dict[Any, float]
    #: For numbers: the unit vector along which they rise fastest.
    directions: dict[Any, Array]
    #: For categories: each level's mean on the map.
    centroids: dict[Any, dict[Any, Array]]
    axis_names: list[str]

    @property
    def arrows(self) -> dict[Any, Array]:
        """The directions as they are drawn, with length √r2."""
        return {name: self.r2[name] ** 0.5 * unit for name, unit in self.directions.items()}

    def table(self) -> dict[str, list[Any]]:
        """A row with the direction of each number, and one with the centroid of each level."""
        rows = [
            (str(name), None if level is None else str(level), self.r2[name], self.p[name], *place)
            for name in self.r2
            for level, at in (self.centroids.get(name) or {None: self.directions[name]}).items()
            for place in [at.tolist()]
        ]
        own = ["variable", "level", "r2", "p"]
        headings = own + [f"{name} (axis)" if name in own else name for name in self.axis_names]
        return dict(zip(headings, map(list, zip(*rows, strict=True)), strict=True))


def fit_variables(
    Y: Data,
    table: Data,
    permutations: Data = 999,
    *,
    strata: Data = None,
    random_state: RandomState = 0,
    n_jobs: int | None = None,
) -> FittedVariables:
    """Fit each variable to a map on its own, and test it, as vegan's ``envfit`` does.

    Parameters
    ----------
    Y : array or DataFrame of shape (n_samples, n_components), or a fitted model
        Any map. All its axes are used, so pass those that will be drawn.
    table : DataFrame, Series, dict of columns or array
        A row for each point, matched to Y by name. Text, Booleans and categories form groups.
    permutations, strata, random_state, n_jobs
        As for `permanova`.

    Examples
    --------
    >>> from fastembed import ordination
    >>> Y = [[0, 0], [1, 0], [0, 1], [1, 1]]
    >>> fit = ordination.fit_variables(Y, {"depth": [0, 3, 4, 7]})
    >>> round(fit.r2["depth"], 6), fit.directions["depth"].round(6).tolist()
    (1.0, [0.6, 0.8])
    """
    points, axis_names, aligned = _read_map(Y)
    columns = read_columns(table, aligned, "table")
    variables = [variable_of(name, columns[name]) for name in without_strata(columns, strata)]
    orders = permutations_of(permutations, strata, random_state, columns, aligned)
    with running(n_jobs) as context:
        found = _core.fit_variables(points, [v.to_core() for v in variables], orders, context)
    fits = list(zip(variables, found, strict=True))
    warn_if_untestable([v.name for v, fit in fits if not fit.testable], strata)
    return FittedVariables(
        r2={v.name: fit.r2 for v, fit in fits},
        p={v.name: fit.p for v, fit in fits},
        directions={v.name: fit.direction.copy() for v, fit in fits if not v.levels},
        centroids={v.name: v.by_level(fit.centroids) for v, fit in fits if v.levels},
        axis_names=list(map(str, axis_names)),
    )


def _read_map(Y: Data) -> tuple[Array, list[Any], Alignment]:
    """The points, the names of their axes, and the order that other inputs are to follow."""
    aligned = Alignment()
    if (
        isinstance(Y, PairwiseEstimator | JointEstimator)
        and (kept := Y.diagnostics().embedding) is not None
    ):
        Y, aligned = kept, Alignment(Y.row_names_)
    points = as_rows(aligned.rows(Y, "Y"), "Y", sparse=False)
    return points, column_names(Y) or axis_names(points.shape[1]), aligned
