"""The neighbour score: how many of a word's nearest words are related to it."""

import re
from pathlib import Path

import numpy as np
from xopen import xopen

from w2vcli import Vectors

RANKS = slice(100, 3000)  # common words, but not function words
LISTED = 10
_INFLECTION = re.compile(r"(?=(s|es|ies|ed|ied|ing|er|est)$)")


def read_related(path: Path) -> dict[str, set[str]]:
    """Each line is a word, and then the words that are related to it."""
    with xopen(path, encoding="utf-8") as lines:
        return {words[0]: set(words[1:]) for words in map(str.split, lines) if words}


def neighbour_score(vectors: Vectors, related: dict[str, set[str]]) -> float:
    """In percent. A word's own inflections are no test of meaning, so they are passed over."""
    hits = []
    for word in filter(related.__contains__, vectors.words[RANKS]):
        forms = (_base_forms(near) for near, _ in vectors.similar(word, n=LISTED + 6))
        others = [each for each in forms if word not in each][:LISTED]
        hits += [not each.isdisjoint(related[word]) for each in others]
    return 100 * float(np.mean(hits))


def _base_forms(word: str) -> set[str]:
    """The word, and the English words that it may be an inflection of."""
    forms = {word}
    for match in _INFLECTION.finditer(word):
        stem, ending = word[: match.start()], match[1]
        forms.add(stem + "y" if ending in ("ies", "ied") else stem)
        if ending in ("ed", "ing"):
            forms.add(stem + "e")
    return forms
