"""Multidimensional scaling by stress."""

from dataclasses import replace
from functools import partial
from typing import Any, Literal

import numpy as np

from . import _core
from ._base.errors import InputError, Option
from ._base.fields import NUMBER, Field, Record
from ._base.parameters import Count, RandomState, choice, flag, is_auto, is_flag
from ._data.arrays import Array, Data, Rows, cast
from ._data.borrowed import Borrowed
from ._data.condensed import count_points
from ._data.labels import Alignment
from ._estimators.diagnostics import Diagnostics
from ._estimators.estimator import AheadOfEstimator, Self
from ._estimators.landmarks import LandmarkEstimator
from ._estimators.pairwise import DistanceEstimator
from ._estimators.stress import Level, StressEstimator, Ties
from ._sources.constraints import read_constraints
from ._sources.known_pairs import criterion_of, known_pairs, read_weights
from ._sources.metrics import MetricLike

# What scikit-learn's `get_params` gives for an `init` that was left to its default.
UNSET_START = "warn"

CRITERION = Record(loss=str, level=str, ties=str)
SPLINE = Record(degree=int, knots=int)
#: What the core needs to place a row: the loss, and the map from δ to its disparity.
PLACEMENT = Record(
    loss=range(len(_core.Loss)),
    scale=NUMBER,
    intercept=NUMBER,
    slope=NUMBER,
    knots=list,
    heights=list,
)


class ConstrainedFit(AheadOfEstimator):
    """The public methods of MDS that take more than X."""

    def fit(
        self: Self,
        X: Data,
        y: object = None,
        init: Data = None,
        weights: Data = None,
        constraints: Data = None,
    ) -> Self:
        """Map the rows of X.

        `init` replaces the first start, and its columns replace `n_components`. `weights` is a
        square, condensed or sparse matrix with one weight per pair, where 0 leaves a pair out.
        `constraints` is a table of known variables with a row for each point, in which the map must
        be linear. DataFrames are matched to the rows of X by name.
        """
        return self._run_fit(X, init=init, weights=weights, constraints=constraints)

    def fit_transform(
        self,
        X: Data,
        y: object = None,
        init: Data = None,
        weights: Data = None,
        constraints: Data = None,
    ) -> Array:
        """Fit, and return the map."""
        return self._run_fit_transform(X, y, init=init, weights=weights, constraints=constraints)


