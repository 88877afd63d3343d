"""Scores of a map. The data comes first, and the map second."""

from ._neighborhoods import continuity, distance_correlation, neighbor_recall, trustworthiness
from ._procrustes import Procrustes, procrustes
from ._stress import sstress, stress

__all__ = [
    "Procrustes",
    "continuity",
    "distance_correlation",
    "neighbor_recall",
    "procrustes",
    "sstress",
    "stress",
    "trustworthiness",
]
