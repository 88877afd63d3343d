"""The input of a stress fit or score: dissimilarities with gaps, pair weights and a criterion."""

import numpy as np
import scipy.sparse

from .. import _core
from .._base.errors import Column, InputError, Option, Row, naming_input
from .._base.parameters import choice, refusal
from .._data.arrays import Array, Data, Rows, as_rows, csr_to_core, densify, is_sparse
from .._data.condensed import condensed_at
from .source import Source


def criterion_of(
    loss: str, level: str, ties: str, spline: tuple[int, int] | None = None
) -> _core.Criterion:
    """`spline` is a degree and a number of knots."""
    return _core.Criterion(
        _core.Loss[choice("loss", loss, _core.Loss.__members__)],
        _core.Level[choice("level", level, _core.Level.__members__)],
        _core.Ties[choice("ties", ties, _core.Ties.__members__)],
        _core.Spline(*spline) if spline else _core.Spline(),
    )


def read_weights(weights: Data, points: int) -> Rows:
    """None, or a square, condensed or sparse matrix with a weight for each pair of points."""
    if weights is None:
        return None
    if not is_sparse(weights) and np.ndim(weights) == 0:
        raise refusal("weights", "a matrix with one weight per pair", weights)
    rows = as_rows(weights, "weights", condensed=True, missing_allowed=True)
    if rows.shape not in [(points, points), (points * (points - 1) // 2,)]:
        raise InputError(
            Option("weights"),
            f" has shape {rows.shape}. Give one weight for each pair of the {points} "
            "points, as a square or condensed matrix.",
        )
    return rows.toarray() if is_sparse(rows) and rows.ndim == 1 else rows


def known_pairs(
    source: Source, rows: Rows, weights: Rows, context: _core.Context, keep: bool = False
) -> _core.KnownPairs:
    """With `keep`, distances that are computed on demand are kept for many passes."""
    if source.lists_pairs:
        return sparse_pairs(rows, weights, context)
    return dense_pairs(source.among(rows, context), weights, context, keep)


def dense_pairs(
    D: _core.Pairwise, weights: Rows, context: _core.Context, keep: bool
) -> _core.KnownPairs:
    """`weights` comes from `read_weights`."""
    if weights is None:
        return _core.KnownPairs(D, None, keep, context)
    if is_sparse(weights):
        weights = densify(_mirrored(weights))
    if weights.ndim == 2 and not np.isfinite(weights.diagonal()).all():
        # The diagonal plays no part, and 1 / D is infinite there.
        weights = weights.copy()
        np.fill_diagonal(weights, 0)
    with naming_input(Option("weights")):
        checked = _core.precomputed(
            weights, distances=False, symmetric=True, missing_allowed=True, context=context
        )
    return _core.KnownPairs(D, checked, keep, context)


def sparse_pairs(D: Rows, weights: Rows, context: _core.Context) -> _core.KnownPairs:
    """The stored entries of D are the known pairs, zeros included."""
    each = None
    if weights is not None and D.shape[0] == D.shape[1]:
        values = _weights_at(
            weights, np.repeat(np.arange(D.shape[0]), np.diff(D.indptr)), D.indices
        )
        each = sparse_to_core(scipy.sparse.csr_matrix((values, D.indices, D.indptr), D.shape))
    return _core.KnownPairs(sparse_to_core(D), each, D.dtype == np.float32, context)


def sparse_to_core(D: Rows) -> _core.Csr:
    return csr_to_core(D.astype(np.float64, copy=False))


def _mirrored(weights: Rows) -> Rows:
    """Like sparse dissimilarities, sparse weights may give a pair in either triangle."""
    return weights + (weights.T - weights.T.multiply(weights != 0))


def _weights_at(weights: Rows, rows: Array, columns: Array) -> Array:
    if weights.ndim == 1:
        return condensed_at(weights, rows, columns)
    if is_sparse(weights):
        weights = _mirrored(weights).tocsr()
    here, there = (np.asarray(weights[at]).ravel() for at in [(rows, columns), (columns, rows)])
    differ = ~np.isclose(here, there, rtol=1e-5, atol=0, equal_nan=True)
    if differ.any():
        at = differ.argmax()
        raise InputError(
            Option("weights"),
            *(" must be symmetric, but row ", Row(rows[at]), ", column ", Column(columns[at])),
            f" is {here[at]} and its mirror image is {there[at]}. "
            "Average the two with (W + W.T) / 2.",
        )
    return here
