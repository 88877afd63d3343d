"""Dissimilarities that are built feature by feature."""

import math
from collections.abc import Callable, Sequence
from typing import Any, TypeVar

import numpy as np
from sklearn.utils.validation import check_is_fitted

from .. import _core
from .._base.errors import InputError, Option
from .._base.fields import Field, Sizes
from .._base.fittable import Fittable
from .._base.parameters import choice, number
from .._base.running import running
from .._base.warning import warn
from .._data.arrays import Array, Data, float_type
from .._data.columns import Column, columns_of
from .._data.finite import name_pair, refuse_infinite
from .._data.frames import column_names, is_frame
from .column_plans import Plan, encode_column, ordinal_plan, table_plan
from .features import Features, Table

Self = TypeVar("Self", bound="PerFeature")


def per_column(name: str, given: Any, X: Data, defaults: Sequence[Any]) -> list[Any]:
    """One entry for each column, from one for all, a list, or a mapping by name or position."""
    if given is None:
        return list(defaults)
    if hasattr(given, "items"):
        keys = column_names(X) or list(range(len(defaults)))
        entries = list(defaults)
        for key, value in given.items():
            if key not in keys and key not in range(len(keys)):
                raise InputError(Option(name), f" names the column {key!r}, but X has {keys}.")
            entries[keys.index(key) if key in keys else key] = value
        return entries
    if isinstance(given, np.ndarray) and given.ndim == 0:
        given = given.item()
    if isinstance(given, str) or not hasattr(given, "__len__"):
        return [given] * len(defaults)
    if len(given) != len(defaults):
        raise InputError(
            Option(name), f" has {len(given)} entries, but X has {len(defaults)} columns."
        )
    return list(given)


class PerFeature(Fittable):
    """What `FeatureDissimilarity` and `Gower` share."""

    weights: Any
    n_jobs: int | None
    weights_: Array
    _plans: list[Plan]
    _fields = Fittable._fields | {
        "weights": Field("weights_", "d"),
        "columns": Field("_plans", list),
    }

    def fit(self: Self, X: Data, y: object = None) -> Self:
        """Learn the columns' kinds, levels and ranges."""
        with self._replacing_fit():
            columns = columns_of(X)
            self._check_columns(X, reset=True)
            weights = per_column("weights", self.weights, X, [1.0] * len(columns))
            self.weights_ = np.array(
                [
                    number(("The weight of column ", c.name), w, 0)
                    for c, w in zip(columns, weights, strict=True)
                ]
            )
            self._plan(X, columns)
            (encoded,) = self._encode(X)
            self._check_cells(encoded)
        return self

    def pairwise(self, X: Data, Y: Data = None) -> Array:
        """The dissimilarities from the rows of X to those of Y, or among themselves."""
        check_is_fitted(self)
        self.warn_if_unnamed(X)
        return self._pairwise(X, Y, self.n_jobs)

    def discrete_columns(self) -> list[bool]:
        """For each fitted column, whether its values are coded as levels or ranks."""
        return ["levels" in plan or "ranks" in plan for plan in self._plans]

    def as_source(self) -> Table:
        """The fitted dissimilarity, in the form that estimators and scores read."""
        check_is_fitted(self)
        source = Table(self._encode, self._measure(), self._pairwise)
        plans = enumerate(self._plans)
        source.column_levels = {j: plan["levels"] for j, plan in plans if "levels" in plan}
        return source

    def warn_if_unnamed(self, X: Data) -> None:
        """If only the fit had column names. Encoding does not warn, or every block would."""
        if not is_frame(X):
            self._check_columns(np.empty((0, self.n_features_in_)), reset=False)

    def _pairwise(self, X: Data, Y: Data, n_jobs: int | None) -> Array:
        tables = self._encode(X) if Y is None else self._encode(X, Y)
        if Y is not None:
            self.warn_if_unnamed(Y)
        with running(n_jobs) as context:
            distances = self.as_source().values(*tables, context=context)
        if np.isnan(distances.max()):
            i, j = np.argwhere(np.isnan(distances))[0]
            warn(
                "Rows ",
                *name_pair(i, j, Y is None),
                " have no feature to compare, so their dissimilarity is NaN.",
            )
        dtype = np.result_type(float_type(X), float_type(X if Y is None else Y))
        with np.errstate(over="ignore"):
            distances = distances.astype(dtype, copy=False)
        refuse_infinite(distances, Y is None)
        return distances

    def _check_restored(self, sizes: Sizes) -> None:
        self._check_cells(np.zeros((1, len(self.weights_))))

    def _check_cells(self, encoded: Array) -> None:
        """The core refuses a rule or a cell that it cannot compare."""
        with running(1) as context:
            Features(self._rule()).between(encoded, encoded[:1], context)

    def _plan(self, X: Data, columns: list[Column]) -> None:
        raise NotImplementedError

    def _rule(self) -> _core.FeatureRule:
        raise NotImplementedError

    def _features(self) -> list[_core.Feature]:
        return [
            _core.Feature(
                _core.FeatureKind[plan["kind"]],
                weight,
                plan.get("range", 1.0),
                plan.get("costs", np.empty((0, 0))),
            )
            for plan, weight in zip(self._plans, self.weights_, strict=True)
        ]

    def _encode(self, *tables: Data) -> list[Array]:
        """Categories that the fit did not see get the same new code in every table."""
        known = [
            {level: code for code, level in enumerate(p.get("levels", ()))} for p in self._plans
        ]
        encoded = []
        for table in tables:
            columns = columns_of(table)
            if is_frame(table) or len(columns) != self.n_features_in_:
                self._check_columns(table, reset=False)
            encoded.append(np.column_stack(list(map(encode_column, columns, self._plans, known))))
        return encoded

    def _measure(self) -> _core.Measure:
        return _core.Measure(self._rule())


