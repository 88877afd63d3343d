"""Metadata, the steps before a method, the flags of pictures, and tables of results."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import pdist, squareform
from sklearn.pipeline import make_pipeline

import fastembed as fe
from fastembed import ordination
from helpers import assert_close, assert_same_axes, centered, top_scores
from samples import (
    ABOUT,
    COUNTS,
    DISTANCES,
    SITES,
    assert_the_map,
    biom_text,
    principal_coordinates,
    qiime_text,
    write,
    write_10x,
)

HELLINGER = np.sqrt(COUNTS.div(COUNTS.sum(axis=1), axis=0))
SIMILARITIES = pd.DataFrame(1 - DISTANCES, SITES, SITES)


@pytest.fixture
def drawn(monkeypatch):
    """The arguments with which the last map was drawn."""
    seen = {}

    def embedding(points, color, names, **keywords):
        seen.update(keywords, color=color, names=names)

    monkeypatch.setattr(fe.plot, "embedding", embedding)
    return seen


@pytest.fixture
def files(command):
    COUNTS.to_csv("in.csv")
    write("about.tsv", qiime_text(ABOUT[::-1]))
    return command


@pytest.mark.parametrize(
    "about",
    [
        qiime_text(ABOUT[::-1]),
        ABOUT[::-1]
        .reset_index()[["depth", "sample-id", "water"]]
        .rename(columns=str.title)
        .to_csv(),
        pd.concat([ABOUT[3:], ABOUT[:1].rename({"reef": "control"}), ABOUT[:3]]).to_csv(),
    ],
)
def test_metadata_is_joined_by_name(about, files, drawn):
    write("about.txt", about)
    line = "classical-mds in.csv --metric braycurtis --metadata about.txt --plot a.svg"
    assert_the_map(files.map(f"{line} --color depth --shape water"))
    assert list(drawn["color"]) == list(ABOUT.depth)
    assert list(drawn["shape"]) == list(ABOUT.water)


def test_names_that_do_not_match(files, drawn):
    ABOUT.rename({"cove": "Cove 2"}).to_csv("other.csv")
    pd.DataFrame(DISTANCES, SITES, SITES).to_csv("d.csv")
    line = "classical-mds d.csv --distances --metadata other.csv --color depth --plot a.svg"
    assert "no row for 'cove'. Only it has 'Cove 2'" in files.error(line)
    result, kept = files.map(f"{line} --drop-unmatched"), [0, 1, 3, 4, 5, 6]
    assert_same_axes(result.to_numpy(), principal_coordinates(DISTANCES[kept][:, kept]), 1e-7)
    assert list(drawn["color"]) == list(ABOUT.depth[result.index])
    pd.concat([ABOUT, ABOUT[:1]]).to_csv("other.csv")
    assert "several rows for 'reef'" in files.error(line)


def test_an_array_takes_its_metadata_in_order(files):
    np.save("in.npy", COUNTS)
    ABOUT.to_csv("about.csv")
    assert_the_map(files.map("classical-mds in.npy --metric braycurtis --metadata about.csv"))
    ABOUT[1:].to_csv("about.csv")
    assert "It has 6" in files.error("pca in.npy --metadata about.csv")


def test_rows_are_not_taken_in_order_if_a_column_could_join_them(files, drawn):
    vectors = {"vector": list(COUNTS.to_numpy()), "batch": 1, "sample-id": SITES}
    pd.DataFrame(vectors).to_parquet("in.parquet")
    line = "pca in.parquet --metadata about.tsv --color depth --plot a.svg"
    assert "Give --id 'sample-id'" in files.error(line)
    files.run(f"{line} --id sample-id")
    assert list(drawn["color"]) == list(ABOUT.depth)
    files.run(f"{line} --no-id")
    assert list(drawn["color"]) == list(ABOUT.depth[::-1])


@pytest.mark.parametrize("source", ["cells", "biom.tsv", "in.csv --keep-color"])
def test_colouring_by_a_feature_does_not_change_the_fit(source, files, drawn):
    write_10x("cells", COUNTS)
    write("biom.tsv", biom_text(COUNTS))
    result = files.map(f"pca {source} --standardize hellinger --color otu3 --plot a.svg")
    scores = top_scores(centered((HELLINGER @ HELLINGER.T).to_numpy()), 2)[1]
    assert_same_axes(result.to_numpy(), scores, 1e-9)
    assert_close(drawn["color"], HELLINGER.otu3, 1e-12)


def test_a_genes_few_counts_are_values_and_no_classes(files):
    write_10x("cells", COUNTS.assign(gene=[0, 0, 0, 1, 0, 1, 0]))
    files.run("pca cells --color gene --plot a.html")
    assert '"limits":[0.0,1.0]' in Path("a.html").read_text("utf-8")


@pytest.mark.parametrize(
    ("flags", "named"),
    [("", True), ("--no-names", False), ("--color otu0", False), ("--color otu0 --names", True)],
)
def test_many_names_give_way_to_colours(flags, named, command, drawn):
    pd.concat([COUNTS.rename(f"{{}} {k}".format) for k in range(6)]).to_csv("in.csv")
    command.run(f"pca in.csv --plot a.svg {flags}")
    assert (drawn["names"] is not None) == named


@pytest.mark.parametrize("flags", ["--standardize hellinger", "--metric braycurtis --terms depth"])
def test_a_triplot_names_the_features_and_the_variables(flags, files):
    write_10x("cells", COUNTS)
    files.run(f"rda cells --metadata about.tsv {flags} -o a.csv --triplot t.svg")
    assert all(f">{name}<" in Path("t.svg").read_text("utf-8") for name in ("otu3", "depth"))


def test_columns_that_cannot_be_used_are_named_with_a_cure(files):
    ABOUT.assign(barcode=[*"abcdefg"]).to_csv("more.csv")
    assert "variables with --terms" in files.error("permanova in.csv --metadata more.csv")
    pd.DataFrame({"vector": COUNTS.to_numpy().tolist()}, SITES).to_csv("lists.csv")
    assert "list column of a Parquet file" in files.error("umap lists.csv")


def test_a_second_batch_goes_through_the_saved_steps(files):
    write_10x("first", COUNTS)
    write_10x("second", (COUNTS[2:] + 1).assign(novel=5).iloc[:, ::-1])
    files.run(
        "classical-mds first --standardize lognorm --pca 3 --scale --clip 1 --save m.npz -o a.csv"
    )
    steps = [ordination.Standardizer("lognorm"), fe.PCA(3, scale=True, clip=1), fe.ClassicalMDS()]
    expected = make_pipeline(*steps).fit(COUNTS).transform(COUNTS[2:] + 1)
    assert_close(files.map("transform m.npz second"), expected, 1e-9)
    assert "not fitted on: 'novel'" in files.err
    assert "warning" not in files.err
    assert_close(fe.load("m.npz").transform(COUNTS[2:] + 1), expected, 1e-9)


def test_a_feature_that_a_batch_lacks_is_zero_only_where_that_is_said(files):
    files.run("pca in.csv --standardize hellinger --save m.npz -o a.csv")
    expected = fe.load("m.npz").transform(COUNTS.assign(otu1=0))
    fewer = COUNTS.drop(columns="otu1")
    write("new.tsv", biom_text(fewer))
    write_10x("new", fewer)
    fewer.to_csv("new.csv")
    assert_close(files.map("transform m.npz new.tsv"), expected, 1e-12)
    for source in ("new.csv", "new"):
        assert "give --blank-as-zero" in files.error(f"transform m.npz {source}")
        assert_close(files.map(f"transform m.npz {source} --blank-as-zero"), expected, 1e-12)


@pytest.mark.parametrize("name", ["in.csv", "sparse"])
def test_several_standardisations_apply_in_their_order(name, files):
    write_10x("sparse", COUNTS)
    shares = np.sqrt(COUNTS) / np.sqrt(COUNTS).max()
    expected = principal_coordinates(squareform(pdist(shares.div(shares.sum(axis=1), axis=0))))
    result = files.map(f"pca {name} --standardize sqrt --standardize wisconsin --save m.npz")
    assert_same_axes(result.to_numpy(), expected, 1e-7)
    assert_close(files.map(f"transform m.npz {name}"), result, 1e-9)
    assert list(fe.load("m.npz")[-1].feature_names_in_) == list(COUNTS.columns)


def test_similarities_are_asked_about_converted_and_saved(command):
    SIMILARITIES.to_csv("in.csv")
    SIMILARITIES.where(np.tri(7, k=-1, dtype=bool)).to_csv("half.csv")
    SIMILARITIES.iloc[::-1, 1:].assign(reef=SIMILARITIES.reef).to_csv("new.csv")
    for flags in ("", "--distances"):
        assert "--similarities complement" in command.error(f"classical-mds in.csv {flags}")
    assert_the_map(command.map("classical-mds half.csv --similarities 1"))
    assert_the_map(command.map("classical-mds in.csv --similarities complement --save m.npz"))
    assert_the_map(command.map("transform m.npz new.csv")[::-1])
    assert "whole matrix" in command.error("mds in.csv --similarities ranks --save n.npz")


def test_loadings_and_eigenvalues(files):
    write_10x("cells", COUNTS)
    files.run("pca cells -o a.csv --loadings l.csv --eigenvalues e.tsv --biplot b.svg")
    values, vectors = np.linalg.eigh(COUNTS.cov())
    loadings = pd.read_csv("l.csv", index_col="feature")
    assert list(loadings.index) == [*COUNTS]
    assert_same_axes(loadings.to_numpy(), vectors[:, :-3:-1], 1e-9)
    expected = np.outer(values[:-3:-1], [1, 1 / values.sum()])
    assert_close(pd.read_csv("e.tsv", sep="\t", index_col="axis"), expected, 1e-9)
    assert ">otu3<" in Path("b.svg").read_text("utf-8")


def test_each_points_stress(files):
    points = files.map("mds in.csv --metric braycurtis --point-stress s.csv")
    expected = ((squareform(pdist(points)) - DISTANCES) ** 2).sum(axis=1) / 2
    assert_close(pd.read_csv("s.csv", index_col="name").stress[SITES], expected, 1e-6)
    files.run("mds in.csv -o a.csv --landmarks 5 --point-stress s.csv")
    assert pd.read_csv("s.csv").stress.count() == 5


def test_the_flags_of_a_picture(files):
    flags = "--color water --outline hull --class-names --cmap Set2 --axes 1,3 --plot a.svg"
    files.run(f"pca in.csv -k 3 --metadata about.tsv {flags} --biplot b.svg")
    for name in ("a.svg", "b.svg"):
        assert ">axis 3 (" in Path(name).read_text("utf-8")
    assert ">fresh<" in Path("a.svg").read_text("utf-8")


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("pca in.csv --axes 1,3", "Fit with -k 3"),
        ("pca in.csv --cmap nope", "--cmap nope"),
        ("pca in.csv --color otu0 --color otu1", "--plot map.html"),
        ("pca in.csv --outline hull --plot a.html", "are for .png"),
        ("pca in.csv --standardize nope", "--standardize must be"),
        ("pca in.csv --clip 3", "needs --scale"),
        ("pca in.csv --nominal otu1", "--metric gower"),
        ("pca in.csv --metadata about.tsv -o about.tsv", "is an input"),
        ("tsne in.csv --scale", "belong to --pca"),
        ("tsne in.csv --pca 0", "--pca must be"),
        ("mds in.csv --metric gower --pca 2", "need numeric features"),
        ("mds in.csv --metric cosine --similarities corr", "leave out --metric"),
        ("rda in.csv", "--metadata FILE"),
        ("permanova in.csv --metadata about.tsv --terms salt", "--terms names 'salt'"),
    ],
)
def test_flags_that_cannot_be_followed(line, message, files):
    assert message in files.error(line)


def test_rda_is_the_pca_of_what_the_variables_predict(files):
    files.run("rda in.csv --standardize hellinger --metadata about.tsv --eigenvalues e.csv")
    design = np.column_stack([np.ones(7), ABOUT.water == "salt", ABOUT.depth])
    fitted = design @ np.linalg.lstsq(design, HELLINGER - HELLINGER.mean(), rcond=None)[0]
    assert_close(pd.read_csv("e.csv").eigenvalue, np.linalg.svd(fitted)[1][:2] ** 2, 1e-9)


def test_permanova_and_fitted_variables(files):
    COUNTS.assign(water=ABOUT.water).to_csv("with.csv")
    squares, salt = DISTANCES**2, (ABOUT.water == "salt").to_numpy()
    within = sum(squares[g][:, g].sum() / g.sum() for g in (salt, ~salt))
    for source in ("with.csv", "in.csv --metadata about.tsv"):
        files.run(f"permanova {source} --metric braycurtis --terms water -o test.csv")
        table = pd.read_csv("test.csv", index_col="term")
        assert table.r2["water"] == pytest.approx(1 - within / (squares.sum() / 7))
    assert "Residual" in files.out
    COUNTS.assign(**{"sea-water": ABOUT.water, "depth": ABOUT.depth}).to_csv("with.csv")
    files.run("permanova with.csv --metric braycurtis --terms '(sea-water)/depth' -o nested.csv")
    nested = pd.read_csv("nested.csv", index_col="term").r2
    assert nested["sea-water"] == pytest.approx(table.r2["water"])
    assert nested.index[1] == "sea-water:depth"
    files.run("pca in.csv -k 1 -o map.csv")
    files.run("fit-variables map.csv --metadata about.tsv --terms depth -o fit.csv")
    correlation = np.corrcoef(pd.read_csv("map.csv").axis1, ABOUT.depth)[0, 1]
    assert pd.read_csv("fit.csv").r2.tolist() == pytest.approx([correlation**2])
