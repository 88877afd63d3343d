"""The commands and their flags."""

from argparse import SUPPRESS, ArgumentParser, RawDescriptionHelpFormatter
from pathlib import Path
from typing import Any, NamedTuple, NoReturn

from .. import __version__


class Method(NamedTuple):
    estimator: str
    purpose: str
    example: str


METHODS = {
    "pca": Method("PCA", "principal components", "table.csv --scale --biplot biplot.png"),
    "kernel-pca": Method("KernelPCA", "PCA with a kernel", "table.csv --kernel rbf --gamma 0.1"),
    "classical-mds": Method("ClassicalMDS", "principal coordinates", "cities.csv --distances"),
    "mds": Method(
        "MDS",
        "a map that matches dissimilarities, or their order",
        "species.csv --metric braycurtis --level ordinal --shepard fit.png",
    ),
    "sne": Method("SNE", "stochastic neighbour embedding", "table.csv --color group"),
    "tsne": Method("TSNE", "t-SNE, which shows clusters", "--example digits"),
}
TRANSFORM_EXAMPLE = "model.npz new.csv -o placed.csv"
#: Flags that set an estimator's parameter are stored under this prefix, and only when given.
PARAMETER = "parameter:"


class Parser(ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"fastembed: error: {message}. See {self.prog} --help.\n")


def build_parser() -> ArgumentParser:
    examples = [f"  fastembed {name} {method.example}" for name, method in METHODS.items()]
    examples.append(f"  fastembed transform {TRANSFORM_EXAMPLE}")
    parser = Parser(
        prog="fastembed",
        description="Map the rows of a table, or a matrix of distances, in a few dimensions.",
        epilog="\n".join(["examples:", *examples]),
        formatter_class=RawDescriptionHelpFormatter,
    )
    parser.add_argument("--version", action="version", version=f"fastembed {__version__}")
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
        add_method_flags(command, name)
        add_output_flags(command, name)
        add_input_flags(command, name)
    command = add_command("transform", "place new rows with a saved model", TRANSFORM_EXAMPLE)
    command.add_argument("model", metavar="MODEL", type=Path, help="a file written by --save")
    command.add_argument("--threads", metavar="N", type=int, help="default: every core")
    add_output_flags(command, "transform")
    add_input_flags(command, "transform")
    return parser


def add_method_flags(command: ArgumentParser, name: str) -> None:
    group = command.add_argument_group("method")

    def add(flag: str, parameter: str, text: str, to: Any = group, **options: Any) -> None:
        if "type" in options:
            options["metavar"] = {int: "N", float: "X", str: "NAME"}[options["type"]]
        to.add_argument(
            *flag.split(), dest=PARAMETER + parameter, help=text, **{"default": SUPPRESS, **options}
        )

    add("-k --components", "n_components", "axes of the map (default: 2)", type=int, default=2)
    if name == "pca":
        add("--scale", "scale", "standardise each column, for mixed units", action="store_true")
        add("--whiten", "whiten", "give the scores unit variance", action="store_true")
    elif name == "kernel-pca":
        kernels = "rbf (default), laplacian, poly, sigmoid, cosine or linear"
        add("--kernel", "kernel", kernels, type=str, default="rbf")
        add("--gamma", "gamma", "the kernel's scale (default: 1 / columns)", type=float)
        add("--degree", "degree", "of poly (default: 3)", type=float)
        add("--coef0", "coef0", "of poly and sigmoid (default: 1)", type=float)
    else:
        source = group.add_mutually_exclusive_group()
        metrics = "euclidean (default), cosine, braycurtis, ...; gower for mixed tables or gaps"
        add("--metric", "metric", metrics, source, type=str)
        matrix = "INPUT is a square matrix of distances"
        add("--distances", "metric", matrix, source, action="store_const", const="precomputed")
    if name == "classical-mds":
        add("--correction", "correction", "make them Euclidean", choices=["lingoes", "cailliez"])
    if name == "mds":
        add("--level", "level", "default: ratio", choices=["ratio", "interval", "ordinal"])
        add("--loss", "loss", "default: stress", choices=["stress", "sstress", "sammon"])
        add("--ties", "ties", "default: primary", choices=["primary", "secondary"])
        add("--starts", "n_init", "keep the best of this many runs", type=int)
    if name in ("sne", "tsne"):
        add("--perplexity", "perplexity", "neighbours per point, roughly (default: 30)", type=float)
        add("--exaggeration", "exaggeration", "above 1 packs clusters tighter", type=float)
        add("--exact", "method", "use all pairs", action="store_const", const="exact")
    if name in ("mds", "sne", "tsne"):
        add("--max-iter", "max_iter", "steps to take at most", type=int)
    if name in ("kernel-pca", "classical-mds", "mds"):
        add("--landmarks", "n_landmarks", "fit this many rows and place the rest", type=int)
    add("--seed", "random_state", "default: 0", type=int)
    add("--threads", "n_jobs", "default: every core", type=int)


