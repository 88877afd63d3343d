"""What every estimator shares."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from inspect import signature
from typing import TYPE_CHECKING, Any, TypeVar

from sklearn.utils.validation import check_is_fitted, validate_data

from . import _core
from ._arrays import Data, Rows, as_rows
from ._dask import accept_dask_arrays
from ._parameters import RandomState, seed_of
from ._running import running

if TYPE_CHECKING:
    # scikit-learn has no type information, and a base of unknown type would hide every mistake.
    Self = TypeVar("Self")

    class BaseEstimator:
        n_features_in_: int
        feature_names_in_: Any

        def get_params(self, deep: bool = True) -> dict[str, Any]: ...
        def set_params(self: Self, **params: Any) -> Self: ...
        def __sklearn_tags__(self) -> Any: ...

    class TransformerMixin:
        def set_output(self: Self, *, transform: str | None = None) -> Self: ...

    class ClassNamePrefixFeaturesOutMixin:
        def get_feature_names_out(self, input_features: Any = None) -> Any: ...
else:
    from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin


class Fittable(BaseEstimator):
    """An object whose fit either finishes or changes nothing."""

    @contextmanager
    def _replacing_fit(self, keep: bool = False) -> Iterator[None]:
        before = dict(vars(self))
        parameters = signature(type(self).__init__).parameters
        if not keep:
            for name in before:
                if name.endswith("_") and name not in parameters:
                    delattr(self, name)
        try:
            yield
        except BaseException:
            self.__dict__ = before
            raise

    def _check_columns(self, X: Data, reset: bool) -> None:
        """Record the number and names of the columns, or compare them with those of the fit."""
        validate_data(self, X, reset=reset, skip_check_array=True)


class Estimator(ClassNamePrefixFeaturesOutMixin, TransformerMixin, Fittable):
    n_jobs: int | None
    random_state: RandomState
    verbose: int
    #: Seconds spent in each stage of the last fit.
    timings_: dict[str, float]
    _n_features_out: int

    def __init_subclass__(cls, **kwargs: Any) -> None:
        super().__init_subclass__(**kwargs)
        accept_dask_arrays(cls)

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

    def _read_features(self, X: Data, reset: bool, least_rows: int = 1) -> Rows:
        if not reset and hasattr(X, "columns"):
            # Wrong names explain more than the cells that follow from them.
            self._check_columns(X, reset)
            return as_rows(X, estimator=self)
        rows = as_rows(X, least_rows=least_rows, estimator=self)
        self._check_columns(X if hasattr(X, "columns") else rows, reset)
        return rows

    def _solver_options(self) -> _core.EigenOptions:
        options = _core.EigenOptions()
        options.seed = seed_of(self.random_state)
        return options
