"""NumPy's and SciPy's own files, which hold no names."""

from pathlib import Path

import numpy as np
import scipy.sparse

from .._data.arrays import Array, Data, checked_csr
from .contents import Hints, Matrix, reading


def read_array(path: Path) -> Array:
    with reading(path, "a .npy array of numbers or text"):
        return np.lib.format.open_memmap(path, "r")  # type: ignore[no-untyped-call,no-any-return,unused-ignore]


def read_npy(path: Path, hints: Hints) -> Matrix:
    array = read_array(path)
    condensed = array.ndim == 1 and hints.square
    if array.dtype.kind not in "biuf" or not (array.ndim == 2 or condensed):
        raise ValueError(
            f"{path} holds {array.dtype} of shape {array.shape}. Save numbers, with one row for "
            "each sample: array.reshape(len(array), -1)."
        )
    return Matrix(array)


def read_npz(path: Path, hints: Hints) -> Matrix:
    cure = "For a dense array, use numpy.save."
    with reading(path, "from scipy.sparse.save_npz", cure), open(path, "rb") as file:
        return Matrix(safe_csr(scipy.sparse.load_npz(file)))


def safe_csr(matrix: Data) -> Data:
    """Converting trusts the indices, so those from a file are checked first."""
    if matrix.format in ("csr", "csc"):
        shape = matrix.shape if matrix.format == "csr" else matrix.shape[::-1]
        checked_csr([matrix.data, matrix.indices, matrix.indptr, shape])
    elif matrix.format == "bsr":
        matrix.check_format(full_check=True)
    return matrix.tocsr()
