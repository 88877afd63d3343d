"""Dissimilarities from similarities, correlations or counts."""

from numbers import Real
from typing import Any

import numpy as np

from . import _core
from ._base.errors import COUNTED_FROM_ZERO, Column, Row
from ._base.parameters import choice, flag, number
from ._base.running import running
from ._base.warning import warn
from ._data.arrays import Array, Data, as_rows, cast, densify
from ._data.condensed import count_points
from ._data.containers import with_labels
from ._data.frames import column_names, is_labelled, row_labels
from ._data.labels import Alignment

#: Each method's conversion. The names are those of `sim2diss` in R's smacof, and "complement".
METHODS = {
    **_core.Conversion.__members__,
    "confusion": _core.Conversion.complement,
    "membership": _core.Conversion.complement,
}


def to_dissimilarity(
    S: Data, method: str | float = "complement", *, zero_diagonal: bool | None = None
) -> Any:
    """Dissimilarities from similarities, correlations or counts.

    Parameters
    ----------
    S : array, DataFrame or sparse matrix
        Square, condensed, or a table of people by items. NaN is a missing value, and stays one.
        A sparse matrix has 0 where it has no entry.
    method : str or number
        - "complement", "confusion" or "membership": 1 - s. A number z gives z - s.
        - "corr": √(1 - s), for correlations.
        - "reverse": min + max - s, for ratings. A negative minimum counts as 0.
        - "ranks": the rank among all cells, from the greatest.
        - "reciprocal": 1 / s. "transition": 1 / √s. "probability": 1 / √(arcsin s).
        - "exp": -log(s / max). "gaussian": its square root.
        - "cooccurrence": 1 / (1 + s / e). "gravity": √(e / s). Both are for counts, and e is the
          row's sum times the column's sum over the total.

        Where a similarity of 0 would be infinitely far, the pair becomes missing, with a warning.
    zero_diagonal : bool or None
        Whether the rows and columns of a square S are the same points, so that the diagonal
        becomes 0. By default a DataFrame's names decide. Without names on both sides, they are if
        S is symmetric, or if its diagonal is empty or holds the greatest value of each row.

    Returns
    -------
    An array of the same shape, or a pandas DataFrame with the same names.

    Examples
    --------
    >>> from fastembed import to_dissimilarity
    >>> to_dissimilarity([[1, 0.75], [0.75, 1]]).tolist()
    [[0.0, 0.25], [0.25, 0.0]]
    >>> to_dissimilarity([[5, 1, 4], [2, 3, 5]], "reverse").tolist()
    [[1.0, 5.0, 2.0], [4.0, 3.0, 1.0]]
    """
    conversion, top = _read_method(method)
    S = with_labels(S)
    paired = (
        _names_same_points(S) if zero_diagonal is None else flag("zero_diagonal", zero_diagonal)
    )
    if paired is not False:
        S = Alignment().pairs(S, "S")
    given = densify(as_rows(S, "S", condensed=True, missing_allowed=True))
    cells = given
    if given.ndim == 1:
        n = count_points(given)
        upper, cells = np.triu_indices(n, 1), np.full((n, n), np.nan)
        cells[upper] = cells.T[upper] = given
    if paired is None:
        paired = _compares_same_points(cells)
    with running(None) as context:
        D = _core.to_dissimilarity(np.asarray(cells, np.float64), conversion, top, paired, context)
    if len(lost := np.argwhere(np.isnan(D) & ~np.isnan(cells))):
        warn(
            f"This conversion puts a similarity of 0 infinitely far away, so {len(lost):,} cells "
            "are now missing. The first is at row ",
            *(Row(lost[0, 0]), ", column ", Column(lost[0, 1]), COUNTED_FROM_ZERO),
            '. To keep them, choose "reverse" or "cooccurrence".',
        )
    D = cast(D[upper] if given.ndim == 1 else D, given.dtype)
    if not is_labelled(S):
        return D
    return type(S)(D, S.index) if D.ndim == 1 else type(S)(D, S.index, S.columns)


def _read_method(method: object) -> tuple[_core.Conversion, float]:
    """The conversion, and the similarity of identical points."""
    if isinstance(method, Real) and not isinstance(method, bool):
        return _core.Conversion.complement, number("method", method)
    name = method.lower() if isinstance(method, str) else method
    return METHODS[choice("method", name, METHODS)], 1


def _names_same_points(S: Data) -> bool | None:
    """Whether the rows and the columns share a name, or None unless both have names."""
    rows, columns = ([*map(str, names)] for names in (row_labels(S), column_names(S)))
    numbers = [*map(str, range(len(rows)))]
    return None if numbers in (rows, columns) or not columns else not set(rows).isdisjoint(columns)


def _compares_same_points(S: Array) -> bool:
    """A table of as many people as items is square too, but its diagonal holds ordinary cells."""
    if S.shape[0] != S.shape[1]:
        return False
    diagonal = S.diagonal()
    if not np.nan_to_num(diagonal).any() or not (diagonal[:, None] < S).any():
        return True
    return np.allclose(S, S.T, atol=0, equal_nan=True)
