"""--scheduler: the features stay on a Dask cluster, and only names and annotations come here."""

from argparse import Namespace
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from importlib.util import find_spec
from typing import TYPE_CHECKING

import pandas as pd
import pyarrow as pa

from .._base.warning import warn
from .._data.labels import listed
from .._files import parquet
from .._files.arrays import read_npy
from .._files.arrow import holds_vectors, matrix_of_vectors
from .._files.cells import Notation
from .._files.contents import Hints, choose_part
from .._files.formats import require_library
from ._arguments import parameters
from ._columns import feature
from ._destinations import is_page
from ._matrices import rearranged, table_of_matrix
from ._sheets import sorted_columns
from ._tables import Needs, Table, fitted_places, spellings
from ._totals import refuse_total_column
from ._variables import annotating_columns

if TYPE_CHECKING:
    from .._files.lazy import LazyParquet

#: They need all the cells in one process.
WHOLE_DATA_FLAGS = ("similarities", "transpose", "long", "biplot", "shepard", "point_stress")
#: A column is checked for being a total of the others in this many rows.
CHECKED_ROWS = 1000


@contextmanager
def connected(args: Namespace) -> Iterator[None]:
    """While it lasts, Dask computes on the cluster."""
    refuse_flags(args)
    require_library("--scheduler", "distributed", "dask")
    from dask.distributed import Client, KilledWorker

    try:
        client = Client(args.scheduler)
    except (OSError, ValueError) as error:
        raise ValueError(
            f"--scheduler {args.scheduler} cannot be reached: {error}. Give the address that "
            "`dask scheduler` prints, such as tcp://HOST:8786."
        ) from error
    with client:
        installed = client.run(find_spec, "fastembed")
        if lacking := [worker for worker, found in installed.items() if not found]:
            raise ValueError(f"Install fastembed on the workers {listed(lacking)}.")
        if not installed:
            warn(f"{args.scheduler} has no workers yet. The fit waits for one.")
        try:
            yield
        except KilledWorker as error:
            raise ValueError(
                "Several workers died on one task, perhaps for lack of memory. Give them more, "
                "or write the input in smaller row groups."
            ) from error


def refuse_flags(args: Namespace) -> None:
    given = [f"--{name.replace('_', '-')}" for name in WHOLE_DATA_FLAGS if vars(args).get(name)]
    metric = parameters(args).get("metric")
    if metric in ("precomputed", "affinities", "gower"):
        given.append("--distances" if metric == "precomputed" else f"--metric {metric}")
    if given or not args.input:
        raise ValueError(
            f"{(given or ['--example'])[0]} needs the whole input in memory. Leave it out, or "
            "leave out --scheduler."
        )


def lazy_table(args: Namespace, needs: Needs, hints: Hints) -> Table:
    from .._files.lazy import LazyParquet, lazy_npy

    if needs.distances or needs.mixed:
        raise ValueError("This model takes distances or a mixed table, so leave out --scheduler.")
    path, suffix = args.input, args.input.suffix.lower()
    if suffix == ".npy":
        matrix = read_npy(path, hints)
        matrix.values = lazy_npy(path, matrix.values)
        return table_of_matrix(matrix, args, needs)
    path.stat()
    if not (parquet.parts_in(path) if path.is_dir() else suffix in parquet.SUFFIXES):
        raise ValueError(
            f"With --scheduler, INPUT is Parquet, as a file or a folder, or .npy. Convert {path}, "
            "or leave out --scheduler."
        )
    file = LazyParquet(path)
    wanted = [*filter(None, spellings([*args.id, *annotating_columns(args)], [*file.types]))]
    vectors = [name for name, kind in file.types.items() if holds_vectors(kind)]
    if not (vectors or hints.part):
        return table_of_columns(file, wanted, args, needs)
    chosen = choose_part(vectors, hints.part, "list column", "--layer")
    sheet = file.sheet(file.types if is_page(args.plot) else wanted)  # A page offers them all.
    nested = {name for name, kind in file.types.items() if pa.types.is_nested(kind)}
    sheet.columns = [column for column in sheet.columns if column.name not in nested]
    return table_of_matrix(matrix_of_vectors(sheet, chosen, file.vectors(chosen)), args, needs)


def table_of_columns(
    file: "LazyParquet", wanted: list[str], args: Namespace, needs: Needs
) -> Table:
    table, columns = sorted_columns(file.sheet(wanted), args, needs, annotating_columns(args))
    names = table.columns = [column.name for column in columns]
    places: list[int | None] = [*range(len(names))]
    if needs.columns is not None:
        places = fitted_places(names, needs, args.blank_as_zero, table.notes)
        table.columns = list(needs.columns)
    used = {place: names[place] for place in places if place is not None}
    if not used:
        raise ValueError("No column is left to map.")
    for name in used.values():
        if not is_numeric(file.types.get(name, pa.string())):
            raise ValueError(
                f"Column {name!r} does not hold numbers. Name it with --color, --text, --id or "
                "--drop."
            )
    notation = Notation("point", (), args.blank_as_zero)
    convert = partial(feature, notation=notation, needs=Needs(numeric=True))
    order = {place: j for j, place in enumerate(used)}
    table.data = rearranged(
        file.columns([*used.values()], convert), [None if p is None else order[p] for p in places]
    )
    if not needs.fitted:
        refuse_total_column(pd.DataFrame(table.data[:CHECKED_ROWS].compute(), columns=names))
    return table


def is_numeric(kind: pa.DataType) -> bool:
    types = pa.types
    tests = (types.is_floating, types.is_integer, types.is_decimal, types.is_boolean, types.is_null)
    return any(test(kind) for test in tests)
