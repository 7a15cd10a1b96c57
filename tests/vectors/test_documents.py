import json
import pickle
import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import duckdb
import numpy as np
import pandas as pd
import pytest
from helpers import call, listing, planted_text, write

import w2vcli
from w2vcli.vectors import documents

TEXTS = ["A1, a2 a2!", "", "zz unknown", "b1 zz b2\tb3", "  ", "c1", ""]


def by_the_formula(vectors, words):
    weights = (vectors.vocabulary.counts + 300) ** -0.2
    total = sum(weights[vectors.row(word)] * vectors[word] for word in words)
    return total / np.linalg.norm(total)


def test_row_i_is_the_weighted_mean_of_text_i(model, caplog):
    vectors = w2vcli.load(model)
    expected = np.zeros((7, 24))
    for row, words in {0: "a1 a2 a2", 3: "b1 b2 b3", 5: "c1"}.items():
        expected[row] = by_the_formula(vectors, words.split())
    found = vectors.embed(TEXTS)
    np.testing.assert_allclose(found, expected, atol=1e-6)
    assert found.dtype == np.float32 and found.flags.writeable
    assert "zeros: 4 of 7, the first in row 1" in caplog.text


def test_a_text_has_one_vector_however_it_comes(model, monkeypatch):
    vectors = w2vcli.load(model)
    texts = planted_text(500).splitlines()
    together = vectors.embed(texts)
    monkeypatch.setattr(documents, "_NUMBERS_AT_ONCE", 24 * 7)  # so that texts span blocks
    for form in (iter(texts), pd.Series(texts), [text.split() for text in texts]):
        assert np.array_equal(vectors.embed(form), together)
    with ThreadPoolExecutor(3) as pool:
        assert np.array_equal(list(pool.map(vectors.embed, texts)), together)
    assert np.array_equal(pickle.loads(pickle.dumps(vectors)).embed(texts), together)
    assert np.array_equal(vectors.embed([None, texts[0].replace(" ", "\n\n")])[1], together[0])
    assert vectors.embed([]).shape == (0, 24)


@pytest.mark.parametrize(
    "arguments",
    ["c.txt", "c.csv", "c.jsonl", "folder --boundary file", "c.tsv --field Review"],
)
def test_each_source_gives_a_row_for_each_text(model, arguments):
    write("c.txt", "\r\n".join([*TEXTS, ""]))
    table = pd.DataFrame({"id": range(7), "text": [text.replace("\t", "\n") for text in TEXTS]})
    table.to_csv("c.csv", index=False)
    table.rename(columns={"text": "review"}).to_csv("c.tsv", sep="\t", index=False)
    table.replace("", None).to_json("c.jsonl", orient="records", lines=True)
    for number, text in enumerate(table.text):
        write(f"folder/{number}.txt", text)
    found = json.loads(call("embed", model, *arguments.split(), "-o", "d.npy", "--json").stdout)
    assert np.array_equal(np.load("d.npy"), w2vcli.load(model).embed(TEXTS))
    assert (found["texts"], found["empty"], found["known_words"]) == (7, 4, 7)


def test_rows_are_counted_as_pandas_counts_them(model):
    for text in ("id,text\n,\n1,a1\n,\n\n3,b1\n,\n", 'text\na1\n\n""\nb1\n'):
        call("embed", model, write("c.csv", text), "-o", "d.npy")
        assert np.array_equal(np.load("d.npy"), w2vcli.load(model).embed(pd.read_csv("c.csv").text))


@pytest.mark.parametrize("first", ["a1,a2", '"a1",a2'])
def test_an_empty_list_has_its_row(model, first):
    call("embed", model, write("c.csv", f"{first}\n\n,\nb1\n"), "--format=lists", "-o", "d.npy")
    assert np.array_equal(np.load("d.npy"), w2vcli.load(model).embed(["a1 a2", "", "", "b1"]))


