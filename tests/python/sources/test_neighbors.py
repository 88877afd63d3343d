import numpy as np
import pytest
from scipy.spatial.distance import cdist

from fastembed import calibrate_perplexity, nearest_neighbors
from helpers import clusters, distances_of, gaussian, padded_sparse, perplexity_of


def true_distances(X, k, rows=None, metric="euclidean"):
    rows = np.arange(len(X)) if rows is None else rows
    D = cdist(X[rows].astype(float), X.astype(float), metric)
    D[np.arange(len(rows)), rows] = np.inf
    return D, np.sort(D, 1)[:, :k]


@pytest.mark.parametrize("dtype", ["f4", "f8"])
@pytest.mark.parametrize(
    "metric", ["euclidean", "cosine", "correlation", "cityblock", "seuclidean"]
)
@pytest.mark.parametrize(("n", "d", "k"), [(2, 3, 1), (40, 70, 39), (900, 11, 25), (700, 5, 600)])
def test_small_searches_are_exact(n, d, k, metric, dtype):
    X = gaussian(n, d).astype(dtype)
    D, expected = true_distances(X, k, metric=metric)
    if metric == "seuclidean":
        expected = np.sort(distances_of(X, metric), 1)[:, 1 : k + 1]
        D = distances_of(X, metric)
    indices, distances = nearest_neighbors(X, k, metric)
    tolerance = {"rtol": 1e-5, "atol": 1e-6} if dtype == "f4" else {"rtol": 1e-12, "atol": 1e-14}
    np.testing.assert_allclose(distances, expected, **tolerance)
    np.testing.assert_allclose(np.take_along_axis(D, indices, 1), expected, **tolerance)
    assert all(len(set(row)) == k for row in indices)


HARD = {
    "offset": gaussian(1500, 8) + 1e9,
    "tiny": gaussian(1500, 8) * 1e-170,
    "far point": np.vstack([gaussian(1500, 8), np.full(8, 1e12)]).astype("f4"),
    "far clusters": gaussian(1500, 8) + 1e7 * gaussian(30, 8, seed=1).repeat(50, 0),
    "tight clusters": 1e-9 * gaussian(1500, 8) + gaussian(100, 8, seed=1).repeat(15, 0),
    "duplicates": gaussian(3, 8).repeat(500, 0),
    "ties": np.round(gaussian(1500, 3)),
}


@pytest.mark.parametrize("name", HARD)
def test_rounding_never_decides_a_neighbor(name):
    X = HARD[name]
    unit = np.abs(X).max() if name == "tiny" else 1
    indices, distances = nearest_neighbors(X, 20)
    np.testing.assert_allclose(distances / unit, true_distances(X / unit, 20)[1], rtol=1e-6)
    assert (indices != np.arange(len(X))[:, None]).all()


LARGE = {
    "clusters": lambda: clusters(12_000, 10),
    "no structure": lambda: gaussian(9000, 60),
    "a line": lambda: gaussian(9000, 1),
    "hubs": lambda: gaussian(9000, 30) * np.exp(gaussian(9000, 1, seed=1)),
    "ties": lambda: np.round(gaussian(9000, 6)),
    "far point": lambda: np.vstack([np.full(20, 1e12), clusters(9000)]),
    "far halves": lambda: gaussian(9000, 10) + 1e8 * (np.arange(9000) % 2)[:, None],
}


@pytest.mark.parametrize("k", [5, 90])
@pytest.mark.parametrize("name", LARGE)
def test_large_searches_reach_their_recall(name, k):
    X = LARGE[name]()
    rows = np.arange(1, len(X), 6)
    radii = true_distances(X, k, rows)[1][:, -1:]
    assert (nearest_neighbors(X, k)[1][rows] <= radii * (1 + 1e-9)).mean() >= 0.99


def wide(kind):
    """The fewest rows and columns for which the search starts from a sketch of the rows."""
    X = gaussian(16_000, 384).astype("f4")
    if kind == "no structure":  # The sketch cannot reach the recall, and must give way.
        return X
    X /= np.arange(1, 385, dtype="f4")
    if kind == "far point":
        X[0] = 1e12
    return X + np.float32(1e3 * (kind == "offset"))


@pytest.mark.parametrize("kind", ["falling spectrum", "offset", "far point", "no structure"])
def test_wide_searches_reach_their_recall(kind):
    X, rows = wide(kind), np.arange(1, 16_000, 100)
    D, nearest = true_distances(X, 30, rows)
    indices, distances = (found[rows] for found in nearest_neighbors(X, 30))
    listed = np.take_along_axis(D, indices, 1)
    np.testing.assert_allclose(distances, listed, rtol=1e-5)
    assert all(len(set(row)) == 30 for row in indices)
    assert (listed <= nearest[:, -1:]).mean() >= 0.99


