"""Choosing the vocabulary from the counted tokens."""

import logging
from dataclasses import dataclass

import numpy as np

from w2vcli.config import ReadingSettings
from w2vcli.corpus.scanner import TokenCounts
from w2vcli.errors import W2VError
from w2vcli.store.tokenization import Tokenization
from w2vcli.store.vocabulary import Vocabulary
from w2vcli.text.tokenizer import MAX_TOKEN_CHARACTERS, tokenize

log = logging.getLogger(__name__)

_LEAST_COVERAGE = 0.05
_SENTENCE_WORDS = 6  # few names of items have so many


@dataclass(frozen=True)
class Statistics:
    tokens: int
    distinct: int
    skipped: int  # over-long tokens, which are not among the others
    words: int  # in the vocabulary
    covered: int  # tokens that are vocabulary words

    def summary(self) -> str:
        skipped = f"; skipped {self.skipped:,} of over {MAX_TOKEN_CHARACTERS} characters"
        return (
            f"{self.tokens:,} tokens, {self.distinct:,} distinct{skipped if self.skipped else ''}; "
            f"the vocabulary of {self.words:,} words covers {self.covered / self.tokens:.1%}"
        )


@dataclass(frozen=True)
class ChosenVocabulary:
    vocabulary: Vocabulary
    token_ids: np.ndarray  # of each word, in the token counts that it was chosen from
    counts: np.ndarray  # in this corpus, whereas the vocabulary's include an inherited one's
    statistics: Statistics


def choose_vocabulary(
    counted: TokenCounts,
    settings: ReadingSettings,
    fixed: list[str] | None = None,
    inherited: Vocabulary | None = None,
) -> ChosenVocabulary:
    """The frequent tokens and any `inherited` words, or else the `fixed` words in their order."""
    skipped, counted.counts[0] = int(counted.counts[0]), 0
    tokens, distinct = int(counted.counts.sum()), int(np.count_nonzero(counted.counts))
    if tokens == 0 and (settings.where or settings.include):
        flag = "where" if settings.where else "include"
        raise W2VError(f"--{flag} {getattr(settings, flag)!r} selects no text")
    if tokens == 0:
        cause = f" of up to {MAX_TOKEN_CHARACTERS} characters" if skipped else ""
        raise W2VError(f"the corpus is empty: it holds no words{cause}")
    if fixed is None:
        frequent = np.flatnonzero(counted.counts >= settings.min_count)
        ids = counted.tokens.sort(frequent, counted.counts)[: settings.max_vocab]
    else:
        ids = counted.ids_of(fixed)
        _check_absent(
            [w for w, n in zip(fixed, counted.counts[ids], strict=True) if not n], settings
        )
    if inherited:
        ids, vocabulary = _extend(counted, ids, inherited, is_fixed=fixed is not None)
    else:
        vocabulary = _vocabulary(counted, ids)
    counts = counted.counts[ids]
    if np.count_nonzero(counts) < 2:
        raise W2VError(_too_few_words(counted, distinct, settings))
    if counts.sum() < _LEAST_COVERAGE * tokens and fixed is None and not settings.max_vocab:
        raise W2VError(
            f"the vocabulary of {len(ids):,} words covers only {counts.sum() / tokens:.1%} of the "
            f"corpus: {_why_rare(counted, settings) or 'add text, or lower --min-count'}"
        )
    return ChosenVocabulary(
        vocabulary, ids, counts, Statistics(tokens, distinct, skipped, len(ids), int(counts.sum()))
    )


def _vocabulary(counted: TokenCounts, ids: np.ndarray) -> Vocabulary:
    """One format for all the lines, so that no word need become a Python object."""
    lines = counted.tokens.lines_of(ids).replace(b"%", b"%%").replace(b"\n", b" %d\n")
    return Vocabulary(lines % tuple(counted.counts[ids].tolist()))


def _extend(
    counted: TokenCounts, chosen: np.ndarray, old: Vocabulary, is_fixed: bool
) -> tuple[np.ndarray, Vocabulary]:
    old_ids = counted.ids_of(old.words)
    totals = counted.counts.copy()
    totals[old_ids] += old.counts
    ids = chosen
    if not is_fixed:
        ids = np.concatenate([chosen, old_ids[~np.isin(old_ids, chosen)]])
        has_count = totals[ids] > 0  # another tool's words have none, and stay in their order
        ids = np.concatenate([counted.tokens.sort(ids[has_count], totals), ids[~has_count]])
    spelling = dict(zip(old_ids.tolist(), old.words, strict=True))
    entries = zip(ids.tolist(), counted.tokens.entries(ids), strict=True)
    words = (spelling.get(token) or entry for token, entry in entries)
    return ids, Vocabulary.of(words, totals[ids].tolist())


def _check_absent(absent: list[str], settings: ReadingSettings) -> None:
    tokenization = Tokenization.of(settings)
    for word in absent:
        if tokenize(word, tokenization) != [word] and len(word) <= MAX_TOKEN_CHARACTERS:
            needs_no_rules = tokenize(word, tokenization._replace(rules=frozenset())) == [word]
            flag = "--rules none" if needs_no_rules else "--tokenizer whitespace"
            raise W2VError(
                f"{settings.vocab} was made with another tokenizer: {settings.tokenizer} never "
                f"gives {word!r}. Pass {flag}, or build it again"
            )
    if absent:
        log.warning(
            "the corpus lacks %s of the vocabulary's words, such as %r: they stay untrained",
            *(f"{len(absent):,}", absent[0]),
        )


def _too_few_words(counted: TokenCounts, distinct: int, settings: ReadingSettings) -> str:
    if distinct < 2:
        return "the corpus has only one distinct word"
    if settings.vocab:
        return f"fewer than two of the words in {settings.vocab} occur in the corpus"
    if cause := _why_rare(counted, settings):
        return f"no two tokens occur {settings.min_count} times: {cause}"
    workable = int(np.sort(counted.counts)[-2])
    kept = np.count_nonzero(counted.counts >= workable)
    everything = f", and --min-count 1 all {distinct:,}" if workable > 1 else ""
    return (
        f"the vocabulary is empty, as no two words occur {settings.min_count} times: "
        f"--min-count {workable} would keep {kept:,} words{everything}"
    )


def _why_rare(counted: TokenCounts, settings: ReadingSettings) -> str:
    """The likely cause, if there is one other than too little text."""
    examples = counted.tokens.entries(np.flatnonzero(counted.counts)[:100])
    example = sorted(examples, key=len)[len(examples) // 2]
    if settings.items and example.count("_") + 1 >= _SENTENCE_WORDS:
        return (
            f"each cell is one item, such as {example[:40]!r}. If they are texts, pass "
            "--tokenizer words --no-items"
        )
    if settings.tokenizer == "whitespace" and example.count(",") > 1:
        return f"{example[:40]!r} is one token. If it is a list, pass --format lists"
    return ""
