"""One table gives one map in every format, and a faulty file an error that names the cause."""

import bz2
import gzip
import lzma
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
import scipy.io
import scipy.sparse

from fastembed._files import formats
from fastembed._files.contents import Hints, distinct
from helpers import assert_close
from samples import (
    ABOUT,
    COUNTS,
    DISTANCES,
    SITES,
    assert_the_map,
    biom_text,
    qiime_text,
    write,
    write_10x,
)

PCOA = "classical-mds --metric braycurtis"
CSV = COUNTS.to_csv(lineterminator="\n")
LONG = COUNTS.rename_axis("site").reset_index().melt("site", var_name="otu").query("value > 0")
LONG = LONG.sort_index(key=lambda rows: rows % len(SITES), kind="stable")
VECTORS = pd.DataFrame({"name": SITES, "vector": list(COUNTS.to_numpy(float)), "year": 2020})


def lines(rows, mark="\t", end=""):
    return "".join(mark.join(map(str, row)) + f"{end}\n" for row in rows)


def mothur_shared(*labels):
    rows = [["label", "Group", "numOtus", *COUNTS]]
    for label in labels:
        counts = COUNTS if label == "0.03" else COUNTS.iloc[:, :2]
        rows += [[label, site, len(row), *row] for site, row in counts.iterrows()]
    return lines(rows, end="\t")


def plink_raw(people):
    header = ["FID", "IID", "PAT", "MAT", "SEX", "PHENOTYPE", *COUNTS]
    rows = [
        [site, person, 0, 0, 1, -9, *COUNTS.loc[site]]
        for site, person in zip(SITES, people, strict=True)
    ]
    return lines([header, *rows], " ")


TEXTS = {
    "in.csv.gz": gzip.compress(CSV.encode()),
    "in.csv.bz2": bz2.compress(CSV.encode()),
    "in.tsv.xz": lzma.compress(CSV.replace(",", "\t").encode()),
    "in.csv.zst": pa.compress(CSV.encode(), "zstd", asbytes=True),
    "biom.tsv": biom_text(COUNTS),
    "biom-untitled.txt": biom_text(COUNTS).partition("\n")[2],
    "biom-taxonomy.tsv": biom_text(COUNTS)
    .replace("loch\n", "loch\ttaxonomy\n")
    .replace(".0\n", ".0\tk__A; p__B, c; s__\n"),
    "biom-numbered.tsv": biom_text(COUNTS).replace("otu", "44"),
    "in.shared": mothur_shared("0.03"),
    "in.raw": plink_raw(SITES),
    "r-tabs.txt": CSV[1:].replace(",", "\t"),
    "r-trailing.txt": CSV[1:].replace("\n", ",\n").replace(",", "\t"),
    "r-spaces.txt": CSV[1:].replace(",", " "),
    "r-semicolons.csv": CSV[1:].replace(",", ";").replace("otu", "Carex sp, "),
    "row-numbers.csv": COUNTS.rename_axis("site").reset_index().to_csv(),
}


@pytest.mark.parametrize("name", TEXTS)
def test_text_that_needs_no_flag(name, command):
    write(name, TEXTS[name])
    assert_the_map(command.map(f"{PCOA} {name}"))


def write_zip(name):
    with zipfile.ZipFile(name, "w") as archive:
        archive.writestr("in.csv", CSV)


def write_parquet_folder(name):
    Path(name).mkdir()
    COUNTS[:3].to_parquet(f"{name}/part-0.parquet")
    COUNTS[3:].to_parquet(f"{name}/part-1.parquet")
    write(f"{name}/_SUCCESS", "")


def write_stream(name):
    table = pa.Table.from_pandas(VECTORS)
    with pa.ipc.new_stream(name, table.schema) as writer:
        writer.write_table(table, max_chunksize=3)


