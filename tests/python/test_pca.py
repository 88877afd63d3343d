import pickle
import tracemalloc

import numpy as np
import pandas as pd
import pytest
import scipy.sparse
import scipy.stats
from sklearn.datasets import load_breast_cancer, load_digits
from sklearn.decomposition import PCA as ReferencePCA

from fastembed import PCA, load, save
from helpers import STRETCHED, assert_close, assert_same_axes, gaussian, svd_scores


def sparse_table(n, d, density=0.05, dtype="f8"):
    rng = np.random.default_rng(0)
    dense = (rng.random((n, d)) < density) * rng.random((n, d)) * rng.lognormal(size=d)
    return scipy.sparse.csr_matrix(dense.astype(dtype))


# Between them the shapes reach the dense, Gram and iterative solvers on both sides.
@pytest.mark.parametrize("dtype", ["f4", "f8"])
@pytest.mark.parametrize(
    ("n", "d", "k"),
    [
        (50, 7, 7),
        (9, 40, 3),
        (600, 300, 2),
        (60, 2500, 5),
        (1500, 800, 3),
        (800, 1500, 3),
        (900, 500, 40),
    ],
)
def test_matches_a_full_svd(n, d, k, dtype):
    X = (gaussian(n, d) * np.linspace(1, 2, d) + 3).astype(dtype)
    model = PCA(k).fit(X)
    Z = X.astype(float) - X.mean(0, dtype=float)
    covariance = Z.T @ Z / (n - 1)
    expected = np.linalg.svd(Z, compute_uv=False) ** 2 / (n - 1)
    assert_close(model.explained_variance_, expected[:k], 1e-9 if dtype == "f8" else 1e-4)
    residuals = model.components_ @ covariance - expected[:k, None] * model.components_
    assert np.linalg.norm(residuals, axis=1).max() < (1e-7 if dtype == "f8" else 1e-4) * expected[0]
    assert model.transform(X).dtype == dtype


@pytest.mark.parametrize("whiten", [False, True])
@pytest.mark.parametrize("wanted", [None, 5, 0.9, "mle"])
def test_agrees_with_scikit_learn(wanted, whiten):
    X = gaussian(300, 6) @ gaussian(6, 15, seed=1) + gaussian(300, 15, seed=2) + 5
    ours = PCA(wanted, whiten=whiten).fit(X)
    theirs = ReferencePCA(wanted, whiten=whiten, svd_solver="full").fit(X)
    for name in (
        "components_",
        "explained_variance_",
        "explained_variance_ratio_",
        "singular_values_",
        "mean_",
        "noise_variance_",
        "n_components_",
        "n_samples_",
    ):
        assert_close(getattr(ours, name), getattr(theirs, name), 1e-9)
    scores = theirs.transform(X)
    assert_close(ours.transform(X), scores, 1e-9)
    assert_close(ours.inverse_transform(scores), theirs.inverse_transform(scores), 1e-9)


@pytest.mark.parametrize("scale", [False, True])
def test_score_is_the_density_of_its_covariance(scale):
    X = gaussian(200, 8) @ gaussian(8, 8, seed=1) + 2
    model = PCA(3, scale=scale).fit(X)
    density = scipy.stats.multivariate_normal(X.mean(0), model.get_covariance())
    assert_close(model.score_samples(X), density.logpdf(X), 1e-10)
    assert_close(
        model.score_samples(scipy.sparse.csr_matrix(X * (X > 2))),
        density.logpdf(X * (X > 2)),
        1e-10,
    )
    assert_close(model.get_precision() @ model.get_covariance(), np.eye(8), 1e-10)
    if not scale:
        assert model.score(X) == pytest.approx(ReferencePCA(3).fit(X).score(X), rel=1e-10)


def test_scaled_matches_r(reference):
    expected = reference.expected["usarrests"]["pca_scaled"]
    model = PCA(scale=True).fit(reference.table("usarrests"))
    assert_close(model.explained_variance_, expected["variances"], 1e-7)
    assert_same_axes(model.components_.T, np.transpose(expected["loadings"]), 1e-7)


