"""The searches for metrics that are not Euclidean, for sparse rows and among ties."""

import numpy as np
import pytest
import scipy.sparse
from scipy.spatial.distance import cdist

from fastembed import TSNE, KNeighborsTransformer, nearest_neighbors, pairwise_distances
from helpers import clusters, gaussian

N = 6000
COUNTS = np.random.default_rng(0).poisson(np.exp(clusters(N, 10) / 4)).astype(float)
BITS = clusters(N, 10) @ gaussian(20, 300, seed=1) > 6
LARGE = {
    "cityblock": clusters(N, 10).astype("f4"),
    "chebyshev": clusters(N, 10) * 1e-150,
    "minkowski": clusters(N, 10),
    "sqeuclidean": clusters(N, 10),
    "braycurtis": COUNTS,
    "canberra": COUNTS + 1,
    "jaccard": BITS,
    "hamming": COUNTS,
}


def assert_recall(true, indices, distances, least):
    """`true` has a row of all distances for each list."""
    listed = np.take_along_axis(true, indices, 1)
    np.testing.assert_allclose(distances, listed, rtol=1e-5, atol=1e-6 * listed.max())
    assert all(len(set(row)) == len(row) for row in indices)
    radii = np.sort(true, 1)[:, [indices.shape[1] - 1]]
    assert (listed <= radii * (1 + 1e-5)).mean() >= least


@pytest.mark.parametrize("metric", LARGE)
def test_large_searches_reach_their_recall(metric):
    X, params = LARGE[metric], {"p": 3} if metric == "minkowski" else {}
    model = KNeighborsTransformer(n_neighbors=20, metric=metric, metric_params=params).fit(X[200:])
    unit = 1e-150 if metric == "chebyshev" else 1
    true = cdist(X[:500] / unit, X[200:] / unit, metric, **params)
    distances, indices = model.kneighbors(X[:200])
    assert_recall(true[:200], indices, distances / unit, 0.985)
    assert (model.kneighbors(X[7:8])[1] == indices[7]).all()
    np.fill_diagonal(true[200:], np.inf)
    distances, indices = model.kneighbors()
    assert_recall(true[200:], indices[:300], distances[:300] / unit, 0.985)


@pytest.mark.parametrize("outlier", [0, 1e12])
@pytest.mark.parametrize(
    ("metric", "params"),
    [("cityblock", {}), ("canberra", {}), ("minkowski", {"p": 0.5}), ("minkowski", {"p": 7.5})],
)
def test_rough_distances_lose_no_tight_group_or_far_query(metric, params, outlier):
    X = clusters(4400, 10) + 1
    X[1:20] = X[0] + 1e-9 * X[1:20]
    X[-1, 0] += outlier
    model = KNeighborsTransformer(n_neighbors=10, metric=metric, metric_params=params).fit(X)
    queries = np.vstack([X[:20], 1e3 * X[20:30], X[30:80] + 0.1])
    true = cdist(queries, X, metric, **params)
    distances, indices = model.kneighbors(queries)
    assert_recall(true[:20], indices[:20], distances[:20], 1)
    assert_recall(true[20:30], indices[20:30], distances[20:30], 1)
    assert_recall(true[30:], indices[30:], distances[30:], 0.985)


@pytest.mark.parametrize("size", [1e-9, 1e-3, 1e3])
def test_bray_curtis_finds_the_neighbours_of_rows_with_unusual_totals(size):
    X = np.exp(clusters(4400, 10) / 4)
    X[:12] *= size
    model = KNeighborsTransformer(n_neighbors=10, metric="braycurtis").fit(X)
    queries = np.vstack([X[:12], X[30:80] + 0.1])
    true = cdist(queries, X, "braycurtis")
    distances, indices = model.kneighbors(queries)
    assert_recall(true[:12], indices[:12], distances[:12], 1)
    assert_recall(true[12:], indices[12:], distances[12:], 0.985)


