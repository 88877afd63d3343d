"""What a benchmark is made of."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from datasets import Store

THREADS = 2
OURS = "fastembed"
#: Of Fashion-MNIST, when the rest are placed by `transform`.
FITTED_ROWS = 60_000
LANDMARKS = (100, 300, 1000)


@dataclass
class Job:
    """The call to time. Imports and any warm-up happen before it is made."""

    call: Callable[[], Any]
    stages: Callable[[], dict[str, float]] = dict


@dataclass
class Workload:
    """One input, the libraries that run on it by distribution name, and a score of any output."""

    data: str
    libraries: dict[str, Callable[[Any], Job]]
    score: Callable[[Store, str, np.ndarray], dict[str, float]]
    slow: set[str] = field(default_factory=set)
