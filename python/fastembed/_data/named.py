"""Results as frames of the caller's library, with the caller's names."""

from typing import Any

from .arrays import Array, Data, Rows, is_sparse
from .containers import column_index
from .frames import column_names, is_frame, is_labelled


def shaped_like(values: Rows, X: Data) -> Data:
    """New cells for X, under the names of its rows and columns if it is a frame."""
    if is_labelled(X):
        import pandas

        if is_sparse(values):
            # pandas 3 takes the cells that are not stored for NaN.
            return pandas.DataFrame.sparse.from_spmatrix(values, X.index, X.columns).fillna(0)
        return pandas.DataFrame(values, X.index, X.columns)
    if is_frame(X) and hasattr(X, "get_columns"):
        return type(X)(values, schema=column_names(X), orient="row")
    return values


def row_for_each_column(values: Array, X: Data, headings: list[Any]) -> Data:
    """Values with a row for each column of X, as a frame if pandas names those columns."""
    if (names := column_index(X)) is None:
        return values
    import pandas

    return pandas.DataFrame(values, index=names, columns=headings)


def frame_of(columns: dict[str, list[Any]]) -> Any:
    """A pandas frame, whose index is the first of these columns."""
    import pandas

    return pandas.DataFrame(columns).set_index(next(iter(columns)))
