"""A table as people save it gives the clean table's map, or an error that names the cause."""

import io
import re
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow
import pytest

from fastembed.cli import _outputs
from helpers import assert_close, assert_same_axes, centered, gaussian, top_scores

CLEAN = "name,a,b,c\nAsh,1.5,1200.25,3\nElm,2.25,-3.5,1400\nFern,0.125,7.75,5\nMöss,9,8,600\n"
NAMES = ["Ash", "Elm", "Fern", "Möss"]
VALUES = np.array([[1.5, 1200.25, 3], [2.25, -3.5, 1400], [0.125, 7.75, 5], [9, 8, 600]])
SCORES = top_scores(centered(VALUES @ VALUES.T), 2)[1]
EUROPEAN = CLEAN.replace(",", ";").replace(".", ",")


def write(text, name="in.csv"):
    Path(name).write_bytes(text if isinstance(text, bytes) else text.encode())


SAME = {
    "clean": CLEAN,
    "tabs": CLEAN.replace(",", "\t"),
    "decimal commas": EUROPEAN,
    "quoted decimal commas": re.sub(r"(-?\d+)\.(\d+)", r'"\1,\2"', CLEAN),
    "thousands": CLEAN.replace("1200.25", '"1,200.25"').replace("1400", '"1,400"'),
    "european thousands": EUROPEAN.replace("1200", "1.200").replace("1400", "1\xa0400"),
    "byte-order mark": "\ufeff" + CLEAN,
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "blank rows": "\n" + CLEAN.replace("\nElm", "\n\n  \n,,,\nElm") + ",,,\n",
    "title": "Plot survey, 2024\n\n" + CLEAN,
    "padded title": "Survey;;;\n;;;\n" + EUROPEAN,
    "title and tabs": "Survey\n" + EUROPEAN.replace(";", "\t"),
    "trailing comma": CLEAN.replace("\n", ",\n"),
    "trailing comma below the header": re.sub(r"(\d)\n", r"\1,\n", CLEAN),
    "spaces": CLEAN.replace(",", " , "),
    "empty corner": CLEAN.removeprefix("name"),
    "no corner": CLEAN.removeprefix("name,"),
    "typographic minus": CLEAN.replace("-", "−"),
    "separate accent": CLEAN.replace("ö", "o\u0308"),
}


@pytest.mark.parametrize("case", SAME)
def test_the_same_table_in_another_form(case, command):
    write(SAME[case])
    result = command.map("pca in.csv")
    assert list(result.index) == NAMES
    assert_same_axes(result.to_numpy(), SCORES, 1e-9)
    assert ("Skipped line 1 as a title" in command.err) == ("title" in case)


@pytest.mark.parametrize(
    ("text", "message", "cure"),
    [
        (CLEAN.encode("cp1252"), "--encoding cp1252", "--encoding cp1252"),
        (CLEAN.encode("utf-16"), "not utf-8 text", "--encoding utf-16"),
        (CLEAN.partition("\n")[2], "Line 1 has numbers", "--no-header"),
        (CLEAN.replace("a,b,c", "2001,2002,2003"), "--header", "--header"),
        (
            re.sub("(?m)^(?=[A-Z])", "x,", "kind," + CLEAN),
            "column 'kind' holds 'x'",
            "--id name --drop kind",
        ),
        ("x,y,z,\n" + CLEAN, "no name for column 4", "--skip 1"),
        (CLEAN.replace(",", ":"), "--delimiter", "--delimiter :"),
        (CLEAN.replace("Elm", "Ash"), "--id", "--id name"),
    ],
)
def test_a_flag_settles_what_is_unclear(text, message, cure, command):
    write(text)
    assert message in command.error("pca in.csv")
    assert_same_axes(command.map(f"pca in.csv {cure}").to_numpy(), SCORES, 1e-9)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "no rows"),
        ("name,a,b\n", "no rows"),
        (CLEAN.replace("-3.5", ""), "Line 3, column 'b' is empty"),
        (CLEAN.replace("-3.5", "inf"), "Line 3, column 'b' holds 'inf'"),
        ("\n" + CLEAN.replace("-3.5", "#DIV/0!"), "Line 4, column 'b' holds '#DIV/0!'"),
        ("a,b\n1.5,2\nabout 3,4\n5,7\n", "Line 3, column 'a' holds 'about 3'"),
        (CLEAN.replace(",1400", ""), "Line 3 has 3 cells"),
        (CLEAN.replace("1400", "1,400"), "Line 3 has 5 cells"),
        (CLEAN.replace("Elm", '"Elm'), "Line 3 cannot be split"),
        (CLEAN.replace("a,b", "a,a"), "named 'a'"),
        (CLEAN + "Total,1,2,3\n", "Line 6, column 'name' holds 'Total'"),
        (EUROPEAN.replace("7,75", "7.75"), "marks are mixed"),
    ],
)
def test_bad_tables_are_refused(text, message, command):
    write(text)
    assert message in command.error("pca in.csv")
    assert [path.name for path in Path().iterdir()] == ["in.csv"]


