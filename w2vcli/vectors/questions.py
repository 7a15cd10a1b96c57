"""Reading evaluation files: analogies, and word pairs with people's similarity scores."""

import csv
import math
import re
from dataclasses import dataclass
from pathlib import Path

from w2vcli.errors import W2VError
from w2vcli.system.reading import read_lines

_COLUMN_TITLE = re.compile(r"(?!(nan?|n/a|inf|infinity)$)[^\W\d]", re.IGNORECASE)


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
    """Four words on a line make an analogy, and two words and a number a pair."""
    section, rows = "", []
    for number, line in enumerate(read_lines(path), 1):
        if (line := line.strip()).startswith(":"):
            section = line[1:].strip()
        elif not line.startswith("#") and (fields := _fields(line)):
            rows.append((f"{path}, line {number:,}", section, fields))
    if rows and len(rows[0][2]) == 3 and _COLUMN_TITLE.match(rows[0][2][2]):
        del rows[0]
    if not rows:
        raise W2VError(f"{path} holds no analogies or word pairs")
    typical = rows[len(rows) // 2][2]
    if len(typical) == 4 and all(field.isdigit() or _score(field) is None for field in typical):
        for place, _, fields in rows:
            if len(fields) != 4:
                raise W2VError(f"{place}: an analogy is four words, not {len(fields)}")
        return Analogies(path, [[section, *fields] for _, section, fields in rows])
    pairs = []
    for place, _, fields in rows:
        if len(fields) != 3 or (score := _score(fields[2])) is None:
            raise W2VError(f"{place}: expected `word word score`, or an analogy's four words")
        pairs.append((fields[0], fields[1], score))
    return Pairs(path, pairs)


def _fields(line: str) -> list[str]:
    """Split at the first separator that gives three or four fields, or else at spaces."""
    for delimiter in filter(line.__contains__, "\t;,"):
        cells = next(csv.reader([line[:10_000]], delimiter=delimiter, skipinitialspace=True), [])
        if len(fields := [cell.strip() for cell in cells if cell.strip()]) in (0, 3, 4):
            return fields
    return line.split()


def _score(text: str) -> float | None:
    try:
        score = float(text.replace(",", "."))  # a decimal comma: scores never reach a thousand
    except ValueError:
        return None
    return score if math.isfinite(score) else None
