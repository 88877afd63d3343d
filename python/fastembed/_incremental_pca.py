"""PCA in batches, in memory that does not grow with the rows."""

from collections.abc import Iterable, Iterator
from typing import Any, ClassVar

import numpy as np
from sklearn.utils import gen_batches
from sklearn.utils.metadata_routing import UNUSED

from . import _core
from ._base.errors import InputError, Option
from ._base.fields import NUMBER, Field
from ._base.parameters import Count, RandomState, flag, optional_whole_number, whole_number
from ._data.arrays import Array, Data, as_rows, to_core
from ._data.blocks import MOST_BLOCK_CELLS, RowBlocks, numbered_from
from ._data.containers import is_dask
from ._estimators.estimator import dask_blocks
from ._estimators.principal import PrincipalEstimator, require_count

# The default height of a batch, as in scikit-learn.
ROWS_PER_COLUMN = 5


class IncrementalPCA(PrincipalEstimator):
    """PCA that keeps only its leading axes from one batch of rows to the next.

    The axes are those of scikit-learn's class: approximate, unless all of them are kept.
    `PCA.partial_fit` is exact, and takes more memory.

    Parameters
    ----------
    n_components : int or None
        None keeps min(rows, columns) of the first batch.
    whiten : bool
        Give the scores unit variance.
    batch_size : int or None
        The rows in each batch of `fit`. None is five for each column.
    n_jobs : int or None
        Threads. None uses every core. Results do not depend on it.
    random_state : int, RandomState, Generator or None
        Seeds the eigensolver, and so matters only among equal eigenvalues.
    verbose : int
        Show a progress bar.
    copy
        Accepted as in scikit-learn, without effect: X never changes.

    Attributes
    ----------
    components_, explained_variance_, explained_variance_ratio_, singular_values_ : arrays
        As in `PCA`, but always float64, since each batch builds on them.
    mean_, var_ : arrays of shape (n_features,)
        The mean and variance of each column, over all rows so far.
    noise_variance_ : float
        The mean variance of the axes left out, over all rows so far.
    n_components_, n_samples_seen_, batch_size_ : int

    Examples
    --------
    >>> from fastembed import IncrementalPCA
    >>> model = IncrementalPCA(1).partial_fit([[0, 0], [3, 4]]).partial_fit([[6, 8]])
    >>> model.components_.round(6).tolist(), model.n_samples_seen_
    ([[0.6, 0.8]], 3)
    """

    var_: Array
    n_samples_seen_: int
    batch_size_: int
    _fields = PrincipalEstimator._fields | {
        "variances": Field("var_", "d"),
        "column_deviations": Field("_column_deviations", "d"),
        "epsilon": Field("_epsilon", NUMBER),
        "n_samples": Field("n_samples_seen_", NUMBER),
        "batch_size": Field("batch_size_", int, optional=True),
    }
    __metadata_request__partial_fit: ClassVar = {"check_input": UNUSED}

    def __init__(
        self,
        n_components: Count | None = None,
        *,
        whiten: bool = False,
        copy: bool = True,
        batch_size: Count | None = None,
        n_jobs: int | None = None,
        random_state: RandomState = 0,
        verbose: int = 0,
    ) -> None:
        self.n_components = n_components
        self.whiten = whiten
        self.copy = copy
        self.batch_size = batch_size
        self.n_jobs = n_jobs
        self.random_state = random_state
        self.verbose = verbose

    def partial_fit(self, X: Data, y: object = None, check_input: bool = True) -> "IncrementalPCA":
        """Add the rows of X as one batch. They are checked whatever `check_input` says."""
        adding = getattr(self, "components_", None) is not None
        with self._fitting(keep=True) as context:
            if is_dask(X := self._contents(X, reset=not adding)):
                blocks = dask_blocks(X, counted=True)
                X = blocks.take(np.arange(blocks.shape[0]))
            rows = self._read(X, reset=not adding)
            self._add([(0, rows)], rows.shape, context, self._so_far() if adding else None)
        return self

    def _fit(self, X: Data, context: _core.Context) -> None:
        if type(X) in (np.ndarray, np.memmap) and X.ndim == 2 and X.size:
            self._check_width(X, reset=True)  # It is converted a batch at a time.
        else:
            X = self._read(X, reset=True)
        batches = ((span.start, X[span]) for span in self._spans(X.shape))
        self._add(batches, X.shape, context)

    def _fit_blocks(self, blocks: RowBlocks, context: _core.Context) -> None:
        self._check_width(blocks.table, reset=True)
        self._add(fetched(blocks, self._spans(blocks.shape)), blocks.shape, context)

    def _count(self) -> int | None:
        return optional_whole_number("n_components", self.n_components, 0)

    def _spans(self, shape: tuple[int, int]) -> list[slice]:
        (n, d), size, count = shape, self.batch_size, self._count()
        require_count(count, min(n, d), "min(n_samples, n_features)")
        self.batch_size_ = ROWS_PER_COLUMN * d if size is None else whole_number("batch_size", size)
        return list(gen_batches(n, self.batch_size_, min_batch_size=count or 0))

    def _add(
        self,
        batches: Iterable[tuple[int, Data]],
        shape: tuple[int, int],
        context: _core.Context,
        fit: Any = None,
    ) -> None:
        """Each batch comes with the number of its first row in a table of this shape."""
        flag("whiten", self.whiten)
        options, count = _core.PcaOptions(), self._count()
        options.solver = self._solver_options()
        require_count(count, shape[1], "n_features")
        if fit and count not in (None, self._n_features_out):
            raise InputError(
                Option("n_components", count),
                f", but the earlier batches kept {self._n_features_out}. ",
                "Set it back, or start again with fit.",
            )
        count = self._n_features_out if fit else count
        context.begin_stage("components")
        for first, batch in batches:
            options.n_components = count = min(batch.shape) if count is None else count
            with numbered_from(first):
                fit = _core.incremental_pca(to_core(as_rows(batch)), options, fit, context)
        self._adopt_axes(fit.model, np.float64)
        self.n_samples_seen_, _, _, _, spread = fit.columns.state()
        self._epsilon = fit.model.epsilon
        self._column_deviations = spread / self.n_samples_seen_**0.5
        with np.errstate(over="ignore", under="ignore"):
            self.var_ = self._column_deviations**2

    def _so_far(self) -> _core.IncrementalPca:
        n = int(self.n_samples_seen_)
        spread = self._root("var_", "_column_deviations") * n**0.5
        return _core.IncrementalPca(_core.Columns((n, n, n, self.mean_, spread)), self._model())

    def _rounding(self) -> float:
        return float(vars(self).get("_epsilon", super()._rounding()))


def fetched(blocks: RowBlocks, spans: list[slice]) -> Iterator[tuple[int, Data]]:
    """Many batches are fetched at once, since each fetch computes whole blocks."""
    (n, d), first, stop = blocks.shape, 0, 0
    for span in spans:
        if span.stop > stop:
            first, stop = span.start, max(span.stop, min(n, span.start + MOST_BLOCK_CELLS // d))
            with numbered_from(first):
                rows = as_rows(blocks.take(np.arange(first, stop)))
        yield span.start, rows[span.start - first : span.stop - first]
