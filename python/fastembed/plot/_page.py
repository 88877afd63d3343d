"""A scene as one HTML file, drawn by plotly.js."""

import base64
import html
import json
import os
from importlib.resources import files
from string import Template
from typing import Any

import numpy as np
from matplotlib.colors import to_hex

from .._base.files import replacing
from .._data.arrays import Array
from ._classes import MISSING
from ._colors import ByClass, Coloring
from ._palette import GAP_COLOR
from ._scene import Scene

# Steps of a colour scale. The eye sees no bands between so many.
SHADES = 128
# Single precision halves the file. It is used if it errs by less than this share of the range.
ROUNDING = 1e-6
NOTEBOOK_PIXELS = 620


class Page:
    """A map to explore, as `interactive` returns it. A notebook shows it."""

    def __init__(self, scene: Scene, title: str) -> None:
        try:
            from plotly.offline import get_plotlyjs
        except ImportError as error:
            raise ImportError(
                "An interactive map needs plotly. "
                'In a clone of the project, run: pip install ".[plot]"',
                name="plotly",
            ) from error
        self._scene, self._title, self._library = scene, title, get_plotlyjs

    def to_html(self) -> str:
        """The whole page, with its data and plotly.js."""
        folder = files(__package__)
        # Without "<", no text can end the element that holds it.
        data = json.dumps(described(self._scene, self._title), separators=(",", ":"))
        return Template(folder.joinpath("_page.html").read_text("utf-8")).substitute(
            data=data.replace("<", "\\u003c"),
            library=self._library(),
            script=folder.joinpath("_page.js").read_text("utf-8"),
        )

    def write_html(self, path: str | os.PathLike[str]) -> None:
        """Write one file, which opens in a browser without a network."""
        with replacing(path) as file:
            file.write(self.to_html().encode())

    def _repr_html_(self) -> str:
        # A frame keeps the page's styles and scripts apart from the notebook's.
        return (
            f'<iframe srcdoc="{html.escape(self.to_html())}" title="Map" '
            'sandbox="allow-scripts allow-downloads" '
            f'style="width: 100%; height: {NOTEBOOK_PIXELS}px; border: 0"></iframe>'
        )

    def __repr__(self) -> str:
        return f"<Page of {len(self._scene.points):,} points. write_html(path) saves it.>"


def described(scene: Scene, title: str) -> dict[str, Any]:
    return {
        "title": title,
        "axes": [packed(narrowed(axis)) for axis in scene.points.T],
        "axisTitles": scene.titles,
        "names": scene.names,
        "texts": [{"title": title, "values": values} for title, values in scene.texts],
        "colorings": [described_coloring(coloring) for coloring in scene.colorings],
        "gap": {"name": MISSING, "color": to_hex(GAP_COLOR)},
    }


def described_coloring(coloring: Coloring) -> dict[str, Any]:
    if isinstance(coloring, ByClass):
        classes = coloring.classes
        return {
            "title": coloring.title,
            "classes": classes.names,
            "colors": hex_colors(coloring.colors),
            "codes": packed(classes.codes.astype(np.min_scalar_type(-1 - len(classes.levels)))),
        }
    return {
        "title": coloring.title,
        "colors": hex_colors(coloring.shades(np.linspace(0, 1, SHADES))),
        "values": packed(narrowed(coloring.values)),
        "limits": coloring.limits,
        "dates": coloring.dates,
    }


def hex_colors(rgba: Array) -> list[str]:
    return ["#" + row.tobytes().hex() for row in np.round(255 * rgba[:, :3]).astype(np.uint8)]


def narrowed(values: Array) -> Array:
    with np.errstate(over="ignore", under="ignore"):
        single = values.astype(np.float32)
    error, span = np.nanmax(np.abs(single - values)), np.nanmax(values) - np.nanmin(values)
    return single if error <= ROUNDING * span else values


def packed(values: Array) -> dict[str, str]:
    """As the bytes of a JavaScript typed array."""
    content = values.astype(values.dtype.newbyteorder("<")).tobytes()
    return {
        "type": f"{values.dtype.name.title()}Array",
        "bytes": base64.b64encode(content).decode(),
    }
