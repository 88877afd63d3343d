"""The permutation test of a linear model of distances."""

from dataclasses import dataclass
from typing import Any, Literal

from .. import _core
from .._base.errors import InputError, Option
from .._base.parameters import RandomState, choice
from .._base.running import running
from .._data.arrays import Array, Data
from .._data.containers import contents
from .._data.designs import Terms, design_of, read_columns
from .._data.labels import Alignment
from .._sources.metrics import MetricLike, fit_source, is_precomputed
from ._permutations import permutations_of, warn_if_untestable, without_strata
from ._tables import Tabular


@dataclass(frozen=True, eq=False, repr=False)
class Permanova(Tabular):
    """Each dict maps a term's name to its value. An interaction's name is "a:b"."""

    #: Degrees of freedom.
    df: dict[Any, int]
    sum_of_squares: dict[Any, float]
    #: The share of the total sum of squares.
    r2: dict[Any, float]
    #: Against the residual of the whole model.
    f: dict[Any, float]
    p: dict[Any, float]
    #: F under each permutation.
    permuted_f: dict[Any, Array]
    residual_df: int
    residual_sum_of_squares: float
    residual_r2: float
    total_df: int
    total_sum_of_squares: float

    def table(self) -> dict[str, list[Any]]:
        """A row for each term, and then for the residual and the total."""
        return {
            "term": [*map(str, self.df), "Residual", "Total"],
            "df": [*self.df.values(), self.residual_df, self.total_df],
            "sum_of_squares": [
                *self.sum_of_squares.values(),
                self.residual_sum_of_squares,
                self.total_sum_of_squares,
            ],
            "r2": [*self.r2.values(), self.residual_r2, 1.0],
            "f": [*self.f.values(), None, None],
            "p": [*self.p.values(), None, None],
        }


def permanova(
    D: Data,
    table: Data,
    by: Literal["terms", "margin"] = "terms",
    *,
    terms: Terms = None,
    strata: Data = None,
    permutations: Data = 999,
    metric: MetricLike = "precomputed",
    metric_params: dict[str, Any] | None = None,
    random_state: RandomState = 0,
    n_jobs: int | None = None,
    verbose: int = 0,
) -> Permanova:
    """Test how much of the distances each variable explains, as vegan's ``adonis2`` does.

    Parameters
    ----------
    D : square or condensed distances, or features with a `metric`
    table : DataFrame, Series, dict of columns or array
        A row for each point, matched to D by name. Text, Booleans and categories form groups.
    by : "terms" or "margin"
        Add the terms in order, or add each after all the others that do not contain it.
    terms : str, list or None
        Such as ``"depth + soil * grazing"``, where ``a * b`` is ``a + b + a:b``. By default each
        column is a term.
    strata : a label for each point, or the name of a column of `table`
        Points then change places only within their stratum. That column is not a default term.
    permutations : int, or an array with an order of 0 to n - 1 in each row
        With 0, `p` is NaN.
    metric, metric_params
        Any that `pairwise_distances` takes, if D holds features.
    random_state : int, RandomState, Generator or None
        Seeds the permutations.
    n_jobs : int or None
        Threads. None uses every core. Results do not depend on it.
    verbose : int
        Show a progress bar.

    Examples
    --------
    >>> from fastembed import ordination
    >>> X = [[0], [1], [2], [3], [10], [11], [12], [13]]
    >>> test = ordination.permanova(X, {"soil": list("aaaabbbb")}, metric="euclidean")
    >>> round(test.f["soil"], 6), test.p["soil"] < 0.05
    (120.0, True)
    """
    marginal = choice("by", by, ["terms", "margin"]) == "margin"
    aligned = Alignment()
    D = contents(aligned.rows_or_pairs(D, "D", is_precomputed(metric)))
    source = fit_source(metric, metric_params, D, symmetric=True)
    rows = source.read(D)
    if source.precomputed and rows.ndim == 2 and rows.shape[0] != rows.shape[1]:
        raise InputError(
            f"D has shape {rows.shape}, so it does not hold distances. For features, name a ",
            *(Option("metric"), ", as in ", Option("metric", "braycurtis"), "."),
        )
    source.check_labels(D)
    source.check_cells(rows)
    source.warn_of_features(rows)
    columns = read_columns(table, aligned, "table")
    design = design_of(columns, without_strata(columns, strata) if terms is None else terms)
    orders = permutations_of(permutations, strata, random_state, columns, aligned)
    with running(n_jobs, verbose, "PERMANOVA") as context:
        points = source.points(rows, context)
        test = _core.permanova(points, design.to_core(), marginal, orders, context)
    names = design.term_names
    warn_if_untestable([names[term] for term in test.untestable], strata)

    def by_term(values: Array) -> dict[Any, Any]:
        return dict(zip(names, values.tolist(), strict=False))

    return Permanova(
        df=by_term(test.degrees_of_freedom),
        sum_of_squares=by_term(test.sums_of_squares),
        r2=by_term(test.r2),
        f=by_term(test.f),
        p=by_term(test.p),
        permuted_f=dict(zip(names, test.permuted_f.T.copy(), strict=True)),
        residual_df=int(test.degrees_of_freedom[-2]),
        residual_sum_of_squares=float(test.sums_of_squares[-2]),
        residual_r2=float(test.r2[-2]),
        total_df=int(test.degrees_of_freedom[-1]),
        total_sum_of_squares=float(test.sums_of_squares[-1]),
    )
