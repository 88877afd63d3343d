"""A Parquet file, or a folder of them that may be partitioned by its subfolders' names."""

from functools import partial
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.dataset
import pyarrow.parquet

from .._data.labels import with_numbers
from .arrow import contents_of
from .contents import Hints, Matrix, Sheet, reading

SUFFIXES = (".parquet", ".pq")


def read_parquet(path: Path, hints: Hints) -> Sheet | Matrix:
    with reading(path, "Parquet"):
        if path.is_dir():
            table = dataset_of(path).to_table()
        else:
            with open(path, "rb") as file:
                table = pyarrow.parquet.ParquetFile(file).read()
    return contents_of(table, path, hints)


def parts_in(folder: Path) -> list[Path]:
    """In the order of their numbers, since Dask writes part.10 after part.9.

    Names that start with a dot or an underscore are a writer's own, such as unfinished parts.
    """
    found = [path.relative_to(folder) for path in folder.rglob("*") if path.is_file()]
    parts = [
        path
        for path in found
        if path.suffix.lower() in SUFFIXES
        and not any(name.startswith((".", "_")) for name in path.parts)
    ]
    return [folder / path for path in sorted(parts, key=lambda part: with_numbers(part.as_posix()))]


def dataset_of(path: Path) -> Any:
    """Only the files' footers are read."""
    root = path.resolve()
    if not path.is_dir():
        return pyarrow.dataset.dataset([str(root)])
    opened = partial(
        pyarrow.dataset.dataset,
        [str(part) for part in parts_in(root)],
        partition_base_dir=str(root),
    )
    first = opened(partitioning=pyarrow.dataset.HivePartitioning.discover(infer_dictionary=True))
    # pyarrow takes the first file's types, but a later one may have fractions or more columns.
    schemas = [first.schema, *(part.physical_schema for part in first.get_fragments())]
    schema = pa.unify_schemas(schemas, promote_options="permissive")
    return opened(schema=schema, partitioning=first.partitioning)
