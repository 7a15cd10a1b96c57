"""Reading evaluation files: analogies, and word pairs with people's similarity scores."""

import csv
import math
from dataclasses import dataclass
from pathlib import Path

from w2vcli import files
from w2vcli.errors import W2VError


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
    """Four fields on a line make an analogy, and three a pair."""
    section, rows = "", []
    for number, line in enumerate(files.read_lines(path), 1):
        if (line := line.strip()).startswith(":"):
            section = line[1:].strip()
        elif not line.startswith("#") and (fields := _fields(line)):
            rows.append((f"{path}, line {number:,}", section, fields))
    if not rows:
        raise W2VError(f"{path} holds no analogies or word pairs")
    middle = rows[len(rows) // 2][2]
    if len(middle) == 4 and (middle[3].isdigit() or _score(middle[3]) is None):
        for place, _, fields in rows:
            if len(fields) != 4:
                raise W2VError(f"{place}: an analogy is four words, not {len(fields)}")
        return Analogies(path, [[section, *fields] for _, section, fields in rows])
    pairs = []
    for place, _, fields in rows:
        if len(fields) == 3 and (score := _score(fields[2])) is not None:
            pairs.append((fields[0], fields[1], score))
        elif place != rows[0][0] or len(rows) == 1 or _score(fields[-1]) is not None:  # no header
            raise W2VError(f"{place}: expected `word word score`, or an analogy's four words")
    return Pairs(path, pairs)


def _fields(line: str) -> list[str]:
    if (
        len(words := line.split()) in (3, 4)
        and "\t" not in line
        and line.count(",") < 2 > line.count(";")
    ):
        return words
    delimiter = max("\t;,", key=line.count)
    fields = next(csv.reader([line[:10_000]], delimiter=delimiter, skipinitialspace=True), [])
    fields = [field.strip() for field in fields if field.strip()]
    return fields if len(fields) in (0, 3, 4) else words


def _score(text: str) -> float | None:
    try:
        score = float(text.replace(",", "."))  # a decimal comma: scores never reach a thousand
    except ValueError:
        return None
    return score if math.isfinite(score) else None
