"""The public names that need scikit-learn or the core."""

from ._classical_mds import ClassicalMDS
from ._distances import pairwise_distances
from ._features import FeatureDissimilarity, Gower
from ._incremental_pca import IncrementalPCA
from ._indscal import INDSCAL
from ._isomap import Isomap
from ._kernel_pca import KernelPCA
from ._linalg import double_center, factor_gram, top_eigenpairs
from ._mds import MDS
from ._neighbors import nearest_neighbors
from ._neighbors_transformer import KNeighborsTransformer
from ._pca import PCA
from ._perplexity import calibrate_perplexity
from ._rda import RDA
from ._saving import load, save
from ._similarities import to_dissimilarity
from ._smacof import smacof
from ._sne import SNE
from ._spectral_embedding import SpectralEmbedding
from ._tsne import TSNE
from ._umap import UMAP
from ._unfolding import Unfolding

__all__ = [
    "INDSCAL",
    "MDS",
    "PCA",
    "RDA",
    "SNE",
    "TSNE",
    "UMAP",
    "ClassicalMDS",
    "FeatureDissimilarity",
    "Gower",
    "IncrementalPCA",
    "Isomap",
    "KNeighborsTransformer",
    "KernelPCA",
    "SpectralEmbedding",
    "Unfolding",
    "calibrate_perplexity",
    "double_center",
    "factor_gram",
    "load",
    "nearest_neighbors",
    "pairwise_distances",
    "save",
    "smacof",
    "to_dissimilarity",
    "top_eigenpairs",
]
