"""A long table: one line for each cell, with its row, its column and its value."""

import numpy as np
import pandas as pd
import scipy.sparse

from .. import _core
from .._base.warning import warn
from .cells import Notation, is_gap, is_number, normalized, two_spellings
from .contents import Hints, Matrix, Sheet
from .delimited import delimiter_of
from .records import head_lines
from .text import Text


def lists_pairs(text: Text, hints: Hints) -> bool:
    """Whether each line has two names and a number, as in mothur's column format."""
    mark = delimiter_of(text, hints)
    lines = [line.rstrip(f"{mark} ") for line in head_lines(text.head)]
    _, *rows = [line.split(None if mark == " " else mark) for line in lines if line] or [[]]
    if not rows or any(len(row) != 3 for row in rows):
        return False
    # A matrix of three columns has no more rows than that, and no names in its second column.
    return len(rows) > 3 or not any(is_number(row[1]) or is_gap(row[1]) for row in rows)


def pivoted(sheet: Sheet, notation: Notation, square: bool) -> Matrix:
    """A cell that is not listed is 0, or between pairs unknown."""
    if len(sheet.columns) != 3:
        raise ValueError(
            "--long needs three columns: the sample, the feature and the value. This table has "
            f"{len(sheet.columns)}" + (", so --drop the others." if len(sheet.columns) > 3 else ".")
        )
    first, second, third = sheet.columns
    values = notation.read(third)
    if values.dtype.kind != "f" or not (square or np.isfinite(values).all()):
        row = np.isfinite(values).argmin() if values.dtype.kind == "f" else 0
        raise ValueError(f"{third.quote(row)}, where a finite number is needed. Mend it.")
    names = np.array([[normalized(t) for t in c.texts()] for c in (first, second)], object)
    if (empty := names == "").any():
        side, row = np.argwhere(empty)[0]
        raise ValueError(f"{sheet.columns[side].quote(row)}, where a name is needed. Fill it in.")
    if square:
        codes, rows = pd.factorize(names.T.ravel())
        (i, j), columns = codes.reshape(-1, 2).T, rows
    else:
        (i, rows), (j, columns) = map(pd.factorize, names)
    if (repeated := pd.Series(i * len(columns) + j).duplicated().to_numpy()).any():
        row = int(repeated.argmax())
        raise ValueError(
            f"{third.place(row)} is a second value for {names[0, row]!r} and {names[1, row]!r}. "
            "Keep one, or add them up."
        )
    for column, levels in ((first, rows), (second, columns)):
        if twins := two_spellings(column, levels):  # Genes can differ in case alone.
            warn(f"{twins} They are taken as two. If they are one, spell them alike.")
    ids = {first.name if sheet.has_header and not square else "": list(rows)}
    if not square:
        table = scipy.sparse.csr_matrix((values, (i, j)), (len(rows), len(columns)))
        return Matrix(table, ids, list(columns), absent_is_zero=True, notes=sheet.notes)
    _core.require_memory(8.0 * len(rows) ** 2, f"A matrix of {len(rows):,} points", "Map fewer.")
    matrix = np.full((len(rows), len(rows)), np.nan)
    matrix[i, j] = values
    return Matrix(matrix, ids, pairwise=True, notes=sheet.notes)
