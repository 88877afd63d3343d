"""A few lines on how well the map fits."""

from collections import defaultdict

from .. import quality
from .._data.arrays import Array
from .._data.containers import is_dask
from .._data.labels import listed
from .._estimators.diagnostics import Diagnostics
from ._tables import Table

# Each row is compared with all others, and this many give two good digits.
SCORED_ROWS = 500
NEIGHBORS = 10


def describe_fit(facts: Diagnostics, table: Table, points: Array, n_jobs: int | None) -> list[str]:
    source, by_kind = facts.source, defaultdict(list)
    if source and source.column_kinds:
        for name, kind in zip(table.columns, source.column_kinds, strict=False):
            by_kind[kind].append(name)
    lines = [f"{kind.capitalize()} columns: {listed(names)}." for kind, names in by_kind.items()]
    lines += facts.summary
    scored = facts.keeps_neighborhoods and len(points) > 2 * NEIGHBORS and not is_dask(table.data)
    if scored and source and source.has_all_distances(table.data):
        kept = quality.neighbor_recall(
            table.data,
            points,
            n_neighbors=NEIGHBORS,
            metric=source.definition,
            metric_params=source.params,
            sample_size=min(SCORED_ROWS, len(points)),
            n_jobs=n_jobs,
        )
        lines.append(f"Neighbours kept: {kept:.0%} of each row's nearest {NEIGHBORS}.")
    return lines
