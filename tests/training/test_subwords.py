from pathlib import Path

import numpy as np
import pytest
from helpers import ENDINGS, INFLECTED_STEMS, call, snapshot, write

import w2vcli


@pytest.fixture(autouse=True)
def corpus():
    """Each line holds the forms of one stem."""
    random = np.random.default_rng(0)
    lines = (
        " ".join(stem + ending for ending in random.choice(ENDINGS, 8))
        for stem in random.choice(INFLECTED_STEMS, 2000)
    )
    write("c.txt", "\n".join(lines))


def test_subwords_change_only_the_final_vectors_and_init_inherits_them():
    w2vcli.train("c.txt", "plain", dim=16, epochs=5)
    w2vcli.train("c.txt", "m", dim=16, epochs=5, subwords=True)
    for name in ("plain", "m"):
        w2vcli.train("c.txt", f"more-{name}", init=name, epochs=1)
    for plain, blended in (("plain", "m"), ("more-plain", "more-m")):
        assert snapshot(plain)["input.npy"] == snapshot(blended)["input.npy"]
        assert snapshot(plain)["vectors.npy"] != snapshot(blended)["vectors.npy"]


def test_a_word_seen_once_in_strange_company_moves_towards_its_stem():
    text = Path("c.txt").read_text().replace("jumped", "jumps") + "\nbolt jumped bolts"
    plain, blended = (
        w2vcli.train(sentences=text.splitlines(), min_count=1, dim=16, epochs=5, subwords=subwords)
        for subwords in (False, True)
    )
    assert blended.similarity("jumped", "jump") > plain.similarity("jumped", "jump") + 0.2


@pytest.mark.parametrize("flag", ["--items", "--config=items", "--format=lists"])
def test_items_have_no_subwords(flag):
    assert "--no-subwords" in call("train", "c.txt", "-o", "m", "--subwords", flag, code=2).stderr
