"""Each text of a corpus by itself, in a model's words. `embed` makes a vector of each."""

import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path

import numpy as np

from w2vcli.config import ReadingSettings
from w2vcli.corpus.phrases import Joiner
from w2vcli.corpus.scanner import TokenCounts, scan
from w2vcli.corpus.stream import BREAK, DROPPED
from w2vcli.progress import Progress
from w2vcli.sources import Source
from w2vcli.sources.files import Piece, Reading
from w2vcli.sources.formats import read_blocks
from w2vcli.store.tokenization import Tokenization
from w2vcli.text.tokenizer import as_item, stands_for

MAX_UNKNOWN_TOKENS = 2**19  # then they are forgotten, so that memory stays flat
_MAX_HELD_TOKENS = 2**20


class TextReader:
    """Reads texts with a model's tokenizer and phrases. One thread may use it at a time."""

    def __init__(
        self, tokenization: Tokenization, words: Sequence[str], holds_items: bool = False
    ) -> None:
        self._tokenization, self._words = tokenization, words
        self._named_items = {word for word in words if "_" in word} if holds_items else set()
        self._start_afresh()

    def _start_afresh(self) -> None:
        self._counted = counted = TokenCounts()
        word_ids = counted.ids_of(self._words)
        self._first_unknown = counted.tokens.size
        self._rows = np.full(self._first_unknown + 2, DROPPED, np.int32)
        self._rows[word_ids[::-1]] = np.arange(len(word_ids))[::-1]  # of two alike, the first
        self._rows[BREAK] = BREAK
        self._joiners = [Joiner(counted, phrases) for phrases in self._tokenization.rounds]
        self._full_size = counted.tokens.size + MAX_UNKNOWN_TOKENS

    def rows(
        self,
        sources: list[Source],
        settings: ReadingSettings,
        progress: Progress | None = None,
        scratch_folder: Path | None = None,
        keys: list[str] | None = None,
        keep_unknown: bool = False,
    ) -> Iterator[np.ndarray]:
        """Blocks of indexes into the words, with a BREAK after every text, even an empty one.

        A text is a record or a session. In plain text it is a line, unless the settings name
        another boundary. An unknown word is left out, or kept as DROPPED. A long text spans blocks.
        `keys` gets the key of each session, or the name of each file that is one text.
        """
        tokenization = self._tokenization
        if (
            settings.group_by and tokenization.tokenizer == "words"
        ):  # the events are texts, not items
            tokenization = tokenization._replace(rules=tokenization.rules - {"lists"})
        settings = replace(settings, **tokenization.as_settings(), tokenizer_is_default=False)
        reading = Reading(settings, progress or Progress(), scratch_folder, one_line_per_text=True)
        reading.keys, reading.must_segment = keys, tokenization.is_segmented
        blocks = self._as_stored(read_blocks(sources, reading))
        held = np.zeros(0, np.int32)  # a text that has not ended, and may end in half a phrase
        for first in blocks:
            if self._is_full():
                unfinished = self._counted.tokens.entries(held)
                self._start_afresh()
                held = self._counted.ids_of(unfinished)
            for ids in scan(self._until_full(first, blocks), settings, self._counted):
                if self._joiners:
                    ids, held = _cut_after_last_text(np.concatenate([held, ids]))
                for joiner in self._joiners:
                    ids = joiner.join(ids)
                found = self._rows.take(np.minimum(ids, self._first_unknown))
                yield found if keep_unknown else found[found != DROPPED]

    def _as_stored(self, blocks: Iterator[Piece]) -> Iterator[Piece]:
        """A list's tokens are looked up as queries are, and so is a text that names an item."""
        held = ""  # the start of a line
        for data, whole in blocks:
            if whole and self._tokenization.tokenizer == "words":
                tokens = data.decode().replace("\n", " \n ").split(" ")
                unknown = set(tokens).difference(self._known, ["", "\n"])
                stored = {t: stands_for(t, self._tokenization, self._known) or t for t in unknown}
                data = " ".join([stored.get(token, token) for token in tokens]).encode()
            elif not whole and self._named_items:
                *lines, held = (held + data.decode()).split("\n")
                items = (unicodedata.normalize("NFC", as_item(line)) for line in lines)
                pairs = zip(items, lines, strict=True)
                lines = [item if item in self._named_items else line for item, line in pairs]
                data = "\n".join([*lines, ""]).encode()
            yield Piece(data, whole)

    @cached_property
    def _known(self) -> frozenset[str]:
        return frozenset(self._words)

    def _is_full(self) -> bool:
        return self._counted.tokens.size > self._full_size

    def _until_full(self, first: Piece, others: Iterator[Piece]) -> Iterator[Piece]:
        yield first
        while not self._is_full() and (block := next(others, None)):
            yield block


def _cut_after_last_text(ids: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """No phrase spans this cut, unless a text is of millions of words."""
    breaks = np.flatnonzero(ids == BREAK)
    cut = breaks[-1] + 1 if len(breaks) else 0
    cut = cut if len(ids) - cut <= _MAX_HELD_TOKENS else len(ids)
    return ids[:cut], ids[cut:].copy()
