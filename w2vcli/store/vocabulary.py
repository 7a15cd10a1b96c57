"""The vocabulary and its file: `word count` on each line, where line i is row i."""

import bisect
from collections.abc import Iterable
from functools import cached_property
from pathlib import Path

import numpy as np

from w2vcli.errors import W2VError
from w2vcli.system.text import count_lines, read_lines

_PAGE_BYTES = 2**14


class Vocabulary:
    """Kept as the bytes of its file, so that one query never builds a million strings.

    Even finding every line would slow it. So the lines are only counted, a page of text at a time,
    and those of a page are found when one is wanted.
    """

    def __init__(self, text: bytes) -> None:
        self.text = text
        self._searches = 0
        self._page_starts, self._page_rows = [0], [0]  # and at the end, the totals
        while (start := self._page_starts[-1]) < len(text):
            end = text.find(b"\n", start + _PAGE_BYTES) + 1 or len(text)
            self._page_starts.append(end)
            self._page_rows.append(self._page_rows[-1] + count_lines(text[start:end]))
        self._page_line_ends: dict[int, np.ndarray] = {}

    @classmethod
    def of(cls, words: Iterable[str], counts: Iterable[int]) -> Vocabulary:
        return cls("".join(f"{w} {n}\n" for w, n in zip(words, counts, strict=True)).encode())

    def __len__(self) -> int:
        return self._page_rows[-1]

    def __contains__(self, word: object) -> bool:
        return isinstance(word, str) and self.row(word) is not None

    def word(self, row: int) -> str:
        end = self._line_end(row)
        line = self.text[self.text.rfind(b"\n", 0, end) + 1 : end]
        return line.rpartition(b" ")[0].decode(errors="replace")

    def _line_end(self, row: int) -> int:
        page = bisect.bisect(self._page_rows, row) - 1
        if page not in self._page_line_ends:
            start, stop = self._page_starts[page : page + 2]
            self._page_line_ends[page] = start + _line_ends(self.text[start:stop])
        return int(self._page_line_ends[page][row - self._page_rows[page]])

    def row(self, word: str) -> int | None:
        self._searches += 1
        if self._searches > 30 or " " in word:  # by now an index is cheaper than scanning
            return self._rows.get(word)
        line = word.encode(errors="replace") + b" "
        at = 0 if self.text.startswith(line) else self.text.find(b"\n" + line) + 1 or None
        if at is None:
            return None
        page = bisect.bisect(self._page_starts, at) - 1
        row = self._page_rows[page] + self.text.count(b"\n", self._page_starts[page], at)
        return row if self.word(row) == word else self._rows.get(word)

    def words_at(self, rows: np.ndarray) -> list[str]:
        word = self.word if len(rows) < len(self) / 100 else self.words.__getitem__
        return list(map(word, rows.tolist()))

    @cached_property
    def words(self) -> list[str]:
        lines = self.text.decode(errors="replace").split("\n")[:-1]
        return [line.rpartition(" ")[0] for line in lines]

    @cached_property
    def counts(self) -> np.ndarray:
        """The number that ends each line, or -1 where none does. All lines are read at once."""
        text = np.frombuffer(self.text, np.uint8)
        counts = np.full(len(self), -1, np.int64)
        rows, at = np.arange(len(self)), _line_ends(self.text) - 1
        numbers = np.zeros(len(self), np.int64)
        for place in range(18):  # from the last digit to the first
            digits = text.take(at) - np.uint8(ord("0"))
            if not (is_digit := digits < 10).all():
                ended = np.flatnonzero((text.take(at) == ord(" ")) & (place > 0))
                counts[rows[ended]] = numbers[ended]
                going = np.flatnonzero(is_digit)
                rows, at, numbers, digits = (a[going] for a in (rows, at, numbers, digits))
            numbers += digits * np.int64(10**place)
            at -= 1
        return counts

    @cached_property
    def ranks(self) -> np.ndarray:
        """0 for the commonest word. Where counts are equal or unknown, the earlier word leads."""
        ranks = np.empty(len(self), np.int64)
        ranks[np.argsort(-self.counts, kind="stable")] = np.arange(len(self))
        return ranks

    @cached_property
    def _rows(self) -> dict[str, int]:
        return {word: row for row, word in enumerate(self.words)}

    def head(self, size: int) -> Vocabulary:
        if size >= len(self):
            return self
        return Vocabulary(self.text[: self._line_end(size - 1) + 1])


def _line_ends(text: bytes) -> np.ndarray:
    return np.flatnonzero(np.frombuffer(text, np.uint8) == ord("\n"))


def read_word_list(path: Path) -> list[str]:
    """The words of a vocabulary file: ours, word2vec.c's, or a plain list with no counts."""
    lines: dict[str, int] = {}
    for number, line in enumerate(read_lines(path), 1):
        word, *rest = [part.decode() for part in line.encode().split()] or [""]
        if len(rest) > 1 or (rest and not rest[0].isdigit()):
            raise W2VError(f"{path}, line {number:,}: expected `word count`, not {line[:60]!r}")
        if word in lines:
            raise W2VError(f"{path}, line {number:,}: {word!r} is on line {lines[word]:,} too")
        if word and not (number == 1 and word == "</s>"):
            lines[word] = number
    if not lines:
        raise W2VError(f"the vocabulary {path} is empty")
    return list(lines)
