"""Suggestions for a word that is not in the vocabulary."""

import re

from rapidfuzz import process
from rapidfuzz.distance import OSA  # edits: a letter added, dropped or changed, or two swapped

_MOST_EDITS = 3


def close_spellings(word: str, words: list[str], n: int = 3) -> list[str]:
    """The words that are the fewest edits away, and of those the most frequent."""
    word, lowered = word.lower(), "\n".join(words).lower().split("\n")
    most = min(_MOST_EDITS, (len(word) + 1) // 3)
    close = process.extract(word, lowered, scorer=OSA.distance, score_cutoff=most, limit=n)
    ranked = [(float(edits), row) for _, edits, row in close]
    # Some files label their words, as in /c/en/badger and badger_NOUN. That is less than an edit.
    labelled = re.compile(rf"(?i:.*[/:]{re.escape(word)})|(?i:{re.escape(word)})[_|/][A-Z]+")
    ranked += [
        (0.5, row)
        for row, other in enumerate(lowered)
        if word in other and labelled.fullmatch(words[row])
    ]
    return list(dict.fromkeys(words[row] for _, row in sorted(ranked)))[:n]
