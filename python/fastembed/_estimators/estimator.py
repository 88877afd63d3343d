"""`fit`, `fit_transform` and `transform`, written once for arrays in memory and for Dask.

An estimator declares `_fit`, `_fit_blocks`, `_transform`, `_fields` and `diagnostics`.

scikit-learn's `set_output` wraps each `transform` and `fit_transform` that is defined below
TransformerMixin, and would compute a lazy result. So only `InMemory` defines them there, and the
methods that may meet a Dask array are in mixins that come ahead of it.
"""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from copy import copy
from functools import partial
from typing import TYPE_CHECKING, Any, ClassVar, Literal, NoReturn, TypeVar

import numpy as np
from sklearn.utils.validation import check_is_fitted

from .. import _core
from .._base.errors import InputError
from .._base.fields import Field
from .._base.fittable import ClassNamePrefixFeaturesOutMixin, Fittable, TransformerMixin
from .._base.parameters import RandomState, seed_of
from .._base.running import running
from .._base.transient import share_transients
from .._data.arrays import Array, Data, Rows, as_rows
from .._data.containers import contents, is_dask, named_like, variable_names
from .._data.frames import is_frame
from .._data.labels import Alignment
from .diagnostics import Diagnostics

if TYPE_CHECKING:
    from .._data.dask_blocks import DaskBlocks

Self = TypeVar("Self", bound="DaskBranch")
Space = Literal["features", "axes"]
#: The inputs of a fit that have a value for each row of X.
BY_ROW = frozenset({"sample_weight", "y"})


class InMemory(ClassNamePrefixFeaturesOutMixin, TransformerMixin, Fittable):
    """What an estimator declares, and the results that `set_output` may turn into frames."""

    n_jobs: int | None
    random_state: RandomState
    verbose: int
    #: Seconds spent in each stage of the last fit.
    timings_: dict[str, float]
    #: The names of the fitted columns, if they were those of an AnnData.
    var_names_in_: list[str]
    _n_features_out: int
    _fields = Fittable._fields | {
        "n_axes": Field("_n_features_out", int),
        "var_names": Field("var_names_in_", list, optional=True),
        "timings": Field("timings_", dict, optional=True),
        "output": Field("_sklearn_output_config", dict, optional=True),
    }
    #: Fits X. It takes the context, and as keywords whatever else the class's `fit` passes on.
    _fit: Callable[..., None]
    #: Likewise for the counted blocks of a Dask array.
    _fit_blocks: Callable[..., None]

    def _refuse_dask(self, *_: object, **__: object) -> NoReturn:
        raise InputError(f"{type(self).__name__} works in memory only. Call compute() on X.")

    def _transform(self, X: Data, context: _core.Context) -> Array:
        """Place the rows of X."""
        raise NotImplementedError

    def _kept_map(self) -> Array | None:
        """The map of the fitted rows, if the model keeps it."""
        return None

    def _align_to(self, X: Data) -> Alignment:
        """The order of the rows of X, which is about to be fitted."""
        aligned = Alignment()
        aligned.rows_or_pairs(X, "X", self.__sklearn_tags__().input_tags.pairwise)
        return aligned

    def _unused_by_workers(self) -> list[str]:
        """Attributes that are large or cannot be pickled, and that no method of rows reads."""
        return []

    def diagnostics(self) -> Diagnostics:
        """What the plots and the command line show of the fit."""
        check_is_fitted(self)
        names = vars(self).get("feature_names_in_")
        return Diagnostics(
            feature_names=None if names is None else list(names), embedding=self._kept_map()
        )

    def fit_transform(self, X: Data, y: object = None) -> Array:
        """The map of X, which has just been fitted."""
        if (kept := self._kept_map()) is not None:
            return kept.copy()
        return self._apply_here(type(self)._transform, X)

    def transform(self, X: Data) -> Array:
        return self._apply_here(type(self)._transform, X)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        tags.input_tags.sparse = True
        return tags

    def _running(self) -> AbstractContextManager[_core.Context]:
        return running(self.n_jobs, self.verbose, type(self).__name__)

    @contextmanager
    def _fitting(self, keep: bool = False) -> Iterator[_core.Context]:
        with self._replacing_fit(keep), self._running() as context:
            yield context
            self.timings_ = {}
            for stage, seconds in context.timings:
                self.timings_[stage] = self.timings_.get(stage, 0) + seconds

    def _applying(self) -> AbstractContextManager[_core.Context]:
        check_is_fitted(self)
        return self._running()

    def _apply_here(self, method: Callable[..., Array], X: Data) -> Array:
        with self._applying() as context:
            return method(self, X, context)

    def _contents(self, X: Data, reset: bool) -> Data:
        """The table in X. scikit-learn does not see an AnnData's names, so they are kept here."""
        names, fitted = variable_names(X), vars(self).get("var_names_in_")
        if names and reset:
            self.var_names_in_ = names
        elif names and fitted and names != fitted:
            raise InputError(
                "The var_names of X differ from those of the fit, or are in another order. Pass "
                "X[:, model.var_names_in_], or X.X to match the columns by position."
            )
        return contents(X)

    def _read(
        self, X: Data, reset: bool, read: Callable[..., Rows] = as_rows, least_rows: int = 1
    ) -> Rows:
        """The rows of X, with the number and names of its columns recorded or checked."""
        X = self._contents(X, reset)
        if is_frame(X):
            # Wrong names explain more than the cells that follow from them.
            self._check_columns(X, reset)
        rows = read(X, estimator=self, least_rows=least_rows)
        if not is_frame(X):
            self._check_width(rows, reset)
        return rows

    def _check_width(self, rows: Rows, reset: bool) -> None:
        width, fitted = rows.shape[1], vars(self)
        # scikit-learn's check takes longer than a small fit, so it only words a mismatch.
        if "feature_names_in_" in fitted or not (reset or width == fitted.get("n_features_in_")):
            self._check_columns(np.empty((0, width)), reset)
        elif reset:
            self.n_features_in_ = width

    def _solver_options(self) -> _core.EigenOptions:
        options = _core.EigenOptions()
        options.seed = seed_of(self.random_state)
        return options


