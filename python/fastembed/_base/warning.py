"""Issuing warnings, at the caller's line and with the caller's row numbers."""

import warnings
from collections.abc import Callable
from inspect import currentframe
from pathlib import Path
from types import FrameType

import numpy as np
from numpy.typing import NDArray
from sklearn.exceptions import ConvergenceWarning

from .. import _core
from .errors import RENUMBERINGS, InputWarning, Message, Part


class NotConvergedWarning(Message, ConvergenceWarning):  # type: ignore[misc]
    """The iterations ran out."""


def warn(*parts: Part, category: Callable[..., Warning] = InputWarning) -> None:
    """Warn at the first caller outside this package."""
    package = str(Path(__file__).parents[1])
    frame: FrameType | None = currentframe()
    level = 1
    while frame and (
        frame.f_code.co_filename.startswith(package) or "_set_output" in frame.f_code.co_filename
    ):
        frame, level = frame.f_back, level + 1
    warning = category(*parts)
    if isinstance(warning, Message):
        for number in RENUMBERINGS.get():
            warning.renumber_rows(number)
    warnings.warn(warning, stacklevel=level)


def warn_of_zero_axes(zero: NDArray[np.bool_], reason: str, *cure: Part) -> None:
    """`zero` marks the axes that came out as zero. The reason says what the others have."""
    if zero.any():
        real = f"Only {len(zero) - zero.sum()} of the {len(zero)}"
        warn(f"{real} {reason}, so the rest are zero. ", *cure)


def warn_unless_converged(convergence: _core.Convergence) -> None:
    if not convergence.converged:
        warn(
            f"The eigensolver did not converge in {convergence.iterations} iterations, so the axes "
            "are approximate. Allow more iterations, or ask for more components.",
            category=NotConvergedWarning,
        )
