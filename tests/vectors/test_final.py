import tracemalloc

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.decomposition import PCA

from w2vcli.store.arrays import unit_rows
from w2vcli.vectors import final


def joint(matrices, counts, kind="smoothed"):
    return consensus([dict(zip(("input", "output"), matrices, strict=True))], kind, counts)


def consensus(runs, kind, counts):
    runs = [{name: np.float32(array) for name, array in run.items()} for run in runs]
    return np.concatenate(list(final.final_vectors(runs, kind, counts)))


def cosines(matrix):
    return unit_rows(matrix) @ unit_rows(matrix).T


@pytest.fixture
def matrices():
    random = np.random.default_rng(0)
    meanings = random.normal(size=(300, 8))
    return meanings @ random.normal(size=(2, 8, 8)) + random.normal(2, 0.5, size=(2, 300, 8))


def test_joint_vectors_are_the_principal_components_and_then_smoothed(matrices):
    inputs, outputs = matrices - matrices.mean(axis=1, keepdims=True)
    both = np.hstack([0.7 * inputs / inputs.std(), outputs / outputs.std()])
    scores = PCA(8).fit_transform(both)
    scores *= np.minimum(1, 3**0.5 * scores.std() / scores.std(axis=0))
    assert_allclose(cosines(joint(matrices, np.ones(300), "joint")), cosines(scores), atol=1e-3)
    units = unit_rows(scores)
    nearest = np.argsort(-units @ units.T)[:, 1:11]
    weights = np.exp(8 * np.take_along_axis(units @ units.T, nearest, axis=1))
    means = [np.average(units[rows], 0, each) for rows, each in zip(nearest, weights, strict=True)]
    expected = cosines(units + 0.4 * np.array(means))
    assert_allclose(cosines(joint(matrices, np.full(300, 15))), expected, atol=1e-3)


def test_a_rare_word_keeps_its_own_vector(matrices):
    counts = np.resize([14, 15, 1000], 300)
    is_same = np.all(joint(matrices, counts) == joint(matrices, counts, "joint"), axis=1)
    assert np.array_equal(is_same, counts < 15)


@pytest.mark.parametrize("kind", ["smoothed", "sum", "input"])
def test_a_consensus_sees_through_each_runs_axes_and_noise(kind):
    random = np.random.default_rng(0)
    meanings = random.normal(size=(500, 16))
    turns = np.linalg.qr(random.normal(size=(8, 16, 16))).Q
    runs = [
        {name: meanings @ turn + random.normal(size=(500, 16)) for name in ("input", "output")}
        for turn in turns
    ]
    one, all_eight = (
        np.std(cosines(consensus(some, kind, np.ones(500))) - cosines(meanings))
        for some in (runs[:1], runs)
    )
    assert all_eight < 0.6 * one


@pytest.mark.parametrize(("window", "is_damped"), [(5, True), (4, False)])
def test_a_dimension_that_only_the_next_word_uses_counts_less(window, is_damped):
    inputs = np.random.default_rng(0).normal(size=(400, 8))
    inputs[:, 0] = gender = np.resize([1, -1], 400)
    positions = np.ones((2 * window + 1, 8))

    def agreement():
        run = {"input": inputs, "output": inputs, "positions": positions}
        return gender @ cosines(consensus([run], "smoothed", np.ones(400))) @ gender

    before = agreement()
    positions[: window - 1, 0] = positions[window + 2 :, 0] = 0.1
    assert agreement() < before / 2 if is_damped else agreement() == before


def test_a_small_change_in_training_is_a_small_change_in_the_joint_vectors(matrices):
    counts = np.arange(300, 0, -1)
    nudged = matrices + np.random.default_rng(1).normal(size=matrices.shape) * 0.02
    assert np.abs(joint(nudged, counts) - joint(matrices, counts)).max() < 0.3


@pytest.mark.parametrize("shape", [(2, 1), (2, 50), (40, 3)])
@pytest.mark.parametrize("outputs", [0, 1])
def test_joint_vectors_of_few_words_or_untrained_outputs_are_finite(shape, outputs):
    matrices = np.random.default_rng(0).normal(size=(2, *shape)) * [[[1]], [[outputs]]]
    vectors = joint(matrices, np.arange(shape[0]))
    assert vectors.shape == shape and np.isfinite(vectors).all() and vectors.any()


def test_joint_vectors_need_no_second_copy_of_a_matrix(monkeypatch):
    monkeypatch.setattr(final, "_SURE_WORDS", 100)
    monkeypatch.setattr(final, "_NUMBERS_IN_A_BLOCK", 2**15)
    counts = np.full(100_000, 20)
    matrix = np.random.default_rng(0).random((100_000, 64), np.float32)
    tracemalloc.start()
    for _ in final.final_vectors([{"input": matrix, "output": matrix[::-1]}], "smoothed", counts):
        pass
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < matrix.nbytes / 3
