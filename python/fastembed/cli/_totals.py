"""Refuses a row or a column of a sheet that only adds up the rest."""

import re

import numpy as np
import pandas as pd

from .._files.cells import Cells

TOTAL = r"(?i)(grand )?(totals?|sum):?"
LIKE_TOTAL = r"(?i)total|sum|^all$"


def refuse_total_row(leading: Cells) -> None:
    if leading.lines is not None and re.fullmatch(TOTAL, str(leading.values[-1])):
        raise ValueError(
            f"{leading.quote(-1)}. Delete that line if it adds up the others, or else rename it."
        )


def refuse_total_column(frame: pd.DataFrame) -> None:
    """One that is last and is called just that, or has such a word in its name and adds up."""
    for name in filter(re.compile(LIKE_TOTAL).search, frame.columns):
        numbers = frame.select_dtypes("number")
        adds_up = name in numbers and np.allclose(numbers.sum(axis=1), 2 * numbers[name], atol=0)
        if frame.shape[1] > 2 and (
            adds_up or (name == frame.columns[-1] and re.fullmatch(TOTAL, name))
        ):
            raise ValueError(
                f"Column {name!r} looks like a total of the others. If so, give --drop {name!r}, "
                "or else rename it."
            )
