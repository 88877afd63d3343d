"""Individual differences scaling."""

from dataclasses import replace
from functools import partial
from typing import Literal

import numpy as np

from . import _core
from ._base.fields import Field, Sizes, check_field
from ._base.parameters import Count, RandomState, choice
from ._data.arrays import Array, Data, cast
from ._data.frames import is_labelled
from ._data.labels import Alignment, saved_names
from ._estimators.diagnostics import Diagnostics
from ._estimators.estimator import InMemory
from ._estimators.stress import JointEstimator, Level, StartAndPairWeights, Ties
from ._sources.subjects import Subjects


class INDSCAL(StartAndPairWeights, JointEstimator):
    """One map for a group of subjects, each of whom stretches its axes differently.

    `fit` takes a dissimilarity matrix for each subject, square, condensed or sparse: as a list, a
    dict by name, a 3-D array, or a table with a condensed row for each. NaN is a missing pair, and
    DataFrames are matched by name. `weights` is one matrix for all subjects, or a matrix or a
    number for each.

    Each subject has its own disparities, with a mean square of 1, so its unit does not matter.

    Parameters
    ----------
    n_components : int
    model : "indscal" or "idioscal"
        A subject weighs each axis of the group's map, or stretches it along directions of its own.
    level : "ratio", "interval", "ordinal" or "spline"
    ties, spline_degree, spline_knots
        As in `MDS`.
    init : "classical_mds", "random" or array of shape (n_points, n_components)
        The first start of the group's map.
    n_init : int or "auto"
        The number of starts. All but the first are random, and the best fit is kept. "auto" is up
        to 50 for a small study, and 1 for a large one or beside a given start.
    max_iter : int
    eps : float
        Stop when three iterations in a row each lower the loss by less than this share of it.
    n_jobs : int or None
        Threads. None uses every core. Results do not depend on it.
    random_state : int, RandomState, Generator or None
    verbose : int
        Show a progress bar.

    Attributes
    ----------
    embedding_ : array of shape (n_points, n_components)
        The group's map, centred, with its widest axis first. INDSCAL's axes are not free to turn.
    subject_weights_ : array
        For "indscal", of shape (n_subjects, n_components): subject s has the map
        ``embedding_ * subject_weights_[s]``, and each column has a mean square of 1. For
        "idioscal", a symmetric matrix for each subject: ``embedding_ @ subject_weights_[s]``.
    stress1_ : float
        Kruskal's stress-1 over the pairs of all subjects, as R's smacof reports it.
    subject_stress1_ : array of shape (n_subjects,)
    point_shares_ : array of shape (n_points,)
        Each point's share of the loss.
    stress_history_ : array of shape (n_iter_ + 1,)
        The normalised stress at the start and after each iteration.
    n_iter_, n_starts_, n_best_starts_ : int
        As in `MDS`.
    row_names_, subject_names_ : array or None
        The names of the points and of the subjects, if the input had any.

    Examples
    --------
    >>> import numpy as np
    >>> from scipy.spatial.distance import pdist
    >>> from fastembed import INDSCAL
    >>> points = np.array([[0, 0], [4, 0], [0, 1], [3, 2], [1, 1]])
    >>> model = INDSCAL().fit([pdist(points * w) for w in ([1, 1], [1, 2], [1, 3])])
    >>> across, up = model.subject_weights_.T
    >>> (up / across / (up / across)[0]).round(3).tolist()
    [1.0, 2.0, 3.0]
    """

    subject_weights_: Array
    subject_stress1_: Array
    point_shares_: Array
    subject_names_: Array | None
    _fields = JointEstimator._fields | {
        "subject_weights": Field("subject_weights_", np.ndarray),
        "subject_stress1": Field("subject_stress1_", "s"),
        "point_shares": Field("point_shares_", "n"),
        "subject_names": Field("subject_names_", "s", optional=True),
    }

    def __init__(
        self,
        n_components: Count = 2,
        *,
        model: Literal["indscal", "idioscal"] = "indscal",
        level: Level = "ratio",
        ties: Ties = "primary",
        spline_degree: Count = 2,
        spline_knots: Count = 2,
        init: Literal["classical_mds", "random"] | Array = "classical_mds",
        n_init: Count | Literal["auto"] = "auto",
        max_iter: Count = 1000,
        eps: float = 1e-8,
        n_jobs: int | None = None,
        random_state: RandomState = 0,
        verbose: int = 0,
    ) -> None:
        self.n_components = n_components
        self.model = model
        self.level = level
        self.ties = ties
        self.spline_degree = spline_degree
        self.spline_knots = spline_knots
        self.init = init
        self.n_init = n_init
        self.max_iter = max_iter
        self.eps = eps
        self.n_jobs = n_jobs
        self.random_state = random_state
        self.verbose = verbose

    def _fit(
        self, X: Data, context: _core.Context, init: Data = None, weights: Data = None
    ) -> None:
        options = self._fill(_core.IndscalOptions(), self.level)
        model = choice("model", self.model, _core.SubjectModel.__members__)
        options.model = _core.SubjectModel[model]
        aligned = Alignment()
        subjects = Subjects(X, aligned)
        self.row_names_ = aligned.kept_names()
        pairs = subjects.pairs(weights, context)
        self._set_start(options, init, subjects.points, partial(aligned.rows, what="init"), context)
        fit = _core.indscal(pairs, options, context)
        matrices = np.array(fit.subject_weights)
        own = matrices.diagonal(axis1=1, axis2=2) if model == "indscal" else matrices
        self.embedding_ = cast(fit.map, subjects.dtype)
        self.subject_weights_ = cast(own, subjects.dtype)
        self.stress1_, self.subject_stress1_ = fit.stress1, fit.subject_stress1.copy()
        self.point_shares_ = fit.point_shares.copy()
        self.subject_names_ = saved_names(subjects.names)
        self.n_features_in_ = subjects.points
        self._report(fit, options)

    def _run_fit_transform(self, X: Data, y: object, **inputs: Data) -> Array:
        # `set_output` must not see X, whose rows are subjects and not points.
        self._run_fit(X, **inputs)
        group: Data = InMemory.fit_transform(self, None)
        if is_labelled(group) and self.row_names_ is not None:
            group.index = self.row_names_
        mapped: Array = group
        return mapped

    def diagnostics(self) -> Diagnostics:
        return replace(super().diagnostics(), loss_name="normalised stress")

    def _check_restored(self, sizes: Sizes) -> None:
        weights = self.subject_weights_
        check_field("subject_weights", weights, "sk" if weights.ndim == 2 else "skk", sizes)
