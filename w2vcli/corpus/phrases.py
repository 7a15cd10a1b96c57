"""Finding and joining phrases: words that are neighbours far more often than chance.

Two words are a phrase when they are together often enough and their normalised pointwise mutual
information, log(p(ab) / (p(a) p(b))) / -log p(ab), reaches a threshold. NPMI lies between -1 and 1
whatever the size of the corpus, so one threshold serves all.

The commonest function words may link the two, as in bank_of_england. The search is repeated on the
joined text, and so new_york grows into new_york_city.
"""

import itertools
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from w2vcli.config import ReadingSettings
from w2vcli.corpus.scanner import TokenCounts
from w2vcli.corpus.stream import BREAK, spill
from w2vcli.jit import inline, kernel
from w2vcli.store.tokenization import Phrase

MIN_PHRASE_COUNT = 5  # below it, chance alone gives two rare words a high score
STRONG = 0.5  # these are joined first, or a weak neighbour on the left could take half of one
TIGHT, TIGHTEST = 0.6, 0.8  # what a phrase needs if it may have a function word at an end
LINKS = 7  # how many function words may link; with 0 for none, each fits 3 bits
_TOKENS_AT_ONCE = 2**20

_FUNCTION_WORDS, _CLEAR_ONES = 120, 40
_FREQUENT_WORDS = 1000  # only these are looked at
_LEAST_SHARE = 3e-4  # of the text, for a function word
_EVEN, _TOPICAL = 0.5, 6.0  # in burstiness: `the` has 0.1, `new` 1.6, and `city` 10
_PASSAGE = 500  # tokens
_SAMPLED_PASSAGES = 4000
_NONE = np.zeros(0, np.int64)


class CommonWords(NamedTuple):
    """Token ids. Each kind includes those above it."""

    certain: np.ndarray = _NONE  # function words beyond doubt: the, which
    clear: np.ndarray = _NONE  # his, were; but in a nation's speeches, `united` too
    likely: np.ndarray = _NONE  # into, would; but `new` and `mr` too. The clearest come first
    general: np.ndarray = _NONE  # of no topic: least, rather


class _Candidates(NamedTuple):
    """Each is a first word, up to two links, and a last word. All four fit one number."""

    first: np.ndarray
    link: np.ndarray  # 0 for none, or else a place in the list of links, from 1
    second_link: np.ndarray
    last: np.ndarray

    def packed(self) -> np.ndarray:
        first, link, second_link, last = (part.astype(np.int64) for part in self)
        return first << 34 | link << 31 | second_link << 28 | last

    @classmethod
    def unpacked(cls, keys: np.ndarray) -> _Candidates:
        return cls(keys >> 34, keys >> 31 & 7, keys >> 28 & 7, keys & (2**28 - 1))


def learn_phrases(
    counted: TokenCounts, ids: np.ndarray, settings: ReadingSettings, scratch_folder: Path | None
) -> tuple[np.ndarray, list[list[Phrase]]]:
    """The text with its phrases joined, and the phrases of each round."""
    min_count, threshold = max(settings.min_count, MIN_PHRASE_COUNT), settings.phrase_threshold
    common = CommonWords()
    if "long-phrases" in settings.rule_set:
        thresholds = [max(threshold, STRONG), threshold, threshold]
        if not settings.items:
            common = common_words(ids, _counts(counted), min_count)
    else:
        thresholds = [threshold if "phrase_threshold" in settings.given else STRONG]
    rounds = []
    for least_npmi in thresholds:
        if phrases := _find(counted, ids, common, min_count, least_npmi, scratch_folder):
            ids = Joiner(counted, phrases).join(ids)
            rounds.append(phrases)
    return ids, rounds


def _counts(counted: TokenCounts) -> np.ndarray:
    """With none for token 0, which stands for the over-long ones."""
    return np.concatenate([[0], counted.counts[1 : counted.tokens.size]])


