import pickle
import shutil
from unittest import mock

import numpy as np
import pytest
from helpers import call, random_vectors, write
from hypothesis import given
from hypothesis import strategies as st

import w2vcli
from w2vcli.errors import W2VError
from w2vcli.vectors import search


@given(
    size=st.integers(1, 60),
    n=st.integers(1, 70),
    at_once=st.integers(1, 50),
    copies=st.integers(1, 2),
)
def test_search_is_exact_over_any_blocks(size, n, at_once, copies):
    random = np.random.default_rng(size)
    matrix = random.integers(-2, 3, (size, 3)).astype(np.float32)  # with ties and zero rows
    queries, norms = np.eye(3, dtype=np.float32).repeat(copies, 0), np.full(size, 2, np.float32)
    with mock.patch.object(search, "_SCORES_AT_ONCE", at_once):
        rows, scores = search.nearest(matrix, norms, queries, n)
    expected = queries @ matrix.T / 2
    assert np.array_equal(rows, np.argsort(-expected, kind="stable")[:, :n])
    assert np.array_equal(scores, np.take_along_axis(expected, rows, 1))
    assert np.array_equal(search.nearest(matrix, norms, queries[:1], n)[0], rows[:1])


def test_the_python_api(model):
    vectors = w2vcli.load(model)
    assert (len(vectors), "A1" in vectors, "a1!" in vectors) == (100, True, False)
    assert np.array_equal(vectors["A1"], np.load(model / "vectors.npy")[vectors.words.index("a1")])
    assert len(vectors.similar("a1", n=1000)) == 99
    assert {word for word, _ in vectors.similar("a1", limit=5)} <= set(vectors.words[:5])
    assert vectors.similar(vectors.words[0], limit=1) == []
    with pytest.raises(W2VError, match="cancel out"):
        vectors.similar("a1", minus="a1")


def test_an_unknown_word_suggests_spellings():
    vectors = random_vectors(
        ["the", "kind", "king", "Paris", "receive", "/c/en/badger", "run_VERB"]
    )
    typos = {"knig": "king", "paris": "Paris", "recieve": "receive"}
    for typed, meant in (typos | {"badger": "/c/en/badger", "run": "run_VERB"}).items():
        with pytest.raises(KeyError, match=f"did you mean '{meant}'") as caught:
            vectors[typed]
        assert str(pickle.loads(pickle.dumps(caught.value))) == str(caught.value)


@pytest.mark.parametrize(
    ("line", "added", "taken"),
    [
        ("king - man + woman", "king woman", "man"),
        ("King -man +woman", "king woman", "man"),
        ("king \u2013\u00a0man\u00a0+ woman", "king woman", "man"),
        ("king woman", "king woman", ""),
        ("New York - e-mail", "new_york", "e-mail"),
    ],
)
def test_expressions(line, added, taken):
    vectors = random_vectors(["king", "man", "woman", "new", "york", "new_york", "e-mail"], "words")
    vectors.save("m", "model")
    expected = vectors.similar(added.split(), minus=taken.split())
    done = call("similar", "m", "--batch", write("q.txt", line))
    assert done.stdout == "".join(f"{line}\t{word}\t{score:.4f}\n" for word, score in expected)


@pytest.mark.parametrize(
    ("arguments", "added", "taken"),
    [
        (["king - man + woman"], ["king", "woman"], ["man"]),
        (["king", "-", "man", "+", "woman"], ["king", "woman"], ["man"]),
        (["new york", "king -man"], ["new york", "king"], ["man"]),
        (["-5", "c++"], ["-5", "c++"], []),
        (["-"], ["-"], []),
    ],
)
def test_a_sum_as_arguments(arguments, added, taken):
    vectors = random_vectors(["king", "man", "woman", "-", "new_york", "-5", "c++", "5", "c"])
    vectors.save("v.txt")
    expected = "".join(f"{w}\t{score:.4f}\n" for w, score in vectors.similar(added, minus=taken))
    assert call("similar", "v.txt", "--", *arguments).stdout == expected


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("a -n 3", "-n is an option"),
        ("a --minus n", "--minus is an option"),
        ("a -", "no word after"),
    ],
)
def test_what_is_no_sum_is_refused(line, message):
    random_vectors(["a", "n", "3", "minus"]).save("v.txt")
    assert message in call("similar", "v.txt", "--batch", write("q.txt", line), code=1).stderr


def test_suggestions_for_long_ids_stop_at_a_limit():
    ids = [f"{n:03}/" * 200 for n in range(500)]
    vectors = random_vectors([*ids, "x" * 1001])
    with pytest.raises(KeyError, match=f"did you mean '{ids[7]}'\\?"):
        vectors[ids[7][:-2]]
    with pytest.raises(KeyError, match=r"is not in the vocabulary$"):
        vectors["x" * 1002]


def test_a_kept_mark_does_not_hide_the_bare_word():
    vectors = w2vcli.train(sentences=["c a"] * 9, dim=2, sample=0)
    with pytest.raises(KeyError, match="did you mean 'c'"):
        vectors["C++"]


def test_a_search_among_the_first_words_reads_no_others(model):
    vectors = w2vcli.load(shutil.copytree(model, "m"))
    np.load("m/vectors.npy", "r+")[-1] = np.nan
    assert len(vectors.similar(vectors.words[0], limit=5)) == 4
    with pytest.raises(W2VError, match="not finite"):
        vectors.similar(vectors.words[0])


@pytest.mark.parametrize(
    ("typed", "stored"),
    [("otter", "otter/nn"), ("eleve", "élève"), ("מלך", "מֶלֶךְ"), ("oeil", "œil")],
)
def test_the_stored_form_is_found_or_suggested(typed, stored):
    vectors = random_vectors(["the", "other", stored])
    try:
        assert vectors.row(typed) == 2
    except KeyError as error:
        assert f"did you mean {stored!r}" in str(error)
