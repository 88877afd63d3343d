"""Read, prepare, fit or place, write, and report."""

import sys
import time
import warnings
from argparse import Namespace
from contextlib import ExitStack, nullcontext
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow

from .._base.errors import ReferenceRow
from .._base.files import replacing
from .._base.running import thread_count
from .._converter import SimilarityConverter
from .._data.arrays import densify
from .._data.labels import listed
from .._estimators.estimator import Estimator
from .._files.text import STANDARD_STREAM
from .._saving import load, write_model
from .._saving.models import MODELS
from ._annotations import shown_values
from ._arguments import parameters, shown_columns
from ._cluster import connected
from ._destinations import plan_outputs
from ._exports import EXPORTS
from ._inputs import read_input
from ._methods import ANALYSES, DISTANCES, LANDMARKS, METHODS, REPORTED_LOSS, TERMS
from ._outputs import by_axis, write_table
from ._pictures import check_picture_flags, draw
from ._result import Result
from ._steps import Prepared, prepare, steps_in, steps_of, whole_model
from ._summary import describe_fit
from ._tables import Needs, Table
from ._variables import analyse, as_numbers, variables_of
from ._wording import Wording

CONTENTS = {"output": "coordinates", "plot": "picture", "save": "model"}
STEPS_PER_LOSS = 10


def run(args: Namespace, wording: Wording) -> None:
    # The columns are matched by name here, also for a sparse matrix, which scikit-learn cannot do.
    warnings.filterwarnings("ignore", "X (does not have valid|has) feature names")
    pyarrow.set_cpu_count(thread_count(parameters(args).get("n_jobs")))
    paths = plan_outputs(args)
    with connected(args) if args.scheduler else nullcontext():
        (run_analysis if args.command in ANALYSES else run_map)(args, paths, wording)


def run_analysis(args: Namespace, paths: dict[str, Path], wording: Wording) -> None:
    path = paths.get("output")
    with replacing(path) if path else nullcontext(sys.stdout.buffer) as file:
        needs = needs_of_flags(args)
        steps, table = steps_of(args, needs, parameters(args)), read_input(args, needs)
        set_running(steps, args)
        prepared = prepare(steps, table, wording, fitting=True)
        wording.names[ReferenceRow] = table.names
        test = analyse(ANALYSES[args.command], prepared.data, table, args)
        if args.output:
            write_table(file, args.output, as_numbers(test.table()))
    lines = [*table.notes, test, *(f"Wrote {path} (table)." for path in paths.values())]
    print(*lines, sep="\n", file=sys.stderr if args.output == STANDARD_STREAM else sys.stdout)


def run_map(args: Namespace, paths: dict[str, Path], wording: Wording) -> None:
    # The files are opened first, so that a bad path fails at once. They appear only on success.
    with ExitStack() as drafts:
        files = {kind: drafts.enter_context(replacing(path)) for kind, path in paths.items()}
        result, steps, report = (place if args.command == "transform" else fit)(args, wording)
        for picture in args.pictures:
            if picture.name in paths:
                draw(picture, result, files[picture.name], paths[picture.name])
        for kind in EXPORTS.keys() & paths.keys():
            write_table(files[kind], paths[kind], EXPORTS[kind](result))
        if "save" in paths:
            write_model(whole_model(steps, result.table), files["save"])
        write_table(
            files.get("output") or sys.stdout.buffer,
            paths.get("output", STANDARD_STREAM),
            by_axis(result.table.ids, result.points),
        )
    for kind, path in paths.items():
        report.append(f"Wrote {path} ({CONTENTS.get(kind, kind.replace('_', ' '))}).")
    if lines := result.table.notes + ([] if args.quiet else report):
        print(*lines, sep="\n", file=sys.stdout if "output" in paths else sys.stderr)


