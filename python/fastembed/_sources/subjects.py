"""Several subjects' dissimilarities between the same points."""

from collections.abc import Mapping
from numbers import Real

import numpy as np

from .. import _core
from .._base.errors import InputError, Option, naming_input
from .._base.parameters import refusal
from .._data.arrays import Data, float_type, is_sparse
from .._data.condensed import count_points
from .._data.containers import loaded
from .._data.frames import is_frame, is_labelled, row_labels
from .._data.labels import Alignment, listed
from .known_pairs import known_pairs, read_weights
from .precomputed import Distances


class Subjects:
    """The matrices, in the order of the first that names its points."""

    def __init__(self, X: Data, aligned: Alignment) -> None:
        if _is_one_matrix(X):
            raise InputError(
                "X is one matrix, but there must be one for each subject. Pass a list of them, or "
                "use MDS."
            )
        self.names, matrices = _split(X, "X")
        if len(matrices) < 2:
            raise InputError(
                f"Individual differences need at least 2 subjects, but X has {len(matrices)}. "
                "Use MDS for one matrix."
            )
        self._aligned, self._sources, self._rows = aligned, [], []
        for s, matrix in enumerate(matrices):
            matrix = aligned.pairs(matrix, self._title(s))
            with naming_input(self._title(s)):
                self._sources.append(Distances(missing_allowed=True).matching(matrix))
                self._rows.append(self._sources[s].read(matrix))
                self._sources[s].warn_if_mistaken(self._rows[s])
                if (n := count_points(self._rows[s])) != count_points(self._rows[0]):
                    raise InputError(
                        f"There are {n} points, but the first subject has "
                        f"{count_points(self._rows[0])}. Give all the same points, with NaN for "
                        "the pairs that a subject did not judge."
                    )
        self.points = count_points(self._rows[0])
        self.dtype = np.result_type(*map(float_type, self._rows))

    def pairs(self, weights: Data, context: _core.Context) -> list[_core.KnownPairs]:
        """`weights` is None, one matrix for all subjects, or a matrix or a number for each."""
        found = []
        for s, own in enumerate(self._each(weights)):
            own = self._aligned.pairs(own, "weights")
            if isinstance(own, Real):
                own = np.full(self.points * (self.points - 1) // 2, own)
            with naming_input(self._title(s)):
                own = read_weights(own, self.points)
                found.append(known_pairs(self._sources[s], self._rows[s], own, context))
        return found

    def _each(self, weights: Data) -> list[Data]:
        n, count = self.points, len(self._rows)
        if weights is None or _shape_of(weights) in [(n, n), (n * (n - 1) // 2,)]:
            return [weights] * count
        names, each = _split(weights, "weights")
        if names is not None and self.names is not None and names != self.names:
            if strangers := [*(set(names) ^ set(self.names))]:
                raise InputError(
                    "The subjects of X and ",
                    Option("weights"),
                    f" are matched by name, but only one of them has {listed(strangers)}.",
                )
            return [each[names.index(name)] for name in self.names]
        if len(each) != count:
            raise InputError(
                Option("weights"),
                f" has {len(each)} entries. Give one matrix of pair weights for all subjects, or "
                f"one for each of the {count}.",
            )
        return each

    def _title(self, s: int) -> str:
        return f"subject {s if self.names is None else repr(self.names[s])}"


def _split(X: Data, what: str) -> tuple[list[object] | None, list[Data]]:
    """The names of the subjects, if they have any, and their matrices."""
    if isinstance(X, Mapping):
        return list(X), list(X.values())
    if is_labelled(X) and X.ndim == 1:
        return row_labels(X), list(X)
    if is_frame(X):
        return row_labels(X) if is_labelled(X) else None, list(np.asarray(X))
    try:
        return None, list(loaded(X))
    except TypeError:
        raise refusal(what, "a sequence with a matrix for each subject", X) from None


def _shape_of(X: Data) -> tuple[int, ...] | None:
    """Read from the first entry at each depth, since a list may hold matrices of any kinds."""
    if isinstance(X, Mapping):
        return None
    if isinstance(X, list | tuple):
        inner = _shape_of(X[0]) if X else ()
        return None if inner is None else (len(X), *inner)
    return tuple(np.shape(X))


def _is_one_matrix(X: Data) -> bool:
    """A square table may hold a condensed row for each subject, unless its diagonal is 0."""
    shape = _shape_of(X) or ()
    if is_sparse(X) or len(shape) == 1:
        return shape != (0,)
    return (
        len(shape) == 2
        and shape[0] == shape[1]
        and all(np.asarray(row, object)[i] == 0 for i, row in enumerate(_split(X, "X")[1]))
    )
