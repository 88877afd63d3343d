"""Errors and warnings that hold their rows, columns and options as data.

Whoever works on a block of rows renumbers them, and the command line puts in names and flags.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from typing import SupportsIndex, TypeAlias

from .. import _core


@dataclass(frozen=True)
class Position:
    """Reads as its number alone, so the text before it says "row" or "column"."""

    index: SupportsIndex

    def __str__(self) -> str:
        return str(self.index)


class Row(Position):
    """A row of the caller's X."""


class ReferenceRow(Position):
    """A row of the set that X is compared with: the fitted rows or the landmarks."""


class Column(Position):
    """A column of the caller's X."""


@dataclass(frozen=True)
class Option:
    """A parameter by its Python name, alone or with a value to give it."""

    name: str
    value: object = None

    def __str__(self) -> str:
        if self.value is None:
            return self.name
        value = f'"{self.value}"' if isinstance(self.value, str) else self.value
        return f"{self.name}={value}"


@dataclass(frozen=True)
class CountedFromZero:
    """The remark after a position, which a name makes needless."""

    def __str__(self) -> str:
        return " (counted from 0)"


COUNTED_FROM_ZERO = CountedFromZero()

Part: TypeAlias = str | Position | Option | CountedFromZero


class Message(Exception):
    """An exception that is made from parts: ``InputError("Row ", Row(3), " is empty.")``."""

    def __init__(self, *parts: Part) -> None:
        self.reword(*parts)

    def reword(self, *parts: Part) -> None:
        self.parts = parts
        self.args = ("".join(map(str, parts)),)

    def worded(self, word: Callable[[Part], str | None]) -> str:
        """The text, with the caller's word for each part. None keeps the usual one."""
        return "".join(str(part) if (own := word(part)) is None else own for part in self.parts)

    def renumber_rows(self, number: Callable[[int], SupportsIndex]) -> None:
        self.reword(*(Row(number(int(p.index))) if isinstance(p, Row) else p for p in self.parts))


class InputError(Message, ValueError):
    """The data or a parameter cannot be used."""


class TooLargeError(Message, MemoryError):
    """The work would not fit in memory."""


class InputWarning(Message, UserWarning):
    """The result may not be what the caller wants."""


#: The calls of `renumbering_rows` that are open, innermost first.
RENUMBERINGS: ContextVar[tuple[Callable[[int], SupportsIndex], ...]] = ContextVar(
    "renumberings", default=()
)


@contextmanager
def renumbering_rows(number: Callable[[int], SupportsIndex]) -> Iterator[None]:
    """Make an error or a warning about a row of a block or sample name that row of the whole."""
    before = RENUMBERINGS.set((number, *RENUMBERINGS.get()))
    try:
        yield
    except Message as error:
        if not isinstance(error, Warning):  # A warning was renumbered when it was issued.
            error.renumber_rows(number)
        raise
    finally:
        RENUMBERINGS.reset(before)


def name_input(error: Exception, name: Part) -> None:
    """Make an error say which of several inputs it is about."""
    if isinstance(error, InputError):
        error.reword("In ", name, ": ", *error.parts)
    else:
        error.args = (f"In {name}: {error}",)


@contextmanager
def naming_input(name: Part) -> Iterator[None]:
    """Apply `name_input` to the errors of a block."""
    try:
        yield
    except (TypeError, ValueError) as error:
        name_input(error, name)
        raise


# The options whose names in C++ are not Python's.
PYTHON_OPTIONS = {
    "exact": Option("method", "exact"),
    "max_iterations": Option("max_iter"),
    "start": Option("init"),
    "weights": Option("sample_weight"),
}


def _from_core(too_large: bool, parts: list[_core.MessagePart]) -> Message:
    def convert(part: _core.MessagePart) -> Part:
        forms: dict[_core.PartKind, Part] = {
            _core.PartKind.row: Row(part.position),
            _core.PartKind.reference_row: ReferenceRow(part.position),
            _core.PartKind.column: Column(part.position),
            _core.PartKind.option: PYTHON_OPTIONS.get(part.text, Option(part.text)),
            _core.PartKind.counted_from_zero: COUNTED_FROM_ZERO,
        }
        return forms.get(part.kind, part.text)

    return (TooLargeError if too_large else InputError)(*map(convert, parts))


_core.raise_errors_as(_from_core)
