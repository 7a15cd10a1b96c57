import itertools

import numpy as np
import pytest
from helpers import INFLECTED_STEMS, inflected_vectors, random_vectors, write
from hypothesis import given
from hypothesis import strategies as st

from w2vcli import UnknownWordError, Vectors
from w2vcli.vectors.blending import blended
from w2vcli.vectors.stems import AffixRules, StemIndex, cuts_of, weighted_sums

SPELLINGS = st.lists(st.text("abñ", max_size=6), min_size=1, max_size=12, unique=True)


@given(SPELLINGS, SPELLINGS)
def test_relatives_share_a_start_or_an_end(asked, known):
    expected = []
    for (n, word), (row, other) in itertools.product(enumerate(asked), enumerate(known)):
        for is_prefix, step in ((False, 1), (True, -1)):
            stem = sum(word[::step].startswith(other[::step][: k + 1]) for k in range(len(other)))
            if stem >= 3 and word != other:
                rule = (is_prefix, word[::step][stem:], other[::step][stem:])
                expected.append(((n, row, is_prefix, stem), rule))
    kin = StemIndex(cuts_of(known)).relatives(cuts_of(asked))
    pairs = zip(kin.word, kin.relative, kin.is_prefix, kin.stem_length, strict=True)
    found = dict(zip(pairs, kin.rule, strict=True))
    assert sorted(found) == sorted(pair for pair, _ in expected)
    names = {(rule, found[pair]) for pair, rule in expected}
    assert len(names) == len(dict(names)) == len(set(found.values()))


@given(st.lists(st.integers(0, 5), max_size=20).map(sorted))
def test_weighted_sums(owners):
    random = np.random.default_rng(0)
    matrix, weights = random.random((4, 3), np.float32), random.random(len(owners), np.float32)
    rows, expected = random.integers(4, size=len(owners)), np.zeros((6, 3))
    np.add.at(expected, owners, weights[:, None] * matrix[rows])
    assert np.allclose(weighted_sums(matrix, rows, weights, np.array(owners, int), 6), expected)


def test_a_rule_is_worth_what_its_examples_show():
    vectors = inflected_vectors()
    rules = AffixRules(vectors.words, vectors.matrix)
    kin = StemIndex(cuts_of(["jumping", "bumped"])).relatives(cuts_of(["jumped"]))
    closeness = dict(zip(kin.relative, rules.closeness[rules.places(kin)], strict=True))
    assert closeness[0] > 0.5 and closeness[1] < 0.1


@pytest.mark.parametrize(
    ("unseen", "source"),
    [
        ("otters", "otter"),
        ("govermnent", "government"),
        ("goverment", "government"),
        ("bovernment", "government"),
        ("ottter", "otter"),
        ("seaotter", "otter"),
        ("sea otter", "otter"),
        ("unotterlike", "otter"),
        ("OTTER", "otter"),
        ("Häuser", "haus"),
        ("книгами", "книга"),
        ("大学生", "大学"),
        ("학교에서", "학교"),
        ("किताबें", "किताब"),
    ],
)
def test_a_guess_comes_from_words_spelt_like_it(unseen, source):
    words = ["the", "otter", "government", "moment", "haus", "книга", "大学", "학교", "किताब"]
    vectors = random_vectors(words)
    guess = vectors.guesses([unseen, "the"])[unseen]
    assert guess.sources[0] == vectors.similar(guess.vector)[0].word == source
    assert np.linalg.norm(guess.vector) == pytest.approx(np.linalg.norm(vectors[source]), rel=0.1)
    assert unseen not in vectors


@pytest.mark.parametrize(
    "word", ["zqxjk", "zqxjking", "c++", "", " ", "a\nb", "otter" * 99, "\ud800"]
)
def test_a_word_like_no_other_is_not_guessed(word):
    with pytest.raises(UnknownWordError, match="or like any word in it"):
        random_vectors(["otter", "sing", "c"]).guess(word)


def test_a_guess_prefers_a_relative_to_a_lookalike():
    vectors = inflected_vectors(without=["bolted"])
    assert "molted" in vectors
    assert vectors.similar(vectors.guess("bolted"), n=1)[0].word.startswith("bolt")


def test_a_guess_does_not_depend_on_the_other_questions():
    stem, together = INFLECTED_STEMS[0], inflected_vectors()
    words = [
        f"{stem}er",
        f"un{stem}ly",
        stem[1:] + "ing",
        "x" + stem[1:],
        f"{stem[1]}{stem[0]}{stem[2:]}ing",
    ]
    together.guesses(["first"])
    expected = [inflected_vectors().guess(word) for word in words]
    assert np.allclose(together.guess(words), expected, atol=1e-6)
    assert np.array_equal(together.guess(stem), together[stem])


def test_evaluation_with_guesses():
    vectors = Vectors(["otter", "heron", "barge", "ferry"], [[1, 0], [3, 1], [0, 1], [1, 3]])
    pairs = write("p.txt", "otter herons 9\notters barge 1\nbarge ferry 9\nzzz otter 5")
    assert vectors.evaluate(pairs)["covered"] == 1
    found = vectors.evaluate(pairs, guess=True)
    assert (found["covered"], found["pearson"]) == (3, pytest.approx(1))
    assert found["guessed"] == {"herons": ["heron"], "otters": ["otter"]}
    found = vectors.evaluate(write("q.txt", "otters heron barge ferry\na b c ferries"), guess=True)
    assert (found["covered"], found["3cosadd"]) == (1, 1)


def with_subwords(vectors, counts):
    counts = np.broadcast_to(counts, len(vectors))
    return Vectors(vectors.words, blended(vectors.matrix, vectors.words, counts))


def test_a_rare_word_learns_from_its_relatives_and_not_from_lookalikes():
    truth, noisy = inflected_vectors(noise=0), inflected_vectors()
    rare = [f"{stem}ed" for stem in INFLECTED_STEMS[::3]]
    rows = [noisy.row(word) for word in rare]
    noisy.matrix[rows] += 1.5 * np.random.default_rng(1).normal(size=(len(rows), noisy.dim))
    better = with_subwords(noisy, np.where(np.isin(noisy.words, rare), 5, 100))

    def accuracy(vectors):
        return np.mean([vectors.similarity(word, truth[word]) for word in rare])

    pairs = list(itertools.product(rare, [f"{stem}ed" for stem in INFLECTED_STEMS]))
    rhymes = [better.similarity(a, b) for a, b in pairs if a != b and a[1:] == b[1:]]
    others = [better.similarity(a, b) for a, b in pairs if a[1:] != b[1:]]
    assert accuracy(noisy) < 0.65 and accuracy(better) > 0.85
    assert np.mean(rhymes) < np.mean(others) + 0.05
    assert np.allclose(*np.linalg.norm([better.matrix, noisy.matrix], axis=2))


def test_a_frequent_word_hardly_moves():
    vectors = inflected_vectors()
    moved = with_subwords(vectors, 10**7)
    assert min(moved.similarity(word, vectors[word]) for word in vectors) > 0.999


@pytest.mark.parametrize("words", [["a", "b"], ["otter"], [f"sku{n}" for n in range(100, 300)]])
def test_ids_and_words_with_no_relatives_stay(words):
    vectors = random_vectors(words)
    vectors.matrix[:] += np.arange(len(words))[:, None] // 10 % 2 * 3  # similar ids are alike
    assert np.allclose(with_subwords(vectors, 0).matrix, vectors.matrix, atol=1e-5)
