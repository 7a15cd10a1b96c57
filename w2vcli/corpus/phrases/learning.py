"""Finding phrases: words that are neighbours far more often than chance.

Two words are a phrase when they are together often enough and their normalised pointwise mutual
information, log(p(ab) / (p(a) p(b))) / -log p(ab), reaches a threshold. NPMI lies between -1 and 1
whatever the size of the corpus, so one threshold serves all.

The commonest function words may link the two, as in bank_of_england. The search is repeated on the
joined text, and so new_york grows into new_york_city.
"""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np

from w2vcli.config import ReadingSettings
from w2vcli.corpus.phrases.function_words import CommonWords, common_words
from w2vcli.corpus.phrases.joining import Joiner
from w2vcli.corpus.scanner import Tally
from w2vcli.corpus.stream import BREAK, spill
from w2vcli.store.tokenization import Phrase

MIN_PHRASE_COUNT = 5  # below it, chance alone gives two rare words a high score
STRONG = 0.5  # these are joined first, or a weak neighbour on the left could take half of one
TIGHT, TIGHTEST = 0.6, 0.8  # what a phrase needs if it may have a function word at an end
LINKS = 7  # how many function words may link; with 0 for none, each fits 3 bits
_TOKENS_AT_ONCE = 2**20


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
    tally: Tally, ids: np.ndarray, settings: ReadingSettings, scratch_folder: Path | None
) -> tuple[np.ndarray, list[list[Phrase]]]:
    """The text with its phrases joined, and the phrases of each round."""
    min_count, threshold = max(settings.min_count, MIN_PHRASE_COUNT), settings.phrase_threshold
    common = CommonWords()
    if "long-phrases" in settings.rule_set:
        thresholds = [max(threshold, STRONG), threshold, threshold]
        if not settings.items:
            common = common_words(ids, _counts(tally), min_count)
    else:
        thresholds = [threshold if "phrase_threshold" in settings.given else STRONG]
    rounds = []
    for least_npmi in thresholds:
        if phrases := _find(tally, ids, common, min_count, least_npmi, scratch_folder):
            ids = Joiner(tally, phrases).join(ids)
            rounds.append(phrases)
    return ids, rounds


def _counts(tally: Tally) -> np.ndarray:
    """With none for token 0, which stands for the over-long ones."""
    return np.concatenate([[0], tally.counts[1 : tally.tokens.size]])


def _find(
    tally: Tally,
    ids: np.ndarray,
    common: CommonWords,
    min_count: int,
    least_npmi: float,
    scratch_folder: Path | None,
) -> list[Phrase]:
    counts, total = _counts(tally), int(tally.counts.sum())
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
    spelled = tally.tokens.entries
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
