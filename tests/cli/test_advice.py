"""Each test gets an error, does what the message says, and gets the right result."""

import shutil
from pathlib import Path

import duckdb
import numpy as np
import pytest
from helpers import call, planted_text, write

import w2vcli


@pytest.fixture(autouse=True)
def vector_file():
    write("v.txt", "otter 1 0\nheron 0.8 0.6\nbarge 0 2\nferry -0.1 1\n")


def error_of(*arguments, code=1):
    return call(*arguments, code=code).stderr


def nearest(*arguments):
    return call("similar", *arguments).stdout.split("\t")[0]


def test_a_text_is_no_model():
    write("c.txt", planted_text())
    assert "`w2vcli train` makes a model" in error_of("similar", "c.txt", "a1")
    call("train", "c.txt", "-o", "m", "--dim=8", "--runs=1")
    assert nearest("m", "a1").startswith("a")


def test_a_matrix_with_no_words():
    np.save("x.npy", w2vcli.load("v.txt").matrix)
    assert "list its words in NAME.words.txt" in error_of("similar", "x.npy", "otter")
    write("x.words.txt", "otter\nheron\nbarge\nferry\n")
    assert nearest("x.npy", "otter") == "heron"


def test_a_pickle_of_gensims(gensim):
    gensim("KeyedVectors.load_word2vec_format('v.txt', no_header=True).save('v.kv')")
    assert "write its vectors with save_word2vec_format" in error_of("similar", "v.kv", "otter")
    gensim("KeyedVectors.load('v.kv').save_word2vec_format('w.txt')")
    assert nearest("w.txt", "otter") == "heron"


def test_renamed_words():
    call("export", "v.txt", "-o", "m", "--format=model")
    write("m/vocab.txt", "lutra 0\nardea 0\nbarge 0\nferry 0\n")
    assert "copy vectors.npy to NAME.npy and list its words" in error_of("similar", "m", "lutra")
    shutil.copyfile("m/vectors.npy", "latin.npy")
    write("latin.words.txt", "lutra\nardea\nbarge\nferry\n")
    assert nearest("latin.npy", "lutra") == "ardea"


def test_a_listed_word_beyond_the_limit():
    listed = ["v.txt", "otter", "--among", write("l.txt", "ferry\n")]
    assert "raise --limit" in error_of("similar", *listed, "--limit=2")
    assert nearest(*listed, "--limit=4") == "ferry"


def test_a_list_with_several_columns():
    listed = ["v.txt", "otter", "--among", write("l.csv", "word,kind\nbarge,boat\nferry,boat\n")]
    assert "keep only that of the words" in error_of("similar", *listed)
    write("l.csv", "word\nbarge\nferry\n")
    assert nearest(*listed) == "barge"


def test_a_sum_that_was_not_quoted():
    error = error_of("similarity", "v.txt", "otter", "-", "barge", "heron", code=2)
    assert "put quotes around a phrase or a sum" in error
    assert call("similarity", "v.txt", "otter - barge", "heron").stdout.endswith("\t0.1414\n")


def test_a_word_that_the_format_cannot_hold():
    write("g.txt", "sea otter 1 0.5\nheron 0.8 0.6\n")
    assert "try --format model" in error_of("export", "g.txt", "-o", "out")
    call("export", "g.txt", "-o", "out", "--format", "model")
    assert nearest("out", "heron") == "sea otter"


def test_a_key_that_a_word_list_cannot_hold(model):
    write("log.csv", 'user,item\n"""a""",a1\n"""c""",b1\n')
    arguments = ["embed", model, "log.csv", "--field=item", "--group-by=user", "-o"]
    assert "try -o NAME.parquet" in error_of(*arguments, "d.tsv")
    call(*arguments, "d.parquet")
    assert duckdb.sql("SELECT word FROM 'd.parquet'").fetchall() == [('"a"',), ('"c"',)]
    assert not Path("d.tsv").exists()


def test_an_interval_of_a_model_with_no_resampled_runs(model):
    advice = error_of("similarity", model, "a1", "a2", "--interval").partition("train with ")[2]
    call("train", write("c.txt", planted_text(4000)), "-o", "m", "--dim=8", *advice.split())
    cosine, low, high = call("similarity", "m", "a1", "a2", "--interval").stdout.split()[2:]
    assert 0 < float(low) < float(cosine) < float(high)


def test_an_items_id_is_not_to_be_guessed():
    w2vcli.train(sentences=[["sku1", "sku2"]] * 20, output="m", config="items", dim=4)
    assert "--guess" not in error_of("similar", "m", "sku3")