@pytest.mark.parametrize("scale", [False, True])
@pytest.mark.parametrize("shape", [(400, 30), (2000, 700), (500, 1200)])
def test_sparse_equals_dense(shape, scale):
    X = sparse_table(*shape)
    weights = np.random.default_rng(1).integers(0, 4, shape[0])
    dense = PCA(4, scale=scale).fit_transform(X.toarray(), sample_weight=weights)
    assert_close(PCA(4, scale=scale).fit_transform(X.tocsc(), sample_weight=weights), dense, 1e-6)


def test_sparse_is_never_densified():
    X = scipy.sparse.diags(1 / np.arange(1.0, 300_001)).tocsr()
    small = PCA(2).fit(X)
    assert small.singular_values_ == pytest.approx([1, 0.5], rel=1e-4)


def test_sparse_with_a_large_offset():
    X = STRETCHED + np.array([1e6, 0, 0])
    assert_same_axes(
        PCA(3).fit_transform(scipy.sparse.csr_matrix(X)), svd_scores(STRETCHED, 3), 1e-7
    )


def test_whole_weights_are_repeats():
    weights = np.arange(600) % 4
    weighted = PCA(2, scale=True).fit(STRETCHED, sample_weight=weights)
    repeated = PCA(2, scale=True).fit(STRETCHED.repeat(weights, 0))
    assert_close(weighted.transform(STRETCHED), repeated.transform(STRETCHED), 1e-10)
    assert_close(weighted.explained_variance_, repeated.explained_variance_, 1e-10)


def test_small_weights_are_reliabilities():
    weights = np.random.default_rng(0).random(600) / 300
    expected = np.linalg.eigvalsh(np.cov(STRETCHED.T, aweights=weights))[::-1]
    assert_close(PCA().fit(STRETCHED, sample_weight=weights).explained_variance_, expected, 1e-10)


@pytest.mark.parametrize("convert", [np.asarray, scipy.sparse.csr_matrix])
@pytest.mark.parametrize("scale", [False, True])
def test_partial_fit_is_exact(convert, scale):
    X = load_digits().data + np.arange(1797)[:, None] * (np.arange(64) == 5)
    model = PCA(6, scale=scale)
    for part in np.split(X, [1, 3, 700]):
        model.partial_fit(convert(part))
    whole = PCA(6, scale=scale).fit(X)
    assert_close(model.transform(X), whole.transform(X), 1e-9)
    assert_close(model.noise_variance_, whole.noise_variance_, 1e-9)
    assert model.n_samples_ == 1797


def test_partial_fit_continues_a_fit_or_refuses():
    model = PCA(2).fit(STRETCHED[:100]).partial_fit(STRETCHED[100:])
    assert_same_axes(model.transform(STRETCHED), svd_scores(STRETCHED, 2), 1e-10)
    wide = PCA(2).fit(gaussian(10, 400))
    with pytest.raises(ValueError, match=r"no covariance matrix.*partial_fit for every batch"):
        wide.partial_fit(gaussian(10, 400))


@pytest.mark.parametrize(("dtype", "order"), [("f4", "C"), ("f4", "F"), ("u1", "C")])
def test_memory_map_is_not_copied(tmp_path, dtype, order):
    X = (np.random.default_rng(0).random((600_000, 50), "f4") * np.arange(5, 255, 5)).astype(
        dtype, order
    )
    np.save(tmp_path / "x.npy", X)
    mapped = np.load(tmp_path / "x.npy", mmap_mode="r")
    tracemalloc.start()
    scores = PCA(2).fit_transform(mapped)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < X.size * 2
    assert_close(scores, PCA(2).fit_transform(X.astype(float)), 1e-4)


def test_large_offset():
    assert_same_axes(
        PCA().fit_transform((STRETCHED + 1e4).astype("f4")), svd_scores(STRETCHED, 3), 2e-4
    )
    assert_same_axes(PCA().fit_transform(STRETCHED + 1e9), svd_scores(STRETCHED, 3), 1e-7)


@pytest.mark.parametrize("k", [1, 2])
def test_long_sums(k):
    X = (gaussian(200_000, 2) + 1e4).astype("f4")
    expected = np.linalg.eigvalsh(np.cov(X.astype(float).T))[::-1]
    assert_close(PCA(k).fit(X).explained_variance_, expected[:k], 1e-5)


