"""Queries as people type them: `king - man + woman`."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from w2vcli.errors import W2VError
from w2vcli.vectors.embeddings import Vectors

_SIGNS = ("+", "-")
_DASHES = "\u2212\u2013\u2014"  # what a word processor makes of a minus sign


class Sum(NamedTuple):
    added: list[str]
    taken: list[str]

    @property
    def words(self) -> list[str]:
        return self.added + self.taken


def parse_line(line: str, vectors: Vectors) -> Sum:
    """A sign stands alone or starts a word, so `e-mail` and `c++` are words.

    The words between two signs are one phrase if the vocabulary has it, and else are added up.
    An item's name is never split, as `oat milk` is not `oat` and `milk`.
    """
    if (line := line.strip(" \t\r\n")) in vectors:
        return Sum([line], [])
    runs: list[tuple[str, list[str]]] = [("+", [])]
    for part in _parts(line, vectors):
        if part in _SIGNS:
            runs.append((part, []))
        else:
            runs[-1][1].append(part)
    terms = Sum([], [])
    for sign, words in runs:
        side, phrase = terms.added if sign == "+" else terms.taken, " ".join(words)
        is_one = len(words) > 1 and (vectors.holds_named_items or phrase in vectors)
        side += [phrase] if is_one else words
    if not all(words for _, words in runs[1:]):
        raise W2VError(f"a sign in {line!r} has no word after it")
    return terms


def parse_arguments(arguments: Sequence[str], vectors: Vectors) -> Sum:
    """Each argument is a word, a phrase or a whole sum. A sum may also be left unquoted."""
    if len(arguments) > 1 and any(argument in (*_SIGNS, *_DASHES) for argument in arguments):
        return parse_line(" ".join(arguments), vectors)
    terms = Sum([], [])
    for argument in arguments:
        is_sum = len(argument.split()) > 1 and any(p in _SIGNS for p in _parts(argument, vectors))
        added, taken = parse_line(argument, vectors) if is_sum else ([argument], [])
        terms.added.extend(added)
        terms.taken.extend(taken)
    return terms


def _parts(line: str, vectors: Vectors) -> Iterator[str]:
    """The signs and the words, apart."""
    for part in re.findall(r"[^ \t]+", line):
        if part not in _DASHES and vectors.vocabulary.row(part) is not None:
            yield part
            continue
        for piece in part.split():  # at no-break spaces too
            if re.fullmatch(r"-n\d*|--\w.*", piece):
                raise W2VError(
                    f"{piece} is an option, which goes on the command line; "
                    "to subtract a word, put a space after the sign"
                )
            if piece[0] in _DASHES:
                piece = "-" + piece[1:]
            yield from filter(None, (piece[0], piece[1:]) if piece[0] in _SIGNS else [piece])
