"""The context of one call into the core: its threads and its progress bar."""

import multiprocessing
import os
import sys
import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from itertools import pairwise
from numbers import Real
from typing import Any

import joblib
import numpy as np

from .. import _core
from .errors import InputError, Option
from .parameters import LARGEST_COUNT, refusal, whole_number

# More threads than this only add cost, and enough of them would abort the process.
MOST_THREADS = 256


@cache
def usable_cores() -> int:
    """Within the affinity mask and a container's quota."""
    return int(joblib.cpu_count())


def limit_is_for_dask_workers() -> bool:
    """Whether OMP_NUM_THREADS=1 is only what starting a local cluster left behind in the client.

    Dask adds it just after MALLOC_TRIM_THRESHOLD_, while a user's own keeps its earlier place.
    """
    if "distributed" not in sys.modules or multiprocessing.parent_process():
        return False
    added = ("MALLOC_TRIM_THRESHOLD_", "OMP_NUM_THREADS")
    return os.environ.get(added[1]) == "1" and added in pairwise(os.environ)


class DefaultThreads(threading.local):
    """OpenMP reads the environment once, as it loads, and then keeps a count for each thread."""

    def __init__(self, misled: bool) -> None:
        """Runs once in each thread that uses this object."""
        if misled:
            _core.set_default_threads(usable_cores())

    def count(self) -> int:
        return _core.default_threads()


DEFAULT_THREADS = DefaultThreads(limit_is_for_dask_workers())


def thread_count(n_jobs: int | None) -> int:
    """None and negative counts also respect OMP_NUM_THREADS and threadpoolctl."""
    jobs = -1 if n_jobs is None else whole_number("n_jobs", n_jobs, -LARGEST_COUNT)
    if jobs == 0:
        raise InputError(Option("n_jobs"), " cannot be 0. Use None for all cores.")
    if jobs > 0:
        return min(jobs, MOST_THREADS)
    return max(1, min(usable_cores() + 1 + jobs, DEFAULT_THREADS.count()))


def progress_bar(title: str) -> Any:
    with warnings.catch_warnings():
        # In a notebook without ipywidgets, the import warns that it falls back on a bar of text.
        warnings.filterwarnings("ignore", "IProgress not found")
        from tqdm.auto import tqdm
    return tqdm(total=1, desc=title, bar_format="{l_bar}{bar}| {elapsed}")


@contextmanager
def running(n_jobs: int | None, verbose: int = 0, title: str = "") -> Iterator[_core.Context]:
    threads = thread_count(n_jobs)
    if not isinstance(verbose, Real | np.bool_ | None):
        raise refusal("verbose", "a number, True or False", verbose)
    if not verbose:
        yield _core.Context(threads, None)
        return
    with progress_bar(title) as bar:

        def show(stage: str, share: float) -> None:
            bar.n = share
            bar.set_description(f"{title}, {stage}" if stage else title)

        yield _core.Context(threads, show)
        show("", 1)


def one_thread() -> _core.Context:
    """For a small job, or for a Dask task, since Dask runs those side by side."""
    return _core.Context(1, None)
