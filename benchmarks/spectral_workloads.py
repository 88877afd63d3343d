"""PCA, kernel PCA, classical MDS and distances beside their peers."""

from collections.abc import Callable
from functools import partial
from importlib import import_module
from typing import Any

import numpy as np
import scipy.sparse
import scipy.sparse.linalg

from datasets import Store
from workload import LANDMARKS, OURS, Job, Workload


def fit_transform(path: str, *arguments: Any, **options: Any) -> Callable[[Any], Job]:
    module, _, name = path.rpartition(".")
    return lambda X: Job(
        partial(getattr(import_module(module), name)(*arguments, **options).fit_transform, X)
    )


def scikit_bio(method: str) -> Callable[[Any], Job]:
    def prepare(D: Any) -> Job:
        from skbio import DistanceMatrix
        from skbio.stats.ordination import pcoa

        matrix = DistanceMatrix(D)
        return Job(lambda: pcoa(matrix, method, dimensions=2, seed=0).samples)

    return prepare


def our_bray_curtis(X: Any) -> Job:
    from fastembed import pairwise_distances

    return Job(partial(pairwise_distances, X, metric="braycurtis"))


def scipy_bray_curtis(X: Any) -> Job:
    from scipy.spatial.distance import pdist

    return Job(partial(pdist, X, "braycurtis"))


def covariance_product(X: Any) -> tuple[int, Callable[[np.ndarray], np.ndarray]]:
    X = X.astype("f8")
    mean = np.asarray(X.mean(0)).ravel()
    return X.shape[1], lambda v: X.T @ (X @ v) - X.shape[0] * mean * (mean @ v)


def centered_product(K: np.ndarray) -> tuple[int, Callable[[np.ndarray], np.ndarray]]:
    return len(K), lambda v: (product := K @ (v - v.mean())) - product.mean()


def rbf(X: np.ndarray) -> np.ndarray:
    from sklearn.metrics.pairwise import rbf_kernel

    return rbf_kernel(X, gamma=0.01)


def eigenvalue_error(
    product_of: Callable[[Any], Any], store: Store, name: str, scores: np.ndarray
) -> dict[str, float]:
    """Each axis's sum of squares is an eigenvalue. ARPACK in double gives the true ones."""

    def solve() -> np.ndarray:
        size, product = product_of(store[name])
        operator = scipy.sparse.linalg.LinearOperator((size, size), product, dtype="f8")
        return scipy.sparse.linalg.eigsh(operator, scores.shape[1], which="LA")[0][::-1]

    true = store.cached(f"{name}-eigenvalues", solve)
    return {"error": float(np.abs((scores.astype("f8") ** 2).sum(0) - true).max() / true[0])}


def distance_error(store: Store, _: str, distances: np.ndarray) -> dict[str, float]:
    from scipy.spatial.distance import squareform

    square = distances if distances.ndim == 2 else squareform(distances)
    return {"error": float(np.abs(square - store["braycurtis-5k"]).max())}


def landmark_error(
    full: Callable[[Any], Job], store: Store, name: str, scores: np.ndarray
) -> dict[str, float]:
    """The distance to the full method's map after the best rotation, relative to its size."""
    from scipy.spatial import procrustes

    exact = store.cached(f"{name}-full-map", lambda: full(store[name]).call())
    return {"error": float(np.sqrt(procrustes(exact, scores)[2]))}


def no_score(*_: Any) -> dict[str, float]:
    return {}


def pca_workload(data: str, **peers: Callable[[Any], Job]) -> Workload:
    libraries = {OURS: fit_transform("fastembed.PCA", 50), "scikit-learn": SCIKIT_PCA(), **peers}
    return Workload(data, libraries, partial(eigenvalue_error, covariance_product))


SCIKIT_PCA = partial(fit_transform, "sklearn.decomposition.PCA", 50, random_state=0)
RBF = {"kernel": "rbf", "gamma": 0.01}
OUR_KERNEL_PCA = partial(fit_transform, "fastembed.KernelPCA", 10, **RBF)
SCIKIT_KERNEL_PCA = partial(fit_transform, "sklearn.decomposition.KernelPCA", 10, **RBF)
OUR_PCOA = partial(fit_transform, "fastembed.ClassicalMDS", metric="precomputed")
SCIKIT_PCOA = fit_transform("sklearn.manifold.ClassicalMDS", metric="precomputed")

WORKLOADS = {
    "pca-tall": pca_workload(
        "pixels", **{"scikit-learn-intelex": fit_transform("sklearnex.decomposition.PCA", 50)}
    ),
    "pca-wide": pca_workload(
        "pixels-wide", **{"scikit-learn arpack": SCIKIT_PCA(svd_solver="arpack")}
    ),
    "pca-sparse": pca_workload("tfidf"),
    "kernel-pca": Workload(
        "fashion-10k-double",
        {OURS: OUR_KERNEL_PCA(), "scikit-learn arpack": SCIKIT_KERNEL_PCA(eigen_solver="arpack")},
        partial(eigenvalue_error, lambda X: centered_product(rbf(X))),
    ),
    "braycurtis": Workload(
        "pixels-5k", {OURS: our_bray_curtis, "scipy": scipy_bray_curtis}, distance_error
    ),
    "pcoa": Workload(
        "braycurtis-5k",
        {
            OURS: OUR_PCOA(),
            "scikit-bio fsvd": scikit_bio("fsvd"),
            "scikit-bio eigh": scikit_bio("eigh"),
            "scikit-learn": SCIKIT_PCOA,
        },
        partial(eigenvalue_error, lambda D: centered_product(-0.5 * D**2)),
        slow={"scikit-bio eigh", "scikit-learn"},
    ),
    "pcoa-corrected": Workload(
        "braycurtis-5k",
        {f"{OURS} {name}": OUR_PCOA(correction=name) for name in ("lingoes", "cailliez")},
        no_score,
    ),
    "landmark-mds": Workload(
        "braycurtis-5k",
        {f"{OURS} {count}": OUR_PCOA(n_landmarks=count) for count in LANDMARKS},
        partial(landmark_error, SCIKIT_PCOA),
    ),
    "nystrom": Workload(
        "fashion-5k",
        {f"{OURS} {count}": OUR_KERNEL_PCA(n_landmarks=count) for count in LANDMARKS},
        partial(landmark_error, SCIKIT_KERNEL_PCA(eigen_solver="arpack")),
    ),
    "landmarks-1m": Workload(
        "fashion-1m",
        {
            f"{OURS} ClassicalMDS": fit_transform("fastembed.ClassicalMDS", n_landmarks=1000),
            f"{OURS} KernelPCA": OUR_KERNEL_PCA(n_landmarks=1000),
        },
        no_score,
    ),
}
