"""Matrix Market, and the folders and HDF5 files of 10x Genomics, whose columns are the cells."""

import io
import warnings
from collections.abc import Sequence
from pathlib import Path

import scipy.io
import scipy.sparse

from .._data.arrays import Data, checked_csr, is_sparse
from .._data.labels import listed
from .contents import Hints, Matrix, choose_part, distinct, reading
from .text import Text, plain_path, read_bytes

MATRIX_NAME = "matrix.mtx"
GENES = "Gene Expression"


def matrices_in(folder: Path) -> list[Path]:
    """GEO puts each sample's name before the usual ones."""
    return sorted(path for path in folder.iterdir() if plain_path(path).name.endswith(MATRIX_NAME))


def read_folder(folder: Path, hints: Hints) -> Matrix:
    first, *others = matrices = matrices_in(folder)
    if others:
        raise ValueError(
            f"{folder} has several matrices: {listed([p.name for p in matrices])}. Name one."
        )
    return read_named(first, hints)


def read_matrix_market(path: Path, hints: Hints) -> Matrix:
    return read_named(path, hints) if beside(path, "barcodes.tsv") else Matrix(read_values(path))


def read_values(path: Path) -> Data:
    data = read_bytes(path)
    with reading(path, "a Matrix Market file"), warnings.catch_warnings():
        # SciPy is changing the sparse type that this returns, and either will do.
        warnings.filterwarnings("ignore", "The default value for `spmatrix`", DeprecationWarning)
        values = scipy.io.mmread(io.BytesIO(data))
    return scipy.sparse.csr_matrix(values) if is_sparse(values) else values


def beside(matrix: Path, *names: str) -> Path | None:
    """The file of the same sample that has one of these names, compressed or not."""
    prefix = plain_path(matrix).name.removesuffix(MATRIX_NAME)
    wanted = [prefix + name for name in names]
    return min((p for p in matrix.parent.iterdir() if plain_path(p).name in wanted), default=None)


def read_named(path: Path, hints: Hints) -> Matrix:
    def lines_of(count: int, side: str, *names: str) -> list[list[str]]:
        if not (found := beside(path, *names)):
            raise ValueError(f"There is no {' or '.join(names)} beside {path}. Copy it there.")
        lines = Text(found, Hints(hints.encoding)).numbered_lines()
        if len(lines) != count:
            raise ValueError(
                f"{found} has {len(lines):,} lines, but {path.name} has {count:,} {side}. "
                "Give the files of one sample, with a line for each and no header."
            )
        return [[cell.strip() for cell in line.strip().split("\t")] for _, line in lines]

    values = read_values(path)
    # Each has an identifier, a symbol and a type. Before Cell Ranger 3 there was no type.
    features = lines_of(values.shape[0], "rows", "features.tsv", "genes.tsv")
    barcodes = lines_of(values.shape[1], "columns", "barcodes.tsv")
    return of_one_type(
        values.T.tocsr() if is_sparse(values) else values.T,
        [cells[0] for cells in barcodes],
        [cells[:2][-1] for cells in features],
        [cells[2] if len(cells) > 2 else GENES for cells in features],
        hints,
    )


def read_hdf5(path: Path, hints: Hints) -> Matrix:
    import h5py

    with reading(path, "a matrix from Cell Ranger 3 or later"), h5py.File(path, "r") as file:
        group = file["matrix"]
        parts = [group[name][:] for name in ("data", "indices", "indptr")]
        values = checked_csr([*parts, tuple(group["shape"][:][::-1])])
        barcodes, names, types = (
            group[name].asstr()[:].tolist()
            for name in ("barcodes", "features/name", "features/feature_type")
        )
        if values.shape != (len(barcodes), len(names)) or len(types) != len(names):
            raise ValueError("Its names do not fit its matrix")
    return of_one_type(values, barcodes, names, types, hints)


def of_one_type(
    values: Data, barcodes: list[str], names: Sequence[str], types: Sequence[str], hints: Hints
) -> Matrix:
    """Antibodies and guides are counted on other scales than genes, so they are not mixed."""
    present = [*dict.fromkeys(types)]
    wanted = hints.part or (GENES if GENES in present else None)
    chosen = choose_part(present, wanted, "feature type", "--layer")
    kept = [j for j, kind in enumerate(types) if kind == chosen]
    matrix = Matrix(values, {"barcode": barcodes}, distinct([names[j] for j in kept]))
    matrix.transposed = True
    if others := [kind for kind in present if kind != chosen]:
        matrix.values = values[:, kept]
        matrix.notes.append(f"Left out the features of type {listed(others)}; see --layer.")
    return matrix
