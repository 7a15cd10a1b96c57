import heapq
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from w2vcli.word2vec import cbow
from w2vcli.word2vec.hierarchical import HierarchicalSoftmax, huffman_tree
from w2vcli.word2vec.refinements import Refinements
from w2vcli.word2vec.softmax import Softmax
from w2vcli.word2vec.train import LOSSES, MODELS, make_loss, train
from w2vcli.word2vec.windows import Reach, windows

EACH_MODEL = pytest.mark.parametrize("model", MODELS)
EACH_LOSS = pytest.mark.parametrize("loss", LOSSES)


def window_at(line, at, reach):
    return list(windows(np.array(line), Reach(reach, reach, fixed=True), None))[at]


@EACH_MODEL
@EACH_LOSS
def test_it_recovers_planted_groups_by_itself(model, loss):
    random = np.random.default_rng(0)
    lines = [5 * group + random.integers(5, size=8) for group in random.integers(4, size=100)]
    vectors = train(lines, model, loss, dim=8, window=3, epochs=2, lr=0.1)["input"]
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    nearest = np.argsort(-vectors @ vectors.T)[:, :5]
    assert (nearest // 5 == np.arange(20)[:, None] // 5).all()


@EACH_MODEL
@EACH_LOSS
def test_the_update_is_the_gradient_by_finite_differences(model, loss):
    window, counts = window_at([0, 1, 1, 2, 0, 3], 3, reach=2), np.array([9, 5, 3, 2, 1, 1])
    start = np.random.default_rng(0).normal(size=(2, 6, 4))

    def step(matrices, rate):  # a new loss draws the same noise again
        parameters = {"input": matrices[0], "output": matrices[1]}
        return MODELS[model].step(parameters, window, make_loss(loss, counts), rate)

    nudges = 1e-5 * np.eye(start.size).reshape(-1, *start.shape)
    gradient = [(step(start + nudge, 0) - step(start - nudge, 0)) / 2e-5 for nudge in nudges]
    step(after := start.copy(), 0.5)
    assert np.abs(gradient).max() > 0.1
    assert_allclose((start - after).ravel() / 0.5, gradient, atol=1e-6)


@EACH_MODEL
def test_a_refined_step_follows_the_gradient_of_vectors_and_positions(model):
    window, counts = window_at([0, 1, 1, 2, 0, 3], 3, reach=2), np.array([9, 5, 3, 2, 1])
    start = np.random.default_rng(0).normal(size=(3, 5, 4))
    boosts = np.array([[1, 3, 1, 2, 1], [2, 1, 1.5, 1, 1], [1] * 5])

    def step(matrices, rate, decay=0):
        parameters = dict(zip(("input", "output", "positions"), matrices, strict=True))
        loss, refinements = make_loss("negative", counts), Refinements(*boosts[:2], decay)
        return refinements.step(MODELS[model], parameters, [window], loss, rate)[0]

    nudges = 1e-5 * np.eye(start.size).reshape(-1, *start.shape)
    gradient = [(step(start + n, 0)[0] - step(start - n, 0)[0]) / 2e-5 for n in nudges]
    descents = step(after := start.copy(), 0.5)[1]
    after[2, 2 + window.offsets] += descents
    expected = start - 0.5 * boosts[..., None] * np.reshape(gradient, start.shape)
    assert_allclose(after, expected, atol=1e-6)
    step(decayed := start.copy(), 0.5, decay=0.2)
    assert_allclose(decayed[:2, 2], after[:2, 2] * [[1 - 0.1], [1 - 0.15]])


def test_the_worked_example_in_the_docs():
    inputs = np.array([[1, 0], [0, 0.5], [0, 1]])  # i, like, tea
    outputs = np.array([[1.0, -1], [1, 1], [0, 0]])
    parameters, window = {"input": inputs, "output": outputs}, window_at([0, 1, 2], 1, reach=1)
    assert cbow.step(parameters, window, Softmax(3), 1.0) == pytest.approx(0.551, abs=5e-4)
    assert_allclose(inputs, [[1.106, 0.318], [0, 0.5], [0.106, 1.318]], atol=5e-4)
    assert_allclose(outputs, [[0.894, -1.106], [1.212, 1.212], [-0.106, -0.106]], atol=5e-4)


@EACH_LOSS
def test_a_loss_learns_the_probabilities_that_it_reports(loss):
    shares, random = np.array([0.7, 0.2, 0.07, 0.03]), np.random.default_rng(0)
    loss, outputs, losses = make_loss(loss, np.array([4, 3, 2, 1])), np.zeros((4, 1)), []
    for step, word in enumerate(random.choice(4, 4000, p=shares)):
        losses.append(loss.sgd_step(outputs, np.ones((1, 1)), [word], 10 / (step + 30))[1])
    assert_allclose(loss.probabilities(outputs[:, 0]), shares, atol=0.025)
    assert np.mean(losses) >= 0.97 * loss.without_context(shares)
    assert np.mean(losses) <= 1.05 * loss.without_context(shares)


@given(counts=st.lists(st.integers(1, 10**6), min_size=2, max_size=40))
def test_the_huffman_tree_has_the_shortest_paths(counts):
    heap, shortest = sorted(counts), 0
    while len(heap) > 1:
        heapq.heappush(heap, joined := heapq.heappop(heap) + heapq.heappop(heap))
        shortest += joined
    loss = HierarchicalSoftmax(huffman_tree(np.array(counts)))
    assert sum(n * len(loss.targets([word])[0]) for word, n in enumerate(counts)) == shortest


def test_it_needs_only_numpy():
    script = "import sys, w2vcli.word2vec.train; sys.exit('numba' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0
