"""PCA of a Dask array too wide for a covariance matrix.

The core's eigensolver runs here, and each product ZᵀZ V that it asks for is one pass over the
blocks. Z is the data, centred, scaled and weighted.
"""

from operator import add
from types import SimpleNamespace
from typing import Any, NamedTuple

import dask
import numpy as np

from .. import _core
from .._arrays import Array, Data, Rows, as_rows, densify, float_type, is_sparse, to_core
from .._pca import PCA
from ._blocks import Block, merge_in_tree, naming_rows, shared

# Rows are widened to double this many cells at a time.
STRIP_CELLS = 2**22
# An eigenvalue below this share of the largest is rounding error.
NULL_SHARE = 1e-13


class Columns(NamedTuple):
    weight: float
    mean: Array
    #: √Σ w (x - mean)²
    spread: Array


def fit_by_products(
    model: PCA, X: Data, blocks: list[Block], weights: Array, context: _core.Context
) -> None:
    (n, d), options = X.shape, model._options()
    count = options.n_components or 0
    by_block = [(block, weights[block.span]) for block in blocks]
    total, mean, spread = merge_in_tree(
        [dask.delayed(describe)(block.rows, block.first, w) for block, w in by_block], merge_columns
    )
    rows = np.count_nonzero(weights) if weights.size else n
    freedom = total - min(1, weights @ weights / total if weights.size else 1) * (rows > 1)
    scale = np.where(spread > 0, spread / freedom**0.5, 1) if options.scale else np.ones(d)
    unit = (spread / scale).max() or 1  # Z's longest column gets length 1, whatever the units.
    factor = np.where(spread > 0, 1 / (unit * scale), 0)

    def gram_times(vectors: Array) -> Array:
        operands = shared((mean, factor, vectors))
        products = [dask.delayed(block_product)(block.rows, w, operands) for block, w in by_block]
        return np.asarray(merge_in_tree(products, add))

    solver = options.solver
    solver.tolerance = 1e-12
    values, vectors, convergence = _core.top_eigenpairs_of_operator(
        d, gram_times, count, solver, context
    )
    real = values > NULL_SHARE * max(values[0], 0)
    values, trace = np.where(real, values, 0), np.square(spread * factor).sum()
    others = min(rows, d) - count
    left = max(0, trace - values.sum()) / others if others > 0 and real.all() else 0
    fitted: Any = SimpleNamespace(
        mean=mean,
        scale=scale,
        components=vectors.T * real[:, None] * (spread > 0),
        deviations=unit * np.sqrt(values / freedom),
        explained_ratio=values / (trace or 1),
        noise_deviation=float(unit * np.sqrt(left / freedom)),
        degrees_of_freedom=freedom,
        convergence=convergence,
    )
    model._adopt(fitted, float_type(X), n)
    model._moments = None


def strips(rows: Rows, weights: Array) -> Any:
    """A few rows at a time with their weights, leaving out those of weight 0."""
    weights = weights if weights.size else np.ones(rows.shape[0])
    kept, step = np.flatnonzero(weights), max(1, STRIP_CELLS // rows.shape[1])
    for first in range(0, len(kept), step):
        strip = kept[first : first + step]
        yield densify(rows[strip]).astype(np.float64, copy=False), weights[strip]


def describe(block: Data, first: int, weights: Array) -> Columns:
    with naming_rows(lambda row: first + row):
        rows = as_rows(block)
        _core.require_finite(to_core(rows), "X", _core.Context(1, None))
    total = None
    for strip, w in strips(rows, weights):
        # About the first row, so that an offset costs nothing and a constant column is exact.
        mean = strip[0] + w @ (strip - strip[0]) / w.sum()
        strip -= mean
        reach = np.abs(strip).max(axis=0)
        spread = reach * np.sqrt(w @ np.square(strip / np.where(reach > 0, reach, 1)))
        part = Columns(w.sum(), mean, spread)
        total = merge_columns(total, part) if total else part
    assert total
    return total


def merge_columns(a: Columns, b: Columns) -> Columns:
    """Chan, Golub and LeVeque (1979)."""
    weight, step = a.weight + b.weight, b.mean - a.mean
    between = np.sqrt(a.weight * b.weight / weight) * step
    spread = np.hypot(np.hypot(a.spread, b.spread), between)
    return Columns(weight, a.mean + b.weight / weight * step, spread)


def block_product(block: Data, weights: Array, operands: tuple[Array, Array, Array]) -> Array:
    (mean, factor, vectors), rows = operands, as_rows(block)
    directions = factor[:, None] * vectors
    if is_sparse(rows):  # Centring would fill it in.
        scores = rows @ directions - mean @ directions
        scores *= weights[:, None] if weights.size else 1
        product = rows.T @ scores - np.outer(mean, scores.sum(axis=0))
    else:
        product = np.zeros_like(vectors)
        for strip, w in strips(rows, weights):
            strip -= mean
            product += strip.T @ (w[:, None] * (strip @ directions))
    return np.asarray(factor[:, None] * product)