@pytest.mark.parametrize(
    ("factor", "dtype"), [(1e-170, "f8"), (1e160, "f8"), (1e25, "f4"), (1e-30, "f4")]
)
@pytest.mark.parametrize("fit", ["fit", "partial_fit"])
def test_units(factor, dtype, fit):
    X = (STRETCHED * factor).astype(dtype)
    model, plain = getattr(PCA(2), fit)(X), PCA(2).fit(STRETCHED)
    assert_close(model.components_, plain.components_, 1e-6)
    assert_close(model.explained_variance_ratio_, plain.explained_variance_ratio_, 1e-6)
    assert_close(model.transform(X) / factor, plain.transform(STRETCHED), 1e-6)
    assert_close(model.set_params(whiten=True).transform(X).std(0, ddof=1), [1, 1], 1e-5)


@pytest.mark.parametrize("dtype", ["f4", "f8"])
def test_small_axes_of_unscaled_data(dtype):
    X = load_breast_cancer().data.astype(dtype)
    expected = np.linalg.svd(X - X.mean(0, dtype=float), compute_uv=False)
    np.testing.assert_allclose(PCA().fit(X).singular_values_, expected, rtol=1e-6)


@pytest.mark.parametrize("shape", [(300, 4), (1500, 900), (300, 1500)])
def test_one_column_dwarfs_the_rest(shape):
    X = gaussian(*shape) * np.r_[1e9, np.ones(shape[1] - 1)]
    np.testing.assert_allclose(PCA(3).fit_transform(X).std(0), svd_scores(X, 3).std(0), rtol=1e-5)


@pytest.mark.parametrize("whiten", [False, True])
@pytest.mark.parametrize(
    ("X", "rank"),
    [
        (gaussian(3, 3), 2),
        (np.full((6, 4), 0.1), 0),
        (gaussian(5, 20), 4),
        (gaussian(1, 3), 0),
        (gaussian(80, 2) @ gaussian(2, 6, seed=1) + 7, 2),
        ((gaussian(80, 2) @ gaussian(2, 6, seed=1) + 7).astype("f4"), 2),
        (gaussian(1200, 2) @ gaussian(2, 900, seed=1), 2),
        ((gaussian(300, 2) @ gaussian(2, 900, seed=1)).astype("f4"), 2),
    ],
)
def test_surplus_axes_are_exactly_zero(X, rank, whiten):
    model = PCA(min(*X.shape, 5), whiten=whiten).fit(X)
    scores = model.transform(X + gaussian(*X.shape, seed=3))
    assert scores[:, :rank].all()
    assert not (scores if whiten else model.transform(X))[:, rank:].any()
    axes = model.components_.astype(float)
    assert_close(axes @ axes.T, np.eye(len(axes)), 1e-6)
    assert not model.explained_variance_[rank:].any()
    assert_close(model.inverse_transform(model.transform(X)), X, 1e-5)


def test_signs_do_not_depend_on_row_order():
    X = gaussian(200, 2) @ [[1, 0.5], [0, 1]]
    first = PCA(scale=True).fit(X).components_
    for seed in range(20):
        shuffled = np.random.default_rng(seed).permutation(X)
        assert_close(PCA(scale=True).fit(shuffled).components_, first, 1e-10)


@pytest.mark.parametrize("wanted", [4, -1, 1.0, 1.5, "many"])
def test_refuses_a_bad_count(wanted):
    with pytest.raises(ValueError, match=r"n_components|share"):
        PCA(wanted).fit(STRETCHED)


def test_refuses_bad_weights():
    with pytest.raises(ValueError, match="-1 at row 2"):
        PCA().fit(STRETCHED[:3], sample_weight=[1, 1, -1])


@pytest.mark.parametrize("whiten", [False, True])
def test_no_components_leave_only_noise(whiten):
    X = gaussian(50, 4) * [4, 3, 2, 1]
    model, variance = PCA(0, whiten=whiten).fit(X), X.var(0, ddof=1).mean()
    assert model.transform(X).shape == (50, 0)
    assert model.components_.shape == (0, 4)
    assert model.noise_variance_ == pytest.approx(variance)
    assert_close(model.get_precision(), np.eye(4) / variance, 1e-12)
    expected = -(np.log(2 * np.pi * variance) + (X - X.mean(0)) ** 2 / variance).sum(1) / 2
    assert_close(model.score_samples(X), expected, 1e-12)
    assert PCA(0).partial_fit(X[:9]).partial_fit(X[9:]).noise_variance_ == pytest.approx(variance)


