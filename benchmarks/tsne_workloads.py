"""t-SNE beside its peers, which run their usual 750 steps."""

from functools import partial
from typing import Any

import numpy as np

from datasets import Store
from workload import OURS, THREADS, Job, Workload


def ours(X: Any, **options: Any) -> Job:
    from fastembed import TSNE

    model = TSNE(n_jobs=THREADS, **options)
    return Job(partial(model.fit_transform, X), lambda: model.timings_)


def manifolds(X: Any) -> Job:
    from manifolds_rs import TSNE

    return Job(partial(TSNE(n_epochs=750, approx="fft_3k", ann="ivf").fit_transform, X))


def h2pack(X: Any, n_components: int = 2) -> Job:
    from tsne_h2pack import TSNE

    model = partial(TSNE, n_components=n_components, max_iter=750, n_jobs=THREADS)
    model(max_iter=250).fit_transform(X[:12_000])  # Its neighbour search compiles on first use.
    return Job(partial(model().fit_transform, X))


def intelex(X: Any) -> Job:
    from sklearnex.manifold import TSNE

    return Job(partial(TSNE(max_iter=750).fit_transform, X))


def open_tsne(X: Any) -> Job:
    from openTSNE import TSNE

    return Job(partial(TSNE(n_jobs=THREADS, random_state=0).fit, X))


def scikit_learn(X: Any) -> Job:
    from sklearn.manifold import TSNE

    return Job(partial(TSNE(max_iter=750, n_jobs=THREADS, random_state=0).fit_transform, X))


def score(store: Store, name: str, embedding: np.ndarray) -> dict[str, float]:
    from map_scores import score_map

    return score_map(store, name, embedding)


LIBRARIES = {
    OURS: ours,
    "manifolds-rs": manifolds,
    "tsne-h2pack": h2pack,
    "scikit-learn-intelex": intelex,
    "openTSNE": open_tsne,
    "scikit-learn": scikit_learn,
}

WORKLOADS = {
    name: Workload(name, LIBRARIES, score, slow={"openTSNE", "scikit-learn"})
    for name in ("fashion", "fashion-10k", "wordnet", "digits")
}
