"""Reading evaluation files (analogies, and word pairs with people's scores) and lists of pairs.

Published files have more columns than they need: row numbers, parts of speech, each rater's score.
The header says which to use, and where there is none, the cells do.
"""

import itertools
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from w2vcli.errors import W2VError
from w2vcli.system.reading import opened
from w2vcli.system.text import read_lines
from w2vcli.tables.layout import SAMPLED_LINES, Layout, Row, find_separator, number, split_rows

MAX_LINES = 1_000_000
_TAG = re.compile(r"\w|[A-Z_]+|noun|verb|adj(ective)?|adv(erb)?")  # such as a part of speech
_WORD_NAME = re.compile(r"(word|w|term|token|item|concept|lemma)[ _.-]?[1-4a-d]", re.IGNORECASE)
_OTHER_HEADERS = (["a", "b", "c", "d"], ["source", "target"], ["first", "second"])
# What a column of scores is called, from the surest names down, and what it is never called.
_SCORE_NAMES = ("mean|average|avg|gold", r"score|rating|simlex|similarity|relatedness|\bsim\b")
_OTHER_NAME = re.compile(r"\bsd\b|std|dev|varia|^(id|index|count|n|no|)$|_id$|(^|\D)\d\d?$")


@dataclass(frozen=True)
class Analogies:
    """Each question is (section, a, b, c, d): a is to b as c is to d."""

    path: Path
    questions: list[list[str]]


@dataclass(frozen=True)
class Pairs:
    path: Path
    pairs: list[tuple[str, str, float]]


def read_questions(path: Path) -> Analogies | Pairs:
    """Four words in a row make an analogy, and two words and a number a pair."""
    lines = list(itertools.islice(_lines(path), MAX_LINES + 1))
    if len(lines) > MAX_LINES:
        raise W2VError(f"{path} has over {MAX_LINES:,} lines: is it an evaluation file?")
    separator = _separator(lines, least_cells=3)
    section, sections, rows = "", {}, []
    for row in _rows(lines, separator):
        first, *others = row.filled
        is_pair = len(others) == 2 and number(others[1]) is not None  # as is `#otter #heron 7`
        if first[0] not in "#:" or (is_pair and re.fullmatch(r".\S+", first)):
            sections[row.line] = section
            rows.append(row)
        elif first[0] == ":":
            section = " ".join(row.filled)[1:].strip()
    if all(len(row.filled) <= 3 for row in rows[1:]) and not (rows and rows[0].cells[0] == ""):
        rows = [Row(row.line, row.filled) for row in rows]  # empty cells only line the others up
    layout = _layout(rows, separator)
    if not layout.records:
        raise W2VError(f"{path} holds no analogies or word pairs")
    if _holds_analogies(layout):
        return Analogies(path, list(_analogies(path, layout, sections)))
    return Pairs(path, list(_pairs(path, layout)))


class PairReader:
    """Pairs of words from lines that come a few at a time. The first lines set the layout."""

    def __init__(self) -> None:
        self._separator = ""
        self._columns: list[int] | None = None  # of the words, if there are others

    def read(self, lines: Sequence[str], first_line: int) -> list[tuple[int, list[str]]]:
        """Each row's line and its words, of which a faulty row has more or fewer than two."""
        separator = self._separator or _separator(lines, least_cells=2)
        rows: Sequence[Row] = _rows(lines, separator, first_line)
        rows = [row for row in rows if row.filled[0][:2] not in ("#", "# ")]
        if not self._separator and any(len(row.filled) > 1 for row in rows):
            self._separator, layout = separator, _layout(rows, separator)
            rows = layout.records if layout.header else rows
            if len(layout.filled) > 2 and (layout.header or layout.numeric or separator != " "):
                self._columns = _pair_columns(layout)
        return [(row.line, self._words(row)) for row in rows]

    def _words(self, row: Row) -> list[str]:
        if self._columns:
            return list(filter(None, map(row.cell, self._columns)))
        # With no other columns, a third word may be part of a phrase, and is never dropped.
        return cells if len(cells := row.filled) > 1 else cells[0].split()


def _lines(path: Path) -> Iterable[str]:
    if path.suffix.lower() != ".xlsx":
        return read_lines(path)
    from w2vcli.tables.workbooks import sheets

    with opened(path) as file:
        return next((b"".join(text).decode().split("\r\n") for _, text in sheets(path, file)), [])


def _separator(lines: Sequence[str], least_cells: int) -> str:
    rows = (line for line in lines if line.strip() and not line.startswith(("#", ":")))
    with_points = (re.sub(r"(\s\d+),(\d+)(?!\S)", r"\1.\2", line) for line in rows)
    sample = list(itertools.islice(with_points, SAMPLED_LINES))
    return find_separator(sample, 1 / 3, least_cells) or " "


