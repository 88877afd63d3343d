"""The workers' part of a neighbour search over shards.

Each row belongs to the cell of its nearest pivot, and each shard holds some adjacent cells. A query
visits the shards of its few nearest cells, and keeps the best of what they find.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, TypeVar

import numpy as np
import scipy.sparse

from .. import _core
from .._base.errors import renumbering_rows
from .._base.running import one_thread
from .._data.arrays import Array, Data, Rows, densify, stacked
from .metrics import source_for
from .shard_ties import redraw_across_shards, redraw_in_shard
from .source import Source

# The nearest cells of this many rows are listed at a time.
ROUTED_ROWS = 8192
# A stray is a query so far from all pivots that no measured recall speaks for it.
MEMBER, QUERY, STRAY = 1, 2, 4
# Many pivots are about as near to a group of strays, so these visit this many times as many cells.
STRAY_REACH = 8
# Beyond this multiple of the usual distance from a pivot, a query visits every shard.
FAR = 2


class Piece(NamedTuple):
    """The rows that a block sends to one shard."""

    #: In the whole table.
    numbers: Array
    rows: Rows
    #: For each row, a sum of MEMBER and either QUERY or STRAY.
    roles: Array


class Lists(NamedTuple):
    """For the rows with these numbers, their neighbours' numbers and distances, nearest first."""

    numbers: Array
    indices: Array
    distances: Array
    #: In a shard's answer, the share that each list holds of the rows that tie for its last place.
    tie_shares: Array = np.empty(0)


ByRow = TypeVar("ByRow", Piece, Lists)


@dataclass(frozen=True)
class Space:
    """A fitted metric. Unlike its Source, it can be sent to a worker."""

    definition: Any
    params: dict[str, Any]

    @property
    def source(self) -> Source:
        return source_for(self.definition, self.params)

    def read(self, block: Data) -> Rows:
        source = self.source
        rows = source.read(block)
        source.check_cells(rows)
        return rows

    def points(self, rows: Rows) -> _core.Points:
        return self.source.points(rows, one_thread())

    def hashes(self, block: Data, _: Array, context: _core.Context) -> Array:
        return _core.row_hashes(self.points(self.read(block)), context)

    def largest_cells(self, block: Data, _: Array, context: _core.Context) -> Array:
        """For each row, its largest magnitude, and its largest other than 1."""
        sizes = abs(self.read(block))
        both = sizes, sizes - (sizes == 1)
        return np.hstack([densify(cells.max(axis=1).reshape(-1, 1)) for cells in both])

    def nearest(self, reference: Rows, queries: Rows, k: int) -> tuple[Array, Array]:
        """Exact, and without an index, which a few queries or a small reference do not repay."""
        context, count = one_thread(), reference.shape[0]
        distances = _core.Points(self.points(queries).against(self.points(reference), context))
        k = min(k, count)
        index = _core.NeighborIndex(_core.Points.columns(count), k, 1, 0, context)
        return index.nearest(distances, k, context)

    def nearest_cells(self, pivots: Rows, rows: Rows, count: int) -> tuple[Array, Array]:
        context = one_thread()
        index = _core.NeighborIndex(self.points(pivots), count, 1, 0, context)
        return index.nearest(self.points(rows), count, context)


def merged(parts: list[Lists], first: int, height: int, k: int) -> tuple[Array, Array]:
    """The k nearest in all parts, for each of `height` consecutive rows."""
    dtype = np.result_type(np.float32, *(part.distances for part in parts))
    indices, distances = np.zeros((height, k), np.int32), np.full((height, k), np.inf, dtype)
    for part in parts:
        at = part.distances.astype(dtype, copy=False)
        _core.merge_neighbors(indices, distances, part.numbers - first, part.indices, at)
    return indices, distances


