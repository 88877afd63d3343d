"""Fit PCA to an array several times larger than the memory of a local Dask cluster."""

import argparse
import time

import dask.array as da
import numpy as np
import psutil
from distributed import Client, LocalCluster

from fastembed import PCA

WORKERS = 2
COLUMNS = 200
CHUNK_ROWS = 20_000


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--worker-gb", type=float, default=0.6, help="each worker's memory limit")
    parser.add_argument("--factor", type=float, default=4, help="array size over all the limits")
    args = parser.parse_args()
    limit = int(args.worker_gb * 1e9)
    rows = int(np.ceil(args.factor * WORKERS * limit / (8 * COLUMNS)))
    # Independent uniform columns, so the true variances are known.
    widths = 0.9 ** np.arange(COLUMNS)
    X = da.random.default_rng(0).random((rows, COLUMNS), chunks=(CHUNK_ROWS, -1)) * widths

    cluster = LocalCluster(
        n_workers=WORKERS,
        threads_per_worker=1,
        memory_limit=limit,
        host="127.0.0.1",
        dashboard_address="127.0.0.1:0",
    )
    with cluster, Client(cluster) as client:
        processes = client.run(lambda: psutil.Process().pid)
        PCA(10).fit(X[: 4 * CHUNK_ROWS])  # The workers import the package.
        start = time.perf_counter()
        X.sum().compute()
        reading = time.perf_counter() - start
        pca = PCA(10).fit(X)
        fitting = time.perf_counter() - start - reading
        peak = client.run(lambda dask_worker: max(dask_worker.monitor.quantities["memory"]))
        restarted = client.run(lambda: psutil.Process().pid) != processes

    error = np.abs(pca.explained_variance_ / (widths[:10] ** 2 / 12) - 1).max()
    print(f"array: {rows:,} x {COLUMNS}, {X.nbytes / 1e9:.1f} GB")
    print(f"workers: {WORKERS} x {args.worker_gb} GB, peak {max(peak.values()) / 1e9:.2f} GB each")
    print(f"restarted for lack of memory: {restarted}")
    print(f"fit: {fitting:.1f} s; making and summing the array: {reading:.1f} s")
    print(f"variances are within {error:.1e} of the truth; sampling gives about {rows**-0.5:.1e}")


if __name__ == "__main__":
    main()
