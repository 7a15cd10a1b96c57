"""Which words mean something else in a second model, and how alike the two are in all."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from w2vcli.errors import UnknownWordError
from w2vcli.store.arrays import unit_rows
from w2vcli.store.folder import Model
from w2vcli.vectors.analysis.alignment import rotation, shared_rows
from w2vcli.vectors.search import Searcher

NEIGHBOURS = 10
COMMON_WORDS = 1000
STANDS_OUT = 2.0  # a change that two halves of one text do not reach
_SAMPLED_WORDS = 500  # for each overlap
_FEWEST_PEERS, _BAND_GROWTH = 50, 1.3
_NEGLIGIBLE = 0.1  # a distance that means little, however small the usual one is
_ROWS_AT_ONCE = 2**14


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
