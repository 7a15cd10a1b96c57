"""Which words mean something else in a second model, and how alike the two are in all.

Training fixes only the angles between vectors, so two models differ by a rotation at least.
Orthogonal Procrustes finds it.
"""

import logging
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from w2vcli.errors import UnknownWordError, W2VError
from w2vcli.store.arrays import checked_norms, nearest_rotation, row_norms, unit_rows
from w2vcli.store.folder import Model
from w2vcli.system.threads import single_threaded_blas
from w2vcli.vectors.lookup import Lookup
from w2vcli.vectors.search import Searcher, nearest_words

NEIGHBOURS = 10
COMMON_WORDS = 1000
STANDS_OUT = 4.0  # standard deviations, which two halves of one text seldom reach
_MAD_TO_DEVIATION = 1.4826
_SAMPLED_WORDS = 500  # for each overlap
_FEWEST_PEERS, _BAND_GROWTH = 50, 1.3
_NEGLIGIBLE = 0.1  # a distance that means little, however small the usual one is
_ROUNDING, _LEAST_SPREAD = 1e-4, 0.05  # so that a model does not differ from itself
_ROWS_AT_ONCE = 2**14
_MOST_ANCHORS = 10_000
_STEADY_SHARE = 0.9  # of the anchors, which decide the second fit

log = logging.getLogger(__name__)


class Change(NamedTuple):
    word: str
    change: float  # 0 is usual for a word so common
    distance: float  # 1 - the cosine of its two vectors, once the models are aligned
    first: list[str]  # its neighbours in each model
    second: list[str]
    stands_out: bool | None  # whether chance cannot explain it. None without resampled runs


class Comparison(NamedTuple):
    words: list[Change]  # the most changed first
    shared: int  # words that both models have
    standing_out: int | None  # how many of those do
    overlap: float  # the share of a word's neighbours that are the same in both models
    common_overlap: float  # the same, for the commonest words alone


def compare(first: Model, second: Model, asked: Sequence[str], n: int) -> Comparison:
    """The `asked` words, or else the n most changed."""
    asked_rows = [shared_row(first, second, word) for word in asked]
    rows, partners = shared_rows(first, second)
    distances = _distances(first.matrix, rows, second.matrix, partners)
    if has_verdict := first.resampled is not None and second.resampled is not None:
        changes = _beyond_chance(first, rows, second, partners)
    else:
        usual = _usual(distances)
        changes = (distances - usual) / (usual + _NEGLIGIBLE)
    listed = np.argsort(-changes, kind="stable")
    listed = listed[np.isin(rows[listed], asked_rows)] if asked else listed[:n]

    groups = listed, _sample(len(rows)), _sample(min(len(rows), COMMON_WORDS))
    places = np.unique(np.concatenate(groups))
    in_first = nearest_words(first, rows[places], NEIGHBOURS)
    in_second = nearest_words(second, partners[places], NEIGHBOURS)
    neighbours = {place: (a, b) for place, a, b in zip(places, in_first, in_second, strict=True)}
    verdicts = (changes >= STANDS_OUT).tolist() if has_verdict else [None] * len(rows)
    words = [
        Change(word, float(changes[p]), float(distances[p]), *neighbours[p], verdicts[p])
        for p, word in zip(listed, first.vocabulary.words_at(rows[listed]), strict=True)
    ]
    overlap, common = (np.mean([_overlap(*neighbours[p]) for p in group]) for group in groups[1:])
    standing_out = verdicts.count(True) if has_verdict else None
    return Comparison(words, len(rows), standing_out, float(overlap), float(common))


def shared_row(first: Model, second: Model, typed: str) -> int:
    """The first model's row of a word that both have, or an error that names the one lacking it."""
    ours, theirs = Lookup(first), Lookup(second)
    for word in filter(None, (ours.stored(typed), theirs.stored(typed))):
        if ours.stored(word) == word == theirs.stored(word):
            return ours.row(word)
    name, lacking = ("the second model", theirs) if typed in ours else ("the first model", ours)
    message = f"{typed!r} is not in {lacking.name or name}"
    raise UnknownWordError(message, lambda: lacking.suggestions(typed))


def _distances(
    first: np.ndarray, rows: np.ndarray, second: np.ndarray, partners: np.ndarray
) -> np.ndarray:
    """1 - the cosine of each row and its partner, once the matrices are aligned."""
    if first.shape[1] > second.shape[1]:  # the narrower fits inside the wider
        return _distances(second, partners, first, rows)
    turn = _rotation(first, rows, second, partners)
    parts = (slice(start, start + _ROWS_AT_ONCE) for start in range(0, len(rows), _ROWS_AT_ONCE))
    cosines = [
        np.vecdot(unit_rows(first[rows[p]]) @ turn, unit_rows(second[partners[p]])) for p in parts
    ]
    return np.maximum(0, 1 - np.concatenate(cosines))


