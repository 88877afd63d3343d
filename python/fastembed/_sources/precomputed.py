"""Sources whose X holds the pairwise values themselves."""

from typing import ClassVar

import numpy as np

from .. import _core
from .._data.arrays import Array, Data, Rows, as_rows, csr_to_core, densify, is_sparse
from .._data.condensed import columns_at, count_points
from .._data.frames import column_names, reordered, row_labels
from .graphs import as_weights
from .mistaken import warn_if_connectivity, warn_if_distances
from .source import Source


class Precomputed(Source):
    """X has a column for each fitted row, so a reference is the numbers of some columns."""

    precomputed = True
    #: Distances are never negative, and are 0 on the diagonal, so they may come condensed.
    distances: ClassVar[bool] = False
    missing_allowed = False

    def read(self, X: Data, estimator: object = None, least_rows: int = 1) -> Rows:
        return as_rows(
            X,
            least_rows=least_rows,
            condensed=self.distances,
            missing_allowed=self.missing_allowed,
            estimator=estimator,
        )

    def check_labels(self, X: Data) -> None:
        if reordered(row_labels(X), column_names(X)):
            raise ValueError(
                "The matrix lists its columns in another order than its rows. "
                "Use D.loc[:, D.index]."
            )

    def keep(self, rows: Rows, chosen: Array | None) -> tuple[Rows, Rows]:
        if chosen is None:
            return np.arange(count_points(rows)), rows
        return chosen, columns_at(rows, chosen, chosen)

    def points(self, rows: Rows, context: _core.Context) -> _core.Points:
        return self._checked(rows, True, context)

    def new_points(self, rows: Rows, context: _core.Context) -> _core.Points:
        return self._checked(rows, rows.ndim == 1, context)

    def reference(self, kept: Rows, width: int) -> _core.Points:
        columns = _core.Points.columns(width)
        return columns if len(kept) == width else columns.subset(kept)

    def has_all_distances(self, X: Data) -> bool:
        return self.distances and not is_sparse(X)

    def matrix_among(self, rows: Rows, chosen: Array, context: _core.Context) -> Array:
        return columns_at(rows, chosen, chosen)

    def _read_reference(self, Y: Data, rows: Rows) -> Rows:
        return np.arange(rows.shape[-1])

    def _checked(self, X: Rows, symmetric: bool, context: _core.Context) -> _core.Points:
        values = _core.precomputed(
            densify(X) if is_sparse(X) else X,
            distances=self.distances,
            symmetric=symmetric,
            missing_allowed=self.missing_allowed,
            context=context,
        )
        return _core.Points(values)


class KernelMatrix(Precomputed):
    """Inner products, or any other symmetric matrix."""


class Affinities(Precomputed):
    """The weights of a graph's edges, dense or sparse."""

    def warn_if_mistaken(self, rows: Rows) -> None:
        warn_if_distances(rows)

    def _checked(self, X: Rows, symmetric: bool, context: _core.Context) -> _core.Points:
        return _core.Points.of_affinities(as_weights(X))


class Distances(Precomputed):
    """Square or condensed distances.

    If `missing_allowed`, NaN is a pair that is unknown. If `directed`, the way from one point to
    another may differ from the way back, and each row lists the distances from its point.
    """

    distances = True

    def __init__(self, missing_allowed: bool = False, directed: bool = False) -> None:
        self.missing_allowed, self.directed = missing_allowed, directed

    def _checked(self, X: Rows, symmetric: bool, context: _core.Context) -> _core.Points:
        if symmetric and self.directed and X.ndim == 2:
            return _core.Points(_core.directed_distances(X, context))
        return super()._checked(X, symmetric, context)

    def matching(self, X: Data) -> Source:
        source = (SparseGraph if is_sparse(X) else Distances)()
        vars(source).update(vars(self))
        return source


class SparseGraph(Distances):
    """The stored entries of a sparse matrix are the distances that are known."""

    lists_pairs = True

    def warn_if_mistaken(self, rows: Rows) -> None:
        warn_if_connectivity(rows)

    def matrix_among(self, rows: Rows, chosen: Array, context: _core.Context) -> Array:
        square = columns_at(rows, chosen, chosen)
        square = np.maximum(square, square.T)
        square[square == 0] = np.nan
        return square

    def _checked(self, X: Rows, symmetric: bool, context: _core.Context) -> _core.Points:
        return _core.Points.of_graph(csr_to_core(X))
