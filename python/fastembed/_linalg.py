"""Eigenpairs, double centring and Gram factoring."""

from typing import Literal, overload

from . import _core
from ._base.parameters import (
    Count,
    RandomState,
    flag,
    number,
    optional_whole_number,
    seed_of,
    whole_number,
)
from ._base.running import running
from ._base.warning import warn_unless_converged
from ._data.arrays import Array, Data, as_rows, cast, csr_to_core, float_type, is_sparse
from ._sources.precomputed import Distances, KernelMatrix


@overload
def top_eigenpairs(
    A: Data,
    k: Count,
    *,
    tol: float | None = ...,
    max_iter: Count | None = ...,
    return_n_iter: Literal[False] = ...,
    random_state: RandomState = ...,
    n_jobs: int | None = ...,
) -> tuple[Array, Array]: ...
@overload
def top_eigenpairs(
    A: Data,
    k: Count,
    *,
    tol: float | None = ...,
    max_iter: Count | None = ...,
    return_n_iter: Literal[True],
    random_state: RandomState = ...,
    n_jobs: int | None = ...,
) -> tuple[Array, Array, int]: ...
def top_eigenpairs(
    A: Data,
    k: Count,
    *,
    tol: float | None = None,
    max_iter: Count | None = None,
    return_n_iter: bool = False,
    random_state: RandomState = 0,
    n_jobs: int | None = None,
) -> tuple[Array, Array] | tuple[Array, Array, int]:
    """The k algebraically largest eigenvalues of a symmetric matrix, with their eigenvectors.

    Warns with a ConvergenceWarning if `max_iter` products were not enough.

    Parameters
    ----------
    A : array, sparse matrix or scipy.sparse.linalg.LinearOperator
    k : int
    tol : float or None
        Stop when ‖Av - λv‖ <= tol · |λ|, or is within the rounding of ‖A‖. None is 1e-9, or 1e-5
        for float32.
    max_iter : int or None
        Products with a block of vectors. None is 3,000.
    return_n_iter : bool
        Also return the products taken, which is 0 for a problem small enough to solve in full.
    random_state, n_jobs
        As for the estimators.

    Returns
    -------
    values : array of shape (k,), in descending order
    vectors : array of shape (n, k)

    Examples
    --------
    >>> from fastembed import top_eigenpairs
    >>> top_eigenpairs([[1, 0, 0], [0, -5, 0], [0, 0, 2]], 2)[0].tolist()
    [2.0, 1.0]
    """
    options = _core.EigenOptions()
    options.seed = seed_of(random_state)
    options.tolerance = None if tol is None else number("tol", tol, 0)
    options.max_iterations = optional_whole_number("max_iter", max_iter) or options.max_iterations
    k, return_n_iter = whole_number("k", k), flag("return_n_iter", return_n_iter)
    with running(n_jobs) as context:
        if hasattr(A, "matmat"):
            found = _core.top_eigenpairs_of_operator(A.shape[0], A.matmat, k, options, context)
        elif is_sparse(A := as_rows(A, "A")):
            found = _core.top_eigenpairs_of_sparse(
                csr_to_core(A.astype(float)), k, options, context
            )
        else:
            found = _core.top_eigenpairs(KernelMatrix().among(A, context), k, options, context)
    values, vectors, convergence = found
    warn_unless_converged(convergence)
    values, vectors = cast(values, float_type(A)), cast(vectors, float_type(A))
    return (values, vectors, convergence.iterations) if return_n_iter else (values, vectors)


def factor_gram(M: Data, n_components: Count | None = None, *, n_jobs: int | None = None) -> Array:
    """Points P with P Pᵀ = M, from M = UΣUᵀ as UΣ^½. They are not centred.

    M must be symmetric and positive semidefinite; otherwise the error gives its most negative
    eigenvalue. By default there is one axis for each positive eigenvalue. In each axis, the
    coordinate of largest magnitude is positive.

    Examples
    --------
    >>> from fastembed import factor_gram
    >>> factor_gram([[1, 2], [2, 4]]).round(6).tolist()
    [[1.0], [2.0]]
    """
    source = KernelMatrix()
    count = optional_whole_number("n_components", n_components)
    with running(n_jobs) as context:
        points, convergence = _core.factor_gram(
            source.among(source.read(M), context), count, context
        )
    warn_unless_converged(convergence)
    return points


def double_center(D: Data, *, n_jobs: int | None = None) -> Array:
    """-½ J (D∘D) J: the inner products about the mean, from square or condensed distances.

    Examples
    --------
    >>> from fastembed import double_center
    >>> double_center([[0, 2], [2, 0]]).tolist()
    [[1.0, -1.0], [-1.0, 1.0]]
    """
    source = Distances().matching(D)
    with running(n_jobs) as context:
        return _core.double_center(source.among(source.read(D), context), context)
