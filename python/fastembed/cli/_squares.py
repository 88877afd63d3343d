"""A matrix between pairs of points, made whole and put in order."""

import re
from collections.abc import Callable

import numpy as np
import pandas as pd

from .._data.arrays import Array, Data, is_sparse
from .._data.containers import is_dask
from .._data.labels import listed
from .._files.cells import Cells
from ._tables import WHICH_INPUT, Needs, Table, spellings


def as_r_name(name: str) -> str:
    """R turns the column 'Le Mans' into 'Le.Mans' and '12' into 'X12', but leaves rows alone."""
    return re.sub(r"\W", ".", re.sub(r"^X(?=\d)", "", name)).casefold()


def square_of_sheet(table: Table, columns: list[Cells], has_header: bool, needs: Needs) -> Data:
    """With its columns in the order of its rows."""
    frame, header = table.data, [column.name for column in columns]
    if len(frame) != len(header):
        raise ValueError(
            f"--distances needs a square matrix, but this has {len(frame)} rows and {len(header)} "
            "columns. Name any other column with --id, --color or --drop."
        )
    if has_header and table.names and table.names != header:
        found = spellings(table.names, header, as_r_name)
        if set(found) != set(header):
            unmatched = [name for name, match in zip(table.names, found, strict=True) if not match]
            unmatched += sorted(set(header) - set(found))
            raise ValueError(
                f"Rows and columns need the same names, but {listed(unmatched)} do not match."
            )
        frame = frame[found]
    if has_header and not table.ids:
        table.ids = {"": header}
    matrix = completed(
        frame.to_numpy(), needs, lambda i, j: columns[header.index(frame.columns[j])].quote(i)
    )
    return pd.DataFrame(matrix, columns=table.names, copy=False) if table.names else matrix


def completed(given: Array, needs: Needs, describe_gap: Callable[[int, int], str]) -> Array:
    """With a blank diagonal or half filled in."""
    matrix = np.where(np.isnan(given), given.T, given)
    if not needs.similarities:  # Their diagonal is not known, and converting them sets it.
        np.fill_diagonal(matrix, np.nan_to_num(np.diag(matrix)))
    gaps = np.isnan(matrix)
    np.fill_diagonal(gaps, False)
    if not needs.gaps and gaps.any():
        raise ValueError(
            f"{describe_gap(*np.argwhere(gaps)[0])}. Fill it in, or use mds, which "
            "allows missing pairs."
        )
    return matrix


def refuse_mistaken_square(data: Data, needs: Needs) -> None:
    """Distances that were not announced, or similarities that were announced as distances."""
    if needs.fitted or data.ndim != 2 or data.shape[0] != data.shape[1]:
        return
    if not (needs.undecided or needs.distances):
        return
    matrix = data if is_sparse(data) or is_dask(data) else np.asarray(data)
    diagonal = np.asarray(np.diagonal(matrix) if is_dask(data) else matrix.diagonal())
    if needs.undecided and not diagonal.any():
        raise ValueError(f"The table is square, with a diagonal of zeros. {WHICH_INPUT}")
    as_distances = needs.distances and not needs.similarities and not is_sparse(data)
    if as_distances and (diagonal > 0).all() and 2 * diagonal.max() > np.nanmax(matrix):
        raise ValueError(
            f"The diagonal holds {diagonal[0]:g}, where distances have 0. If these are "
            "similarities or correlations, give --similarities complement."
        )
