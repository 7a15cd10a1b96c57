import json

import numpy as np
import pytest
from helpers import call, planted_text, write
from scipy.linalg import orthogonal_procrustes
from scipy.stats import ortho_group

import w2vcli

WORDS = [f"w{n}" for n in range(2000)]


def two_runs(swapped=()):
    """The same meanings twice, in spaces of their own, and with more noise for rarer words."""
    random = np.random.default_rng(0)
    meanings = random.normal(size=(2000, 40))
    first, second = meanings + np.linspace(0.1, 1.6, 2000)[:, None] * random.normal(
        size=(2, 2000, 40)
    )
    second[list(swapped)] = second[list(swapped)[::-1]]
    second = second @ ortho_group.rvs(40, random_state=0)
    return w2vcli.Vectors(WORDS, first), w2vcli.Vectors(WORDS, second)


def test_changed_words_come_first_though_rare_ones_move_further():
    first, second = two_runs(swapped=[5, 60, 150, 300])
    found = first.compare(second, n=2000)
    assert {change.word for change in found.words[:4]} == {"w5", "w60", "w150", "w300"}
    assert (found.standing_out, found.shared) == (None, 2000)
    assert max(change.distance for change in found.words[4:]) > found.words[0].distance
    assert found.words[0].second == [near for near, _ in second.similar(found.words[0].word)]


def test_with_no_change_no_word_is_far_from_the_usual():
    first, second = two_runs()
    found = first.compare(second)
    assert found.words[0].change < 1.5
    assert 0 < found.overlap < found.common_overlap < 1
    same = first.compare(first)
    assert (same.overlap, same.words[0].change) == (1, pytest.approx(0, abs=1e-4))


def test_two_words_that_swap_places_in_the_text(model):
    text = planted_text(seed=1).replace("a1", "@").replace("b2", "a1").replace("@", "b2")
    w2vcli.train(write("c.txt", text), "m", dim=16, epochs=8)
    done = call("compare", model, "m", "-n3")
    rows = {row[0]: row[1:] for row in (line.split("\t") for line in done.stdout.splitlines())}
    assert set(list(rows)[:2]) == {"a1", "b2"}
    assert [{word[0] for word in side.split(", ")} for side in rows["a1"][2:]] == [{"a"}, {"b"}]
    assert "ranked 100 shared words; to tell change from chance, train with --runs" in done.stderr

    asked = json.loads(call("compare", "m", model, "c1", "A1", "--json").stdout)
    assert [change["word"] for change in asked["words"]] == ["a1", "c1"]
    assert f"{asked['words'][0]['distance']:.4f}" == rows["a1"][1]


def test_the_overlap_is_the_mean_share_of_neighbours_in_common():
    first, second = (w2vcli.Vectors(WORDS[:200], run.matrix[:200]) for run in two_runs())
    shares = [
        len(dict(first.similar(word)).keys() & dict(second.similar(word)).keys()) / 10
        for word in first
    ]
    assert first.compare(second).overlap == pytest.approx(np.mean(shares))


def test_an_aligned_export_matches_scipy_and_keeps_its_cosines():
    first, second = two_runs()
    first.save("a.bin")
    w2vcli.Vectors([*WORDS[::-1], "new"], [*second.matrix[::-1], np.ones(40)]).save("b.bin")
    done = call("export", "b.bin", "--align-to", "a.bin", "-o", "c.txt", "--json")
    assert json.loads(done.stdout) == {"words": 2001, "dim": 40, "files": ["c.txt"]}
    ours = w2vcli.load("c.txt")[WORDS]
    theirs = second.matrix @ orthogonal_procrustes(second.matrix[:800], first.matrix[:800])[0]
    assert np.linalg.norm(ours - theirs) < 0.2 * np.linalg.norm(theirs)
    np.testing.assert_allclose(ours[:99] @ ours.T, second.matrix[:99] @ second.matrix.T, atol=1e-3)
    assert "is an input" in call("export", "b.bin", "--align-to=a.bin", "-oa.bin", code=1).stderr


def test_a_rotation_is_undone_exactly_despite_changed_words():
    first = two_runs()[0]
    matrix = first.matrix.copy()
    matrix[:100] = matrix[99::-1]
    turned = w2vcli.Vectors(WORDS, matrix @ ortho_group.rvs(40, random_state=1))
    np.testing.assert_allclose(turned.aligned_to(first).matrix, matrix, atol=1e-4)


def test_what_cannot_be_compared(caplog):
    first = w2vcli.Vectors("abcd", np.eye(4))
    narrow = w2vcli.Vectors("abx", np.eye(3))
    with pytest.raises(w2vcli.W2VError, match=r"share 0 of their words.*'a'.*'A'"):
        first.compare(w2vcli.Vectors("ABCD", np.eye(4)))
    with pytest.raises(w2vcli.UnknownWordError, match="'c' is not in the second model"):
        first.compare(narrow, "a", "c")
    first.compare(narrow)
    assert "share only 2 words, fewer than their 3 dimensions" in caplog.text
    with pytest.raises(w2vcli.W2VError, match="align the other model to this one"):
        first.aligned_to(narrow)
    np.testing.assert_allclose(narrow.aligned_to(first)[["a", "b"]], np.eye(4)[:2], atol=1e-6)


def test_a_word_that_one_model_lacks_does_not_stop_the_others():
    first, second = two_runs()
    first.save("a.bin")
    w2vcli.Vectors(["w0x", *WORDS[1:]], second.matrix).save("b.bin")
    done = call("compare", "a.bin", "b.bin", "w0", "w7", "w0x", code=1)
    assert [line.split("\t")[0] for line in done.stdout.splitlines()] == ["w7"]
    assert "'w0' is not in b.bin; did you mean" in done.stderr
    assert "'w0x' is not in a.bin; did you mean 'w0'" in done.stderr