def _beyond_chance(
    first: Model, rows: np.ndarray, second: Model, partners: np.ndarray
) -> np.ndarray:
    """How far each word's mean moved, against its spread among the runs of each model.

    Most words keep their meaning, so the median and spread of that ratio show what chance does.
    """
    (a, a_variance), (b, b_variance) = _mean_of_runs(first, rows), _mean_of_runs(second, partners)
    places = np.arange(len(rows))
    distances = _distances(a, places, b, places)
    lengths = row_norms(a), row_norms(b)
    squares = (lengths[0] - lengths[1]) ** 2 + 2 * lengths[0] * lengths[1] * distances
    ratios = np.log((squares + _ROUNDING) / (a_variance + b_variance + _ROUNDING))
    ratios -= _usual(ratios)
    return ratios / max(_LEAST_SPREAD, _MAD_TO_DEVIATION * float(np.median(np.abs(ratios))))


def _mean_of_runs(model: Model, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The mean of the aligned runs' unit vectors, and their variance about it."""
    assert model.resampled is not None
    mean = np.zeros((len(rows), model.matrix.shape[1]), np.float32)
    for run in model.resampled:
        checked_norms(run, model.vocabulary.word)
        mean += unit_rows(run[rows]) @ _rotation(run, rows, model.matrix, rows)
    mean /= len(model.resampled)
    return mean, np.maximum(0, 1 - np.vecdot(mean, mean))


def _usual(distances: np.ndarray) -> np.ndarray:
    """For each word, commonest first, the median distance of the words about as common.

    The rarer a word, the further it moves by chance. Most words keep their meaning, so the median
    measures that chance.
    """
    places, edges, edge = np.arange(len(distances)), [], _FEWEST_PEERS
    while edge + _FEWEST_PEERS <= len(places):
        edges.append(edge)
        edge = max(edge + _FEWEST_PEERS, round(edge * _BAND_GROWTH))
    bands = np.split(places, edges)
    medians = [np.median(distances[band]) for band in bands]
    return np.interp(places, [band.mean() for band in bands], medians)


def _sample(size: int) -> np.ndarray:
    """Places spread evenly over the first `size`."""
    return np.linspace(0, size - 1, min(size, _SAMPLED_WORDS)).round().astype(int)


def _overlap(first: list[str], second: list[str]) -> float:
    return len({*first} & {*second}) / min(len(first), len(second))


def aligned(model: Model, target: Model) -> Model:
    """The model, rotated to lie as close as it can to the target. Its own cosines do not change."""
    dim, target_dim = model.matrix.shape[1], target.matrix.shape[1]
    if dim > target_dim:
        raise W2VError(
            f"vectors of {dim} dimensions cannot be turned into {target_dim} without loss: "
            "align the other model to this one"
        )
    rows, target_rows = shared_rows(model, target)
    return replace(
        model, matrix=model.matrix @ _rotation(model.matrix, rows, target.matrix, target_rows)
    )


def shared_rows(first: Model, second: Model) -> tuple[np.ndarray, np.ndarray]:
    """The rows in each model of the words that both have, commonest first.

    A word is as rare as it is where it is rarer. A vector of zeros counts as none.
    """
    places = {word: row for row, word in enumerate(second.vocabulary.words)}
    partners = np.array([places.get(word, -1) for word in first.vocabulary.words])
    usable, usable_partners = (Searcher(model).norms > 0 for model in (first, second))
    rows = np.flatnonzero((partners >= 0) & usable & usable_partners[partners])
    dim = min(first.matrix.shape[1], second.matrix.shape[1])
    if len(rows) < 2:
        raise W2VError(
            f"the two models share {len(rows)} of their words, too few to align them: "
            f"one begins with {first.vocabulary.word(0)!r}, "
            f"and the other with {second.vocabulary.word(0)!r}"
        )
    if len(rows) < dim:
        log.warning(
            "the models share only %s words, fewer than their %s dimensions: "
            "the alignment fits those too well, and any others badly",
            *(len(rows), dim),
        )
    rank = np.maximum(first.vocabulary.ranks[rows], second.vocabulary.ranks[partners[rows]])
    rows = rows[np.argsort(rank, kind="stable")]
    return rows, partners[rows]


@single_threaded_blas()  # its products are too small to share
def _rotation(
    matrix: np.ndarray, rows: np.ndarray, target: np.ndarray, target_rows: np.ndarray
) -> np.ndarray:
    """The matrix that turns these `rows` towards the target's.

    The commonest words are the anchors, as their vectors are the surest. A second fit leaves out
    those that moved most, so that a word which changed does not drag the others with it.
    """
    moved = unit_rows(matrix[rows[:_MOST_ANCHORS]]).astype(np.float64)
    fixed = unit_rows(target[target_rows[:_MOST_ANCHORS]]).astype(np.float64)
    cosines = np.vecdot(moved @ nearest_rotation(moved.T @ fixed), fixed)
    kept = max(round(_STEADY_SHARE * len(moved)), 2 * moved.shape[1])  # too few would fit anything
    steady = np.argsort(-cosines)[:kept]
    return nearest_rotation(moved[steady].T @ fixed[steady]).astype(np.float32)
