"""A map to explore in a browser."""

from typing import Any

import numpy as np

from .._data.arrays import Data
from .._data.frames import cells_of, is_series
from ._classes import one_per_point, read_column, split_table, title_of
from ._colors import Colors, coloring_of
from ._maps import AxisChoice, read_map
from ._page import Page
from ._scene import Scene


def interactive(
    Y: Data,
    color: Data = None,
    text: Data = None,
    names: Data = None,
    *,
    cmap: Colors = None,
    axes: AxisChoice = None,
    model: Any = None,
    title: str = "",
) -> Page:
    """A map with zoom, hover, search and a choice of colouring. It needs no network.

    Parameters
    ----------
    Y : array or DataFrame of shape (n_samples, n_components), or a model with `embedding_`
    color : sequence, DataFrame, dict of sequences, or None
        A category or a number for each point. The page offers each column of a table in a menu.
        pandas objects are matched by name to the rows of Y, here and in `text` and `names`.
    text : sequence, DataFrame, dict of sequences, or None
        Shown on hover, and searched.
    names : sequence or None
        Likewise. The default is the names of the rows, or else their numbers.
    cmap, axes, model
        As in `embedding`. Three axes give a map in 3-D. If `color` has several columns, `cmap`
        is for those that hold numbers.
    title : str
        The heading of the page.

    Returns
    -------
    Page
        It shows in a notebook, and `write_html(path)` makes one file of it.

    Examples
    --------
    >>> from fastembed import plot
    >>> page = plot.interactive([[0, 0], [1, 2]], text=["a cat", "a dog"])
    >>> "a dog" in page.to_html()
    True
    """
    view = read_map(Y, axes, model)
    scene, rows = Scene(view.points, view.titles), len(view.coordinates)
    columns = split_table(view.aligned_table(color, "color"))
    for heading, values in columns:
        shared = cmap is not None and len(columns) > 1
        own = None if shared and read_column(values, rows, "color").kind != "numeric" else cmap
        scene.colorings.append(coloring_of(values, rows, own, title=heading))
    for heading, values in split_table(view.aligned_table(text, "text")):
        scene.texts.append((heading or title_of(values), strings(values, rows, "text")))
    names = view.aligned.rows(names, "names")
    if names is not None:
        scene.names = strings(names, rows, "names")
    elif (kept := view.aligned.kept_names()) is not None and not np.array_equal(kept, range(rows)):
        scene.names = strings(kept, rows, "names")
    return Page(scene, str(title))


def strings(values: Data, rows: int, what: str) -> list[str]:
    """Missing values are empty."""
    cells = one_per_point(values, rows, what)
    if is_series(cells):
        missing = cells_of(cells).missing
    else:
        cells, missing = np.asarray(cells), np.ma.getmaskarray(cells)
    return [
        "" if gap or cell is None or (isinstance(cell, float) and cell != cell) else str(cell)
        for cell, gap in zip(cells, missing, strict=True)
    ]