def _find(
    counted: TokenCounts,
    ids: np.ndarray,
    common: CommonWords,
    min_count: int,
    least_npmi: float,
    scratch_folder: Path | None,
) -> list[Phrase]:
    counts, total = _counts(counted), int(counted.counts.sum())
    links = common.likely[:LINKS]
    keys = spill(_candidates(ids, counts >= min_count, links), scratch_folder, np.int64)[:-1]
    keys.sort()  # so that equal ones lie together: exact counts, with no table of pairs in memory
    keys, together = _frequent(keys, min_count)
    found = _Candidates.unpacked(keys)

    joint = together / total
    chance = (counts[found.first] / total) * (counts[found.last] / total)
    npmi = np.log(joint / chance) / -np.log(joint)
    is_phrase = npmi >= np.maximum(least_npmi, _needed_for_function_words(found, common))

    found = _Candidates.unpacked(keys[is_phrase])
    spelled = counted.tokens.entries
    link_words = ["", *spelled(links)]
    middles = ([link_words[n] for n in column] for column in (found.link, found.second_link))
    parts = zip(spelled(found.first), *middles, spelled(found.last), strict=True)
    return sorted(tuple(filter(None, words)) for words in parts)


def _needed_for_function_words(found: _Candidates, common: CommonWords) -> np.ndarray:
    """The NPMI that each candidate needs, if a function word is at an end of it."""
    ends = np.array([found.first, found.last])

    def has(words: np.ndarray) -> np.ndarray:
        return np.asarray(np.isin(ends, words).any(axis=0))

    needed = np.where(has(common.likely), TIGHTEST, -1)  # united_states, but not rather_than
    has_topic = ~np.isin(ends, common.general).all(axis=0)
    needed[has(common.likely) & ~has(common.clear) & has_topic] = TIGHT  # new_york, mr_darcy
    needed[has(common.certain) | (has(common.likely) & (found.link > 0))] = np.inf
    return needed


def _candidates(ids: np.ndarray, is_common: np.ndarray, links: np.ndarray) -> Iterator[np.ndarray]:
    """Every place where two common words are neighbours, or have only links between them."""
    may_end = np.append(is_common, False)  # the last is for BREAK, which is -1
    may_end[links] = False
    link_number = np.zeros(len(may_end), np.uint8)
    link_number[links] = np.arange(1, len(links) + 1)
    for start in range(0, len(ids), _TOKENS_AT_ONCE):
        tokens = np.append(ids[start : start + _TOKENS_AT_ONCE + 3], np.full(3, BREAK, np.int32))
        ends, numbers = may_end.take(tokens), link_number.take(tokens)
        first = np.flatnonzero(ends[:_TOKENS_AT_ONCE])
        link = numbers[first + 1]
        second_link = numbers[first + 2] * (link > 0)
        last = first + 1 + (link > 0) + (second_link > 0)
        yield _Candidates(tokens[first], link, second_link, tokens[last]).packed()[ends[last]]


def _frequent(keys: np.ndarray, min_count: int) -> tuple[np.ndarray, np.ndarray]:
    """The sorted keys that occur at least so often, and how often."""
    found = [np.zeros(0, np.int64)]
    for start in range(0, len(keys), _TOKENS_AT_ONCE):
        later = keys[start + min_count - 1 :][:_TOKENS_AT_ONCE]
        found.append(np.unique(later[later == keys[start : start + len(later)]]))
    frequent = np.unique(np.concatenate(found))
    return frequent, keys.searchsorted(frequent, "right") - keys.searchsorted(frequent)


def common_words(ids: np.ndarray, counts: np.ndarray, min_count: int) -> CommonWords:
    """The function words (the, of, has) of any language, with no list.

    They are frequent, and they are spread evenly. A word of content comes in bursts, where its
    topic is discussed (Church and Gale, 1995, "Poisson mixtures").
    """
    kept = np.flatnonzero(counts >= min_count)
    usual = np.median(counts[kept]) if len(kept) else np.inf
    if counts.max() < 8 * usual:  # no language has words of such equal frequency
        return CommonWords()
    words = kept[counts[kept] >= 3 * usual]
    words = words[np.argsort(-counts[words], kind="stable")[:_FREQUENT_WORDS]]
    burstiness = _burstiness(ids, words, len(counts))
    ranked = words[np.argsort(-counts[words] / (1 + burstiness) ** 2, kind="stable")]
    likely = ranked[counts[ranked] >= _LEAST_SHARE * counts.sum()][:_FUNCTION_WORDS]
    clear = likely[:_CLEAR_ONES]
    has_topics = np.count_nonzero(burstiness > 1) > len(words) / 4  # shuffled lines have none
    general = np.union1d(likely, words[burstiness < _TOPICAL]) if has_topics else likely
    return CommonWords(np.intersect1d(clear, words[burstiness < _EVEN]), clear, likely, general)


