"""PCA of rows that come in blocks."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from operator import add
from typing import Any, TypeVar

import numpy as np

from .. import _core
from .._data.arrays import Array, Rows, is_sparse, to_core
from .._data.blocks import RowBlocks, Summarise
from .._data.summaries import MOMENTS, State, columns_of

T = TypeVar("T")

# Merging costs as much as d rows do, so summaries wait until they hold this many for each column.
WAITING_ROWS_PER_COLUMN = 4


@dataclass(frozen=True)
class Batches:
    """The moments of batches, of which the latest are not merged yet."""

    states: tuple[State, ...] = ()
    #: How many rows of d numbers they hold.
    height: int = 0

    def plus(self, state: State, context: _core.Context) -> "Batches":
        more = Batches((*self.states, state), self.height + height_of(state))
        d = state[-1].shape[1]
        _core.require_memory(
            24.0 * more.height * d,  # The rows are copied twice when they are merged.
            f"Keeping the moments of {d:,} columns",
            "IncrementalPCA keeps only the leading axes.",
        )
        if more.height <= WAITING_ROWS_PER_COLUMN * d:
            return more
        merged = _core.merge_moments(more.states, context)
        return Batches((merged,), height_of(merged))


class ClippedBlocks(RowBlocks):
    """The rows standardised and clipped, for reductions. Finding the bounds takes one pass."""

    def __init__(self, blocks: RowBlocks, weights: Array, clip: float) -> None:
        super().__init__(blocks.table)
        self.blocks = blocks
        epsilon = np.finfo(blocks.dtype).eps
        self.clipping = _core.clipping_of(columns_of(blocks, weights), epsilon, clip)

    def reduce(self, summarise: Summarise[T], merge: Callable[[T, T], T], weights: Array) -> T:
        return self.blocks.reduce(partial(_clip_first, self.clipping, summarise), merge, weights)


def height_of(state: State) -> int:
    return 1 + len(MOMENTS.of(state).correlation) + len(state[-1])


def pca_by_products(
    blocks: RowBlocks, weights: Array, options: _core.PcaOptions, context: _core.Context
) -> _core.PcaModel:
    """For rows too wide for moments. Each product ZᵀZ V that the eigensolver asks for is a pass.

    Z is the data, centred, scaled and weighted.
    """
    columns = columns_of(blocks, weights)
    mean = np.array(columns.mean)

    def product(factor: Array, vectors: Array) -> Array:
        return blocks.reduce(partial(_block_product, mean, factor, vectors), add, weights)

    return _core.pca_of_products(columns, np.finfo(blocks.dtype).eps, product, options, context)


def _clip_first(
    clipping: Any, summarise: Summarise[T], rows: Rows, weights: Array, context: _core.Context
) -> T:
    cells: Any = _core.clipped_cells(to_core(rows), clipping, context)
    if is_sparse(rows):
        cells = type(rows)((cells, rows.indices, rows.indptr), shape=rows.shape)
    return summarise(cells.reshape(rows.shape), weights, context)


def _block_product(
    mean: Array, factor: Array, vectors: Array, rows: Rows, weights: Array, context: _core.Context
) -> Array:
    return _core.scatter_times(to_core(rows), weights, mean, factor, vectors, context)
