"""Scores of a map. The data comes first, and the map second."""

from ._neighborhoods import continuity, distance_correlation, neighbor_recall, trustworthiness

__all__ = ["continuity", "distance_correlation", "neighbor_recall", "trustworthiness"]
