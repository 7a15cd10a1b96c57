import numpy as np
import pytest
from numpy.testing import assert_allclose
from training.equations import Bench, logistic_step, one_hot_step

from w2vcli.training import softmax

MODELS = pytest.mark.parametrize("model", ["cbow", "skipgram"])
LINE = [0, 1, 1, 2, 0, 3, 4, 1, 0, 2, 5, 0, 3]  # so few words that rows keep repeating


@MODELS
@pytest.mark.parametrize("negative", range(1, 26))
def test_each_negative_sampling_step_follows_the_equations(model, negative):
    dim = [1, 7, 16, 33, 100, 301][negative % 6]
    bench = Bench(LINE, 6, model=model, negative=negative, dim=dim, window=1 + negative % 5)
    for centre in range(len(LINE)):
        before = bench.matrices()
        loss, predictions = bench.step(centre, 0.01)
        context = bench.context(centre)
        after, expected_loss = logistic_step(before, model, context, bench.targets(centre), 0.01)
        assert_allclose(bench.matrices(), after, atol=1e-5)
        assert loss == pytest.approx(expected_loss, rel=1e-4, abs=1e-4)
        assert predictions == (1 if model == "cbow" else len(context))
    assert not bench.weights.matrices[:, :, dim:].any()


@MODELS
@pytest.mark.parametrize("loss", ["negative", "hierarchical"])
def test_a_chunk_is_its_windows_one_after_another(model, loss):
    line = np.minimum(np.random.default_rng(0).zipf(1.3, 120), 300) - 1
    bench = Bench(line, 300, chunk_size=200, model=model, loss=loss, dim=21, negative=8)
    expected, total = bench.matrices(), 0
    reported, _ = bench.step(0, 0.02)
    for centre in range(len(line)):
        targets = bench.targets(centre, slot=centre)
        expected, step_loss = logistic_step(expected, model, bench.context(centre), targets, 0.02)
        total += step_loss
    assert_allclose(bench.matrices(), expected, atol=1e-4)
    assert reported == pytest.approx(total, rel=1e-4)


@MODELS
@pytest.mark.parametrize("loss", ["negative", "hierarchical", "softmax"])
def test_the_update_is_the_gradient_by_finite_differences(model, loss):
    bench = Bench(LINE, 6, model=model, loss=loss, dim=5)
    before, context = bench.matrices(), bench.context(3)
    bench.step(3, 0.5)

    def loss_at(matrices):
        if loss == "softmax":
            return one_hot_step(matrices, model, LINE[3], context, 0)[1]
        return logistic_step(matrices, model, context, bench.targets(3), 0)[1]

    nudges = 1e-5 * np.eye(before.size).reshape(-1, *before.shape)
    gradient = [(loss_at(before + nudge) - loss_at(before - nudge)) / 2e-5 for nudge in nudges]
    assert np.abs(gradient).max() > 0.1
    assert_allclose((before - bench.matrices()).ravel() / 0.5, gradient, atol=2e-4)


@MODELS
def test_softmax_at_batch_size_1_follows_the_one_hot_model(model):
    line = np.random.default_rng(0).integers(12, size=400).tolist()
    bench = Bench(line, 12, chunk_size=500, model=model, loss="softmax", dim=7)
    expected, total = bench.matrices(), 0
    for centre, word in enumerate(line):
        expected, loss = one_hot_step(expected, model, word, bench.context(centre), 0.03)
        total += loss
    assert bench.step(0, 0.03)[0] == pytest.approx(total, rel=1e-5)
    assert_allclose(bench.matrices(), expected, atol=1e-4)


@MODELS
@pytest.mark.parametrize("scores_kept", [0, 10**9])
def test_a_softmax_batch_sums_its_updates_over_any_blocks(model, scores_kept, monkeypatch):
    monkeypatch.setattr(softmax, "SCORES_IN_A_BLOCK", 1000)
    monkeypatch.setattr(softmax, "SCORES_WORTH_A_THREAD", 1)
    monkeypatch.setattr(softmax, "MOST_SCORES_KEPT", scores_kept)
    line = [0, 599, 300, 0, 0, 7, 599, 256]
    settings = {"model": model, "loss": "softmax", "dim": 4, "batch_size": 8, "threads": 2}
    bench = Bench(line, 600, chunk_size=8, **settings)
    before = bench.matrices()
    steps = [one_hot_step(before, model, w, bench.context(i), 0.1) for i, w in enumerate(line)]
    assert bench.step(0, 0.1)[0] == pytest.approx(sum(loss for _, loss in steps), rel=1e-5)
    assert_allclose(bench.matrices() - before, sum(after - before for after, _ in steps), atol=1e-5)


@pytest.mark.parametrize("loss", ["negative", "softmax"])
def test_huge_scores_stay_finite(loss):
    bench = Bench(LINE, 6, loss=loss, dim=5)
    bench.weights.matrices *= 100
    assert 100 < sum(bench.step(centre, 1e-6)[0] for centre in range(len(LINE))) < np.inf
    assert np.isfinite(bench.matrices()).all()


def test_the_worked_example_in_the_docs():
    inputs = np.array([[1, 0], [0, 0.5], [0, 1]], np.float32)  # i, like, tea
    outputs = np.array([[1, -1], [1, 1], [0, 0]], np.float32)
    batch = softmax.Batch(np.arange(3), np.float32([[0.5, 0, 0.5]]), np.float32([[0, 1, 0]]))
    assert softmax.softmax_step(inputs, outputs, batch, 1.0, softmax.Plan()) == pytest.approx(
        0.551, abs=5e-4
    )
    assert_allclose(inputs, [[1.106, 0.318], [0, 0.5], [0.106, 1.318]], atol=5e-4)
    assert_allclose(outputs, [[0.894, -1.106], [1.212, 1.212], [-0.106, -0.106]], atol=5e-4)
