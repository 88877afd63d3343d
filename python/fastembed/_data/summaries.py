"""The means, spreads and correlations of rows that come in blocks, each in one pass.

What is summed travels between processes as plain tuples.
"""

from functools import partial
from typing import Any, TypeAlias

from .. import _core
from .._base.fields import NUMBER, Record
from .._base.running import one_thread
from .arrays import Array, Rows, to_core
from .blocks import LocalBlocks, RowBlocks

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


def columns_of(blocks: RowBlocks, weights: Array) -> _core.Columns:
    return _core.Columns(blocks.reduce(_block_columns, _merge_columns, weights))


def moments_of(blocks: RowBlocks, weights: Array) -> State:
    context = blocks.context if isinstance(blocks, LocalBlocks) else None
    return blocks.reduce(_block_moments, partial(_merge_moments, context), weights)


def correlation_of(state: State) -> Array:
    held, rows = MOMENTS.of(state).correlation, state[-1]
    correlation: Array = rows.T @ rows + (held if len(held) else 0)
    return correlation


def _block_moments(rows: Rows, weights: Array, context: _core.Context) -> State:
    return _core.moments_of(to_core(rows), weights, context)


def _merge_moments(context: _core.Context | None, a: State, b: State) -> State:
    return _core.merge_moments([a, b], context or one_thread())


def _block_columns(rows: Rows, weights: Array, context: _core.Context) -> Any:
    return _core.describe_columns(to_core(rows), weights, context).state()


def _merge_columns(a: Any, b: Any) -> Any:
    return _core.Columns(a).merge(_core.Columns(b)).state()
