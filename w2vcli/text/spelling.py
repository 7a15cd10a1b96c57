"""Typed words and texts as a model spells them. Nothing here needs Numba."""

import unicodedata
from collections.abc import Container, Iterable, Sequence

from w2vcli.store.tokenization import Phrase, Tokenization
from w2vcli.text.tokenizer import folded, tokenize


def stands_for(typed: str, how: Tokenization | None, known: Container[str]) -> str | None:
    """The known word that differs from this one only in its spaces, Unicode form or case."""
    joined = as_item(typed)
    spellings = [typed, joined, *(unicodedata.normalize(form, joined) for form in ("NFC", "NFD"))]
    if how:
        spellings.append(folded(joined, how))
    return next((word for word in dict.fromkeys(spellings) if word in known), None)


def as_item(text: str) -> str:
    """The one token for an item or a phrase: `oat_milk` for ` oat  milk`."""
    return "_".join(text.split())


def words_of(text: str, how: Tokenization) -> list[str]:
    """A text as training would have seen it, with its phrases joined."""
    words = tokenize(text, how)
    for phrases in how.rounds:
        words = _joined(words, phrases)
    return words


def _joined(words: Sequence[str], phrases: Iterable[Phrase]) -> list[str]:
    """From the left, the longest phrase at each place, as phrases/joining.py does to a corpus."""
    present = set(words)
    possible = {phrase for phrase in phrases if phrase[0] in present}
    lengths = sorted(set(map(len, possible)), reverse=True)
    result, at = [], 0
    while at < len(words):
        length = next((n for n in lengths if tuple(words[at : at + n]) in possible), 1)
        result.append("_".join(words[at : at + length]))
        at += length
    return result
