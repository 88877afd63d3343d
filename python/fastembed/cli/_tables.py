"""What a command needs of its input, and the input once it has been interpreted."""

from argparse import Namespace
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from .._data.arrays import Data, is_sparse
from .._data.condensed import count_points
from .._data.containers import is_dask
from .._data.labels import listed
from .._files.cells import Cells, Notation, decimal_mark, normalized
from .._files.contents import Ids, Matrix

WHICH_INPUT = (
    "Give --distances if it holds distances, --similarities complement if it holds similarities "
    "or correlations, or --metric euclidean if it holds features."
)


@dataclass
class Needs:
    """What the method can take, and for a saved model what it was fitted on."""

    #: Whether the cells are between pairs of points: distances, or else similarities.
    distances: bool = False
    similarities: bool = False
    mixed: bool = False
    gaps: bool = False
    columns: Sequence[str] | None = None
    #: By position, the categories of the fitted columns that have them.
    levels: dict[int, list[Any]] = field(default_factory=dict)
    fitted: bool = False
    #: Whether the method takes features or distances, and no flag says which these are.
    undecided: bool = False
    #: Whether a flag has chosen the metric or a standardisation, so that Gower's is no way out.
    numeric: bool = False


@dataclass
class Table:
    data: Data
    ids: Ids = field(default_factory=dict)
    #: The names of the data's columns, if they have any.
    columns: list[str] = field(default_factory=list)
    #: What else is known of each row, by name. It is no part of the fit.
    annotations: dict[str, Cells] = field(default_factory=dict)
    #: Which of those came from --metadata.
    from_metadata: list[str] = field(default_factory=list)
    #: The features of the file, if the data are not simply those.
    features: Matrix | None = None
    #: The colours, if they come without a column's name.
    labels: Data = None
    notes: list[str] = field(default_factory=list)

    def __len__(self) -> int:
        return count_points(self.data)

    @property
    def names(self) -> list[str] | None:
        return joined(self.ids)


def joined(ids: Ids) -> list[str] | None:
    """One name for each row, if the rows have names."""
    levels = list(ids.values())
    if len(levels) > 1:
        return [" ".join(parts) for parts in zip(*levels, strict=True)]
    return levels[0] if levels else None


def ids_of(columns: Sequence[Cells]) -> Ids:
    return {column.name: [normalized(text) for text in column.texts()] for column in columns}


def notation_of(columns: Sequence[Cells], args: Namespace) -> Notation:
    return Notation(args.decimal or decimal_mark(columns), args.missing, args.blank_as_zero)


def spellings(
    wanted: Sequence[str], present: Sequence[str], key: Callable[[str], str] = str.casefold
) -> list[str | None]:
    """How the file writes each name: exactly, or else with a key that no other name has."""
    wanted, exact = [normalized(name) for name in wanted], set(present)
    counts = Counter(map(key, [*wanted, *present]))
    loose = {key(name): name for name in present if counts[key(name)] == 2}
    return [name if name in exact else loose.get(key(name)) for name in wanted]


def spelling(name: str, present: Sequence[str]) -> str:
    (found,) = spellings([name], present)
    if found is None:
        raise ValueError(f"There is no column {name!r} among {listed(present, 20)}.")
    return found


def fitted_places(
    present: Sequence[str], needs: Needs, absent_is_zero: bool, notes: list[str]
) -> list[int | None]:
    """Where each column of the model is in the file. None stands for a column of zeros."""
    wanted, places = needs.columns or (), {name: j for j, name in enumerate(present)}
    found = [None if name is None else places.pop(name) for name in spellings(wanted, present)]
    absent = [name for name, place in zip(wanted, found, strict=True) if place is None]
    may_be_counts = len(absent) < len(wanted) and not (needs.distances or needs.mixed)
    if absent and not (absent_is_zero and may_be_counts):
        raise ValueError(
            f"The model needs columns that the file lacks: {listed(absent)}."
            + " If they are counts of 0, give --blank-as-zero." * may_be_counts
        )
    if absent:
        notes.append(f"Took 0 for the model's columns that the file lacks: {listed(absent)}.")
    if places:
        notes.append(f"Left out columns that the model was not fitted on: {listed([*places])}.")
    return found


def named_as_fitted(data: Data, needs: Needs) -> Data:
    """Where the file or the model has no column names, columns are matched by position."""
    if is_sparse(data) or is_dask(data):
        return data
    if needs.columns is not None and data.ndim == 2 and data.shape[1] == len(needs.columns):
        return pd.DataFrame(data, copy=False).set_axis(list(needs.columns), axis=1)
    return np.asanyarray(data)
