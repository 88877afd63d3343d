"""Whatever the caller passes, as arrays that the core can read."""

import re
from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np
import scipy.sparse
from numpy.typing import NDArray
from sklearn.base import BaseEstimator
from sklearn.utils import check_array

from .. import _core
from .._base.errors import COUNTED_FROM_ZERO, Column, InputError, Option, Row, name_input
from .containers import loaded
from .frames import cell_types, holds_vectors, text_columns

Array: TypeAlias = NDArray[Any]
#: An array, nested lists, a DataFrame or a SciPy sparse matrix.
Data: TypeAlias = Any
#: An Array or a CSR matrix, of float32 or float64.
Rows: TypeAlias = Any

SINGLE = re.compile(r"\bfloat32\b|^[<>]f4$", re.IGNORECASE)


def is_sparse(X: Data) -> bool:
    return bool(scipy.sparse.issparse(X))


def float_type(X: Data) -> type[np.floating[Any]]:
    """float32 stays float32, however its library spells it. Everything else becomes float64."""
    single = all(SINGLE.search(str(t)) for t in cell_types(X))
    return np.float32 if single else np.float64


def is_float_table(X: Data) -> bool:
    """Whether the core can read X as it is. The usual checks take longer than a small fit."""
    plain = type(X) is np.ndarray and X.ndim == 2 and X.size > 0
    return plain and X.dtype in (np.float32, np.float64) and X.flags.aligned


def unmasked(X: Data, name: str, missing_allowed: bool) -> Data:
    if not np.ma.isMaskedArray(X):
        return X
    if np.ma.is_masked(X) and not missing_allowed:
        row, column = np.argwhere(np.ma.getmaskarray(X).reshape(len(X), -1))[0]
        raise InputError(
            *(f"{name} has a masked cell at row ", Row(row), ", column ", Column(column)),
            *(COUNTED_FROM_ZERO, ". Remove or impute that value."),
        )
    return np.ma.filled(X.astype(float_type(X)), np.nan)


def as_rows(
    X: Data,
    name: str = "X",
    *,
    sparse: bool = True,
    least_rows: int = 1,
    condensed: bool = False,
    missing_allowed: bool = False,
    estimator: object = None,
) -> Rows:
    """A float array in the caller's layout, or a CSR matrix. The core checks the cells."""
    if is_float_table(X) and len(X) >= least_rows:
        return X
    if isinstance(X, BaseEstimator):
        raise TypeError(
            f"{name} is a {type(X).__name__} model, where an array is needed. "
            "Pass what its fit_transform returns."
        )
    X = unmasked(loaded(X), name, missing_allowed)
    if isinstance(X, np.matrix):
        X = np.asarray(X)
    if is_sparse(X) and X.format != "csr":
        X = X.tocsr()
    if is_sparse(X) and X.ndim == 2:
        csr_to_core(X)  # SciPy would crash on indices that do not fit the shape.
    try:
        rows = check_array(
            X,
            accept_sparse="csr" if sparse else False,
            dtype=float_type(X),
            ensure_all_finite=False,
            ensure_2d=not (condensed and np.ndim(X) == 1),
            ensure_min_samples=1 if condensed and np.ndim(X) == 1 else least_rows,
            estimator=estimator,
            input_name=name,
        )
    except (TypeError, ValueError, OverflowError) as error:
        if holds_vectors(X):
            raise InputError(
                f"{name} has a column whose cells are vectors, where numbers are needed. "
                "To make a row of each vector, pass numpy.stack(column)."
            ) from None
        if text := text_columns(X):
            raise InputError(
                f"Column {text[0]!r} of {name} holds text or dates. Drop it or make it numeric; "
                "for a mixed table, MDS and TSNE take ",
                Option("metric", "gower"),
                ".",
            ) from None
        if name != "X":  # NumPy's message does not say which input it means.
            name_input(error, name)
        raise
    if is_sparse(rows):
        if not rows.has_canonical_format:
            rows = rows.copy()
            rows.sum_duplicates()
        return rows
    return np.require(rows, requirements=["A", "C"] if rows.ndim == 1 else ["A"])


def to_core(X: Rows) -> Array | _core.Csr:
    return csr_to_core(X) if is_sparse(X) else np.asarray(X)


def csr_to_core(X: Rows) -> _core.Csr:
    if max(X.shape) >= 2**31:
        raise ValueError("A sparse matrix can have at most 2³¹ - 1 rows and columns.")
    return _core.Csr(
        X.indptr.astype(np.int64),
        X.indices.astype(np.int32, copy=False),
        np.ascontiguousarray(X.data),
        X.shape[1],
    )


def checked_csr(parts: list[Any]) -> Any:
    data, indices, offsets, shape = parts
    matrix = scipy.sparse.csr_matrix((data, indices, offsets), shape=shape)
    # SciPy's routines trust the indices, and its own check skips those of an empty matrix.
    matrix.check_format(full_check=True)
    if (np.diff(matrix.indptr) < 0).any():
        raise ValueError("a sparse matrix has rows out of order")
    return matrix


def densify(X: Rows) -> Array:
    if not is_sparse(X):
        return np.ascontiguousarray(X)
    _core.require_memory(
        float(X.shape[0]) * X.shape[1] * X.dtype.itemsize,
        "Making this sparse matrix dense",
        "Reduce it with PCA first, or use the Euclidean, Manhattan or cosine metric.",
    )
    return np.ascontiguousarray(X.toarray())


def stacked(parts: Sequence[Data]) -> Data:
    """The rows of all parts, in order."""
    if is_sparse(parts[0]):
        return scipy.sparse.vstack(parts, format="csr")
    masked = any(map(np.ma.isMaskedArray, parts))
    return (np.ma.concatenate if masked else np.concatenate)(parts)


def row_weights(sample_weight: Data, rows: int) -> Array:
    """The core takes an empty array for equal weights."""
    if sample_weight is None:
        return np.empty(0)
    given = unmasked(sample_weight, "sample_weight", False)
    try:
        weights = np.asarray(given, dtype=np.float64)
    except (TypeError, ValueError, OverflowError) as error:
        raise InputError(Option("sample_weight"), f" must hold real numbers: {error}.") from None
    if weights.ndim == 0:
        return np.full(rows, weights)
    if weights.shape != (rows,):
        raise InputError(
            Option("sample_weight"),
            f" has shape {weights.shape}. Give one weight for each of the {rows} rows.",
        )
    return weights


def cast(values: Array, dtype: Any) -> Array:
    """A copy in `dtype`. A variance can overflow where its data does not, and is then infinite."""
    with np.errstate(over="ignore", under="ignore"):
        return np.array(values, dtype=dtype)