def _rows(lines: Sequence[str], separator: str, first_line: int = 1) -> list[Row]:
    """A pair that was typed may have spaces where the rest of its file has tabs."""
    rows = split_rows(lines, separator, first_line)
    for at, (line, cells) in enumerate(rows):
        if len(cells) == 1 and number(cells[0].rpartition(" ")[2]) is not None:
            cells = cells[0].split()
        rows[at] = Row(line, [cell.replace("\n", " ") for cell in cells])
    return rows


def _layout(rows: Sequence[Row], separator: str) -> Layout:
    layout = Layout(rows, separator)
    for named in layout.headers(lambda row: bool(_named_columns(row.cells))):
        column = _named_columns(named.names)[0]
        alike = re.compile(re.escape(name := named.names[column])[:-1] + r"\d+", re.IGNORECASE)
        others = (cell for cell in named.column(column) if cell != name)
        if not any(map(alike.fullmatch, others)):  # items may really be called item1 and item2
            return named
    return layout.with_evident_header().without_title()


def _named_columns(names: list[str]) -> list[int]:
    """Those called `word1`, `Word 2` and the like, in the order of their names."""
    if [name.lower() for name in names if name] in _OTHER_HEADERS:
        return [n for n, name in enumerate(names) if name]
    columns = [n for n, name in enumerate(names) if _WORD_NAME.fullmatch(name)]
    return sorted(columns, key=lambda n: names[n][-1].lower()) if len(columns) > 1 else []


def _text_columns(layout: Layout) -> list[int]:
    return [n for n in layout.filled if n not in layout.numeric]


def _pair_columns(layout: Layout) -> list[int]:
    """The two columns of words. Ids may be numbers, and then they come first."""
    text = _text_columns(layout)
    untagged = [n for n in text if not all(map(_TAG.fullmatch, layout.column(n)))]
    choices = (_named_columns(layout.names), untagged, text, layout.filled, [0, 1])
    return next(columns[:2] for columns in choices if len(columns) > 1)


def _holds_analogies(layout: Layout) -> bool:
    if named := _named_columns(layout.names):
        return len(named) > 2 and len(layout.filled) > 3
    if any(map(layout.has_fractions, layout.numeric)):
        return False
    text = _text_columns(layout)
    return len(text) > 3 or (len(layout.filled) == 4 and len(text) < 2)  # or four ids


def _analogies(path: Path, layout: Layout, sections: dict[int, str]) -> Iterator[list[str]]:
    named, text = _named_columns(layout.names), _text_columns(layout)
    # A column beyond the four names the kind of question, and so has fewer values than they do.
    others = [n for n in (text if len(text) > 3 else layout.filled) if n not in named]
    others.sort(key=lambda n: -len({row.cell(n) for row in layout.records}))
    words, kinds = named + sorted(others[: 4 - len(named)]), others[4 - len(named) :]
    for row in layout.records:
        question = [row.cell(n) for n in words]
        beyond = [] if layout.header else row.cells[layout.filled[-1] + 1 :]
        if (found := sum(map(bool, question + beyond))) != 4 or not all(question):
            raise W2VError(f"{path}, line {row.line:,}: an analogy is four words, not {found}")
        yield [row.cell(kinds[0]) if kinds else sections[row.line], *question]


def _pairs(path: Path, layout: Layout) -> Iterator[tuple[str, str, float]]:
    words = _pair_columns(layout)
    if (column := _score_column(layout, words)) is None:
        raise W2VError(
            f"{path} has numbers in several columns: "
            "call the one to use `score` in a header row, or delete the others"
        )
    for row in layout.records:
        if layout.header and row.cells == layout.header.cells:  # of files that were joined
            continue
        first, second, score = row.cell(words[0]), row.cell(words[1]), number(row.cell(column))
        if not first or not second or score is None:
            raise W2VError(
                f"{path}, line {row.line:,}: expected `word word score`, or an analogy's four "
                f"words, but found {' '.join(row.filled)[:60]!r}"
            )
        yield first, second, score


def _score_column(layout: Layout, words: list[int]) -> int | None:
    numeric = [n for n in layout.numeric if n not in words] or [max(words) + 1]
    likely = [n for n in numeric if n > max(words)] or numeric  # not row numbers, which come first
    names = Row(0, [name.lower() for name in layout.names])
    if any(number(name) is None for name in names.filled):
        possible = [n for n in likely + numeric if not _OTHER_NAME.search(names.cell(n))]
        for pattern, column in itertools.product(_SCORE_NAMES, possible):
            if re.search(pattern, names.cell(column)):
                return column
        left = [n for n in likely if n in possible] or likely
        return left[0] if len(left) == 1 else None
    # The mean comes first. Whole numbers before fractions may be a rater's, or may be the score.
    is_clear = layout.has_fractions(likely[0]) or not any(map(layout.has_fractions, likely))
    return likely[0] if is_clear else None
