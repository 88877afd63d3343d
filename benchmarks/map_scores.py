"""Scores of a t-SNE map, in NumPy and scikit-learn alone.

Libraries' own KL values are not comparable, so every map is scored against one P: exact 90
neighbours, perplexity 30, symmetrised, with the exact normaliser.
"""

import numpy as np
import scipy.sparse
from sklearn.neighbors import NearestNeighbors

from datasets import Store

PERPLEXITY = 30
NEIGHBORS = 3 * PERPLEXITY
KEPT = 10


def exact_neighbors(points: np.ndarray, count: int) -> np.ndarray:
    search = NearestNeighbors(n_neighbors=count).fit(points.astype("f8"))
    return search.kneighbors(return_distance=False)


def joint_affinities(points: np.ndarray, neighbors: np.ndarray) -> scipy.sparse.csr_matrix:
    n = len(points)
    points = points.astype("f8")
    squared = np.stack([((points - points[j]) ** 2).sum(1) for j in neighbors.T], axis=1)
    squared -= squared.min(1, keepdims=True)
    squared /= np.maximum(squared.mean(1, keepdims=True), 1e-300)
    low, high = np.full((n, 1), -40.0), np.full((n, 1), 40.0)
    for _ in range(50):
        log_beta = (low + high) / 2
        p = np.exp(-np.exp(log_beta) * squared)
        p /= p.sum(1, keepdims=True)
        too_flat = -(p * np.log(p + 1e-300)).sum(1, keepdims=True) > np.log(PERPLEXITY)
        low, high = np.where(too_flat, log_beta, low), np.where(too_flat, high, log_beta)
    offsets = np.arange(n + 1) * NEIGHBORS
    conditional = scipy.sparse.csr_matrix((p.ravel(), neighbors.ravel(), offsets), (n, n))
    joint = (conditional + conditional.T) / (2 * n)
    joint.eliminate_zeros()
    return joint


def normaliser(embedding: np.ndarray) -> float:
    """The sum of 1 / (1 + d²) over ordered pairs, in blocks that stay in cache."""
    y = embedding - embedding.mean(0)
    norms = (y**2).sum(1, keepdims=True)
    left = np.hstack([-2 * y, norms + 1, np.ones_like(norms)])
    right = np.hstack([y, np.ones_like(norms), norms])
    total, side = 0.0, 256
    for i in range(0, len(y), side):
        for j in range(i, len(y), side):
            block = left[i : i + side] @ right[j : j + side].T
            total += np.reciprocal(block, out=block).sum() * (1 if i == j else 2)
    return total - len(y)


def score_map(store: Store, name: str, embedding: np.ndarray) -> dict[str, float]:
    """KL(P ‖ Q), and the share of each point's 10 nearest neighbours that the map keeps."""
    true = store.cached(f"{name}-neighbors", lambda: exact_neighbors(store[name], NEIGHBORS))
    p = store.cached(f"{name}-affinities", lambda: joint_affinities(store[name], true)).tocoo()
    y = embedding.astype("f8")
    squared = sum((axis[p.row] - axis[p.col]) ** 2 for axis in y.T)
    kl = p.data @ (np.log(p.data) + np.log1p(squared)) + np.log(normaliser(y))
    mapped = exact_neighbors(y, KEPT)
    kept = (true[:, :KEPT, None] == mapped[:, None, :]).any(2).mean()
    return {"KL": float(kl), "kept": float(kept)}