def add_output_flags(command: ArgumentParser, name: str) -> None:
    group = command.add_argument_group(
        "output",
        "Without -o, coordinates go to a new map.csv; without --plot too, a map.png is drawn.",
    )

    def add_file(flag: str, text: str) -> None:
        group.add_argument(*flag.split(), metavar="FILE", type=Path, help=text)

    add_file("-o --output", "coordinates: .csv, .tsv, .parquet or .npy, or - to print them")
    add_file("--plot", "the map: .png, .svg or .pdf")
    coloring = group.add_mutually_exclusive_group()
    coloring.add_argument(
        "--color", metavar="COLUMN", help="colour by it; it is left out of the fit"
    )
    coloring.add_argument(
        "--labels", metavar="FILE", type=Path, help="colour by a .npy array, or by a label per line"
    )
    if name in ("pca", "kernel-pca", "classical-mds"):
        add_file("--scree", "a scree plot")
    if name == "pca":
        add_file("--biplot", "the map with arrows for the columns")
    if name in ("classical-mds", "mds", "sne", "tsne"):
        add_file("--shepard", "distances in the map against those in the data")
    if name in ("mds", "sne", "tsne"):
        add_file("--loss-curve", "the loss against the step")
    if name != "transform":
        add_file("--save", "the model, as .npz, for the transform command")
    group.add_argument("-q", "--quiet", action="store_true", help="no progress bar or summary")


def add_input_flags(command: ArgumentParser, name: str) -> None:
    formats = "CSV, TSV, Parquet, .npy or sparse .npz"
    if name == "transform":
        command.add_argument("input", metavar="INPUT", type=Path, help=formats)
    else:
        source = command.add_mutually_exclusive_group(required=True)
        source.add_argument("input", metavar="INPUT", type=Path, nargs="?", help=formats)
        source.add_argument("--example", choices=["digits"], help="1,797 handwritten digits")

    group = command.add_argument_group("tables")
    names = group.add_mutually_exclusive_group()
    names.add_argument("--id", metavar="COLUMN", help="the column of row names")
    names.add_argument("--no-id", action="store_true", help="the first column is data")
    repeatable = {
        "--drop": ("COLUMN", "leave it out"),
        "--nominal": ("COLUMN", "for gower: its cells are categories, just as written"),
        "--ordinal": ("COLUMN[=LOW,...,HIGH]", "for gower: its cells are ordered"),
        "--missing": ("TEXT", "marks a gap, in place of NA, NaN, null and the like"),
    }
    for flag, (metavar, text) in repeatable.items():
        group.add_argument(
            flag, metavar=metavar, action="append", default=[], help=f"{text}; repeatable"
        )
    header = group.add_mutually_exclusive_group()
    header.add_argument(
        "--header", action="store_true", default=None, help="the first row names the columns"
    )
    header.add_argument(
        "--no-header", dest="header", action="store_false", help="the first row is data"
    )
    group.add_argument("--skip", metavar="N", type=int, help="lines above the table")
    group.add_argument("--delimiter", metavar="CHARACTER", help="between cells; or 'tab'")
    group.add_argument("--decimal", choices=["point", "comma"], help="the decimal mark")
    group.add_argument("--encoding", metavar="NAME", default="utf-8-sig", help="default: UTF-8")
