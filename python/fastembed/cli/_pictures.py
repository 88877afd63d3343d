"""The pictures that the flags ask for. matplotlib is slow to import, so only they import it."""

import warnings
from argparse import Namespace
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO

from .._files.formats import require_library
from ._annotations import other_annotations
from ._destinations import PAGE_SUFFIX, is_page
from ._methods import MAP, Picture
from ._result import Result

if TYPE_CHECKING:
    from matplotlib.figure import Figure

DOTS_PER_INCH = 150


def check_picture_flags(args: Namespace, axes: int | None) -> None:
    """Before the fit, which may be long. `axes` is the number that the map will have, if known."""
    if args.axes and axes and max(args.axes) >= axes:
        wanted = max(args.axes) + 1
        raise ValueError(
            f"--axes needs axis {wanted}, but the map has {axes}. Fit with -k {wanted}."
        )
    if args.cmap:
        check_cmap(args.cmap)
    if is_page(args.plot):
        require_library(f"Writing {PAGE_SUFFIX}", "plotly", "plot")
        if args.shape or args.outline or args.class_names:
            raise ValueError("--shape, --outline and --class-names are for .png, .svg or .pdf.")
    elif len(args.color) > 1:
        raise ValueError(
            "A picture has one --color. With --plot map.html, you can switch among several."
        )


def check_cmap(name: str) -> None:
    from matplotlib import colormaps

    if name not in colormaps:
        raise ValueError(f"--cmap {name} is not one of matplotlib's. Try viridis or tab10.")


def draw(picture: Picture, result: Result, file: BinaryIO, path: Path) -> None:
    from matplotlib import rc_context

    if is_page(path):
        file.write(page_of(result).encode())
        return
    suffix = path.suffix[1:].lower()
    # An SVG holds names as text, so the viewer's fonts show any script.
    with warnings.catch_warnings(record=True) as caught, rc_context({"svg.fonttype": "none"}):
        warnings.filterwarnings("always", "Glyph")
        figure_of(picture, result).savefig(file, format=suffix)
    if suffix != "svg" and any("Glyph" in str(warning.message) for warning in caught):
        result.table.notes.append(f"The font of {path} lacks some letters. An .svg shows them.")
    for warning in caught:
        if "Glyph" not in str(warning.message):
            warnings.warn(warning.message, stacklevel=1)


def figure_of(picture: Picture, result: Result) -> "Figure":
    from matplotlib.figure import Figure

    from .. import plot
    from ..plot._axes import FIGURE_INCHES

    figure, axes = Figure(FIGURE_INCHES, DOTS_PER_INCH, layout="constrained"), result.axes
    ax = figure.add_subplot(projection="3d" if picture is MAP and len(axes) == 3 else None)
    if (
        result.placed
        and len(axes) > 1
        and (fitted := result.model.diagnostics().embedding) is not None
    ):
        ax.plot(*fitted[:, axes].T, ".", color="0.85", markersize=3, zorder=0, rasterized=True)
    keywords = {name: result.get(name) for name in picture.keywords}
    if "axes" in keywords and picture is not MAP:
        keywords["axes"] = result.args.axes and result.args.axes[:2]
    getattr(plot, picture.function)(*map(result.get, picture.takes), **keywords, ax=ax)
    return figure


def page_of(result: Result) -> str:
    """It offers every annotation as a colouring, and without --text shows all free text."""
    from .. import plot

    args, table = result.args, result.table
    colors, texts = other_annotations(table, args)
    chosen = [result.shown[name] for name in args.color] or [table.labels] * (
        table.labels is not None
    )
    first = {getattr(values, "name", None) or "labels": values for values in chosen}
    if args.text:
        texts = {result.shown[name].name: result.shown[name] for name in args.text}
    colors = first | {name: v for name, v in colors.items() if name not in {*first, *texts}}
    page = plot.interactive(
        result.points,
        color=colors or None,
        text=texts or None,
        names=table.names,
        cmap=args.cmap,
        axes=result.axes,
        model=result.model,
        title=args.input.name if args.input else args.example,
    )
    return page.to_html()
