import itertools
import math
from collections import Counter

import numpy as np
import pytest
from corpus.reference import as_lines, read
from helpers import run, snapshot, write

import w2vcli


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


def test_phrases_are_those_of_plain_npmi_joined_from_the_left(lines):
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

    corpus = read(write("c.txt", "\n".join(map(" ".join, lines))), phrases=True)
    assert set(corpus.tokenization.phrases) == phrases >= {("new", "york"), ("hong", "kong")}
    assert as_lines(corpus) == expected
    found = dict(zip(corpus.vocabulary.words, corpus.vocabulary.counts, strict=True))
    assert found == Counter(itertools.chain(*expected))


def test_phrases_travel_with_the_vocabulary_and_the_model(lines):
    corpus = write("c.txt", "\n".join(map(" ".join, lines)))
    config = write("c.yaml", "corpus: c.txt\nvocab: v.txt\noutput: m\nphrases: true\n")
    run("build-vocab", "--config", config)
    w2vcli.train(corpus, "direct", phrases=True, epochs=2)
    vectors = w2vcli.train(config=config, epochs=2)
    for name in ("vectors.npy", "vocab.txt", "vocab.txt.json"):
        assert snapshot("m")[name] == snapshot("direct")[name]
    assert vectors.similar("New York") == vectors.similar("new_york")
    assert run("predict", "m", "hong kong _").stdout == run("predict", "m", "hong_kong").stdout
