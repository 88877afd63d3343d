"""Tensors, frames and scikit-bio's matrices."""

import dask.array
import numpy as np
import pandas as pd
import pyarrow
import pytest
import scipy.sparse
from sklearn.manifold import trustworthiness

import fastembed as fe
from fastembed import MDS, TSNE, ClassicalMDS, KernelPCA, quality
from helpers import CLUSTERS, DISTANCES, assert_close, gaussian

CELLS = [f"cell {i}" for i in range(60)]


class DistanceMatrix:
    """What is used of scikit-bio's class, which the tests do not need to have."""

    def __init__(self, data, ids):
        self.data, self.ids = data, ids

    def to_data_frame(self):
        return pd.DataFrame(self.data, self.ids, self.ids)


@pytest.mark.parametrize("kind", [ClassicalMDS, MDS, TSNE])
def test_a_matrix_of_scikit_bio_brings_its_ids(kind):
    D, model = DistanceMatrix(DISTANCES, CELLS), kind(metric="precomputed")
    expected = model.fit_transform(DISTANCES)
    found = model.set_output(transform="pandas").fit_transform(D)
    assert_close(found.to_numpy(), expected, 1e-9)
    assert list(found.index) == list(model.row_names_) == list(model.transform(D).index) == D.ids
    assert quality.stress(D, found[::-1]) == pytest.approx(quality.stress(DISTANCES, expected))


def test_a_score_computes_sparse_dask_chunks():
    lazy = dask.array.from_array(CLUSTERS, chunks=(50, -1)).map_blocks(scipy.sparse.csr_matrix)
    Y = CLUSTERS[:, :2]
    assert quality.trustworthiness(lazy, Y) == pytest.approx(trustworthiness(CLUSTERS, Y))


class Tensor:
    def __init__(self, cells, **attributes):
        self.cells = cells
        vars(self).update(attributes, shape=cells.shape)

    def __array__(self, dtype=None, copy=None):
        return np.asarray(self.cells, dtype)


@pytest.mark.parametrize(
    "form",
    [
        lambda K: Tensor(K, dtype=f"torch.{K.dtype}"),
        lambda K: Tensor(K, dtype=f"<dtype: '{K.dtype}'>"),
        lambda K: Tensor(K, dtype=K.dtype, loc=None),
        Tensor,
        lambda K: pyarrow.table({f"x{j}": column for j, column in enumerate(K.T)}),
    ],
)
@pytest.mark.parametrize("dtype", ["f4", "f8"])
def test_a_tensor_keeps_its_precision(form, dtype):
    X = gaussian(50, 7).astype(dtype)
    scores = KernelPCA(kernel="precomputed").fit_transform(form(X @ X.T))
    assert (scores.shape, scores.dtype) == ((50, 7), dtype)
    assert fe.factor_gram(form(X @ X.T)).shape == (50, 7)


def test_gower_does_not_warn_of_names_in_every_block(recwarn):
    frame = pd.DataFrame(CLUSTERS).add_prefix("column ")
    model = ClassicalMDS(metric="gower").fit(frame)
    placed = model.transform(dask.array.from_array(CLUSTERS, chunks=(40, -1))).compute()
    assert not recwarn.list
    assert_close(placed, model.embedding_, 1e-8)
    gower = fe.Gower().fit(frame)
    for call in (gower.pairwise, ClassicalMDS(metric=gower).fit):
        with pytest.warns(UserWarning, match="Gower was fitted with feature names") as caught:
            call(CLUSTERS)
        assert len(caught) == 1
