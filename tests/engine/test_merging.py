"""The merge rule, against what one process would have done with all the copies' data."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from w2vcli.engine.merging import HOTTEST, Merger
from w2vcli.engine.targets import TargetPlan
from w2vcli.word2vec.loss import log_sigmoid
from w2vcli.word2vec.train import make_loss, train
from w2vcli.word2vec.windows import Reach, windows

DIM = 32
SCALES = np.append([8, 4], np.ones(DIM - 2))  # two stiff directions, as word vectors have


def merger_of(inputs, tiles=1, copies=2, averaged=1):
    """Its output rows are all zero, and it holds one copy of them."""
    merged = {"input": inputs, "output": np.zeros_like(inputs), "positions": np.zeros((3, DIM))}
    own = {name: array[None].copy() for name, array in merged.items()}
    mass = dict.fromkeys(("input", "output"), np.ones(len(inputs), np.float32))
    merger = Merger(merged, own, mass, averaged, copies, tiles)
    merger.measure_curvature()
    return merger


def measured(vectors, **settings):
    return merger_of(vectors, **settings).matrices["output"].curvature


@pytest.fixture
def vectors():
    return (np.random.default_rng(0).normal(size=(1000, DIM)) * SCALES).astype(np.float32)


def test_the_meter_finds_the_stiff_directions(vectors):
    found = measured(vectors, tiles=1, copies=8)
    assert_allclose(np.abs(found.directions[0, :2, :2]), np.eye(2), atol=0.1)
    assert_allclose(found.along_directions[0, :2], [64, 16], rtol=0.15)


@pytest.mark.parametrize("tiles", [1, 3])
@pytest.mark.parametrize("copies", [2, 8, 64])
@pytest.mark.parametrize("clock", [1e-6, 0.003, 0.03, 0.3, 100])
def test_on_a_quadratic_loss_copies_end_nearer_one_process_than_their_sum_or_mean(
    vectors, tiles, copies, clock
):
    curvatures, axes = np.linalg.eigh(vectors.T @ vectors / len(vectors))
    resting_place = np.random.default_rng(1).normal(size=DIM)

    def descend(time):  # from 0, by the exact solution of gradient descent
        return axes @ (-np.expm1(-curvatures * time) * (axes.T @ resting_place))

    merger = merger_of(vectors, tiles, copies)
    merged, (own,) = merger.matrices["output"][:2]
    changes, alone = copies * descend(clock), descend(copies * clock)
    own[4], merger.clock = changes, float(clock)
    merger.merge("output", np.array([4]))
    ours, summed, mean = np.linalg.norm([own[4], changes, changes / copies] - alone, axis=1)
    assert ours <= min(summed, mean) + 0.05 * np.linalg.norm(alone)
    assert np.linalg.norm(own[4] - resting_place) <= np.linalg.norm(resting_place)
    if clock in (1e-6, 100):  # the sum of small steps, and the mean of settled ones
        assert_allclose(own[4], alone, atol=0.01 * np.abs(alone).max())
    assert np.array_equal(own, merged) and not own[5:].any()


@pytest.mark.parametrize("alike", [0, 1])
def test_the_curvature_of_averaged_words_is_between_its_extremes(vectors, alike):
    """It is 1/C of a word's for C unrelated words, and a word's own for words that are alike."""
    means = vectors if alike else vectors.reshape(-1, 8, DIM).mean(axis=1)
    true = np.mean(means[:, 2:] ** 2)
    assumed = measured(vectors, tiles=1, copies=2, averaged=8).elsewhere[0, 0]
    assert assumed < true if alike else true < assumed < 2 * true


@pytest.mark.parametrize("name", ["negative", "hierarchical"])
def test_a_rows_update_mass_is_about_the_sum_of_its_slopes_in_a_model_under_way(name):
    random = np.random.default_rng(0)
    words = np.minimum(random.zipf(1.3, (150, 10)), 30) - 1
    lines = list(words + 30 * random.integers(5, size=(150, 1)))
    parameters = train(lines, "cbow", name, dim=8, epochs=4, lr=0.2)
    counts = np.bincount(np.concatenate(lines))
    loss, slopes = make_loss(name, counts), np.zeros(len(counts))
    for line in lines:
        for window in windows(line, Reach(2, 2, fixed=True), None):
            rows, _ = loss.targets([window.centre])
            scores = parameters["output"][rows] @ parameters["input"][window.context].mean(axis=0)
            np.add.at(slopes, rows, np.exp(log_sigmoid(scores) + log_sigmoid(-scores)))
    assumed = TargetPlan.of(loss, counts).slopes
    assert assumed.sum() == pytest.approx(slopes.sum(), rel=0.4)
    assert np.corrcoef(assumed, slopes)[0, 1] > 0.9


def test_a_row_twice_as_far_down_is_merged_half_as_often():
    merger = merger_of(np.ones((9 * HOTTEST, DIM), np.float32))
    due = [merger.due("input", turn) for turn in range(1, 65)]
    rows = [n * HOTTEST - 1 for n in (1, 2, 4, 8)]
    assert [sum(row in ids for ids in due) for row in rows] == [64, 32, 16, 8]
    assert len(merger.due("input", 0)) == 9 * HOTTEST
