"""The one pass over the text: count every token, and write the text down as token ids.

A raw token is what lies between two spaces, such as `Hello,`. Compiled code finds the distinct
ones, and Python tokenizes each only once. That gives full Unicode rules at nearly the speed of
splitting bytes.
"""

import functools
import operator
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field

import numpy as np
from numpy import uint64  # an unsigned index spares Numba its test for a negative one

from w2vcli.config import ReadingSettings
from w2vcli.corpus.interning import InternTable, grown
from w2vcli.corpus.stream import BREAK
from w2vcli.jit import kernel
from w2vcli.sources.files import Piece
from w2vcli.store.tokenization import Tokenization
from w2vcli.text.tokenizer import SKIPPED, tokenize_lines

# To save memory, raw tokens are forgotten once they are twice the tokens, within these bounds.
REMEMBERED_RAW_TOKENS = 600_000, 1_200_000
_BLOCKS_AHEAD = 3  # at each step


@dataclass
class TokenCounts:
    """The distinct tokens of a text, and how often each occurs. Token 0 is the over-long ones."""

    tokens: InternTable = field(default_factory=InternTable)
    counts: np.ndarray = field(default_factory=lambda: np.zeros(1, np.int64))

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


def scan(
    blocks: Iterable[Piece], settings: ReadingSettings, counted: TokenCounts
) -> Iterator[np.ndarray]:
    """Each block as token ids, with a BREAK at each boundary. It counts the tokens too."""
    tokenization = Tokenization.of(settings)
    tables: dict[bool, _RawTokens] = {}  # of texts, and of finished tokens

    def split(block: Piece) -> Callable[[], np.ndarray]:
        """Number its raw tokens. Returns the next step, which tokenizes the new ones."""
        raw_tokens = tables.get(block.whole)
        limit = np.clip(2 * counted.tokens.size, *REMEMBERED_RAW_TOKENS)
        if not raw_tokens or raw_tokens.table.size > limit:
            cut_by = Tokenization("whitespace") if block.whole else tokenization
            raw_tokens = tables[block.whole] = _RawTokens(counted, cut_by)
        old = raw_tokens.table.size
        raw_ids = raw_tokens.table.intern(block.data)
        new_ids = range(old, raw_tokens.table.size)
        return functools.partial(raw_tokens.expand, raw_ids, new_ids, room=len(block.data))

    if settings.threads == 1:
        yield from (split(block)() for block in blocks)
        return
    # A pipeline: this thread reads, a second splits, and a third tokenizes.
    with ThreadPoolExecutor(1) as splitter, ThreadPoolExecutor(1) as tokenizer:
        splits = splitter.map(split, blocks, buffersize=_BLOCKS_AHEAD)
        yield from tokenizer.map(operator.call, splits, buffersize=_BLOCKS_AHEAD)


class _RawTokens:
    """The raw tokens seen so far, and their tokens.

    The tokens lie in a list, with a BREAK after each raw token's. Its code is ~i if they begin at
    i. But most have one token, and that is their code, which saves a look in the list.
    """

    def __init__(self, counted: TokenCounts, tokenization: Tokenization) -> None:
        self.table = InternTable()
        self._counted, self._tokenization = counted, tokenization
        self._codes = np.zeros(0, np.int32)
        self._list = np.zeros(0, np.int32)
        self._listed = 0

    def _learn(self, new_ids: range) -> None:
        self._codes = grown(self._codes, new_ids.stop)
        # Most raw tokens are ASCII, and by themselves they are tokenized three times as fast.
        is_ascii = self.table.are_ascii(new_ids)
        for group in filter(np.any, (is_ascii, ~is_ascii)):
            raw_ids = new_ids.start + np.flatnonzero(group)
            text = tokenize_lines(self.table.lines_of(raw_ids).decode(), self._tokenization)
            tokens = self._counted.intern(text.encode())
            ends = np.flatnonzero(tokens == BREAK)
            starts, listed = np.append(0, ends[:-1] + 1), self._listed
            self._codes[raw_ids] = np.where(ends - starts == 1, tokens[starts], ~(listed + starts))
            self._listed += len(tokens)
            self._list = grown(self._list, self._listed)
            self._list[listed : self._listed] = tokens

    def expand(self, raw_ids: np.ndarray, new_ids: range, room: int) -> np.ndarray:
        """The token ids of a text. `new_ids` are the raw tokens that no earlier text had."""
        self._learn(new_ids)
        ids = np.empty(room, np.int32)
        length = _expand(raw_ids, self._codes, self._list, ids, self._counted.counts)
        return ids[:length].copy()


@kernel
def _expand(
    raw_ids: np.ndarray, codes: np.ndarray, listed: np.ndarray, ids: np.ndarray, counts: np.ndarray
) -> int:
    """Write and count the tokens of each raw token. Returns how many ids there are."""
    written = 0
    for raw in raw_ids:
        code = BREAK if raw == BREAK else codes[uint64(raw)]
        if code >= 0 or raw == BREAK:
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
