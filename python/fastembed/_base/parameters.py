"""Checks of scalar parameters."""

import math
import sys
from collections.abc import Collection
from numbers import Integral, Real
from typing import Any, TypeAlias

import numpy as np
from sklearn.utils import check_random_state

from .errors import InputError, Option, Part

#: A parameter's name, or the parts of a phrase that stands for it.
Name: TypeAlias = str | tuple[Part, ...]
#: A whole number, which may be NumPy's, as when it comes from `np.arange` or `argmax`.
Count: TypeAlias = int | np.integer[Any]
RandomState: TypeAlias = Count | np.random.RandomState | np.random.Generator | None

LARGEST_COUNT = 2**31 - 1


def refusal(name: Name, wanted: str, value: object) -> InputError:
    subject = (Option(name),) if isinstance(name, str) else name
    return InputError(*subject, f" must be {wanted}, not {value!r}.")


def whole_number(name: Name, value: object, least: int = 1) -> int:
    if not isinstance(value, Integral) or not least <= int(value) <= LARGEST_COUNT:
        raise refusal(name, f"a whole number from {least} to 2³¹ - 1", value)
    return int(value)


def optional_whole_number(name: Name, value: object, least: int = 1) -> int | None:
    return None if value is None else whole_number(name, value, least)


def number(name: Name, value: object, least: float = -math.inf, most: float = math.inf) -> float:
    too_long = isinstance(value, int) and abs(value) > sys.float_info.max
    found = float(value) if isinstance(value, Real) and not too_long else math.nan
    if not (math.isfinite(found) and least <= found <= most):
        limits = {"at least": least, "at most": most}
        bounds = [f" {word} {limit}" for word, limit in limits.items() if math.isfinite(limit)]
        raise refusal(name, f"a finite number{' and'.join(bounds)}", value)
    return found


def number_or_infinity(name: Name, value: object, least: float = -math.inf) -> float:
    endless = isinstance(value, Real) and value == math.inf
    return math.inf if endless else number(name, value, least)


def is_flag(value: object) -> bool:
    return isinstance(value, bool | np.bool_)


def flag(name: Name, value: object) -> bool:
    if not is_flag(value):
        raise refusal(name, "True or False", value)
    return bool(value)


def is_auto(value: object) -> bool:
    return isinstance(value, str) and value == "auto"


def keywords(name: Name, value: object) -> dict[str, Any]:
    """A copy, which is empty for None."""
    if value is None:
        return {}
    if not isinstance(value, dict) or not all(isinstance(key, str) for key in value):
        raise refusal(name, "a dict of keywords or None", value)
    return {key: v.copy() if isinstance(v, np.ndarray) else v for key, v in value.items()}


def choice(name: Name, value: object, options: Collection[str]) -> str:
    if not isinstance(value, str) or value not in options:
        raise refusal(name, f"one of {', '.join(map(repr, options))}", value)
    return value


def seed_of(random_state: RandomState) -> int:
    if isinstance(random_state, Integral) and 0 <= int(random_state) < 2**64:
        return int(random_state)
    if isinstance(random_state, np.random.Generator):
        return int(random_state.integers(LARGEST_COUNT))
    try:
        return int(check_random_state(random_state).randint(LARGEST_COUNT))
    except ValueError:
        wanted = "a seed from 0 to 2⁶⁴ - 1, a RandomState, a Generator or None"
        raise refusal("random_state", wanted, random_state) from None
