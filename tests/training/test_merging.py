import numpy as np
import pytest
from numpy.testing import assert_allclose

from w2vcli.cluster.replica import Copies, merge_rows
from w2vcli.system.simd import LANES
from w2vcli.training.logistic import TILE
from w2vcli.training.merging import StiffnessMeter
from w2vcli.training.weights import Weights, aligned_zeros


@pytest.fixture
def weights():
    weights = Weights(500, 32)
    scales = np.append([8, 4], np.ones(30))
    weights.matrices[:] = np.random.default_rng(0).normal(size=(2, 500, 32)) * scales
    return weights


def measured(weights, tiles):
    meter = StiffnessMeter(np.ones((2, 500), np.float32), 32, averaged=1, tiles=tiles)
    for _ in range(5):
        meter.measure(weights.matrices, copies=8)
    return meter.stiffness


def test_the_meter_finds_the_stiff_directions(weights):
    directions, curvatures, _ = measured(weights, 1)
    assert_allclose(np.abs(directions[:, 0, :2, :2]), [np.eye(2)] * 2, atol=0.1)
    assert_allclose(curvatures[:, 0, 0] / curvatures[:, 0, 1], 4, rtol=0.25)


@pytest.mark.parametrize("tiles", [1, 3])
@pytest.mark.parametrize("clock", [0, 0.01, 0.3, 1000])
def test_the_rule_goes_from_the_sum_to_the_mean(weights, tiles, clock):
    stiffness, ranks = measured(weights, tiles), 8
    changes = np.random.default_rng(1).normal(size=(3, 32)).astype(np.float32)
    before = weights.matrices.copy()
    copies = Copies(weights.matrices, before.copy(), np.zeros((2, 500)), aligned_zeros(1, LANES))
    merge_rows(copies, 1, np.array([4, 0, 9]), changes, stiffness, float(clock), ranks)

    def share(curvature):
        return 1 / ranks + (1 - 1 / ranks) * np.exp(-ranks * clock * curvature / 2)

    axes, curvatures = stiffness.directions[1].reshape(-1, 32), stiffness.curvatures[1]
    along = changes @ axes.T
    expected = (along * share(curvatures[:, :TILE].ravel())) @ axes
    expected += (changes - along @ axes) * share(curvatures[0, TILE])
    assert_allclose((weights.matrices - before)[1, [4, 0, 9]], expected, atol=1e-4)
    if clock in (0, 1000):
        assert_allclose(expected, changes / (ranks if clock else 1), atol=1e-4)
