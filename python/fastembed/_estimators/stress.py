"""What the stress models share: the options of their descent, their starts and their report."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any, ClassVar, Literal, TypeAlias, TypeVar

import numpy as np

from .. import _core
from .._base.errors import InputError, Option, Part
from .._base.fields import NUMBER, Field
from .._base.parameters import Count, choice, is_auto, number, seed_of, whole_number
from .._base.warning import NotConvergedWarning, warn
from .._data.arrays import Array, Data, as_rows, to_core
from .._sources.known_pairs import criterion_of
from .diagnostics import Diagnostics
from .estimator import AheadOfEstimator, Estimator, Self

Level: TypeAlias = Literal["ratio", "interval", "ordinal", "spline"]
Ties: TypeAlias = Literal["primary", "secondary"]
Options = TypeVar("Options", bound=_core.StressOptions)

DEGENERACIES: dict[_core.Degeneracy, tuple[Part, ...]] = {
    _core.Degeneracy.too_few_pairs: (
        "The stress is near 0, but with so few points or known pairs it would be so for noise too, "
        "and very different maps fit as well. Add points, lower ",
        *(Option("n_components"), ", or use ", Option("level", "ratio"), "."),
    ),
    _core.Degeneracy.collapsed: (
        "The stress is near 0 only because groups of different rows have shrunk to single points, "
        "as an ordinal or spline fit allows beside an outlier or a far cluster. "
        "Fit each group alone, or use ",
        *(Option("level", "interval"), "."),
    ),
    _core.Degeneracy.equal_disparities: (
        "The fit is degenerate: most pairs have nearly the same disparity, or none above 0, so the "
        "map says little about their dissimilarities, however low its stress. This happens when "
        "only the pairs between two groups are known, beside far outliers, and on noise. Use ",
        *(Option("level", "ratio"), "."),
    ),
}


class StartAndPairWeights(AheadOfEstimator):
    """The public methods of a model that takes a start and weights beside X."""

    def fit(self: Self, X: Data, y: object = None, init: Data = None, weights: Data = None) -> Self:
        """Fit the model.

        `init` replaces the first start, and its columns replace `n_components`. `weights` has one
        weight per dissimilarity, where 0 leaves it out. DataFrames are matched to X by name.
        """
        return self._run_fit(X, init=init, weights=weights)

    def fit_transform(
        self, X: Data, y: object = None, init: Data = None, weights: Data = None
    ) -> Array:
        """Fit, and return `embedding_`."""
        return self._run_fit_transform(X, y, init=init, weights=weights)


class StressEstimator(Estimator):
    """A model that is fitted by descents on stress from one or more starts."""

    n_components: Count
    init: Data
    n_init: Count | Literal["auto"]
    max_iter: Count
    eps: float
    ties: Ties
    # Not every pickle holds these two.
    spline_degree: Count = 2
    spline_knots: Count = 2

    embedding_: Array
    stress1_: float
    stress_history_: Array
    n_iter_: int
    n_starts_: int
    n_best_starts_: int
    #: The names of the first start that is not random.
    _classical_starts: ClassVar[tuple[str, ...]] = ("classical_mds",)
    _degeneracies: ClassVar = DEGENERACIES
    _fields = Estimator._fields | {
        "stress1": Field("stress1_", NUMBER),
        "stress_history": Field("stress_history_", np.ndarray),
        "n_iter": Field("n_iter_", int),
        "n_starts": Field("n_starts_", int, optional=True),
        "n_best_starts": Field("n_best_starts_", int, optional=True),
    }

    def diagnostics(self) -> Diagnostics:
        shared = super().diagnostics()
        summary = [f"Stress-1: {self.stress1_:.4f} after {self.n_iter_} steps."]
        if vars(self).get("n_starts_", 1) > 1:
            summary.append(f"{self.n_best_starts_} of {self.n_starts_} starts reached it.")
        return replace(
            shared,
            summary=tuple(summary),
            loss_history=self.stress_history_,
            stress1=self.stress1_,
        )

    def _kept_map(self) -> Array:
        return self.embedding_

    def _spline(self) -> tuple[int, int]:
        return (
            whole_number("spline_degree", self.spline_degree),
            whole_number("spline_knots", self.spline_knots, 0),
        )

    def _fill(self, options: Options, level: str, loss: str = "stress") -> Options:
        """Set the options that every model has, apart from a given start."""
        options.n_components = whole_number("n_components", self.n_components)
        options.criterion = criterion_of(loss, level, self.ties, self._spline())
        if isinstance(self.init, str) and self.init not in self._classical_starts:
            choice("init", self.init, [self._classical_starts[0], "random"])
        options.classical_start = isinstance(self.init, str) and self.init != "random"
        options.n_init = None if is_auto(self.n_init) else whole_number("n_init", self.n_init)
        options.max_iterations = whole_number("max_iter", self.max_iter)
        options.tolerance = number("eps", self.eps, 0)
        options.seed = seed_of(self.random_state)
        return options

    def _set_start(
        self,
        options: _core.StressOptions,
        init: Data,
        points: int,
        arranged: Callable[[Data], Data],
        context: _core.Context,
    ) -> None:
        """From the `init` of `fit`, or else that of the model. `arranged` orders its rows."""
        if init is None and isinstance(self.init, str):
            return
        start = as_rows(arranged(self.init if init is None else init), "init", sparse=False)
        shape = (points, options.n_components if init is None else start.shape[1])
        if start.shape != shape:
            raise InputError(
                Option("init"), f" has shape {start.shape}, but needs {shape}: a row per point."
            )
        _core.require_finite(to_core(start), "init", context)
        options.init, options.n_components = start.astype(np.float64), shape[1]

    def _report(self, fit: _core.StressReport, options: _core.StressOptions) -> None:
        """Keep the course of the descent, and warn of what went wrong in it."""
        self.stress_history_ = np.array(fit.history)
        self.n_iter_ = fit.convergence.iterations
        self.n_starts_, self.n_best_starts_ = fit.n_starts, fit.n_best_starts
        self._n_features_out = options.n_components
        if fit.degeneracy in self._degeneracies:
            warn(*self._degeneracies[fit.degeneracy])
        if not fit.convergence.converged:
            warn(
                f"The loss was still falling after {options.max_iterations} iterations. Raise ",
                Option("max_iter"),
                ".",
                category=NotConvergedWarning,
            )


class JointEstimator(StressEstimator):
    """One that fits all its input at once, in memory, and places nothing afterwards."""

    #: The names of the rows of `embedding_`, if the input had any.
    row_names_: Array | None
    _fields = StressEstimator._fields | {
        "embedding": Field("embedding_", "nk"),
        "row_names": Field("row_names_", "n", optional=True),
    }

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags

    _fit_blocks = StressEstimator._refuse_dask

    def _transform(self, X: Data, context: _core.Context) -> Array:
        raise TypeError(
            f"{type(self).__name__} cannot place new data. Fit it together with the old, or read "
            "the fitted map from embedding_."
        )
