"""The rows of the wide benchmark that call the Python library."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import scipy.sparse.linalg
import scipy.spatial
import sklearn.decomposition
import sklearn.manifold
import sklearn.metrics
import sklearn.neighbors

import fastembed as fe
from datasets import Store, square_distances
from wide_inputs import counts, distances, measurements, mixed_table
from workload import THREADS

Call = Callable[[], Any]
#: Beside a peer, a job should take half the time.
TWICE = 2


@dataclass
class Row:
    name: str
    peer: str
    #: Builds the input, and returns our call and the peer's.
    prepare: Callable[[], tuple[Call, Call]]
    #: How many times as fast as the peer it should be.
    aim: float = TWICE


def on(make: Call, ours: Callable[[Any], Any], theirs: Callable[[Any], Any]) -> Any:
    """Both sides take the same input."""

    def prepare() -> tuple[Call, Call]:
        X = make()
        return partial(ours, X), partial(theirs, X)

    return prepare


def namesake(name: str) -> Any:
    modules = sklearn.decomposition, sklearn.manifold, sklearn.neighbors
    return next(vars(module)[name] for module in modules if name in vars(module))


def estimator(label: str, name: str, make: Call, peer_options: Any = (), **options: Any) -> Row:
    ours, theirs = getattr(fe, name)(**options), namesake(name)(**options | dict(peer_options))
    return Row(
        f"{name}, {label}", "scikit-learn", on(make, ours.fit_transform, theirs.fit_transform)
    )


def placing(name: str, X: np.ndarray, rows: int, **options: Any) -> Row:
    def prepare() -> tuple[Call, Call]:
        ours, theirs = getattr(fe, name)(**options).fit(X), namesake(name)(**options).fit(X)
        return partial(ours.transform, X[:rows] + 0.1), partial(theirs.transform, X[:rows] + 0.1)

    return Row(f"{name}.transform, {rows:,} × {X.shape[1]:,}", "scikit-learn", prepare)


def batches(model: Any, X: np.ndarray) -> None:
    fresh = sklearn.clone(model)
    for batch in np.split(X, 3):
        fresh.partial_fit(batch)


def spectral_rows(store: Store) -> Iterator[Row]:
    for rows, columns, count in [(150, 4, 2), (5000, 60, 10), (400_000, 30, 5), (300, 20_000, 10)]:
        make = partial(measurements, rows, columns)
        yield estimator(f"{rows:,} × {columns:,}", "PCA", make, n_components=count)
    yield estimator("every axis of 2,000 × 2,000", "PCA", partial(measurements, 2000, 2000))
    for dtype in ("u1", "f8"):
        make = partial(lambda dtype: (store["pixels"] * 255).round().astype(dtype), dtype)
        yield estimator(f"pixels as {np.dtype(dtype)}", "PCA", make, n_components=50)
    yield placing("PCA", measurements(50_000, 200), 50_000, n_components=20)
    for rows, columns in [(300, 8000), (3000, 1000), (60_000, 50)]:
        sides = (
            partial(batches, kind(10)) for kind in (fe.IncrementalPCA, namesake("IncrementalPCA"))
        )
        name = f"IncrementalPCA, 3 batches of {rows // 3:,} × {columns:,}"
        yield Row(name, "scikit-learn", on(partial(measurements, rows, columns), *sides))
    rbf, arpack = {"kernel": "rbf", "gamma": 1e-3}, {"eigen_solver": "arpack"}
    for rows in (200, 4000):
        make = partial(measurements, rows, 30)
        yield estimator(f"RBF, {rows:,} rows", "KernelPCA", make, arpack, n_components=5, **rbf)
    yield estimator("RBF, every axis of 2,000", "KernelPCA", partial(measurements, 2000, 30), **rbf)
    yield placing("KernelPCA", measurements(4000, 30), 4000, n_components=5, **rbf)
    for points, count in [(100, 2), (1500, 2), (1500, 1500)]:
        options = {"n_components": count, "metric": "precomputed"}
        label = f"{count:,} axes of {points:,} points"
        yield estimator(label, "ClassicalMDS", partial(distances, points), **options)
    for name, model, rows in [
        ("KernelPCA, linear", fe.KernelPCA(2), 4000),
        ("ClassicalMDS, Euclidean", fe.ClassicalMDS(), 10_000),
    ]:
        sides = on(partial(measurements, rows, 50), model.fit_transform, fe.PCA(2).fit_transform)
        yield Row(f"{name}, {rows:,} rows", "our PCA", sides, 1 / 2)

    def gram() -> np.ndarray:
        return measurements(2000, 2000) @ measurements(2000, 2000).T

    yield Row("factor_gram, 2,000", "NumPy", on(gram, fe.factor_gram, np.linalg.eigh))
    top = partial(fe.top_eigenpairs, k=10), partial(scipy.sparse.linalg.eigsh, k=10, which="LA")
    yield Row("top_eigenpairs, 10 of 2,000", "ARPACK", on(gram, *top))


def stress_rows(store: Store) -> Iterator[Row]:
    given = {"metric": "precomputed", "init": "classical_mds"}
    for points in (40, 600):
        make = partial(distances, points)
        yield estimator(f"{points} points", "MDS", make, **given)
        yield estimator(f"ordinal, {points} points", "MDS", make, metric_mds=False, **given)
    plain, weights = fe.MDS(**given).fit, 1 / (1 + np.add.outer(*[np.arange(3000) % 7] * 2))
    for label, fit in [
        ("interval", fe.MDS(level="interval", **given).fit),
        ("weighted", partial(plain, weights=weights)),
        ("5 axes", fe.MDS(5, **given).fit),
    ]:
        sides = on(lambda: store["distances-3k"], fit, plain)
        yield Row(f"MDS, {label}, 3,000 points", "our ratio fit", sides, 1 / 4)


def distance_rows(store: Store) -> Iterator[Row]:
    for metric, label, make in [
        ("euclidean", "3,000 × 40", partial(measurements, 3000, 40)),
        ("cosine", "4,000 of pixels", lambda: store["pixels"][:4000]),
        ("manhattan", "2,000 of tfidf", lambda: store["tfidf"][:2000]),
        ("cosine", "4,000 of tfidf", lambda: store["tfidf"][:4000]),
        ("braycurtis", "2,000 × 300", partial(counts, 2000, 300)),
        ("jaccard", "2,000 of bits", lambda: store["bits"][:2000]),
        ("mahalanobis", "1,000 × 20", partial(measurements, 1000, 20)),
    ]:
        sides = (
            partial(module.pairwise_distances, metric=metric) for module in (fe, sklearn.metrics)
        )
        yield Row(f"Distances, {metric}, {label}", "scikit-learn", on(make, *sides))
    scores = (
        partial(lambda score, X: [score(X, X[:, :2])], score)
        for score in (fe.quality.trustworthiness, sklearn.manifold.trustworthiness)
    )
    yield Row(
        "trustworthiness, 3,000 rows", "scikit-learn", on(partial(measurements, 3000, 40), *scores)
    )
    maps = (
        partial(lambda align, X: align(X[:, :3], X[:, 3:]), align)
        for align in (fe.quality.procrustes, scipy.spatial.procrustes)
    )
    yield Row("procrustes, 500,000 × 3", "SciPy", on(partial(measurements, 500_000, 6), *maps))


def descent_search(metric: str, k: int, X: np.ndarray, **options: Any) -> Any:
    from rinnd import RINND

    return RINND(
        X, metric, k + 1, graph_only=True, random_state=0, n_jobs=THREADS, **options
    ).neighbor_graph


def small_world_search(k: int, X: np.ndarray) -> Any:
    """faiss's fastest index on `minilm`. Its recall stays below ours."""
    import faiss

    faiss.omp_set_num_threads(THREADS)
    index = faiss.IndexHNSWFlat(X.shape[1], 16, faiss.METRIC_INNER_PRODUCT)
    index.hnsw.efSearch = max(48, k + 1)
    index.add(X)
    return index.search(X, k + 1)


