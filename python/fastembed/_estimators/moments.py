"""PCA of rows that come in blocks. What is summed travels between processes as plain tuples."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from operator import add
from typing import Any, TypeAlias, TypeVar

import numpy as np

from .. import _core
from .._base.fields import NUMBER, Record
from .._base.running import one_thread
from .._data.arrays import Array, Rows, is_sparse, to_core
from .._data.blocks import LocalBlocks, RowBlocks, Summarise

T = TypeVar("T")
#: The parts of MOMENTS, and then the rows that add to its correlations.
State: TypeAlias = Any

#: The correlation matrix has d rows or none.
MOMENTS = Record(
    rows=int,
    weight=NUMBER,
    squared_weight=NUMBER,
    mean="d",
    spread="d",
    correlation="cd",
    epsilon=NUMBER,
)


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


def columns_of(blocks: RowBlocks, weights: Array) -> _core.Columns:
    return _core.Columns(blocks.reduce(_block_columns, _merge_columns, weights))


def height_of(state: State) -> int:
    return 1 + len(MOMENTS.of(state).correlation) + len(state[-1])


def moments_of(blocks: RowBlocks, weights: Array) -> State:
    """In one pass."""
    context = blocks.context if isinstance(blocks, LocalBlocks) else None
    return blocks.reduce(_block_moments, partial(_merge_moments, context), weights)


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


def _block_moments(rows: Rows, weights: Array, context: _core.Context) -> State:
    return _core.moments_of(to_core(rows), weights, context)


def _merge_moments(context: _core.Context | None, a: State, b: State) -> State:
    return _core.merge_moments([a, b], context or one_thread())


def _block_columns(rows: Rows, weights: Array, context: _core.Context) -> Any:
    return _core.describe_columns(to_core(rows), weights, context).state()


def _merge_columns(a: Any, b: Any) -> Any:
    return _core.Columns(a).merge(_core.Columns(b)).state()


def _block_product(
    mean: Array, factor: Array, vectors: Array, rows: Rows, weights: Array, context: _core.Context
) -> Array:
    return _core.scatter_times(to_core(rows), weights, mean, factor, vectors, context)
