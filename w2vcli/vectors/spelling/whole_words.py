"""The known words that an unseen one may misspell, or may have in its middle."""

from collections import defaultdict
from collections.abc import Iterable

from rapidfuzz.distance import OSA  # edits: a letter added, dropped or changed, or two swapped

_SHORTEST = 4  # nearly any shorter string is one edit from some word, and is inside many
_MISSPELT_WORDS = 2**16  # only this many of the most frequent words are looked for in typos


class WordIndex:
    """Two spellings one edit apart are the same once each has lost at most one letter."""

    def __init__(self, spellings: Iterable[tuple[int, str]]) -> None:
        self._rows: dict[str, int] = {}
        self._longer: dict[str, list[str]] = defaultdict(list)
        for row, spelling in spellings:
            is_first = spelling and self._rows.setdefault(spelling, row) == row
            if is_first and row < _MISSPELT_WORDS:
                for key in _shortenings(spelling):
                    self._longer[key].append(spelling)

    def same(self, spelling: str) -> list[int]:
        return [self._rows[spelling]] if spelling in self._rows else []

    def one_edit_away(self, spelling: str) -> list[int]:
        keys = _shortenings(spelling) if len(spelling) >= _SHORTEST else []
        met = {other for key in keys for other in self._longer.get(key, ())}
        return [self._rows[other] for other in met if OSA.distance(spelling, other) == 1]

    def inside(self, spelling: str) -> list[tuple[int, int]]:
        """The row and length of each word that has letters on both sides: down in unputdownable."""
        end = len(spelling)
        parts = {spelling[a:b] for a in range(1, end) for b in range(a + _SHORTEST, end)}
        return [(self._rows[part], len(part)) for part in parts if part in self._rows]


def _shortenings(word: str) -> list[str]:
    return [word[:at] + word[at + 1 :] for at in range(len(word) + 1)]
