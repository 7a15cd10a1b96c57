"""Collocations such as new_york: pairs of words that are neighbours far more often than chance.

A pair is a phrase when it is frequent enough and its normalised pointwise mutual information,
log(p(ab) / (p(a) p(b))) / -log p(ab), reaches a threshold. NPMI lies between -1 and 1 whatever the
size of the corpus, so one threshold serves all.
"""

import math
from pathlib import Path

import numpy as np

from w2vcli.corpus.scanner import Tally
from w2vcli.corpus.stream import spill
from w2vcli.corpus.table import BREAK
from w2vcli.store.tokenization import Phrase
from w2vcli.system.jit import kernel

NPMI_THRESHOLD = 0.5
MIN_PAIR_COUNT = 5  # below it, chance alone gives two rare words a high score


def learn_phrases(
    tally: Tally, ids: np.ndarray, min_count: int, scratch_folder: Path | None
) -> list[Phrase]:
    """Group the text by first word, then count each word's followers: exact, with no pair table."""
    min_count = max(min_count, MIN_PAIR_COUNT)
    counts = tally.counts[: tally.tokens.size].copy()
    total = int(counts.sum())
    counts[0] = 0
    counts[counts < min_count] = 0
    starts, room = np.cumsum(counts) - counts, int(counts.sum())
    block = np.zeros(2**20, np.int32)
    followers = spill((block[: room - at] for at in range(0, room, len(block))), scratch_folder)
    ends = starts.copy()
    _group_followers(ids, counts, ends, followers)
    _keep_phrases(followers, starts, ends, counts, np.zeros_like(counts), total, min_count)
    found = ends - starts
    firsts = np.repeat(np.arange(len(counts)), found)
    seconds = followers[np.repeat(ends - np.cumsum(found), found) + np.arange(len(firsts))]
    pairs = zip(tally.tokens.entries(firsts), tally.tokens.entries(seconds), strict=True)
    return [(first.decode(), second.decode()) for first, second in sorted(pairs)]


def join_phrases(tally: Tally, ids: np.ndarray, phrases: list[Phrase]) -> np.ndarray:
    """Replace each phrase in the text with one token, from left to right, and mend the counts."""
    firsts, seconds = (tally.ids_of(phrase[side] for phrase in phrases) for side in (0, 1))
    joined = tally.ids_of(map("_".join, phrases))
    order = np.lexsort((seconds, firsts))
    starts = np.searchsorted(firsts[order], np.arange(tally.tokens.size + 1)).astype(np.int32)
    return ids[: _join(ids, starts, seconds[order], joined[order], tally.counts)]


@kernel
def _group_followers(
    ids: np.ndarray, counts: np.ndarray, ends: np.ndarray, followers: np.ndarray
) -> None:
    for i in range(len(ids) - 1):
        first, second = ids[i], ids[i + 1]
        if first != BREAK and second != BREAK and counts[first]:
            followers[ends[first]] = second
            ends[first] += 1


@kernel
def _keep_phrases(
    followers: np.ndarray,
    starts: np.ndarray,
    ends: np.ndarray,
    counts: np.ndarray,
    together: np.ndarray,
    total: int,
    min_count: int,
) -> None:
    """Cut each word's followers down to those that make a phrase with it, once each."""
    for first in range(len(counts)):
        for at in range(starts[first], ends[first]):
            together[followers[at]] += 1
        kept = starts[first]
        for at in range(starts[first], ends[first]):
            second = followers[at]
            if together[second] >= min_count and counts[second]:
                joint = together[second] / total
                chance = (counts[first] / total) * (counts[second] / total)
                if math.log(joint / chance) >= -NPMI_THRESHOLD * math.log(joint):
                    followers[kept] = second
                    kept += 1
            together[second] = 0
        ends[first] = kept


@kernel
def _join(
    ids: np.ndarray, starts: np.ndarray, seconds: np.ndarray, joined: np.ndarray, counts: np.ndarray
) -> int:
    """Token w begins the phrases starts[w] to starts[w + 1], which are sorted by second word."""
    read = written = 0
    while read < len(ids):
        token = ids[read]
        read += 1
        if token != BREAK:  # the stream ends with a BREAK, so there is a next id
            low, size = np.int64(starts[token]), np.int64(starts[token + 1] - starts[token])
            while size > 1:
                half = size // 2
                low, size = low + half * (seconds[low + half] <= ids[read]), size - half
            if size and seconds[low] == ids[read]:
                counts[token] -= 1
                counts[ids[read]] -= 1
                token = joined[low]
                counts[token] += 1
                read += 1
        ids[written] = token
        written += 1
    return written