@pytest.mark.parametrize("name", ["d.npy", "d.tsv", "d.csv", "d.parquet", "-"])
def test_sessions_keep_their_keys(model, name):
    write("log.csv", "user,item\nu10,a1\n=u 9,b1\nu10,a2\n")
    done = call("embed", model, "log.csv", "--field=item", "--group-by=user", "-o", name)
    if name == "-":
        rows = [line.split("\t") for line in done.stdout.splitlines()]
    elif name == "d.parquet":
        rows = duckdb.sql("FROM 'd.parquet'").fetchall()
    else:
        rows = [(key, *w2vcli.load(name)[key]) for key in w2vcli.load(name)]
        assert call("similar", name, "u10").stdout.startswith("=u 9\t")
    assert [row[0] for row in rows] == ["=u 9", "u10"]
    found = np.array([row[1:] for row in rows], np.float32)
    assert np.array_equal(found, w2vcli.load(model).embed(["b1", "a1 a2"]))


def test_files_keep_their_names_and_lines_leave_no_stale_ones(model):
    write("letters/one.txt", "a1\na2\n")
    write("letters/two.txt", "b1\n")
    call("embed", model, "letters", "--boundary=file", "-o", "d.npy")
    assert [Path(key).name for key in w2vcli.load("d.npy")] == ["one.txt", "two.txt"]
    call("embed", model, "letters", "-o", "d.npy")
    assert listing() == ["d.npy", "letters"]


def test_tokens_and_items_are_looked_up_as_queries_are(model):
    vectors = w2vcli.load(model)
    assert np.array_equal(vectors.embed([["A1", "b2"]]), vectors.embed(["a1 b2"]))
    shop = w2vcli.train(
        sentences=[["SHIP FEE", "FEE", "mug"]] * 20, output="m", config="items", dim=4
    )
    assert shop.similarity(shop.embed("SHIP FEE"), "SHIP FEE") == pytest.approx(1)


def test_the_models_own_tokenizer_and_phrases_are_used():
    text = planted_text(4000).replace("a1 ", "New York ")
    vectors = w2vcli.train(write("c.txt", text), phrases=True, keep_case=True, epochs=1)
    expected = by_the_formula(vectors, ["New_York", "b1"])
    np.testing.assert_allclose(vectors.embed("New York, b1 B2."), expected, atol=1e-6)


@pytest.mark.parametrize(
    ("words", "text", "row"),
    [("the cat", "Cat!", 1), ("cat Cat", "Cat!", 1), ("sku:1 1", "sku:1", 0)],
)
def test_another_tools_words_show_how_to_read_a_text(words, text, row):
    vectors = w2vcli.Vectors(words.split(), np.eye(2))
    assert vectors.embed(text).tolist() == np.eye(2)[row].tolist()


def test_with_no_counts_earlier_words_weigh_less():
    matrix = np.repeat(np.eye(2), 5000, axis=0)
    first, last = w2vcli.Vectors(map("w{}".format, range(10_000)), matrix).embed("w0 w9999")
    assert 0 < first < last / 2


@pytest.mark.parametrize(
    ("arguments", "code", "message"),
    [
        ("c.tsv -o c.tsv", 1, "is an input"),
        ("c.tsv -o m/vectors.npy", 1, "part of a model"),
        ("c.tsv -o d.json", 2, ".npy, .tsv, .csv or .parquet"),
        ("c.tsv -o - --json", 2, "give -o a file name"),
        ("c.tsv --field body -o d.npy", 1, "body"),
        ("c.tsv -o d.npy", 1, "has a value that is not finite"),
    ],
)
def test_a_mistake_leaves_no_file(model, arguments, code, message):
    shutil.copytree(model, "m")
    np.load("m/vectors.npy", "r+")[:] = np.nan
    write("c.tsv", "id\ttext\n1\ta1\n")
    assert message in call("embed", "m", *arguments.split(), code=code).stderr
    assert listing() == ["c.tsv", "m"]
