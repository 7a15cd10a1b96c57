"""The vocabulary and its file: `word count` on each line, where line i is row i."""

import re
from collections.abc import Iterable
from functools import cached_property
from pathlib import Path

import numpy as np

from w2vcli.errors import W2VError
from w2vcli.system.text import count_lines, read_lines

Selection = slice | np.ndarray  # some rows. A slice starts at 0, and needs no copy of the matrix
ALL_ROWS = slice(None)
_PAGE_BYTES = 2**14
_SCANS = 30  # after so many searches, an index of the words is cheaper than scanning for each


class Vocabulary:
    """Kept as the bytes of its file, so that one query never builds a million strings.

    Even finding every line would slow it, so the lines are only counted, for each page of bytes.
    """

    def __init__(self, text: bytes) -> None:
        self.text = text
        pages = (text[start : start + _PAGE_BYTES] for start in range(0, len(text), _PAGE_BYTES))
        self._lines_before_page = np.cumsum([0, *map(count_lines, pages)])
        self._searches = 0

    @classmethod
    def of(cls, words: Iterable[str], counts: Iterable[int]) -> Vocabulary:
        return cls("".join(f"{w} {n}\n" for w, n in zip(words, counts, strict=True)).encode())

    def __len__(self) -> int:
        return int(self._lines_before_page[-1])

    def __contains__(self, word: object) -> bool:
        return isinstance(word, str) and self.row(word) is not None

    def word(self, row: int) -> str:
        end = self._line_end(row)
        line = self.text[self.text.rfind(b"\n", 0, end) + 1 : end]
        return line.rpartition(b" ")[0].decode(errors="replace")

    def _line_end(self, row: int) -> int:
        page = self._lines_before_page.searchsorted(row, "right") - 1
        start, place = page * _PAGE_BYTES, row - self._lines_before_page[page]
        return start + _line_ends(self.text[start : start + _PAGE_BYTES])[place]

    def row(self, word: str) -> int | None:
        self._searches += 1
        if self._searches > _SCANS or " " in word:
            return self._rows.get(word)
        line = word.encode(errors="replace") + b" "
        at = 0 if self.text.startswith(line) else self.text.find(b"\n" + line) + 1 or None
        if at is None:
            return None
        row = count_lines(self.text[:at])
        return row if self.word(row) == word else self._rows.get(word)

    def words_at(self, rows: np.ndarray) -> list[str]:
        are_few = len(rows) < len(self) / 200 and self._searches <= _SCANS
        word = self.word if are_few else self.words.__getitem__
        return list(map(word, rows.tolist()))

    @cached_property
    def words(self) -> list[str]:
        lines = self.text.decode(errors="replace").split("\n")[:-1]
        return [line.rpartition(" ")[0] for line in lines]

    @cached_property
    def counts(self) -> np.ndarray:
        """The number that ends each line, or -1 where none does. All lines are read at once."""
        text = np.frombuffer(self.text, np.uint8)
        ends = _line_ends(self.text)
        counts, at = np.zeros(len(self), np.int64), ends - 1
        for place in range(18):  # from the last digit to the first
            digits = text[at] - np.uint8(ord("0"))
            if not (is_digit := digits < 10).any():
                break
            counts += digits * is_digit * np.int64(10**place)
            at -= is_digit
        return np.where((text[at] == ord(" ")) & (at < ends - 1), counts, -1)

    @cached_property
    def ranks(self) -> np.ndarray:
        """0 for the commonest word. Where counts are equal or unknown, the earlier word leads."""
        ranks = np.empty(len(self), np.int64)
        ranks[np.argsort(-self.counts, kind="stable")] = np.arange(len(self))
        return ranks

    @cached_property
    def _rows(self) -> dict[str, int]:
        return {word: row for row, word in enumerate(self.words)}

    def commonest(self, limit: int | None) -> Selection:
        """The rows of the `limit` most frequent words. After --vocab, those may lie anywhere."""
        if limit is None or limit >= len(self):
            return ALL_ROWS
        is_sorted = np.all(self.counts[:-1] >= self.counts[1:])
        return slice(limit) if is_sorted else np.argsort(self.ranks)[:limit]

    def take(self, rows: Selection) -> Vocabulary:
        if isinstance(rows, np.ndarray):
            return Vocabulary.of(self.words_at(rows), self.counts[rows].tolist())
        return Vocabulary(self.text[: self._line_end(rows.stop - 1) + 1]) if rows.stop else self


def _line_ends(text: bytes) -> np.ndarray:
    return np.flatnonzero(np.frombuffer(text, np.uint8) == ord("\n"))


def read_word_list(path: Path) -> list[str]:
    """A file's words in order: one on each line, with or without a count, or a table's column."""
    from w2vcli.tables.delimited import NO_SEPARATOR
    from w2vcli.tables.layout import Layout, find_separator, split_rows

    lines = [line.strip(" \t") for line in read_lines(path)]
    if all(re.fullmatch(r"[^ \t]+[ \t]+\d+|", line) for line in lines):
        words = [re.split("[ \t]", line)[0] for line in lines]
    elif (separator := find_separator(lines, least_share=0.5)) in ("\t", ",", ";"):
        table = Layout(split_rows(lines, separator), separator).with_evident_header()
        columns = [n for n in table.filled if n not in table.numeric] or table.filled
        if len(columns) != 1:
            raise W2VError(f"{path} has several columns: keep only that of the words")
        words = [row.cell(columns[0]) for row in table.records]
    else:
        words = [row.cells[0] for row in split_rows(lines, NO_SEPARATOR)]
    words = words[words[:1] == ["</s>"] :]  # word2vec.c's end of a line
    if not any(words):
        raise W2VError(f"{path} lists no words")
    return list(dict.fromkeys(filter(None, words)))
