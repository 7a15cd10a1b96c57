"""Suggestions for a word that is not in the vocabulary."""

import re

from rapidfuzz import process
from rapidfuzz.distance import OSA  # edits: a letter added, dropped or changed, or two swapped

from w2vcli.store.tokenization import Tokenization
from w2vcli.store.vocabulary import Vocabulary
from w2vcli.text.spelling import as_item
from w2vcli.text.tokenizer import folded, tokenize

_MOST_SUGGESTIONS = 3
_MOST_EDITS = 3
_MOST_LETTERS = 1000


def suggestions(typed: str, vocabulary: Vocabulary, how: Tokenization | None) -> list[str]:
    """The word as training would have it, or bare (c for C++), and then close spellings."""
    if len(typed) > _MOST_LETTERS:
        return []
    word, tokens = as_item(typed), []
    if how:
        word, plainly = folded(word, how), how._replace(rules=frozenset())
        tokens = ["_".join(tokenize(typed, way)) for way in (how, plainly)]
    found = [token for token in tokens if token in vocabulary] + _close(word, vocabulary.words)
    return list(dict.fromkeys(found))[:_MOST_SUGGESTIONS]


def _close(word: str, words: list[str]) -> list[str]:
    """The words that are the fewest edits away, and of those the most frequent."""
    word, lowered = word.lower(), "\n".join(words).lower().split("\n")
    most = min(_MOST_EDITS, (len(word) + 1) // 3)
    close = process.extract(
        word, lowered, scorer=OSA.distance, score_cutoff=most, limit=_MOST_SUGGESTIONS
    )
    ranked = [(float(edits), row) for _, edits, row in close]
    # Some files label their words, as in /c/en/badger and badger_NOUN. That is less than an edit.
    labelled = re.compile(rf"(?i:.*[/:]{re.escape(word)})|(?i:{re.escape(word)})[_|/][A-Z]+")
    ranked += [
        (0.5, row)
        for row, other in enumerate(lowered)
        if word in other and labelled.fullmatch(words[row])
    ]
    return [words[row] for _, row in sorted(ranked)]
