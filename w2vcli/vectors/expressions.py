"""Queries as people type them: `king - man + woman`."""

import re
from collections.abc import Iterator

from w2vcli.vectors.embeddings import Query, Vectors


def parse_query(line: str, vectors: Vectors) -> Query:
    """A sign stands alone or starts a word, so `e-mail` and `c++` are words.

    The words between two signs are one phrase if the vocabulary has it, and else are added up.
    """
    if vectors.vocabulary.row(line := line.strip(" \t\r\n")) is not None:
        return vectors.query([line])
    terms: list[tuple[str, list[str]]] = [("+", [])]
    for part in _parts(line, vectors):
        if part in ("+", "-"):
            terms.append((part, []))
        elif part[0] in "+-" and vectors.vocabulary.row(part) is None:
            terms.append((part[0], [part[1:]]))
        else:
            terms[-1][1].append(part)
    sides: dict[str, list[str]] = {"+": [], "-": []}
    for sign, words in terms:
        phrase = " ".join(words)
        sides[sign] += [phrase] if len(words) > 1 and phrase in vectors else words
    return vectors.query(sides["+"], sides["-"])


def _parts(line: str, vectors: Vectors) -> Iterator[str]:
    for part in re.findall(r"[^ \t]+", line):
        if part in "\u2212\u2013\u2014" or vectors.vocabulary.row(part) is None:
            # What a word processor makes of spaces and minus signs.
            yield from (re.sub("^[\u2212\u2013\u2014]", "-", piece) for piece in part.split())
        else:
            yield part
