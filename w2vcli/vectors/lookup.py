"""What users type, as a model's words: `New York`, or `king - man + woman`."""

import logging
import os
import re
import unicodedata
from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np

from w2vcli.errors import SettingsError, UnknownWordError, W2VError
from w2vcli.store.folder import Model
from w2vcli.store.tokenization import Tokenization
from w2vcli.store.vocabulary import Selection, read_word_list

_SIGNS = {"+": 1, "-": -1}
_DASHES = ("\u2212", "\u2013", "\u2014")  # what a word processor makes of a minus sign
_MOST_SUGGESTIONS = 3
_MOST_EDITS = 3
_MOST_LETTERS = 1000
_LONGEST_NAME = 20  # words, in an item's
# Accents, Hebrew and Arabic vowel marks, tatweel, and the selectors of an emoji's style.
_MARKS = "[\u0300-\u036f\u0591-\u05c7\u0640\u064b-\u065f\u0670\ufe0e\ufe0f]"

WordList = str | os.PathLike[str] | Iterable[str]  # a file, or the words themselves
log = logging.getLogger(__name__)


class Sum(list[tuple[int, str | np.ndarray]]):
    """Words or vectors, each after its sign: 1 or -1."""


class Query(NamedTuple):
    """A direction to search in, and the rows that made it, which are no answer."""

    direction: np.ndarray
    rows: list[int]
    signs: list[int] | None  # of those rows. None if a vector that is no word had a part


class Lookup:
    """Every command and method finds a word, and reads a sum, through this."""

    def __init__(self, model: Model) -> None:
        self._model, self._vocabulary = model, model.vocabulary
        self.name = "" if model.path in (Path(), Path(os.devnull)) else str(model.path)

    @cached_property
    def tokenization(self) -> Tokenization | None:
        return self._model.tokenization()

    def __contains__(self, word: object) -> bool:
        return isinstance(word, str) and self.find(word) is not None

    def find(self, word: str) -> int | None:
        """A word's row. Only case, Unicode form and spaces may differ: "New York" is new_york."""
        if (row := self._vocabulary.row(word)) is not None:
            return row
        if word.isascii() and word.isalnum() and word == word.lower():
            return None  # as for most unknown words, there is no other way to write it
        from w2vcli.text.tokenizer import stands_for  # late, as most queries never need it

        stored = stands_for(word, self.tokenization, self._vocabulary)
        return None if stored is None else self._vocabulary.row(stored)

    def stored(self, word: str) -> str | None:
        """The word as the vocabulary spells it."""
        return None if (row := self.find(word)) is None else self._vocabulary.word(row)

    def row(self, word: object) -> int:
        if not isinstance(word, str):
            raise TypeError(f"a word is a str, even if it is an id, but {word!r} is not")
        if (row := self.find(word)) is None:
            raise UnknownWordError(
                f"{word!r} is not in the vocabulary", lambda: self.suggestions(word)
            )
        return row

    def choose(self, limit: int | None = None, among: WordList | None = None) -> Selection:
        """The rows of the `limit` most frequent words, or those of them that a list names."""
        commonest = self._vocabulary.commonest(
            None if limit is None else at_least_one(limit, "limit")
        )
        if among is None:
            return commonest
        if isinstance(among, str | os.PathLike):
            among = read_word_list(Path(os.path.expanduser(among)))
        found = {word: self.find(word) for word in map(str, among)}
        unknown = [word for word, row in found.items() if row is None]
        rows = np.arange(len(self._vocabulary))[commonest]
        rows = rows[np.isin(rows, [row for row in found.values() if row is not None])]
        if not len(rows):
            hint = "; raise --limit" if len(unknown) < len(found) else ""
            raise W2VError(f"there is no vector for any listed word: {some_of(found)}{hint}")
        if unknown:
            log.warning("no vector for %s of the listed words: %s", len(unknown), some_of(unknown))
        return rows

    def read(self, text: str) -> Sum:
        """One word or phrase, or a sum if there are signs between its words."""
        if len(text.split()) > 1 and text not in self and _SIGNS.keys() & self._parts(text):
            return self.read_line(text)
        return Sum([(1, text)])

    def read_arguments(self, added: Sequence[str], taken: Sequence[str]) -> Sum:
        """Their sum. One that was left unquoted has its signs among the arguments."""
        is_unquoted = len(added) > 1 and {*_SIGNS, *_DASHES} & {*added}
        sums = [self.read_line(" ".join(added))] if is_unquoted else map(self.read, added)
        negated = [(-sign, word) for text in taken for sign, word in self.read(text)]
        return Sum([term for terms in sums for term in terms] + negated)

    def read_line(self, line: str) -> Sum:
        """A sign stands alone or starts a word, so `e-mail` and `c++` are words.

        The words between two signs are one phrase if the vocabulary has it, and else are added up.
        An item's name is never split, as `oat milk` is not `oat` and `milk`.
        """
        if (line := line.strip(" \t\r\n")) in self:
            return Sum([(1, line)])
        groups: list[tuple[int, list[str]]] = [(1, [])]
        for part in self._parts(line):
            if part in _SIGNS:
                groups.append((_SIGNS[part], []))
            else:
                groups[-1][1].append(part)
        if not all(words for _, words in groups[1:]):
            raise W2VError(f"a sign in {line!r} has no word after it")
        found = Sum()
        for sign, words in groups:
            phrase = " ".join(words)
            is_one = len(words) > 1 and (self._holds_named_items or phrase in self)
            found += [(sign, word) for word in ([phrase] if is_one else words)]
        return found

    def read_basket(self, text: str) -> list[str]:
        """Items parted by tabs, commas or semicolons, or else by spaces, which a name may have."""
        if text in self:
            return [text]
        parts = [part for part in text.split() if part != "_" or part in self]  # a blank is no item
        if re.search(r"[\t,;\[]", text) and not all(map(self.__contains__, parts)):
            from w2vcli.tables.layout import split_rows

            rows = split_rows([text.strip("[]")], max(",;\t", key=text.count))
            return [
                cell if cell in self else cell.strip("'") for row in rows for cell in row.filled
            ]
        items = []
        while parts:
            longest = min(len(parts), _LONGEST_NAME) if parts[0] in self._name_starts else 1
            names = (" ".join(parts[:size]) for size in range(longest, 1, -1))
            items.append(next(filter(self.__contains__, names), parts[0]))
            del parts[: items[-1].count(" ") + 1]
        return items

    @cached_property
    def _name_starts(self) -> set[str]:
        return {word.partition("_")[0] for word in self._vocabulary.words if "_" in word}

    @cached_property
    def _holds_named_items(self) -> bool:
        return self._model.holds_items and b"_" in self._vocabulary.text

    def _parts(self, line: str) -> Iterator[str]:
        """The signs and the words, apart."""
        for part in re.findall(r"[^ \t]+", line):
            if part not in _DASHES and part in self._vocabulary:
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

    def suggestions(self, typed: str) -> list[str]:
        """The word as training would have it, or bare (c for C++), and then close spellings."""
        from w2vcli.text.tokenizer import as_item, folded, tokenize

        if len(typed) > _MOST_LETTERS:
            return []
        word, tokens = as_item(typed), []
        if tokenization := self.tokenization:
            word, bare = folded(word, tokenization), tokenization._replace(rules=frozenset())
            tokens = ["_".join(tokenize(typed, way)) for way in (tokenization, bare)]
        found = [token for token in tokens if token in self._vocabulary]
        found += _close_spellings(word, self._vocabulary.words)
        return list(dict.fromkeys(found))[:_MOST_SUGGESTIONS]


