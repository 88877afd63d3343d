"""Matching the rows of labelled inputs by name."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np

from .._base.errors import InputError
from .arrays import Array, Data
from .containers import is_annotated, row_index, with_labels
from .frames import is_labelled, make_index


class Alignment:
    """Puts the inputs of one call in one order: that of the first with a pandas index.

    Anything without an index is returned as it is, and so goes by position. So does pandas'
    default 0, 1, 2, ..., unless the other index holds the same numbers.

    With `fitted`, the `kept_names` of a model, the order is that of the model's rows.
    """

    def __init__(self, fitted: Array | None = None) -> None:
        self._fitted = fitted
        self._names: Any = None
        self._owner = ""

    def rows(self, values: Data, what: str) -> Data:
        """`values` has a row for each point. `what` is its name in an error."""
        values = with_labels(values)
        names = row_index(values)
        if names is None or (order := self._order(names, what)) is None:
            return values
        return values[order] if is_annotated(values) else values.iloc[order]

    def pairs(self, matrix: Data, what: str) -> Data:
        """`matrix` has a row and a column for each point, and either may carry the names."""
        matrix = with_labels(matrix)
        if not is_labelled(matrix) or matrix.shape != (len(matrix), len(matrix)):
            return matrix
        names, columns = matrix.index, matrix.columns
        # A matrix that was read from a file has numbers on its rows, but text on its columns.
        if (order := _positions(names.map(str), columns.map(str))) is not None:
            matrix = matrix if (np.diff(order) > 0).all() else matrix.iloc[:, order]
        elif _is_default(names):
            names = columns
        order = self._order(names, what)
        return matrix if order is None else matrix.iloc[order, order]

    def rows_or_pairs(self, X: Data, what: str, pairwise: bool) -> Data:
        """For an input that holds features or, if `pairwise`, the values between the points."""
        return self.pairs(X, what) if pairwise else self.rows(X, what)

    def kept_names(self) -> Array | None:
        """The names that set the order, if there are any, in a form that can be saved."""
        return None if self._names is None else _plain(self._names)

    def _order(self, names: Any, what: str) -> Array | None:
        """Where each point is among `names`, or None to leave them as they are."""
        if self._fitted is not None:
            names = make_index(_plain(names), names.name)
            if self._names is None:
                self._names, self._owner = make_index(self._fitted, None), "the fitted data"
        known = self._names
        if known is not None:
            if known.equals(names):
                return None
            if (order := _positions(known, names)) is not None:
                return order
            if not (_is_default(known) or _is_default(names)):
                raise _mismatch(known, self._owner, names, what)
        if known is None or _is_default(known):
            self._names, self._owner = names, what
        return None


def with_numbers(text: str) -> list[str | int]:
    """A key that sorts "day 2" before "day 10"."""
    pieces = re.split("([0-9]{1,18})", text)
    return [int(piece) if k % 2 else piece for k, piece in enumerate(pieces)]


def axis_names(count: int) -> list[str]:
    return [f"axis{k + 1}" for k in range(count)]


def listed(names: Sequence[object], most: int = 6) -> str:
    more = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(map(repr, names[:most])) + more


def saved_names(names: list[Any] | None) -> Array | None:
    """Whole numbers as they are, and any other names as text, so that they can be saved."""
    if names is None:
        return None
    whole = int | np.integer
    return np.array([int(n) if isinstance(n, whole) else str(n) for n in names], object)


def _plain(names: Any) -> Array:
    """Numbers and text as they are, and other names, such as dates and tuples, as text."""
    values = np.array(names.to_flat_index().infer_objects())
    if values.dtype.kind in "iuf" or names.inferred_type == "string":
        return values
    return np.array([str(name) for name in names], object)


def _is_default(names: Any) -> bool:
    counts = names.dtype.kind in "iu" and names.name is None and not names.hasnans
    return counts and np.array_equal(names, np.arange(len(names)))


def _positions(wanted: Any, names: Any) -> Array | None:
    """Where each wanted name is, if the two hold the same names once each."""
    if len(wanted) != len(names) or not (wanted.is_unique and names.is_unique):
        return None
    found: Array = names.to_flat_index().get_indexer(wanted.to_flat_index())
    return found if (found >= 0).all() else None


def _mismatch(known: Any, owner: str, names: Any, what: str) -> InputError:
    faults = []
    sides = [(known.to_flat_index(), owner), (names.to_flat_index(), what)]
    for (own, title), (other, _) in (sides, sides[::-1]):
        if alone := own[~own.astype(object).isin(other)].unique().tolist():
            faults.append(f"only {title} has {listed(alone)}")
        if repeated := own[own.duplicated()].unique().tolist():
            faults.append(f"{title} repeats {listed(repeated)}")
    return InputError(
        f"The rows of {owner} and {what} are matched by name, but {'; '.join(faults)}. "
        "Give both the same names, or match by position with .to_numpy()."
    )
