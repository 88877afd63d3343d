from functools import partial

import dask.array
import numpy as np
import pytest
import scipy.sparse
import sklearn.metrics
from scipy.spatial.distance import cdist, squareform

from fastembed import MDS, TSNE, ClassicalMDS, Gower, nearest_neighbors, pairwise_distances
from fastembed._sources import foreign
from helpers import DISTANCES, assert_close, distances_of, gaussian, padded_sparse

METRICS = [
    "euclidean",
    "sqeuclidean",
    "cityblock",
    "chebyshev",
    "cosine",
    "correlation",
    "braycurtis",
    "canberra",
    "hamming",
    "jaccard",
]


def table(n, seed):
    return np.round(2 * gaussian(n, 23, seed=seed)) * 1.5


@pytest.mark.parametrize("dtype", ["f4", "f8"])
@pytest.mark.parametrize("metric", [*METRICS, "seuclidean", "mahalanobis"])
def test_matches_scipy(metric, dtype):
    X, Y = table(301, 0), table(37, 1)
    if metric == "jaccard":
        X, Y = X != 0, Y != 0
    tolerance = 1e-12 if dtype == "f8" else 1e-5
    among = pairwise_distances(X.astype(dtype), metric=metric)
    assert_close(among, distances_of(X, metric), tolerance)
    assert among.dtype == dtype
    assert (among == among.T).all()
    assert not among.diagonal().any()
    if metric in METRICS:
        assert_close(
            pairwise_distances(X.astype(dtype), Y.astype(dtype), metric),
            cdist(X, Y, metric),
            tolerance,
        )


@pytest.mark.parametrize("p", [0.5, 1, 2, 3, 50, np.inf])
def test_minkowski(p):
    X = gaussian(40, 5)
    assert_close(
        pairwise_distances(X * 1e100, metric="minkowski", p=p) / 1e100,
        cdist(X, X, "minkowski", p=p),
        1e-12,
    )


@pytest.mark.parametrize("metric", METRICS)
def test_sparse_rows_equal_dense_ones(metric):
    X = table(300, 0) * (gaussian(300, 23, seed=1) > 1.5)
    X = np.abs(X) if metric == "braycurtis" else X
    for sparse in (scipy.sparse.csc_array(X), padded_sparse(X)):
        expected = pairwise_distances(sparse.toarray(), metric=metric)
        assert_close(pairwise_distances(sparse, metric=metric), expected, 1e-12)


def test_callable():
    X = gaussian(9, 3)
    assert_close(
        pairwise_distances(X, X[:4], lambda a, b: np.abs(a - b).max()),
        cdist(X, X[:4], "chebyshev"),
        1e-14,
    )


def test_bray_curtis_matches_r(reference):
    D = pairwise_distances(reference.table("varespec"), metric="braycurtis")
    assert_close(squareform(D), reference.expected["varespec"]["braycurtis"], 1e-7)


@pytest.mark.parametrize("metric", ["braycurtis", "cosine", "correlation", "jaccard"])
def test_zero_rows(metric):
    D = pairwise_distances([[0, 0, 0], [0, 0, 0], [1, 2, 4]], metric=metric)
    assert_close(D, [[0, 0, 1], [0, 0, 1], [1, 1, 0]], 1e-15)


def test_offset_and_far_point_cost_nothing():
    X = np.vstack([gaussian(30, 4) + 1e9, np.full(4, 1e30)])
    np.testing.assert_allclose(pairwise_distances(X), distances_of(X), rtol=1e-13)


def test_refuses_an_infinite_distance():
    with pytest.raises(ValueError, match="rows 0 and 1 is infinite"):
        pairwise_distances([[1, -2], [-1, 2]], metric="braycurtis")


@pytest.mark.parametrize("metric", ["seuclidean", "mahalanobis"])
def test_a_constant_column_cannot_be_standardised(metric):
    with pytest.raises(ValueError, match=r"Column 1 .* is constant"):
        pairwise_distances(gaussian(20, 3) * [1, 0, 1] + 0.1, metric=metric)


def test_mahalanobis_refuses_dependent_columns_but_not_mixed_units():
    X = np.abs(gaussian(50, 4))
    with pytest.raises(ValueError, match="follow from the others"):
        pairwise_distances(X / X.sum(axis=1, keepdims=True), metric="mahalanobis")
    mixed = pairwise_distances(X * [1e-6, 1, 1, 1e6], metric="mahalanobis")
    assert_close(mixed, distances_of(X, "mahalanobis"), 1e-9)


