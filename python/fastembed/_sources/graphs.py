"""The caller's own graphs, in the forms that the core takes."""

import numpy as np
import scipy.sparse

from .. import _core
from .._base.errors import InputError, Option
from .._data.arrays import Data, Rows, as_rows, csr_to_core


def as_weights(affinities: Rows) -> _core.Csr:
    weights = scipy.sparse.csr_matrix(affinities, dtype=np.float64, copy=True)
    weights.eliminate_zeros()
    return csr_to_core(weights)


def graph_of_lists(lists: Data, name: str, n: int) -> _core.Points | None:
    """From (indices, distances, ...), each with a row for each of n points. -1 is no neighbour."""
    if lists is None or (isinstance(lists, tuple | list) and all(part is None for part in lists)):
        return None
    parts = [np.asarray(part) for part in lists[:2]] if isinstance(lists, tuple | list) else []
    shapes = [part.shape for part in parts]
    if len(parts) < 2 or shapes[0] != shapes[1] or shapes[0][:-1] != (n,):
        raise InputError(
            Option(name), f" must be (indices, distances), each with a row for each of {n} points."
        )
    indices, distances = parts
    if indices.dtype.kind not in "iu" or not -1 <= indices.min() <= indices.max() < n:
        raise InputError("The indices of ", Option(name), f" must be whole numbers below {n}.")
    known = (indices >= 0) & (distances != np.inf)
    offsets = np.r_[0, np.cumsum(known.sum(1))]
    graph = scipy.sparse.csr_matrix((distances[known], indices[known], offsets), (n, n))
    return _core.Points.of_graph(csr_to_core(as_rows(graph, name)))
