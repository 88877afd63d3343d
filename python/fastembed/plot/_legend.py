"""A legend beside the axes that fits the figure, whatever its entries."""

import math
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

from matplotlib.axes import Axes
from matplotlib.font_manager import FontProperties
from matplotlib.lines import Line2D
from matplotlib.textpath import text_to_path

from ._text import LINE_LETTERS, LITERAL, MOST_LINES, is_whole, wrapped, wrapped_apart

MOST_ENTRIES = 40
# The largest font that shows every name whole is used. Journals ask for no less than the last.
FONT_POINTS = (9, 8, 7)
# In units of the font's size: a line of text, the space below an entry, and a marker with its gaps.
LINE, SPACING, MARKER = 1.15, 0.5, 2.2
# From so many entries, they are set closer.
LONG_LIST, CLOSE_SPACING = 25, 0.15
# The legend's share of the width of the axes, so that the map keeps the larger part.
WIDEST_SHARE = 0.36
# Shorter lines could not tell names apart.
LEAST_LETTERS = 8


class Entry(NamedTuple):
    name: str
    color: Any = "none"
    marker: str = "o"
    heading: bool = False


class Section(NamedTuple):
    title: str
    entries: list[Entry]
    #: For missing values. It is listed even when other entries are left out.
    gap: Entry | None


class Layout(NamedTuple):
    font: int
    columns: int
    spacing: float
    title: str
    names: list[str]


def draw_legend(ax: Axes, sections: Sequence[Section], under: Axes | None = None) -> None:
    """It goes beside `ax`, or `under` its colour bar."""
    figure: Any = ax.figure
    room = ax.get_position(original=True).transformed(figure.transSubfigure)
    width, height = room.size * 72 / figure.dpi * (WIDEST_SHARE, 0.5 if under else 1)
    if figure.get_layout_engine() is not None:  # The axes will grow into the figure's margins.
        width, height = 1.15 * width, 1.17 * height
    title = sections[0].title
    rows = int(height / (FONT_POINTS[-1] * (LINE + CLOSE_SPACING))) - bool(title)
    entries = listed_entries(sections, max(2, rows))
    # Short names may all fit in two columns.
    doubled = listed_entries(sections, max(2, 2 * rows))
    layout = whole_layout(title, doubled, width, height)
    entries = doubled if layout else entries
    layout = layout or cut_layout(title, entries, width, height)

    beside = {"loc": "center left", "bbox_to_anchor": (1.12 if ax.name == "3d" else 1.01, 0.5)}
    below = {"loc": "upper left", "bbox_to_anchor": (0, -0.04)}
    place: dict[str, Any] = below if under else beside
    # The names are set afterwards, since a legend skips those that start with an underscore.
    legend = (under or ax).legend(
        [Line2D([], [], linestyle="", marker=e.marker, color=e.color) for e in entries],
        ["-"] * len(entries),
        frameon=False,
        ncols=layout.columns,
        fontsize=layout.font,
        alignment="left",
        labelspacing=layout.spacing,
        markerscale=layout.font / FONT_POINTS[0],
        handlelength=1,
        handletextpad=0.5,
        columnspacing=0.7,
        borderpad=0,
        borderaxespad=0 if under else 0.5,
        **place,
    )
    legend.set_title(layout.title, FontProperties(size=layout.font, weight="bold"))
    legend.get_title().set(**LITERAL)
    for text, name, entry in zip(legend.get_texts(), layout.names, entries, strict=True):
        text.set(text=name, fontweight="bold" if entry.heading else "normal", **LITERAL)
    excess = legend.get_window_extent().x1 - figure.bbox.x1
    if excess > 0 and not under and figure.get_layout_engine() is None:  # Nothing else makes room.
        left, bottom, across, up = ax.get_position(original=True).bounds
        ax.set_position((left, bottom, across * max(0.25, 0.98 - excess / room.width), up))
        ax.set_in_layout(True)  # Placing it by hand would exempt it from a later tight_layout().


def listed_entries(sections: Sequence[Section], rows: int) -> list[Entry]:
    """The first section is cut short, so that all fit in so many rows."""
    first, *others = sections
    rest = [first.gap] if first.gap else []
    for title, entries, gap in others:
        rest += [Entry(""), *[Entry(title, heading=True)] * bool(title), *entries]
        rest += [gap] if gap else []
    entries, most = first.entries, max(2, min(MOST_ENTRIES, rows - len(rest)))
    if len(entries) > most:
        entries = [*entries[: most - 1], Entry(f"and {len(entries) - most + 1:,} more")]
    return entries + rest


def whole_layout(title: str, entries: list[Entry], width: float, height: float) -> Layout | None:
    """One that shortens no name, if there is any."""
    for font in FONT_POINTS:
        for columns in (1, 2):
            layout = next(fitting(title, entries, font, columns, width, height), None)
            if layout and all(map(is_whole, (e.name for e in entries), layout.names)):
                return layout
    return None


def cut_layout(title: str, entries: list[Entry], width: float, height: float) -> Layout:
    font = FONT_POINTS[-1]
    names = wrapped_apart([entry.name for entry in entries], LEAST_LETTERS, 1)
    smallest = Layout(font, 1, CLOSE_SPACING, wrapped(title, LEAST_LETTERS, 2), names)
    return next(fitting(title, entries, font, 1, width, height), smallest)


def fitting(
    title: str, entries: list[Entry], font: int, columns: int, width: float, height: float
) -> Iterator[Layout]:
    """Letters differ in width, so the lines are narrowed until they are measured to fit."""
    rows = math.ceil(len(entries) / columns)
    roomy = rows < LONG_LIST and font * (LINE + SPACING) * (rows + 1) <= height
    spacing = SPACING if roomy else CLOSE_SPACING
    for letters in range(LINE_LETTERS, LEAST_LETTERS - 1, -2):
        heading = wrapped(title, columns * letters, 2)
        for lines in range(MOST_LINES if columns == 1 else 1, 0, -1):
            names = wrapped_apart([entry.name for entry in entries], letters, lines)
            tall = max(line_count(names[k : k + rows]) for k in range(0, len(names), rows))
            if font * (LINE * (tall + line_count([heading])) + spacing * rows) <= height:
                break
        else:
            continue
        if font * max(columns * (MARKER + widest(names)), 1.15 * widest([heading])) <= width:
            yield Layout(font, columns, spacing, heading, names)


def line_count(texts: Sequence[str]) -> int:
    return sum(text.count("\n") + 1 for text in texts)


def widest(texts: Sequence[str]) -> float:
    """In units of the font's size. Only the few longest lines are measured."""
    lines = sorted((line for text in texts for line in text.split("\n")), key=len)[-4:]
    return max(map(line_width, lines))


@lru_cache(maxsize=4096)
def line_width(line: str) -> float:
    """Measuring is slow, and the layouts that are tried share most of their lines."""
    return text_to_path.get_text_width_height_descent(line, FontProperties(size=1), False)[0]
