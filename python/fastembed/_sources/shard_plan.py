"""Cuts a table into shards of nearby rows, and measures how many of them a query must visit."""

from dataclasses import dataclass
from functools import partial
from math import ceil
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import scipy.sparse

from .. import _core
from .._base.errors import renumbering_rows
from .._data.arrays import Array, Data, Rows
from .shard_search import Lists, ShardSearch, Space, merged

if TYPE_CHECKING:
    from .._data.dask_blocks import DaskBlocks

# Small cells follow a shard's border closely, and give a map a fine enough start.
LEAST_CELLS, CELLS_PER_SHARD = 1024, 16
#: The rows whose true neighbours are found, to set the reach and to measure the recall.
PROBES = 400
#: The members of a group without a pivot of its own can fall in different cells.
LEAST_REACH = 4
#: A row starts in a map at the mean of this many pivots.
START_CELLS = 3
#: About this many rows of each cell show which other cells it borders on.
BORDER_ROWS = 256
#: This many steps of diffusion give nearly as short a cut as the graph's Fiedler vector does.
DIFFUSION_STEPS = 200
#: The shares of the allowed misses that the routing may lose, and that the shards' indexes are
#: asked for. An index loses at most 0.7 of its share, and the rest covers the probes' error.
ROUTING_MISSES, INDEX_MISSES = 0.35, 0.8
#: The other rows lie furthest from the pivots, and are searched with more care.
USUAL_SHARE = 0.98
#: The pivots around a cell are as far apart as this many of them reach.
SPACING_PIVOTS = 8


class Sample(NamedTuple):
    numbers: Array
    rows: Rows


@dataclass(frozen=True)
class ShardPlan:
    search: ShardSearch
    #: The most rows that a shard may hold.
    shard_rows: int
    #: -1 for a row that is not searched.
    shard_of_row: Array
    #: The mean number of shards that a query visits.
    visits: float
    #: Each row's nearest cells.
    cells: Array
    #: Each cell's place in an order that keeps near ones together.
    places: Array
    #: The probes' true neighbours, of which each is its own first.
    truth: Lists

    def order_of(self, rows: Array) -> Array:
        """Positions in `rows`, with those of near rows together."""
        # Within a cell, rows that lean towards the same other cells share most neighbours.
        return np.lexsort(self.places[self.cells[rows]].T[::-1]).astype(np.int32)


def plan_shards(
    blocks: "DaskBlocks",
    space: Space,
    members: Array,
    shard_rows: int,
    k: int,
    recall: float,
    seed: int,
    context: _core.Context,
) -> ShardPlan:
    """For the k nearest of the rows in `members`. It takes two passes over the table."""
    n, shards = blocks.shape[0], ceil(len(members) / shard_rows)
    pivots, probes = _draw(blocks, space, members, max(LEAST_CELLS, CELLS_PER_SHARD * shards), seed)
    numbers = np.full(n, -1, np.int32)
    numbers[members] = members
    surveys = blocks.each(partial(_survey, space, pivots.rows, probes.rows, k), numbers)
    cells = np.concatenate([near for near, _ in surveys])
    found = [lists for _, lists in surveys if lists]
    truth = Lists(probes.numbers, *merged(found, 0, len(probes.numbers), k))

    count, homes = len(pivots.numbers), cells[members, 0]
    sizes = np.bincount(homes, minlength=count)
    borders = _borders(cells[members[:: ceil(len(members) / count / BORDER_ROWS)]], count)
    order = _bisected(space.points(pivots.rows), borders, np.arange(count), sizes, shards, context)
    places = np.argsort(order).astype(cells.dtype)
    # Shards are equally large, so a crowded cell spans several.
    shard_of_row = np.full(n, -1, np.min_scalar_type(-shards))
    in_order = members[np.argsort(places[homes], kind="stable")]
    shard_of_row[in_order] = np.arange(len(members)) * shards // len(members)
    # A cell is empty where its pivot ties with another, and then leads to the pivot's own shard.
    pairs = np.r_[homes, np.arange(count)], shard_of_row[np.r_[members, pivots.numbers]]
    shards_of_cell = scipy.sparse.csr_matrix((np.ones(len(pairs[0]), bool), pairs), (count, shards))

    allowed = ROUTING_MISSES * (1 - recall)
    nearest, distances = space.nearest_cells(pivots.rows, probes.rows, count)
    entries = _entry_ranks(nearest, shards_of_cell)
    needed = np.take_along_axis(entries, shard_of_row[truth.indices], axis=1)
    reach = int(np.quantile(needed, 1 - allowed, method="higher")) + 1 if allowed else count
    reach = min(max(reach, LEAST_REACH), count)
    usual = _usual_distances(space, pivots.rows, nearest[:, 0], distances[:, 0])
    in_shard = 1 - INDEX_MISSES * (1 - recall)
    search = ShardSearch(
        space, pivots.rows, shards_of_cell, shards, reach, usual, k, in_shard, seed, n
    )
    visits = float(np.mean(np.sum(entries < reach, axis=1)))
    return ShardPlan(search, shard_rows, shard_of_row, visits, cells, places, truth)