@pytest.mark.parametrize("metric", ["euclidean", "cityblock", "braycurtis"])
def test_rare_groups_of_ordinary_spread_keep_their_neighbours(metric):
    rng = np.random.default_rng(1)
    groups = np.r_[np.repeat(np.arange(10, 20), 20), rng.integers(10, size=7800)]
    X = rng.poisson(np.exp(rng.normal(size=(20, 60))[groups] + 0.4 * rng.normal(size=(8000, 60))))
    found = nearest_neighbors(X, 15, metric)[1][:200]
    last = np.sort(cdist(X[:200], X, metric))[:, [15]]
    assert np.mean(found <= last * (1 + 1e-9)) >= 0.975


def test_wide_rows_that_share_a_rare_trait_find_each_other():
    rng = np.random.default_rng(0)
    hidden = rng.normal(size=(16_000, 6)) * rng.lognormal(0, 0.4, (16_000, 1))
    hidden[:60] *= 0.6  # Among many rows, so that their distances are ordinary.
    X = 0.15 * hidden @ rng.normal(size=(6, 400)) + 0.2 * rng.normal(size=(16_000, 400))
    X[:60] += np.repeat(0.3 * rng.normal(size=(12, 400)), 5, axis=0)
    found = nearest_neighbors(X.astype("f4"), 15)[1][:60]
    last = true_distances(X, 15, np.arange(60))[1][:, -1:]
    assert np.mean(found <= last * (1 + 1e-5)) >= 0.975


def test_recall_of_one_is_exact():
    X, rows = clusters(6000), np.arange(0, 6000, 5)
    np.testing.assert_allclose(
        nearest_neighbors(X, 10, recall=1)[1][rows], true_distances(X, 10, rows)[1]
    )


def test_sparse_and_precomputed():
    X = gaussian(300, 200) * (gaussian(300, 200, seed=1) > 1.5)
    expected = true_distances(X, 7)[1]
    np.testing.assert_allclose(nearest_neighbors(padded_sparse(X), 7)[1], expected)
    np.testing.assert_allclose(nearest_neighbors(distances_of(X), 7, "precomputed")[1], expected)


def test_refuses_too_many_neighbors():
    with pytest.raises(ValueError, match="between 1 and 9"):
        nearest_neighbors(gaussian(10, 2), 10)


ROWS = {
    "usual": np.abs(gaussian(200, 90)),
    "offset": np.sqrt(1e5 + np.linspace(0, 10, 90))[None],
    "tiny": np.abs(gaussian(5, 90)) * 1e-170,
    "huge": np.abs(gaussian(5, 90)) * 1e160,
    "far point": np.r_[np.linspace(1, 2, 89), 1e12][None].astype("f4"),
    "many scales": np.logspace(-30, 30, 90)[None],
}


@pytest.mark.parametrize("perplexity", [1.5, 30, 88.5])
@pytest.mark.parametrize("name", ROWS)
def test_calibration(name, perplexity):
    distances = ROWS[name]
    p, sigmas = calibrate_perplexity(distances, perplexity)
    np.testing.assert_allclose(perplexity_of(p), perplexity, rtol=1e-6)
    z = (distances.astype(float) / sigmas[:, None]) ** 2 / 2
    formula = np.exp(z.min(1, keepdims=True) - z)
    np.testing.assert_allclose(p, formula / formula.sum(1, keepdims=True), atol=1e-5)


def test_ties_give_a_uniform_row():
    p, sigmas = calibrate_perplexity([[2, 1, 1, 1, 1, 3], [0] * 6], 3)
    assert p.tolist() == [[0, 0.25, 0.25, 0.25, 0.25, 0], [1 / 6] * 6]
    assert not sigmas.any()


@pytest.mark.parametrize("perplexity", [0.2, 4])
def test_perplexity_range(perplexity):
    with pytest.raises(ValueError, match="between 1 and 3"):
        calibrate_perplexity([[1, 2, 3]], perplexity)


@pytest.mark.parametrize("far", [1e20, 1e30, 9.97e36, 1e150])
def test_a_huge_value_leaves_the_other_rows_their_neighbors(far):
    X = np.random.default_rng(0).standard_normal((300, 4))
    expected = nearest_neighbors(X, 5)[0]
    assert (nearest_neighbors(np.vstack([X, [0, far, 0, 0]]), 5)[0][:300] == expected).all()


def test_a_value_that_float32_cannot_square_beside_the_rest_is_named():
    X = np.random.default_rng(0).standard_normal((300, 4), "f4")
    X[17, 2] = 9.97e36
    with pytest.raises(ValueError, match="row 17, column 2"):
        nearest_neighbors(X, 5)
