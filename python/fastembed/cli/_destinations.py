"""Which file each result goes to."""

from argparse import Namespace
from itertools import combinations, count
from pathlib import Path

from .._files.text import STANDARD_STREAM

TABLE_SUFFIXES = (".csv", ".tsv", ".parquet", ".npy")
PICTURE_SUFFIXES = (".png", ".svg", ".pdf")
PAGE_SUFFIX = ".html"


def is_page(path: Path | None) -> bool:
    return path is not None and path.suffix.lower() == PAGE_SUFFIX


def plan_outputs(args: Namespace) -> dict[str, Path]:
    """The file for each kind of result. None is an input, and a default one is always new."""
    kinds: dict[str, tuple[str, ...]] = {"output": TABLE_SUFFIXES}
    kinds |= {picture.name: PICTURE_SUFFIXES for picture in args.pictures}
    kinds |= {export.name: TABLE_SUFFIXES for export in args.exports}
    kinds |= {"plot": (*PICTURE_SUFFIXES, PAGE_SUFFIX), "save": (".npz",)}
    paths = {kind: path for kind in kinds if (path := vars(args).get(kind))}
    if paths.get("output") == STANDARD_STREAM:
        del paths["output"]
    for kind, path in paths.items():
        if path.suffix.lower() not in kinds[kind]:
            raise ValueError(f"The name {path} must end in {' or '.join(kinds[kind])}.")
    if args.pictures and not args.output:
        defaults = {"output": ".csv"} | ({} if "plot" in paths else {"plot": ".png"})
        for number in count(1):
            stem = Path("map" if number == 1 else f"map-{number}")
            fresh = {kind: stem.with_suffix(suffix) for kind, suffix in defaults.items()}
            if not any(p.exists() or p.is_symlink() or p in paths.values() for p in fresh.values()):
                paths = fresh | paths
                break
    sources = [args.input, args.metadata, args.labels, getattr(args, "model", None)]
    if args.input and args.input.is_dir():
        sources += args.input.rglob("*")
    for source in filter(None, sources):
        for path in paths.values():
            if same_file(source, path):
                raise ValueError(
                    f"{path} is an input, and is never overwritten. Choose another name."
                )
    for a, b in combinations(paths.values(), 2):
        if same_file(a, b):
            raise ValueError(f"Two results would be written to {a}. Give each a name of its own.")
    return paths


def same_file(a: Path, b: Path) -> bool:
    return a.samefile(b) if a.exists() and b.exists() else a.resolve() == b.resolve()