def _draw(
    blocks: "DaskBlocks", space: Space, members: Array, pivots: int, seed: int
) -> tuple[Sample, Sample]:
    """Random rows as pivots, and others as probes, since a pivot lies at the heart of its cell."""
    count = min(pivots + PROBES, len(members))
    chosen = members[_core.choose_landmarks(len(members), count, seed)].astype(np.int32)
    sample = blocks.take(chosen)
    with renumbering_rows(chosen.item):
        rows = space.read(sample)
        space.nearest(rows[:1], rows, 1)  # Refuses bad cells while their rows can be named.
    shuffled = np.random.default_rng(seed).permutation(count)
    probing = max(1, count * PROBES // (pivots + PROBES))
    as_probes, as_pivots = np.sort(shuffled[:probing]), np.sort(shuffled[min(probing, count - 1) :])
    return Sample(chosen[as_pivots], rows[as_pivots]), Sample(chosen[as_probes], rows[as_probes])


def _survey(
    space: Space, pivots: Rows, probes: Rows, k: int, block: Data, numbers: Array, context: object
) -> tuple[Array, Lists | None]:
    """The nearest cells of a block's rows, and the probes' nearest among its members."""
    rows, count = space.read(block), pivots.shape[0]
    cells, _ = space.nearest_cells(pivots, rows, min(START_CELLS, count))
    cells = cells.astype(np.min_scalar_type(count))
    if not (kept := numbers >= 0).any():
        return cells, None
    indices, distances = space.nearest(rows if kept.all() else rows[kept], probes, k)
    return cells, Lists(np.arange(len(indices), dtype=np.int32), numbers[kept][indices], distances)


def _usual_distances(space: Space, pivots: Rows, homes: Array, distances: Array) -> Array:
    """For each cell, how far its usual rows lie from the pivot, given the probes' cells and theirs.

    One limit for all would be set by the loosest rows, and hide a group far from the denser ones.
    """
    anywhere = np.quantile(distances, USUAL_SHARE, method="lower")
    _, between = space.nearest_cells(pivots, pivots, min(SPACING_PIVOTS, pivots.shape[0]))
    spacing = between[:, -1].astype(float)
    spacing[spacing == 0] = np.nan  # Copies show no spacing.
    shares = distances / spacing[homes]
    if not (shares := shares[shares > 0]).size:
        return np.full(len(spacing), anywhere)
    nearby = np.quantile(shares, USUAL_SHARE, method="lower") * spacing
    return np.asarray(np.fmin(anywhere, nearby))


def _borders(nearest_cells: Array, count: int) -> scipy.sparse.csr_matrix:
    """For each pair of cells, how many of these rows lie in one and near the other."""
    others = nearest_cells[:, 1:]
    pairs = np.repeat(nearest_cells[:, 0], others.shape[1]), others.ravel()
    one_way = scipy.sparse.csr_matrix((np.ones(others.size), pairs), (count, count))
    return one_way + one_way.T


def _diffused(values: Array, borders: scipy.sparse.csr_matrix) -> Array:
    """Values for the cells, evened out until they change most where few rows lie at a border."""
    rates = 1 / (1 + 2 * (degrees := borders @ np.ones(len(values))))
    for _ in range(DIFFUSION_STEPS):
        values = values + rates * (borders @ values - degrees * values)
        values -= values.mean()
    return values


def _bisected(
    pivots: _core.Points,
    borders: scipy.sparse.csr_matrix,
    cells: Array,
    sizes: Array,
    shards: int,
    context: _core.Context,
) -> Array:
    """The cells, halved again and again where the cut parts few rows from their neighbours."""
    if len(cells) <= 2:
        return cells
    axis = _core.broad_axes(pivots.subset(cells.tolist()), 1, 0, context).sum(axis=1)
    if shards == 1:
        return cells[np.argsort(axis, kind="stable")]
    cells = cells[np.argsort(_diffused(axis, borders[cells][:, cells]), kind="stable")]
    left, totals = shards // 2, np.cumsum(sizes[cells])
    cut = np.clip(np.searchsorted(totals, totals[-1] * left / shards) + 1, 1, len(cells) - 1)
    halves = (cells[:cut], left), (cells[cut:], shards - left)
    return np.concatenate(
        [_bisected(pivots, borders, half, sizes, parts, context) for half, parts in halves]
    )


def _entry_ranks(nearest_cells: Array, shards_of_cell: scipy.sparse.csr_matrix) -> Array:
    """For each probe and shard, how many cells are nearer than the first that leads there."""
    by_shard, ranks = shards_of_cell.tocsc(), np.argsort(nearest_cells, axis=1)
    return np.minimum.reduceat(ranks[:, by_shard.indices], by_shard.indptr[:-1], axis=1)
