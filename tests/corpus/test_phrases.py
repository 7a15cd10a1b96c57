import itertools
import math
from collections import Counter

import numpy as np
import pytest
from corpus.reference import as_lines, read
from helpers import call, snapshot, write

import w2vcli
from w2vcli.corpus import phrases
from w2vcli.text.tokenizer import words_of


@pytest.fixture
def lines():
    random = np.random.default_rng(0)
    units = [f"w{n}" for n in range(60)] + [
        "new york",
        "new york city",
        "hong kong",
        "new",
        "ha ha",
    ]
    return [" ".join(random.choice(units, 12)).split() for _ in range(500)]


def test_without_long_phrases_they_are_plain_npmi_pairs_joined_from_the_left(lines):
    counts = Counter(itertools.chain(*lines))
    pairs = Counter(pair for line in lines for pair in itertools.pairwise(line))

    def npmi(a, b):
        joint = pairs[a, b] / counts.total()
        return math.log(joint * counts.total() ** 2 / counts[a] / counts[b]) / -math.log(joint)

    phrases = {pair for pair, count in pairs.items() if count >= 5 and npmi(*pair) >= 0.5}
    expected = []
    for line in lines:
        expected.append(joined := [])
        for word in line:
            is_second = joined and (joined[-1], word) in phrases
            joined.append(f"{joined.pop()}_{word}" if is_second else word)

    corpus = read(write("c.txt", "\n".join(map(" ".join, lines))), phrases=True, rules="none")
    assert (
        set().union(*corpus.tokenization.rounds) == phrases >= {("new", "york"), ("hong", "kong")}
    )
    assert as_lines(corpus) == expected
    found = dict(zip(corpus.vocabulary.words, corpus.vocabulary.counts, strict=True))
    assert found == Counter(itertools.chain(*expected))


@pytest.fixture(scope="module")
def prose():
    """Function words everywhere, and other words only where their topic is."""
    random = np.random.default_rng(0)
    grammar = ["the", "of", "and", "in", "to", "a", "as", "it is", "has been", "it", "is", "has"]
    shares = np.array([9, 6, 5, 4, 4, 4, 4, 1, 1, 1, 1, 1]) / 41
    names = ["new york", "new york city", "bank of england", "civil war", "lord of the rings"]
    lines = []
    for topic in random.integers(20, size=200):
        words = [f"t{topic}w{n}" for n in range(40)] + names[topic : topic + 1] * 3
        content, glue = random.choice(words, 100), random.choice(grammar, 100, p=shares)
        lines.append(" ".join(np.where(random.random(100) < 0.5, content, glue)))
    return lines


def test_phrases_are_long_and_have_no_function_word_at_an_end(prose, monkeypatch):
    monkeypatch.setattr(phrases, "_TOKENS_AT_ONCE", 1001)
    corpus = read(write("c.txt", "\n".join(prose)), phrases=True, phrase_threshold=0.5)
    counts = dict(zip(corpus.vocabulary.words, corpus.vocabulary.counts, strict=True))
    names = {"new_york", "new_york_city", "bank_of_england", "civil_war", "lord_of_the_rings"}
    assert {word for word in counts if "_" in word and counts[word] > 10} == names
    assert counts["bank_of_england"] == " ".join(prose).count("bank of england")
    assert as_lines(corpus) == [words_of(line, corpus.tokenization) for line in prose]
    assert counts == Counter(itertools.chain(*as_lines(corpus)))


def test_the_threshold_decides_what_is_a_phrase(prose):
    path = write("c.txt", "\n".join(prose) + "\nt7w1 t8w1" * 6)
    for threshold, expected in ((0.3, True), (0.9, False)):
        rounds = read(path, phrases=True, phrase_threshold=threshold).tokenization.rounds
        phrases = set().union(*rounds)
        assert (("t7w1", "t8w1") in phrases) == expected


def test_phrases_travel_with_the_vocabulary_and_the_model(lines):
    corpus = write("c.txt", "\n".join(map(" ".join, lines)))
    config = write("c.yaml", "corpus: c.txt\nvocab: v.txt\noutput: m\nphrases: true\n")
    call("build-vocab", "--config", config)
    w2vcli.train(corpus, "direct", phrases=True, epochs=2, dim=8)
    vectors = w2vcli.train(config=config, epochs=2, dim=8)
    for name in ("vectors.npy", "vocab.txt", "vocab.txt.json"):
        assert snapshot("m")[name] == snapshot("direct")[name]
    assert vectors.similar("New York") == vectors.similar("new_york")
    assert call("predict", "m", "hong kong _").stdout == call("predict", "m", "hong_kong _").stdout