def write_cell_ranger_hdf5(name):
    values = scipy.sparse.csr_matrix(COUNTS)
    parts = {"data": values.data, "indices": values.indices, "indptr": values.indptr}
    texts = {"barcodes": SITES, "features/name": [*COUNTS], "features/feature_type": ["Peaks"] * 5}
    parts |= {"shape": values.shape[::-1]} | {k: np.array(v, "S") for k, v in texts.items()}
    with pytest.importorskip("h5py").File(name, "w") as file:
        for key, part in parts.items():
            file[f"matrix/{key}"] = part


def annotated():
    X, genes = scipy.sparse.csc_matrix(COUNTS, dtype=float), pd.DataFrame(index=COUNTS.columns)
    return pytest.importorskip("anndata").AnnData(X, ABOUT.copy(), genes)


WRITERS = {
    "in.zip": write_zip,
    "in.xlsx": lambda name: COUNTS.to_excel(name, startrow=2, startcol=1),
    "in.feather": COUNTS.rename_axis("site").reset_index().to_feather,
    "vectors.parquet": VECTORS.to_parquet,
    "vectors.arrow": write_stream,
    "parts": write_parquet_folder,
    "in.h5ad": lambda name: annotated().write_h5ad(name),
    "in.h5": write_cell_ranger_hdf5,
    "cell-ranger-2": lambda name: write_10x(name, COUNTS, zipped=False),
    "cell-ranger-3": lambda name: write_10x(
        name, COUNTS.assign(CD3=900), ["Gene Expression"] * 5 + ["Antibody Capture"], "GSM1_"
    ),
}


@pytest.mark.parametrize("name", WRITERS)
def test_other_files_that_need_no_flag(name, command):
    WRITERS[name](name)
    assert_the_map(command.map(f"{PCOA} {name}"))
    stays_sparse = name.startswith("cell") or "h5" in name
    contents = formats.read(Path(name), Hints())
    assert scipy.sparse.issparse(getattr(contents, "values", None)) == stays_sparse


@pytest.mark.parametrize(
    ("text", "cure"),
    [
        (CSV.replace(",0", ","), "--blank-as-zero"),
        (LONG.to_csv(index=False), "--long"),
        (COUNTS.assign(Total=COUNTS.sum(axis=1)).to_csv(), "--drop 'Total'"),
        (COUNTS.assign(reads_sum=COUNTS.sum(axis=1)).iloc[:, ::-1].to_csv(), "--drop 'reads_sum'"),
        (mothur_shared("0.03", "0.05"), "--layer 0.03"),
    ],
)
def test_the_error_names_the_flag_that_gives_the_map(text, cure, command):
    write("in.csv", text)
    message = command.error(f"{PCOA} in.csv")
    assert cure.split()[0] in message
    assert "gower" not in message
    assert_the_map(command.map(f"{PCOA} in.csv {cure}"))


def test_two_spellings_of_a_name_are_reported(command):
    write("in.csv", LONG.to_csv(index=False).replace("otu1", "OTU1", 1))
    command.run(f"{PCOA} in.csv --long -o out.csv")
    assert "has both 'OTU1' and 'otu1'" in command.err
    write("in.tsv", qiime_text(ABOUT).replace("salt", "Salt", 1))
    assert "has both 'Salt' and 'salt'" in command.error("mds in.tsv --metric gower")


def test_numbered_plots_are_not_mapped_unasked(command):
    plots = ["31", "7", "112", "58", "9", "64", "20"]
    COUNTS.set_axis(plots).rename_axis("quadrat").to_csv("in.csv")
    assert "--id 'quadrat'" in command.error(f"{PCOA} in.csv")
    assert_the_map(command.map(f"{PCOA} in.csv --id quadrat"), plots)


