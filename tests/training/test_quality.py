"""Floors under the nearest words that the defaults give."""

import sysconfig
from pathlib import Path

import numpy as np
import pytest
from helpers import write

import w2vcli
from w2vcli.demo import docstrings

# Model-labelled pairs of words that are used alike in Python's docstrings.
ALIKE = """
read:write true:false left:right first:last minimum:maximum encode:decode stdin:stdout
start:end open:close server:client input:output two:three should:must before:after
positive:negative upper:lower width:height integer:float return:returns file:files
directory:directories module:package exception:error host:port add:remove day:month
"""


def test_the_demo_corpus_gives_words_that_are_used_alike():
    corpus = write("c.txt", "\n".join(docstrings(Path(sysconfig.get_path("stdlib")))))
    vectors = w2vcli.train(corpus)
    pairs = [pair.split(":") for pair in ALIKE.split()]
    found = [b in dict(vectors.similar(a)) for a, b in pairs if a in vectors]
    assert len(found) > 20 and np.mean(found) > 0.8


def long_tail(groups=30, size=300, length=5, tokens=60_000):
    """Sessions within one group, but for a fifth of their items. Most items are rare."""
    random, weights = np.random.default_rng(0), 1 / np.arange(1, size + 1)
    group = np.repeat(random.integers(groups, size=tokens // length), length)
    group = np.where(random.random(tokens) < 0.2, random.integers(groups, size=tokens), group)
    items = random.choice(size, tokens, p=weights / weights.sum())
    names = np.reshape([f"{a}-{b}" for a, b in zip(group, items, strict=True)], (-1, length))
    return "\n".join(map(" ".join, names))


@pytest.mark.parametrize(
    ("settings", "floor"),
    [
        ({}, 0.97),
        ({"model": "skipgram", "window": 1000}, 0.97),
        ({"loss": "hierarchical"}, 0.93),
        ({"loss": "hierarchical", "model": "skipgram"}, 0.95),
    ],
)
def test_long_tail_items_find_their_group(settings, floor):
    vectors = w2vcli.train(write("c.txt", long_tail()), config="items", dim=48, **settings)
    pairs = [(a, b) for a in vectors.words[::5] for b, _ in vectors.similar(a, n=5)]
    assert np.mean([a.split("-")[0] == b.split("-")[0] for a, b in pairs]) > floor
