"""Which words go on a map, and where. plots.py draws them."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from w2vcli.errors import SettingsError
from w2vcli.store.arrays import unit_rows
from w2vcli.store.folder import Model
from w2vcli.vectors.analysis.clusters import cluster
from w2vcli.vectors.search import Searcher

MAX_WORDS = 300
# The map of no word in particular has this many groups of this many words.
_GROUPS, _GROUP_SIZE = 8, 12
_FUNCTION_WORDS = 200  # in any language, about this many of the commonest words carry no topic
_CANDIDATES = 3000


class Point(NamedTuple):
    word: str
    x: float
    y: float
    group: int
    is_given: bool


def word_map(model: Model, rows: Sequence[int], n: int) -> list[Point]:
    """The words of `rows`, each in a group with its n neighbours; with none, some typical words."""
    given = list(dict.fromkeys(rows))
    if n < 0 or len(given) * (n + 1) > MAX_WORDS:
        raise SettingsError(f"a map holds up to {MAX_WORDS} words: name fewer, or lower -n")
    searcher = Searcher(model)
    searcher.norms()  # which checks the vectors
    groups = {row: group for group, row in enumerate(given)}
    found = searcher.neighbours_of(np.array(given), n) if given else _typical_groups(model)
    for group, members in enumerate(found):
        for row in members.tolist():
            groups.setdefault(row, group)
    places = _principal_plane(unit_rows(model.matrix[list(groups)])).tolist()
    return [
        Point(model.vocabulary.word(row), x, y, group, row in given)
        for (row, group), (x, y) in zip(groups.items(), places, strict=True)
    ]


def _typical_groups(model: Model) -> list[np.ndarray]:
    """The tightest clusters among the common words that are unlike the function words."""
    rows = np.argsort(model.vocabulary.ranks)
    if len(rows) <= _GROUPS * _GROUP_SIZE:
        return [rows]
    holds_items = model.record.get("settings", {}).get("items")
    skipped = 0 if holds_items else min(_FUNCTION_WORDS, len(rows) // 5)
    grammar = unit_rows(unit_rows(model.matrix[rows[:skipped]]).sum(axis=0, keepdims=True))[0]
    rows = rows[skipped : skipped + _CANDIDATES]
    labels = cluster(model.matrix[rows], max(_GROUPS, len(rows) // (3 * _GROUP_SIZE)), seed=1)

    def core(members: np.ndarray) -> tuple[float, np.ndarray]:
        """The members nearest to their centre, and how well they would show a topic."""
        units = unit_rows(model.matrix[members])
        nearest = np.argsort(-(units @ units.sum(axis=0)))[:_GROUP_SIZE]
        total = units[nearest].sum(axis=0)
        return float(np.linalg.norm(total) - max(0, total @ grammar) / 2), members[nearest]

    cores = [core(rows[labels == label]) for label in range(labels.max() + 1)]
    return [members for _, members in sorted(cores, key=lambda core: -core[0])[:_GROUPS]]


def _principal_plane(rows: np.ndarray) -> np.ndarray:
    left, sizes, _ = np.linalg.svd(rows - rows.mean(axis=0), full_matrices=False)
    return np.pad(left * sizes, ((0, 0), (0, 2)))[:, :2]
