"""Map every row of a Dask array on two worker processes, beside the same fit in memory."""

import argparse
import time
from pathlib import Path
from typing import Any

import dask
import dask.array as da
import numpy as np
import psutil
from distributed import Client, LocalCluster

import fastembed
from run import megabytes

WORKERS = 2
CLUSTERS, LATENT_AXES = 40, 8
RARE_GROUPS, RARE_SIZE = 5, 10
BLOCK_BYTES = 2**24


def generated(first: int, stop: int, rows: int, columns: int) -> np.ndarray:
    """Clusters that each span a few directions, and rare groups whose rows lie far apart."""
    shared, own = np.random.default_rng(0), np.random.default_rng(first + 1)
    centers = 3 * shared.standard_normal((CLUSTERS + RARE_GROUPS, columns), "f4")
    frames = shared.standard_normal((CLUSTERS + RARE_GROUPS, LATENT_AXES, columns), "f4") / 3
    labels = own.integers(CLUSTERS, size=stop - first)
    for group, members in enumerate(rare_rows(rows)):
        labels[members[(members >= first) & (members < stop)] - first] = CLUSTERS + group
    block = centers[labels]
    for label in np.unique(labels):
        at = np.flatnonzero(labels == label)
        block[at] += own.standard_normal((len(at), LATENT_AXES), "f4") @ frames[label]
    return block


def rare_rows(rows: int) -> np.ndarray:
    return np.linspace(0, rows - 1, RARE_GROUPS * RARE_SIZE).astype(int).reshape(RARE_SIZE, -1).T


def from_file(path: Path, first: int, stop: int) -> np.ndarray:
    return np.array(np.load(path, mmap_mode="r")[first:stop])


def lazy_table(args: argparse.Namespace) -> da.Array:
    rows, columns = np.load(args.file, mmap_mode="r").shape if args.file else args.shape
    step, blocks = BLOCK_BYTES // (4 * columns), []
    for first in range(0, rows, step):
        stop = min(first + step, rows)
        read = (from_file, args.file, first, stop)
        make, *arguments = read if args.file else (generated, first, stop, rows, columns)
        blocks.append(
            da.from_delayed(dask.delayed(make)(*arguments), (stop - first, columns), "f4")
        )
    return da.concatenate(blocks)


def rare_rows_together(Y: np.ndarray) -> float:
    """The share of each rare row's 5 nearest in the map that are of its own group."""
    hits = [
        np.isin(np.argpartition(((Y - Y[row]) ** 2).sum(axis=1), 6)[:6], members).sum() - 1
        for members in rare_rows(len(Y))
        for row in members
    ]
    return float(np.mean(hits)) / 5


def fit_on_cluster(make: Any, X: da.Array, args: argparse.Namespace) -> None:
    cluster = LocalCluster(
        n_workers=WORKERS,
        threads_per_worker=1,
        memory_limit=int(args.worker_gb * 1e9),
        host="127.0.0.1",
        dashboard_address="127.0.0.1:0",
        silence_logs=40,
    )
    with cluster, Client(cluster) as client:
        processes = client.run(lambda: (fastembed.UMAP, psutil.Process().pid)[1])
        start, sent = time.perf_counter(), psutil.net_io_counters().bytes_sent
        model = make().fit(X)
        seconds = time.perf_counter() - start
        peaks = client.run(megabytes, "VmHWM").values()
        sent = psutil.net_io_counters().bytes_sent - sent
        restarted = client.run(lambda: psutil.Process().pid) != processes
        stages = ", ".join(f"{stage} {spent:.3g}" for stage, spent in model.timings_.items())
        print(f"array: {X.shape[0]:,} x {X.shape[1]}, {X.nbytes / 1e9:.2f} GB")
        print(f"fit: {seconds:.3g} s ({stages}); recall {model.neighbor_recall_:.4f}")
        print(f"peak MB: client {megabytes('VmHWM'):.0f}, workers {max(peaks):.0f}")
        print(f"traffic: {sent / len(X):.0f} bytes a row; restarted: {restarted}")
        if not args.file:
            print(f"rare rows among their own: {rare_rows_together(model.embedding_):.2f}")


def fit_in_memory(make: Any, rows: np.ndarray, args: argparse.Namespace) -> None:
    start = time.perf_counter()
    local = make().fit(rows)
    print(f"in memory: {time.perf_counter() - start:.3g} s; recall {local.neighbor_recall_:.4f}")
    if not args.file:
        print(f"rare rows among their own: {rare_rows_together(local.embedding_):.2f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("method", choices=["TSNE", "UMAP"])
    parser.add_argument("--shape", type=int, nargs=2, default=[1_000_000, 50], help="to generate")
    parser.add_argument("--file", type=Path, help="a float32 .npy file, in place of generated rows")
    parser.add_argument("--worker-gb", type=float, default=4, help="each worker's memory limit")
    parser.add_argument("--chunk-size", default="128MiB", help="Dask's array.chunk-size")
    parser.add_argument("--in-memory", action="store_true", help="also fit the computed array")
    parser.add_argument("--repeats", type=int, default=1, help="how often each fit is run")
    args = parser.parse_args()
    dask.config.set({"array.chunk-size": args.chunk_size})
    X, make = lazy_table(args), getattr(fastembed, args.method)
    for _ in range(args.repeats):
        fit_on_cluster(make, X, args)
    for _ in range(args.repeats if args.in_memory else 0):
        fit_in_memory(make, X.compute(), args)


if __name__ == "__main__":
    main()
