"""The estimators that keep rows, and compare new rows with them."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np

from .. import _core
from .._base.errors import renumbering_rows
from .._base.fields import Field, Sizes, check_field
from .._base.fittable import is_fitted
from .._base.parameters import seed_of
from .._base.transient import transient
from .._base.warning import warn
from .._data.arrays import Array, Data, Rows, is_sparse, row_weights
from .._data.borrowed import Borrowed
from .._data.condensed import count_points
from .._data.finite import placed_as
from .._data.labels import Alignment
from .._sources.block_metrics import fit_metric_to_blocks
from .._sources.metrics import (
    MetricLike,
    fit_source,
    is_precomputed,
    source_for,
    takes_missing_cells,
)
from .._sources.per_feature import PerFeature
from .._sources.shard_search import Space
from .._sources.source import Source
from .diagnostics import Diagnostics
from .estimator import Estimator

if TYPE_CHECKING:
    from .._data.dask_blocks import DaskBlocks


class PairwiseEstimator(Estimator):
    """Compares new rows with a reference: the fitted rows or landmarks, or their numbers.

    A subclass declares `_fit`, `_place` and `_make_source`.
    """

    embedding_: Array
    sample_indices_: Array
    #: The names of the rows of `embedding_`, if X had any.
    row_names_: Array | None
    _reference: Rows
    #: A precomputed matrix, for the attributes that are computed when they are read.
    _given = Borrowed()
    _fields = Estimator._fields | {
        "embedding": Field("embedding_", "nk"),
        "reference": Field("_reference", object),
        "sample_indices": Field("sample_indices_", "n", optional=True),
        "row_names": Field("row_names_", "n", optional=True),
    }

    def _make_source(self) -> Source:
        """The source of the fit, from the fields."""
        raise NotImplementedError

    def _place(self, points: _core.Points, context: _core.Context) -> Array:
        """The positions of new points."""
        raise NotImplementedError

    @transient
    def _source(self) -> Source:
        return self._make_source().matching(self._given)

    def _read_new(self, X: Data, context: _core.Context) -> tuple[_core.Points, Any]:
        """New rows as points, and the type of their map."""
        source = self._source.matching(X)
        rows = self._read(X, reset=False, read=source.read)
        source.check_cells(rows)
        return source.new_points(rows, context), source.output_type(X, rows)

    def _transform(self, X: Data, context: _core.Context) -> Array:
        points, dtype = self._read_new(X, context)
        return placed_as(self._place(points, context), dtype)

    def _align_to(self, X: Data) -> Alignment:
        aligned = super()._align_to(X)
        self.row_names_ = aligned.kept_names()
        return aligned

    def _in_fitted_order(self, values: Data, what: str) -> Data:
        """An input with a row for each point, matched to X by name."""
        return Alignment(self.row_names_).rows(values, what)

    def _reference_points(self) -> _core.Points:
        return self._source.reference(self._reference, self.n_features_in_)

    def _kept_map(self) -> Array:
        return self.embedding_

    def _unused_by_workers(self) -> list[str]:
        return ["_given"]

    def _check_width(self, rows: Rows, reset: bool) -> None:
        if rows.ndim == 1 and not reset:
            n = self.n_features_in_
            if len(rows) == n or len(rows) != n * (n - 1) // 2:
                raise ValueError(
                    f"X is 1-D, but needs a row for each new point and a column for each of the "
                    f"{n} fitted ones. For a single point, use X.reshape(1, -1)."
                )
        super()._check_width(rows if rows.ndim == 2 else np.empty((0, count_points(rows))), reset)

    def _fitted_rows(self, attribute: str) -> Rows:
        """The reference in the form that the source reads, for an attribute that needs it."""
        if not is_fitted(self):
            raise AttributeError(f"{attribute} exists only after fit.")
        if not self._source.precomputed:
            return self._reference
        return type(self)._given.unchanged(self, attribute, "the precomputed matrix")

    def _fit_blocks(self, blocks: "DaskBlocks", context: _core.Context, **inputs: Data) -> None:
        name, n = type(self).__name__, blocks.shape[0]
        if self.__sklearn_tags__().input_tags.pairwise:
            raise ValueError(
                f"{name} fits a precomputed matrix in memory only. Call compute() on it, "
                "or pass features."
            )
        most = blocks.most_sampled_rows()
        if most is None or (count := self._sample_size(n, most)) == n:
            self._fit_every_row(blocks, context, **inputs)
            self.sample_indices_ = np.arange(n)
            return
        warn(
            f"{name} is fitted on a random sample of {count:,} of the {n:,} rows, which "
            "sample_indices_ lists; transform places the rest. "
            f"The Dask setting {blocks.sample_setting} is its size."
        )
        chosen = self.sample_indices_ = self._draw_rows(n, count)
        self._fit_rows(self._gather(blocks, chosen), chosen, n, context, inputs)
        if self.row_names_ is not None:
            self.row_names_ = self.row_names_[chosen]

    def _fit_every_row(self, blocks: "DaskBlocks", context: _core.Context, **inputs: Data) -> None:
        self._fit(self._gather(blocks, np.arange(blocks.shape[0])), context, **inputs)

    @contextmanager
    def _metric_of(self, blocks: "DaskBlocks") -> Iterator[None]:
        """While some of these rows are fitted, the metric's scales and warnings are of all."""
        yield

    def _sample_size(self, rows: int, most: int) -> int:
        return min(rows, most)

    def _draw_rows(self, rows: int, count: int) -> Array:
        return np.array(_core.choose_landmarks(rows, count, seed_of(self.random_state)))

    def _gather(self, blocks: "DaskBlocks", chosen: Array) -> Data:
        cure = f"Reduce the columns with PCA first, or set {blocks.sample_setting} in Dask lower."
        return blocks.gather(chosen, cure)

    def _fit_rows(
        self, sample: Data, chosen: Array, n: int, context: _core.Context, inputs: dict[str, Data]
    ) -> None:
        """Fit the chosen of n rows, with their part of the inputs that have a value for each."""
        own = dict(inputs)
        if inputs.get("sample_weight") is not None:
            own["sample_weight"] = row_weights(inputs["sample_weight"], n)[chosen]
        if "init" in inputs and inputs["init"] is None and np.ndim(start := vars(self)["init"]):
            own["init"] = start
        for name in ("y", "init"):
            if np.shape(own.get(name, ()))[:1] == (n,):
                own[name] = np.asarray(own[name])[chosen]
        # A start that was made for all rows has more of them than the sample.
        with renumbering_rows(lambda row: chosen[row] if row < len(chosen) else row):
            self._fit(sample, context, **own)

    def _set_fields(self, stored: dict[str, Any]) -> None:
        super()._set_fields({"row_names": None} | stored if stored else stored)

    def _check_restored(self, sizes: Sizes) -> None:
        reference = self._reference
        if self._source.precomputed:
            check_field("reference", reference, "m", sizes)
            check_field("embedding", self.embedding_, "dk", sizes)
            whole = reference.dtype.kind in "iu"
            fits = whole and 0 <= reference.min() <= reference.max() < sizes["d"]
        else:
            check_field("reference", reference, "md", sizes)
            fits = reference.dtype in (np.float32, np.float64)
        if not fits or sizes["m"] != self._reference_size() or is_sparse(self.embedding_):
            raise ValueError("its reference does not fit the rest")

    def _reference_size(self) -> int:
        return int(self.embedding_.shape[0])


