"""Recognising AnnData, scikit-bio, tensors and Dask. None of their libraries is imported."""

from typing import Any

import numpy as np

from .frames import is_frame, is_labelled


def is_annotated(X: Any) -> bool:
    """Whether X is an AnnData."""
    return hasattr(X, "obs_names")


def is_dask(X: Any) -> bool:
    return any(kind.__module__.startswith("dask.") for kind in type(X).__mro__)


def with_labels(X: Any) -> Any:
    """scikit-bio's matrix of distances as a frame, by its ids. Anything else as it is."""
    return X.to_data_frame() if hasattr(X, "ids") and hasattr(X, "to_data_frame") else X


def contents(X: Any) -> Any:
    """The table in a container, which may still be on disk or in Dask."""
    if not is_annotated(X):
        return with_labels(X)
    if (table := X.X) is None:
        raise ValueError("This AnnData has no X. Pass one of its layers, or an entry of its obsm.")
    return table


def loaded(X: Any) -> Any:
    """The table in a container, in memory. A tensor becomes an array of its own type."""
    X = contents(X)
    if is_dask(X):
        return X.compute()
    if hasattr(X, "to_memory"):  # The sparse X of a backed AnnData.
        return X.to_memory()
    known = isinstance(X, np.ndarray) or is_frame(X) or is_labelled(X)
    return np.asarray(X) if hasattr(X, "__array__") and not known else X


def row_index(X: Any) -> Any:
    """The pandas index that names the rows of X, or None."""
    if is_annotated(X):
        return X.obs_names
    return X.index if is_labelled(X) else None


def column_index(X: Any) -> Any:
    """The pandas index that names the columns of X, or None."""
    if is_annotated(X):
        return X.var_names
    return X.columns if is_labelled(X) else None


def variable_names(X: Any) -> list[str] | None:
    """The names of an AnnData's columns, unless they are its default "0", "1" and so on."""
    names = list(map(str, X.var_names)) if is_annotated(X) else []
    return None if names == list(map(str, range(len(names)))) else names


def named_like(result: Any, X: Any) -> Any:
    """Gives a frame of results the names of an AnnData's rows, which scikit-learn does not see."""
    if is_annotated(X) and is_labelled(result):
        result.index = X.obs_names
    return result
