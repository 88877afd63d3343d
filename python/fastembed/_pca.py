"""Principal component analysis."""

from dataclasses import replace
from numbers import Integral, Real
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

import numpy as np

from . import _core
from ._base.errors import InputError, Option
from ._base.fields import Field, Sizes
from ._base.fittable import is_fitted
from ._base.parameters import Count, RandomState, choice, flag, number, refusal, whole_number
from ._base.running import one_thread
from ._data.arrays import Array, Data, cast, float_type, row_weights, to_core
from ._data.blocks import LocalBlocks, RowBlocks, has_weight, mapped_blocks
from ._data.containers import is_dask
from ._data.summaries import MOMENTS, State, moments_of
from ._estimators.diagnostics import Diagnostics
from ._estimators.estimator import Estimator, WeightedRows, dask_blocks
from ._estimators.pca_of_blocks import Batches, ClippedBlocks, pca_by_products
from ._estimators.principal import PrincipalEstimator, holds_bytes, require_count

SOLVERS = ("auto", "full", "covariance_eigh", "arpack", "randomized")
# The moments of d columns take 8 d² bytes. After `fit`, they are kept for `partial_fit` up to 8 MB.
MOST_KEPT_COLUMNS = 1000
# Every block of a Dask array has its own, so products are preferred above a usual chunk: 128 MB.
MOST_MOMENT_COLUMNS = 4096
# Above 512 MB, a memory map is converted whole instead, and a Dask array needs products.
MOST_STREAMED_COLUMNS = 8000


class Unsolved(NamedTuple):
    """What `partial_fit` leaves for the first use of its result."""

    batches: Batches
    options: _core.PcaOptions
    dtype: Any


