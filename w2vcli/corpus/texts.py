"""Each text of a corpus by itself, in a model's words. `embed` makes a vector of each."""

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from w2vcli.config import Settings
from w2vcli.corpus.phrases import Joiner
from w2vcli.corpus.scanner import Tally, scan
from w2vcli.corpus.sources import Source
from w2vcli.corpus.sources.blocks import read_blocks
from w2vcli.corpus.sources.reading import Reading
from w2vcli.corpus.stream import DROPPED
from w2vcli.corpus.table import BREAK
from w2vcli.progress import Progress
from w2vcli.store.tokenization import Tokenization

BLOCKS_PER_TALLY = 256  # then the tokens seen are forgotten, so that memory stays flat
_MAX_HELD_TOKENS = 2**20


def texts_as_rows(
    sources: list[Source],
    settings: Settings,
    tokenization: Tokenization,
    words: Sequence[str],
    progress: Progress | None = None,
    scratch_folder: Path | None = None,
) -> Iterator[np.ndarray]:
    """Blocks of indexes into `words`, with a BREAK after every text, even an empty one.

    A text is a record or a session. In plain text it is a line, unless the settings name another
    boundary. Unknown words are left out, and a long text spans blocks.
    """
    rules = tokenization.as_settings()
    settings = replace(settings, **rules, given=settings.given.union(rules))
    reading = Reading(settings, progress or Progress(), scratch_folder, one_line_per_text=True)
    blocks = read_blocks(sources, reading)
    unfinished: list[str] = []  # the text that the last tally ended in
    for first in blocks:
        tally = Tally()
        word_ids = tally.ids_of(words)
        rows = np.full(tally.tokens.size + 2, DROPPED, np.int32)
        rows[word_ids[::-1]] = np.arange(len(words))[::-1]
        rows[BREAK] = BREAK
        first_unknown = len(rows) - 2
        joiners = [Joiner(tally, phrases) for phrases in tokenization.rounds]
        held = tally.ids_of(unfinished)
        some_blocks = itertools.chain([first], itertools.islice(blocks, BLOCKS_PER_TALLY))
        for ids in scan(some_blocks, settings, tally):
            if joiners:
                ids, held = _cut_after_last_text(np.concatenate([held, ids]))
            for joiner in joiners:
                ids = joiner.join(ids)
            found = rows.take(np.minimum(ids, first_unknown))
            yield found[found != DROPPED]
        unfinished = [token.decode() for token in tally.tokens.entries(held)]


def _cut_after_last_text(ids: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """No phrase spans this cut, unless a text is of millions of words."""
    breaks = np.flatnonzero(ids == BREAK)
    cut = breaks[-1] + 1 if len(breaks) else 0
    cut = cut if len(ids) - cut <= _MAX_HELD_TOKENS else len(ids)
    return ids[:cut], ids[cut:].copy()