def at_least_one(count: int, name: str) -> int:
    if count < 1:
        raise SettingsError(f"{name} must be 1 or more, not {count}")
    return count


def some_of(words: Collection[str], most: int = 5) -> str:
    """For a message."""
    named = ", ".join(map(repr, list(words)[:most]))
    return named + (f" and {len(words) - most:,} more" if len(words) > most else "")


def _bare(text: str) -> str:
    """In lower case, with no marks or ligatures."""
    text = re.sub(_MARKS, "", unicodedata.normalize("NFKD", text).lower())
    return text.replace("œ", "oe").replace("æ", "ae")


def _close_spellings(word: str, words: list[str]) -> list[str]:
    """The words that are the fewest edits away, and of those the most frequent."""
    from rapidfuzz import process
    from rapidfuzz.distance import OSA  # edits: a letter added, dropped or changed, or two swapped

    word, lowered = _bare(word), _bare("\n".join(words)).split("\n")
    most = min(_MOST_EDITS, (len(word) + 1) // 3)
    close = process.extract(
        word, lowered, scorer=OSA.distance, score_cutoff=most, limit=_MOST_SUGGESTIONS
    )
    ranked = [(float(edits), row) for _, edits, row in close]
    # Some files label their words, as in /c/en/otter, otter_NOUN and otter/nn: half an edit.
    labelled = re.compile(rf"(?i:.*[/:]{re.escape(word)})|(?i:{re.escape(word)})(_[A-Z]+|[|/]\S+)")
    ranked += [
        (0.5, row)
        for row, other in enumerate(lowered)
        if word in other and labelled.fullmatch(words[row])
    ]
    return [words[row] for _, row in sorted(ranked)]