def test_transpose_says_that_the_samples_are_columns(command):
    COUNTS.T.assign(kingdom="Fungi").to_csv("in.csv")
    write("biom.tsv", biom_text(COUNTS))
    scipy.io.mmwrite("in.mtx", scipy.sparse.coo_matrix(COUNTS.T))
    assert_the_map(command.map(f"{PCOA} in.csv --transpose --drop kingdom"))
    assert_the_map(command.map(f"{PCOA} biom.tsv --transpose"))
    assert_the_map(command.map(f"{PCOA} in.mtx --transpose"), range(7))
    assert list(command.map(f"{PCOA} biom.tsv --no-transpose").index) == [*COUNTS]


def test_a_file_with_several_parts(command):
    with pd.ExcelWriter("in.xlsx") as book:
        ABOUT.to_excel(book, sheet_name="about")
        COUNTS.to_excel(book, sheet_name="counts")
    assert "--sheet with one of 'about', 'counts'" in command.error(f"{PCOA} in.xlsx")
    assert_the_map(command.map(f"{PCOA} in.xlsx --sheet counts"))
    data = annotated()
    data.layers["counts"], data.obsm["X_own"], data.X = data.X, COUNTS.to_numpy(), data.X.sqrt()
    data.write_h5ad("in.h5ad")
    for part in ("counts", "X_own"):
        assert_the_map(command.map(f"{PCOA} in.h5ad --layer {part} --color otu2 --plot a.svg"))
    assert "no layer 'raw'" in command.error(f"{PCOA} in.h5ad --layer raw")


def test_people_who_share_an_id_are_named_with_their_family(command):
    write("in.raw", plink_raw([1] * 7))
    command.run(f"{PCOA} in.raw --color SEX -o out.csv")
    assert_the_map(pd.read_csv("out.csv", index_col="FID").drop(columns="IID"))


def test_qiime_metadata_follows_its_directives(command):
    about = ABOUT.assign(plate=["01", "1", "NA", "01", "1", "NA", "2"])
    write("in.tsv", "# exported\n" + qiime_text(about).replace("sample-id", "#SampleID"))
    about.to_csv("plain.csv")
    gower = "classical-mds --metric gower"
    expected = command.map(f"{gower} plain.csv --nominal plate --missing ''")
    assert_close(command.map(f"{gower} in.tsv"), expected, 1e-12)


LOWER = [list(row[:i]) for i, row in enumerate(DISTANCES)]
SPACED = [f"site {k}" for k in range(7)]
PAIRS = [[SITES[j], SITES[i], d] for i, row in enumerate(LOWER) for j, d in enumerate(row)]


def phylip(rows, names=SITES, mark="\t"):
    return "    7\n" + lines([[name, *row] for name, row in zip(names, rows, strict=True)], mark)


MATRICES = {
    "square": (phylip(DISTANCES, [f"{name:10}" for name in SITES], "  "), SITES),
    "lower": (phylip(LOWER), SITES),
    "lower with a diagonal": (phylip([[*row, 0] for row in LOWER]), SITES),
    "upper": (phylip([row[i + 1 :] for i, row in enumerate(DISTANCES)]), SITES),
    "wrapped": (phylip([[*row[:4], "\n", *row[4:]] for row in DISTANCES], mark=" "), SITES),
    "spaced names": (phylip(LOWER, [f"{name:10}" for name in SPACED], " "), SPACED),
    "numbered names": (phylip(LOWER, range(11, 18)), map(str, range(11, 18))),
    "pairs": (lines(PAIRS, " "), SITES),
    "pairs with a header": (lines([["a", "b", "distance"], *PAIRS], ","), SITES),
    "unnamed square": (lines(DISTANCES, " ", " "), range(7)),
    "unnamed triangle": (lines(LOWER[1:]), range(7)),
    "unnamed triangle with a diagonal": (lines([[*row, 0] for row in LOWER], ","), range(7)),
}


@pytest.mark.parametrize("case", MATRICES)
def test_matrices_of_distances(case, command):
    text, names = MATRICES[case]
    write("in.dist", text)
    assert_the_map(command.map("classical-mds in.dist --distances"), names)