@pytest.mark.parametrize(
    ("Method", "metric", "X"),
    [
        (ClassicalMDS, "precomputed", DISTANCES),
        (MDS, "precomputed", DISTANCES),
        (TSNE, "precomputed", DISTANCES),
        (TSNE, "affinities", np.exp(-DISTANCES)),
        (ClassicalMDS, Gower().fit(table(40, 0)), table(40, 0)),
    ],
)
def test_parameters_that_a_metric_cannot_use_get_a_warning(Method, metric, X):
    with pytest.warns(UserWarning, match=r"\['p'\] have no effect with .*Leave them out"):
        found = Method(metric=metric, metric_params={"p": 3}).fit_transform(X)
    assert (found == Method(metric=metric, metric_params={}).fit_transform(X)).all()


COUNTS = np.random.default_rng(0).poisson(2, (50, 9)).astype(float)
FORMS = [np.asarray, scipy.sparse.csc_array, partial(dask.array.from_array, chunks=(20, -1))]


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("Method", [ClassicalMDS, MDS, TSNE])
def test_bray_curtis_names_a_negative_count_and_an_empty_row(Method, form):
    model, X = Method(metric="braycurtis").fit(COUNTS), COUNTS.copy()
    X[[31, 39], [6, 2]] = -1
    for call in (model.fit, model.transform):
        with pytest.raises(ValueError, match="-1 at row 31, column 6"):
            np.asarray(call(form(X)))
    X[[31, 39]] = 0
    with pytest.warns(UserWarning, match="only zeros in rows 31, 39 "):
        model.fit(form(X))


def test_a_warning_about_a_sample_names_the_row_of_the_whole():
    model = ClassicalMDS(metric="braycurtis", n_landmarks=10)
    with dask.config.set({"fastembed.sample_rows": 20}), pytest.warns(UserWarning) as caught:
        row, X = model.fit(FORMS[2](COUNTS)).sample_indices_[-1], COUNTS.copy()
        X[row] = 0
        model.fit(FORMS[2](X))
    assert f"only zeros in row {row} " in str(caught[-1].message)


@pytest.mark.parametrize("form", FORMS[:2])
@pytest.mark.parametrize("metric", ["dice", "sokalsneath", "rogerstanimoto", "yule"])
def test_presence_metrics_put_empty_rows_together(metric, form):
    X = np.vstack([np.zeros((2, 9)), COUNTS])
    expected = np.nan_to_num(cdist(X > 0, X > 0, metric))
    assert_close(pairwise_distances(form(X), metric=metric), expected, 1e-14)
    assert_close(pairwise_distances(form(X[:1]), form(X), metric), expected[:1], 1e-14)


@pytest.mark.parametrize("metric", ["sokalmichener", "wminkowski", "kulsinski", "matching"])
def test_a_metric_that_scipy_or_scikit_learn_has_dropped_is_unknown(metric):
    try:
        expected = sklearn.metrics.pairwise_distances(COUNTS > 1, metric=metric)
    except (ValueError, TypeError, DeprecationWarning):
        with pytest.raises(ValueError, match=f"no metric '{metric}'.*dice.*haversine.*yule"):
            pairwise_distances(COUNTS > 1, metric=metric)
    else:
        assert_close(pairwise_distances(COUNTS > 1, metric=metric), expected, 1e-14)


def test_scipy_gets_small_tiles_so_that_ctrl_c_is_seen(monkeypatch):
    X, shapes, whole = gaussian(150, 4), [], sklearn.metrics.pairwise_distances
    w = np.arange(4.0)
    expected = cdist(X, X, "minkowski", w=w)

    def counted(X, Y=None, **keywords):
        shapes.append(len(X) * len(X if Y is None else Y))
        return whole(X, Y, **keywords)

    monkeypatch.setattr(sklearn.metrics, "pairwise_distances", counted)
    monkeypatch.setattr(foreign, "OPERATIONS_PER_TILE", 50_000)
    assert_close(pairwise_distances(X, metric="minkowski", w=w), expected, 1e-13)
    assert_close(pairwise_distances(X[:70], X, "minkowski", w=w), expected[:70], 1e-13)
    assert max(shapes) * X.shape[1] <= 50_000


