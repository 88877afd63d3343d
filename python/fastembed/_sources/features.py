"""Sources whose X holds features: compared by the core, column by column, or by Python code."""

from collections.abc import Callable
from typing import Any

import numpy as np

from .. import _core
from .._base.errors import COUNTED_FROM_ZERO, Column, InputError, Option, Part, Row
from .._base.running import running
from .._base.warning import warn
from .._data.arrays import Array, Data, Rows, cast, densify, float_type
from .foreign import computation
from .source import Source

MOST_NAMED_ROWS = 5


class Features(Source):
    """Dense or sparse rows, under one of the core's rules."""

    def __init__(self, rule: _core.Metric | _core.Kernel | _core.FeatureRule) -> None:
        self.measure = _core.Measure(rule)


class Abundances(Features):
    """Rows under a distance that compares amounts, which messages call by this `title`."""

    of_amounts = True

    def __init__(self, rule: _core.Metric, title: str) -> None:
        super().__init__(rule)
        self.title = title

    def check_cells(self, rows: Rows) -> None:
        if not rows.min() < 0:
            return
        row, column = min(zip(*(rows < 0).nonzero(), strict=True))
        raise InputError(
            *(f"X is {rows[row, column]:g} at row ", Row(row), ", column ", Column(column)),
            COUNTED_FROM_ZERO,
            f", but {self.title} compares amounts, which cannot be negative. Correct that value "
            "or, for centred or log-ratio data, use ",
            Option("metric", "manhattan"),
            ".",
        )

    def warn_of_features(self, rows: Rows) -> None:
        super().warn_of_features(rows)
        warn_of_empty_rows(rows, f"{self.title} puts an empty row as far as can be from all others")


def warn_of_empty_rows(rows: Rows, reason: str) -> None:
    empty = np.flatnonzero((rows != 0).sum(axis=1) == 0)
    if not empty.size:
        return
    named: list[Part] = [part for row in empty[:MOST_NAMED_ROWS] for part in (", ", Row(row))]
    more = f" and {len(empty) - MOST_NAMED_ROWS:,} more" * (len(empty) > MOST_NAMED_ROWS)
    warn(
        *(f"X has only zeros in row{'s' * (len(empty) > 1)} ", *named[1:], COUNTED_FROM_ZERO),
        f"{more}. {reason}, so it may take an axis of the map for itself. Remove empty rows.",
    )


class Recoded(Features):
    """Rows whose distance is Euclidean once `points` has recoded each on its own."""

    def __init__(self) -> None:
        super().__init__(_core.Metric(_core.MetricKind.euclidean))

    def reference(self, kept: Rows, width: int) -> _core.Points:
        with running(1) as context:
            return self.points(kept, context)


class Whitened(Recoded):
    """Rows whose distance is Euclidean after a linear map, so that the core can compare them."""

    def __init__(self, axes: Array) -> None:
        """`axes` has a row for each new column, or just a factor for each."""
        super().__init__()
        self.axes = axes

    def points(self, rows: Rows, context: _core.Context) -> _core.Points:
        if rows.shape[1] != len(self.axes):
            raise InputError(
                f"X has {rows.shape[1]} columns, but the metric is for {len(self.axes)}."
            )
        wide = densify(rows).astype(np.float64)
        _core.require_finite(wide, "X", context)
        if self.axes.ndim == 1:
            with np.errstate(over="ignore"):
                wide *= self.axes
        else:
            # Unlike NumPy's, the core's product of a row does not depend on its batch.
            products = Features(_core.Kernel(_core.KernelKind.poly, 1, 1, 0))
            wide = products.values(wide, self.axes, context=context)
        return super().points(cast(wide, rows.dtype), context)


class Table(Source):
    """A mixed table, which a fitted `Gower` or `FeatureDissimilarity` encodes and compares."""

    def __init__(
        self,
        encode: Callable[[Data], list[Array]],
        measure: _core.Measure,
        pairwise: Callable[[Data, Data, int | None], Array],
    ) -> None:
        self.encode, self.measure, self.pairwise = encode, measure, pairwise

    def read(self, X: Data, estimator: object = None, least_rows: int = 1) -> Rows:
        return super().read(self.encode(X)[0], estimator, least_rows)

    def output_type(self, X: Data, rows: Rows) -> Any:
        return float_type(X)  # The encoded rows are always float64.

    def matrix(self, X: Data, Y: Data, n_jobs: int | None) -> Array:
        return self.pairwise(X, Y, n_jobs)


class Foreign(Source):
    """Rows under a callable, or under a metric or kernel that only scikit-learn has."""

    lazy = False

    def __init__(self, name: Any, params: dict[str, Any], distances: bool = True) -> None:
        self.measure = _core.Measure.foreign(
            computation(name, params, distances),
            distances=distances,
            follows_type=not callable(name),
            finite_only=not callable(name) and name != "nan_euclidean",
        )
