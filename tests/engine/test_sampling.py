import numpy as np
import pytest
from engine.bench import noise_words
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from w2vcli.engine.sampling import IdStream, Windows, alias_table, find_windows
from w2vcli.engine.targets import find_paths
from w2vcli.training.loop import Schedule
from w2vcli.word2vec.hierarchical import HierarchicalSoftmax, huffman_tree
from w2vcli.word2vec.sampling import keep_probabilities, noise_probabilities
from w2vcli.word2vec.windows import Reach
from w2vcli.word2vec.windows import windows as plain_windows

COUNTS = st.lists(st.integers(1, 10**6), min_size=2, max_size=40).map(np.array)


def all_windows(ids, chunk_size, counts=None, key=1, sample=0, window=5, **more):
    counts = np.ones(max(ids) + 1) if counts is None else counts
    reach = Reach.of(window, more.get("context", "both"), more.get("fixed_window", False))
    text = IdStream.of(np.array([*ids, -1], np.int32), keep_probabilities(counts, sample), 1, reach)
    text = text._replace(chunk_size=chunk_size)
    windows, found = Windows.room_for(text), []
    for chunk in range(len(ids) // chunk_size + 3):
        count = find_windows(text, chunk, np.uint64(key), windows)
        words = windows.words.tolist()
        for first, centre, stop in np.array(windows[1:])[:, :count].T:
            found.append((words[first:centre], words[centre], words[centre + 1 : stop]))
    return found


@given(
    lengths=st.lists(st.integers(1, 25), min_size=1, max_size=6),
    chunk_size=st.integers(1, 30),
    window=st.integers(1, 6),
    context=st.sampled_from(["both", "left", "right"]),
)
def test_each_token_is_a_centre_once_within_its_line(lengths, chunk_size, window, context):
    lines = [list(range(100 * n, 100 * n + length)) for n, length in enumerate(lengths)]
    reach = Reach.of(window, context, fixed=True)
    expected = [each for line in lines for each in plain_windows(np.array(line), reach, None)]
    ids = [word for line in lines for word in [*line, -1]][:-1]
    found = all_windows(ids, chunk_size, window=window, context=context, fixed_window=True)
    assert [(centre, left + right) for left, centre, right in found] == [
        (each.centre, each.context.tolist()) for each in expected
    ]


@pytest.mark.parametrize("chunk_size", [1, 7, 50])
def test_subsampled_windows_reach_across_chunks(chunk_size):
    settings = {"window": 3, "fixed_window": True, "sample": 1e-4}
    whole = all_windows(range(500), 1000, **settings)
    assert 100 < len(whole) < 180
    assert all_windows(range(500), chunk_size, **settings) == whole


def test_subsampling_keeps_the_right_share_and_is_redrawn():
    counts = np.array([80_000, 15_000, 4000, 1000])
    ids = np.random.default_rng(0).permutation(np.repeat(np.arange(4), counts))
    first, second = (all_windows(ids, 10_000, counts, key, sample=0.01) for key in (1, 2))
    ratio = 1000 / counts
    kept = np.bincount([centre for _, centre, _ in first])
    assert_allclose(kept / counts, np.minimum(1, np.sqrt(ratio) + ratio), rtol=0.04)
    assert first != second


def test_the_radius_is_uniform():
    radii = [len(left) for left, _, _ in all_windows([0] * 40_000, 10_000, window=4)[4:]]
    assert_allclose(np.bincount(radii) / len(radii), [0, 0.25, 0.25, 0.25, 0.25], atol=0.01)


@given(counts=COUNTS, zeros=st.integers(0, 3))
def test_an_alias_table_holds_its_probabilities(counts, zeros):
    probabilities = np.append(counts / counts.sum(), np.zeros(zeros))
    table = alias_table(probabilities)
    own = table[:, 0] / 2**32
    held = own + np.bincount(table[:, 1], 1 - own, len(table))
    assert_allclose(held / len(table), probabilities, atol=1e-8)


def test_a_windows_noise_words_are_independent():
    shares = np.array([0.4, 0.3, 0.2, 0.1])
    noise = noise_words(shares, 3, 100_000)
    triples = np.bincount(noise @ [16, 4, 1]) / len(noise)
    assert_allclose(triples, np.einsum("i,j,k", shares, shares, shares).ravel(), atol=0.003)


@pytest.mark.parametrize("exponent", [0.75, 0, -0.5])
def test_the_kernel_draws_noise_by_count_to_a_power(exponent):
    counts = np.array([90, 20, 9, 1])
    noise, weights = noise_words(noise_probabilities(counts, exponent), 9, 8000), counts**exponent
    assert_allclose(np.bincount(noise.ravel()) / noise.size, weights / weights.sum(), atol=0.006)


def _paths(tree):
    start, turns = find_paths(tree)
    return [[divmod(turn, 2) for turn in path] for path in np.split(turns, start[1:-1])]


@given(counts=COUNTS)
def test_the_paths_are_those_of_the_tree(counts):
    loss = HierarchicalSoftmax(huffman_tree(counts))
    expected = [list(zip(*loss.targets([word]), strict=True)) for word in range(len(counts))]
    assert _paths(loss.tree) == expected


def test_the_schedule_shuffles_each_epoch_and_lowers_the_rate_once():
    schedule = Schedule(chunks=50, epochs=2, lr=0.1, seed=1)
    first, second = schedule.round(0, 0, 50), schedule.round(1, 0, 50)
    assert sorted(first.chunks) == sorted(second.chunks) == list(range(50))
    assert list(first.chunks) != list(second.chunks)
    assert_allclose([*first.rates, *second.rates], np.linspace(0.1, 1e-5, 101)[:-1], rtol=1e-6)
