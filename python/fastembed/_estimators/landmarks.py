"""The estimators that compare all pairs of rows, or else each row with a few landmarks."""

from functools import partial
from itertools import chain
from typing import TYPE_CHECKING, ClassVar

import numpy as np

from .. import _core
from .._base.errors import InputError, Option
from .._base.fields import Field
from .._base.parameters import Count, optional_whole_number, seed_of
from .._data.arrays import Array, Data, Rows, row_weights
from .._sources.sharded import rows_in_shard
from .pairwise import PairwiseEstimator

if TYPE_CHECKING:
    from .._data.dask_blocks import DaskBlocks

# The landmarks of a Dask array are chosen among candidates that this process holds.
MOST_CANDIDATES, CANDIDATES_PER_LANDMARK = 100_000, 5
MOST_FAR_GROUPS = 32
#: Stress MDS takes fewer far rows for strays, which get no landmark.
LEAST_GROUP = 3


class LandmarkEstimator(PairwiseEstimator):
    n_landmarks: Count | None
    landmarks_: Array | None
    #: Whether the pairwise values are inner products, and not distances.
    _has_kernel: ClassVar[bool] = False
    _fields = PairwiseEstimator._fields | {"landmarks": Field("landmarks_", "m", optional=True)}

    def _landmark_count(self) -> int | None:
        return optional_whole_number("n_landmarks", self.n_landmarks)

    def _keep_reference(self, rows: Rows, landmarks: list[int]) -> None:
        """Keep the landmarks of a fit, or all rows if it had none."""
        self.landmarks_ = np.array(landmarks) if landmarks else None
        self._reference, self._given = self._source.keep(rows, self.landmarks_)

    def _sample_size(self, rows: int, most: int) -> int:
        count = self._landmark_count()
        if count is None and rows > most:
            raise InputError(
                f"{type(self).__name__} cannot compare all pairs of {rows:,} rows. Set ",
                Option("n_landmarks"),
                ".",
            )
        return min(rows, max(most, count or 0))

    def _fit_every_row(self, blocks: "DaskBlocks", context: _core.Context, **inputs: Data) -> None:
        """Fit a sample in which every far group has a part, and then place all rows."""
        n = blocks.shape[0]
        count = self._sample_size(n, MOST_CANDIDATES)
        if (landmarks := self._landmark_count()) is not None:
            count = min(count, max(rows_in_shard(blocks), CANDIDATES_PER_LANDMARK * landmarks))
        if count == n:
            return super()._fit_every_row(blocks, context, **inputs)
        weights = row_weights(inputs.get("sample_weight"), n)
        chosen, stands_for = self._draw_candidates(weights, n, count)
        if "sample_weight" in inputs:
            inputs["sample_weight"] = stands_for

        def fit(rows: Array) -> float:
            self._fit_rows(self._gather(blocks, rows), rows, n, context, inputs)
            return self._place_every_row(blocks, rows)

        with self._metric_of(blocks):
            self._fit_rows(self._gather(blocks, chosen), chosen, n, context, inputs)
            groups = self._missed_groups(blocks, chosen, weights, context)
            # A kernel's fit takes no weights, so added rows count for too much, and can push out
            # a better axis. Of the fits with and without them, the one that shows more is kept.
            plain = self._place_every_row(blocks, chosen) if self._has_kernel or not groups else 0
            for members, weight in groups:
                stands_for[members] = weight
            more = np.unique(np.concatenate([chosen, *(members for members, _ in groups)]))
            if groups and fit(more) < plain:
                fit(chosen)
        return None

    def _place_every_row(self, blocks: "DaskBlocks", chosen: Array) -> float:
        """Extend a fit of the chosen rows to all, and give the sum of squares of the map."""
        placed = np.array(self._lazily(type(self)._transform, blocks, (self._n_features_out,)))
        placed[chosen] = self.embedding_
        self.embedding_ = placed
        self.landmarks_ = chosen if self.landmarks_ is None else chosen[self.landmarks_]
        squares = np.square(placed, dtype=float).sum(axis=0)
        self._resize_axes(squares)
        return float(squares.sum())

    def _resize_axes(self, squares: Array) -> None:
        """Take note of each axis's sum of squares, now that the map has every row."""

    def _draw_candidates(self, weights: Array, n: int, count: int) -> tuple[Array, Array]:
        """Some rows, and for every row the weight that it stands for if it is drawn."""
        if not weights.size:
            return self._draw_rows(n, count), np.full(n, n / count)
        if not (valid := np.isfinite(weights) & (weights >= 0)).all():
            return np.union1d(self._draw_rows(n, count), valid.argmin()), weights  # To be refused.
        count = min(count, max(int(np.count_nonzero(weights)), self._landmark_count() or count))
        # Priority sampling (Duffield, Lund and Thorup, 2007), whose weighted sums are unbiased.
        priorities = weights / (1 - np.random.default_rng(seed_of(self.random_state)).random(n))
        order = np.argpartition(-priorities, count)
        return np.sort(order[:count]), np.maximum(weights, priorities[order[count]])

    def _missed_groups(
        self, blocks: "DaskBlocks", chosen: Array, weights: Array, context: _core.Context
    ) -> list[tuple[Array, Array]]:
        """A few members of each far group that has too few chosen rows, and what they weigh."""
        n = blocks.shape[0]
        carried, drawn = weights.copy() if weights.size else np.ones(n), np.zeros(n, bool)
        drawn[chosen] = True

        def delegates(members: Array) -> Array:
            """The drawn members and a few more, who take on the weight of the rest."""
            count = max(LEAST_GROUP, drawn[members].sum())
            few, rest = np.split(members[np.argsort(~drawn[members], kind="stable")], [count])
            carried[few] += carried[rest].sum() / len(few)
            return few

        search = partial(type(self)._far_groups, self._for_workers())
        found = chain.from_iterable(blocks.each(search, np.arange(n, dtype=np.int32)))
        both = np.unique(np.concatenate([chosen, *map(delegates, found)]))
        groups = self._far_groups(self._gather(blocks, both), both, context)
        missed = [delegates(members) for members in groups if drawn[members].sum() < LEAST_GROUP]
        return [(few, carried[few]) for few in missed]

    def _far_groups(self, X: Data, numbers: Array, context: _core.Context) -> list[Array]:
        points, _ = self._read_new(X, context)
        groups = _core.far_groups(points, self._has_kernel, MOST_FAR_GROUPS, 0, context)
        return [numbers[members] for members in groups]

    def _reference_size(self) -> int:
        landmarks = vars(self).get("landmarks_")
        return super()._reference_size() if landmarks is None else len(landmarks)
