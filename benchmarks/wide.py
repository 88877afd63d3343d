"""Time every feature beside a peer, through Python, the command line and C++, worst row first.

A row's margin is the time that it may take over the time that it took, so below 1 it misses its
aim. Names on the command line choose the rows that contain them.
"""

import argparse
import time
import warnings
from pathlib import Path

import pyarrow
from threadpoolctl import threadpool_limits

from datasets import DEBIAN_FOLDERS, Store
from file_rows import file_rows
from graph_rows import graph_rows
from run import REPEAT_SECONDS
from wide_fronts import front_rows
from wide_ordination import ordination_rows
from wide_rows import Call, library_rows
from wide_stress import stress_rows
from workload import THREADS

# The sides take turns, so that a slow spell of the machine cannot fall on one of them alone.
TURNS = 4
LEAST_TURN_SECONDS = 0.1


def runs_in_turn(call: Call) -> list[float]:
    """Their seconds. A call that times itself returns a float."""
    runs, begun = [], time.perf_counter()
    while not runs or time.perf_counter() - begun < LEAST_TURN_SECONDS:
        start = time.perf_counter()
        result = call()
        runs.append(result if type(result) is float else time.perf_counter() - start)
    # The idle threads of a library spin for a while, and would slow the next one.
    time.sleep(0.25)
    return runs


def best_seconds(sides: tuple[Call, Call]) -> list[float]:
    runs: list[list[float]] = [[], []]
    for _ in range(TURNS):
        for call, own in zip(sides, runs, strict=True):
            if sum(own) < REPEAT_SECONDS:
                own += runs_in_turn(call)
    return [min(own) for own in runs]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*")
    parser.add_argument("--cache", type=Path, default=Path(__file__).parent / "cache")
    args = parser.parse_args()
    args.cache.mkdir(parents=True, exist_ok=True)
    store = Store(list(DEBIAN_FOLDERS), args.cache)
    warnings.simplefilter("ignore")
    pyarrow.set_cpu_count(THREADS)
    results = []
    with threadpool_limits(THREADS):
        for row in [
            *library_rows(store),
            *graph_rows(store),
            *stress_rows(),
            *file_rows(store),
            *front_rows(store),
            *ordination_rows(),
        ]:
            if args.names and not any(name in row.name for name in args.names):
                continue
            ours, theirs = best_seconds(row.prepare())
            results.append((theirs / ours / row.aim, row, ours, theirs))
            print(f"{row.name}: {theirs / ours:.3g}×", flush=True)
    print("\n| Job | Seconds | Beside | Its seconds | Times as fast | Aim | Margin |")
    print("|---|---|---|---|---|---|---|")
    for margin, row, ours, theirs in sorted(results, key=lambda result: result[0]):
        figures = " | ".join(f"{x:.3g}" for x in (theirs, theirs / ours, row.aim, margin))
        print(f"| {row.name} | {ours:.3g} | {row.peer} | {figures} |")


if __name__ == "__main__":
    main()
