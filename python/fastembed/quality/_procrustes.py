"""Laying one map over another."""

from dataclasses import dataclass

import numpy as np

from .. import _core
from .._base.parameters import flag
from .._base.running import running
from .._data.arrays import Array, Data, as_rows, cast, float_type
from .._data.labels import Alignment


@dataclass(frozen=True, eq=False)
class Procrustes:
    """The motion ``scale * Y @ rotation + translation``, and how well it fits."""

    rotation: Array
    scale: float
    translation: Array
    #: The squared error that is left, over the target's sum of squares about its mean.
    disparity: float

    def transform(self, Y: Data) -> Array:
        """Move the map, or any other points of its space."""
        with running(None) as context:
            moved = _core.move_points(
                _points(Y, "Y"), self.rotation, self.scale, self.translation, context
            )
        return cast(moved, float_type(Y))


def procrustes(
    target: Data, X_embedded: Data, *, scaling: bool = True, reflection: bool = True
) -> Procrustes:
    """The motion that lays a map over a target of the same shape, in least squares.

    By default its `disparity` is that of `scipy.spatial.procrustes`, from 0 to 1.

    Parameters
    ----------
    target, X_embedded : arrays of shape (n_samples, n_components)
        The rows of two DataFrames are matched by name.
    scaling, reflection : bool
        Whether the motion may change the map's size, and mirror it.

    Examples
    --------
    >>> from fastembed import quality
    >>> motion = quality.procrustes([[1, 1], [3, 1], [1, 5]], [[0, 0], [0, 1], [2, 0]])
    >>> round(motion.scale, 6), round(motion.disparity, 6)
    (2.0, 0.0)
    >>> motion.transform([[1, 1]]).round(6).tolist()
    [[3.0, 3.0]]
    """
    aligned = Alignment()
    target, X_embedded = aligned.rows(target, "target"), aligned.rows(X_embedded, "X_embedded")
    with running(None) as context:
        return Procrustes(
            *_core.procrustes(
                _points(target, "target"),
                _points(X_embedded, "X_embedded"),
                flag("scaling", scaling),
                flag("reflection", reflection),
                context,
            )
        )


def _points(X: Data, name: str) -> Array:
    points = np.asarray(as_rows(X, name, sparse=False), np.float64)
    # NumPy calls a reversed single column contiguous, but pybind11 refuses its stride.
    return points.ravel().reshape(points.shape)