def _burstiness(ids: np.ndarray, words: np.ndarray, tokens: int) -> np.ndarray:
    """How much each word's rate varies between passages, beyond chance: 0 for an even spread."""
    passages = ids[: len(ids) // _PASSAGE * _PASSAGE].reshape(-1, _PASSAGE)
    if len(passages) < 2:
        return np.zeros(len(words))
    passages = passages[:: len(passages) // _SAMPLED_PASSAGES + 1]
    column = np.full(tokens + 1, len(words))  # the last column is for all the other tokens
    column[words], column[BREAK] = np.arange(len(words)), len(words)
    seen = np.array([np.bincount(column[p], minlength=len(words) + 1)[:-1] for p in passages])
    mean = np.maximum(seen.mean(axis=0), 1e-9)
    return np.maximum(seen.var(axis=0) - mean, 0) / mean**2


class Joiner:
    """Replaces phrases with single tokens: from the left, the longest at each place.

    The phrases form a tree, in which each word leads from one node to the next.
    """

    def __init__(self, counted: TokenCounts, phrases: Sequence[Phrase]) -> None:
        self._counted = counted
        words = iter(counted.ids_of(itertools.chain.from_iterable(phrases)).tolist())
        tokens = counted.ids_of(map("_".join, phrases))
        roots = counted.tokens.size  # node t, below this, is where token t leads at first
        edges: dict[tuple[int, int], int] = {}
        ends = []
        for phrase in phrases:
            node = next(words)
            for word in itertools.islice(words, len(phrase) - 1):
                node = edges.setdefault((node, word), roots + len(edges))
            ends.append(node)
        table = np.array([(*edge, node) for edge, node in edges.items()], np.int32).reshape(-1, 3)
        origins, labels, targets = table[np.lexsort((table[:, 1], table[:, 0]))].T.copy()
        nodes = roots + len(edges)
        joined = np.full(nodes, BREAK, np.int32)
        joined[ends] = tokens
        first_edge = np.searchsorted(origins, np.arange(nodes + 1)).astype(np.int32)
        self._tree = _Tree(roots, first_edge, labels, targets, joined)

    def join(self, ids: np.ndarray) -> np.ndarray:
        """Join in place, and mend the token counts."""
        return ids[: _join(ids, self._tree, self._counted.counts)]


class _Tree(NamedTuple):
    roots: int
    first_edge: np.ndarray  # node n has the edges from first_edge[n] to first_edge[n + 1]
    labels: np.ndarray  # each edge's word, in rising order within a node
    targets: np.ndarray  # the node that it leads to
    joined: np.ndarray  # the token for the phrase that ends at a node, or BREAK


@inline
def _next_node(tree: _Tree, node: np.int64, word: int) -> int:
    """Where the word leads from the node, or -1. A binary search, with no branch to mispredict."""
    low = np.int64(tree.first_edge[node])
    size = tree.first_edge[node + 1] - low
    while size > 1:
        half = size // 2
        low, size = low + half * (tree.labels[low + half] <= word), size - half
    return int(tree.targets[low]) if size and tree.labels[low] == word else -1


@kernel
def _join(ids: np.ndarray, tree: _Tree, counts: np.ndarray) -> int:
    start = written = 0
    while start < len(ids):
        token, stop = ids[start], start + 1
        node, at = np.int64(token if token < tree.roots else -1), stop
        while node >= 0 and at < len(ids):
            node, at = np.int64(_next_node(tree, node, ids[at])), at + 1
            if node >= 0 and tree.joined[node] != BREAK:
                token, stop = tree.joined[node], at
        if stop > start + 1:
            counts[token] += 1
            for at in range(start, stop):
                counts[ids[at]] -= 1
        ids[written] = token
        start, written = stop, written + 1
    return written
