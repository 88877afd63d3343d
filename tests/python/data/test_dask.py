"""Dask arrays give the results of the same data in memory."""

import os
import warnings

import dask
import dask.array as da
import numpy as np
import pandas as pd
import pytest
import scipy.sparse
from distributed import Client

from fastembed import MDS, PCA, SNE, TSNE, ClassicalMDS, KernelPCA, load, save
from helpers import (
    assert_close,
    assert_same_axes,
    cluster_purity,
    clusters,
    gaussian,
    killing_one_worker,
    svd_scores,
)

TALL = gaussian(1000, 12) @ gaussian(12, 12, seed=1) + 100
WIDE = gaussian(60, 4) * [9, 7, 5, 3] @ gaussian(4, 4200, seed=1) + gaussian(60, 4200, seed=2) + 100
ATTRIBUTES = [
    "components_",
    "mean_",
    "scale_",
    "explained_variance_",
    "explained_variance_ratio_",
    "singular_values_",
    "noise_variance_",
    "n_samples_",
]


def assert_same_fit(model, expected, tolerance=1e-9):
    for name in ATTRIBUTES:
        assert_close(getattr(model, name), getattr(expected, name), tolerance)


def test_pca_on_a_cluster_equals_pca_in_memory(cluster):
    with Client(cluster) as client:
        assert len({*client.run(os.getpid).values()} - {os.getpid()}) == 2
        for X in (TALL, WIDE):
            lazy = da.from_array(X, chunks=(len(X) // 4 + 1, -1))
            model, expected = PCA(3).fit(lazy), PCA(3).fit(X)
            assert_same_fit(model, expected)
            assert_close(model.transform(lazy).compute(), expected.transform(X), 1e-9)
            assert_same_axes(
                model.components_.T, np.linalg.svd(X - X.mean(0), False)[2][:3].T, 1e-9
            )


def test_pca_survives_the_death_of_a_worker(cluster, tmp_path):
    die_once = killing_one_worker(tmp_path, 4, each_worker=True)  # It holds results by then.
    lazy = da.from_array(TALL, chunks=(50, -1)).map_blocks(die_once, meta=TALL[:0])
    with Client(cluster) as client:
        model = PCA(3).fit(lazy)
        client.wait_for_workers(2)
    assert (tmp_path / "died").exists()
    assert_same_fit(model, PCA(3).fit(TALL))


@pytest.mark.parametrize("X", [TALL, WIDE], ids=["tall", "wide"])
@pytest.mark.parametrize("case", ["scale", "weights", "sparse", "columns", "float32", "units"])
def test_pca_options_and_layouts(X, case):
    X = X.copy()
    X[:, 1] = 7
    X = {"float32": X.astype("f4"), "units": X * 1e-170, "sparse": X * (X > 103)}.get(case, X)
    weights = np.arange(len(X)) % 3 * (np.arange(len(X)) >= 10) if case == "weights" else None
    lazy = da.from_array(
        X, chunks=((10, 0, 1, len(X) - 11), X.shape[1] // (1 + (case == "columns")))
    )
    if case == "sparse":
        lazy = lazy.map_blocks(scipy.sparse.csr_matrix)
    model = PCA(3, scale=case == "scale").fit(lazy, sample_weight=weights)
    expected = PCA(3, scale=case == "scale").fit(X, sample_weight=weights)
    tolerance = 1e-4 if case == "float32" else 1e-9
    assert_same_fit(model, expected, tolerance)
    scores = model.transform(lazy)
    assert scores.dtype == scores.compute().dtype == model.components_.dtype == X.dtype
    assert_close(scores.compute(), expected.transform(X), tolerance)


def test_surplus_axes_of_wide_data_are_zero():
    model = PCA(4).fit(da.from_array(gaussian(30, 2) @ gaussian(2, 4200), chunks=(10, -1)))
    assert model.explained_variance_ratio_[:2].sum() == pytest.approx(1)
    assert not model.explained_variance_[2:].any()
    assert_close(model.components_ @ model.components_.T, np.eye(4), 1e-12)


def test_the_other_pca_methods():
    lazy = da.from_array(TALL, chunks=(300, -1))
    model, expected = PCA(0.9).partial_fit(lazy[:400]).partial_fit(lazy[400:]), PCA(0.9).fit(TALL)
    assert_same_fit(model, expected)
    assert_close(model.score_samples(lazy).compute(), expected.score_samples(TALL), 1e-9)
    restored = model.inverse_transform(model.transform(lazy)).compute()
    assert_close(restored, expected.inverse_transform(expected.transform(TALL)), 1e-9)
    assert_same_fit(PCA(2).fit(lazy[lazy[:, 0] > 100]), PCA(2).fit(TALL[TALL[:, 0] > 100]))


def test_transform_is_lazy_and_outlives_a_later_fit():
    calls = []
    lazy = da.from_array(TALL, chunks=(500, -1))
    lazy = lazy.map_blocks(lambda block: calls.append(1) or block, meta=TALL[:0])
    model = PCA(2).set_output(transform="pandas").fit(TALL)
    scores, expected = model.transform(lazy), model.transform(TALL)
    assert isinstance(scores, da.Array)
    assert not calls
    model.fit(TALL[:5])
    assert_close(scores.compute(), expected, 1e-12)


@pytest.mark.parametrize(
    "model",
    [
        TSNE(),
        SNE(),
        MDS(n_landmarks=50),
        ClassicalMDS(n_landmarks=50),
        KernelPCA(2, n_landmarks=50),
    ],
    ids=lambda model: type(model).__name__,
)
def test_pairwise_methods_fit_a_sample_and_say_so(model, tmp_path):
    X = clusters(600)
    with (
        dask.config.set({"fastembed.sample_rows": 150}),
        pytest.warns(UserWarning, match="sample of 150 of the 600 rows"),
    ):
        Y = model.fit_transform(da.from_array(X, chunks=(250, -1)))
    expected = type(model)(**model.get_params()).fit(X[model.sample_indices_])
    assert len(set(model.sample_indices_)) == 150
    assert model.sample_indices_.max() > 500
    assert_close(Y.compute(), expected.transform(X), 1e-9)
    assert cluster_purity(Y.compute(), np.arange(600) % 3) == 1
    save(model, tmp_path / "model.npz")
    assert (load(tmp_path / "model.npz").sample_indices_ == model.sample_indices_).all()


def test_a_small_array_is_fitted_whole():
    Y = TSNE().fit_transform(da.from_array(clusters(120), chunks=(50, -1)))
    assert (Y.compute() == TSNE().fit_transform(clusters(120))).all()


@pytest.mark.parametrize("X", [TALL, WIDE], ids=["tall", "wide"])
def test_a_bad_cell_is_named_by_its_row_in_the_whole_array(X):
    model = PCA(2).fit(X)
    before = model.components_
    bad = X.copy()
    bad[47, 3] = np.nan
    lazy = da.from_array(bad, chunks=(20, -1))
    for call in (model.fit, lambda lazy: model.transform(lazy).compute()):
        with pytest.raises(ValueError, match="row 47, column 3"):
            call(lazy)
    assert model.components_ is before


@pytest.mark.parametrize("unknown", [False, True], ids=["known sizes", "unknown sizes"])
def test_a_bad_row_is_numbered_in_the_whole_array(unknown):
    bad = np.ma.array(TALL[:100], copy=True)
    bad[47, 3] = np.ma.masked
    lazy = da.from_array(bad, chunks=(20, -1), asarray=False)
    lazy = lazy[da.ones(100, dtype=bool, chunks=20)] if unknown else lazy
    fitted = ClassicalMDS().fit(TALL[:30])
    with dask.config.set({"fastembed.sample_rows": 90}), warnings.catch_warnings():
        warnings.filterwarnings("ignore", ".*random sample")
        for call in (PCA(2).fit, TSNE().fit, lambda lazy: fitted.transform(lazy).compute()):
            with pytest.raises(ValueError, match="row 47, column 3"):
                call(lazy)


def test_a_row_too_far_to_compare_is_numbered_in_the_whole_array():
    X = clusters(100).astype("f4")
    model = MDS(metric="manhattan").fit(X[:30])
    X[47] = 3e38
    with pytest.raises(ValueError, match=r"[Rr]ows? 47\b"):
        model.transform(da.from_array(X, chunks=(20, -1))).compute()


@pytest.mark.parametrize("width", [-1, 5], ids=["whole rows", "split columns"])
def test_coo_chunks(width):
    X = TALL[:120] * (TALL[:120] > 100)
    lazy = da.from_array(X, chunks=(50, width)).map_blocks(scipy.sparse.coo_matrix)
    for kind in (PCA, ClassicalMDS):
        model = kind(2).fit(lazy)
        assert_same_axes(model.transform(lazy).compute(), svd_scores(X, 2), 1e-9)


@pytest.mark.parametrize("width", [-1, 5], ids=["whole rows", "split columns"])
def test_transform_of_unknown_chunk_sizes_is_lazy(width):
    calls = []
    lazy = da.from_array(TALL, chunks=(250, width))
    lazy = lazy.map_blocks(lambda block: calls.append(1) or block, meta=TALL[:0])
    kept = (TALL[:, 0] > 100) & (np.arange(1000) >= 250)  # So the first block is empty.
    model = PCA(2).fit(TALL)
    lazy = lazy[da.from_array(kept, chunks=250)]
    scores, densities = model.transform(lazy), model.score_samples(lazy)
    assert not calls
    assert_close(scores.compute(), (TALL[kept] - TALL.mean(0)) @ model.components_.T, 1e-9)
    assert densities.compute().shape == (kept.sum(),)


@pytest.mark.parametrize("kind", [PCA, KernelPCA, ClassicalMDS])
def test_the_methods_of_a_subclass_run_once(kind):
    class OfLogarithms(kind):
        def fit(self, X, y=None):
            return super().fit(np.log(X))

        def transform(self, X):
            return super().transform(np.log(X))

    lazy = da.from_array(TALL[:200], chunks=(70, -1))
    expected = svd_scores(np.log(TALL[:200]), 2)
    assert_same_axes(OfLogarithms(2).fit(lazy).transform(lazy).compute(), expected, 1e-8)
    assert_same_axes(OfLogarithms(2).fit_transform(lazy).compute(), expected, 1e-8)


@pytest.mark.parametrize("kind", [PCA, KernelPCA, ClassicalMDS, MDS, TSNE])
def test_fit_transform_is_a_dask_array_whatever_the_output_setting(kind):
    model = kind(2).set_output(transform="pandas")
    assert isinstance(model.fit_transform(da.from_array(TALL[:99], (40, -1))), da.Array)


def test_what_cannot_work_is_refused():
    lazy = da.from_array(TALL, chunks=(300, -1))
    with dask.config.set({"fastembed.sample_rows": 150}):
        for call, message in [
            (lambda: ClassicalMDS().fit(lazy), "Set n_landmarks"),
            (lambda: TSNE(metric="precomputed").fit(lazy), "in memory only"),
            (lambda: PCA(13).fit(lazy), "between 0 and"),
            (lambda: PCA().fit(lazy[0]), "rows and columns"),
            (lambda: PCA(0.5).fit(da.ones((10, 9000))), "whole number"),
            (lambda: PCA(2).fit(TALL).transform(lazy[:, :3]), "needs 12"),
        ]:
            with pytest.raises(ValueError, match=message):
                call()


@pytest.mark.parametrize("model", [PCA(2), KernelPCA(2, kernel="rbf")])
def test_blocks_do_not_warn_of_the_names_that_they_cannot_have(model):
    frame = pd.DataFrame(TALL[:60]).add_prefix("column")
    lazy = model.fit(frame).transform(da.from_array(TALL[:60], chunks=(20, -1)))
    assert_close(lazy.compute(), model.transform(frame), 1e-9)
