"""Kernel principal component analysis."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any, Literal

import numpy as np
from sklearn.exceptions import NotFittedError

from . import _core
from ._base.errors import InputError, Option
from ._base.fields import NUMBER, Field, Record
from ._base.parameters import (
    Count,
    RandomState,
    choice,
    flag,
    keywords,
    number,
    optional_whole_number,
)
from ._base.warning import warn
from ._data.arrays import Array, Data, Rows, as_rows, cast, densify
from ._estimators.diagnostics import Diagnostics
from ._estimators.spectral import SpectralEstimator
from ._sources.kernels import Kernel, known_kernel
from ._sources.metrics import is_precomputed
from ._sources.source import Source

# The default gamma is judged from about this many rows.
PROBED_ROWS = 64
# A row whose kernel with every other is this near the kernel's limit cannot tell them apart.
FAINT_KERNEL = 0.01
#: The regression behind `inverse_transform`: its intercept, its kernel's gamma and its penalty.
REGRESSION = Record(mean="d", gamma=NUMBER, alpha=NUMBER)


class KernelPCA(SpectralEstimator):
    """PCA in the feature space of a kernel.

    Parameters
    ----------
    n_components : int or None
        None keeps every axis with a positive eigenvalue, which takes a full decomposition.
    kernel : str or callable
        "linear", "poly", "rbf", "laplacian", "sigmoid" and "cosine" run in C++. "precomputed"
        takes the kernel matrix as X. Other names and callables go through scikit-learn.
    gamma : float, "auto" or None
        "auto" follows the data's units: one over the median squared distance for "rbf". None is
        1 / n_features, as in scikit-learn, which suits standardised columns only.
    degree, coef0 : float
    kernel_params : dict or None
        For a callable kernel.
    n_landmarks : int or None
        Use Nyström's method with this many rows, so that n × n is never formed. The linear kernel
        forms no pairs anyway, and always fits all rows.
    fit_inverse_transform : bool
        Learn `inverse_transform`, by ridge regression from the map to the data.
    alpha : float
        That regression's penalty.
    remove_zero_eig : bool
        Drop the axes whose eigenvalue is not positive, which are otherwise zero.
    max_iter : int or None
        The eigensolver's limit on products.
    n_jobs : int or None
        Threads. None uses every core. Results do not depend on it.
    random_state : int, RandomState, Generator or None
        Seeds the choice of landmarks and the eigensolver.
    verbose : int
        Show a progress bar.
    eigen_solver, tol, iterated_power, copy_X
        Accepted as in scikit-learn, without effect.

    Attributes
    ----------
    embedding_ : array of shape (n_samples, n_components)
        In each axis, the coordinate of largest magnitude is positive.
    eigenvalues_ : array of shape (n_components,)
    eigenvectors_ : array of shape (n_samples, n_components)
    X_fit_ : array
        The fitted rows, or the landmarks.
    landmarks_ : array or None
        Their row numbers.
    gamma_ : float
    dual_coef_, X_transformed_fit_ : arrays
        Only with `fit_inverse_transform`.

    Examples
    --------
    >>> from fastembed import KernelPCA
    >>> from sklearn.datasets import make_circles
    >>> X, _ = make_circles(200, factor=0.3, random_state=0)
    >>> KernelPCA(2, kernel="rbf", gamma=10).fit_transform(X).shape
    (200, 2)
    """

    embedding_: Array
    eigenvalues_: Array
    landmarks_: Array | None
    gamma_: float
    dual_coef_: Array
    X_transformed_fit_: Array
    _regression: Any
    _has_kernel = True
    _fields = SpectralEstimator._fields | {
        "kernel": Field("_kernel", str),
        "kernel_params": Field("_kernel_params", dict),
        "gamma": Field("gamma_", NUMBER),
        "degree": Field("_degree", NUMBER),
        "coef0": Field("_coef0", NUMBER),
        "dual_coef": Field("dual_coef_", "md", optional=True),
        "reference_scores": Field("X_transformed_fit_", "mk", optional=True),
        "regression": Field("_regression", REGRESSION, optional=True),
    }

    def __init__(
        self,
        n_components: Count | None = None,
        *,
        kernel: str | Callable[..., float] = "linear",
        gamma: float | Literal["auto"] | None = None,
        degree: float = 3,
        coef0: float = 1,
        kernel_params: dict[str, Any] | None = None,
        n_landmarks: Count | None = None,
        fit_inverse_transform: bool = False,
        alpha: float = 1.0,
        remove_zero_eig: bool = False,
        max_iter: Count | None = None,
        n_jobs: int | None = None,
        random_state: RandomState = 0,
        verbose: int = 0,
        eigen_solver: str = "auto",
        tol: float = 0,
        iterated_power: int | Literal["auto"] = "auto",
        copy_X: bool = True,
    ) -> None:
        self.n_components = n_components
        self.kernel = kernel
        self.gamma = gamma
        self.degree = degree
        self.coef0 = coef0
        self.kernel_params = kernel_params
        self.n_landmarks = n_landmarks
        self.fit_inverse_transform = fit_inverse_transform
        self.alpha = alpha
        self.remove_zero_eig = remove_zero_eig
        self.max_iter = max_iter
        self.n_jobs = n_jobs
        self.random_state = random_state
        self.verbose = verbose
        self.eigen_solver = eigen_solver
        self.tol = tol
        self.iterated_power = iterated_power
        self.copy_X = copy_X

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.pairwise = is_precomputed(self.kernel)
        return tags

    def _fit(self, X: Data, context: _core.Context) -> None:
        count = optional_whole_number("n_components", self.n_components)
        choice("eigen_solver", self.eigen_solver, ["auto", "dense", "arpack", "randomized"])
        if flag("fit_inverse_transform", self.fit_inverse_transform) and is_precomputed(
            self.kernel
        ):
            raise InputError(
                "Cannot ", Option("fit_inverse_transform"), " with a precomputed kernel."
            )
        solver = self._solver_options()
        solver.max_iterations = (
            optional_whole_number("max_iter", self.max_iter) or solver.max_iterations
        )
        rows = self._read_to_fit(X, context)
        fit = _core.kernel_pca(
            self._source.points(rows, context),
            count,
            flag("remove_zero_eig", self.remove_zero_eig),
            solver,
            self._landmark_count(),
            context,
        )
        self._adopt(fit, rows, rows.dtype)
        if negative := np.count_nonzero(fit.eigenvalues < 0):
            warn(
                f"The kernel is not positive semidefinite: {negative} of the axes have a "
                "negative eigenvalue, and are zero. Ask for fewer components, or "
                "choose another kernel."
            )
        if fit.landmarks and self._axes is None and not fit.map.any(axis=0).all():
            warn(
                "The landmarks span fewer axes than were asked for, so the rest are zero. Raise ",
                Option("n_landmarks"),
                ", or ask for fewer components.",
            )
        if self.gamma is None:
            self._warn_if_flat(context)
        self._regression = None
        if self.fit_inverse_transform:
            self._fit_preimages(context)

    def inverse_transform(self, X: Data) -> Array:
        """Estimate the points of the data's space that have these scores."""
        return self._apply(KernelPCA._preimages, X, takes="axes", gives="features")

    def diagnostics(self) -> Diagnostics:
        return replace(
            super().diagnostics(),
            summary=(
                f"Largest eigenvalues: {', '.join(f'{v:.4g}' for v in self.eigenvalues_[:5])}.",
            ),
            eigenvalues=self.eigenvalues_,
        )

    @property
    def eigenvectors_(self) -> Array:
        largest = np.abs(self.embedding_).max(axis=0)
        directions = self.embedding_ / np.where(largest > 0, largest, 1)
        return np.asarray(directions / np.maximum(np.linalg.norm(directions, axis=0), 1))

    @property
    def X_fit_(self) -> Rows:
        return self._fitted_rows("X_fit_")

    def _read_to_fit(self, X: Data, context: _core.Context) -> Rows:
        """Fix the kernel, whose gamma may depend on the data, and read the rows."""
        self._kernel = known_kernel(self.kernel)
        self._kernel_params = keywords("kernel_params", self.kernel_params)
        if self._kernel_params and not callable(self.kernel):
            warn(
                Option("kernel_params"),
                f" is only for a callable kernel, so {self.kernel!r} ignores it. Set ",
                *(Option("gamma"), ", ", Option("degree"), " and ", Option("coef0"), " directly."),
            )
        self._degree, self._coef0 = number("degree", self.degree, 0), number("coef0", self.coef0)
        rows = self._read(X, reset=True)
        self.gamma_ = 1 / rows.shape[1]
        if isinstance(self.gamma, str):
            choice("gamma", self.gamma, ["auto"])
            self.gamma_ = self._fitted_kernel().automatic_gamma(rows, context)
        elif self.gamma is not None:
            self.gamma_ = number("gamma", self.gamma, 0)
        self._source.check_labels(X)
        return rows

    def _fitted_kernel(self) -> Kernel:
        return Kernel(self._kernel, self._kernel_params, self.gamma_, self._degree, self._coef0)

    def _make_source(self) -> Source:
        return self._fitted_kernel().source()

    def _warn_if_flat(self, context: _core.Context) -> None:
        """At scikit-learn's default gamma, large values leave the kernel at its limit."""
        kernel = self._fitted_kernel()
        if not (kernel.decays or kernel.kind == "sigmoid") or (n := self._reference.shape[0]) < 3:
            return
        probes = self._reference[:: max(1, n // PROBED_ROWS)]
        values = self._source.values(probes, self._reference, context=context)
        limit = 0 if kernel.decays else 1
        # The furthest from the limit may be a row's value with itself.
        furthest_other = np.partition(abs(values - limit), -2, axis=1)[:, -2]
        if np.median(furthest_other) < FAINT_KERNEL:
            warn(
                f"At the default gamma of {self.gamma_:.3g}, most rows have a kernel near {limit} "
                "with all others, so the axes say little. Standardise the columns, or set ",
                Option("gamma"),
                " to 'auto'.",
            )

    def _resize_axes(self, squares: Array) -> None:
        # Without weights, the eigenvalues were sums over the chosen rows alone.
        np.copyto(self.eigenvalues_, squares, where=self.eigenvalues_ > 0)
        in_order = partial(np.take, indices=np.argsort(-self.eigenvalues_, kind="stable"), axis=-1)
        self.eigenvalues_, self.embedding_ = in_order(self.eigenvalues_), in_order(self.embedding_)
        if self._axes is not None:
            self._axes = self._axes._replace(directions=in_order(self._axes.directions))
        else:
            self._model = self._model._replace(
                projection=in_order(self._model.projection), offset=in_order(self._model.offset)
            )
        if self._regression is not None:
            self.X_transformed_fit_ = in_order(self.X_transformed_fit_)

    def _fit_preimages(self, context: _core.Context) -> None:
        alpha, kernel = number("alpha", self.alpha, 0), self._fitted_kernel()
        scores = self.embedding_ if self.landmarks_ is None else self.embedding_[self.landmarks_]
        self.X_transformed_fit_ = scores
        scores, rows = cast(scores, float), densify(self._reference)
        if self._axes is not None:
            self._regression = REGRESSION.of([self._axes.mean, kernel.gamma, alpha])
            # Without a penalty, the dual form has no finite coefficients.
            misfit = rows - self._preimages(scores, context)
            self.dual_coef_ = misfit / alpha if alpha else np.full_like(misfit, np.nan)
            return
        if self.gamma == "auto":
            # The map has other units than the data.
            kernel = replace(kernel, gamma=kernel.automatic_gamma(scores, context))
        values = kernel.uncentered_source().among(scores, context)
        coefficients = _core.fit_preimages(values, rows, alpha, context)
        self.dual_coef_ = coefficients[:-1]
        self._regression = REGRESSION.of([coefficients[-1], kernel.gamma, alpha])

    def _preimages(self, X: Data, context: _core.Context) -> Array:
        if self._regression is None:
            raise NotFittedError("inverse_transform needs a fit with fit_inverse_transform=True.")
        given, (mean, gamma, alpha) = as_rows(X, sparse=False), self._regression
        scores = cast(given, float)
        if self._axes is not None:
            axes = _core.FeatureAxes(*self._axes)
            return cast(axes.preimages(self.eigenvalues_, alpha, scores, context), given.dtype)
        source = replace(self._fitted_kernel(), gamma=gamma).uncentered_source()
        values = source.between(scores, cast(self.X_transformed_fit_, float), context)
        coefficients = np.vstack([self.dual_coef_, mean])
        return cast(_core.preimages(values, coefficients, context), given.dtype)

    def _set_fields(self, stored: dict[str, Any]) -> None:
        super()._set_fields(stored)
        if stored and "regression" not in stored:
            # In the files of release 0.1.0, the regression has no intercept.
            parts = [np.zeros(self.n_features_in_), self.gamma_, 0]
            self._regression = None if stored.get("dual_coef") is None else REGRESSION.of(parts)