def fit(args: Namespace, wording: Wording) -> tuple[Result, list[Any], list[str]]:
    method, given = METHODS[args.command], parameters(args)
    needs = needs_of_flags(args, method.allows_gaps)
    check_picture_flags(args, given.get("n_components"))
    steps, model = steps_of(args, needs, given), MODELS[method.estimator](**given)
    set_running([*steps, model], args)
    history: list[tuple[int, float]] = []
    if REPORTED_LOSS in method.pictures and args.loss_curve:
        model.set_params(
            callback=lambda step, cost, _: history.append((step, cost)),
            callback_every=STEPS_PER_LOSS,
        )
    table = read_input(args, needs)
    start = time.perf_counter()
    prepared = prepare(steps, table, wording, fitting=True, saving=bool(args.save))
    shown = shown_in(table, prepared, args)
    if LANDMARKS.parameter not in given:  # Then the rows are compared with themselves.
        wording.names[ReferenceRow] = table.names
    variables = variables_of(table, args) if TERMS in method.flags else None
    points = np.asarray(model.fit_transform(prepared.data, variables))
    check_picture_flags(args, points.shape[1])
    what = "points" if needs.distances else f"rows of {table.data.shape[1]:,} columns"
    report = [f"Mapped {len(points):,} {what} in {time.perf_counter() - start:.2f} s."]
    set_running([*steps, model], args, showing=False)
    if titles := [title for title in table.ids if title]:
        report.append(f"Row names: column{'s' * (len(titles) > 1)} {listed(titles)}.")
    if not args.quiet:
        mapped = replace(table, data=prepared.data)
        report += describe_fit(model.diagnostics(), mapped, points, given.get("n_jobs"))
    result = Result(args, table, model, prepared.data, prepared.columns, points, shown)
    return replace(result, history=history), [*steps, model], report


def place(args: Namespace, wording: Wording) -> tuple[Result, list[Any], list[str]]:
    steps = steps_in(load(args.model))
    if not (steps and all(isinstance(step, Estimator) for step in steps)):
        raise ValueError(f"{args.model} holds a metric, not a map. Save an estimator that uses it.")
    set_running(steps, args)
    for step in steps:
        step.set_output(transform="default")
    model = steps[-1]
    check_picture_flags(args, len(model.get_feature_names_out()))
    table = read_input(args, needs_of_saved(steps))
    prepared = prepare(steps[:-1], table, wording, fitting=False)
    shown = shown_in(table, prepared, args)
    points = densify(model.transform(prepared.data))
    names = ", ".join(type(step).__name__ for step in steps)
    result = Result(args, table, model, prepared.data, prepared.columns, points, shown, placed=True)
    return result, steps, [f"Placed {len(points):,} rows with the {names} in {args.model}."]


def shown_in(table: Table, prepared: Prepared, args: Namespace) -> dict[str, Any]:
    names = shown_columns(args)
    return {name: shown_values(name, table, args, prepared.standardized) for name in names}


def needs_of_flags(args: Namespace, allows_gaps: bool = False) -> Needs:
    metric = parameters(args).get("metric")
    if args.similarities is not None and metric != DISTANCES.sets:
        raise ValueError("--similarities gives the distances, so leave out --metric.")
    return Needs(
        distances=metric == DISTANCES.sets,
        similarities=args.similarities is not None,
        mixed=metric == "gower",
        gaps=metric == DISTANCES.sets and allows_gaps,
        undecided=DISTANCES in args.flags and metric is None,
        numeric=bool(metric or args.standardize),
    )


def needs_of_saved(steps: list[Any]) -> Needs:
    converts = isinstance(steps[0], SimilarityConverter)
    facts = steps[min(converts, len(steps) - 1)].diagnostics()
    levels = facts.source.column_levels if facts.source else None
    return Needs(
        distances=bool(facts.source and facts.source.precomputed),
        similarities=converts,
        mixed=levels is not None,
        gaps=facts.allows_gaps,
        columns=steps[0].diagnostics().feature_names,
        levels=levels or {},
        fitted=True,
        numeric=True,
    )


def set_running(steps: list[Any], args: Namespace, showing: bool = True) -> None:
    """The threads and the progress bar, for the steps that have them."""
    verbose = int(showing and sys.stderr.isatty() and not args.quiet)
    settings = {"n_jobs": parameters(args).get("n_jobs"), "verbose": verbose}
    for step in steps:
        step.set_params(**{k: v for k, v in settings.items() if k in step.get_params(deep=False)})