def test_a_weight_that_leaves_no_degrees_of_freedom_is_refused():
    with pytest.raises(ValueError, match="other rows vanish"):
        PCA().fit(gaussian(2, 3), sample_weight=[1, 1e-300])


def test_a_bad_cell_of_a_memory_map_is_named_by_its_row_in_the_file(tmp_path, monkeypatch):
    monkeypatch.setattr("fastembed._data.blocks.BLOCK_CELLS", 60)
    X = np.lib.format.open_memmap(tmp_path / "x.npy", "w+", "f2", (100, 3))
    X[:] = np.sin(np.arange(300.0) ** 2).reshape(100, 3)
    model = PCA(2).fit(X)
    X[47, 1] = np.nan
    for call in (model.fit, model.transform):
        with pytest.raises(ValueError, match="row 47, column 1"):
            call(X)


@pytest.mark.parametrize("fit", ["fit", "partial_fit"])
@pytest.mark.parametrize(("d", "rank"), [(4, 3), (30, 0), (150, 60)])
def test_all_axes_are_a_basis_for_new_rows_too(fit, d, rank):
    X = gaussian(200, rank) @ gaussian(rank, d, seed=1) * (np.arange(d) % 7 != 5) + 3
    model, new = getattr(PCA(), fit)(X), gaussian(9, d, seed=2)
    assert np.count_nonzero(model.explained_variance_) == rank
    assert_close(model.components_ @ model.components_.T, np.eye(d), 1e-12)
    assert_close(model.inverse_transform(model.transform(new)), new, 1e-12)


@pytest.mark.parametrize("dtype", ["f4", "f8"])
@pytest.mark.parametrize("k", [3, 5, 12])
def test_a_model_without_noise_rules_out_rows_beyond_its_span(dtype, k):
    X = (gaussian(40, 3) @ gaussian(3, 12, seed=1) + 5).astype(dtype)
    model = PCA(k).fit(X[:30])
    scores = model.transform(X[30:])[:, :3]
    expected = scipy.stats.norm(0, model.explained_variance_[:3] ** 0.5).logpdf(scores).sum(1)
    assert_close(model.score_samples(X[30:]), expected, 1e-4)
    assert np.isneginf(model.score_samples(X[30:] + np.eye(10, 12, dtype=dtype) / 100)).all()


def test_score_beside_a_huge_column():
    X = gaussian(300, 5) * [1e12, 3, 1, 1, 1]
    tame = X / [1e8, 1, 1, 1, 1]
    expected = ReferencePCA(2, svd_solver="full").fit(tame).score_samples(tame) - np.log(1e8)
    assert_close(PCA(2).fit(X).score_samples(X), expected, 1e-6)


@pytest.mark.parametrize("fit", ["fit", "partial_fit"])
def test_methods_read_the_attributes_as_they_stand(fit, tmp_path):
    X = gaussian(90, 5) * [5, 4, 3, 2, 1]
    ours, theirs = getattr(PCA(3), fit)(X), ReferencePCA(3).fit(X)
    for model in (ours, theirs):
        model.explained_variance_, model.noise_variance_ = np.array([30, 20, 10]) * 1.0, 2.0
    assert_close(ours.get_covariance(), theirs.get_covariance(), 1e-10)
    assert_close(ours.score_samples(X), theirs.score_samples(X), 1e-10)
    for model in (ours, theirs):
        model.whiten = True
        model.explained_variance_[1] = 7
    save(ours, tmp_path / "model.npz")
    for model in (ours, load(tmp_path / "model.npz")):
        assert_close(model.transform(X), theirs.transform(X), 1e-10)
    ours.components_ = ours.components_[:2]
    assert_close(ours.transform(X), theirs.transform(X)[:, :2], 1e-10)
    assert list(ours.get_feature_names_out()) == ["pca0", "pca1"]