class DistanceEstimator(PairwiseEstimator):
    """One with `metric` and `metric_params`."""

    metric: MetricLike
    metric_params: dict[str, Any] | None
    #: Whether precomputed dissimilarities may have missing pairs.
    _allows_gaps: ClassVar[bool] = False
    _allows_affinities: ClassVar[bool] = False
    _metric_of_all: tuple[MetricLike, dict[str, Any]] | None = None
    _fields = PairwiseEstimator._fields | {
        "metric": Field("_metric", (str, PerFeature)),
        "metric_params": Field("_metric_params", dict),
    }

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        metric = self._chosen_metric()
        given = is_precomputed(metric)
        tags.input_tags.pairwise = tags.input_tags.positive_only = given
        tags.input_tags.sparse = not given
        tags.input_tags.allow_nan = takes_missing_cells(metric) or (given and self._allows_gaps)
        return tags

    def diagnostics(self) -> Diagnostics:
        return replace(
            super().diagnostics(),
            source=self._source,
            allows_gaps=self._allows_gaps and self._source.precomputed,
        )

    def _chosen_metric(self) -> MetricLike:
        return self.metric

    @contextmanager
    def _metric_of(self, blocks: "DaskBlocks") -> Iterator[None]:
        chosen = self._chosen_metric(), self._metric_keywords()
        self._metric_of_all = fit_metric_to_blocks(*chosen, blocks)
        try:
            yield
        finally:
            del self._metric_of_all
        if self._source.of_amounts:
            # Its warnings are of empty rows and small cells, which two columns can show.
            space = Space(self._metric, self._metric_params)
            self._source.warn_of_features(np.vstack(blocks.each(space.largest_cells, np.empty(0))))

    def _read_to_fit(self, X: Data, least_rows: int = 1) -> Rows:
        """Resolve the source, and read the rows."""
        metric, params = self._metric_of_all or (self._chosen_metric(), self._metric_keywords())
        source = self._source = fit_source(metric, params, X, **self._accepted())
        self._metric, self._metric_params = source.definition, source.params
        rows = self._read(X, reset=True, read=source.read, least_rows=least_rows)
        source.check_labels(X)
        source.check_cells(rows)
        if self._metric_of_all is None:
            source.warn_of_features(rows)
        return rows

    def _metric_keywords(self) -> dict[str, Any] | None:
        return self.metric_params

    def _make_source(self) -> Source:
        return source_for(self._metric, self._metric_params, **self._accepted())

    def _accepted(self) -> dict[str, bool]:
        # A method that takes affinities starts from each row's neighbours.
        return {
            "missing_allowed": self._allows_gaps,
            "affinities_allowed": self._allows_affinities,
            "symmetric": not self._allows_affinities,
        }

    def _dissimilarities(self) -> Rows:
        rows = self._fitted_rows("dissimilarity_matrix_")
        if self._source.lists_pairs:
            return rows.copy()
        with self._applying() as context:
            return self._source.values(rows, context=context)
