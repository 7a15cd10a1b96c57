"""What `w2vcli.train` takes that the command does not."""

import json
from pathlib import Path

import numpy as np
import pandas
import pytest
from helpers import planted_text, write

import w2vcli
from w2vcli.errors import SettingsError, W2VError

LINES = planted_text(2000).splitlines()
QUICK = {"epochs": 5, "dim": 16, "tokenizer": "whitespace"}


def refilling_one_list():
    tokens = []
    for line in LINES:
        tokens[:] = line.split()
        yield tokens


def test_sentences_in_any_form_train_as_a_file_does():
    expected = w2vcli.train(write("c.txt", "\n".join(LINES)), **QUICK)
    lists = [line.split() for line in LINES]
    forms = [
        LINES,
        iter(LINES),
        lists,
        refilling_one_list(),
        np.array(LINES),
        np.array(lists),
        pandas.Series([None, *LINES], dtype="string"),
        pandas.Series([float("nan"), *map(tuple, lists)]),
    ]
    for form in forms:
        vectors = w2vcli.train(sentences=form, **QUICK)
        assert vectors.words == expected.words
        assert np.array_equal(vectors.matrix, expected.matrix)


def test_a_number_among_texts_is_a_text():
    assert "5" in w2vcli.train(sentences=pandas.Series([*LINES, 5]), min_count=1, **QUICK)


def test_tokens_stay_whole_and_queries_find_them():
    names = {"a0": "New York", "a1": "C++", "a2": np.int64(7)}
    lists = ([names.get(word, word) for word in line.split()] for line in LINES)
    vectors = w2vcli.train(sentences=lists, output="m", epochs=5)
    assert {"New_York", "C++", "7"} <= set(vectors.words)
    assert vectors.similar("New York") == vectors.similar("New_York")
    assert "new york" not in vectors


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"corpus": ["the cat sat", "on the mat"]}, "does not exist.*sentences="),
        ({"corpus": ["word " * 2000]}, "does not exist.*sentences="),
        ({"corpus": [["the", "cat"]]}, "sentences="),
        ({"corpus": pandas.DataFrame({"text": LINES})}, "sentences="),
        ({"corpus": "c.txt", "sentences": LINES}, "not both"),
        ({"sentences": "c.txt"}, "corpus="),
        ({"sentences": [Path("c.txt")]}, "corpus="),
        ({"sentences": pandas.DataFrame({"text": LINES})}, "one column"),
        ({"sentences": LINES, "field": "text"}, "no fields"),
        ({"sentences": ["a b", b"c d"]}, "sentence 1 is b'c d'"),
        ({"sentences": [[["a"], ["b"]]]}, "sentence 0 holds"),
        ({"sentences": []}, "the corpus is empty"),
    ],
)
def test_texts_in_the_wrong_form_get_the_right_one(arguments, message):
    with pytest.raises(W2VError, match=message):
        w2vcli.train(**arguments)


def test_an_error_in_the_callers_generator_stays_theirs():
    def sentences():
        yield "a b"
        raise FileNotFoundError("theirs")

    with pytest.raises(FileNotFoundError, match="theirs"):
        w2vcli.train(sentences=sentences(), output="m")


def test_gensims_keywords_are_translated():
    with pytest.raises(SettingsError) as error:
        w2vcli.train(sentences=LINES, vector_size=50, sg=1, workers=4, min_alpha=0.1, window=5)
    for advice in ("dim=50", "model='skipgram'", "threads=4", "for min_alpha, pass nothing"):
        assert advice in str(error.value)


def test_scores_and_a_bar_while_training(capsys):
    pairs = write("pairs.tsv", "a0\ta1\t9\na0\tb1\t1\nb0\tb2\t8\nc0\td1\t2\n")
    w2vcli.train(sentences=LINES, **QUICK)
    assert capsys.readouterr().err == ""
    w2vcli.train(sentences=LINES, output="m", eval=pairs, progress=True, **QUICK)
    assert "training: " in capsys.readouterr().err
    epochs = json.loads(Path("m/model.json").read_text())["epochs"]
    assert [epoch["scores"][0]["covered"] for epoch in epochs] == [4] * 5


def test_a_tilde_is_the_home_folder(monkeypatch):
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(write("home/c.txt", "\n".join(LINES)).parent.absolute()))
    w2vcli.train("~/c.txt", "~/m", **QUICK)
    assert len(w2vcli.load("~/m")) == 100
    assert Path("home/m").is_dir() and not Path("~").exists()
