"""The steps that prepare the data for a method. A saved model holds them as a Pipeline."""

from argparse import Namespace
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.pipeline import Pipeline, make_pipeline

from .._base.errors import Column, Row
from .._converter import SimilarityConverter
from .._data.arrays import Data, is_sparse
from .._data.containers import is_dask
from .._estimators.estimator import Estimator
from .._pca import PCA
from ..ordination import Standardizer
from ._arguments import reduction_parameters
from ._methods import REDUCTION_FLAGS, Flag
from ._tables import Needs, Table
from ._wording import Wording

#: The flags that set each step's parameters, for the wording of its errors.
FLAGS_OF: dict[type, Sequence[Flag]] = {
    Standardizer: [Flag("--standardize", "method", "", str)],
    SimilarityConverter: [Flag("--similarities", "method", "", str)],
    PCA: REDUCTION_FLAGS,
}


@dataclass
class Prepared:
    data: Data
    #: The names of its columns, unless those are components.
    columns: list[str]
    #: The features after --standardize, if that was given.
    standardized: Data = None


def steps_of(args: Namespace, needs: Needs, given: dict[str, Any]) -> list[Any]:
    """`given` are the parameters of the method, whose threads and seed the steps share."""
    reduction, steps = reduction_parameters(args), list[Any]()
    if reduction and "n_components" not in reduction:
        raise ValueError("--scale and --clip belong to --pca N. Give that too.")
    if reduction.get("n_components", 1) < 1:
        raise ValueError("--pca must be at least 1.")
    if (args.standardize or reduction) and (needs.distances or needs.mixed):
        raise ValueError(
            "--standardize and --pca need numeric features, and no distances or Gower."
        )
    if needs.similarities:
        steps.append(SimilarityConverter(args.similarities))
    steps += map(Standardizer, args.standardize or ())
    if reduction:
        steps.append(PCA(**reduction, random_state=given.get("random_state", 0)))
    return steps


def prepare(
    steps: Sequence[Any], table: Table, wording: Wording, fitting: bool, saving: bool = False
) -> Prepared:
    prepared, flags = Prepared(table.data, table.columns), wording.flags
    wording.names = {Row: table.names, Column: table.columns}
    for step in steps:
        kind = type(step)
        wording.flags = FLAGS_OF.get(kind, ())
        if fitting and kind is PCA:  # A small table already has fewer dimensions.
            step.set_params(n_components=min(step.n_components, *prepared.data.shape))
        if kind is SimilarityConverter and saving:
            step.require_cellwise()
        prepared.data = (step.fit_transform if fitting else step.transform)(prepared.data)
        if kind is PCA and is_dask(prepared.data):  # Or each pass would read the files again.
            prepared.data = prepared.data.persist()
        if kind is Standardizer:
            prepared.standardized = prepared.data
        elif kind is not SimilarityConverter:
            prepared.columns = wording.names[Column] = []
    wording.flags = flags
    return prepared


def whole_model(steps: Sequence[Estimator], table: Table) -> Any:
    """What --save writes. It knows the names of the columns, which only a frame can carry."""
    if table.columns and (is_sparse(table.data) or is_dask(table.data)):
        for step in steps:
            step.feature_names_in_ = np.array(table.columns, object)
            if not isinstance(step, Standardizer):  # Only that keeps the columns.
                break
    return make_pipeline(*steps) if len(steps) > 1 else steps[0]


def steps_in(model: Any) -> list[Any]:
    if not isinstance(model, Pipeline):
        return [model]
    return [part for _, step in model.steps if step != "passthrough" for part in steps_in(step)]
