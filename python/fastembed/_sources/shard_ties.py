"""Draws at random among the rows that tie for the last places in a row's list.

A shard answers in row order, and the first shard wins a merge. So the first rows would be in
everyone's lists, and a map would show a dense core that is not in the data.
"""

from collections.abc import Callable, Sequence

import numpy as np

from .._data.arrays import Array

#: Ties are drawn again where this many lists end in the same row.
LEAST_CROWD = 16
#: Each crowd costs a scan of the shard, so only the largest are drawn again.
MOST_CROWDS = 256
#: This many lists draw from one random pool, which has as many rows to spare.
BATCH = 128


def redraw_in_shard(
    indices: Array,
    distances: Array,
    between: Callable[[Array, Array | slice], Array],
    random: np.random.Generator,
) -> Array:
    """For each list, about what share it holds of the shard's rows that tie for its last place.

    `between(queries, members)` gives the distances of the rows at those positions.
    """
    k, shares = indices.shape[1], np.ones(len(indices), np.float32)
    tied = np.flatnonzero(distances[:, -1] == distances[:, max(k - 2, 0)])
    tied = random.permutation(tied[np.isfinite(distances[tied, -1])])
    tied = tied[np.argsort(indices[tied, -1], kind="stable")]
    _, starts, sizes = np.unique(indices[tied, -1], return_index=True, return_counts=True)
    largest = np.argsort(-sizes, kind="stable")[:MOST_CROWDS]
    crowded = largest[sizes[largest] >= LEAST_CROWD]
    for start, size in zip(starts[crowded], sizes[crowded], strict=True):
        crowd = tied[start : start + size]
        # What ties for one of the crowd is likely to tie for the others.
        equals = np.flatnonzero(_ties(between(crowd[:1], slice(None)), distances[crowd[:1]]))
        if len(equals) < 2:
            continue
        for rows in np.array_split(crowd, 1 + size // BATCH):
            pool = np.sort(random.choice(equals, min(len(equals), BATCH + k), replace=False))
            lists, last = indices[rows], distances[rows] == distances[rows, -1:]
            free = _ties(between(rows, pool), distances[rows])
            # A nearer neighbour can tie within rounding, and must not be listed twice.
            at = np.searchsorted(pool, lists).clip(max=len(pool) - 1)
            nearer = (pool[at] == lists) & ~last
            free[nearer.nonzero()[0], at[nearer]] = False
            places, choices = last.sum(axis=1), free.sum(axis=1)
            shares[rows] = places / np.maximum(places, choices * len(equals) / len(pool))
            last &= (choices >= places)[:, None]
            asking, offered = free.nonzero()
            _fill(lists, last, asking, pool[offered], random.random(len(asking)))
            indices[rows] = lists
    return shares


def redraw_across_shards(
    indices: Array,
    distances: Array,
    offers: Sequence[tuple[Array, Array, Array, Array]],
    random: np.random.Generator,
) -> None:
    """The lists were merged from these offers, each of rows, neighbours, distances and shares."""
    last = distances == distances[:, -1:]
    asking, offered, scales = [], [], []
    for rows, neighbors, at, shares in offers:
        ties = at == distances[rows, -1:]
        counts = ties.sum(axis=1)
        asking.append(np.repeat(rows, counts))
        scales.append(np.repeat(np.where(ties[:, -1], shares, 1), counts))
        offered.append(neighbors[ties])
    rows = np.concatenate(asking)
    last &= (np.bincount(rows, minlength=len(last)) > last.sum(axis=1))[:, None]
    kept = last[rows, -1]
    # An offer stands for the lowest lots of all that tie in its shard. Otherwise the few rows of a
    # group that spill into another shard would fill half of the group's lists.
    lots = random.random(kept.sum()) * np.concatenate(scales)[kept]
    _fill(indices, last, rows[kept], np.concatenate(offered)[kept], lots)


def _ties(candidates: Array, distances: Array) -> Array:
    """Which are as far as the last of their list. The search rounds in its own way."""
    last = distances[:, -1:]
    return np.asarray(abs(candidates - last) <= 8 * np.finfo(last.dtype).eps * last)


def _fill(lists: Array, places: Array, rows: Array, offered: Array, lots: Array) -> None:
    """Fill each list's marked places with its offers of the lowest lots. There must be enough."""
    order = np.argsort(rows + lots / 2)
    rows = rows[order]
    counts = np.bincount(rows, minlength=len(lists))
    ranks = np.arange(len(rows)) - (counts.cumsum() - counts)[rows]
    lists[places] = offered[order[ranks < places.sum(axis=1)[rows]]]
