"""The nearest words of every word: exactly, or far sooner from an index."""

import logging
import time
from collections import deque
from collections.abc import Iterator
from typing import Any

import numpy as np

from w2vcli.errors import missing_extra
from w2vcli.store.arrays import reciprocals, row_slices, unit_rows
from w2vcli.system.machine import usable_cores
from w2vcli.system.threads import in_threads, one_ahead
from w2vcli.vectors.search import BestRows, Ranking, Searcher, nearest, queries_at_once

_TILE = 2048  # words on each side of a square of cosines
_MOST_HELD = 2**24  # neighbours, of all the words together
_PATIENCE = 60  # seconds
_FEWEST_INDEXED = 20_000  # words. For fewer, an index saves nothing
_WORDS_IN_A_CELL, _CELL_ITERATIONS = 40, 5  # to fit the cells to
_SAMPLED_WORDS = 1000
_RECALL = 0.96  # to aim for, so that chance in the sample does not take it under 0.95

log = logging.getLogger(__name__)


def all_neighbours(
    asked: Searcher, candidates: Searcher, n: int, approximate: bool
) -> Iterator[tuple[np.ndarray, Ranking]]:
    """The rows of `asked` in blocks, with their n nearest places. A vector of zeros has none."""
    if zeros := np.count_nonzero(asked.norms == 0):
        log.warning("left out %s words whose vectors are 0", f"{zeros:,}")
    n = min(n, len(candidates.matrix))
    if approximate and len(candidates.matrix) >= max(_FEWEST_INDEXED, 100 * n):
        found = _from_an_index(asked, candidates, n)
    elif asked is candidates and n * len(asked.matrix) <= _MOST_HELD:
        found = _each_cosine_once(asked, n)
    else:
        found = _block_by_block(asked, candidates, n)
    done = 0
    for places, cosines in one_ahead(found):  # so that no core waits while the caller prints
        block = np.arange(done, done := done + len(places))
        usable = asked.norms[block] > 0
        yield asked.row_at(block[usable]), (places[usable], cosines[usable])


def _each_cosine_once(words: Searcher, n: int) -> Iterator[Ranking]:
    """The table of cosines is symmetric, so a tile above its diagonal serves both sets of words."""
    scales, starts = reciprocals(words.norms)[:, None], range(0, len(words.matrix), _TILE)
    waiting = deque((start, BestRows(len(scales[start:][:_TILE]), n)) for start in starts)

    def units(start: int) -> np.ndarray:
        return words.matrix[start : start + _TILE] * scales[start : start + _TILE]

    def share_tile(other: tuple[int, BestRows]) -> None:
        cosines = units(other[0]) @ own_units.T
        best.offer(cosines, other[0])
        if other[0] != first:
            other[1].offer(cosines.T, first)

    while waiting:
        (first, best), began = waiting[0], time.monotonic()
        own_units = units(first)
        in_threads(share_tile, waiting)
        if first == _TILE:  # the first is slower, as most cosines are the best so far
            _announce((time.monotonic() - began) * len(waiting) / 2)
        yield waiting.popleft()[1].result()


def _block_by_block(asked: Searcher, candidates: Searcher, n: int) -> Iterator[Ranking]:
    for start in range(0, len(asked.matrix), step := queries_at_once(n)):
        queries, began = unit_rows(asked.matrix[start : start + step]), time.monotonic()
        found = nearest(candidates.matrix, candidates.norms, queries, n)
        if start == 0:
            _announce((time.monotonic() - began) * (len(asked.matrix) / step - 1))
        yield found


def _announce(seconds: float) -> None:
    if seconds > _PATIENCE:
        log.info("this will take about %.0f min more; --approximate is far faster", seconds / 60)


def _from_an_index(asked: Searcher, candidates: Searcher, n: int) -> Iterator[Ranking]:
    """Faiss sorts the words into cells. A query scans the nearest cells by short codes, and then
    takes the true cosines of the best. It scans as many as a sample of the words shows it must."""
    try:
        import faiss
    except ImportError:
        raise missing_extra("approximate") from None
    faiss.omp_set_num_threads(usable_cores())
    size, dim = candidates.matrix.shape
    random, cells = np.random.default_rng(0), round(size**0.5 * 1.5)
    recipe = f"IVF{cells},PQ{dim}x4fs,RFlat"  # four bits for each number
    index: Any = faiss.index_factory(dim, recipe, faiss.METRIC_INNER_PRODUCT)
    scanner = faiss.extract_index_ivf(index)
    scanner.cp.niter = _CELL_ITERATIONS
    examples = random.permutation(size)[: _WORDS_IN_A_CELL * cells]
    index.train(unit_rows(candidates.matrix[examples]))
    for rows in row_slices(candidates.matrix, _MOST_HELD):
        index.add(unit_rows(candidates.matrix[rows]))

    def recall(sample: np.ndarray, best: np.ndarray) -> float:
        cosines, _ = index.search(sample, n)
        # With cosines and not rows, a tie counts as found. The first is the word itself.
        return float(np.mean(cosines[:, 1:] >= best[:, -1:] - 1e-5))

    drawn = unit_rows(asked.matrix[random.choice(np.flatnonzero(asked.norms), 2 * _SAMPLED_WORDS)])
    _, best = nearest(candidates.matrix, candidates.norms, drawn, n)
    tuning, checking = zip(np.split(drawn, 2), np.split(best, 2), strict=True)
    scanner.nprobe, index.k_factor = 12, 3.0
    while recall(*tuning) < _RECALL and scanner.nprobe < cells:
        scanner.nprobe, index.k_factor = round(scanner.nprobe * 1.1), index.k_factor * 1.03
    log.info("recall %.3f, on a sample of %s words", recall(*checking), f"{_SAMPLED_WORDS:,}")
    for start in range(0, len(asked.matrix), step := queries_at_once(n)):
        cosines, places = index.search(unit_rows(asked.matrix[start : start + step]), n)
        yield places, cosines
