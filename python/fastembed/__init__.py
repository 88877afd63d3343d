"""Fast, accurate maps of high-dimensional data and of dissimilarities."""

import importlib
import importlib.metadata
import warnings
from typing import TYPE_CHECKING

__version__ = "0.1.0"

# Names are imported on first use, since scikit-learn takes a second and `--help` should not.
_HOMES = {
    "MDS": "_mds",
    "PCA": "_pca",
    "SNE": "_sne",
    "TSNE": "_tsne",
    "ClassicalMDS": "_classical_mds",
    "FeatureDissimilarity": "_features",
    "Gower": "_features",
    "KernelPCA": "_kernel_pca",
    "calibrate_perplexity": "_neighbors",
    "double_center": "_linalg",
    "factor_gram": "_linalg",
    "get_cmake_dir": "_cpp",
    "get_include": "_cpp",
    "load": "_saving",
    "nearest_neighbors": "_neighbors",
    "pairwise_distances": "_distances",
    "save": "_saving",
    "smacof": "_smacof",
    "top_eigenpairs": "_linalg",
}
_SUBMODULES = ("plot", "quality")

if TYPE_CHECKING:
    from . import plot as plot
    from . import quality as quality
    from ._classical_mds import ClassicalMDS as ClassicalMDS
    from ._cpp import get_cmake_dir as get_cmake_dir
    from ._cpp import get_include as get_include
    from ._distances import pairwise_distances as pairwise_distances
    from ._features import FeatureDissimilarity as FeatureDissimilarity
    from ._features import Gower as Gower
    from ._kernel_pca import KernelPCA as KernelPCA
    from ._linalg import double_center as double_center
    from ._linalg import factor_gram as factor_gram
    from ._linalg import top_eigenpairs as top_eigenpairs
    from ._mds import MDS as MDS
    from ._neighbors import calibrate_perplexity as calibrate_perplexity
    from ._neighbors import nearest_neighbors as nearest_neighbors
    from ._pca import PCA as PCA
    from ._saving import load as load
    from ._saving import save as save
    from ._smacof import smacof as smacof
    from ._sne import SNE as SNE
    from ._tsne import TSNE as TSNE
else:
    __all__ = [*_HOMES, "quality"]

    def __getattr__(name: str) -> object:
        if name in _SUBMODULES:
            return importlib.import_module(f".{name}", __name__)
        if name not in _HOMES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(importlib.import_module(f".{_HOMES[name]}", __name__), name)

    def __dir__() -> list[str]:
        return [*_HOMES, *_SUBMODULES, "__version__"]


if any(importlib.metadata.distributions(name="fastembed")):
    warnings.warn(
        "The text-embedding library 'fastembed' is installed beside fastembed-dr. They share an "
        "import name and overwrite each other's files: give each an environment of its own.",
        stacklevel=2,
    )