@pytest.mark.parametrize(
    ("mark", "small", "large"), [(",", "comma", "point"), (".", "point", "comma")]
)
def test_a_mark_before_three_digits_is_never_guessed(mark, small, large, command):
    write(f"name;a\nx;1{mark}000\ny;3{mark}000\n")
    assert "--decimal" in command.error("pca in.csv -k 1")
    assert command.map(f"pca in.csv -k 1 --decimal {small}")["axis1"].tolist() == [-1, 1]
    assert command.map(f"pca in.csv -k 1 --decimal {large}")["axis1"].tolist() == [-1000, 1000]


def test_row_names_stay_text(command):
    write("sample,a,b\n001,1,2\nNA,3,5\n1e3,4,1\n")
    assert list(command.map("pca in.csv").index) == ["001", "NA", "1e3"]


@pytest.mark.parametrize(("title", "first"), [("sample_id", [7, 3, 12]), ("row", range(1, 11))])
def test_row_numbers_are_not_mapped_unasked(title, first, command):
    write(f"{title},a\n" + "".join(f"{i},{i % 3}.5\n" for i in first))
    assert f"--id '{title}'" in command.error("pca in.csv -k 1")
    assert list(command.map(f"pca in.csv -k 1 --id {title}").index) == [str(i) for i in first]
    assert command.map("pca in.csv --no-id").shape == (len(first), 2)


@pytest.mark.parametrize(
    "text",
    [
        ",A,B,C\nA,0,3,4\nB,3,0,5\nC,4,5,0\n",
        "city,C,A,B\nA,4,0,3\nB,5,3,0\nC,0,4,5\n",
        ",c,a,b\nA,4,0,3\nB,5,3,0\nC,0,4,5\n",
        "A,B,C\nA,0,3,4\nB,3,0,5\nC,4,5,0\n",
        "A,B,C\n0,3,4\n3,0,5\n4,5,0\n",
        ",A,B,C\nA,,,\nB,3,,\nC,4,5,\n",
        ",A,B,C\nA,0\nB,3,0\nC,4,5,0\n",
        ",A,B,C\nA,0,3,4\nB,,0,5\nC,,,0\n",
        "Distances\n;A;B;C\nA;0;3,0;4\nB;3;0;5\nC;4;5;0\n",
        "0,3,4\n3,0,5\n4,5,0\n",
        "A,0,3,4\nB,3,0,5\nC,4,5,0\n",
    ],
)
def test_distance_matrices(text, command):
    write(text)
    result = command.map(
        "classical-mds in.csv --distances" + " --no-header" * text.startswith("A,0")
    )
    assert list(result.index) == (["A", "B", "C"] if "A" in text else [0, 1, 2])
    sides = result.to_numpy()[[0, 0, 1]] - result.to_numpy()[[1, 2, 2]]
    assert_close(np.hypot(*sides.T), [3, 4, 5], 1e-9)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (",A,B,C\nA,0,3,4\nB,3,0,5\n", "2 rows and 3 columns"),
        (",A,B,X\nA,0,3,4\nB,3,0,5\nC,4,5,0\n", "'C', 'X' do not match"),
        (",A,B,C\nA,0,3,4\nB,3,0,9\nC,4,5,0\n", "row 'B', column 'C'"),
        (",A,B,C\nA,0,3,4\nB,3,0,\nC,4,,0\n", "Line 3, column 'C' is empty"),
    ],
)
def test_bad_distance_matrices(text, message, command):
    write(text)
    assert message in command.error("classical-mds in.csv --distances")


