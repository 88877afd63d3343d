"""Signs that one kind of input was taken for another."""

import numpy as np

from .. import _core
from .._base.errors import InputError, Option
from .._base.running import running
from .._base.warning import warn
from .._data.arrays import Array, Rows
from .._data.condensed import columns_at

# Among fewer rows, random affinities can look like distances by chance.
LEAST_PROBED_ROWS = 20
MOST_PROBED_ROWS = 200
# Distances are 0 only between copies, while half the cells of a bipartite graph are.
LEAST_FILLED_SHARE = 0.75
# Distances with any structure give about -0.9, and affinities 0 or more, up to noise.
DISTANCE_CORRELATION = -0.5


def warn_if_connectivity(graph: Rows) -> None:
    if graph.nnz and graph.data.min() == graph.data.max() == 1:
        warn(
            "Every distance in this graph is 1, so no neighbour is nearer than another. "
            'Build it with mode="distance", or pass it with ',
            Option("metric", "affinities"),
            ".",
        )


def warn_if_distances(affinities: Rows) -> None:
    if looks_like_distances(affinities):
        warn(
            "These affinities look like distances: the diagonal is 0, and the more alike two rows "
            "are, the smaller is their value. The map then joins the rows that are furthest apart. "
            "For distances, use ",
            Option("metric", "precomputed"),
            ".",
        )


def probed_block(matrix: Rows) -> Array:
    """The square of a sample of the points."""
    n = matrix.shape[0]
    chosen = np.array(_core.choose_landmarks(n, min(n, MOST_PROBED_ROWS), 0))
    return columns_at(matrix, chosen, chosen)


def is_distance_matrix(rows: Rows) -> bool:
    """Whether a sample of a table passes as precomputed distances."""
    # Two rows of features can do so by chance.
    if rows.shape[0] != rows.shape[1] or rows.shape[0] < 3:
        return False
    block = probed_block(rows)
    # So does a graph's adjacency matrix, whose rows are fair features, but it is mostly zeros.
    if np.count_nonzero(block) <= (block.size - len(block)) / 2:
        return False
    try:
        with running(1) as context:
            _core.precomputed(
                block, distances=True, symmetric=True, missing_allowed=True, context=context
            )
    except InputError:
        return False
    return True


def looks_like_distances(matrix: Rows) -> bool:
    """Whether, on a sample, cell (i, j) falls as rows i and j of the matrix grow more alike."""
    if matrix.shape[0] < LEAST_PROBED_ROWS:
        return False
    block = probed_block(matrix).astype(np.float64)
    n, pairs = len(block), ~np.eye(len(block), dtype=bool)
    # The distances of some libraries have rounding errors on the diagonal.
    hollow = block.diagonal().max() <= 1e-6 * block.max()
    if not hollow or np.mean(block[pairs] > 0) < LEAST_FILLED_SHARE:
        return False
    block /= block.max()
    # Neither the zero diagonal nor the size of a whole row or column may count as likeness.
    np.fill_diagonal(block, block.sum(axis=1) / (n - 1))
    block -= block.mean(axis=0)
    block -= block.mean(axis=1, keepdims=True)
    np.fill_diagonal(block, 0)
    values, likeness = block[pairs], (block @ block.T)[pairs]
    norms = np.linalg.norm(values) * np.linalg.norm(likeness)
    return bool(values @ likeness < DISTANCE_CORRELATION * norms)