def top_products(k: int, X: Any) -> Any:
    from sparse_dot_topn import sp_matmul_topn

    return sp_matmul_topn(X, X.T.tocsr(), k + 1, sort=True, n_threads=THREADS)


def neighbor_rows(store: Store) -> Iterator[Row]:
    def ours(metric: str, k: int) -> Callable[[Any], Any]:
        return partial(fe.nearest_neighbors, k=k, metric=metric)

    for metric in ("euclidean", "manhattan"):
        sides = on(lambda: store["fashion"], ours(metric, 15), partial(descent_search, metric, 15))
        yield Row(f"15 neighbours, {metric}, fashion", "rinnd", sides)
    for k in (15, 90):
        sides = on(lambda: store["tfidf"][:100_000], ours("cosine", k), partial(top_products, k))
        yield Row(f"{k} neighbours, cosine, 100,000 of tfidf", "sparse_dot_topn", sides)
        for peer, search in [
            ("faiss, HNSW", partial(small_world_search, k)),
            ("rinnd", partial(descent_search, "cosine", k)),
        ]:
            sides = on(lambda: store["minilm"], ours("cosine", k), search)
            yield Row(f"{k} neighbours, cosine, minilm", peer, sides)
    for rows, columns in [(500, 10), (40_000, 3), (20_000, 100)]:
        make, label = partial(measurements, rows, columns), f"{rows:,} × {columns}"
        yield estimator(label, "KNeighborsTransformer", make, n_neighbors=15, n_jobs=THREADS)