MIXED = """name,size,kind,grade,seen
A,0,oak,low,2024-01-01
B,4,NA,high,2024-01-02
C,,elm,mid,2024-01-05
"""


def test_mixed_tables_have_gowers_distances(command):
    write(MIXED)
    Y = command.map("classical-mds in.csv --metric gower --ordinal grade=low,mid,high").to_numpy()
    expected = [(1 + 1 + 0.25) / 3, (1 + 0.5 + 1) / 3, (0.5 + 0.75) / 2]
    assert_close(np.hypot(*(Y[[0, 0, 1]] - Y[[1, 2, 2]]).T), expected, 1e-9)
    assert "Ordinal columns: 'grade'" in command.err


@pytest.mark.parametrize(
    ("text", "message", "cure"),
    [
        (MIXED.replace("elm", "Oak"), "both 'Oak' and 'oak'", "--nominal kind"),
        (MIXED.replace("elm", "EU").replace("oak", "AS"), "gap or a code", "--missing ''"),
        (MIXED.replace("2024-01-", "1/1/20"), "nor a date", "--nominal seen"),
        (MIXED.replace("B,4", "B,?"), "Line 3, column 'size'", "--missing ?"),
    ],
)
def test_doubtful_categories(text, message, cure, command):
    write(text)
    assert message in command.error("classical-mds in.csv --metric gower")
    assert len(command.map(f"classical-mds in.csv --metric gower {cure}")) == 3


def test_gower_asks_about_dates_first_and_names_elsewhere(command):
    write(
        "seen,a,name\n" + "".join(f"2024-01-0{i},{i % 3},{'wxyz'[i - 1]}\n" for i in (1, 2, 3, 4))
    )
    line = "classical-mds in.csv --metric gower"
    assert "--id 'seen'" in command.error(line)
    assert "'name' differs in every row" in command.error(f"{line} --no-id")
    assert list(command.map(f"{line} --id name").index) == [*"wxyz"]


def test_columns_that_r_renamed_still_match_their_rows(command):
    write('"","X12","Le.Mans"\n"Le Mans",4,0\n"12",0,4\n')
    result = command.map("classical-mds in.csv --distances -k 1")["axis1"]
    assert result.abs().to_dict() == pytest.approx({"Le Mans": 2, "12": 2})


def test_parquet_keeps_its_index_and_types(command):
    frame = pd.DataFrame(VALUES, NAMES, ["a", "b", "c"]).astype({"c": int})
    frame.assign(kind=pd.Categorical([*"xyxy"])).to_parquet("in [1].parquet")
    result = command.map("pca 'in [1].parquet' --color kind")
    assert list(result.index) == NAMES
    assert_same_axes(result.to_numpy(), SCORES, 1e-9)
    assert "Row 1, column 'kind'" in command.error("pca 'in [1].parquet'")


@pytest.mark.parametrize(
    ("titles", "written"),
    [(["site", "year"], ["site", "year"]), ([None, None], ["level_0", "level_1"])],
)
def test_every_level_of_an_index_is_a_name(titles, written, command):
    index = pd.MultiIndex.from_product([["n", "s"], [1990, 2020]], names=titles)
    pd.DataFrame(VALUES, index, [*"abc"]).to_parquet("in.parquet")
    command.run(f"pca in.parquet --color {written[0]} -o out.csv --plot a.svg --save model.npz")
    result = pd.read_csv("out.csv", index_col=written)
    assert list(result.index) == list(index)
    assert_same_axes(result.to_numpy(), SCORES, 1e-9)
    assert ">s 2020<" in Path("a.svg").read_text("utf-8")
    command.run("transform model.npz in.parquet -o placed.csv")
    assert_close(pd.read_csv("placed.csv", index_col=written), result, 1e-9)
    assert_close(command.map(f"pca in.parquet --id {written[0]}"), result, 1e-9)
    assert f"Left out '{written[1]}'" in command.err


