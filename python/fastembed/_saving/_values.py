"""Python values as JSON plus arrays, and back. Only the types listed here can be rebuilt."""

import datetime
import math
from collections.abc import Callable, Mapping
from decimal import Decimal
from inspect import signature
from typing import Any

import numpy as np
from sklearn.pipeline import Pipeline

from .._base.fittable import Fittable, is_fitted
from .._data.arrays import Array, checked_csr, is_sparse
from .._data.frames import as_mapping, interval_parts, is_labelled, make_interval
from .._sources.sharded import ShardedRows
from .models import MODELS

#: scikit-learn's word for a step of a Pipeline that does nothing.
PASSTHROUGH = "passthrough"
#: Values that are stored as text, by their tag: the type, to text, and from text.
TEXT_FORMS: dict[str, tuple[type, Callable[[Any], str], Callable[[str], Any]]] = {
    "float": (float, repr, float),
    "decimal": (Decimal, str, Decimal),
    "bytes": (bytes, bytes.hex, bytes.fromhex),
    "datetime": (datetime.datetime, datetime.datetime.isoformat, datetime.datetime.fromisoformat),
    "date": (datetime.date, datetime.date.isoformat, datetime.date.fromisoformat),
    "time": (datetime.time, datetime.time.isoformat, datetime.time.fromisoformat),
}


class Encoder:
    def __init__(self) -> None:
        self.arrays: dict[str, Array] = {}

    def model(self, model: Any, fitted: bool = False) -> dict[str, Any]:
        name = type(model).__name__
        if type(model) is Pipeline:
            steps = [
                [label, None if step in (None, PASSTHROUGH) else self.model(step, fitted)]
                for label, step in model.steps
            ]
            return {"class": name, "steps": steps}
        if type(model) is not MODELS.get(name):
            raise TypeError(
                f"save takes a model and then a path, and the model must be one of fastembed's "
                f"{', '.join(MODELS)}, or a Pipeline of them. "
                f"It was given a {type(model).__module__}.{name}."
            )
        fields = model.fitted_fields() if is_fitted(model) else {}
        if fitted and not fields:
            raise ValueError(f"This {name} is not fitted yet. Call fit before save.")
        parameters = model.get_params(deep=False)
        parameters.pop("callback", None)
        if isinstance(parameters.get("random_state"), np.random.RandomState | np.random.Generator):
            parameters["random_state"] = None
        return {
            "class": name,
            "parameters": {key: self.value(value, key) for key, value in parameters.items()},
            "fitted": {key: self.value(value, key) for key, value in fields.items()},
        }

    def value(self, value: Any, name: str) -> Any:
        if isinstance(value, np.generic) and value.dtype.kind in "biufUS":
            value = value.item()
        if value is None or isinstance(value, bool | int | str):
            return value
        if isinstance(value, float) and math.isfinite(value):
            return value
        if isinstance(value, list | range):
            return [self.value(item, name) for item in value]
        tag, content = self._tagged(value, name)
        return {tag: content}

    def _tagged(self, value: Any, name: str) -> tuple[str, Any]:
        for tag, (kind, to_text, _) in TEXT_FORMS.items():
            if isinstance(value, kind):
                return tag, to_text(value)
        if isinstance(value, tuple):
            return "tuple", self.value(list(value), name)
        if parts := interval_parts(value):
            return "interval", self.value(parts, name)
        if isinstance(value, ShardedRows):
            value = value.gathered(
                "A saved model holds the rows that it was fitted on. Save embedding_ instead, or "
                "pickle the model, which then refers to the Dask array."
            )
        if is_sparse(value):
            csr = value.tocsr()
            return "csr", self.value([csr.data, csr.indices, csr.indptr, csr.shape], name)
        if is_labelled(value) and (value.ndim == 1 or name == "distances"):
            value = as_mapping(value)
        if isinstance(value, Mapping):
            return "dict", self.value([list(item) for item in value.items()], name)
        if hasattr(value, "__array__") and (array := np.asarray(value)).dtype.kind in "biufOU":
            if array.dtype.kind in "OU":
                return "objects", self.value(array.tolist(), name)
            member = f"{len(self.arrays)}_{name}"
            self.arrays[member] = array
            return "array", member
        if callable(value):
            raise ValueError(
                f"This model cannot be saved, because its {name} is a Python callable and a saved "
                "model never holds code. Choose a named one, or precompute the values."
            )
        if isinstance(value, Fittable):
            return "model", self.model(value)
        raise ValueError(
            f"This model cannot be saved, because its {name} holds a {type(value).__name__}. "
            "Use text or numbers there."
        )


class Decoder:
    def __init__(self, arrays: dict[str, Array]) -> None:
        self.arrays = arrays

    def model(self, stored: dict[str, Any], fitted: bool = False) -> Any:
        if stored["class"] == Pipeline.__name__:
            return Pipeline(
                [
                    (str(label), PASSTHROUGH if step is None else self.model(step, fitted))
                    for label, step in stored["steps"]
                ]
            )
        cls = MODELS.get(stored["class"])
        if cls is None:
            raise ValueError(f"{stored['class']!r} is not a model that this release knows")
        if unknown := stored["parameters"].keys() - signature(cls).parameters.keys():
            raise ValueError(f"this release does not know the parameters {sorted(unknown)}")
        model = cls(**{key: self.value(value) for key, value in stored["parameters"].items()})
        if fitted or stored["fitted"]:
            model.restore_fit({key: self.value(value) for key, value in stored["fitted"].items()})
        return model

    def value(self, stored: Any) -> Any:
        if isinstance(stored, list):
            return [self.value(item) for item in stored]
        if not isinstance(stored, dict):
            return stored
        ((tag, content),) = stored.items()
        if tag in TEXT_FORMS:
            return TEXT_FORMS[tag][2](content)
        if tag == "model":
            return self.model(content)
        if tag == "array":
            array = self.arrays[content]
            if array.dtype.kind not in "biuf":
                raise ValueError(f"{content} does not hold numbers")
            return array.astype(array.dtype.newbyteorder("="), copy=False)
        builders: dict[str, Callable[[Any], Any]] = {
            "tuple": tuple,
            "dict": dict,
            "objects": lambda items: np.array(items, dtype=object),
            "interval": make_interval,
            "csr": checked_csr,
        }
        if tag not in builders:
            raise ValueError(f"{tag!r} is not a type that this release knows")
        return builders[tag](self.value(content))
