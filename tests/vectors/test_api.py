import copy
import pickle
import shutil
from functools import partial
from pathlib import Path

import numpy as np
import pytest
from helpers import random_vectors, snapshot

import w2vcli
from w2vcli import UnknownWordError, Vectors, W2VError

WORDS = [f"w{n}" for n in range(50)]


@pytest.fixture
def ours():
    return random_vectors(WORDS)


def assert_same(ours, theirs):
    assert [word for word, _ in ours] == [word for word, _ in theirs]
    assert [s for _, s in ours] == pytest.approx([s for _, s in theirs], abs=1e-6)


def test_lists_and_vectors_are_answered_as_in_gensim(ours, gensim):
    def theirs(question):
        return gensim(f"v = keyed_vectors(*ours)\n{question}", ours=ours)

    assert np.array_equal(ours[["w3", "w1"]], theirs("v[['w3', 'w1']]"))
    assert ours.similarity("w1", "w2") == pytest.approx(theirs("v.similarity('w1', 'w2')"))
    expected = theirs("v.most_similar(['w1', 'w2'], ['w3'])")
    assert_same(ours.similar(["w1", "w2"], minus=["w3"]), expected)
    vector = ours["w1"] + ours["w2"]
    assert_same(ours.similar(vector), theirs("v.similar_by_vector(v['w1'] + v['w2'])"))


def test_a_query_may_come_in_any_container(ours):
    assert ours[[]].shape == (0, 8)
    assert ours.similar(np.array(["w1", "w2"]), minus="w3") == ours.similar(
        "w1", "w2", minus=["w3"]
    )
    vector = ours["w1"] + ours["w2"]
    for given in (vector.tolist(), vector[None], [vector]):
        assert_same(ours.similar(given), ours.similar(vector))


@pytest.mark.parametrize("limit", [None, 7])
def test_all_neighbours_agree_with_single_queries(limit):
    vectors = random_vectors([f"w{n}" for n in range(600)])  # enough to be shared among threads
    vectors.matrix[3] = 0
    found = dict(vectors.similar_all(5, limit))
    assert list(found) == [word for word in vectors.words[:limit] if word != "w3"]
    for word in list(found)[::5]:
        assert_same(found[word], vectors.similar(word, n=5, limit=limit))


@pytest.mark.parametrize(
    ("words", "matrix", "message"),
    [
        (["a", "b"], [[1, 2]], r"each of the 2 words, but its shape is \(1, 2\)"),
        (["a", "b"], [1, 2], "its shape is"),
        ([], np.zeros((0, 2)), "its shape is"),
        (["a", "a"], [[1], [2]], "'a' is in the words more than once"),
        (["a", 7], [[1], [2]], "7 is not"),
        (["a\nb"], [[1]], "of one line"),
        (["a", "b"], [[1], [np.nan]], "'b' has a value that is not finite"),
    ],
)
def test_bad_words_or_matrix(words, matrix, message):
    with pytest.raises(W2VError, match=message):
        Vectors(words, matrix)


@pytest.mark.parametrize("limit", [0, -5])
def test_a_limit_below_one_is_never_taken_from_the_end(ours, limit):
    for ask in (partial(ours.similar, "w1"), ours.similar_all, partial(ours.cluster, 2)):
        with pytest.raises(W2VError, match=f"limit must be 1 or more, not {limit}"):
            list(ask(limit=limit))


def test_bad_questions(ours):
    with pytest.raises(W2VError, match="must be 8 finite numbers"):
        ours.similar(np.ones(3))
    with pytest.raises(TypeError, match="a word is a str"):
        ours[7]
    assert 7 not in ours


@pytest.mark.parametrize("name", ["v.txt", "v.bin", "v.npy", "v.csv"])
def test_saved_vectors_read_back(ours, name):
    ours.save(name)
    assert w2vcli.load(name).words == WORDS
    assert np.array_equal(w2vcli.load(name).matrix, ours.matrix)


@pytest.mark.posix
def test_a_saved_folder_keeps_the_spelling_rules_and_spares_its_source(model):
    shutil.copytree(model, "m")
    vectors = w2vcli.load("m")
    with pytest.raises(W2VError, match="is an input"):
        vectors.save("m", "model")
    shutil.rmtree("m")
    pickle.loads(pickle.dumps(vectors)).save("copy", "model")
    assert "A1" in vectors and "A1" in w2vcli.load(Path("copy"))


def test_changes_to_the_matrix_show_in_answers_and_not_in_the_file(model):
    before, vectors = snapshot(model), w2vcli.load(model)
    for scale in (100, 0.01):
        vectors.similar("a1")
        vectors.matrix[vectors.words.index("b1")] = scale * vectors["a1"]
        assert vectors.similar("a1", n=1) == [("b1", pytest.approx(1))]
    assert snapshot(model) == before


@pytest.mark.parametrize(
    ("tokenizer", "typed", "word"),
    [
        ("words", "PARIS", "paris"),
        ("words", "New  York", "new_york"),
        ("words", "Cafe\u0301", "café"),
        ("words", "don\u2019t", "don't"),
        ("whitespace", " Oat Milk", "Oat_Milk"),
        (None, "cafe\u0301", "café"),
    ],
)
def test_case_unicode_form_and_spaces_may_differ(tokenizer, typed, word):
    assert random_vectors(["c", word], tokenizer).row(typed) == 1


@pytest.mark.parametrize(
    ("tokenizer", "typed", "suggested"),
    [
        ("words", "C++", "c"),
        ("words", "(paris)", "paris"),
        ("words", "#paris", "paris"),
        ("words", "new, york", "new_york"),
        ("whitespace", "oat milk", "Oat_Milk"),
        (None, "Paris", "paris"),
    ],
)
def test_a_query_never_answers_for_another_word(tokenizer, typed, suggested):
    vectors = random_vectors(["c", "paris", "new_york", "Oat_Milk"], tokenizer)
    assert typed not in vectors
    with pytest.raises(UnknownWordError, match=f"did you mean '{suggested}'"):
        vectors.similar(typed)


def test_callers_cannot_change_the_words():
    vectors = random_vectors(["b", "a"])
    for change in (vectors.words.sort, partial(vectors.words.__setitem__, 0, "c")):
        with pytest.raises(TypeError, match="take a copy"):
            change()
    copy.copy(vectors.words).sort()
    assert vectors.words == pickle.loads(pickle.dumps(vectors)).words == ["b", "a"]


def test_a_tilde_is_the_home_folder(monkeypatch, tmp_path):
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(tmp_path))
    random_vectors(["a", "b"]).save("~/v.txt")
    assert w2vcli.load("v.txt").words == ["a", "b"]
