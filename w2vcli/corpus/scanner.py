"""The one pass over the text: count every token, and write the text down as token ids.

Compiled code finds the distinct runs between white space, and Python tokenizes each of those only
once. That gives full Unicode rules at nearly the speed of splitting bytes.
"""

from collections import Counter, deque
from collections.abc import Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from numpy import uint64  # an unsigned index spares Numba its test for a negative one

from w2vcli.config import ReadingSettings
from w2vcli.corpus.run_table import RunTable, grown
from w2vcli.corpus.stream import BREAK
from w2vcli.jit import kernel
from w2vcli.sources.state import Piece
from w2vcli.store.tokenization import Tokenization
from w2vcli.text.tokenizer import MAX_TOKEN_CHARACTERS, SKIPPED, damaged_ids, tokenize_lines

# To save memory we forget the runs once they are twice as many as the tokens, within these bounds.
REMEMBERED_RUNS = 600_000, 1_200_000
_BLOCKS_AHEAD = 4


@dataclass
class Tally:
    """The distinct tokens of a text, and how often each occurs. Token 0 is the over-long ones."""

    tokens: RunTable = field(default_factory=RunTable)
    counts: np.ndarray = field(default_factory=lambda: np.zeros(1, np.int64))
    # About how many runs are ids that `words` would alter, by example; and under "", the others.
    id_sample: Counter[str] = field(default_factory=Counter)

    def __post_init__(self) -> None:
        self.tokens.intern(SKIPPED.encode())

    def intern(self, text: bytes) -> np.ndarray:
        ids = self.tokens.intern(text)
        self.counts = grown(self.counts, self.tokens.size)
        return ids

    def ids_of(self, words: Iterable[str]) -> np.ndarray:
        # Another tool's word may hold white space. With a NUL in its place it matches no token.
        return self.intern("\n".join(words).translate(_SPACE_TO_NUL).encode())[::2]


_SPACE_TO_NUL = str.maketrans(" \t\r\x0b\x0c", "\0" * 5)


def scan(blocks: Iterable[Piece], settings: ReadingSettings, tally: Tally) -> Iterator[np.ndarray]:
    """Each block as token ids, with a BREAK at each boundary. It adds the tokens to the tally."""
    how = Tokenization.of(settings)
    may_damage_ids = (
        how.tokenizer == "words" and not how.token_pattern and "tokenizer" not in settings.given
    )
    known_runs: dict[bool, _KnownRuns] = {}  # of texts, and of finished tokens

    def split(block: Piece) -> _Split:
        known = known_runs.get(block.whole)
        if not known or known.runs.size > np.clip(2 * tally.tokens.size, *REMEMBERED_RUNS):
            known = _KnownRuns(tally, Tokenization("whitespace") if block.whole else how)
            known_runs[block.whole] = known
        old = known.runs.size
        run_ids = known.runs.intern(block.data)
        return _Split(block, known, run_ids, range(old, known.runs.size))

    def as_token_ids(split: _Split) -> np.ndarray:
        block, known, run_ids, new_runs = split
        if may_damage_ids and not block.whole:
            tally.id_sample.update(_sample_ids(known.runs, run_ids, how))
        known.learn(new_runs)
        return known.expand(run_ids, room=len(block.data))

    if settings.threads == 1:
        yield from (as_token_ids(split(block)) for block in blocks)
        return
    # A pipeline: this thread reads, a second splits, and a third tokenizes.
    with ThreadPoolExecutor(1) as splitter, ThreadPoolExecutor(1) as tokenizer:
        ahead: deque[Future[np.ndarray]] = deque()
        for block in blocks:
            coming = splitter.submit(split, block)
            ahead.append(tokenizer.submit(lambda coming: as_token_ids(coming.result()), coming))
            if len(ahead) > _BLOCKS_AHEAD:
                yield ahead.popleft().result()
        yield from (future.result() for future in ahead)


class _KnownRuns:
    """The runs seen so far, and their tokens.

    Most have one token, and that is their code. The tokens of the others lie in a list, each run's
    with a BREAK after them, and the code is ~i for those that begin at i.
    """

    def __init__(self, tally: Tally, how: Tokenization) -> None:
        self.runs = RunTable()
        self._tally, self._how = tally, how
        self._codes = np.zeros(0, np.int32)
        self._list = np.zeros(0, np.int32)
        self._listed = 0

    def learn(self, new_runs: range) -> None:
        self._codes = grown(self._codes, new_runs.stop)
        # Most runs are ASCII, and by themselves they are tokenized three times as fast.
        is_ascii = self.runs.are_ascii(new_runs)
        for group in filter(np.any, (is_ascii, ~is_ascii)):
            run_ids = new_runs.start + np.flatnonzero(group)
            text = tokenize_lines(self.runs.lines_of(run_ids).decode(), self._how)
            tokens = self._tally.intern(text.encode())
            self._list = grown(self._list, self._listed + len(tokens))
            self._listed = _encode(run_ids, tokens, self._codes, self._list, self._listed)

    def expand(self, run_ids: np.ndarray, room: int) -> np.ndarray:
        ids = np.empty(room, np.int32)
        length = _expand(run_ids, self._codes, self._list, ids, self._tally.counts)
        return ids[:length].copy()


class _Split(NamedTuple):
    block: Piece
    known: _KnownRuns
    run_ids: np.ndarray  # of all its runs
    new_runs: range  # the ids of those that no earlier block had


def _sample_ids(runs: RunTable, run_ids: np.ndarray, how: Tokenization) -> Counter[str]:
    """This block's part of `Tally.id_sample`, from a hundred of its runs."""
    # Steps of the golden ratio, as a fixed stride could land on the same column of every line.
    places = (np.arange(min(100, len(run_ids))) * 0.6180339887 % 1 * len(run_ids)).astype(int)
    chosen = run_ids[places][run_ids[places] != BREAK]
    drawn = [run[:MAX_TOKEN_CHARACTERS] for run in runs.entries(chosen)]
    damaged = damaged_ids(drawn, how)
    share = len(run_ids) * len(damaged) // max(1, len(drawn))
    return Counter({"": len(run_ids) - share} | dict.fromkeys(damaged[:1], share))


@kernel
def _encode(
    run_ids: np.ndarray, tokens: np.ndarray, codes: np.ndarray, listed: np.ndarray, used: int
) -> int:
    """Give each run its code. `tokens` has a BREAK after each run's. Returns the list's length."""
    at = 0
    for run in run_ids:
        if tokens[at] != BREAK and tokens[at + 1] == BREAK:
            codes[run], at = tokens[at], at + 2
            continue
        codes[run] = ~used
        while True:
            listed[used], used, at = tokens[at], used + 1, at + 1
            if tokens[at - 1] == BREAK:
                break
    return used


@kernel
def _expand(
    run_ids: np.ndarray, codes: np.ndarray, listed: np.ndarray, ids: np.ndarray, counts: np.ndarray
) -> int:
    """Write and count the tokens of each run. Returns how many ids there are."""
    written = 0
    for run in run_ids:
        code = BREAK if run == BREAK else codes[uint64(run)]
        if code >= 0 or run == BREAK:
            ids[uint64(written)] = code
            written += 1
            continue
        at = ~code
        while listed[at] != BREAK:
            ids[written] = listed[at]
            written, at = written + 1, at + 1
    for token in ids[:written]:
        if token != BREAK:
            counts[uint64(token)] += 1
    return written
