"""The one pass over the text: count every token, and write the text down as token ids.

Compiled code finds the distinct runs between white space, and Python tokenizes each of those only
once. That gives full Unicode rules at nearly the speed of splitting bytes.
"""

from collections import Counter, deque
from collections.abc import Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, field

import numpy as np

from w2vcli.config import ReadingSettings
from w2vcli.corpus.sources.blocks import Block
from w2vcli.corpus.table import BREAK, Table, grown
from w2vcli.corpus.tokenizer import MAX_TOKEN_CHARACTERS, SKIPPED, is_damaged_id, tokenize_lines
from w2vcli.store.tokenization import Tokenization
from w2vcli.system.jit import kernel

# To save memory we forget the runs once they are half as many as the tokens, within these bounds.
REMEMBERED_RUNS = 600_000, 2**21
_MAX_SPLITTERS = 4  # decoding is serial, and cannot feed more


@dataclass
class Tally:
    """The distinct tokens of a text, and how often each occurs. Token 0 is the over-long ones."""

    tokens: Table = field(default_factory=Table)
    counts: np.ndarray = field(default_factory=lambda: np.zeros(1, np.int64))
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


def scan(blocks: Iterable[Block], settings: ReadingSettings, tally: Tally) -> Iterator[np.ndarray]:
    """Each block as token ids, with a BREAK at each boundary. It adds the tokens to the tally."""
    how = Tokenization.of(settings)
    may_damage_ids = (
        how.tokenizer == "words" and not how.token_pattern and "tokenizer" not in settings.given
    )
    known_texts, known_items = _KnownRuns(tally, how), _KnownRuns(tally, Tokenization("whitespace"))

    def resolve(block: Block, runs: Table, run_ids: np.ndarray) -> np.ndarray:
        known = known_items if block.whole else known_texts
        if known.runs.size > np.clip(tally.tokens.size // 2, *REMEMBERED_RUNS):
            known.forget()
        if may_damage_ids and not block.whole:
            tally.id_sample.update(_sample(runs, run_ids, how))
        first_token = known.learn(runs)
        ids = np.empty(len(block.data), np.int32)
        ids.resize(_expand(run_ids, first_token, known.tokens, ids, tally.counts), refcheck=False)
        return ids

    if settings.threads == 1:
        yield from (resolve(*_split(block)) for block in blocks)
        return
    # A pipeline: this thread reads, several split blocks, and one resolves them in order.
    workers = min(settings.threads - 1, _MAX_SPLITTERS)
    with ThreadPoolExecutor(workers) as splitters, ThreadPoolExecutor(1) as resolver:
        ahead: deque[Future[np.ndarray]] = deque()
        for block in blocks:
            split = splitters.submit(_split, block)
            ahead.append(resolver.submit(lambda split: resolve(*split.result()), split))
            if len(ahead) > workers + 1:
                yield ahead.popleft().result()
        yield from (future.result() for future in ahead)


class _KnownRuns:
    """The tokens of each run seen so far: run i's start at first_token[i] and end at a BREAK."""

    def __init__(self, tally: Tally, how: Tokenization) -> None:
        self._tally, self._how = tally, how
        self.forget()

    def forget(self) -> None:
        self.runs = Table()
        self.tokens = np.zeros(0, np.int32)
        self._first_token = np.zeros(1, np.int64)

    def learn(self, runs: Table) -> np.ndarray:
        """Tokenize the runs that are new, and say where the tokens of each run start."""
        old = self.runs.size
        ids = self.runs.ids_of(runs.lines())
        text = tokenize_lines(self.runs.lines(old).decode(), self._how)
        tokens = self._tally.intern(text.encode())
        used = self._first_token[old]
        self.tokens = grown(self.tokens, used + len(tokens))
        self.tokens[used : used + len(tokens)] = tokens
        self._first_token = grown(self._first_token, self.runs.size + 1)
        self._first_token[old + 1 : self.runs.size + 1] = used + 1 + np.flatnonzero(tokens == BREAK)
        return self._first_token.take(ids)


def _split(block: Block) -> tuple[Block, Table, np.ndarray]:
    runs = Table()
    return block, runs, runs.intern(block.data)


def _sample(runs: Table, run_ids: np.ndarray, how: Tokenization) -> Counter[str]:
    """About how many runs are ids that `words` would alter, by example, and under "" the rest."""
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
    ids: np.ndarray,
    counts: np.ndarray,
) -> int:
    """Write and count the tokens of each run."""
    written = 0
    for run in run_ids:
        if run == BREAK:
            ids[written] = BREAK
            written += 1
            continue
        at = first_token[run]
        while tokens[at] != BREAK:
            ids[written] = tokens[at]
            counts[tokens[at]] += 1
            written, at = written + 1, at + 1
    return written
