from pathlib import Path

import numpy as np
import pytest
from helpers import call, group_purity, planted_text, run, write

import w2vcli
from w2vcli.errors import SettingsError, W2VError
from w2vcli.store.damage import check_parameter
from w2vcli.training.warm_start import _grafted
from w2vcli.word2vec.hierarchical import HierarchicalSoftmax, huffman_tree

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
    first = w2vcli.train(halves[0], "first", epochs=3, vectors="input", runs=1)
    moves = {}
    for lines in (20, 800):
        text = halves[0].read_text().replace("d", "f").replace("a1", "d1").splitlines()[:lines]
        second = w2vcli.train(sentences=text, init="first", epochs=3, lr=0.05)
        assert np.array_equal(second["a1"], first["a1"])
        moves[lines] = np.linalg.norm(second["d1"] - first["d1"])
    assert 0 < moves[20] < moves[800] / 10


def test_a_few_lines_give_new_words_their_neighbours_and_harm_no_old_word(planted):
    w2vcli.train(planted, "m", dim=24)
    lines = [
        line.replace("a1", "anew").replace("b1", "bnew")
        for line in planted_text(2000, "ab").splitlines()
    ]
    second = w2vcli.train(sentences=lines, init="m")
    assert {"anew", "bnew"} <= set(second.words) and group_purity(second) == 1


def test_nightly_runs_on_an_overlapping_log_follow_a_swap():
    log = planted_text(4000).splitlines()
    settings = {"config": "items", "dim": 16}
    for night in range(13):
        window = "\n".join(log[5 * night :][:300])
        if night >= 10:
            window = window.replace("a1", "?").replace("b1", "a1").replace("?", "b1")
        start = {"init": "m"} if night else {}
        vectors = w2vcli.train(write("log.txt", window), "m", **settings, **start)
    assert {word[0] for word, _ in vectors.similar("a1", n=5)} == {"b"}
    assert {word[0] for word, _ in vectors.similar("b1", n=5)} == {"a"}


def test_new_words_that_are_too_rare_are_counted_and_the_advice_keeps_them(model):
    corpus = write("c.txt", planted_text(500) + "a1 x a2 y a3 x")
    said = call("train", corpus, "-o", "m", "--init", model, "--epochs=1").stderr
    assert "2 new words occur under 5 times and get no vector; --min-count 1" in said
    assert "y" in w2vcli.train(corpus, init=model, epochs=1, min_count=1)


@pytest.mark.parametrize("loss", ["negative", "hierarchical"])
@pytest.mark.parametrize("groups", ["bcde", "bdefgh"])
def test_a_vocabulary_retires_the_words_that_it_lacks(halves, loss, groups):
    w2vcli.train(halves[0], "m", loss=loss, dim=20, epochs=10)
    words = [word for word in WORDS if word[0] in groups]
    w2vcli.train(halves[1], "m", init="m", vocab=write("v.txt", "\n".join(words)), epochs=10)
    second = w2vcli.load("m")
    assert second.words == words and group_purity(second) == 1
    assert call("predict", "m", "e0", "-n1").stdout[0] == "e"
    with pytest.raises(W2VError, match="leave out --init"):
        w2vcli.train(halves[0], init="m", vocab=write("v.txt", "a1\na2"))


@pytest.mark.parametrize("new_words", [0, 1, 4])
def test_a_grafted_tree_keeps_the_old_paths_but_for_a_retired_words_fork(new_words):
    old, rows = huffman_tree(np.array([9, 5, 3, 2])), np.array([2, 0, 1]) + new_words
    tree, nodes = _grafted(old, np.append(rows, -1), np.arange(3 + new_words) + 1)
    check_parameter(Path(), "tree", tree)
    root = [(0, 0)] * bool(new_words)
    for word, row in enumerate(rows):
        before, after = (
            list(zip(*HierarchicalSoftmax(each).targets([leaf]), strict=True))
            for each, leaf in ((old, word), (tree, row))
        )
        assert after == root + [(nodes[node], branch) for node, branch in before[:2]]


def test_another_tools_words_weigh_by_rank_night_after_night(planted):
    first = w2vcli.train(planted, dim=20)
    first.save("old.vec")
    corpus, start = write("c.txt", "a0 b0 a0 b0 a0 b0\n"), "old.vec"
    for _ in range(3):
        second, start = w2vcli.train(corpus, "m", init=start), "m"
    assert group_purity(second) == 1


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
