"""What t-SNE and SNE share."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, Literal, TypeAlias, TypeVar

import numpy as np

from .. import _core
from .._base.errors import InputError, Option
from .._base.fields import NUMBER, Field, Sizes
from .._base.fittable import is_fitted
from .._base.parameters import (
    LARGEST_COUNT,
    Count,
    choice,
    flag,
    is_auto,
    number,
    optional_whole_number,
)
from .._base.warning import warn
from .._data.arrays import Array, Data, Rows, cast, row_weights
from .._data.condensed import count_points
from .diagnostics import Diagnostics
from .layout import GraphLayout

Self = TypeVar("Self", bound="NeighborEmbedding")
Perplexity: TypeAlias = float | Sequence[float]
Start: TypeAlias = Literal["pca", "random"] | Array
Method: TypeAlias = Literal["barnes_hut", "fft", "exact"]


class NeighborEmbedding(GraphLayout):
    perplexity: Perplexity
    early_exaggeration: float
    exaggeration: float
    learning_rate: float | Literal["auto"]
    max_iter: Count | None
    init: Start
    method: Method
    warm_start: bool

    kl_divergence_: float
    learning_rate_: float
    perplexity_: float | list[float]
    sigmas_: Array
    _sample_weight: Array | None = None
    _fields = GraphLayout._fields | {
        "dof": Field("_dof", NUMBER),
        "exact": Field("_exact", bool),
        "perplexity": Field("perplexity_", (*NUMBER, list)),
        "sigmas": Field("sigmas_", np.ndarray, optional=True),
        "kl_divergence": Field("kl_divergence_", NUMBER),
        "learning_rate": Field("learning_rate_", NUMBER),
        "sample_weight": Field("_sample_weight", "n", optional=True),
    }

    def _run_fit(self: Self, X: Data, **inputs: Data) -> Self:
        continuing = flag("warm_start", self.warm_start) and is_fitted(self)
        return super()._run_fit(X, previous=self.embedding_ if continuing else None, **inputs)

    def _fit(
        self, X: Data, context: _core.Context, previous: Array | None, sample_weight: Data = None
    ) -> None:
        options = self._options()
        rows, points, dtype = self._prepare(X, sample_weight, options, context)
        self._set_start(options, previous, count_points(rows))
        result = _core.embed(points, options, context)
        self._source.warn_if_mistaken(rows)
        if self._source.lists_pairs and result.perplexities != options.perplexities:
            warn(
                "The neighbour graph is too narrow for ",
                Option("perplexity"),
                f" {max(options.perplexities):g}, so {max(result.perplexities):.3g} was used. "
                "Give each row three times as many neighbours as the perplexity.",
            )
        self._adopt(result, result.model, rows, dtype)
        self._adopt_own(result, options, dtype)

    def _needs_only_neighbors(self) -> bool:
        return self.method != "exact"

    def _make_model(self, points: _core.Points, weights: Array, context: _core.Context) -> Any:
        return _core.EmbeddingModel(
            points, self.embedding_, weights, self._dof, self._perplexities(), self._seed, context
        )

    def diagnostics(self) -> Diagnostics:
        return replace(
            super().diagnostics(),
            summary=(f"KL divergence: {self.kl_divergence_:.4f} after {self.n_iter_} steps.",),
        )

    @property
    def affinities_(self) -> Rows:
        rows = self._fitted_rows("affinities_")
        options = self._family_options()
        options.perplexities = self._perplexities()
        options.exact, options.seed = self._exact, self._seed
        options.weights = row_weights(self._sample_weight, len(self.embedding_))
        with self._applying() as context:
            points = self._points_of(rows, context)
            joint = _core.affinities(points, options, context).astype(self.embedding_.dtype)
        joint.sort_indices()
        return joint

    def _family_options(self) -> Any:
        """The core's options, whose type chooses the method."""
        raise NotImplementedError

    def _similarity_dof(self) -> float:
        raise NotImplementedError

    def _check_restored(self, sizes: Sizes) -> None:
        super()._check_restored(sizes)
        # Placement sizes its buffers by these.
        for perplexity in self._perplexities() or [math.nan]:
            number(("its perplexity",), perplexity, 0, LARGEST_COUNT)
        if not self._dof > 0:
            raise ValueError("its dof is not positive")

    def _perplexities(self) -> list[float]:
        return self.perplexity_ if isinstance(self.perplexity_, list) else [self.perplexity_]

    def _options(self) -> Any:
        options = self._family_options()
        options.perplexities = [
            number("perplexity", p) for p in np.array(self.perplexity, object).ravel()
        ]
        options.early_exaggeration = number("early_exaggeration", self.early_exaggeration)
        options.exaggeration = number("exaggeration", self.exaggeration)
        options.max_iter = optional_whole_number("max_iter", self.max_iter)
        if not is_auto(self.learning_rate):
            options.learning_rate = number(
                (Option("learning_rate"), ", unless it is 'auto',"), self.learning_rate
            )
        options.exact = choice("method", self.method, ["barnes_hut", "fft", "exact"]) == "exact"
        return options

    def _set_start(self, options: _core.EmbeddingOptions, previous: Array | None, n: int) -> None:
        if previous is not None:
            if previous.shape != (n, options.n_components):
                raise InputError(
                    Option("warm_start"),
                    " needs the same rows and components as the last fit, "
                    f"whose map has shape {previous.shape}.",
                )
            options.start, options.early_exaggeration = previous, 1
        elif isinstance(self.init, str):
            name = (Option("init"), ", unless it is an array,")
            options.random_start = choice(name, self.init, ["pca", "random"]) == "random"
        else:
            options.start = self._given_start(self.init)

    def _adopt_own(
        self, result: _core.Embedding, options: _core.EmbeddingOptions, dtype: Any
    ) -> None:
        several = np.ndim(self.perplexity) > 0
        self.kl_divergence_ = result.cost
        self.learning_rate_ = result.learning_rate
        self.perplexity_ = result.perplexities if several else result.perplexities[0]
        if result.sigmas.size:
            self.sigmas_ = cast(result.sigmas if several else result.sigmas[:, 0], dtype)
        self._dof, self._exact = self._similarity_dof(), options.exact
        self._sample_weight = options.weights.copy() if options.weights.size else None
