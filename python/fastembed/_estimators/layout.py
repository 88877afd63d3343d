"""What the methods that lay out a neighbour graph share."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any, TypeAlias

import numpy as np

from .. import _core
from .._base.fields import NUMBER, Field
from .._base.parameters import Count, refusal, seed_of, whole_number
from .._base.transient import transient
from .._data.arrays import Array, Data, Rows, as_rows, cast, row_weights
from .._data.condensed import count_points
from .._sources.sharded import ShardedRows
from .diagnostics import Diagnostics
from .neighbor_graph import NeighborGraphEstimator

Callback: TypeAlias = Callable[[int, float, Array], object]
#: A larger table is copied only after the layout, which needs that room for its graph.
MOST_CELLS_COPIED_FIRST = 2**25


class GraphLayout(NeighborGraphEstimator):
    """A subclass declares `_fit`, which calls `_prepare` and `_adopt`, and `_make_model`."""

    n_components: Count
    callback: Callback | None
    callback_every: Count

    n_iter_: int
    neighbor_recall_: float
    _seed: int
    #: What each row counted for, where the first of some copies stands for all.
    _point_weights: Array | None = None
    _allows_affinities = True
    _fields = NeighborGraphEstimator._fields | {
        "seed": Field("_seed", range(2**64)),
        "n_iter": Field("n_iter_", int),
        "neighbor_recall": Field("neighbor_recall_", NUMBER),
        "point_weights": Field("_point_weights", "n", optional=True),
    }

    def _make_model(self, points: _core.Points, weights: Array, context: _core.Context) -> Any:
        """The core's model of the present map."""
        raise NotImplementedError

    def diagnostics(self) -> Diagnostics:
        return replace(super().diagnostics(), keeps_neighborhoods=True)

    def _prepare(
        self, X: Data, sample_weight: Data, options: _core.LayoutOptions, context: _core.Context
    ) -> tuple[Rows, _core.Points, Any]:
        """Set the shared options. Returns the rows, their points and the type of their map."""
        options.n_components = whole_number("n_components", self.n_components)
        options.seed = self._seed = seed_of(self.random_state)
        # Counts of bits lose nothing in float32, which halves the largest arrays of the fit. The
        # converted table is ours, and needs no copy.
        bits = type(X) is np.ndarray and X.dtype == bool and self.metric in ("jaccard", "hamming")
        if bits:
            rows, points = self._keep_every_row(X.astype(np.float32), context, most_copied=0)
        else:
            rows, points = self._keep_every_row(X, context, MOST_CELLS_COPIED_FIRST)
        dtype = np.float64 if bits else self._source.output_type(X, rows)
        options.weights = row_weights(sample_weight, count_points(rows))
        self._watch(options, dtype)
        return rows, points, dtype

    def _given_start(self, init: Data) -> Array:
        return np.asarray(as_rows(self._in_fitted_order(init, "init"), "init", sparse=False))

    def _watch(self, options: _core.LayoutOptions, dtype: Any) -> None:
        options.callback_every = whole_number("callback_every", self.callback_every)
        if (callback := self.callback) is None:
            return
        if not callable(callback):
            raise refusal("callback", "a function of (step, cost, map)", callback)

        def stops(step: int, cost: float, positions: Array) -> bool:
            answer: object = callback(step, cost, cast(positions, dtype))
            return answer is True or answer is np.True_

        options.callback = stops

    def _adopt(self, result: _core.LayoutResult, model: Any, rows: Rows, dtype: Any) -> None:
        """`model` places new rows, or is None. `rows` and `dtype` are from `_prepare`."""
        self.embedding_ = cast(result.map, dtype)
        self.n_iter_ = result.iterations
        self.neighbor_recall_ = result.recall
        self._n_features_out = self.embedding_.shape[1]
        self._point_weights = result.weights.copy() if result.weights.size else None
        if (
            self._reference is rows
            and not isinstance(rows, ShardedRows)
            and rows.size > MOST_CELLS_COPIED_FIRST
        ):
            # The model refers to the caller's cells, so the first `transform` makes another.
            self._reference = rows.copy()
        elif model is not None:
            self._placer = self.embedding_.copy(), model

    @transient
    def _placer(self) -> tuple[Array, Any]:
        """The core's model with its index, and the map that it was made for."""
        return self._make_placer()

    def _make_placer(self) -> tuple[Array, Any]:
        weights = row_weights(self._point_weights, len(self.embedding_))
        with self._running() as context:
            model = self._make_model(self._reference_points(), weights, context)
        return self.embedding_.copy(), model

    def _place(self, points: _core.Points, context: _core.Context) -> Array:
        if not np.array_equal(self._placer[0], self.embedding_):
            self._placer = self._make_placer()
        placed: Array = self._placer[1].transform(points, context)
        return placed

    def _unused_by_workers(self) -> list[str]:
        return [*super()._unused_by_workers(), "callback"]