if TYPE_CHECKING:
    _AheadOfInMemory = InMemory
else:
    _AheadOfInMemory = object


class DaskBranch(_AheadOfInMemory):
    """The public methods, each of which takes one path for a Dask array and one for the rest."""

    def fit(self: Self, X: Data, y: object = None) -> Self:
        """Map the rows of X."""
        return self._run_fit(X)

    def fit_transform(self, X: Data, y: object = None) -> Array:
        """Fit, and return the map of X."""
        return self._run_fit_transform(X, y)

    def transform(self, X: Data) -> Array:
        """Place the rows of X on the map, which stays fixed. Each is placed on its own.

        After a fit on a precomputed matrix, X holds the values from new rows to the fitted ones.
        """
        if is_dask(table := self._contents(X, reset=False)):
            return self._apply(type(self)._transform, table, takes="features", gives="axes")
        placed: Array = named_like(super().transform(table), X)
        return placed

    def _run_fit(self: Self, X: Data, **inputs: Data) -> Self:
        with self._fitting() as context:
            aligned, table = self._align_to(X), self._contents(X, reset=True)
            for name in BY_ROW & inputs.keys():
                inputs[name] = aligned.rows(inputs[name], name)
            if is_dask(table):
                self._fit_blocks(dask_blocks(table, counted=True), context, **inputs)
            else:
                self._fit(table, context, **inputs)
        return self

    def _run_fit_transform(self, X: Data, y: object, **inputs: Data) -> Array:
        # A subclass's `fit` need not take the inputs that its caller leaves out.
        given = {name: value for name, value in inputs.items() if value is not None}
        if not is_dask(table := contents(X)):
            self.fit(X, y, **given)
            mapped: Array = named_like(super().fit_transform(table), X)
            return mapped
        blocks = dask_blocks(table, counted=True)
        kept = self.fit(blocks.table if table is X else X, y, **given)._kept_map()
        if kept is None or len(kept) != blocks.shape[0]:
            return self.transform(blocks.table)
        whole: Array = blocks.split_alike(kept.copy())
        return whole

    def _apply(
        self, method: Callable[..., Array], X: Data, takes: Space, gives: Space | None
    ) -> Array:
        """`method(model, X, context)`, which gives a row or a number for each row of X.

        For a Dask array the result is lazy, and a later fit does not change it.
        """
        X = self._contents(X, reset=False) if takes == "features" else contents(X)
        if not is_dask(X):
            return self._apply_here(method, X)
        check_is_fitted(self)
        widths = {"features": self.n_features_in_, "axes": self._n_features_out}
        blocks = dask_blocks(X, counted=False)
        if blocks.shape[1] != widths[takes]:
            raise ValueError(
                f"X has {blocks.shape[1]} columns, but the model needs {widths[takes]}."
            )
        return self._lazily(method, blocks, (widths[gives],) if gives else ())

    def _lazily(
        self, method: Callable[..., Array], blocks: "DaskBlocks", row_shape: tuple[int, ...]
    ) -> Array:
        lazy: Array = blocks.map(partial(method, self._for_workers()), row_shape)
        return lazy

    def _for_workers(self) -> Any:
        """A copy of the fit, without what they do not need."""
        twin = copy(self)
        share_transients(self, twin)
        vars(twin).update(dict.fromkeys(self._unused_by_workers()))
        # A Dask array has no names, of which every block would warn.
        vars(twin).pop("feature_names_in_", None)
        return twin


class Estimator(DaskBranch, InMemory):
    """The base of every public estimator."""


if TYPE_CHECKING:
    #: The base of a mixin that gives `fit` and `fit_transform` more parameters.
    AheadOfEstimator = Estimator
else:
    AheadOfEstimator = object


class WeightedRows(AheadOfEstimator):
    """For an estimator whose `_fit` takes `sample_weight`."""

    # scikit-learn's twins take no weights, so a pipeline that routes some to another step must
    # work as it is. `set_fit_request(sample_weight=True)` asks for them.
    __metadata_request__fit: ClassVar = {"sample_weight": False}
    __metadata_request__partial_fit: ClassVar = {"sample_weight": False}

    def fit(self: Self, X: Data, y: object = None, sample_weight: Data = None) -> Self:
        """Map the rows of X. A whole-number weight counts as that many copies of its row."""
        return self._run_fit(X, sample_weight=sample_weight)

    def fit_transform(self, X: Data, y: object = None, sample_weight: Data = None) -> Array:
        """Fit, and return the map of X."""
        return self._run_fit_transform(X, y, sample_weight=sample_weight)


def dask_blocks(X: Data, counted: bool) -> "DaskBlocks":
    from .._data.dask_blocks import DaskBlocks

    return DaskBlocks(X, counted)
