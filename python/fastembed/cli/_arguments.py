"""The parser, built from the table of methods."""

from argparse import ArgumentParser, ArgumentTypeError, Namespace, RawDescriptionHelpFormatter
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NoReturn

from .. import __version__
from ._methods import (
    ANALYSES,
    DISTANCES,
    MAP,
    METHODS,
    REDUCTION_FLAGS,
    SCALE,
    THREADS,
    Analysis,
    Export,
    Flag,
    Method,
    Picture,
)

TRANSFORM_EXAMPLE = "model.npz new.csv -o placed.csv"
# Keeps the estimator's parameters apart from the other arguments.
PARAMETER = "parameter:"
REDUCTION = "reduction:"
FORMATS = (
    "a table as text, .xlsx, Parquet or Feather; .npy, .npz, .mtx, .h5ad or a 10x folder; "
    "BIOM text, mothur, PHYLIP or PLINK; or - for standard input"
)
STANDARDIZATIONS = (
    "for counts: total, sqrt, hellinger, wisconsin, clr, log1p, lognorm, ...; repeatable"
)
CONVERSIONS = "INPUT holds similarities or correlations: complement (1 - s), corr, reverse, ..."
#: The values of the flags that some commands lack.
UNSET: dict[str, Any] = {
    **dict.fromkeys(["save", "standardize", "similarities", "labels", "shape", "scheduler"]),
    **dict.fromkeys(["color", "text", "pictures", "exports"], ()),
    "keep_color": False,
    "quiet": False,
}
METAVARS: dict[object, str] = {int: "N", str: "NAME"}


class Parser(ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"fastembed: error: {message}. See {self.prog} --help.\n")


def build_parser() -> ArgumentParser:
    rows: dict[str, Method | Analysis] = {**METHODS, **ANALYSES}
    examples = [f"  fastembed {name} {row.example}" for name, row in rows.items()]
    examples.append(f"  fastembed transform {TRANSFORM_EXAMPLE}")
    parser = Parser(
        prog="fastembed",
        description="Map the rows of a table, or a matrix of distances, in a few dimensions.",
        epilog="\n".join(["examples:", *examples]),
        formatter_class=RawDescriptionHelpFormatter,
    )
    parser.add_argument("--version", action="version", version=f"fastembed {__version__}")
    parser.set_defaults(**UNSET)
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")

    def add_command(name: str, purpose: str, example: str) -> ArgumentParser:
        return commands.add_parser(
            name,
            help=purpose,
            description=purpose,
            usage=f"fastembed {name} {'MODEL ' * (name == 'transform')}INPUT [options]",
            prog=f"fastembed {name}",
            epilog=f"example:\n  fastembed {name} {example}",
            formatter_class=RawDescriptionHelpFormatter,
            allow_abbrev=False,
        )

    for name, method in METHODS.items():
        command = add_command(name, method.purpose, method.example)
        add_method_flags(command, method.flags)
        add_preparing_flags(command, method.flags)
        add_output_flags(command, [MAP, *method.pictures], method.exports, fits=True)
        add_picture_flags(command)
        add_input_flags(command, fits=True)
        if method.takes_dask:
            add_cluster_flags(command)
    for name, analysis in ANALYSES.items():
        command = add_command(name, analysis.purpose, analysis.example)
        add_method_flags(command, analysis.flags)
        if DISTANCES in analysis.flags:
            add_preparing_flags(command, analysis.flags)
        command.add_argument(
            "-o", "--output", metavar="FILE", type=Path, help="the table: .csv, .tsv or .parquet"
        )
        add_input_flags(command, fits=False)
    command = add_command("transform", "place new rows with a saved model", TRANSFORM_EXAMPLE)
    command.add_argument("model", metavar="MODEL", type=Path, help="a file written by --save")
    add_method_flags(command, [THREADS])
    add_output_flags(command, [MAP], [], fits=False)
    add_picture_flags(command)
    add_input_flags(command, fits=False)
    add_cluster_flags(command)
    return parser


