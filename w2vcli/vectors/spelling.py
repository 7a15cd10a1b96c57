"""Suggestions for a word that is not in the vocabulary."""

import difflib

_MOST_SEARCHED = 200_000  # the most frequent words; a typo is seldom of a rarer one


def close_spellings(word: str, words: list[str], n: int = 3) -> list[str]:
    """The same word in another case, then the most alike, and of those the most frequent."""
    folded = word.casefold()
    letters, matcher = set(folded), difflib.SequenceMatcher(b=folded)
    scored = []
    for rank, candidate in enumerate(words[:_MOST_SEARCHED]):
        if abs(len(candidate) - len(word)) <= 2:
            other = candidate.casefold()
            if len(letters.symmetric_difference(other)) <= 2 + len(word) // 8:
                matcher.set_seq1(other)
                # The quick ratio ignores order, so that swapped letters count as close.
                if (quick := matcher.quick_ratio()) >= 0.7 and (ratio := matcher.ratio()) >= 0.65:
                    scored.append((-quick - ratio, rank, candidate))
    return [candidate for *_, candidate in sorted(scored)[:n]]
