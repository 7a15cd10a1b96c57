import numpy as np
import pytest
from helpers import random_vectors, write

from w2vcli import Vectors, W2VError


@pytest.fixture
def ours():
    """Vectors with words that differ only in case."""
    words = [f"w{n}" for n in range(9000)]
    words[20:40:2], words[-5:] = [f"W{n}" for n in range(10)], [f"W{n}" for n in range(11, 16)]
    vectors = random_vectors(words)
    vectors.matrix[20:40:2] = vectors.matrix[:10] * 1.01
    return vectors


@pytest.fixture
def theirs(ours, gensim):
    """Asks gensim, where `v` holds the same vectors."""
    return lambda question, **names: gensim(
        f"v = keyed_vectors(*ours)\n{question}", ours=ours, **names
    )


@pytest.mark.parametrize("limit", [50, 300_000])
def test_analogies_score_as_in_gensim(ours, theirs, limit):
    random, lines = np.random.default_rng(0), []
    odd = [f"w{n}" for n in range(1, 60, 2)]
    triples = [random.choice(odd, 3, replace=False) for _ in range(300)]
    ask = f"[v.most_similar([b, c], [a], topn=2, restrict_vocab={limit}) for a, b, c in triples]"
    answers = theirs(ask, triples=triples)
    for index, (a, b, c) in enumerate(triples):
        d = answers[index][index % 2][0]
        lines += [f": part{index}"] * (index % 100 == 0) + [
            f"{a} {b.upper() if len(b) > 2 and b > 'w16' else b} {c} {d.lower()}"
        ]
    path = write("q.txt", "\n".join([*lines, "w1 w2 w3 unknown"]))
    expected, sections = theirs(f"v.evaluate_word_analogies('q.txt', restrict_vocab={limit})")
    found = ours.evaluate(path, limit)
    assert 0.3 < found["3cosadd"] == pytest.approx(expected)
    for ours_, theirs_ in zip([*found["sections"].values(), found], sections, strict=True):
        assert ours_["covered"] == len(theirs_["correct"]) + len(theirs_["incorrect"])
        assert round(ours_["3cosadd"] * ours_["covered"]) == len(theirs_["correct"])


def test_3cosmul_answers_as_gensim_does(ours, theirs):
    triples = [(f"w{n}", f"w{n + 1}", f"w{n + 2}") for n in range(100, 200)]
    ask = "[f'{a} {b} {c} {v.most_similar_cosmul([b, c], [a])[0][0]}' for a, b, c in triples]"
    lines = theirs(ask, triples=triples)
    found = ours.evaluate(write("q.txt", "\n".join(lines)))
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
def test_word_pairs_score_as_in_gensim(ours, theirs, header, row):
    pairs = [(f"W{n + 40}", f"w{2 * n + 1}", n % 7) for n in range(60)]
    write("plain.tsv", "".join("{}\t{}\t{}.5\n".format(*pair) for pair in pairs))
    pearson, spearman, unknown = theirs("v.evaluate_word_pairs('plain.tsv')")
    path = write("pairs", header + "".join(row.format(*pair) for pair in pairs))
    found = ours.evaluate(path)
    assert (found["pearson"], found["spearman"]) == pytest.approx(
        (pearson[0], spearman[0]), abs=1e-5
    )
    assert found["covered"] / found["questions"] == pytest.approx(1 - unknown / 100)


def test_an_exact_match_comes_first():
    words = ["maße", "masse", "Polish", "polish", "zoll", "kır"]
    vectors = Vectors(words, np.array([[1, 0], [0, 1], [1, 1], [1, -1], [9, 1], [1, 5]]))
    asked = ["maße", "MASSE", "Polish", "polish", "POLISH"]
    lines = [
        f"zoll {w} {vectors.similarity('zoll', words[n % 4 or n // 2])}"
        for n, w in enumerate(asked)
    ]
    found = vectors.evaluate(write("p.txt", "\n".join([*lines, "zoll kir 1"])))
    assert (found["pearson"], found["covered"]) == (pytest.approx(1), 5)


def test_parts_of_speech_are_dropped_unless_the_vectors_have_them():
    path = write("men.txt", "sun-n moon-n 40.000\nsun-n run-v 9.000\nred-j run-v 2.000\n")
    plain = random_vectors(["sun", "moon", "run", "red"]).evaluate(path)
    tagged = random_vectors(["sun-n", "moon-n", "run-v", "red-j", "run", "sun"]).evaluate(path)
    assert (plain["covered"], plain["pearson"]) == (3, pytest.approx(tagged["pearson"]))
    assert random_vectors(["sun", "t"]).evaluate(write("p", "sun t-n 1\nsun t 2"))["covered"] == 1


@pytest.mark.parametrize(
    ("text", "limit", "reason"),
    [
        ("sun Soleil 1\nlune sun 2", 9, "it lacks 'Soleil', 'lune'"),
        ("p q r sun\ns t u sun", 9, "it lacks 'p', 'q', 'r' and 3 more"),
        ("sun moon 1", 1, "'moon' is not in the top 1; raise --limit"),
    ],
)
def test_a_file_that_covers_nothing_is_an_error(text, limit, reason):
    vectors = random_vectors(["sun", "moon"])
    with pytest.raises(W2VError, match=f"covers no question in q.txt: {reason}"):
        vectors.evaluate(write("q.txt", text), limit)
