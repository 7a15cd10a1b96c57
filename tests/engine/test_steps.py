import numpy as np
import pytest
from engine.bench import Bench
from numpy.testing import assert_allclose

from w2vcli.engine import fast, softmax
from w2vcli.word2vec import train

MODELS = pytest.mark.parametrize("model", ["cbow", "skipgram"])
LINE = [0, 1, 1, 2, 0, 3, 4, 1, 0, 2, 5, 0, 3]  # so few words that rows keep repeating


def assert_engine_follows_the_book(bench, rate, atol):
    expected = bench.parameters()
    expected_loss = bench.plain(expected, rate)
    loss, predictions = bench.fast(rate)
    for name, array in bench.parameters().items():
        assert_allclose(array, expected[name], atol=atol)
    assert loss == pytest.approx(expected_loss, rel=1e-4)
    contexts = [len(window.context) for window in bench.windows]
    assert predictions == (len(contexts) if bench.settings.model == "cbow" else sum(contexts))


@MODELS
@pytest.mark.parametrize("negative", range(1, 26))
def test_negative_sampling_with_any_shape_of_window_row_and_tile(model, negative):
    dim = [1, 7, 16, 33, 100, 301][negative % 6]
    bench = Bench(LINE, 6, model=model, negative=negative, dim=dim, window=1 + negative % 5)
    assert_engine_follows_the_book(bench, 0.01, atol=2e-5)
    assert not any(matrix[:, dim:].any() for matrix in bench.engine.matrices.values())


@MODELS
@pytest.mark.parametrize("loss", ["negative", "hierarchical", "softmax"])
def test_a_chunk_is_its_windows_one_after_another(model, loss):
    line = np.minimum(np.random.default_rng(0).zipf(1.3, 300), 300) - 1
    bench = Bench(line, 300, model=model, loss=loss, dim=21, negative=8)
    assert_engine_follows_the_book(bench, 0.02, atol=2e-4)


@MODELS
@pytest.mark.parametrize("loss", ["negative", "hierarchical"])
@pytest.mark.parametrize(
    "refinements",
    [
        {"positions": True, "window": 1},
        {"rare_boost": 0.5, "window": 3},
        {"weight_decay": 0.3},
        {"positions": True, "rare_boost": 0.3, "weight_decay": 0.2, "window": 7, "negative": 13},
        {"positions": True, "rare_boost": 0.3, "weight_decay": 0.2, "window": 12},
        {"rare_boost": 0.5, "window": 8},
    ],
)
def test_each_refinement(model, loss, refinements):
    line = np.minimum(np.random.default_rng(0).zipf(1.3, 150), 60) - 1
    bench = Bench(line, 60, model=model, loss=loss, dim=21, **refinements)
    assert_engine_follows_the_book(bench, 0.01, atol=2e-4)


@MODELS
@pytest.mark.parametrize("positions", [False, True])
@pytest.mark.parametrize(
    "shape", [{"context": "left"}, {"context": "right"}, {"fixed_window": False}, {}, {"window": 9}]
)
def test_windows_of_any_shape_in_short_and_long_lines(model, positions, shape):
    random = np.random.default_rng(0)
    lines = [[*random.integers(9, size=length), -1] for length in (2, 3, 4, 5, 6, 7, 30, 2)]
    settings = {"model": model, "positions": positions, "dim": 9, "window": 4, **shape}
    assert_engine_follows_the_book(
        Bench(np.concatenate(lines)[:-1], 9, **settings), 0.02, atol=1e-4
    )


@pytest.mark.parametrize("dim", range(5, 250, 8))
def test_cbow_with_every_length_of_strip(dim):
    assert_engine_follows_the_book(Bench(LINE, 6, dim=dim), 0.01, atol=2e-5)


@pytest.fixture
def float16_bench(monkeypatch):
    """The first of two threads trains the line. Its changes are small, so they are merged whole."""
    if not fast.CONVERTS_FLOAT16:
        pytest.skip("this processor cannot convert float16")
    monkeypatch.setattr(fast, "WORTH_FLOAT16", 0)
    monkeypatch.setattr(fast.Merger, "measure_curvature", lambda _: None)

    def make(line, words, **settings):
        bench = Bench(line, words, threads=2, **settings)
        outputs = bench.engine.parameters["output"]
        assert np.array_equal(outputs, outputs.astype(np.float16))
        return bench

    return make


def test_float16_output_rows_follow_the_book(float16_bench):
    line = np.random.default_rng(0).integers(150, size=300)
    bench = float16_bench(line, 150, dim=200, weight_decay=0.1, negative=8)
    assert_engine_follows_the_book(bench, 0.02, atol=5e-3)


@pytest.mark.parametrize("decay", [0, 1])
def test_steps_too_small_for_float16_are_right_on_average(float16_bench, decay):
    """Rounding to the nearest would lose them all."""
    bench = float16_bench(np.arange(480), 480, dim=500, weight_decay=decay)
    before, expected = bench.parameters()["output"], bench.parameters()
    bench.plain(expected, 1e-4)
    bench.fast(1e-4)
    wanted, found = expected["output"] - before, bench.parameters()["output"] - before
    assert np.sum(found * wanted) / np.sum(wanted**2) == pytest.approx(1, abs=0.1)


def test_position_weights_that_have_grown_too_large_are_scaled_back():
    bench = Bench(LINE, 6, positions=True, dim=9)
    bench.engine.parameters["positions"] *= 6
    assert_engine_follows_the_book(bench, 0.001, atol=2e-4)
    assert np.sqrt(np.mean(bench.parameters()["positions"] ** 2)) == pytest.approx(2.5)


@MODELS
def test_a_softmax_batch_sums_its_updates_over_any_blocks(model, monkeypatch):
    monkeypatch.setattr(softmax, "SCORES_IN_A_BLOCK", 1000)
    monkeypatch.setattr(softmax, "_SCORES_WORTH_A_THREAD", 1)
    settings = {"model": model, "loss": "softmax", "dim": 4, "batch_size": 8, "threads": 2}
    bench = Bench([0, 599, 300, 0, 0, 7, 599, 256], 600, **settings)
    before, expected, expected_loss = bench.parameters(), bench.parameters(), 0
    for window in bench.windows:
        alone = bench.parameters()
        expected_loss += train.MODELS[model].step(alone, window, bench.loss, 0.1)
        for name in expected:
            expected[name] += alone[name] - before[name]
    assert bench.fast(0.1)[0] == pytest.approx(expected_loss, rel=1e-5)
    for name, array in bench.parameters().items():
        assert_allclose(array, expected[name], atol=1e-5)


@pytest.mark.parametrize("loss", ["negative", "softmax"])
def test_huge_scores_stay_finite(loss):
    bench = Bench(LINE, 6, loss=loss, dim=5)
    for array in bench.engine.parameters.values():
        array *= 100
    assert 100 < bench.fast(1e-6)[0] < np.inf
    assert all(np.isfinite(array).all() for array in bench.parameters().values())