@dataclass(frozen=True)
class ShardSearch:
    """The steps of a `dask_exchange.Exchange`."""

    space: Space
    pivots: Rows
    #: A sparse matrix that marks, for each cell, the shards that hold its rows.
    shards_of_cell: Any
    shards: int
    #: How many of its nearest cells a query visits.
    reach: int
    #: For each cell, the distance from its pivot beyond which a query is a stray.
    usual_distances: Array
    k: int
    #: Within one shard.
    recall: float
    seed: int
    #: The rows of the searched table.
    columns: int
    #: Whether the queries are that table, so that a row must not list itself.
    own: bool = False

    def deal(
        self, block: Data, first: int, shard_of_row: Array | None, asks: bool
    ) -> list[Piece | None]:
        rows, height = self.space.read(block), block.shape[0]
        roles = scipy.sparse.csr_matrix((height, self.shards), dtype=np.uint8)
        if asks:
            roles = stacked([self._visits(rows, at) for at in range(0, height, ROUTED_ROWS)])
        if shard_of_row is not None:
            held = np.flatnonzero(shard_of_row >= 0)
            marks = np.full(len(held), MEMBER, np.uint8), (held, shard_of_row[held])
            roles = roles + scipy.sparse.csr_matrix(marks, roles.shape)
        roles = roles.tocsc()
        cuts = roles.indptr[1:-1]
        return [
            Piece((first + at).astype(np.int32), rows[at], own) if at.size else None
            for at, own in zip(
                np.split(roles.indices, cuts), np.split(roles.data, cuts), strict=True
            )
        ]

    def members_of(self, piece: Piece | None) -> Piece | None:
        held = _with_role(piece, MEMBER)
        return held and held._replace(roles=held.roles & MEMBER)

    def answer(self, pieces: list[Piece | None]) -> list[Lists | None]:
        if not any(piece and (piece.roles > MEMBER).any() for piece in pieces):
            return [None] * len(pieces)
        held = _joined([_with_role(piece, MEMBER) for piece in pieces])
        k = min(self.k + self.own, len(held.numbers))
        with renumbering_rows(held.numbers.item):
            index = _core.NeighborIndex(
                self.space.points(held.rows), k, self.recall, self.seed, one_thread()
            )
        by_role = [self._ask(index, k, held, pieces, role) for role in (QUERY, STRAY)]
        # Joining copies, so that each answer is freed on its own.
        return [_joined(both) if any(both) else None for both in zip(*by_role, strict=True)]

    def _ask(
        self, index: _core.NeighborIndex, k: int, held: Piece, pieces: list[Piece | None], role: int
    ) -> list[Lists | None]:
        """For each piece, the lists of its rows with that role. `held` is what the index holds."""
        asking = [_with_role(piece, role) for piece in pieces]
        if not any(asking):
            return [None] * len(pieces)
        context, asked = one_thread(), _joined(asking)
        with renumbering_rows(asked.numbers.item):
            points = self.space.points(asked.rows)
            indices, distances = index.nearest(points, k, context, visitors=role != STRAY)
        shares = np.ones(len(indices), np.float32)
        if self.own:  # A new row's answer must not depend on the others.
            source = self.space.source
            shares = redraw_in_shard(
                indices,
                distances,
                lambda i, j: source.values(asked.rows[i], held.rows[j], context=context),
                np.random.default_rng([self.seed, held.numbers[0], asked.numbers[0]]),
            )
        answers: list[Lists | None] = []
        stop = 0
        for piece in asking:
            span = slice(stop, stop := stop + (len(piece.numbers) if piece else 0))
            indices[span] = held.numbers.take(indices[span])
            found = indices[span], distances[span], shares[span]
            answers.append(Lists(piece.numbers, *found) if piece else None)
        return answers

    def collect(self, first: int, answers: list[Lists | None]) -> Any:
        parts = [answer for answer in answers if answer]
        # Every row has visited some shard, the last one too.
        height = max((int(part.numbers.max()) + 1 - first for part in parts), default=0)
        indices, distances = merged(parts, first, height, self.k + self.own)
        if self.own and parts:
            offers = [part._replace(numbers=part.numbers - first) for part in parts]
            random = np.random.default_rng([self.seed, first])
            redraw_across_shards(indices, distances, offers, random)
            itself = indices == np.arange(first, first + height)[:, None]
            itself[:, -1] = False
            dropped = np.where(itself.any(axis=1), itself.argmax(axis=1), self.k)
            kept = np.arange(self.k + 1) != dropped[:, None]
            indices, distances = indices[kept], distances[kept]
        cells = distances.ravel(), indices.ravel(), np.arange(height + 1) * self.k
        return scipy.sparse.csr_matrix(cells, shape=(height, self.columns))

    def _visits(self, rows: Rows, first: int) -> Any:
        """For some consecutive rows, a sparse matrix of their roles in the shards they visit."""
        with renumbering_rows(lambda row: first + row):
            batch = rows[first : first + ROUTED_ROWS]
            cells, distances = self.space.nearest_cells(self.pivots, batch, self.reach)
            usual = self.usual_distances[cells[:, :1]]
            is_stray = (distances[:, :1] > usual).ravel()
            near = self._marked(cells, np.arange(len(cells)), len(cells))
            if (strays := np.flatnonzero(is_stray)).size:
                reach = min(STRAY_REACH * self.reach, self.pivots.shape[0])
                wider, _ = self.space.nearest_cells(self.pivots, batch[strays], reach)
                near = near + self._marked(wider, strays, len(cells))
        roles = np.where(is_stray[:, None], STRAY, QUERY)
        is_far = scipy.sparse.csr_matrix(distances[:, :1] > FAR * usual)
        everywhere = is_far @ scipy.sparse.csr_matrix(np.ones((1, self.shards), bool))
        return (near @ self.shards_of_cell + everywhere).multiply(roles.astype(np.uint8))

    def _marked(self, cells: Array, rows: Array, height: int) -> Any:
        """A sparse matrix with a column for each cell, that marks cells[i] in row rows[i]."""
        places = np.repeat(rows, cells.shape[1]), cells.ravel()
        shape = height, self.pivots.shape[0]
        return scipy.sparse.csr_matrix((np.ones(cells.size, bool), places), shape)


def _with_role(piece: Piece | None, role: int) -> Piece | None:
    if not piece or not (kept := (piece.roles & role) > 0).any():
        return None
    return piece if kept.all() else Piece(*(field[kept] for field in piece))


def _joined(parts: Sequence[ByRow | None]) -> ByRow:
    present = [part for part in parts if part]
    return type(present[0])(*map(stacked, zip(*present, strict=True)))