def test_mahalanobis_takes_a_covariance():
    X, V = gaussian(30, 3), np.cov(gaussian(3, 9, seed=1))
    expected = cdist(X, X, "mahalanobis", VI=np.linalg.inv(V))
    assert_close(pairwise_distances(X, metric="mahalanobis", V=V), expected, 1e-13)


def test_mahalanobis_takes_a_singular_matrix():
    X, VI = gaussian(30, 3), np.diag([2.0, 0, 1])
    expected = cdist(X, X, "mahalanobis", VI=VI)
    assert_close(pairwise_distances(X, metric="mahalanobis", VI=VI), expected, 1e-13)


@pytest.mark.parametrize("metric", ["seuclidean", "mahalanobis"])
def test_standardised_rows_are_placed_alone_as_in_a_batch(metric):
    X = gaussian(90, 11) @ gaussian(11, 11, seed=1) + 1e4
    model = MDS(metric=metric, eps=1e-3).fit(X[:60])
    assert_close(model.dissimilarity_matrix_, distances_of(X[:60], metric), 1e-8)
    assert (model.transform(X[60:])[7] == model.transform(X[[67]])).all()
    X[70, 3] = np.nan
    with pytest.raises(ValueError, match="NaN at row 10, column 3"):
        model.transform(X[60:])


@pytest.mark.parametrize("width", [1, 9, 480, 481, 1001])
@pytest.mark.parametrize("metric", ["jaccard", "hamming"])
def test_fingerprints_from_empty_to_full(metric, width):
    # Counts are summed in bytes, 480 columns at a time, and full rows must not overflow them.
    X = gaussian(140, width) > np.linspace(-3, 3, 140)[:, None]
    X[:64], X[-2:] = True, False
    assert_close(pairwise_distances(X, metric=metric), cdist(X, X, metric), 1e-6)
    assert_close(pairwise_distances(X[::2], X[5:], metric), cdist(X[::2], X[5:], metric), 1e-6)


@pytest.mark.parametrize("metric", ["euclidean", "cityblock"])
def test_sparse_rows_with_mostly_full_columns_far_from_zero(metric):
    X = table(150, 0) * (gaussian(150, 23, seed=1) > 1.5)
    X[:, [0, 9, 22]] = (1e7 + gaussian(150, 3)) * (gaussian(150, 3, seed=2) > [-9, -1.5, -0.2])
    X[[3, -1]] = 0
    found = pairwise_distances(padded_sparse(X[100:]), padded_sparse(X[:100]), metric)
    np.testing.assert_allclose(found, cdist(X[100:], X[:100], metric), rtol=1e-9)


@pytest.mark.parametrize("metric", ["seuclidean", "mahalanobis"])
def test_spreads_of_many_float32_rows_far_from_zero(metric):
    X = (gaussian(200_000, 3) * [0.01, 1, 1] + [52.2, 0, 0]).astype("f4")
    covariance = np.cov(X.T.astype(float))
    params = {"V": covariance.diagonal()}
    params = params if metric == "seuclidean" else {"VI": np.linalg.inv(covariance)}
    indices, distances = nearest_neighbors(X, 3, metric)
    true = np.take_along_axis(cdist(X[:20], X, metric, **params), indices[:20], 1)
    # The first column is itself rounded to 0.0004 of its deviation.
    np.testing.assert_allclose(distances[:20], true, atol=1e-3)


@pytest.mark.parametrize("seed", range(5))
def test_mahalanobis_refuses_float32_shares(seed):
    shares = np.random.default_rng(seed).dirichlet(np.ones(5), 2000).astype("f4")
    with pytest.raises(ValueError, match="follow from the others"):
        pairwise_distances(shares, metric="mahalanobis")
    assert pairwise_distances(shares[:50, 1:], metric="mahalanobis")[0, 1:].all()


@pytest.mark.parametrize("unit", [1e-170, 1e170])
def test_a_variance_beyond_the_range_is_refused(unit):
    with pytest.raises(ValueError, match=r"Column 1 .* too large or small"):
        pairwise_distances(gaussian(9, 2) * [1, unit], metric="seuclidean")
