import numpy as np
import pytest
import scipy.sparse
import scipy.sparse.linalg
from scipy.spatial.distance import squareform
from sklearn.exceptions import ConvergenceWarning

from fastembed import double_center, factor_gram, top_eigenpairs
from helpers import DISTANCES, assert_close, centered, gaussian


def with_spectrum(values, seed=0):
    q = np.linalg.qr(gaussian(len(values), len(values), seed=seed))[0]
    A = (q * values) @ q.T
    return (A + A.T) / 2


def spectra(n):
    return {
        "flat": gaussian(n),
        "decaying": 0.7 ** np.arange(n),
        "mostly negative": np.r_[3, 2, 1, -np.linspace(1, 100, n - 3)],
        "low rank": np.r_[5, 4, np.zeros(n - 2)],
        "identity": np.ones(n),
        "zero": np.zeros(n),
        "more copies than a block": np.r_[np.full(min(35, n), 2), np.linspace(0, 1, n)][:n],
    }


@pytest.mark.parametrize("dtype", ["f4", "f8"])
@pytest.mark.parametrize(("n", "k"), [(5, 5), (150, 20), (700, 1), (700, 40)])
@pytest.mark.parametrize("kind", spectra(5))
def test_eigenpairs(kind, n, k, dtype):
    spectrum = spectra(n)[kind]
    A = with_spectrum(spectrum)
    values, vectors = top_eigenpairs(A.astype(dtype), k)
    norm = np.abs(spectrum).max()
    assert (
        np.abs(values - np.sort(spectrum)[::-1][:k]).max()
        <= (1e-9 if dtype == "f8" else 1e-4) * norm
    )
    residual = np.linalg.norm(A @ vectors - vectors * values, axis=0).max()
    assert residual <= (1e-7 if dtype == "f8" else 1e-4) * norm
    assert_close(vectors.T @ vectors, np.eye(k), 1e-10 if dtype == "f8" else 1e-4)
    assert vectors.dtype == dtype


@pytest.mark.parametrize("factor", [1e-170, 1e160])
@pytest.mark.parametrize(
    "wrap", [np.asarray, scipy.sparse.csr_matrix, scipy.sparse.linalg.aslinearoperator]
)
def test_any_operator_in_any_units(wrap, factor):
    A = with_spectrum(np.arange(400.0))
    assert_close(top_eigenpairs(wrap(A * factor), 2)[0] / factor, [399, 398], 1e-9)


def test_reports_iterations_and_warns():
    A = with_spectrum(gaussian(600))
    assert top_eigenpairs(A, 2, return_n_iter=True)[2] > 3
    with pytest.warns(ConvergenceWarning, match="in 3 iterations"):
        top_eigenpairs(A, 2, max_iter=3)


@pytest.mark.parametrize("wrap", [np.asarray, scipy.sparse.csr_matrix])
def test_refuses_asymmetry(wrap):
    with pytest.raises(ValueError, match="row 0, column 1 is 2 and row 1, column 0 is 3"):
        top_eigenpairs(wrap(np.array([[1.0, 2], [3, 4]])), 1)


@pytest.mark.parametrize("n", [30, 500])
@pytest.mark.parametrize("count", [None, 6, 8])
def test_factor_gram_reproduces_inner_products(n, count):
    X = gaussian(n, 6) + 2
    points = factor_gram(X @ X.T, count)
    assert points.shape == (n, count or 6)
    assert not points[:, 6:].any()
    assert_close(points @ points.T, X @ X.T, 1e-10)


@pytest.mark.parametrize(("n", "count"), [(20, None), (20, 2), (500, 2)])
def test_factor_gram_names_the_most_negative_eigenvalue(n, count):
    with pytest.raises(ValueError, match=r"not positive semidefinite.*-0\.25"):
        factor_gram(with_spectrum(np.r_[np.linspace(0, 9, n - 2), -0.1, -0.25]), count)


@pytest.mark.parametrize("D", [DISTANCES, squareform(DISTANCES)])
def test_double_center(D):
    assert_close(double_center(D), centered(-0.5 * DISTANCES**2), 1e-13)
