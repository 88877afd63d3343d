"""What X is, and how its rows are compared."""

from typing import Any

from .. import _core
from .._base.errors import Option
from .._base.running import running
from .._base.warning import warn
from .._data.arrays import Array, Data, Rows, as_rows, to_core
from .._data.containers import variable_names
from .._data.finite import refuse_infinite
from .._data.frames import column_names, reordered
from .mistaken import is_distance_matrix


class Source:
    """Reads rows, and makes the core's points of them.

    New rows are compared with a reference. Here that is rows too, and `Precomputed` differs.
    """

    #: How the core compares rows of features.
    measure: _core.Measure
    #: Whether the core computes tiles on demand, so that no n × n matrix is needed.
    lazy = True
    #: Whether X holds the pairwise values themselves.
    precomputed = False
    #: Whether X is a sparse matrix of the distances that are known.
    lists_pairs = False
    #: Whether it compares amounts, and so warns of empty rows.
    of_amounts = False
    #: The fitted `metric` and `metric_params`, as any function takes them.
    definition: Any
    params: dict[str, Any]
    #: For a mixed table, each column's levels by its position, if it has any.
    column_levels: dict[int, list[Any]] | None = None
    #: For Gower's dissimilarity, each column's kind.
    column_kinds: list[str] | None = None

    def matching(self, X: Data) -> "Source":
        """The source of further input, which may be a sparse graph where the fit's was dense."""
        return self

    def read(self, X: Data, estimator: object = None, least_rows: int = 1) -> Rows:
        return as_rows(X, least_rows=least_rows, estimator=estimator)

    def output_type(self, X: Data, rows: Rows) -> Any:
        """The type of a map of X, which was read as these rows."""
        return rows.dtype

    def check_labels(self, X: Data) -> None:
        """Refuse an X to fit whose labels show that it is out of order."""

    def check_cells(self, rows: Rows) -> None:
        """Refuse rows that have distances, but none that are worth mapping."""

    def warn_of_features(self, rows: Rows) -> None:
        """Before a fit, warn of rows that would give a misleading map."""
        if not self.precomputed and is_distance_matrix(rows):
            warn(
                "X is square and symmetric with a zero diagonal, like a matrix of distances, but "
                "its rows are being compared as features. If it holds distances, use ",
                Option("metric", "precomputed"),
                ".",
            )

    def warn_if_mistaken(self, rows: Rows) -> None:
        """Warn if a graph that has been fitted looks like the other kind of graph."""

    def keep(self, rows: Rows, chosen: Array | None) -> tuple[Rows, Rows]:
        """The reference for the chosen rows or for all, and their matrix if it is precomputed."""
        return rows.copy() if chosen is None else rows[chosen], None

    def points(self, rows: Rows, context: _core.Context) -> _core.Points:
        """Rows to fit. The points refer to them."""
        return _core.Points(to_core(rows), self.measure)

    def new_points(self, rows: Rows, context: _core.Context) -> _core.Points:
        """Rows to compare with a reference."""
        return self.points(rows, context)

    def reference(self, kept: Rows, width: int) -> _core.Points:
        """From what `keep` returned, for new rows that have this many columns."""
        return _core.Points(to_core(kept), self.measure)

    def between(self, X: Rows, Y: Rows, context: _core.Context) -> _core.Pairwise:
        """From the rows of X to the reference Y."""
        return self.new_points(X, context).against(self.reference(Y, X.shape[-1]), context)

    def among(self, X: Rows, context: _core.Context) -> _core.Pairwise:
        return self.points(X, context).among(context)

    def values(self, X: Rows, Y: Rows = None, *, context: _core.Context) -> Array:
        """The matrix from X to the reference Y, or without one among the rows."""
        pairs = self.among(X, context) if Y is None else self.between(X, Y, context)
        return pairs.to_matrix(Y is None, context)

    def has_all_distances(self, X: Data) -> bool:
        """Whether every distance among the rows of X can be had without a new n × n matrix."""
        return self.lazy

    def matrix_among(self, rows: Rows, chosen: Array, context: _core.Context) -> Array:
        """The square matrix of the chosen rows, with NaN for a pair that is unknown."""
        return self.values(rows[chosen], context=context)

    def matrix(self, X: Data, Y: Data, n_jobs: int | None) -> Array:
        """The distances from the caller's X to the caller's Y, or without one among the rows."""
        if reordered(*(variable_names(table) or column_names(table) for table in (X, Y))):
            raise ValueError(
                "Y lists its columns in another order than X. Use Y[X.columns], or for an AnnData "
                "Y[:, X.var_names]."
            )
        rows = self.read(X)
        others = None if Y is None else self._read_reference(Y, rows)
        with running(n_jobs) as context:
            distances = self.values(rows, others, context=context)
        refuse_infinite(distances, Y is None)
        return distances

    def _read_reference(self, Y: Data, rows: Rows) -> Rows:
        return self.read(Y)
