"""Stress MDS beside scikit-learn, both from a classical start, and its memory on large inputs."""

from functools import partial
from typing import Any

import numpy as np
from scipy.spatial.distance import pdist, squareform

from datasets import Store
from workload import LANDMARKS, OURS, THREADS, Job, Workload

# The large maps are scored on this many rows.
SAMPLE = 5_000


def ours(X: Any, **options: Any) -> Job:
    from fastembed import MDS

    model = MDS(n_jobs=THREADS, **options)
    return Job(partial(model.fit_transform, X), lambda: model.timings_)


def scikit_learn(D: Any, **options: Any) -> Job:
    from sklearn.manifold import MDS

    model = MDS(metric="precomputed", init="classical_mds", **options)
    return Job(partial(model.fit_transform, D))


def stress1(d: np.ndarray, disparities: np.ndarray) -> float:
    return float(np.sqrt(1 - (d @ disparities) ** 2 / (d @ d) / (disparities @ disparities)))


def score_ratio(store: Store, name: str, embedding: np.ndarray) -> dict[str, float]:
    delta, d = squareform(store[name]), pdist(embedding)
    return {"Stress": float(((d - delta) ** 2).sum()), "Stress-1": stress1(d, delta)}


def score_ordinal(store: Store, name: str, embedding: np.ndarray) -> dict[str, float]:
    from sklearn.isotonic import isotonic_regression

    d = pdist(embedding)
    d = d[np.lexsort((d, squareform(store[name])))]
    return {"Stress-1": stress1(d, isotonic_regression(d))}


def score_sample(rows: str, store: Store, _: str, embedding: np.ndarray) -> dict[str, float]:
    chosen = np.random.default_rng(0).choice(len(embedding), SAMPLE, replace=False)
    return {"Stress-1": stress1(pdist(embedding[chosen]), pdist(store[rows][chosen]))}


def score_all_pairs(store: Store, name: str, embedding: np.ndarray) -> dict[str, float]:
    return {"Stress": float(((pdist(embedding) - pdist(store[name])) ** 2).sum())}


def beside_scikit_learn(**options: Any) -> dict[str, Any]:
    return {
        OURS: partial(ours, metric="precomputed", **options),
        "scikit-learn": partial(scikit_learn, **options),
    }


WORKLOADS = {
    "mds": Workload("distances-3k", beside_scikit_learn(), score_ratio),
    "nmds": Workload("distances-1k", beside_scikit_learn(metric_mds=False), score_ordinal),
    "mds-landmarks": Workload(
        "fashion-5k",
        {OURS: ours} | {f"{OURS} {count}": partial(ours, n_landmarks=count) for count in LANDMARKS},
        score_all_pairs,
    ),
    "mds-20k": Workload(
        "condensed-20k",
        {OURS: partial(ours, metric="precomputed")},
        partial(score_sample, "fashion"),
    ),
    "mds-1m": Workload(
        "fashion-1m", {OURS: partial(ours, n_landmarks=1000)}, partial(score_sample, "fashion-1m")
    ),
}
