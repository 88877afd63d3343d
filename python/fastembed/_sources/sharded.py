"""The rows of a Dask array, which are searched for neighbours where they are."""

from dataclasses import replace
from math import ceil
from typing import TYPE_CHECKING, Any

import numpy as np

from .. import _core
from .._base.running import one_thread
from .._data.arrays import Array, Data, Rows
from .shard_plan import ShardPlan, plan_shards
from .shard_search import Space

if TYPE_CHECKING:
    from .._data.dask_blocks import DaskBlocks

#: A search task holds a shard, its index, its queries and their answers: about two chunks in all.
SHARDS_PER_CHUNK = 4
#: Every block sends a piece to every shard, so beyond this many, shards grow as memory allows.
MOST_SHARDS = 48
#: Dask holds the data of several tasks at once, beside a worker's libraries.
SHARDS_IN_MEMORY = 64
#: A shard answers at most about this many queries for each of its own rows at a time.
QUERIES_PER_MEMBER = 3
#: A task's lists are copied about four times as they are found and sent, and must leave room.
LISTS_IN_MEMORY = 10
#: The pivots and probes alone would be a large part of fewer rows.
MOST_ROWS_ALWAYS_GATHERED = 4096


def rows_in_shard(blocks: "DaskBlocks", k: int = 0) -> int:
    """With many neighbours, the lists of a row count for more than the row itself."""
    row_bytes = max(blocks.row_bytes(), 2 * k)
    wanted = max(blocks.chunk_bytes() / SHARDS_PER_CHUNK, blocks.shape[0] * row_bytes / MOST_SHARDS)
    return max(ceil(min(wanted, blocks.task_bytes() / SHARDS_IN_MEMORY) / row_bytes), 4 * k)


def is_one_shard(blocks: "DaskBlocks") -> bool:
    """Whether the table is so small that it is best brought to this process."""
    return blocks.shape[0] <= max(rows_in_shard(blocks), MOST_ROWS_ALWAYS_GATHERED)


class ShardedRows:
    """Stands where a fit would keep an array. It is the holder behind the core's remote points."""

    ndim = 2

    def __init__(self, blocks: "DaskBlocks", space: Space, head: Rows, recall: float, seed: int):
        """`head` is some of the rows, as the space reads them."""
        self.blocks, self.space, self.recall, self.seed = blocks, space, recall, seed
        self.shape, self.dtype = blocks.shape, head.dtype
        self._single = space.points(head[:1]).single
        self._members = np.empty(0, int)
        self._plan: ShardPlan

    def points(self) -> _core.Points:
        return _core.Points.remote(
            *(self.shape[0], self._single, self.space.source.measure),
            *(self._first_copies, self._search, self._broad_axes),
        )

    def for_workers(self) -> "ShardedRows":
        """Only what makes `points`. Workers get the neighbours of new rows, and never search."""
        light = object.__new__(ShardedRows)
        vars(light).update({name: vars(self)[name] for name in ("shape", "space", "_single")})
        return light

    def gathered(self, way_out: str) -> Rows:
        self.blocks.require_held()
        return self.space.read(self.blocks.gather(np.arange(self.shape[0]), way_out))

    def neighbor_graph(self, queries: "DaskBlocks") -> Data:
        """A lazy sparse array of the distances from each query to the nearest rows of the fit."""
        # As in memory, a new row has no more neighbours than a fitted one can have.
        k = min(self._plan.search.k, max(1, len(self._members) - 1))
        return self._lists(queries, k, own=False)

    def _first_copies(self) -> Array:
        # With 64 bits, a table of 100,000,000 rows has a false pair once in 4,000 times.
        hashes = np.concatenate(self.blocks.each(self.space.hashes, np.empty(0)))
        _, firsts, kinds = np.unique(hashes, return_index=True, return_inverse=True)
        if len(firsts) == 1:  # The fit will not search, but new rows need a plan.
            self._plan_for(firsts, 1)
        return firsts[kinds]

    def _search(self, queries: Array | None, members: Array, k: int) -> Any:
        from .._data.dask_blocks import computed

        own = queries is None
        plan = self._plan_for(members, k + own)
        asking = members if queries is None else queries
        graph = self._lists(self.blocks, k, own)
        parts = computed(graph.to_delayed().flat)
        indices = np.empty((len(asking), k), np.int32)
        distances = np.empty((len(asking), k), np.float32 if self._single else np.float64)
        positions = np.zeros(self.shape[0], np.int32)
        positions[members] = np.arange(len(members))
        stop = self.shape[0]
        while parts:  # Each part is freed once it is copied.
            part = parts.pop()
            first = stop - part.shape[0]
            span = slice(*np.searchsorted(asking, [first, stop]))
            # A slice saves two copies, where no row is left out.
            rows = asking[span] - first if len(asking[span]) < stop - first else slice(None)
            indices[span] = positions.take(part.indices.reshape(-1, k)[rows])
            distances[span] = part.data.reshape(-1, k)[rows]
            stop = first
        if not own:
            return indices, distances, np.empty(0, np.int32), 1
        found = distances[positions[plan.truth.numbers]]
        return indices, distances, plan.order_of(members), _recall(found, plan.truth.distances)

    def _broad_axes(self, rows: Array, dimensions: int) -> Array:
        pivots = self.space.points(self._plan.search.pivots)
        axes = _core.broad_axes(pivots, dimensions, self.seed, one_thread())
        cells = self._plan.cells[rows]
        return np.asarray(sum(axes[column] for column in cells.T) / cells.shape[1])

    def _plan_for(self, members: Array, k: int) -> ShardPlan:
        if not np.array_equal(members, self._members) or k > self._plan.search.k:
            rows = rows_in_shard(self.blocks, k)
            self._plan = plan_shards(
                self.blocks, self.space, members, rows, k, self.recall, self.seed, one_thread()
            )
            self._members = members.copy()
        return self._plan

    def _lists(self, queries: "DaskBlocks", k: int, own: bool) -> Data:
        from .._data.dask_blocks import active_client
        from .._data.dask_exchange import exchange

        self.blocks.require_held()
        plan, n = self._plan, self.shape[0]
        asking = n if np.isnan(queries.shape[0]) else queries.shape[0]
        if not active_client():
            _core.require_memory(
                max(n, plan.visits * asking) * self.blocks.row_bytes(),
                "Without a cluster, sorting these rows into shards",
                "Start a distributed.Client, whose workers move rows to disk as memory fills.",
            )
        # Copies and weights of 0 can leave fewer members than one shard has room for.
        room: float = QUERIES_PER_MEMBER * max(len(self._members), plan.shard_rows)
        list_bytes = k * (4 + self.dtype.itemsize)
        room = min(
            room, plan.search.shards * self.blocks.task_bytes() / LISTS_IN_MEMORY / list_bytes
        )
        rounds = ceil(plan.visits * asking / room)
        search = replace(plan.search, k=k, own=own)
        # A block's pieces are no more than a shard with its queries.
        height = ceil(room / search.shards / plan.visits)
        members = self.blocks.no_taller_than(height)
        queries = members if queries is self.blocks else queries.no_taller_than(height)
        return exchange(search, members, plan.shard_of_row, queries, rounds)


def _recall(found: Array, truth: Array) -> float:
    """The share of found neighbours that are no further than the last true one, up to rounding."""
    return float(np.mean(found <= truth[:, [found.shape[1]]] * (1 + 1e-5)))