class MDS(ConstrainedFit, StressEstimator, DistanceEstimator, LandmarkEstimator):
    """Points whose distances d match dissimilarities δ, by accelerated stress majorization.

    `transform` places each new row against the fixed map, by the loss and the disparities of the
    fit. Some of its precomputed dissimilarities may be missing.

    Parameters
    ----------
    n_components : int
    metric_mds : bool
        False means ``level="ordinal"``.
    loss : "stress", "sstress" or "sammon"
        Σ w (d - δ)² over i < j; Σ w (d² - δ²)² over i ≠ j; or Σ w (d - δ)² / δ over Σ w δ. Each
        takes δ: if you hold squared distances D, pass √D.
    level : "ratio", "interval", "ordinal" or "spline"
        Match δ itself, the best a + bδ, the best rising function of δ, or the best smooth one.
    ties : "primary" or "secondary"
        In an ordinal fit, equal δ may get different disparities, or must get the same one.
    spline_degree, spline_knots : int
        The degree of a spline's pieces, and its number of interior knots.
    init : "classical_mds", "random" or array of shape (n_samples, n_components)
        The first start. The map keeps the orientation of an array.
    n_init : int or "auto"
        The number of starts. All but the first are random, and the best fit is kept. "auto" is 50
        for up to 63 points in the plane, falls to 1 beyond 316, and is 1 beside a given start.
    max_iter : int
    eps : float
        Stop when three iterations in a row each lower the loss by less than this share of it.
    metric : str, Gower, FeatureDissimilarity or callable
        Any that `pairwise_distances` takes, or "precomputed" for square, condensed or sparse
        dissimilarities. NaN, or no entry in a sparse matrix, is a missing pair; 0 means identical.
        True or False stands for `metric_mds`, as in scikit-learn.
    metric_params : dict or None
    dissimilarity : "euclidean", "precomputed" or None
        scikit-learn's other name for `metric`.
    normalized_stress : bool or "auto"
        Report `stress_` as sqrt(Σ w (d - d̂)² / Σ w d²). "auto" does so for an ordinal fit.
    n_landmarks : int or None
        Fit on this many sampled rows and place the rest against them, so that n × n is never
        formed. The scores, disparities and dissimilarities then cover the landmarks.
    n_jobs : int or None
        Threads. None uses every core. Results do not depend on it.
    random_state : int, RandomState, Generator or None
        Seeds the random starts and the choice of landmarks.
    verbose : int
        Show a progress bar.

    Attributes
    ----------
    embedding_ : array of shape (n_samples, n_components)
        In the units of δ, centred, and turned to its principal axes or onto a given start.
    stress_ : float
        The loss of `embedding_`, with the disparities d̂ for δ.
    stress1_ : float
        Kruskal's stress-1, as R's smacof and vegan report it. It does not depend on scale.
    point_stress_ : array
        Each point's part of the loss, never normalised: half the terms of its pairs.
    stress_history_ : array of shape (n_iter_ + 1,)
        The loss at the start and after each iteration, never normalised.
    n_iter_ : int
    n_starts_, n_best_starts_ : int
        The starts that were made, and how many of them ended at the best loss. If only one of many
        did, more starts may find a lower one.
    disparities_ : array or sparse matrix
        Computed when read. A missing pair is NaN, or has no entry if the input was sparse.
    dissimilarity_matrix_ : array or sparse matrix
        Computed when read.
    landmarks_ : array or None
        Their row numbers.
    coefficients_ : array of shape (n_variables, n_components)
        After a fit with constraints Z, the map is ``(Z - constraint_means_) @ coefficients_``.
    constraint_means_, constraint_names_ : array
        For each variable. A category counts as a variable of 0 and 1 for each level but its first.

    Examples
    --------
    >>> from fastembed import MDS
    >>> nan = float("nan")
    >>> D = [[0, 1, 5, nan], [1, 0, 4, 9], [5, 4, 0, 5], [nan, 9, 5, 0]]
    >>> MDS(1, metric="precomputed").fit_transform(D).round(6).ravel().tolist()
    [-4.0, -3.0, 1.0, 6.0]
    """

    stress_: float
    point_stress_: Array
    coefficients_: Array
    constraint_means_: Array
    constraint_names_: Array
    dissimilarity: str | None = None  # Not every pickle holds it.
    _given_weights = Borrowed()
    _allows_gaps = True
    _classical_starts = ("classical_mds", UNSET_START)
    _fields = DistanceEstimator._fields | LandmarkEstimator._fields | StressEstimator._fields
    _fields |= {
        "anchors": Field("_anchors", "mk"),
        "criterion": Field("_criterion", CRITERION),
        "placement": Field("_model", PLACEMENT),
        "weighted": Field("_weighted", bool),
        "stress": Field("stress_", NUMBER),
        "point_stress": Field("point_stress_", "m"),
        "spline": Field("_fitted_spline", SPLINE, optional=True),
        "coefficients": Field("coefficients_", "vk", optional=True),
        "constraint_means": Field("constraint_means_", "v", optional=True),
        "constraint_names": Field("constraint_names_", "v", optional=True),
    }

    def __init__(
        self,
        n_components: Count = 2,
        *,
        metric_mds: bool = True,
        loss: Literal["stress", "sstress", "sammon"] = "stress",
        level: Level = "ratio",
        ties: Ties = "primary",
        spline_degree: Count = 2,
        spline_knots: Count = 2,
        init: Literal["classical_mds", "random"] | Array = "classical_mds",
        n_init: Count | Literal["auto"] = "auto",
        max_iter: Count = 300,
        eps: float = 1e-6,
        metric: MetricLike | bool = "euclidean",
        metric_params: dict[str, Any] | None = None,
        dissimilarity: str | None = None,
        normalized_stress: bool | Literal["auto"] = "auto",
        n_landmarks: Count | None = None,
        n_jobs: int | None = None,
        random_state: RandomState = 0,
        verbose: int = 0,
    ) -> None:
        self.n_components = n_components
        self.metric_mds = metric_mds
        self.loss = loss
        self.level = level
        self.ties = ties
        self.spline_degree = spline_degree
        self.spline_knots = spline_knots
        self.init = init
        self.n_init = n_init
        self.max_iter = max_iter
        self.eps = eps
        self.metric = metric  # type: ignore[assignment]
        self.metric_params = metric_params
        self.dissimilarity = dissimilarity
        self.normalized_stress = normalized_stress
        self.n_landmarks = n_landmarks
        self.n_jobs = n_jobs
        self.random_state = random_state
        self.verbose = verbose

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags

    def _fit(
        self,
        X: Data,
        context: _core.Context,
        init: Data = None,
        weights: Data = None,
        constraints: Data = None,
    ) -> None:
        self._check_dissimilarity()
        level = self._chosen_level()
        options = self._fill(_core.MdsOptions(), level, self.loss)
        options.n_landmarks = self._landmark_count()
        normalized = (
            level == "ordinal"
            if is_auto(self.normalized_stress)
            else flag("normalized_stress", self.normalized_stress)
        )
        rows = self._read_to_fit(X)
        n, dtype = count_points(rows), self._source.output_type(X, rows)
        aligned = Alignment()
        aligned.rows_or_pairs(X, "X", self._source.precomputed)
        self._set_start(options, init, n, partial(aligned.rows, what="init"), context)
        variables = read_constraints(constraints, aligned)
        options.constraints = variables.values
        weights = read_weights(aligned.pairs(weights, "weights"), n)
        self._given_weights, self._weighted = weights, weights is not None
        with variables.naming_columns():
            if self._weighted or self._source.lists_pairs:
                pairs = known_pairs(self._source, rows, weights, context, keep=True)
                fit = _core.mds(pairs, options, context)
            else:
                fit = _core.mds(self._source.points(rows, context), options, context)
        self._keep_reference(rows, fit.landmarks)
        self._model, self._anchors = PLACEMENT.copy_of(fit.model), fit.model.anchors.copy()
        self._criterion = CRITERION.make(loss=self.loss, level=level, ties=self.ties)
        self._fitted_spline = SPLINE.of(self._spline()) if level == "spline" else None
        self.embedding_ = cast(fit.map, dtype)
        self.stress_ = fit.score.normalized_loss if normalized else fit.score.loss
        self.stress1_ = fit.score.stress1
        self.point_stress_ = cast(fit.score.point_losses, dtype)
        if constraints is not None:
            self.coefficients_ = fit.coefficients.copy()
            self.constraint_means_ = fit.constraint_means.copy()
            self.constraint_names_ = np.array(variables.names, object)
        self._report(fit, options)

    def diagnostics(self) -> Diagnostics:
        return replace(
            super().diagnostics(),
            loss_name=self._criterion.loss,
            disparity_curve=self._disparity_curve,
        )

    @property
    def dissimilarity_matrix_(self) -> Rows:
        return self._dissimilarities()

    @property
    def disparities_(self) -> Rows:
        rows, n = self._fitted_rows("disparities_"), len(self._anchors)
        weights = None
        if self._weighted:
            weights = MDS._given_weights.unchanged(self, "disparities_", "the matrix of weights")
        with self._applying() as context:
            pairs = known_pairs(self._source, rows, weights, context)
            criterion = criterion_of(
                **self._criterion._asdict(), spline=vars(self).get("_fitted_spline")
            )
            (i, j), values = _core.disparities(pairs, self._anchors, criterion, context)
        values = cast(values, self.embedding_.dtype)
        if self._source.lists_pairs:
            return type(rows)((np.tile(values, 2), (np.r_[i, j], np.r_[j, i])), shape=(n, n))
        matrix = np.full((n, n), np.nan, values.dtype)
        matrix[i, j] = matrix[j, i] = values
        np.fill_diagonal(matrix, 0)
        return matrix

    def _disparity_curve(self, least: float, greatest: float) -> tuple[Array, Array]:
        model, power = self._model, 2 if self._criterion.loss == "sstress" else 1
        x, y = np.array(model.knots), np.array(model.heights)
        if not model.knots:
            x = (model.scale * np.linspace(least, greatest, 100)) ** power
            y = model.intercept + model.slope * x
        x, y = np.maximum([x, y], 0) ** (1 / power) / model.scale
        return x, y

    def _unused_by_workers(self) -> list[str]:
        return [*super()._unused_by_workers(), "_given_weights"]

    def _chosen_metric(self) -> MetricLike:
        if self._names_dissimilarity():
            return str(self.dissimilarity)
        return "euclidean" if is_flag(self.metric) else self.metric

    def _names_dissimilarity(self) -> bool:
        """scikit-learn's `get_params` gives "deprecated" for none."""
        given = self.dissimilarity
        return given is not None and not (isinstance(given, str) and given == "deprecated")

    def _check_dissimilarity(self) -> None:
        if not self._names_dissimilarity():
            return
        name = choice("dissimilarity", self.dissimilarity, ["euclidean", "precomputed"])
        if not (
            is_flag(self.metric)
            or (isinstance(self.metric, str) and self.metric in (name, "euclidean"))
        ):
            raise InputError(
                "You provided both `dissimilarity` and `metric`, which are two names for one "
                "option. Set only `metric`."
            )

    def _chosen_level(self) -> str:
        level = choice("level", self.level, _core.Level.__members__)
        switches = {"metric_mds": flag("metric_mds", self.metric_mds)}
        if is_flag(self.metric):
            switches["metric"] = bool(self.metric)
        for name, is_metric in switches.items():
            if not is_metric and level in ("interval", "spline"):
                raise InputError(
                    *(Option(name, False), " means ", Option("level", "ordinal")),
                    ". Set only one of the two.",
                )
        return level if all(switches.values()) else "ordinal"

    def _place(self, points: _core.Points, context: _core.Context) -> Array:
        model = _core.StressModel(
            **self._model._asdict(), anchors=self._anchors, reference=self._reference_points()
        )
        return model.transform(points, context)