class PCA(WeightedRows, PrincipalEstimator):
    """Principal component analysis of dense or sparse data, as accurate as a full SVD.

    Parameters
    ----------
    n_components : int, float, "mle" or None
        A count, the share of variance to exceed, Minka's estimate, or None for all.
    whiten : bool
        Give the scores unit variance.
    scale : bool
        Divide each column by its standard deviation first, like R's ``prcomp(scale.=TRUE)``.
    clip : float or None
        With `scale`, limit the standardised values to ±clip, like scanpy's ``max_value``.
    n_jobs : int or None
        Threads. None uses every core. Results do not depend on it.
    random_state : int, RandomState, Generator or None
        Seeds the eigensolver, and so matters only among equal eigenvalues.
    verbose : int
        Show a progress bar.
    copy, svd_solver, tol, iterated_power, n_oversamples, power_iteration_normalizer
        Accepted as in scikit-learn, without effect: X never changes, and the solver is chosen
        from the shape of the problem and always runs to full accuracy.

    Attributes
    ----------
    components_ : array of shape (n_components, n_features)
        Orthonormal axes. In each, the loading of largest magnitude is positive. Those beyond the
        rank of the data have a variance of exactly 0.
    explained_variance_, explained_variance_ratio_, singular_values_ : arrays
        One entry for each component.
    mean_, scale_ : arrays of shape (n_features,)
        What each column is centred on and divided by.
    lower_, upper_ : arrays of shape (n_features,), or None
        With `clip`, the bounds between which each column is first held.
    noise_variance_ : float
        The mean variance of the axes left out.
    n_components_, n_samples_ : int

    Examples
    --------
    >>> from fastembed import PCA
    >>> PCA(1).fit_transform([[0.0, 0.0], [3.0, 4.0], [6.0, 8.0]]).round(6).ravel().tolist()
    [-5.0, 0.0, 5.0]
    """

    clip: float | None = None  # Older pickles lack it.
    scale_: Array
    lower_: Array | None
    upper_: Array | None
    n_samples_: int
    _fields = PrincipalEstimator._fields | {
        "scale": Field("scale_", "d"),
        "lower": Field("lower_", "d", optional=True),
        "upper": Field("upper_", "d", optional=True),
        "n_samples": Field("n_samples_", int),
        # What `partial_fit` adds to.
        "moments": Field("_moments", MOMENTS, optional=True),
        "moment_rows": Field("_moment_rows", "rd", optional=True),
    }
    #: The attributes that wait for the axes to be found.
    _solved = frozenset(
        field.attribute for name, field in _fields.items() if name not in Estimator._fields
    ) - {"n_samples_"} | {"_n_features_out"}

    def __init__(
        self,
        n_components: Count | float | Literal["mle"] | None = None,
        *,
        whiten: bool = False,
        scale: bool = False,
        clip: float | None = None,
        n_jobs: int | None = None,
        random_state: RandomState = 0,
        verbose: int = 0,
        copy: bool = True,
        svd_solver: str = "auto",
        tol: float = 0.0,
        iterated_power: int | Literal["auto"] = "auto",
        n_oversamples: int = 10,
        power_iteration_normalizer: str = "auto",
    ) -> None:
        self.n_components = n_components
        self.whiten = whiten
        self.scale = scale
        self.clip = clip
        self.n_jobs = n_jobs
        self.random_state = random_state
        self.verbose = verbose
        self.copy = copy
        self.svd_solver = svd_solver
        self.tol = tol
        self.iterated_power = iterated_power
        self.n_oversamples = n_oversamples
        self.power_iteration_normalizer = power_iteration_normalizer

    def partial_fit(self, X: Data, y: object = None, sample_weight: Data = None) -> "PCA":
        """Add rows to those seen so far. The result is that of one fit on all of them.

        The axes are found when they are first used, and not after every batch.
        """
        adding = is_fitted(self)
        if self.clip is not None:
            raise InputError(
                Option("clip"),
                " needs the deviations of all rows before it can clip the first, so partial_fit "
                "cannot do it. Use fit, with a Dask array if the rows are too many for memory.",
            )
        with self._fitting(keep=True) as context:
            if sample_weight is not None:
                sample_weight = self._align_to(X).rows(sample_weight, "sample_weight")
            blocks: RowBlocks
            if is_dask(X := self._contents(X, reset=not adding)):
                blocks = dask_blocks(X, counted=True)
                self._check_width(blocks.table, reset=not adding)
                require_streamable(blocks)
            else:
                rows = self._read(X, reset=not adding)
                blocks = LocalBlocks(rows, context, step=rows.shape[0])
            self._add_batch(blocks, sample_weight, context, adding)
        return self

    if not TYPE_CHECKING:  # With it, a type checker would accept any attribute.

        def __getattr__(self, name: str) -> Any:
            if name in self._solved:
                self._solve()
            return object.__getattribute__(self, name)

    def __getstate__(self) -> dict[str, Any]:
        self._solve()
        return super().__getstate__()

    def fitted_fields(self) -> dict[str, Any]:
        self._solve()
        return super().fitted_fields()

    def diagnostics(self) -> Diagnostics:
        return replace(super().diagnostics(), eigenvalues=self.explained_variance_)

    def _model(self, gaussian: bool = False) -> _core.PcaModel:
        model = super()._model(gaussian)
        lower, upper = map(vars(self).get, ("lower_", "upper_"))
        if lower is not None and upper is not None:
            if not np.shape(lower) == np.shape(upper) == model.mean.shape:
                raise ValueError("lower_ and upper_ need a bound for each column.")
            model.lower, model.upper = lower, upper
        return model

    def _options(self) -> _core.PcaOptions:
        choice("svd_solver", self.svd_solver, SOLVERS)
        flag("whiten", self.whiten)
        options = _core.PcaOptions()
        options.scale = flag("scale", self.scale)
        if self.clip is not None:
            options.clip = number("clip", self.clip)
            if not options.scale:
                raise InputError(
                    *(Option("clip"), " limits standardised values, so it needs "),
                    *(Option("scale", True), "."),
                )
        options.solver = self._solver_options()
        wanted = self.n_components
        if isinstance(wanted, Integral):
            options.n_components = whole_number("n_components", wanted, 0)
        elif isinstance(wanted, Real):
            if not 0 < float(wanted) < 1:
                raise refusal((Option("n_components"), " as a share"), "between 0 and 1", wanted)
            options.variance_share = float(wanted)
        elif wanted is not None:
            name = (Option("n_components"), ", if not a number,")
            options.mle = bool(choice(name, wanted, ["mle"]))
        return options

    def _fit(self, X: Data, context: _core.Context, sample_weight: Data = None) -> None:
        blocks = None if holds_bytes(X) or self.clip is not None else mapped_blocks(X, context)
        if blocks and X.shape[1] <= min(len(X), MOST_STREAMED_COLUMNS):
            self._check_width(X, reset=True)
            weights = checked_weights(sample_weight, len(X))
            solved = _core.pca_of_moments([moments_of(blocks, weights)], self._options(), context)
            self._adopt(*solved, blocks.dtype, len(X))
            return
        options = self._options()
        rows = self._read_bytes_or_floats(X, reset=True)
        n, d = rows.shape
        model, moments = _core.pca(to_core(rows), options, row_weights(sample_weight, n), context)
        self._adopt(model, moments if d <= MOST_KEPT_COLUMNS else None, float_type(rows), n)

    def _fit_blocks(
        self, blocks: RowBlocks, context: _core.Context, sample_weight: Data = None
    ) -> None:
        (n, d), options = blocks.shape, self._options()
        self._check_width(blocks.table, reset=True)
        require_count(options.n_components, min(n, d), "min(n_samples, n_features)")
        weights, moments = checked_weights(sample_weight, n), None
        context.begin_stage("components")
        if options.clip is not None:
            blocks = ClippedBlocks(blocks, weights, options.clip)
            options.scale, options.clip = False, None
        if d > MOST_MOMENT_COLUMNS and options.n_components is not None:
            model = pca_by_products(blocks, weights, options, context)
        else:
            require_streamable(blocks)
            model, moments = _core.pca_of_moments([moments_of(blocks, weights)], options, context)
        if isinstance(blocks, ClippedBlocks):
            model, moments = _core.with_clipping(model, blocks.clipping), None
        self._adopt(model, moments if d <= MOST_KEPT_COLUMNS else None, blocks.dtype, n)

    def _add_batch(
        self, blocks: RowBlocks, sample_weight: Data, context: _core.Context, adding: bool
    ) -> None:
        (n, d), options = blocks.shape, self._options()
        require_count(options.n_components, d, "n_features")
        batches, dtype = self._so_far(context) if adding else (Batches(), blocks.dtype)
        if adding and not has_weight(row_weights(sample_weight, n)):
            return
        batches = batches.plus(moments_of(blocks, checked_weights(sample_weight, n)), context)
        for name in self._solved:
            vars(self).pop(name, None)
        self._unsolved = Unsolved(batches, options, np.result_type(dtype, blocks.dtype))
        self.n_samples_ = n + (self.n_samples_ if adding else 0)

    def _so_far(self, context: _core.Context) -> tuple[Batches, Any]:
        """The earlier rows, and their type."""
        if unsolved := vars(self).get("_unsolved"):
            return unsolved.batches, unsolved.dtype
        if (moments := self._kept_moments()) is None:
            raise ValueError(
                "This model has no covariance matrix to add to, so its earlier rows "
                "would be lost. Use partial_fit for every batch, the first included."
            )
        return Batches().plus(moments, context), self.components_.dtype

    def _kept_moments(self) -> State | None:
        moments, rows = map(vars(self).get, ("_moments", "_moment_rows"))
        if moments is None:
            return None
        return *moments, np.empty((0, self.n_features_in_)) if rows is None else rows

    def _solve(self) -> None:
        """Find the axes of the batches. What was assigned since the last of them stays."""
        if not (unsolved := vars(self).get("_unsolved")):
            return
        with self._running() as context:
            model, moments = _core.pca_of_moments(
                unsolved.batches.states, unsolved.options, context
            )
        solved = PCA()
        solved._adopt(model, moments, unsolved.dtype, self.n_samples_)
        for name in self._solved:
            vars(self).setdefault(name, vars(solved)[name])
        vars(self).pop("_unsolved", None)

    def _adopt(self, model: _core.PcaModel, moments: State | None, dtype: Any, rows: int) -> None:
        vars(self).pop("_unsolved", None)
        self._adopt_axes(model, dtype)
        self.scale_ = cast(model.scale, dtype)
        clipped = len(model.lower) > 0
        self.lower_ = np.array(model.lower) if clipped else None
        self.upper_ = np.array(model.upper) if clipped else None
        self.n_samples_ = rows
        self._moments = MOMENTS.of(moments) if moments else None
        self._moment_rows = moments[-1] if moments and len(moments[-1]) else None

    def _check_restored(self, sizes: Sizes) -> None:
        if moments := self._kept_moments():
            _core.merge_moments([moments], one_thread())

    def _unused_by_workers(self) -> list[str]:
        return ["_moments", "_moment_rows"]


def checked_weights(sample_weight: Data, rows: int) -> Array:
    weights = row_weights(sample_weight, rows)
    _core.require_row_weights(weights, rows)
    return weights


def require_streamable(blocks: RowBlocks) -> None:
    if (d := blocks.shape[1]) > MOST_STREAMED_COLUMNS:
        raise InputError(
            f"With {d:,} columns, PCA of a Dask array needs fit and a whole number as ",
            Option("n_components"),
            ".",
        )
