"""Procrustes analysis against SciPy and the singular value decomposition."""

import numpy as np
import pytest
import scipy.spatial

from fastembed import quality
from helpers import assert_close, gaussian


@pytest.mark.parametrize("axes", [1, 2, 3, 12])
@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("scaling", [True, False])
@pytest.mark.parametrize("reflection", [True, False])
def test_against_the_svd(axes, seed, scaling, reflection):
    X, Y = gaussian(40, axes, seed=seed) + 3, 5 * gaussian(40, axes, seed=seed + 9) - 1
    x, y = X - X.mean(0), Y - Y.mean(0)
    U, _, Vt = np.linalg.svd(y.T @ x)
    if not reflection:
        U[:, -1] *= np.linalg.det(U @ Vt)
    turned = y @ U @ Vt
    expected = turned * (max(0, (turned * x).sum()) / (y**2).sum() if scaling else 1) + X.mean(0)
    motion = quality.procrustes(X, Y, scaling=scaling, reflection=reflection)
    assert_close(motion.transform(Y), expected, 1e-11)
    assert motion.disparity == pytest.approx(((expected - X) ** 2).sum() / (x**2).sum())
    if scaling and reflection:
        assert motion.disparity == pytest.approx(scipy.spatial.procrustes(X, Y)[2])


@pytest.mark.parametrize("unit", [1, 1e-170, 1e160])
def test_the_motion_serves_other_points(unit):
    X = gaussian(30, 3) * [1, 1e-3, 1e-5]
    Y = (X @ np.linalg.qr(gaussian(3, 3))[0] + 2) * unit
    motion = quality.procrustes(X[:20], Y[:20])
    assert motion.disparity < 1e-20
    assert_close(motion.transform(Y[20:]), X[20:], 1e-10)


@pytest.mark.parametrize("rank", [1, 2, 3])
def test_flat_maps_still_get_a_rotation(rank):
    X = gaussian(30, 4) * (np.arange(4) < rank)
    for Y in (-X, X @ np.linalg.qr(gaussian(4, 4))[0]):
        motion = quality.procrustes(X, Y, reflection=False)
        assert_close(motion.rotation @ motion.rotation.T, np.eye(4), 1e-13)
        assert np.linalg.det(motion.rotation) == pytest.approx(1)
        assert motion.disparity < 1e-25


def test_types_and_bad_input():
    X = gaussian(9, 2)
    motion = quality.procrustes(X, X)
    assert motion.transform(X.astype("f4")).dtype == "f4"
    with pytest.raises(ValueError, match="3 columns"):
        motion.transform(gaussian(4, 3))
    with pytest.raises(ValueError, match="same points"):
        quality.procrustes(X, X[1:])
    with pytest.raises(ValueError, match="map coincide"):
        quality.procrustes(X, np.full((9, 2), 0.1))
    with pytest.raises(ValueError, match="target contains NaN at row 0, column 0"):
        quality.procrustes(X * np.nan, X)


@pytest.mark.parametrize("axes", [1, 5])
@pytest.mark.parametrize(
    "form", [np.asfortranarray, np.flipud, np.fliplr, lambda X: X[::2, :3] + 1e9]
)
def test_many_rows_in_any_layout(form, axes):
    X = gaussian(2 * 1024 + 3, axes)
    X, Y = form(X), form(3 * X + gaussian(*X.shape, seed=1))
    expected = scipy.spatial.procrustes(X - X[0], Y - Y[0])[2]
    assert quality.procrustes(X, Y).disparity == pytest.approx(expected, rel=1e-11)
