"""Pictures of maps and fits. Each function draws on `ax`, or on a new figure, and returns it."""

try:
    import matplotlib  # noqa: F401
except ImportError as error:
    raise ImportError(
        'fastembed.plot needs matplotlib. In a clone of the project, run: pip install ".[plot]"'
    ) from error

from ._diagnostics import biplot, loss, scree, shepard
from ._embedding import embedding

__all__ = ["biplot", "embedding", "loss", "scree", "shepard"]
