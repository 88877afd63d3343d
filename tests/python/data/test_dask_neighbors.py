"""A Dask array that is larger than one shard is searched where it is, and every row is mapped."""

import pickle

import dask
import dask.array as da
import numpy as np
import pytest
import scipy.sparse
from distributed import Client
from scipy.sparse.csgraph import connected_components
from scipy.spatial import procrustes
from scipy.spatial.distance import cdist
from sklearn.datasets import make_swiss_roll
from sklearn.manifold import trustworthiness

from fastembed import (
    MDS,
    SNE,
    TSNE,
    UMAP,
    ClassicalMDS,
    Gower,
    Isomap,
    KernelPCA,
    SpectralEmbedding,
    _core,
    load,
    nearest_neighbors,
    save,
)
from fastembed._base.running import one_thread
from fastembed._data.dask_blocks import DaskBlocks
from fastembed._sources.shard_plan import plan_shards
from fastembed._sources.shard_search import ShardSearch, Space
from fastembed._sources.sharded import is_one_shard
from helpers import assert_close, assert_same_axes, gaussian, killing_one_worker

N, RARE = 4500, 10
# Overlapping clusters, and in the last rows a rare group far from them.
X = (gaussian(N, 8) + 2 * gaussian(12, 8, seed=1)[np.arange(N) % 12]).astype("f4")
X[-RARE:] = 0.3 * gaussian(RARE, 8, seed=2) + 9
PROBED = np.r_[0:N:15, N - RARE : N]


@pytest.fixture(autouse=True)
def small_shards():
    with dask.config.set({"array.chunk-size": "128KiB"}):
        yield


def lazy(rows, height=800):
    return da.from_array(rows, chunks=(height, -1), asarray=False)


def recall(rows, indices, metric, **params):
    """Of each probed row, by distance so that ties count."""
    exact = cdist(rows, rows[PROBED], metric, **params).T
    exact[np.arange(len(PROBED)), PROBED] = np.inf
    last = np.sort(exact)[:, [indices.shape[1] - 1]]
    return np.mean(np.take_along_axis(exact, indices[PROBED], 1) <= last * (1 + 1e-5), axis=1)


def keeps_rare_group(Y):
    nearest = np.argsort(cdist(Y[-RARE:], Y))[:, 1:6]
    return bool(np.mean(nearest >= len(Y) - RARE) > 0.95)


@pytest.mark.parametrize("metric", ["euclidean", "cosine", "cityblock", "seuclidean"])
@pytest.mark.parametrize("form", [np.asarray, scipy.sparse.csr_matrix], ids=["dense", "sparse"])
def test_neighbours_have_the_recall_and_their_exact_distances(form, metric):
    params = {"V": X.var(axis=0, ddof=1)} if metric == "seuclidean" else None
    indices, distances = nearest_neighbors(lazy(form(X)), 15, metric, metric_params=params)
    found = recall(X, indices, metric, **params or {})
    assert found.mean() >= 0.99
    assert found[-RARE:].mean() >= 0.9
    assert (np.diff(distances) >= 0).all()
    assert (indices != np.arange(N)[:, None]).all()
    assert (np.diff(np.sort(indices)) > 0).all()
    exact = np.take_along_axis(cdist(X, X[PROBED], metric, **params or {}).T, indices[PROBED], 1)
    assert_close(distances[PROBED], exact, 1e-5)


def test_a_recall_of_one_is_exact_whatever_the_chunks_and_copies():
    rows = X.astype("f8") * 1e-170
    rows[:2500] = rows[0]
    chunks = ((7, 0, 3000, N - 3007), (3, 5))
    _, distances = nearest_neighbors(da.from_array(rows, chunks), 5, recall=1)
    assert_close(distances, nearest_neighbors(rows, 5, recall=1)[1], 1e-12)


