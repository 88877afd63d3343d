"""Reading frames and series. Neither pandas nor polars is needed until the caller passes one."""

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray


class Cells(NamedTuple):
    """The content of a series."""

    values: NDArray[Any]
    missing: NDArray[np.bool_]
    categorical: bool
    #: The declared order of its categories, if it has one.
    order: list[Any] | None


#: A key of a Series' `attrs`, which says that even a few whole numbers are amounts.
AMOUNTS = "fastembed.amounts"


def is_frame(X: Any) -> bool:
    return hasattr(X, "columns")


def is_labelled(X: Any) -> bool:
    """Whether X is a frame or series whose rows have labels, as only those of pandas do."""
    return hasattr(X, "iat")  # xarray and Dask have `loc` too.


def column_names(X: Any) -> list[Any]:
    return list(X.columns) if is_frame(X) else []


def row_labels(X: Any) -> list[Any]:
    return list(X.index) if is_labelled(X) else []


def reordered(labels: Iterable[object], others: Iterable[object]) -> bool:
    """Whether the two hold the same labels, but in different orders."""
    first, second = list(map(str, labels)), list(map(str, others))
    return first != second and sorted(first) == sorted(second)


def cell_types(X: Any) -> list[Any]:
    """The type of each column of a frame, or the one type of anything else."""
    if _has_series(X):
        return list(X.dtypes)
    if is_frame(X) and hasattr(X, "schema"):  # Arrow calls float32 "float".
        return ["float32" if kind == "float" else kind for kind in map(str, X.schema.types)]
    return [getattr(X, "dtype", None)]


def series_of(frame: Any) -> list[Any]:
    return frame.get_columns() if hasattr(frame, "get_columns") else [s for _, s in frame.items()]


def cells_of(series: Any) -> Cells:
    polars = hasattr(series, "is_null")
    missing = (series.is_null() if polars else series.isna()).to_numpy()
    dtype = series.dtype
    if getattr(dtype, "tz", None):
        series = series.dt.tz_convert(None)
    if not str(dtype).lower().startswith(("categor", "enum")):
        return Cells(series.to_numpy(), missing, False, None)
    ordered = str(dtype).startswith("Enum") if polars else dtype.ordered
    order = dtype.categories.to_list() if ordered else None
    return Cells(series.to_numpy().astype(object), missing, True, order)


def text_columns(X: Any) -> list[Any]:
    """The names of the columns that hold text or dates."""
    return [s.name for s in series_of(X) if _holds_text(np.asarray(s))] if _has_series(X) else []


def holds_vectors(X: Any) -> bool:
    """Whether X is a pandas series or frame with a list or an array in a cell of its first row."""
    first_row = X.iloc[:1].to_numpy().flat if is_labelled(X) else ()
    return any(isinstance(cell, list | np.ndarray) for cell in first_row)


def square_table(frame: Any) -> tuple[list[Any], NDArray[Any]]:
    """The labels of its rows, and its cells with the columns in the same order."""
    labels = row_labels(frame)
    return labels, frame.loc[labels, labels].to_numpy(float)


def as_mapping(labelled: Any) -> dict[Any, Any]:
    """A labelled series by label, or a labelled square frame by pair of labels."""
    if labelled.ndim == 1:
        return dict(labelled.items())
    return {(a, b): labelled.loc[a, b] for a in labelled.index for b in labelled.index}


def interval_parts(value: Any) -> list[Any] | None:
    """The ends and the closed side of a category that `pandas.cut` made. None for other values."""
    return [value.left, value.right, value.closed] if type(value).__name__ == "Interval" else None


def make_interval(parts: list[Any]) -> Any:
    import pandas

    return pandas.Interval(*parts)


def make_index(labels: NDArray[Any], name: object) -> Any:
    import pandas

    return pandas.Index(labels, name=name)


def _has_series(X: Any) -> bool:
    """An Arrow table has columns too, but is read as an array."""
    return is_frame(X) and hasattr(X, "dtypes")


def _holds_text(values: NDArray[Any]) -> bool:
    kind = values.dtype.kind
    return kind in "mM" or (kind in "OU" and any(isinstance(value, str) for value in values.flat))


def is_series(values: Any) -> bool:
    """Whether this is one column of pandas or of polars."""
    return (is_labelled(values) or hasattr(values, "is_null")) and len(values.shape) == 1
