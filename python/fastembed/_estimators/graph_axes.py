"""What Isomap and spectral embedding share: axes that are the eigenvectors of a graph."""

from dataclasses import replace
from typing import Any

import numpy as np

from .. import _core
from .._base.errors import COUNTED_FROM_ZERO, Part, Row
from .._base.fields import NUMBER, Field
from .._base.parameters import number
from .._base.warning import warn_unless_converged
from .._data.arrays import Array, cast
from .._data.finite import fitted_as
from .diagnostics import Diagnostics
from .neighbor_graph import NeighborGraphEstimator

MOST_NAMED_GROUPS = 5


class GraphAxes(NeighborGraphEstimator):
    recall: float | None
    eigenvalues_: Array
    groups_: Array
    _fields = NeighborGraphEstimator._fields | {
        "eigenvalues": Field("eigenvalues_", "k"),
        "groups": Field("groups_", "n"),
        "recall": Field("_recall", NUMBER, optional=True),
        "seed": Field("_seed", range(2**64)),
    }

    def diagnostics(self) -> Diagnostics:
        facts = super().diagnostics()
        values = ", ".join(f"{value:.3g}" for value in self.eigenvalues_[:5])
        return replace(facts, summary=(f"First eigenvalues: {values}.",), keeps_neighborhoods=True)

    def _settle_search(self) -> None:
        """Fix what a model that has been loaded needs to build the same index."""
        self._recall = None if self.recall is None else number("recall", self.recall, 0, 1)
        self._seed = self._solver_options().seed

    def _wanted_recall(self) -> float:
        self._settle_search()
        return self._recall or super()._wanted_recall()

    def _adopt(self, fit: _core.IsomapResult | _core.SpectralEmbeddingResult, dtype: Any) -> None:
        warn_unless_converged(fit.convergence)
        self.embedding_ = fitted_as(fit.map, dtype)
        self.eigenvalues_ = cast(fit.eigenvalues, dtype)
        self.groups_ = np.array(fit.groups, np.int32)
        self._n_features_out = len(self.eigenvalues_)

    def _describe_groups(self) -> list[Part]:
        """A sentence that names the largest groups by their sizes and first rows."""
        _, firsts, sizes = np.unique(self.groups_, return_index=True, return_counts=True)
        parts: list[Part] = []
        for group in np.argsort(-sizes, kind="stable")[:MOST_NAMED_GROUPS]:
            parts += [", ", f"{sizes[group]:,} with row ", Row(firsts[group])]
        return [
            f"The number of connected components is {len(sizes):,}: groups of ",
            *(*parts[1:], COUNTED_FROM_ZERO),
            " and more" * (len(sizes) > MOST_NAMED_GROUPS) + ". groups_ has each row's. ",
        ]
