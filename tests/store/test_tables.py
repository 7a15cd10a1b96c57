from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from helpers import write

import w2vcli
from w2vcli.errors import W2VError
from w2vcli.store.exporting import export
from w2vcli.store.folder import Model
from w2vcli.store.vocabulary import Vocabulary

WORDS = ["007", "a,b", 'say "x"', "NA", "né;e", "f", "g", "h"]
MATRIX = np.random.default_rng(0).normal(size=(8, 3)).astype(np.float32)


def save(words):
    export(Model(Path(), Vocabulary.of(words, [0] * 8), MATRIX), Path("v.csv"), None)
    return pd.read_csv("v.csv", index_col="word", keep_default_na=False)


def test_pandas_reads_our_csv():
    frame = save(WORDS)
    assert (list(frame.index), list(frame.columns)) == (WORDS, ["x1", "x2", "x3"])
    assert np.array_equal(frame.to_numpy(np.float32), MATRIX)


def test_a_spreadsheet_would_run_no_cell_and_the_words_come_back():
    words = ["=1+1", "+a", "-ing", "@user", "\t=b", "'=c", "'tis", "x=y"]
    assert list(save(words).index) == [f"'{word}" for word in words[:6]] + words[6:]
    assert w2vcli.load("v.csv").words == words


@pytest.mark.parametrize(
    "saving",
    [
        lambda frame: frame.to_csv(),
        lambda frame: frame.to_csv(header=False),
        lambda frame: frame.to_csv(index_label="word", quoting=1, lineterminator="\r\n"),
        lambda frame: frame.to_csv(sep=";", decimal=","),
        lambda frame: frame.to_csv(sep="\t"),
        lambda frame: frame.reset_index().to_csv(),
        lambda frame: frame.assign(tag="noun").to_csv(),
        lambda frame: frame.rename(index=" {} ".format).to_csv(),
        lambda frame: frame.assign(count=range(90, 98), tag="noun").to_csv(index_label="Word"),
        lambda frame: frame.assign(word=frame.index).to_csv(index=False),
        lambda frame: (
            "\ufeffMy vectors,,,\n,,,\n"
            + frame.to_csv(lineterminator="\n").replace("\n", ",\n")
            + ",,,\n"
        ),
    ],
    ids=range(11),
)
def test_tables_as_others_save_them(saving):
    vectors = w2vcli.load(write("v", saving(pd.DataFrame(MATRIX, WORDS))))
    assert vectors.words == WORDS
    assert np.array_equal(vectors.matrix, MATRIX)


def test_ids_that_are_numbers_stay_words():
    ids = [f"0{n * 7}" for n in range(8)]
    for text in (frame := pd.DataFrame(MATRIX, ids)).to_csv(), frame.reset_index().to_csv():
        assert w2vcli.load(write("v", text)).words == ids


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("w,x,y\na,0.1,0.2\nb,0.3\nc,0.5,0.6\n", "the row of 'b': expected a number"),
        ("w,x,y\na,0.1\nb,0.3,0.4\nc,0.5,0.6\n", "the row of 'a': expected a number"),
        ("a,NA,0.2\nb,0.3,0.4\nc,0.5,0.6\n", "of 'a': expected a number, but found 'NA'"),
        ("a,0.1,0.2\nb,,0.4\nc,0.5,0.6\n", "of 'b': expected a number, but found ''"),
        ("a\t0.1,0.2\nb\t0.3,0.4\n", "but found '0.1,0.2'"),
        ("a 0.1,0.2,0.3\nb 0.3,0.4,0.5\n", "mixes two separators"),
        ("".join(f"w{n},{n % 2},0.{n},0.5\n" for n in range(30)), r"columns 1 .* and 2 \('0'\)"),
        ("0.1,0.2\n0.3,0.4\n", "no column of words"),
        ("".join(f"w{n},{90 - n},0.{n},0.5\n" for n in range(9)), r"columns 1 .* and 2 \('90'\)"),
    ],
)
def test_a_doubtful_table_is_an_error(text, message):
    with pytest.raises(W2VError, match=message):
        w2vcli.load(write("v", text))


def test_a_vocabulary_is_not_taken_for_vectors():
    with pytest.raises(W2VError, match="is a vocabulary, with counts"):
        w2vcli.load(write("v.csv", '"","term","term_count"\n"1","otter",20\n"2","vole",9\n'))
