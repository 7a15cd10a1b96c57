"""Intervals and verdicts, on made-up runs whose truth is known."""

import json
from pathlib import Path

import numpy as np
import pytest
from helpers import call, write
from scipy import stats

import w2vcli
from w2vcli.store.folder import write_model
from w2vcli.store.vocabulary import Vocabulary

WORDS = [f"w{n}" for n in range(1000)]
MEANINGS = np.random.default_rng(0).normal(size=(1000, 30))


def resampled(name, seed, meanings=MEANINGS, runs=8):
    """A sample of the truth, and runs that lie as far from it again, each in its own space."""
    random, noise = np.random.default_rng(seed), np.linspace(0.1, 0.5, 1000)[:, None]
    sample = meanings + noise * random.normal(size=meanings.shape)
    turns = stats.ortho_group.rvs(30, runs, random_state=seed)
    each = np.float32((sample + noise * random.normal(size=(runs, 1000, 30))) @ turns)
    Path(name).mkdir()
    matrix, vocabulary = np.float32(sample), Vocabulary.of(WORDS, [0] * 1000)
    write_model(Path(name), vocabulary, None, (matrix, [matrix]), {}, {}, resampled=each)
    return w2vcli.load(name)


@pytest.mark.parametrize("runs", [2, 8])
def test_an_interval_is_students_over_the_runs(runs):
    vectors = resampled("m", 1, runs=runs)
    each = [
        w2vcli.Vectors(WORDS, run).similarity("w1 - w2", "w3") for run in np.load("m/resampled.npy")
    ]
    cosine = vectors.similarity("w1 - w2", "w3")
    expected = [cosine, *stats.t.interval(0.9, runs - 1, cosine, np.std(each, ddof=1))]
    assert vectors.similarity("w1 - w2", "w3", interval=True) == pytest.approx(expected, abs=1e-3)
    among = write("l.txt", "w3\n")
    for command in (
        ["similarity", "m", "w1 - w2", "w3"],
        ["similar", "m", "w1 - w2", "--among", among],
    ):
        cells = call(*command, "--interval").stdout.split("\t")
        assert list(map(float, cells[-3:])) == pytest.approx(expected, abs=1e-3)


def test_nine_intervals_in_ten_hold_the_truth():
    vectors, truth = resampled("m", 1), w2vcli.Vectors(WORDS, MEANINGS)
    pairs = list(zip(WORDS[::2], WORDS[1::2], strict=True))
    bounds = np.array([vectors.similarity(*pair, interval=True)[1:] for pair in pairs])
    cosines = [truth.similarity(*pair) for pair in pairs]
    assert 0.84 < np.mean((bounds[:, 0] < cosines) & (cosines < bounds[:, 1])) < 0.95


def test_every_way_of_asking_has_the_same_bounds():
    expected = resampled("m", 1).similar("w4", n=2, interval=True)
    assert np.allclose(
        [n[1:] for n in dict(w2vcli.load("m").similar_all(2, interval=True))["w4"]],
        [n[1:] for n in expected],
        atol=1e-5,
    )
    for way in (["--all"], ["--batch", write("q.txt", "w1\nzz\nw2\nw3\nw4\n")]):
        done = call("similar", "m", *way, "-n2", "--interval", "--json", code=len(way) - 1)
        found = json.loads(done.stdout.splitlines()[4])["neighbours"]
        assert found == [pytest.approx(near._asdict(), abs=1e-5) for near in expected]


def test_only_changed_words_stand_out():
    swapped = MEANINGS.copy()
    swapped[[3, 200, 500, 900]] = swapped[[900, 500, 200, 3]]
    first = resampled("a", 1)
    assert first.compare(resampled("b", 2)).standing_out == first.compare(first).standing_out == 0
    resampled("c", 2, swapped)
    done = call("compare", "a", "c")
    rows = [line.split("\t") for line in done.stdout.splitlines()]
    assert {row[0] for row in rows if row[5] == "changed"} == {"w3", "w200", "w500", "w900"}
    assert "4 of the 1,000 shared words changed beyond chance" in done.stderr


def test_what_has_no_interval():
    with pytest.raises(w2vcli.W2VError, match="not for vectors or guesses"):
        resampled("m", 1).similar(MEANINGS[0], interval=True)
    np.load("m/resampled.npy", "r+")[2, 1] = np.nan
    assert "damaged: resampled.npy" in call("similar", "m", "w1", "--interval", code=1).stderr
    call("export", "m", "-o", "v.bin")
    assert "--resample" in call("similar", "v.bin", "w1", "--interval", code=1).stderr