def test_a_query_visits_few_shards_and_no_task_holds_the_table(monkeypatch):
    sizes, build = [], _core.NeighborIndex

    class Counting:
        def __init__(self, points, *settings):
            self.index, self.size = build(points, *settings), points.size

        def nearest(self, queries, *rest, visitors=False):
            sizes.extend([(self.size, queries.size)] * visitors)
            return self.index.nearest(queries, *rest, visitors)

        def among(self, *arguments):
            return self.index.among(*arguments)

    monkeypatch.setattr(_core, "NeighborIndex", Counting)
    nearest_neighbors(lazy(np.pad(gaussian(N, 2), [(0, 0), (0, 8)])), 10)
    members, queries = np.transpose(sizes)
    assert members.max() < N / 10
    assert queries.max() < N / 4
    assert N <= queries.sum() < 2 * N


def test_long_lists_take_a_small_part_of_a_workers_memory(monkeypatch):
    memory, sizes, answer = 2e7, [], ShardSearch.answer

    def measured(search, pieces):
        answers = answer(search, pieces)
        sizes.append(
            sum(lists.indices.nbytes + lists.distances.nbytes for lists in answers if lists)
        )
        return answers

    monkeypatch.setattr(DaskBlocks, "task_bytes", lambda _: memory)
    monkeypatch.setattr(ShardSearch, "answer", measured)
    indices, _ = nearest_neighbors(lazy(X), 250)
    assert max(sizes) < memory / 6
    assert recall(X, indices, "euclidean").mean() >= 0.99


