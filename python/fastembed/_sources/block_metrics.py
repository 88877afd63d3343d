"""What a metric takes from the data, over all the rows of a Dask array.

A sample would not do: a column that marks a rare group is constant in it.
"""

from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from .._base.errors import renumbering_rows
from .._base.fittable import is_fitted
from .._base.parameters import keywords
from .._data.arrays import Array, Data, is_sparse
from .metrics import MetricLike, fit_metric
from .per_feature import PerFeature
from .spreads import lacks_spreads, spreads_of

if TYPE_CHECKING:
    from .._data.dask_blocks import DaskBlocks

#: For each column, some of its values and the numbers of their rows.
Cells = list[tuple[Array, Array]]


def fit_metric_to_blocks(
    metric: MetricLike, params: dict[str, Any] | None, blocks: "DaskBlocks"
) -> tuple[MetricLike, dict[str, Any]]:
    """A metric and parameters that leave nothing for `fit_metric` to learn. At most one pass."""
    params = keywords("metric_params", params)
    if lacks_spreads(metric, params):
        return metric, params | spreads_of(blocks, str(metric))
    if metric == "gower" or (isinstance(metric, PerFeature) and not is_fitted(metric)):
        chosen = _telling_rows(metric, params, blocks)
        rows = blocks.take(chosen)
        with renumbering_rows(chosen.item):
            return fit_metric(metric, params, rows)
    return metric, params


def _telling_rows(metric: MetricLike, params: dict[str, Any], blocks: "DaskBlocks") -> Array:
    """Rows that hold the ends of every range, and every level of every category."""
    trial: Any = fit_metric(metric, params, blocks.take(np.arange(1)))[0]
    discrete = trial.discrete_columns()
    numbers = np.arange(blocks.shape[0], dtype=np.int32)
    parts = blocks.each(partial(_telling_cells, discrete), numbers)
    chosen = [numbers[:1]]
    for column, every in zip(zip(*parts, strict=True), discrete, strict=True):
        values, rows = map(np.concatenate, zip(*column, strict=True))
        chosen.append(rows[_telling(values, every)])
    return np.unique(np.concatenate(chosen))


def _telling_cells(discrete: list[bool], block: Data, numbers: Array, _: object) -> Cells:
    columns = (block.toarray() if is_sparse(block) else block).T
    places = map(_telling, columns, discrete)
    return [(column[at], numbers[at]) for column, at in zip(columns, places, strict=True)]


def _telling(values: Array, every: bool) -> Array:
    """Where each distinct value first is, or only the least and the greatest."""
    known = np.flatnonzero(values == values)
    if every or not known.size:
        return known[np.unique(values[known], return_index=True)[1]]
    return known[[values[known].argmin(), values[known].argmax()]]