class FeatureDissimilarity(PerFeature):
    """d(x, x′) = f(Σⱼ wⱼ dⱼ(xⱼ, x′ⱼ)), with a distance of its own for each feature.

    Pass it as any estimator's ``metric``, or call `fit` and `pairwise`.

    Parameters
    ----------
    distances : list, dict by column, or one entry for all
        Each is "absolute", "squared", "mismatch", "ordinal" (steps between levels), "circular"
        (radians), ``("circular", period)``, or a table of category costs: a square array over the
        codes 0, 1, ..., a labelled DataFrame, or ``{(a, b): cost}``. By default numbers are
        "absolute", ordered categories "ordinal", and the rest "mismatch".
    weights : list, dict by column, or None
        Not negative. The default is 1 for each.
    f : "identity", "sqrt", "log1p", ("power", p) or callable
        An increasing function with f(0) = 0. A callable gets and returns an array.
    n_jobs : int or None
        Threads for `pairwise`. None uses every core.

    Examples
    --------
    >>> from fastembed import FeatureDissimilarity
    >>> X = [[0, 350], [3, 6]]
    >>> d = FeatureDissimilarity(["squared", ("circular", 360)], f="sqrt").fit(X)
    >>> d.pairwise(X).tolist()
    [[0.0, 5.0], [5.0, 0.0]]
    """

    def __init__(
        self,
        distances: Any = None,
        weights: Any = None,
        f: str | tuple[str, float] | Callable[[Array], Array] = "identity",
        *,
        n_jobs: int | None = None,
    ) -> None:
        self.distances = distances
        self.weights = weights
        self.f = f
        self.n_jobs = n_jobs

    def as_source(self) -> Table:
        source = super().as_source()
        source.lazy = not callable(self.f)
        return source

    def _plan(self, X: Data, columns: list[Column]) -> None:
        usual = {"numeric": "absolute", "ordinal": "ordinal"}
        wanted = per_column(
            "distances", self.distances, X, [usual.get(c.kind, "mismatch") for c in columns]
        )
        self._plans = list(map(self._plan_column, wanted, columns))

    @staticmethod
    def _plan_column(wanted: Any, column: Column) -> Plan:
        if isinstance(wanted, tuple | list) and len(wanted) == 2 and isinstance(wanted[0], str):
            choice(("A distance with a parameter",), wanted[0], ["circular"])
            return {"kind": "circular", "range": number(("A period",), wanted[1], 0)}
        if not isinstance(wanted, str):
            return table_plan(wanted, column)
        choice(
            ("The distance of column ", column.name),
            wanted,
            ["absolute", "squared", "mismatch", "ordinal", "circular"],
        )
        if wanted == "ordinal":
            return ordinal_plan(column)
        if wanted == "mismatch":
            return {"kind": wanted, "levels": column.levels()}
        return {"kind": wanted, "range": math.tau if wanted == "circular" else 1.0}

    def _rule(self) -> _core.FeatureRule:
        f, power = self.f, 1.0
        if isinstance(f, tuple | list) and len(f) == 2 and f[0] == "power":
            power = number(("The power of ", Option("f")), f[1], 0)
        elif not callable(f):
            name = (Option("f"), ", unless it is ('power', p) or a callable,")
            choice(name, f, ["identity", "sqrt", "log1p"])
        return _core.FeatureRule(
            self._features(), False, 0.5 if f == "sqrt" else power, f == "log1p"
        )

    def _measure(self) -> _core.Measure:
        if not callable(f := self.f):
            return super()._measure()
        sums_of, n_jobs = Features(self._rule()), self.n_jobs

        def values(X: Array, Y: Array | None) -> Array:
            with running(n_jobs) as context:
                sums = sums_of.values(X, Y, context=context)
            probe = np.asarray(f(np.linspace(0, sums.max(), 64)), float)
            if probe[0] != 0 or not (np.diff(probe) >= 0).all():
                raise InputError(Option("f"), " must be increasing, with f(0) = 0.")
            return np.asarray(f(sums), float).reshape(sums.shape)

        return _core.Measure.foreign(values, distances=True, follows_type=True, finite_only=False)