def test_shards_are_cut_between_clusters_and_not_across_their_broadest_axis():
    cluster = np.arange(N) % 2
    rows = gaussian(N, 12) * np.r_[4, 0.2, [2] * 10] + np.outer(cluster, np.r_[2, 7, [0] * 10])
    blocks, space = DaskBlocks(lazy(rows), counted=True), Space("euclidean", {})
    plan = plan_shards(blocks, space, np.arange(N), N // 2, 10, 0.99, 0, one_thread())
    assert abs(np.corrcoef(plan.shard_of_row, cluster)[0, 1]) > 0.95


@pytest.mark.parametrize("kind", [TSNE, SNE, UMAP])
def test_every_row_is_mapped_as_well_as_in_memory(kind, tmp_path):
    model, expected = kind(), kind().fit(X)
    Y = model.fit_transform(lazy(X)).compute()
    assert Y.dtype == X.dtype
    assert (model.embedding_ == Y).all()
    assert model.neighbor_recall_ >= 0.99
    assert keeps_rare_group(Y)
    some = slice(0, N, 5)
    assert (
        trustworthiness(X[some], Y[some])
        > trustworthiness(X[some], expected.embedding_[some]) - 0.01
    )

    # New rows go where a model with the rows in memory puts them.
    new = X[:300] + 0.1 * gaussian(300, 8, seed=5).astype("f4")
    save(model, tmp_path / "model.npz")
    local = load(tmp_path / "model.npz").transform(new)
    placed = model.transform(lazy(new, 70)).compute()
    assert placed.dtype == X.dtype
    assert np.mean(np.abs(placed - local).max(axis=1) < 0.01 * Y.std()) > 0.95
    assert (pickle.loads(pickle.dumps(model)).transform(new) == placed).all()


def test_copies_weights_and_labels_count_as_in_memory():
    rows, weights, labels = X.copy(), np.arange(N) % 4, np.arange(N) % 12
    rows[1000:2000] = rows[1]
    model = UMAP(n_epochs=30).fit(lazy(rows), labels, weights)
    expected = UMAP(n_epochs=30).fit(rows, labels, weights)
    assert (model.embedding_[1000:2000] == model.embedding_[1]).all()
    assert abs(model.graph_ - expected.graph_).sum() < 0.02 * expected.graph_.sum()
    # A row of weight 0 is placed as a new row is.
    assert_close(model.embedding_[:1000:4], model.transform(rows[:1000:4]), 1e-3)


@pytest.mark.parametrize(
    "make",
    [
        lambda: SpectralEmbedding(n_neighbors=10, recall=1),
        lambda: Isomap(n_neighbors=10, n_landmarks=50, recall=1),
    ],
    ids=["SpectralEmbedding", "Isomap"],
)
def test_the_axes_of_the_graph_are_those_in_memory(make):
    roll = make_swiss_roll(N + 50, random_state=0)[0]
    model, expected = make().fit(lazy(roll[:N])), make().fit(roll[:N])
    assert_same_axes(model.embedding_, expected.embedding_, 1e-6)
    assert_close(model.transform(lazy(roll[N:], 20)).compute(), expected.transform(roll[N:]), 1e-6)


def test_transform_is_lazy_and_builds_no_index_for_each_block(monkeypatch):
    model, calls, builds = UMAP(n_epochs=10).fit(lazy(X)), [], []
    build = _core.NeighborIndex
    monkeypatch.setattr(
        _core, "NeighborIndex", lambda *given: builds.append(given[2] < 1) or build(*given)
    )
    counts = []
    for height in (300, 20):
        new = lazy(X[:600], height).map_blocks(lambda block: calls.append(1) or block, meta=X[:0])
        placed = model.transform(new[da.ones(600, dtype=bool, chunks=height)])
        assert not calls
        assert (placed.compute() == model.embedding_[:600]).all()
        counts.append(sum(builds))
        calls.clear(), builds.clear()
    assert counts[1] <= 2 * counts[0]


def test_a_killed_worker_changes_nothing(cluster, tmp_path):
    die_once = killing_one_worker(tmp_path, 25)  # In the last pass, with shards in memory.
    expected = UMAP(n_epochs=10).fit(lazy(X)).embedding_
    with Client(cluster) as client:
        model = UMAP(n_epochs=10).fit(lazy(X).map_blocks(die_once, meta=X[:0]))
        assert (model.transform(lazy(X[:50])).compute() == expected[:50]).all()
        client.wait_for_workers(2)
    assert (tmp_path / "died").exists()
    assert (model.embedding_ == expected).all()


@pytest.mark.parametrize(
    "model",
    [
        MDS(metric="manhattan", n_landmarks=40),
        ClassicalMDS(3, metric="manhattan", n_landmarks=40),
        KernelPCA(3, kernel="poly", n_landmarks=40),
    ],
    ids=lambda model: type(model).__name__,
)
def test_landmarks_come_from_all_rows_and_all_are_placed(model, tmp_path):
    rows = gaussian(20_000, 30) * np.r_[3, 2, np.full(28, 0.1)]
    rare = [5, 7001, 12_345, 19_999]
    rows[rare] *= 0.1  # Manhattan landmarks widen a loose far group, in memory too.
    rows[rare, -1] += 400
    Y = model.fit(lazy(rows, 2500)).embedding_
    assert Y.shape[0] == len(rows)
    assert set(rare) & set(model.landmarks_)
    gaps = cdist(Y[rare], Y)
    assert gaps[:, rare].max() < np.delete(gaps, rare, axis=1).min()
    others = np.setdiff1d(np.arange(200), model.landmarks_)
    save(model, tmp_path / "model.npz")
    assert_close(load(tmp_path / "model.npz").transform(rows[others]), Y[others], 1e-6)


@pytest.mark.parametrize("row", [1, 3333])
def test_a_bad_cell_is_named_by_its_row_in_the_whole_array(row):
    bad = X.copy()
    bad[row, 3] = np.nan
    with pytest.raises(ValueError, match=f"row {row}, column 3"):
        TSNE().fit(lazy(bad))


def test_a_graph_too_large_is_refused_before_the_search():
    huge = da.zeros((2**22, 50), chunks=(2**19, -1))
    with dask.config.set({"array.chunk-size": "128MiB"}), pytest.raises(MemoryError, match="graph"):
        UMAP(n_neighbors=10**6).fit(huge)


@pytest.mark.parametrize("metric", ["cosine", "cityblock"])
def test_ties_make_no_hubs_and_do_not_follow_the_shards(metric):
    rows = scipy.sparse.identity(N, format="csr")
    indices, distances = nearest_neighbors(lazy(rows), 10, metric)
    assert (distances == {"cosine": 1, "cityblock": 2}[metric]).all()
    assert (np.diff(np.sort(np.c_[indices, np.arange(N)])) > 0).all()
    assert np.bincount(indices.ravel()).max() < 50
    graph = scipy.sparse.csr_matrix((distances.ravel(), indices.ravel(), np.arange(N + 1) * 10))
    assert connected_components(graph)[0] == 1


def test_tied_rows_that_spill_into_another_shard_are_no_hubs():
    # There are four shards, and 15 rows of the large group share one with the small group.
    rows = np.repeat(np.float32([[0] * 6, [1] * 6]), [N // 4 - 15, N - N // 4 + 15], axis=0)
    indices, distances = nearest_neighbors(lazy(rows), 10)
    assert not distances.any()
    # In a fair draw, each row is listed about 10 times.
    assert np.bincount(indices.ravel()).max() < 70


@pytest.mark.parametrize("metric", ["gower", "seuclidean", "mahalanobis"])
def test_a_metric_takes_its_scales_from_every_row(metric):
    rows = np.c_[X, np.zeros(N)]
    rows[3333, -1] = 1
    rows[np.arange(8) * 500 + 7, np.arange(8)] = 30
    if metric == "gower":
        scaled = rows / np.ptp(rows, axis=0) / rows.shape[1]
        exact = cdist(scaled[3330:3340], scaled, "cityblock")
    else:
        covariance = np.cov(rows.T)
        params = {"V": covariance.diagonal()}
        params = params if metric == "seuclidean" else {"VI": np.linalg.inv(covariance)}
        exact = cdist(rows[3330:3340], rows, metric, **params)
    indices, distances = nearest_neighbors(lazy(rows), 3, metric)
    assert_close(distances[3330:3340], np.take_along_axis(exact, indices[3330:3340], 1), 1e-9)


def test_categories_that_few_rows_have_are_told_apart():
    rows = np.c_[np.zeros(N), np.arange(N) / N]
    rows[[900, 1700, 4000], 0] = 1, 2, 3
    model = MDS(metric=Gower(["nominal", "ordinal"]), n_landmarks=10)
    assert model.fit(lazy(rows))._source.column_levels[0] == [0, 1, 2, 3]
    rows[3333, 1] = np.inf
    with pytest.raises(ValueError, match="row 3333, column 1"):
        nearest_neighbors(lazy(rows), 3, "gower")


def test_few_distinct_rows_do_not_cut_the_array_into_crumbs():
    model = UMAP(n_epochs=10).fit(lazy(X[np.arange(N) % 3]))
    assert len(np.unique(model.embedding_, axis=0)) == 3
    assert model.transform(lazy(X)).numblocks[0] < 20


@pytest.mark.parametrize("distinct", [1, 5])
def test_a_model_of_few_distinct_rows_places_as_it_does_once_saved(distinct, tmp_path):
    model = UMAP(n_epochs=10).fit(lazy(X[np.arange(N) % distinct]))
    save(model, tmp_path / "model.npz")
    expected = load(tmp_path / "model.npz").transform(X[:30])
    np.testing.assert_allclose(model.transform(X[:30]), expected, atol=1e-4)


@pytest.mark.parametrize("case", ["far rows", "few weights", "heavy rows", "kernel"])
def test_landmark_axes_are_those_of_all_rows(case):
    rows = gaussian(8000, 20) * np.r_[5, 3, np.full(18, 0.3)]
    rows[[5, 3000, 6000, 7777], -1] += 80  # Too few for an axis, unless they count for more.
    weights = np.ones(len(rows))
    if case == "few weights":
        weights[np.arange(len(rows)) % 200 > 0] = 0
    elif case == "heavy rows":
        weights[rows[:, 1].argsort()[-3:]] = 5000
    inputs = {"sample_weight": weights} if np.ptp(weights) else {}
    model = (KernelPCA if case == "kernel" else ClassicalMDS)(2, n_landmarks=100)
    Y = model.fit(lazy(rows, 2000), **inputs).embedding_
    values, axes = np.linalg.eigh(np.cov(rows.T, aweights=weights, ddof=0) * weights.sum())
    np.testing.assert_allclose(model.eigenvalues_, values[:-3:-1], rtol=0.2)
    assert procrustes(Y, rows @ axes[:, -2:])[2] < 0.01


@pytest.mark.parametrize("kernel", ["rbf", "linear"])
def test_landmark_axes_are_in_the_order_of_all_rows(kernel):
    # The axes are nearly tied, so the candidates rank them otherwise.
    rows = gaussian(N, 8)
    model = KernelPCA(8, kernel=kernel, n_landmarks=40, fit_inverse_transform=True)
    model.fit(lazy(rows))
    assert (np.diff(model.eigenvalues_) <= 0).all()
    assert_close(model.eigenvalues_, np.square(model.embedding_).sum(axis=0), 1e-6)
    assert_close(model.transform(rows), model.embedding_, 1e-6)
    assert_close(model.X_transformed_fit_, model.embedding_[model.landmarks_], 1e-6)


@pytest.mark.parametrize(
    ("model", "form"),
    [
        (TSNE(perplexity=2, metric="braycurtis", max_iter=1), np.asarray),
        (ClassicalMDS(metric="hellinger", n_landmarks=20), scipy.sparse.csr_array),
    ],
)
def test_empty_rows_of_any_block_are_warned_of_once(model, form):
    rows = abs(X)
    rows[[1, 2000, 4400]] = 0
    with pytest.warns(UserWarning, match="only zeros in rows 1, 2000, 4400 ") as caught:
        model.fit(lazy(form(rows)))
    assert len(caught) == 1


@pytest.mark.parametrize("form", [np.asarray, scipy.sparse.csr_array])
def test_shares_of_each_rows_largest_cell_are_not_taken_for_presences(form):
    model = ClassicalMDS(metric="aitchison", n_landmarks=20)
    with pytest.warns(UserWarning, match="hides their ratios"):
        model.fit(lazy(form(abs(X) / abs(X).max(axis=1, keepdims=True))))


def test_landmarks_take_a_start_and_check_the_weights_of_every_row():
    assert MDS(n_landmarks=20, init=X[:, :2]).fit(lazy(X)).embedding_.shape == (N, 2)
    with pytest.raises(ValueError, match="3333"):
        ClassicalMDS(n_landmarks=20).fit(lazy(X), sample_weight=1 - 2.0 * (np.arange(N) == 3333))


def test_a_model_whose_persisted_rows_are_gone_says_so(cluster, tmp_path):
    with Client(cluster):
        model = UMAP(n_epochs=10).fit(lazy(X[np.arange(N) % 30], N).persist())
    for use in (lambda: model.transform(X[:1]), lambda: save(model, tmp_path / "model.npz")):
        with pytest.raises(ValueError, match="Client is closed"):
            use()


def test_a_sparse_table_that_starts_with_empty_rows_is_not_taken_for_small():
    rows = np.tile(X, 4) * (np.arange(N) >= 800)[:, None]
    with dask.config.set({"array.chunk-size": "1MiB"}):
        assert not is_one_shard(DaskBlocks(lazy(scipy.sparse.csr_matrix(rows)), counted=True))


@pytest.mark.parametrize("seed", range(3))
def test_a_loose_group_far_from_every_pivot_finds_its_members(seed):
    rows = 3 * gaussian(N, 10, seed=seed)
    rows[:, 3:] /= 30
    # Far above the sheet, and so wide that its members fall into cells all over it.
    rows[::450, 3] += 40
    _, distances = nearest_neighbors(lazy(rows), 9)
    exact = np.sort(cdist(rows[::450], rows), axis=1)[:, 1:10]
    assert np.mean(np.asarray(distances)[::450] <= exact[:, -1:] * (1 + 1e-9)) >= 0.95


def test_a_wide_cloud_elsewhere_does_not_hide_far_groups():
    rows = gaussian(N, 10) * np.r_[3, 3, 3, np.zeros(7)]
    rare, group = np.arange(140) * 25, np.arange(140) % 14
    rows[rare, 3 + group // 2] = np.where(group % 2, 40, -40)
    # Its rows lie further from their pivots than the groups do.
    rows[-500:] = 100 * gaussian(500, 10, seed=1) + 1000
    _, distances = nearest_neighbors(lazy(rows), 9)
    exact = np.sort(cdist(rows[rare], rows), axis=1)[:, [9]]
    assert np.mean(distances[rare] <= exact * (1 + 1e-9)) >= 0.99