def parameters(args: Namespace) -> dict[str, Any]:
    """What the flags set, by the estimator's names."""
    implied = {} if args.similarities is None else {DISTANCES.parameter: DISTANCES.sets}
    return implied | set_by_flags(args, PARAMETER)


def reduction_parameters(args: Namespace) -> dict[str, Any]:
    """Likewise for the PCA that comes first."""
    return set_by_flags(args, REDUCTION)


def set_by_flags(args: Namespace, prefix: str) -> dict[str, Any]:
    return {
        name.removeprefix(prefix): value
        for name, value in vars(args).items()
        if name.startswith(prefix) and value is not None
    }


def shown_columns(args: Namespace) -> list[str]:
    """Those that a picture shows, besides the map."""
    return [*args.color, *args.text, *filter(None, [args.shape])]


def number_or_name(text: str) -> float | str:
    try:
        return float(text)
    except ValueError:
        return text


def axis_numbers(text: str) -> list[int]:
    """People count from 1, and the result from 0."""
    parts = [part.strip() for part in text.split(",")]
    axes = [int(part) - 1 for part in parts if part.isdecimal()]
    if len(set(axes)) != len(parts) or len(axes) not in (2, 3) or min(axes) < 0:
        raise ArgumentTypeError("expected two or three different axes, counted from 1, as in 1,3")
    return axes


def add_method_flags(command: ArgumentParser, flags: Sequence[Flag]) -> None:
    command.set_defaults(flags=flags)
    add_flags(command.add_argument_group("method"), flags, PARAMETER)


def add_flags(group: Any, flags: Sequence[Flag], prefix: str) -> None:
    setters = Counter(flag.parameter for flag in flags)
    rivals = {name: group.add_mutually_exclusive_group() for name in setters if setters[name] > 1}
    for flag in flags:
        options: dict[str, Any]
        if flag.takes is None:
            options = {"action": "store_const", "const": flag.sets}
        elif isinstance(flag.takes, tuple):
            options = {"choices": flag.takes}
        else:
            options = {"type": flag.takes, "metavar": METAVARS.get(flag.takes, "X")}
        rivals.get(flag.parameter, group).add_argument(
            *flag.spellings.split(),
            dest=prefix + flag.parameter,
            help=flag.help,
            default=flag.default,
            **options,
        )


def add_preparing_flags(command: ArgumentParser, flags: Sequence[Flag]) -> None:
    group = command.add_argument_group("preparing", "A saved model holds these steps.")
    group.add_argument("--standardize", action="append", metavar="METHOD", help=STANDARDIZATIONS)
    if SCALE not in flags:  # Then the method is no PCA itself.
        add_flags(group, REDUCTION_FLAGS, REDUCTION)
    if DISTANCES in flags:
        group.add_argument(
            "--similarities", metavar="METHOD", type=number_or_name, help=CONVERSIONS
        )


def add_output_flags(
    command: ArgumentParser, pictures: Sequence[Picture], exports: Sequence[Export], fits: bool
) -> None:
    command.set_defaults(pictures=pictures, exports=exports)
    group = command.add_argument_group(
        "output",
        "Without -o, coordinates go to a new map.csv; without --plot too, a map.png is drawn.",
    )

    def add_file(flag: str, text: str) -> None:
        group.add_argument(*flag.split(), metavar="FILE", type=Path, help=text)

    add_file("-o --output", "coordinates: .csv, .tsv, .parquet or .npy, or - to print them")
    results: list[Picture | Export] = [*pictures, *exports]
    for result in results:
        add_file(f"--{result.name.replace('_', '-')}", result.help)
    if fits:
        add_file("--save", "the model, as .npz, for the transform command")
    group.add_argument("-q", "--quiet", action="store_true", help="no progress bar or summary")


def add_repeatable(group: Any, flag: str, metavar: str, text: str) -> None:
    group.add_argument(
        flag, metavar=metavar, action="append", default=[], help=f"{text}; repeatable"
    )


