"""A table of explanatory variables, and the terms that they form, as the core takes them."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np

from .. import _core
from .._base.errors import InputError
from .._base.parameters import refusal
from .._base.warning import warn
from .arrays import Array, Data, is_sparse
from .columns import Column, columns_of, from_series
from .formulas import Term, column_named, terms_in
from .frames import column_names, is_frame, is_series
from .labels import Alignment, listed

#: A formula such as "a * b + c", or a list of names, formulas and tuples of names.
Terms: TypeAlias = str | Sequence[Any] | None


@dataclass(frozen=True)
class Variable:
    name: Any
    #: Numbers, or each row's place in `levels`. NaN is a missing value.
    values: Array
    #: Empty for numbers.
    levels: list[Any]

    def to_core(self) -> _core.Variable:
        return _core.Variable(str(self.name), self.values, list(map(str, self.levels)))

    def by_level(self, rows: Array) -> dict[Any, Array]:
        return dict(zip(self.levels, rows.copy(), strict=True))


def variable_of(name: Any, column: Column) -> Variable:
    """Text, Booleans and categories, ordered or not, form groups."""
    if column.kind == "numeric":
        return Variable(name, column.numbers(), [])
    if not all(isinstance(cell, Hashable) for cell in column.values):
        raise InputError(
            f"{name!r} has a list in a cell. Give each row one value of each variable."
        )
    if column.looks_numeric():
        raise InputError(
            f"{name!r} holds numbers as text, or among text. Convert it to numbers or, if they "
            "name groups, to a categorical type."
        )
    present = set(column.values.tolist())
    levels = [level for level in column.levels() if level in present]
    if column.order is None:
        with suppress(TypeError):
            levels = sorted(levels)
    return Variable(name, column.codes({level: i for i, level in enumerate(levels)}), levels)


def single_column(values: Data, what: str) -> Column:
    if is_series(values) and len(values):
        return from_series(values)
    cells = values if isinstance(values, np.ndarray) else np.array(values, dtype=object)
    if cells.ndim != 1 or not cells.size:
        raise InputError(f"{what} must have one value for each point, but has shape {cells.shape}.")
    (column,) = columns_of(cells[:, None])
    if hasattr(values, "categories"):  # pandas.Categorical
        column.kind, column.categorical = "nominal", True
    return column


def read_columns(table: Data, aligned: Alignment, what: str) -> dict[Any, Column]:
    """By name, in the aligned order. Columns without names are "x0", "x1" and so on."""
    if isinstance(table, Mapping):
        titles = {name: f"{name!r} of {what}" for name in table}
        return {
            name: single_column(aligned.rows(table[name], title), title)
            for name, title in titles.items()
        }
    table = aligned.rows(table, what)
    if not (is_frame(table) or is_sparse(table) or hasattr(table, "shape")):
        table = np.array(table, dtype=object)
    if len(table.shape) == 1:
        column, name = single_column(table, what), getattr(table, "name", None)
        _warn_if_labels(column, what)
        return {"x0" if name in (None, "") else name: column}
    if len(table.shape) != 2 or 0 in table.shape:
        raise InputError(
            f"{what} must have a row for each point and a column for each variable, but has shape "
            f"{table.shape}."
        )
    names = column_names(table) or [f"x{j}" for j in range(table.shape[1])]
    if repeated := [name for name in dict.fromkeys(names) if names.count(name) > 1]:
        raise InputError(f"{what} has several columns named {listed(repeated)}. Rename them.")
    return dict(zip(names, columns_of(table), strict=True))


def _warn_if_labels(column: Column, what: str) -> None:
    """Elsewhere, a lone vector such as 0, 0, 1, 1, 2, 2 names groups."""
    if column.kind != "numeric":
        return
    values, counts = np.unique(column.numbers(), return_counts=True)
    counting = len(values) > 2 and values[0] in (0, 1) and (np.diff(values) == 1).all()
    if counting and counts.min() > 1:
        warn(
            f"{what} holds {values[0]:g} to {values[-1]:g}, which are taken as amounts. If they "
            "name groups, convert them with .astype(str). If not, pass them as a table's column."
        )


@dataclass(frozen=True)
class Design:
    variables: list[Variable]
    #: Each term's variables, by their names.
    terms: list[Term]

    @property
    def term_names(self) -> list[Any]:
        return [term[0] if len(term) == 1 else ":".join(map(str, term)) for term in self.terms]

    def to_core(self) -> _core.Design:
        places = {variable.name: place for place, variable in enumerate(self.variables)}
        return _core.Design(
            [variable.to_core() for variable in self.variables],
            [[places[name] for name in term] for term in self.terms],
        )


def design_of(columns: dict[Any, Column], terms: Terms) -> Design:
    """As in R, terms of fewer variables come first, and a repeated term counts once."""
    if terms is None:
        terms = list(columns)
    if not isinstance(terms, Iterable):
        raise refusal("terms", 'a formula such as "a * b + c", a list of names or None', terms)
    distinct: dict[frozenset[Any], Term] = {}
    for item in [terms] if isinstance(terms, str) else terms:
        for term in _expanded(item, columns):
            distinct.setdefault(frozenset(term), tuple(dict.fromkeys(term)))
    ordered = sorted(distinct.values(), key=len)
    used = dict.fromkeys(name for term in ordered for name in term)
    return Design([variable_of(name, columns[name]) for name in used], ordered)


def _expanded(item: Any, columns: dict[Any, Column]) -> list[Term]:
    if isinstance(item, Hashable) and item in columns:
        return [(item,)]
    if isinstance(item, tuple | list):
        return [tuple(column_named(name, columns, "terms") for name in item)]
    if isinstance(item, str):
        return terms_in(item, columns)
    return [(column_named(item, columns, "terms"),)]
