"""AnnData."""

import dask.array
import numpy as np
import pandas as pd
import pytest
import scipy.sparse
from scipy.spatial.distance import cdist

import fastembed as fe
from fastembed import MDS, PCA, TSNE, ClassicalMDS, KernelPCA, quality
from helpers import CLUSTERS, assert_close

anndata = pytest.importorskip("anndata")

CELLS = [f"cell {i}" for i in range(120)]


def annotated(X):
    return anndata.AnnData(X, obs=pd.DataFrame(index=pd.Index(CELLS, dtype=object)))


@pytest.fixture(params=[np.asarray, scipy.sparse.csr_matrix, scipy.sparse.csc_matrix])
def forms(request, tmp_path):
    """A table, and the containers that hold it."""
    X = request.param(CLUSTERS.astype("f4"))
    annotated(X).write_h5ad(tmp_path / "cells.h5ad")
    backed = anndata.read_h5ad(tmp_path / "cells.h5ad", backed="r")
    yield X, [annotated(X), annotated(X)[:], backed, backed.X]
    backed.file.close()


@pytest.mark.parametrize(
    "call",
    [
        PCA(2).fit_transform,
        lambda X: PCA(2).partial_fit(X).score_samples(X),
        lambda X: KernelPCA(2).fit(X).transform(X),
        ClassicalMDS(metric="gower").fit_transform,
        MDS(metric="seuclidean").fit_transform,
        TSNE(max_iter=20).fit_transform,
        fe.pairwise_distances,
        lambda X: fe.nearest_neighbors(X, 3)[1],
        lambda X: np.array(quality.trustworthiness(X, CLUSTERS[:, :2])),
    ],
)
def test_the_x_of_an_anndata_is_used(call, forms):
    X, containers = forms
    expected = call(X)
    for container in containers:
        np.testing.assert_array_equal(call(container), expected, strict=True)


def test_an_anndata_names_its_rows():
    cells, weights = annotated(CLUSTERS), pd.Series(np.arange(120.0), CELLS)
    model = PCA(2).set_output(transform="pandas")
    found = model.fit_transform(cells, sample_weight=weights[::-1])
    assert list(found.index) == list(model.transform(cells).index) == CELLS
    assert (found == PCA(2).fit_transform(CLUSTERS, sample_weight=weights.to_numpy())).all(
        axis=None
    )
    assert quality.continuity(cells, found[::-1]) == quality.continuity(CLUSTERS, found.to_numpy())


def test_an_anndata_of_dask_stays_lazy():
    scores = PCA(2).fit_transform(annotated(dask.array.from_array(CLUSTERS, chunks=(50, -1))))
    assert_close(scores.compute(), PCA(2).fit_transform(CLUSTERS), 1e-10)


def test_the_neighbours_of_an_anndata_of_dask_are_searched_in_blocks(monkeypatch):
    lazy = dask.array.from_array(CLUSTERS, chunks=(50, -1))
    monkeypatch.setattr("fastembed._neighbors.is_one_shard", lambda _: False)
    monkeypatch.setattr("fastembed._data.dask_blocks.DaskBlocks.gather", None)
    cells = annotated(lazy.map_blocks(scipy.sparse.csr_matrix))
    found = fe.nearest_neighbors(cells, 5, recall=1)[1]
    assert_close(found, np.sort(cdist(CLUSTERS, CLUSTERS), axis=1)[:, 1:6], 1e-10)


def test_a_view_of_such_an_anndata_stays_lazy():
    view = annotated(dask.array.from_array(CLUSTERS, chunks=(50, -1)))[10:]
    assert_close(PCA(2).fit_transform(view).compute(), PCA(2).fit_transform(CLUSTERS[10:]), 1e-10)


def test_an_anndata_without_x():
    with pytest.raises(ValueError, match="no X"):
        PCA().fit(annotated(None))


def with_genes(X):
    return anndata.AnnData(X, var=pd.DataFrame(index=[f"gene {j}" for j in range(X.shape[1])]))


@pytest.mark.parametrize(
    ("make", "fit", "call"),
    [
        (PCA, "fit", "transform"),
        (PCA, "fit", "score_samples"),
        (PCA, "partial_fit", "partial_fit"),
        (fe.IncrementalPCA, "partial_fit", "partial_fit"),
        (ClassicalMDS, "fit", "transform"),
        (fe.KNeighborsTransformer, "fit", "kneighbors"),
    ],
)
def test_other_genes_than_the_fitted_ones_are_refused(make, fit, call, tmp_path):
    cells, model = with_genes(CLUSTERS), make()
    fe.save(getattr(model, fit)(cells), tmp_path / "model.npz")
    renamed = cells.copy()
    renamed.var_names = [f"other {name}" for name in cells.var_names]
    for fitted in (model, fe.load(tmp_path / "model.npz")):
        for wrong in (cells[:, ::-1], renamed):
            with pytest.raises(ValueError, match="var_names of X differ"):
                getattr(fitted, call)(wrong)
        getattr(fitted, call)(cells)


def test_genes_are_matched_as_the_error_advises():
    cells = with_genes(CLUSTERS)
    model, turned = PCA(2).fit(cells), cells[:, ::-1].copy()
    with pytest.raises(ValueError, match="var_names of X differ"):
        model.transform(with_genes(dask.array.from_array(CLUSTERS))[:, ::-1])
    with pytest.raises(ValueError, match="another order"):
        fe.pairwise_distances(cells, turned)
    for same in (turned[:, model.var_names_in_], cells.X, annotated(CLUSTERS)):
        assert_close(model.transform(same), PCA(2).fit_transform(CLUSTERS), 1e-10)
    model.fit(CLUSTERS[:, ::-1]).transform(turned)  # The next fit forgets the names.
