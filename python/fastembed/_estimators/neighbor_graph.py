"""The estimators that need only each row's neighbours, which a Dask cluster can find for them."""

import math
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np

from .. import _core
from .._base.parameters import seed_of
from .._data.arrays import Array, Data, Rows, csr_to_core
from .._data.finite import placed_as
from .._sources.shard_search import Space
from .._sources.sharded import ShardedRows, is_one_shard
from .estimator import dask_blocks
from .pairwise import DistanceEstimator

if TYPE_CHECKING:
    from .._data.dask_blocks import DaskBlocks

USUAL_RECALL = 0.99


class NeighborGraphEstimator(DistanceEstimator):
    """After a fit on a large Dask array, the reference is that array, as `ShardedRows`."""

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags

    def _needs_only_neighbors(self) -> bool:
        """Whether that holds with the present parameters."""
        return True

    def _wanted_recall(self) -> float:
        return USUAL_RECALL

    def _fit_every_row(self, blocks: "DaskBlocks", context: _core.Context, **inputs: Data) -> None:
        if is_one_shard(blocks) or not self._needs_only_neighbors():
            return super()._fit_every_row(blocks, context, **inputs)
        seed = seed_of(self.random_state)
        with self._metric_of(blocks):
            head = self._read_to_fit(blocks.take(np.arange(2)))
        space = Space(self._metric, self._metric_params)
        return self._fit(
            ShardedRows(blocks, space, head, self._wanted_recall(), seed), context, **inputs
        )

    def _keep_every_row(
        self, X: Data, context: _core.Context, most_copied: float = math.inf
    ) -> tuple[Rows, _core.Points]:
        """Read the rows to fit, and keep them as the reference.

        Features with more cells than `most_copied` are left for the caller to copy.
        """
        if isinstance(X, ShardedRows):
            self._reference, self._given = X, None
            return X, X.points()
        rows = self._read_to_fit(X, least_rows=2)
        if rows.size > most_copied and not self._source.precomputed:
            self._reference, self._given = rows, None
        else:
            self._reference, self._given = self._source.keep(rows, None)
        return rows, self._points_of(rows if self._source.precomputed else self._reference, context)

    def _points_of(self, rows: Rows, context: _core.Context) -> _core.Points:
        return (
            rows.points() if isinstance(rows, ShardedRows) else self._source.points(rows, context)
        )

    def _reference_points(self) -> _core.Points:
        if isinstance(self._reference, ShardedRows):
            return self._reference.points()
        return super()._reference_points()

    def _transform(self, X: Data, context: _core.Context) -> Array:
        if not isinstance(self._reference, ShardedRows):
            return super()._transform(X, context)
        _, dtype = self._read_new(X, context)
        graph = self._reference.neighbor_graph(self._reference.blocks.of(X))
        return placed_as(self._place_neighbors(graph.compute(), context), dtype)

    def _lazily(
        self, method: Callable[..., Array], blocks: "DaskBlocks", row_shape: tuple[int, ...]
    ) -> Array:
        if isinstance(self._reference, ShardedRows):
            blocks = dask_blocks(self._reference.neighbor_graph(blocks), counted=False)
            method = type(self)._place_neighbors
        return super()._lazily(method, blocks, row_shape)

    def _for_workers(self) -> Any:
        twin = super()._for_workers()
        if isinstance(self._reference, ShardedRows):
            twin._reference = self._reference.for_workers()
        return twin

    def _place_neighbors(self, graph: Rows, context: _core.Context) -> Array:
        """The positions of new rows, from their distances to their nearest fitted ones."""
        points = _core.Points.of_graph(csr_to_core(graph))
        return placed_as(self._place(points, context), np.float64)