def test_axes_and_a_mean_make_a_model():
    model = PCA()
    model.components_, model.mean_ = [[0.6, 0.8]], [1, 1]
    assert_close(model.transform([[4, 5]]), [[5]], 1e-15)
    assert_close(model.inverse_transform([5]), [4, 5], 1e-15)


def test_wide_batches_are_exact_in_little_memory(tmp_path):
    X = gaussian(45, 30_000) + np.arange(45)[:, None] / 45
    model = PCA(3).partial_fit(X[:10]).partial_fit(X[10:30])
    save(model, tmp_path / "model.npz")
    assert (tmp_path / "model.npz").stat().st_size < X.nbytes
    for twin in (load(tmp_path / "model.npz"), pickle.loads(pickle.dumps(model))):
        assert_same_axes(twin.partial_fit(X[30:]).transform(X), svd_scores(X, 3), 1e-9)


@pytest.mark.parametrize("height", [1, 5, 9, 40])
def test_many_weighted_batches(height):
    X, weights = gaussian(360, 8) + np.arange(360)[:, None] / 99, 1 + np.arange(360) % 3
    model = PCA(8)
    for first in range(0, 360, height):
        model.partial_fit(X[first:][:height], sample_weight=weights[first:][:height])
    expected = np.linalg.eigvalsh(np.cov(X.T, fweights=weights))[::-1]
    assert_close(model.explained_variance_, expected, 1e-12)


def test_a_batch_is_fitted_with_the_options_of_its_call():
    model = PCA(2).partial_fit(STRETCHED).set_params(n_components=1)
    assert model.transform(STRETCHED).shape == (600, 2)
    for wanted in (4, 1.0):
        with pytest.raises(ValueError, match=r"n_components|share"):
            model.set_params(n_components=wanted).partial_fit(STRETCHED)
    assert (
        model.set_params(n_components=3).partial_fit(STRETCHED).fit(STRETCHED[:9]).n_samples_ == 9
    )
    assert_close(model.mean_, STRETCHED[:9].mean(0), 1e-14)


@pytest.mark.parametrize("scale", [False, True])
@pytest.mark.parametrize(
    ("shape", "order"), [((40_000, 9), "C"), ((4000, 40), "F"), ((20, 9000), "C")]
)
def test_bytes_are_as_exact_as_doubles(shape, order, scale):
    X = np.random.default_rng(0).integers(0, 256, shape).astype("u1", order)
    X[:, :3] = [0, 255, 7]
    X[5, :2] = [1, 254]
    ours, expected = (PCA(8, scale=scale).fit(A) for A in (X, X.astype(float)))
    np.testing.assert_allclose(ours.explained_variance_, expected.explained_variance_, rtol=1e-11)
    assert ours.transform(X).dtype == ours.components_.dtype == "f8"
    assert_close(ours.transform(X), expected.transform(X.astype(float)), 1e-9)


@pytest.mark.parametrize("spectrum", [0.9 ** np.arange(290), np.ones(290)], ids=["fading", "equal"])
def test_few_axes_of_many_rows_are_as_exact_as_doubles(spectrum):
    left = np.linalg.qr(np.c_[np.ones(6000), gaussian(6000, 290)])[0][:, 1:]
    Z = left * spectrum @ np.linalg.qr(gaussian(290, 290, seed=1))[0]
    model = PCA(3).fit(Z + 1)
    np.testing.assert_allclose(model.singular_values_, spectrum[:3], rtol=1e-11)
    V = model.components_.T
    assert np.linalg.norm(Z.T @ (Z @ V) - V * spectrum[:3] ** 2, axis=0).max() < 2e-9


def test_the_weights_of_a_batch_are_matched_by_name():
    weights = pd.Series(np.arange(600.0))
    model = PCA(2).partial_fit(pd.DataFrame(STRETCHED), sample_weight=weights[::-1])
    assert_close(model.mean_, np.average(STRETCHED, 0, weights), 1e-12)


def test_a_column_of_vectors_is_refused_with_its_cure():
    table = pd.DataFrame({"text": list("abcd"), "vector": list(np.eye(4))})
    for X in (table, table["vector"], table["vector"].map(list)):
        with pytest.raises(ValueError, match=r"cells are vectors.*numpy.stack"):
            PCA(2).fit(X)
