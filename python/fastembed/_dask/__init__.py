"""Sends a call on a Dask array to the code for it, which is imported only then."""

from collections.abc import Callable
from functools import wraps
from importlib import import_module
from typing import Any

METHODS = ("fit", "partial_fit", "fit_transform", "transform", "inverse_transform", "score_samples")


def accept_dask_arrays(cls: type) -> None:
    for name in METHODS:
        if name in vars(cls):
            setattr(cls, name, _dispatching(name, vars(cls)[name]))


def _dispatching(name: str, method: Callable[..., Any]) -> Callable[..., Any]:
    @wraps(method)
    def call(self: Any, X: Any, *args: Any, **kwargs: Any) -> Any:
        if not type(X).__module__.startswith("dask."):
            return method(self, X, *args, **kwargs)
        return getattr(import_module("._methods", __name__), name)(self, X, *args, **kwargs)

    return call