def add_either(group: Any, name: str, yes: str, no: str) -> None:
    either = group.add_mutually_exclusive_group()
    either.add_argument(f"--{name}", action="store_true", default=None, help=yes)
    either.add_argument(f"--no-{name}", dest=name, action="store_false", help=no)


def add_picture_flags(command: ArgumentParser) -> None:
    group = command.add_argument_group(
        "the picture",
        "COLUMN is in INPUT or in --metadata. A plain table's is left out of the fit.",
    )
    coloring = group.add_mutually_exclusive_group()
    add_repeatable(coloring, "--color", "COLUMN", "colour by it, or by a gene")
    coloring.add_argument(
        "--labels", metavar="FILE", type=Path, help="colour by a .npy array, or by a label per line"
    )
    group.add_argument("--keep-color", action="store_true", help="fit the --color column too")
    add_repeatable(group, "--text", "COLUMN", "for .html: show it on hover, and search it")
    group.add_argument("--shape", metavar="COLUMN", help="a marker for each of its classes")
    group.add_argument("--cmap", metavar="NAME", help="one of matplotlib's colour maps")
    group.add_argument("--outline", choices=["ellipse", "hull"], help="around each class")
    group.add_argument("--class-names", action="store_true", help="on the map, not in a legend")
    add_either(group, "names", "write each point's name, even if they are many", "write none")
    group.add_argument("--axes", metavar="1,3", type=axis_numbers, help="those to draw")


def add_cluster_flags(command: ArgumentParser) -> None:
    command.add_argument_group("large data").add_argument(
        "--scheduler",
        metavar="ADDRESS",
        help="a Dask cluster, whose workers read INPUT: Parquet, a folder of it, or .npy",
    )


def add_input_flags(command: ArgumentParser, fits: bool) -> None:
    if fits:
        source = command.add_mutually_exclusive_group(required=True)
        source.add_argument("input", metavar="INPUT", type=Path, nargs="?", help=FORMATS)
        source.add_argument("--example", choices=["digits"], help="1,797 handwritten digits")
    else:
        command.add_argument("input", metavar="INPUT", type=Path, help=FORMATS)

    group = command.add_argument_group("tables")

    def add_switch(flag: str, text: str) -> None:
        group.add_argument(flag, action="store_true", help=text)

    group.add_argument(
        "--metadata", metavar="FILE", type=Path, help="a table about the samples, joined by name"
    )
    add_switch("--drop-unmatched", "leave out the samples that --metadata lacks")
    add_either(
        group,
        "transpose",
        "the samples are the file's columns",
        "map its rows, even in BIOM or 10x",
    )
    add_switch("--long", "each line is a sample, a feature and a value")
    group.add_argument(
        "--layer",
        "--sheet",
        dest="part",
        metavar="NAME",
        help="which sheet, layer, list column, feature type or label of the file",
    )
    names = group.add_mutually_exclusive_group()
    add_repeatable(names, "--id", "COLUMN", "the column of row names")
    names.add_argument("--no-id", action="store_true", help="the first column is data")
    add_repeatable(group, "--drop", "COLUMN", "leave it out")
    add_repeatable(group, "--nominal", "COLUMN", "its cells are categories, just as written")
    add_repeatable(group, "--ordinal", "COLUMN[=LOW,...,HIGH]", "its cells are ordered")
    add_repeatable(
        group, "--missing", "TEXT", "marks a gap, in place of NA, NaN, null and the like"
    )
    add_switch("--blank-as-zero", "an empty cell is 0")
    add_either(group, "header", "the first row names the columns", "the first row is data")
    group.add_argument("--skip", metavar="N", type=int, help="lines above the table")
    group.add_argument("--delimiter", metavar="CHARACTER", help="between cells; or 'tab'")
    group.add_argument("--decimal", choices=["point", "comma"], help="the decimal mark")
    group.add_argument("--encoding", metavar="NAME", default="utf-8-sig", help="default: UTF-8")
