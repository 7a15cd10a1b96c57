import pickle
from unittest import mock

import numpy as np
import pytest
from gensim.models import KeyedVectors
from helpers import write
from hypothesis import given
from hypothesis import strategies as st

import w2vcli
from w2vcli.errors import W2VError
from w2vcli.store.tokenization import Tokenization
from w2vcli.vectors import search
from w2vcli.vectors.evaluation import Evaluator
from w2vcli.vectors.expressions import parse_arguments, parse_line
from w2vcli.vectors.questions import read_questions


def random_vectors(words, tokenizer=None):
    matrix = np.random.default_rng(0).normal(size=(len(words), 8)).astype(np.float32)
    return w2vcli.Vectors(words, matrix, tokenizer and Tokenization(tokenizer))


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


def test_the_python_api(model):
    vectors = w2vcli.load(model)
    assert (len(vectors), "A1" in vectors, "a1!" in vectors) == (100, True, False)
    assert np.array_equal(vectors["A1"], np.load(model / "vectors.npy")[vectors.words.index("a1")])
    assert len(vectors.similar("a1", n=1000)) == 99
    assert {word for word, _ in vectors.similar("a1", limit=5)} <= set(vectors.words[:5])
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
    expected = vectors.query(added.split(), taken.split())
    assert np.array_equal(vectors.query(*parse_line(line, vectors)).direction, expected.direction)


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
    assert parse_arguments(arguments, random_vectors(["king", "man", "woman", "-"])) == (
        added,
        taken,
    )


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("a -n 3", "-n is an option"),
        ("a --minus n", "--minus is an option"),
        ("a -", "no word after"),
    ],
)
def test_what_is_no_sum_is_refused(line, message):
    with pytest.raises(W2VError, match=message):
        parse_line(line, random_vectors(["a", "n", "3", "minus"]))


@pytest.fixture
def both():
    """The same vectors for us and for gensim, with words that differ only in case."""
    words = [f"w{n}" for n in range(9000)]
    words[20:40:2], words[-5:] = [f"W{n}" for n in range(10)], [f"W{n}" for n in range(11, 16)]
    ours, theirs = random_vectors(words), KeyedVectors(8)
    ours.matrix[20:40:2] = ours.matrix[:10] * 1.01
    theirs.add_vectors(words, ours.matrix)
    return ours, theirs


@pytest.mark.parametrize("limit", [50, 300_000])
def test_analogies_score_as_in_gensim(both, limit):
    ours, theirs = both
    random, lines = np.random.default_rng(0), []
    for index in range(300):
        a, b, c = (f"w{n}" for n in random.choice(range(1, 60, 2), 3, replace=False))
        d = theirs.most_similar([b, c], [a], topn=2, restrict_vocab=limit)[index % 2][0]
        lines += [f": part{index}"] * (index % 100 == 0) + [f"{a} {b.upper()} {c} {d}"]
    path = write("q.txt", "\n".join([*lines, "w1 w2 w3 unknown"]))
    expected, sections = theirs.evaluate_word_analogies(str(path), restrict_vocab=limit)
    found = Evaluator(ours, limit).score(read_questions(path))
    assert 0.3 < found["3cosadd"] == pytest.approx(expected)
    for ours_, theirs_ in zip([*found["sections"].values(), found], sections, strict=True):
        assert ours_["covered"] == len(theirs_["correct"]) + len(theirs_["incorrect"])
        assert round(ours_["3cosadd"] * ours_["covered"]) == len(theirs_["correct"])


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_3cosmul_answers_as_gensim_does(both):
    ours, theirs = both
    triples = [(f"w{n}", f"w{n + 1}", f"w{n + 2}") for n in range(100, 200)]
    lines = [f"{a} {b} {c} {theirs.most_similar_cosmul([b, c], [a])[0][0]}" for a, b, c in triples]
    found = Evaluator(ours).score(read_questions(write("q.txt", "\n".join(lines))))
    assert found["3cosmul"] == 1 > found["3cosadd"]


@pytest.mark.parametrize(
    ("header", "row"),
    [
        ("", "{}\t{}\t{}.5\n"),
        ("# by people\nWord 1,Word 2,Human (mean)\r\n", '{},"{}",{}.5\r\n'),
        ("\ufeffa b score\n", "{}  {} {}.5\n"),
        ("Word 1;Word 2;Score\n", "{};{};{},5\n"),
    ],
)
def test_word_pairs_score_as_in_gensim(both, header, row):
    ours, theirs = both
    pairs = [(f"W{n}", f"w{2 * n + 1}", n % 7) for n in range(60)]
    plain = write("plain.tsv", "".join("{}\t{}\t{}.5\n".format(*pair) for pair in pairs))
    pearson, spearman, unknown = theirs.evaluate_word_pairs(str(plain))
    path = write("pairs", header + "".join(row.format(*pair) for pair in pairs))
    found = Evaluator(ours).score(read_questions(path))
    assert (found["pearson"], found["spearman"]) == pytest.approx(
        (pearson[0], spearman[0]), abs=1e-5
    )
    assert found["covered"] / found["questions"] == pytest.approx(1 - unknown / 100)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a b c d\na b c d\na b c", "line 3: an analogy is four words"),
        ("a b 1\na b x\na b 2", "line 2: expected `word word score`"),
        ("a b n/a\na b 2", "line 1: expected `word word score`"),
        ("a,b,1.5,noun\nc,d,2.5,verb", "line 1: expected `word word score`"),
        ("# nothing", "holds no analogies or word pairs"),
    ],
)
def test_a_bad_question_file(text, message):
    with pytest.raises(W2VError, match=message):
        read_questions(write("q.txt", text))
