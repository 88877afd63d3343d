"""The known variables in which a map must be linear."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import numpy as np

from .._base.errors import Column, InputError, Option, naming_input
from .._data.arrays import Array, Data
from .._data.designs import Variable, read_columns, variable_of
from .._data.labels import Alignment


@dataclass(frozen=True)
class Constraints:
    #: A column for each variable. The core takes an empty array for none.
    values: Array
    names: list[str]

    @contextmanager
    def naming_columns(self) -> Iterator[None]:
        """Put the variables' names in the core's errors about them."""
        try:
            yield
        except InputError as error:
            if Option("constraints") in error.parts:
                error.reword(
                    *(
                        repr(self.names[p.index]) if isinstance(p, Column) else p
                        for p in error.parts
                    )
                )
            raise


def read_constraints(table: Data, aligned: Alignment) -> Constraints:
    if table is None:
        return Constraints(np.empty((0, 0)), [])
    with naming_input(Option("constraints")):
        columns = read_columns(table, aligned, "the table")
        coded = [part for item in columns.items() for part in _coded(variable_of(*item))]
        values = np.column_stack([cells for _, cells in coded])
    return Constraints(values, [name for name, _ in coded])


def _coded(variable: Variable) -> list[tuple[str, Array]]:
    """Categories become a column of 0 and 1 for each level but the first."""
    name, codes = variable.name, variable.values
    if len(variable.levels) < 2:
        return [(str(name), codes)]
    return [
        (f"{name}={level}", np.where(np.isnan(codes), np.nan, codes == code))
        for code, level in enumerate(variable.levels[1:], 1)
    ]