def test_several_columns_can_name_the_rows(command):
    index = pd.MultiIndex.from_product([["n", "s"], [1990, 2020]], names=["site", "year"])
    pd.DataFrame(VALUES, index, [*"abc"]).to_csv("in.csv")
    command.run("pca in.csv --id site --id year -o out.parquet")
    assert_same_axes(
        pd.read_parquet("out.parquet").set_index(["site", "year"]).values, SCORES, 1e-9
    )


@pytest.mark.parametrize(("start", "first"), [(0, 0), (2001, "2001")])
def test_a_range_names_the_rows_unless_it_is_the_default(start, first, command):
    pd.DataFrame(VALUES, pd.RangeIndex(start, start + 4), [*"abc"]).to_parquet("in.parquet")
    assert command.map("pca in.parquet").index[0] == first


@pytest.mark.parametrize("case", ["clean", "decimal commas", "byte-order mark", "crlf"])
def test_a_table_on_standard_input(case, command, monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(SAME[case].encode()), "ascii"))
    result = command.map("classical-mds -")
    assert list(result.index) == NAMES
    assert_same_axes(result.to_numpy(), SCORES, 1e-9)
    assert not list(Path().iterdir())


def test_columns_aligned_with_spaces(command):
    write(re.sub("(?m)^|,", "   ", CLEAN), "in.txt")
    assert_same_axes(command.map("pca in.txt").to_numpy(), SCORES, 1e-9)


def test_tables_from_r_match_r(command, reference):
    command.run(f"pca '{reference.folder}/usarrests.csv' --scale -o out.npy")
    table = reference.table("usarrests")
    Z = ((table - table.mean()) / table.std()).to_numpy()
    assert_same_axes(np.load("out.npy"), top_scores(Z @ Z.T, 2)[1], 1e-9)
    for name in ("eurodist", "ekman"):
        result = command.map(f"classical-mds '{reference.folder}/{name}.csv' --distances")
        D = reference.table(name)
        assert list(result.index) == list(D.columns)
        assert_same_axes(
            result.to_numpy(), top_scores(centered(D.to_numpy() ** 2 / -2), 2)[1], 1e-7
        )


@pytest.mark.parametrize(("target", "delimiter"), [("out.csv", ","), ("out.tsv", "\t"), ("-", ",")])
def test_a_table_of_several_batches_keeps_its_rows(target, delimiter, command, monkeypatch):
    monkeypatch.setattr(_outputs, "BATCH_CELLS", 1)
    X = gaussian(4 * _outputs.LEAST_BATCH_ROWS + 1, 3) * [5, 2, 1]
    # Only the last batches need quotes.
    names = [f"row {i}" for i in range(len(X) - 3)] + ['2,4-D "acid"', "a\tb", "β\nII"]
    pd.DataFrame(X, pd.Index(names, name="name"), list("abc")).to_parquet("in.parquet")
    printed = command.run(f"pca in.parquet -o {target}")
    result = pd.read_csv(
        io.StringIO(printed) if target == "-" else target, sep=delimiter, index_col="name"
    )
    assert list(result.index) == names
    U, lengths, _ = np.linalg.svd(X - X.mean(0), full_matrices=False)
    assert_same_axes(result.to_numpy(), (U * lengths)[:, :2], 1e-9)


def test_the_threads_of_reading_and_writing_are_limited_too(command):
    for threads in (1, 3):
        command.map(f"pca --example digits --threads {threads}")
        assert pyarrow.cpu_count() == threads
