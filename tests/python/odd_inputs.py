"""Hypothesis strategies for tables of odd shapes, values, types and layouts."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd
import scipy.sparse
from hypothesis import strategies as st

PATTERNS = {
    "gaussian": lambda X, rng: X,
    "ties": lambda X, rng: X.round(),
    "binary": lambda X, rng: (X > 0) * 1.0,
    "zeros": lambda X, rng: 0 * X,
    "one value": lambda X, rng: 0 * X + 3,
    "duplicates": lambda X, rng: X[rng.integers(min(3, len(X)), size=len(X))],
    "a line": lambda X, rng: X[:, :1] * X[:1],
    "zero rows": lambda X, rng: X * (rng.random((len(X), 1)) < 0.6),
    "constant columns": lambda X, rng: np.where(rng.random(X.shape[1]) < 0.5, X[0], X),
    "unequal columns": lambda X, rng: X * 10.0 ** -rng.integers(8, size=X.shape[1]),
    "far point": lambda X, rng: np.r_[X[:1] * 1e4, X[1:]],
    "offset": lambda X, rng: X + 1e3,
}
#: Powers of two, so that dividing by one is exact. The squares of the outer ones leave the type.
UNITS = {"f8": [1, 2.0**-560, 2.0**530], "f4": [1, 2.0**-80, 2.0**70]}
OTHER_TYPES = [">f8", ">f4", "f2", "longdouble", "i1", "u1", "i8", "?", "O"]
DENSE_FORMS = {
    "array": lambda X: X,
    "lists": np.ndarray.tolist,
    "fortran": np.asfortranarray,
    "reversed": lambda X: X[::-1, ::-1].copy()[::-1, ::-1],
    "strided and read-only": lambda X: np.broadcast_to(X.repeat(2, 1)[:, ::2], X.shape),
    "masked": np.ma.array,
    "frame": pd.DataFrame,
}
SPARSE_FORMS = {
    "csr": scipy.sparse.csr_matrix,
    "csc": scipy.sparse.csc_array,
    "coo": scipy.sparse.coo_array,
}


@dataclass
class Table:
    #: What the caller passes.
    given: object
    unit: float
    #: The same cells over the unit, as plain doubles.
    values: np.ndarray = field(repr=False)
    single: bool = field(repr=False)

    @property
    def dtype(self):
        return np.dtype("f4" if self.single else "f8")

    def tolerance(self, single=1e-4, double=1e-9):
        return single if self.single else double


def sizes(least, most):
    """Mostly tiny, and otherwise anywhere, so as to meet each remainder of a register or tile."""
    return st.integers(least, least + 5) | st.integers(least, most)


@st.composite
def patterns(draw, rows, columns):
    rng = np.random.default_rng(draw(st.integers(0, 999)))
    X = rng.standard_normal((draw(rows), draw(columns)))
    return PATTERNS[draw(st.sampled_from(list(PATTERNS)))](X, rng)


def presented(draw, X, dtypes, units, sparse):
    dtype = draw(dtypes)
    unit = draw(st.sampled_from(UNITS[dtype])) if units and dtype in UNITS else 1
    if dtype in ("i1", "u1", "f2"):
        X = np.clip(X, -127 * (dtype != "u1"), 127)
    cells = (X * unit).astype(dtype)
    forms = DENSE_FORMS | (SPARSE_FORMS if sparse and dtype in ("f4", "f8", "i8", "?") else {})
    single = dtype.endswith("f4")
    # Lists would pass off the rounding of float32 as doubles.
    form = draw(st.sampled_from([name for name in forms if not (single and name == "lists")]))
    return Table(forms[form](cells), unit, cells.astype(float) / unit, single)


@st.composite
def tables(draw, least_rows=1, most_rows=70, units=True, sparse=True):
    """Finite tables, which every method that takes rows must accept."""
    X = draw(patterns(sizes(least_rows, most_rows), sizes(1, 35)))
    dtypes = st.sampled_from(list(UNITS)) | st.sampled_from(OTHER_TYPES)
    return presented(draw, X, dtypes, units, sparse)


@st.composite
def squares(draw, make, least_rows=1, sparse=False):
    """The square matrices that `make` builds from such tables."""
    X = draw(patterns(sizes(least_rows, 70), sizes(1, 9)))
    return presented(draw, make(X), st.sampled_from(list(UNITS)), True, sparse)


def with_cell(X, value, dtype=float):
    X = X.astype(dtype)
    X[len(X) // 2, -1] = value
    return X


#: Ways to turn a good table into something that no method of numbers can take.
SPOILERS = {
    "infinity": lambda X: with_cell(X, np.inf),
    "infinity in float32": lambda X: with_cell(X, -np.inf, "f4"),
    "sparse infinity": lambda X: scipy.sparse.csr_array(with_cell(X, np.inf)),
    "text": lambda X: with_cell(X, "oak", object),
    "complex": lambda X: X + 1j,
    "sparse complex": lambda X: scipy.sparse.csr_array(X + 1j),
    "no rows": lambda X: X[:0],
    "no columns": lambda X: X[:, :0],
    "empty frame": lambda X: pd.DataFrame(X[:0]),
    "empty sparse": lambda X: scipy.sparse.csr_array(X[:0]),
    "three axes": lambda X: X[:, :, None],
    "one axis": lambda X: np.resize(X, 5),
    "ragged": lambda X: [*X.tolist(), [0.0] * (X.shape[1] + 1)],
    "a number": lambda X: 3.0,
    "no axis": lambda X: np.array(3.0),
    "a file name": lambda X: "table.csv",
    "a dict": lambda X: {"x": X},
    "a generator": iter,
    "nothing": lambda X: None,
}
#: Ways to give it a gap or an extreme, which a method may take or refuse.
STRETCHERS = {
    "NaN": lambda X: with_cell(X, np.nan),
    "None": lambda X: with_cell(X, None, object),
    "a masked cell": lambda X: np.ma.masked_invalid(with_cell(X, np.nan)),
    "a nullable frame": lambda X: pd.DataFrame(with_cell(X, np.nan)).astype("Float64"),
    "all NaN": lambda X: X * np.nan,
    "one row": lambda X: X[:1],
    "one cell": lambda X: X[:1, :1],
    "negated": np.negative,
    "zeros": np.zeros_like,
    "the largest double": lambda X: X / np.abs(X).max() * np.finfo("f8").max,
    "the largest float": lambda X: (X / np.abs(X).max() * np.finfo("f4").max).astype("f4"),
    "subnormal doubles": lambda X: X * 1e-320,
    "subnormal floats": lambda X: (X * 1e-43).astype("f4"),
    "one huge cell": lambda X: with_cell(X, 1e300),
    "one huge float": lambda X: with_cell(X, 1e37, "f4"),
    "the largest integers": lambda X: (X.mean() < X) * np.uint64(2**64 - 1),
    "dates": lambda X: (X * 100).astype("i8").astype("datetime64[D]"),
}
#: For any parameter.
ODD_VALUES = [
    *(None, True, 0, 1, -1, 3, 40, 10**10, 10**400, np.int8(2), np.uint64(2)),
    *(0.0, 0.5, -0.5, 2.0, 1e-300, 1e300, np.nan, np.inf, np.float32(0.5), 1j),
    *("", "auto", "unheard of", b"2", [], [2], [2, 3], ["a"], (), {}, {"p": 0}, {"p": "a"}, {1: 2}),
    *(np.array(2), np.ones(2), np.ones((2, 2)), np.empty((0, 0)), object()),
]