def tsne_rows(store: Store) -> Iterator[Row]:
    def beside(label: str, make: Call, rows: int, aim: float = 1 / 3, **options: Any) -> Row:
        def prepare() -> tuple[Call, Call]:
            usual = partial(
                fe.TSNE().fit, store["fashion" if rows <= 70_000 else "fashion-700k"][:rows]
            )
            return partial(fe.TSNE(**options).fit, make()), usual

        return Row(f"TSNE, {label}", f"our Euclidean, {rows:,} rows", prepare, aim)

    for metric in ("cosine", "manhattan", "chebyshev", "braycurtis", "canberra"):
        make = (
            (lambda: abs(store["fashion"])) if metric == "braycurtis" else lambda: store["fashion"]
        )
        yield beside(f"{metric}, fashion", make, 70_000, metric=metric)
    yield beside(
        "minkowski, fashion",
        lambda: store["fashion"],
        70_000,
        metric="minkowski",
        metric_params={"p": 3},
    )
    for metric in ("jaccard", "hamming"):
        yield beside(
            f"{metric}, 30,000 of bits", lambda: store["bits"][:30_000], 30_000, metric=metric
        )
    for rows in (5000, 100_000):
        make = partial(lambda rows: store["tfidf"][:rows], rows)
        yield beside(f"cosine, {rows:,} of tfidf", make, rows, metric="cosine")
    yield beside("gower, 50,000 rows", partial(mixed_table, 50_000), 50_000, metric="gower")
    for metric in ("euclidean", "manhattan"):
        fit = fe.TSNE(metric=metric).fit
        sides = on(lambda: store["fashion-700k"], fit, partial(lambda fit, X: fit(X[:70_000]), fit))
        yield Row(f"TSNE, {metric}, 700,000 rows", "a tenth of them", sides, 1 / 15)
    for rows in (150, 2000):
        yield estimator(
            f"{rows:,} × 40", "TSNE", partial(measurements, rows, 40), {"max_iter": 750}
        )
    yield estimator(
        "precomputed, 1,500 points",
        "TSNE",
        lambda: square_distances(measurements(1500, 40)),
        {"max_iter": 750},
        metric="precomputed",
        init="random",
    )


def library_rows(store: Store) -> Iterator[Row]:
    for rows in (spectral_rows, stress_rows, distance_rows, neighbor_rows, tsne_rows):
        yield from rows(store)
