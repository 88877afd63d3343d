"""The columns that a picture shows beside the map, read as colours or as text."""

from argparse import Namespace
from contextlib import suppress
from dataclasses import replace
from typing import Any

import pandas as pd

from .._data.arrays import Data, densify
from .._data.frames import AMOUNTS
from .._files.cells import Cells, Notation
from ._tables import Table, notation_of, spelling

# A column with more classes than this is not offered as a colouring, unless a flag names it.
MOST_OFFERED_CLASSES = 100


def shown_values(name: str, table: Table, args: Namespace, standardized: Data = None) -> Any:
    """An annotation, or else a feature, which is taken from `standardized` if that is given."""
    others = (table.features and table.features.columns) or []
    if not (known := [*dict.fromkeys([*table.annotations, *table.columns, *others])]):
        raise ValueError(
            "An array has no named columns. Give --metadata FILE, or colour its rows with "
            "--labels FILE."
        )
    name = spelling(name, known)
    if name in table.annotations:
        cells = table.annotations[name]
        return annotation(replace(cells, nominal=cells.nominal or name in args.nominal), args)
    if name in table.columns or not table.features:
        values, j = table.data if standardized is None else standardized, table.columns.index(name)
    else:
        values, j = table.features.values, others.index(name)
    column = (values.iloc if isinstance(values, pd.DataFrame) else values)[:, [j]]
    feature = pd.Series(densify(column).ravel(), name=name)
    if not args.keep_color:  # Then its format says that it is a feature, such as a gene.
        feature.attrs[AMOUNTS] = True
    return feature


def annotation(cells: Cells, args: Namespace) -> Any:
    notation = replace(notation_of([] if cells.nominal else [cells], args), blank_is_zero=False)
    values = notation.read(cells, lenient=True)
    if cells.is_text and isinstance(values, pd.Categorical):
        # Here NA is only ever shown, so it can stay as written.
        values = Notation(notation.decimal, args.missing or [""]).categories(cells)
    return pd.Series(values, name=cells.name)


def other_annotations(table: Table, args: Namespace) -> tuple[dict[str, Any], dict[str, Any]]:
    """Those that could colour a map, and those that are free text."""
    colors, texts = {}, {}
    for name, cells in table.annotations.items():
        if name in table.ids:
            continue
        with suppress(ValueError):  # No flag asked for it, so it need not be readable.
            values = annotation(cells, args)
            classes = values.nunique()
            if values.dtype.kind not in "fM" and (
                classes > MOST_OFFERED_CLASSES or classes == len(values)
            ):
                texts[name] = values
            elif classes > 1:
                colors[name] = values
    return colors, texts