class Gower(PerFeature):
    """Gower's dissimilarity for mixed tables with gaps, by the rules of R's ``cluster::daisy``.

    It is the weighted mean, over the features that both rows have, of a distance from 0 to 1.
    Pass it as any estimator's ``metric``, or call `fit` and `pairwise`.

    Parameters
    ----------
    kinds : list, dict by column, or one entry for all
        Each is "numeric", "ordinal", "nominal" or "asymmetric" (0 or 1, where two zeros are not
        compared). By default numbers and dates are numeric, ordered categories ordinal, Booleans
        asymmetric, and the rest nominal.
    weights : list, dict by column, or None
        Not negative. The default is 1 for each.
    n_jobs : int or None
        Threads for `pairwise`. None uses every core.

    Attributes
    ----------
    kinds_ : list of str
    weights_, ranges_ : arrays of shape (n_features,)
        The ranges are fixed at `fit`, so a later value outside them can count for more than 1.

    Examples
    --------
    >>> from fastembed import Gower
    >>> X = [[1.0, "oak"], [3.0, "oak"], [None, "elm"]]
    >>> Gower().fit(X).pairwise(X)[0].tolist()
    [0.0, 0.5, 1.0]
    """

    kinds_: list[str]
    ranges_: Array
    _fields = PerFeature._fields | {"kinds": Field("kinds_", list), "ranges": Field("ranges_", "d")}

    def __init__(
        self, kinds: Any = None, weights: Any = None, *, n_jobs: int | None = None
    ) -> None:
        self.kinds = kinds
        self.weights = weights
        self.n_jobs = n_jobs

    def as_source(self) -> Table:
        source = super().as_source()
        source.column_kinds = self.kinds_
        return source

    def _plan(self, X: Data, columns: list[Column]) -> None:
        kinds = per_column("kinds", self.kinds, X, [column.kind for column in columns])
        declared = per_column("kinds", self.kinds, X, [None] * len(columns))
        for column, kind in zip(columns, declared, strict=True):
            if kind is None and column.looks_numeric():
                warn(
                    "Column ",
                    column.name,
                    " holds numbers as text or among text, so they are "
                    'compared as categories. Convert it, or give it the kind "nominal".',
                )
        self._plans = list(map(self._plan_column, kinds, columns))
        self.kinds_ = [str(kind) for kind in kinds]
        rule = _core.gower_rule(self._encode(X)[0], self._features())
        self.ranges_ = np.array([feature.range for feature in rule.features])
        for plan, width in zip(self._plans, self.ranges_.tolist(), strict=True):
            plan["range"] = width

    @staticmethod
    def _plan_column(kind: Any, column: Column) -> Plan:
        choice(
            ("The kind of column ", column.name),
            kind,
            ["numeric", "ordinal", "nominal", "asymmetric"],
        )
        if kind == "ordinal":
            return ordinal_plan(column)
        if kind == "nominal":
            return {"kind": "mismatch", "levels": column.levels()}
        return {"kind": "absolute" if kind == "numeric" else "asymmetric"}

    def _rule(self) -> _core.FeatureRule:
        return _core.FeatureRule(self._features(), True, 1.0, False)
