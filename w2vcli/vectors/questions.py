"""Reading evaluation files: analogies, and word pairs with people's similarity scores.

Published files have more columns than they need: row numbers, parts of speech, each rater's score.
The header says which to use, and where there is none, the cells do.
"""

import itertools
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from w2vcli.errors import W2VError
from w2vcli.system.text import read_lines
from w2vcli.vectors.sheets import Layout, Row, find_separator, is_title, number, split_rows

MAX_LINES = 1_000_000
# What a column of scores is called, from the surest names down, and what it is never called.
_SCORE_TITLES = ("mean|average|avg|gold", r"score|rating|simlex|similarity|relatedness|\bsim\b")
_OTHER_TITLE = re.compile(r"\bsd\b|std|dev|varia|^(id|index|count|n|no|)$|_id$|(^|\D)\d\d?$")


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
    rows, sections = _read_rows(path)
    layout = Layout(rows)
    rows = layout.below_titles(rows)
    if not rows:
        raise W2VError(f"{path} holds no analogies or word pairs")
    if _holds_analogies(layout):
        return Analogies(path, list(_analogies(path, rows, layout, sections)))
    return Pairs(path, list(_pairs(path, rows, layout)))


def _read_rows(path: Path) -> tuple[Sequence[Row], dict[int, str]]:
    """The rows that are no comment, and the section that each line is in."""
    lines = list(itertools.islice(read_lines(path), MAX_LINES + 1))
    if len(lines) > MAX_LINES:
        raise W2VError(f"{path} has over {MAX_LINES:,} lines: is it an evaluation file?")
    section, sections, rows = "", {}, []
    for row in split_rows(lines, find_separator(lines, 3)):
        first, *others = row.filled
        is_pair = len(others) == 2 and number(others[1]) is not None  # as is `#otter #heron 7`
        if first[0] not in "#:" or (is_pair and re.fullmatch(r".\S+", first)):
            sections[row.line] = section
            rows.append(row)
        elif first[0] == ":":
            section = " ".join(row.filled)[1:].strip()
    if not rows:
        raise W2VError(f"{path} holds no analogies or word pairs")
    if all(len(row.filled) <= 3 for row in rows):  # empty cells only line the others up
        rows = [Row(row.line, row.filled) for row in rows]
    return rows, sections


def _holds_analogies(layout: Layout) -> bool:
    if layout.titled:
        return len(layout.titled) > 2 and len(layout.filled) > 3
    if any(map(layout.has_fractions, layout.numeric)):
        return False
    is_four_ids = len(layout.filled) == 4 and len(layout.text) < 2
    return len(layout.text) > 3 or is_four_ids


def _analogies(
    path: Path, rows: Sequence[Row], layout: Layout, sections: dict[int, str]
) -> Iterator[list[str]]:
    columns = layout.text if len(layout.text) > 3 else layout.filled
    # A column beyond the four names the kind of question, and so has fewer values than they do.
    others = [n for n in columns if n not in layout.titled]
    others.sort(key=lambda n: -len({row.cell(n) for row in rows}))
    wanted = 4 - len(layout.titled)
    words, kinds = layout.titled + sorted(others[:wanted]), others[wanted:]
    for row in rows:
        question = [row.cell(n) for n in words]
        found = sum(map(bool, question))
        found += sum(map(bool, row.cells[layout.filled[-1] + 1 :])) * (not layout.header)
        if found != 4 or not all(question):
            raise W2VError(f"{path}, line {row.line:,}: an analogy is four words, not {found}")
        yield [row.cell(kinds[0]) if kinds else sections[row.line], *question]


def _pairs(path: Path, rows: Sequence[Row], layout: Layout) -> Iterator[tuple[str, str, float]]:
    words = layout.pair_columns()
    numeric = [n for n in layout.numeric if n not in words] or [max(words) + 1]
    numeric.sort(key=lambda n: n < max(words))  # those before the words may be row numbers
    header = layout.header
    if not header and (header := _untitled_header(rows[:-1], numeric[0])):
        rows = rows[rows.index(header) + 1 :]
    column = _score_column(layout, header, numeric, max(words))
    if column is None:
        raise W2VError(
            f"{path} has numbers in several columns: "
            "call the one to use `score` in a header row, or delete the others"
        )
    for row in rows:
        if header and row.cells == header.cells:  # of files that were joined
            continue
        first, second, score = row.cell(words[0]), row.cell(words[1]), number(row.cell(column))
        if not first or not second or score is None:
            raise W2VError(
                f"{path}, line {row.line:,}: expected `word word score`, or an analogy's four "
                f"words, but found {' '.join(row.filled)[:60]!r}"
            )
        yield first, second, score


def _untitled_header(rows: Sequence[Row], score: int) -> Row | None:
    """The last row above the first score that has a name in its place."""
    header = None
    for row in rows:
        if row.filled == [str(n) for n in range(len(row.filled))]:  # as pandas writes it
            return row
        if number(row.cell(score)) is not None:
            break
        if is_title(row.cell(score)):
            header = row
    return header


def _score_column(
    layout: Layout, header: Row | None, numeric: list[int], last_word: int
) -> int | None:
    likely = [n for n in numeric if n > last_word] or numeric
    if header and (layout.header or is_title(header.cell(numeric[0]))):
        named = [n for n in numeric if not _OTHER_TITLE.search(header.cell(n).lower())]
        for pattern in _SCORE_TITLES:
            for column in named:
                if re.search(pattern, header.cell(column), re.IGNORECASE):
                    return column
        left = [n for n in likely if n in named] or likely
        return left[0] if len(left) == 1 else None
    # The mean comes first. Whole numbers before fractions may be a rater's, or may be the score.
    is_clear = layout.has_fractions(likely[0]) or not any(map(layout.has_fractions, likely))
    return likely[0] if is_clear else None
