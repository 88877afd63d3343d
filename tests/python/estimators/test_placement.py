"""`transform` for t-SNE, SNE and UMAP."""

import numpy as np
import pytest
from scipy.spatial.distance import cdist
from sklearn.datasets import load_digits
from sklearn.neighbors import KNeighborsClassifier, NearestNeighbors

from fastembed import SNE, TSNE, UMAP, calibrate_perplexity
from helpers import clusters, gaussian

DIGITS = load_digits()
NEW = np.arange(1797) % 6 == 0


@pytest.mark.parametrize(
    ("model", "accuracy"),
    [
        (TSNE(), 0.97),
        (TSNE(1), 0.95),
        (TSNE(3, dof=0.7), 0.97),
        (TSNE(4, method="exact", max_iter=250), 0.97),
        (SNE(), 0.85),
    ],
    ids=str,
)
def test_new_digits_land_among_their_kind(model, accuracy):
    model.fit(DIGITS.data[~NEW])
    vote = KNeighborsClassifier(10).fit(model.embedding_, DIGITS.target[~NEW])
    assert vote.score(model.transform(DIGITS.data[NEW]), DIGITS.target[NEW]) > accuracy


@pytest.mark.parametrize(
    "model", [TSNE(), TSNE(3), TSNE(metric="cosine"), TSNE(metric="manhattan"), SNE()], ids=str
)
def test_rows_are_independent_and_fitted_rows_return(model):
    X, new = clusters(4500), clusters(70, seed=1)
    before = model.set_params(max_iter=200).fit_transform(X)
    together = model.transform(np.vstack([new, X]))
    assert (together[70:] == before).all()
    assert (model.transform(new[::-1])[::-1] == together[:70]).all()
    assert (model.transform(new[5:6]) == together[5]).all()
    assert (model.embedding_ == before).all()


def test_a_placed_point_is_at_a_minimum_of_its_cost():
    X, new = clusters(300), clusters(30, seed=1)
    model = SNE().fit(X)
    distances, nearest = NearestNeighbors(n_neighbors=90).fit(X).kneighbors(new)
    attracted = np.einsum(
        "ij,ijk->ik", calibrate_perplexity(distances, 30)[0], model.embedding_[nearest]
    )
    q = np.exp(-cdist(model.transform(new), model.embedding_, "sqeuclidean"))
    # The gradient is twice the gap between the means under q and under p.
    assert np.abs(q @ model.embedding_ / q.sum(1)[:, None] - attracted).max() < 0.01


def test_precomputed_equals_features():
    X, new = clusters(200), clusters(12, seed=1)
    model = TSNE().fit(X)
    given = TSNE(metric="precomputed", max_iter=1).fit(cdist(X, X))
    given.embedding_ = model.embedding_
    graph = NearestNeighbors(n_neighbors=20).fit(X).kneighbors_graph(new, mode="distance")
    for distances in (cdist(new, X), graph):
        np.testing.assert_allclose(given.transform(distances), model.transform(new), atol=1e-2)


def test_changing_the_callers_array_does_not_change_the_model():
    X = clusters(100)
    model = TSNE().fit(X)
    X[:] = 0
    assert (model.transform(clusters(100)) == model.embedding_).all()


@pytest.mark.parametrize("jitter", [0, 0.01])
def test_new_rows_find_their_nearest_among_tight_groups(jitter):
    centres, new = gaussian(300, 10), gaussian(500, 10, seed=1)
    model = TSNE(max_iter=150).fit(np.repeat(centres, 20, 0) + jitter * gaussian(6000, 10, seed=2))
    groups = model.embedding_.reshape(300, 20, 2).mean(axis=1)
    nearest = cdist(new, centres).argmin(axis=1)
    gaps = np.linalg.norm(model.transform(new) - groups[nearest], axis=1)
    assert (gaps < 0.05 * np.ptp(groups)).mean() > 0.98


@pytest.mark.parametrize("kind", [TSNE, SNE, UMAP])
@pytest.mark.parametrize("metric", ["cosine", "correlation"])
def test_multiples_of_a_fitted_row_return_to_its_place(kind, metric):
    X = gaussian(200, 8)
    X[20:30] = X[19] * np.arange(2, 12)[:, None]
    model = kind(metric=metric).fit(X)
    assert (model.transform(X) == model.embedding_).all()


@pytest.mark.parametrize("Method", [TSNE, UMAP])
def test_a_table_that_is_copied_after_its_layout_is_still_the_models_own(Method, monkeypatch):
    rows = DIGITS.data[:220]
    X, new = rows[:200].copy(), rows[200:]
    expected = Method().fit(X).transform(new)
    monkeypatch.setattr("fastembed._estimators.layout.MOST_CELLS_COPIED_FIRST", 0)
    model = Method().fit(X)
    X[:] = 0
    np.testing.assert_array_equal(model.transform(new), expected)


@pytest.mark.parametrize("metric", ["jaccard", "hamming"])
def test_bits_are_mapped_as_the_same_numbers_would_be(metric):
    bits = DIGITS.data[:200] > 7
    model, twin = (TSNE(metric=metric).fit(X) for X in (bits, bits.astype("f4")))
    assert model.embedding_.dtype == model.transform(bits[:3]).dtype == np.float64
    np.testing.assert_array_equal(model.embedding_, twin.embedding_)
    np.testing.assert_array_equal(model.transform(bits[:3]), model.embedding_[:3])
