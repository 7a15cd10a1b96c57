"""The one pass over the text: count every token, and write the text down as token ids.

Compiled code finds the distinct runs between white space, and Python tokenizes each of those only
once. That gives full Unicode rules at nearly the speed of splitting bytes.
"""

from collections import Counter, deque
from collections.abc import Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, field

import numpy as np
from numpy import uint64  # an unsigned index spares Numba its test for a negative one

from w2vcli.config import ReadingSettings
from w2vcli.corpus.run_table import RunTable, grown
from w2vcli.corpus.sources.state import Piece
from w2vcli.corpus.stream import BREAK
from w2vcli.corpus.tokenizer import MAX_TOKEN_CHARACTERS, SKIPPED, is_damaged_id, tokenize_lines
from w2vcli.store.tokenization import Tokenization
from w2vcli.system.jit import kernel

# To save memory we forget the runs once they are half as many as the tokens, within these bounds.
REMEMBERED_RUNS = 600_000, 2**21
_ONLY_TOKEN, _COUNT = 0, 1  # the columns of a summary of runs
_MAX_SPLITTERS = 4  # decoding is serial, and cannot feed more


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
    known_texts, known_items = _KnownRuns(tally, how), _KnownRuns(tally, Tokenization("whitespace"))

    def as_token_ids(block: Piece, runs: RunTable, run_ids: np.ndarray) -> np.ndarray:
        known = known_items if block.whole else known_texts
        if known.runs.size > np.clip(tally.tokens.size // 2, *REMEMBERED_RUNS):
            known.forget()
        if may_damage_ids and not block.whole:
            tally.id_sample.update(_sample_ids(runs, run_ids, how))
        first_token = known.learn(runs)
        ids, summary = np.empty(len(block.data), np.int32), np.zeros((runs.size, 2), np.int32)
        length = _expand(run_ids, first_token, known.tokens, summary, ids, tally.counts)
        ids.resize(length, refcheck=False)
        return ids

    if settings.threads == 1:
        yield from (as_token_ids(*_split(block)) for block in blocks)
        return
    # A pipeline: this thread reads, several split blocks, and one tokenizes them in order.
    workers = min(settings.threads - 1, _MAX_SPLITTERS)
    with ThreadPoolExecutor(workers) as splitters, ThreadPoolExecutor(1) as tokenizer:
        ahead: deque[Future[np.ndarray]] = deque()
        for block in blocks:
            split = splitters.submit(_split, block)
            ahead.append(tokenizer.submit(lambda split: as_token_ids(*split.result()), split))
            if len(ahead) > workers + 1:
                yield ahead.popleft().result()
        yield from (future.result() for future in ahead)


class _KnownRuns:
    """The tokens of each run seen so far: run i's start at first_token[i] and end at a BREAK."""

    def __init__(self, tally: Tally, how: Tokenization) -> None:
        self._tally, self._how = tally, how
        self.forget()

    def forget(self) -> None:
        self.runs = RunTable()
        self.tokens = np.zeros(0, np.int32)
        self._first_token = np.zeros(0, np.int64)
        self._used = 0  # of the tokens

    def learn(self, runs: RunTable) -> np.ndarray:
        """Tokenize the runs that are new, and say where the tokens of each run start."""
        old = self.runs.size
        ids = self.runs.ids_of(runs.lines())
        self._first_token = grown(self._first_token, self.runs.size)
        # Most runs are ASCII, and by themselves they are tokenized three times as fast.
        for new_ids, lines in _ascii_and_others(self.runs, old):
            tokens = self._tally.intern(tokenize_lines(lines, self._how).encode())
            used, self._used = self._used, self._used + len(tokens)
            self.tokens = grown(self.tokens, self._used)
            self.tokens[used : self._used] = tokens
            self._first_token[new_ids] = used + np.append(
                0, np.flatnonzero(tokens == BREAK)[:-1] + 1
            )
        return self._first_token.take(ids)


def _ascii_and_others(runs: RunTable, first: int) -> Iterator[tuple[np.ndarray, str]]:
    """The ids and the lines of the runs from `first` on, in these two groups."""
    text = np.frombuffer(runs.lines(first), np.uint8)
    starts = runs.starts[first : runs.size + 1] - runs.starts[first]
    is_ascii = np.ones(runs.size - first, bool)
    is_ascii[starts.searchsorted(np.flatnonzero(text >= 0xC0), "right") - 1] = False
    for group in (is_ascii, ~is_ascii):
        if group.any():
            lines = text[np.repeat(group, np.diff(starts))]
            yield first + np.flatnonzero(group), str(lines.data, "utf-8")


def _split(block: Piece) -> tuple[Piece, RunTable, np.ndarray]:
    runs = RunTable()
    return block, runs, runs.intern(block.data)


def _sample_ids(runs: RunTable, run_ids: np.ndarray, how: Tokenization) -> Counter[str]:
    """This block's part of `Tally.id_sample`, from a hundred of its runs."""
    # Steps of the golden ratio, as a fixed stride could land on the same column of every line.
    places = (np.arange(min(100, len(run_ids))) * 0.6180339887 % 1 * len(run_ids)).astype(int)
    chosen = run_ids[places][run_ids[places] != BREAK]
    drawn = [run.decode()[:MAX_TOKEN_CHARACTERS] for run in runs.entries(chosen)]
    damaged = [run for run in drawn if is_damaged_id(run, how)]
    share = len(run_ids) * len(damaged) // max(1, len(drawn))
    return Counter({"": len(run_ids) - share} | dict.fromkeys(damaged[:1], share))


@kernel
def _expand(
    run_ids: np.ndarray,
    first_token: np.ndarray,
    tokens: np.ndarray,
    summary: np.ndarray,
    ids: np.ndarray,
    counts: np.ndarray,
) -> int:
    """Write and count the tokens of each run. Returns how many ids there are.

    `summary` has a row for each distinct run of the block: its token if it has just one, and its
    count. That fits the cache, which `tokens` and `counts` do not.
    """
    for run, at in enumerate(first_token):
        is_one_token = tokens[at] != BREAK and tokens[at + 1] == BREAK
        summary[run, _ONLY_TOKEN] = tokens[at] if is_one_token else BREAK
    written = uint64(0)
    for run in run_ids:
        token = BREAK
        if run != BREAK:
            summary[uint64(run), _COUNT] += 1
            token = summary[uint64(run), _ONLY_TOKEN]
        if run == BREAK or token != BREAK:
            ids[written] = token
            written += uint64(1)
            continue
        at = first_token[run]
        while tokens[at] != BREAK:
            ids[written] = tokens[at]
            written, at = written + uint64(1), at + 1
    for run, at in enumerate(first_token):
        while tokens[at] != BREAK:
            counts[tokens[at]] += summary[run, _COUNT]
            at += 1
    return int(np.int64(written))