def test_wide_rows_of_little_structure_reach_their_recall():
    X = (gaussian(5000, 130) + 0.5 * gaussian(50, 130, seed=1).repeat(100, 0)).astype("f4")
    true = cdist(X[::20], X, "cosine")
    true[range(250), range(0, 5000, 20)] = np.inf
    indices, distances = nearest_neighbors(X, 15, "cosine")
    assert_recall(true, indices[::20], distances[::20], 0.985)


def test_a_mixed_table_reaches_its_recall():
    X = np.where(gaussian(N, 20, seed=2) > 1.7, np.nan, clusters(N, 10))
    scaled = X / (np.nanmax(X, 0) - np.nanmin(X, 0))
    true = np.array([np.nanmean(np.abs(scaled - row), 1) for row in scaled[:200]])
    np.fill_diagonal(true, np.inf)
    indices, distances = nearest_neighbors(X, 20, "gower")
    assert_recall(true, indices[:200], distances[:200], 0.985)


@pytest.mark.parametrize("metric", ["euclidean", "manhattan", "chebyshev"])
def test_rare_groups_find_their_own(metric):
    X = clusters(N, 10)
    X[:60] = 0.3 * X[:60] + 8 * gaussian(12, 20, seed=3).repeat(5, 0)
    nearest = nearest_neighbors(X, 15, metric)[0][:60, :4]
    assert (nearest // 5 == np.arange(60)[:, None] // 5).all()


def test_results_do_not_depend_on_the_threads():
    one, three = (nearest_neighbors(COUNTS, 10, "braycurtis", n_jobs=jobs)[0] for jobs in (1, 3))
    assert (one == three).all()


@pytest.mark.parametrize("dtype", ["f4", "f8"])
@pytest.mark.parametrize(
    "metric",
    [
        "euclidean",
        "sqeuclidean",
        "cosine",
        "cityblock",
        "braycurtis",
        "jaccard",
        "hamming",
        "canberra",
    ],
)
def test_sparse_rows_are_searched_exactly(metric, dtype):
    X = gaussian(400, 900) * (gaussian(400, 900, seed=1) > 2.4)
    X[:20] = X[20:40] * (1 + 1e-4 * gaussian(20, 900, seed=2))
    X = (np.abs(X) if metric == "braycurtis" else X).astype(dtype)
    X = X[X.any(axis=1)]
    oracle = X != 0 if metric == "jaccard" else X.astype(float)
    true, sparse = cdist(oracle, oracle, metric), scipy.sparse.csr_matrix(X)
    np.testing.assert_allclose(pairwise_distances(sparse, metric=metric), true, 1e-5, 1e-12)
    distances, indices = KNeighborsTransformer(metric=metric).fit(sparse).kneighbors(X[:50], 40)
    assert_recall(true[:50], indices, distances, 1)
    np.fill_diagonal(true, np.inf)
    indices, distances = nearest_neighbors(sparse, 40, metric)
    assert_recall(true, indices, distances, 1)
    np.testing.assert_allclose(distances[:20, 0], true[:20].min(1), 1e-3, 1e-15)


ALL_TIED = {
    "dense": ("euclidean", np.eye(600)),
    "exhaustive": ("manhattan", np.eye(600)),
    "sparse": ("cosine", scipy.sparse.identity(600, format="csr")),
    "given": ("precomputed", 1 - np.eye(600)),
}


@pytest.mark.parametrize("name", ALL_TIED)
def test_ties_make_neither_hubs_nor_chains(name):
    metric, X = ALL_TIED[name]
    indices = nearest_neighbors(X, 30, metric)[0]
    assert np.bincount(indices.ravel()).max() < 60
    assert np.median(abs(indices - np.arange(600)[:, None])) > 140
    Y = TSNE(metric=metric, perplexity=10).fit_transform(X)
    radii = np.linalg.norm(Y - Y.mean(0), axis=1)
    assert np.quantile(radii, 0.05) < 0.5 * np.median(radii)


@pytest.mark.parametrize("metric", ["euclidean", "cityblock", "braycurtis"])
@pytest.mark.parametrize("k", [4, 14])
def test_a_curve_is_not_cut_at_the_borders_of_cells(metric, k):
    """Along an evenly sampled curve, a row's nearest are the rows before and after it."""
    angles = np.linspace(0, 2, N)
    X = 2 + np.sin(angles[:, None] + np.arange(10) * np.pi / 10)
    model = KNeighborsTransformer(n_neighbors=k, metric=metric).fit(X)
    rows = np.arange(k, N - k)
    steps = np.sort(model.kneighbors()[1][rows] - rows[:, None])
    assert (steps == np.r_[-k // 2 : 0, 1 : k // 2 + 1]).all()
    between = (X[rows] + X[rows + 1]) / 2
    steps = np.sort(model.kneighbors(between)[1] - rows[:, None])
    assert (steps == np.arange(1 - k // 2, k // 2 + 1)).all()


@pytest.mark.parametrize("metric", ["euclidean", "cityblock", "hamming", "cosine"])
def test_sparse_rows_that_share_nothing_make_no_hubs(metric):
    n, rng = 1000, np.random.default_rng(0)
    values = rng.random((n, 3)) + 0.1
    values /= np.linalg.norm(values, 1 if metric == "cityblock" else 2, 1, keepdims=True)
    X = scipy.sparse.csr_matrix((values.ravel(), np.arange(3 * n), 3 * np.arange(n + 1)))
    indices, distances = nearest_neighbors(X, 10, metric)
    apart = {"euclidean": 2**0.5, "cityblock": 2, "hamming": 2 / n, "cosine": 1}[metric]
    np.testing.assert_allclose(distances, apart)
    assert np.bincount(indices.ravel()).max() < 40


def test_the_transformer_reads_directed_distances_row_by_row():
    D = np.random.default_rng(0).random((40, 40)) * (1 - np.eye(40))
    model = KNeighborsTransformer(n_neighbors=4, metric="precomputed").fit(D)
    assert (model.kneighbors()[1] == D.argsort(1)[:, 1:5]).all()
    assert (model.transform(D).indices.reshape(40, 5) == D.argsort(1)[:, :5]).all()


@pytest.mark.parametrize("metric", ["euclidean", "cityblock"])
def test_rare_groups_beside_diffuse_ones_find_their_own_members(metric):
    rng = np.random.default_rng(5)
    labels = np.r_[np.repeat(np.arange(6, 26), 8), rng.integers(6, size=5000)]
    spreads = np.where(np.isin(labels, [4, 5]), 2, 0.3)[:, None]
    X = 2 * rng.normal(size=(26, 30))[labels] + spreads * rng.normal(size=(len(labels), 30))
    indices = nearest_neighbors(X.astype("f4"), 5, metric)[0]
    assert (labels[indices[:160]] == labels[:160, None]).all()


@pytest.mark.parametrize("signed", ["none", "fitted", "new"])
@pytest.mark.parametrize("binary", [False, True])
def test_words_of_very_unequal_frequency(binary, signed):
    random = np.random.default_rng(0)
    X = (random.random((900, 400)) < 0.5 / np.arange(1, 401)) * 1.0
    X = X if binary else X * random.random(X.shape)
    X = X[X.any(axis=1)]
    fitted, new = X[:600], X[600:]
    for rows in {"none": [], "fitted": [fitted], "new": [new]}[signed]:
        rows *= random.choice([-1, 1], rows.shape)
    model = KNeighborsTransformer(n_neighbors=5, metric="cosine").fit(
        scipy.sparse.csr_matrix(fitted)
    )
    distances, indices = model.kneighbors(scipy.sparse.csr_matrix(new))
    exact = cdist(new, fitted, "cosine")
    np.testing.assert_allclose(distances, np.sort(exact, axis=1)[:, :5], atol=1e-12)
    np.testing.assert_allclose(distances, np.take_along_axis(exact, indices, 1), atol=1e-12)
