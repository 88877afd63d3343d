import numpy as np
import pandas as pd
import pytest
import scipy.sparse
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import pdist, squareform
from scipy.stats import rankdata

from fastembed import MDS, to_dissimilarity

S = squareform(np.random.default_rng(0).integers(1, 10, 21) / 10) + np.eye(7)
EXPECTED = np.outer(S.sum(1), S.sum(0)) / S.sum()
FORMULAS = {
    "complement": 1 - S,
    "confusion": 1 - S,
    "membership": 1 - S,
    7: 7 - S,
    "corr": np.sqrt(1 - S),
    "reverse": S.min() + S.max() - S,
    "ranks": rankdata(-S).reshape(S.shape),
    "reciprocal": 1 / S,
    "transition": S**-0.5,
    "probability": np.arcsin(S) ** -0.5,
    "exp": -np.log(S),
    "gaussian": np.sqrt(-np.log(S)),
    "cooccurrence": 1 / (1 + S / EXPECTED),
    "gravity": np.sqrt(EXPECTED / S),
}


@pytest.mark.parametrize("method", FORMULAS)
def test_each_method_is_its_formula_and_can_be_mapped(method):
    D = to_dissimilarity(S, method)
    assert_allclose(D, FORMULAS[method] * (1 - np.eye(7)), atol=1e-14)
    MDS(metric="precomputed", n_init=1).fit(D)


def test_equals_r(ordination):
    for name, expected in ordination.expected["smacof"]["sim2diss"].items():
        table = ordination.table("correlations" if name == "corr" else "similarities")
        D = to_dissimilarity(table, 1 if name == "subtract_from_1" else name)
        assert_allclose(D, np.array(expected) * (1 - np.eye(len(D))), atol=1e-9)


@pytest.fixture
def ordination(reference):
    return type(reference)(reference.folder / "ordination")


def test_correlations_become_distances_between_standardised_columns():
    X = np.random.default_rng(1).standard_normal((30, 5))
    X[:, 4] = 3 * X[:, 0]
    D = to_dissimilarity(np.corrcoef(X.T) * (1 + 1e-15), "corr")
    assert_allclose(D, squareform(pdist(((X - X.mean(0)) / X.std(0)).T)) / np.sqrt(60), atol=1e-7)


def test_every_form_of_input():
    D = to_dissimilarity(S)
    assert_array_equal(to_dissimilarity(squareform(S, checks=False)), squareform(D))
    assert_array_equal(to_dissimilarity(scipy.sparse.csr_array(S)), D)
    assert to_dissimilarity(S.astype("f4")).dtype == np.float32
    names = list("abcdefg")
    shuffled = pd.DataFrame(S, names, names)[names[::-1]]
    pd.testing.assert_frame_equal(to_dissimilarity(shuffled), pd.DataFrame(D, names, names))


def test_a_square_table_of_people_and_items_keeps_its_diagonal():
    ratings = pd.DataFrame([[1, 5], [4, 2]], ["Ann", "Bo"], ["tea", "jam"])
    expected = [[5, 1], [2, 4]]
    assert_array_equal(to_dissimilarity(ratings, "reverse"), expected)
    assert_array_equal(to_dissimilarity(ratings.values, "reverse", zero_diagonal=False), expected)


@pytest.mark.parametrize("form", [np.array, lambda X: pd.DataFrame(X, columns=list("abc"))])
def test_without_names_the_values_tell_people_and_items_from_pairs(form):
    ratings = np.array([[5, 1, 4], [2, 3, 5], [1, 2, 2]])
    assert_array_equal(to_dissimilarity(form(ratings), "reverse"), 6 - ratings)
    hollow = ratings * (1 - np.eye(3))
    for pairs in (ratings + ratings.T, ratings + np.diag([1, 4, 2]), hollow):
        assert not np.diag(to_dissimilarity(form(pairs), 20)).any()


def test_many_ranks_and_negative_ratings():
    table = np.random.default_rng(2).integers(-50, 50, (700, 300))
    assert_array_equal(to_dissimilarity(table, "ranks").ravel(), rankdata(-table))
    assert_array_equal(to_dissimilarity(table, "reverse"), 49 - table)


def test_ranks_of_every_sign_and_size_pass_over_missing_cells():
    cells = [np.nan, -0.0, 0.0, 5e-324, -5e-324, 1e308, -1e308, 0.5, -2]
    table = np.random.default_rng(3).choice(cells, (20, 30))
    expected = rankdata(-table, nan_policy="omit").reshape(table.shape)
    assert_array_equal(to_dissimilarity(table, "ranks"), expected)


def test_missing_values_stay_and_zeros_that_would_be_infinite_join_them():
    counts = np.array([[0, 2, np.nan], [2, 0, 0], [np.nan, 0, 0]])
    with pytest.warns(UserWarning, match="2 cells are now missing.*row 1, column 2"):
        D = to_dissimilarity(counts, "reciprocal")
    assert_array_equal(squareform(D, checks=False), [0.5, np.nan, np.nan])
    assert to_dissimilarity(counts, "cooccurrence")[1, 2] == 1


@pytest.mark.parametrize(
    ("cell", "method", "message"),
    [
        (1.5, "complement", "row 0, column 1.* is 1.5.*above 1"),
        (-2, "corr", "below -1"),
        (-0.1, "gravity", "below 0"),
        (np.inf, "reverse", "infinity at row 0, column 1"),
        (0.5, "inverse", "method must be one of 'complement'"),
    ],
)
def test_errors(cell, method, message):
    with pytest.raises(ValueError, match=message):
        to_dissimilarity([[1, cell], [cell, 1]], method)