@pytest.mark.parametrize("rows", [DISTANCES, np.tril(DISTANCES), LOWER[1:]])
@pytest.mark.parametrize("ids", [lines([["f", s] for s in SITES]), "\n".join(["#IID", *SITES])])
def test_plink_matrices_take_their_names_from_the_file_beside_them(rows, ids, command):
    write("in.mdist.gz", gzip.compress(lines(rows).encode()))
    write("in.mdist.id", ids)
    assert_the_map(command.map("classical-mds in.mdist.gz --distances"))
    assert "--distances" in command.error("classical-mds in.mdist.gz")


@pytest.mark.parametrize(
    ("name", "content", "flags", "message"),
    [
        ("in.dist", phylip(LOWER)[:-150].rpartition("\n")[0], "--distances", "PHYLIP matrix of 7"),
        ("in.dist", phylip(LOWER).replace("cove\t", "cove\t1\t"), "--distances", "Line 4 has 3"),
        ("in.dist", phylip(LOWER).replace("cove\t", "cove\t?"), "--distances", "Line 4 holds '?"),
        ("in.dist", lines(PAIRS[:-1]), "--distances", "no value between 'mere' and 'loch'"),
        ("in.dist", lines(PAIRS + PAIRS[:1]), "--distances", "second value for 'reef' and 'bay'"),
        ("in.tsv", biom_text(COUNTS).replace("otu1\t", "otu1\t?"), "", "Line 4, column 'reef'"),
        ("in.csv.gz", TEXTS["in.csv.gz"][:-9], "", "in.csv.gz is damaged"),
        ("in.biom", "", "", "biom convert --to-tsv"),
        *[
            (f"in.{kind}", "no", "", "is damaged")
            for kind in ("xlsx", "h5ad", "h5", "mtx", "arrow")
        ],
    ],
    ids=lambda value: str(value)[:12],
)
def test_faulty_files(name, content, flags, message, command):
    if ".h5" in name:
        pytest.importorskip("anndata")
    write(name, content)
    assert message in command.error(f"classical-mds {name} {flags}")


def test_faulty_folders_and_lists(command):
    write_10x("cells", COUNTS, zipped=False)
    write("cells/barcodes.tsv", "\n".join(SITES[1:]))
    assert "has 6 lines, but matrix.mtx has 7 columns" in command.error("pca cells")
    assert "is an input" in command.error("pca cells -o cells/barcodes.tsv")
    assert "no matrix.mtx and no Parquet" in command.error("pca .")
    VECTORS.assign(vector=[[1.0, 2.0]] * 6 + [None]).to_parquet("in.parquet")
    assert "Row 7, column 'vector' has 0 numbers" in command.error("pca in.parquet")


@pytest.mark.parametrize(("suffix", "extra"), [("xlsx", "excel"), ("h5ad", "single-cell")])
def test_a_missing_library_is_named_with_its_extra(suffix, extra, command, monkeypatch):
    monkeypatch.setattr(formats, "find_spec", lambda name: None)
    assert f'pip install ".[{extra}]"' in command.error(f"pca in.{suffix}")


def test_a_parquet_folder_is_read_in_the_order_of_its_numbers(command):
    """The first part holds whole numbers, and the later ones fractions."""
    rows = np.column_stack([np.arange(12) * 1.5, np.ones(12)])
    Path("parts").mkdir()
    write("parts/README.md", "About these files")
    for k, row in enumerate(rows):
        part = pd.DataFrame([row], columns=["x", "y"]).astype(float if k else int)
        part.to_parquet(f"parts/part.{k}.parquet")
    assert command.map("pca parts -k 1 --no-id").axis1.tolist() == pytest.approx(rows[:, 0] - 8.25)


def test_repeated_names_become_distinct():
    assert distinct(["a", "a", "a-1", "b", "a"]) == ["a", "a-2", "a-1", "b", "a-3"]
