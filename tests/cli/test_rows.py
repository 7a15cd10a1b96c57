"""`-o FILE`, on every command that prints rows."""

import shutil

import duckdb
import numpy as np
import pandas as pd
import pytest
from helpers import call, listing, random_vectors, write

import w2vcli

AWKWARD = ["=1+1", '"7 inch', "a,b", "tab\there", "007", "@me", "café;"]


def read(name):
    if name.endswith(".parquet"):
        return duckdb.sql(f"FROM '{name}'").df()
    return pd.read_csv(
        name, sep="\t" if ".tsv" in name else ",", keep_default_na=False, na_values=""
    )


@pytest.mark.parametrize("name", ["r.csv", "r.tsv.gz", "r.parquet"])
@pytest.mark.parametrize(
    ("arguments", "columns"),
    [
        ("similar m a1", "word score"),
        ("similar m --all -n2", "query word score"),
        ("similar m --batch q.txt", "query word score"),
        ("similarity m a1 b1", "first second score"),
        ("vector m a1 b1", "word " + " ".join(f"x{n + 1}" for n in range(24))),
        ("predict m a1", "word probability"),
        ("predict m --batch q.txt", "query word probability"),
        ("compare m m -n3", "word change distance first second"),
        ("cluster m -k3", "word cluster"),
        (
            "evaluate m --held-out q.txt --held-out c.txt",
            "task measure score low high commonest cases",
        ),
        ("info m", "name value"),
    ],
)
def test_a_file_has_the_rows_that_are_printed(model, arguments, columns, name):
    shutil.copytree(model, "m")
    write("q.txt", "a1\nb2\n")
    write("c.txt", "a1 a2 a3\nb1 b2\n")
    printed = [line.split("\t") for line in call(*arguments.split()).stdout.splitlines()]
    assert call(*arguments.split(), "-o", name).stdout == ""
    table = read(name)
    assert list(table.columns) == columns.split()
    for cells, (_, column) in zip(zip(*printed, strict=True), table.items(), strict=True):
        if pd.api.types.is_numeric_dtype(column):
            np.testing.assert_allclose(column, np.array(cells, float), atol=6e-3)
        else:
            assert [cell.removeprefix("'") for cell in column.fillna("")] == list(cells)
    assert listing() == ["c.txt", "m", "q.txt", name]


@pytest.mark.parametrize("name", ["r.csv", "r.parquet"])
def test_scores_have_a_row_for_each_measure(model, name):
    write("q.txt", ": one\na1 a2 b1 b2\n: two\na1 a2 b1 zz\n")
    call("evaluate", model, "q.txt", "-o", name)
    table = read(name)
    assert list(table.measure) == ["3cosadd", "3cosmul"] * 3
    assert list(table.score.isna()) == list(table.covered == 0) == list(table.section == "two")


@pytest.mark.parametrize("name", ["r.csv", "r.tsv", "r.parquet"])
def test_words_stay_text(name):
    random_vectors(AWKWARD).save("m", "model")
    call("cluster", "m", "-k2", "-o", name)
    guarded = ["'" + word if word[0] in "=@" else word for word in AWKWARD]
    assert list(read(name).word) == (AWKWARD if name == "r.parquet" else guarded)


@pytest.mark.parametrize("name", ["r.csv", "r.parquet"])
def test_a_file_with_no_rows_has_its_columns(model, name):
    call("similar", model, "--batch", write("q.txt", "zz\n"), "-o", name, code=1)
    assert read(name).shape == (0, 3)


def test_saved_vectors_open_again(model):
    call("vector", model, "a1", "b1", "-o", "v.tsv")
    assert np.array_equal(w2vcli.load("v.tsv").matrix, w2vcli.load(model)[["a1", "b1"]])


@pytest.mark.parametrize(
    ("arguments", "code", "message"),
    [
        ("a1 -o r.xlsx", 2, ".csv, .tsv or .parquet"),
        ("a1 -o r.csv --json", 2, "only one of them"),
        ("--batch r.csv -o r.csv", 1, "r.csv is an input"),
        ("a1 --among r.csv -o r.csv", 1, "r.csv is an input"),
        ("zz -o r.csv", 1, "not in the vocabulary"),
        ("zz -o r.parquet", 1, "not in the vocabulary"),
    ],
)
def test_a_failure_leaves_the_old_file(model, arguments, code, message):
    old = write("r.csv", "a1\n")
    assert message in call("similar", model, *arguments.split(), code=code).stderr
    assert (listing(), old.read_text()) == (["r.csv"], "a1\n")


@pytest.mark.parametrize(("name", "listed"), [("v.npy", "v.words.txt"), ("v.tsv", "v.labels.tsv")])
def test_only_our_own_word_list_is_replaced(model, name, listed):
    call("export", model, "-o", name, "--limit=2")
    call("export", model, "-o", name, "--limit=3")
    assert len(w2vcli.load(name)) == 3
    mine = write(listed, "mine\nall\nthree\n")
    assert f"would replace {listed}" in call("export", model, "-o", name, code=1).stderr
    assert w2vcli.load(name).words == ["mine", "all", "three"]
    assert f"{listed} stays" in call("embed", model, write("c.txt", "a1\n"), "-o", name).stderr
    mine.unlink()
    call("export", model, "-o", name)
    assert len(w2vcli.load(name)) == 100


def test_a_copy_of_our_word_list_does_not_stop_the_same_export(model):
    call("export", model, "-o", "v.npy")
    shutil.copyfile("v.words.txt", "w.words.txt")
    call("export", model, "-o", "w.npy")
    assert w2vcli.load("w.npy").words == w2vcli.load(model).words
