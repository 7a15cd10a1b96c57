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
from w2vcli.store.arrays import unit_rows
from w2vcli.store.folder import Model
from w2vcli.vectors.search import Searcher

NEIGHBOURS = 10
COMMON_WORDS = 1000
STANDS_OUT = 2.0  # a change that two halves of one text do not reach
_SAMPLED_WORDS = 500  # for each overlap
_FEWEST_PEERS, _BAND_GROWTH = 50, 1.3
_NEGLIGIBLE = 0.1  # a distance that means little, however small the usual one is
_ROWS_AT_ONCE = 2**14
_MOST_ANCHORS = 10_000
_STEADY_SHARE = 0.9  # of the anchors, which decide the second fit

log = logging.getLogger(__name__)


class Change(NamedTuple):
    word: str
    change: float  # how far the distance exceeds what is usual for a word so common
    distance: float  # 1 - the cosine of its two vectors, once the models are aligned
    first: list[str]  # its neighbours in each model
    second: list[str]


class Comparison(NamedTuple):
    words: list[Change]  # the most changed first
    shared: int  # words that both models have
    standing_out: int  # how many of those changed more than chance explains
    overlap: float  # the share of a word's neighbours that are the same in both models
    common_overlap: float  # the same, for the commonest words alone


def compare(first: Model, second: Model, asked: Sequence[int] = (), n: int = 20) -> Comparison:
    """The n most changed words, or else those in the `asked` rows of the first model."""
    rows, partners = shared_rows(first, second)
    for word in first.vocabulary.words_at(np.setdiff1d(np.array(asked, int), rows)):
        raise UnknownWordError(f"{word!r} has a vector in only one of the models")
    distances = _distances(first, rows, second, partners)
    usual = _usual_distances(distances)
    changes = (distances - usual) / (usual + _NEGLIGIBLE)
    listed = np.argsort(-changes, kind="stable")
    listed = listed[np.isin(rows[listed], asked)] if asked else listed[:n]

    groups = listed, _sample(len(rows)), _sample(min(len(rows), COMMON_WORDS))
    places = np.unique(np.concatenate(groups))
    sides = _neighbours(first, rows[places]), _neighbours(second, partners[places])
    neighbours = {place: (a, b) for place, a, b in zip(places, *sides, strict=True)}
    words = [
        Change(
            first.vocabulary.word(rows[p]), float(changes[p]), float(distances[p]), *neighbours[p]
        )
        for p in listed
    ]
    overlap, common = (np.mean([_overlap(*neighbours[p]) for p in group]) for group in groups[1:])
    standing_out = int(np.count_nonzero(changes >= STANDS_OUT))
    return Comparison(words, len(rows), standing_out, float(overlap), float(common))


def _distances(first: Model, rows: np.ndarray, second: Model, partners: np.ndarray) -> np.ndarray:
    if first.matrix.shape[1] > second.matrix.shape[1]:  # the narrower fits inside the wider
        return _distances(second, partners, first, rows)
    turn = rotation(first, rows, second, partners)
    parts = (slice(start, start + _ROWS_AT_ONCE) for start in range(0, len(rows), _ROWS_AT_ONCE))
    cosines = [
        np.vecdot(unit_rows(first.matrix[rows[p]]) @ turn, unit_rows(second.matrix[partners[p]]))
        for p in parts
    ]
    return np.maximum(0, 1 - np.concatenate(cosines))


def _usual_distances(distances: np.ndarray) -> np.ndarray:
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


def _neighbours(model: Model, rows: np.ndarray) -> list[list[str]]:
    found = Searcher(model).neighbours_of(rows, NEIGHBOURS)
    return list(map(model.vocabulary.words_at, found))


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
    return replace(model, matrix=model.matrix @ rotation(model, rows, target, target_rows))


def shared_rows(first: Model, second: Model) -> tuple[np.ndarray, np.ndarray]:
    """The rows in each model of the words that both have, commonest first.

    A word is as rare as it is where it is rarer. A vector of zeros counts as none.
    """
    places = {word: row for row, word in enumerate(second.vocabulary.words)}
    partners = np.array([places.get(word, -1) for word in first.vocabulary.words])
    usable, usable_partners = (Searcher(model).norms() > 0 for model in (first, second))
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


def rotation(model: Model, rows: np.ndarray, target: Model, target_rows: np.ndarray) -> np.ndarray:
    """The matrix that turns the model's `rows` towards the target's.

    The commonest words are the anchors, as their vectors are the surest. A second fit leaves out
    those that moved most, so that a word which changed does not drag the others with it.
    """
    moved = unit_rows(model.matrix[rows[:_MOST_ANCHORS]]).astype(np.float64)
    fixed = unit_rows(target.matrix[target_rows[:_MOST_ANCHORS]]).astype(np.float64)
    cosines = np.vecdot(moved @ _procrustes(moved, fixed), fixed)
    kept = max(round(_STEADY_SHARE * len(moved)), 2 * moved.shape[1])  # too few would fit anything
    steady = np.argsort(-cosines)[:kept]
    return _procrustes(moved[steady], fixed[steady]).astype(np.float32)


def _procrustes(moved: np.ndarray, fixed: np.ndarray) -> np.ndarray:
    """The R with orthonormal rows that brings `moved @ R` nearest to `fixed`."""
    left, _, right = np.linalg.svd(moved.T @ fixed, full_matrices=False)
    return left @ right
