import numpy as np
import pytest
from helpers import ENDINGS, INFLECTED_STEMS, call, write

import w2vcli
from w2vcli.vectors.spelling.blending import blended


@pytest.fixture(autouse=True)
def corpus():
    """Each line holds the forms of one stem."""
    random = np.random.default_rng(0)
    lines = (
        " ".join(stem + ending for ending in random.choice(ENDINGS, 8))
        for stem in random.choice(INFLECTED_STEMS, 2000)
    )
    write("c.txt", "\n".join(lines))


def assert_blended_once(folder):
    call("export", folder, "-o", "plain.npy", "--vectors", "sum")
    plain, vectors = np.load("plain.npy"), w2vcli.load(folder)
    expected = blended(plain, vectors.words, vectors.vocabulary.counts)
    assert np.allclose(vectors.matrix, expected, atol=1e-5)
    assert not np.allclose(plain, expected, atol=1e-2)


def test_subwords_change_only_what_is_published_and_init_inherits_them():
    call("train", "c.txt", "-o", "m", "--subwords", "--dim=16", "--epochs=5", "--vectors=sum")
    assert_blended_once("m")
    call("train", "c.txt", "-o", "more", "--init", "m", "--epochs=1")
    assert_blended_once("more")


@pytest.mark.parametrize("flag", ["--items", "--config=items", "--format=lists"])
def test_items_have_no_subwords(flag):
    assert "--no-subwords" in call("train", "c.txt", "-o", "m", "--subwords", flag, code=2).stderr
