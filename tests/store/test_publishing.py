import tracemalloc

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.decomposition import PCA

from w2vcli.store.arrays import unit_rows
from w2vcli.store.publishing import published


def joint(matrices, counts):
    trained = dict(zip(("input", "output"), np.float32(matrices), strict=True))
    return np.concatenate(list(published(trained, "joint", counts)))


@pytest.fixture
def matrices():
    random = np.random.default_rng(0)
    meanings = random.normal(size=(300, 8))
    return meanings @ random.normal(size=(2, 8, 8)) + random.normal(2, 0.5, size=(2, 300, 8))


def test_joint_vectors_have_the_cosines_of_the_principal_components(matrices):
    inputs, outputs = matrices - matrices.mean(axis=1, keepdims=True)
    both = np.hstack([0.7 * inputs / inputs.std(), outputs / outputs.std()])
    scores = PCA(8).fit_transform(both)
    scores *= np.minimum(1, 3**0.5 * scores.std() / scores.std(axis=0))
    expected, found = (
        unit_rows(scores),
        unit_rows(joint(matrices, np.ones(300))),
    )
    assert_allclose(found @ found.T, expected @ expected.T, atol=1e-4)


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


def test_joint_vectors_need_no_second_copy_of_a_matrix():
    matrix = np.random.default_rng(0).random((100_000, 64), np.float32)
    tracemalloc.start()
    for _ in published({"input": matrix, "output": matrix[::-1]}, "joint", np.ones(100_000)):
        pass
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < matrix.nbytes / 3
