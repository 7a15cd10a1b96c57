import json
import zlib
from pathlib import Path

import numpy as np
import pytest
from helpers import group_purity, planted_text, run, write

import w2vcli
from w2vcli.errors import SettingsError
from w2vcli.store.vocabulary import Vocabulary

WORDS = [f"{group}{member}" for group in "abcdefgh" for member in range(10)]


@pytest.fixture
def halves():
    return [write(f"{groups}.txt", planted_text(8000, groups)) for groups in ("abcde", "defgh")]


@pytest.mark.parametrize("loss", ["negative", "hierarchical", "softmax"])
def test_old_words_stay_and_new_words_are_learned(halves, loss):
    first = w2vcli.train(halves[0], "m", loss=loss, model="skipgram", dim=20, epochs=10)
    count = first.vocabulary.counts[first.row("d0")] + halves[1].read_text().count("d0")
    second = w2vcli.train(halves[1], "m", init="m", epochs=10)
    assert second.matrix.shape == (80, 20)
    assert group_purity(second) == 1
    assert second.vocabulary.counts[second.row("d0")] == count
    assert list(second.vocabulary.counts) == sorted(second.vocabulary.counts, reverse=True)
    assert run("predict", "m", "g1", "-n1").stdout.startswith("g")


@pytest.mark.parametrize("loss", ["negative", "hierarchical"])
def test_a_vanishing_rate_changes_nothing(halves, loss):
    first = w2vcli.train(halves[0], "first", loss=loss, epochs=3, vectors="input")
    second = w2vcli.train(halves[1], "second", init="first", epochs=1, lr=1e-9)
    np.testing.assert_allclose([second[word] for word in first], first.matrix, atol=1e-4)


def test_an_old_word_moves_by_the_new_texts_share_of_its_count(halves):
    first = w2vcli.train(halves[0], "first", epochs=3, vectors="input")
    moves = []
    for factor in (1, 3):
        counts = first.vocabulary.counts * factor
        text = write("first/vocab.txt", Vocabulary.of(first.words, counts).text).read_bytes()
        record = json.loads(Path("first/model.json").read_text())
        write("first/model.json", json.dumps(record | {"vocabulary_crc32": zlib.crc32(text)}))
        second = w2vcli.train(halves[1], init="first", epochs=3, vocab=write("v", "\n".join(WORDS)))
        assert np.array_equal(second["a1"], first["a1"])
        total = second.vocabulary.counts[second.row("d1")]
        moves.append((second["d1"] - first["d1"]) * total / (total - counts[first.row("d1")]))
    assert np.abs(moves[0]).max() > 0.01
    np.testing.assert_allclose(*moves, atol=1e-5)


def test_another_tools_vectors(halves):
    w2vcli.train(halves[0], "m", dim=20, epochs=10)
    glove = run("export", "m", "-o-", "--format=glove").stdout + "New York" + " 0.5" * 20 + "\n"
    second = w2vcli.train(halves[1], "second", init=write("glove.txt", glove), epochs=10)
    assert second.words[-1] == "New York"
    assert group_purity(second, second.words[:-1], n=5) > 0.98


@pytest.mark.parametrize("change", [{"dim": 10}, {"tokenizer": "whitespace"}])
def test_what_cannot_change(model, planted, change):
    with pytest.raises(SettingsError, match="cannot change that"):
        w2vcli.train(planted, init=model, **change)


def test_the_advice_for_a_preset_of_another_size_works(halves):
    w2vcli.train(halves[0], "m", dim=8, epochs=1)
    settings = {"init": "m", "config": "best", "sample": 0, "epochs": 1}
    with pytest.raises(SettingsError, match="to 256: pass --dim 8"):
        w2vcli.train(halves[1], **settings)
    assert w2vcli.train(halves[1], dim=8, **settings).matrix.shape == (80, 8)
