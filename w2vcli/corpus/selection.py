"""Choosing the vocabulary from the counted tokens."""

import logging
from dataclasses import dataclass

import numpy as np

from w2vcli.config import Settings
from w2vcli.corpus.scanner import Tally
from w2vcli.errors import W2VError
from w2vcli.store.tokenization import Tokenization
from w2vcli.store.vocabulary import Vocabulary
from w2vcli.text.tokenizer import MAX_TOKEN_CHARACTERS, tokenize

log = logging.getLogger(__name__)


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
    token_ids: np.ndarray  # of each word, in the tally that it was chosen from
    counts: np.ndarray  # in this corpus, whereas the vocabulary's include an inherited one's
    statistics: Statistics


def choose_vocabulary(
    tally: Tally,
    settings: Settings,
    fixed: list[str] | None = None,
    inherited: Vocabulary | None = None,
) -> ChosenVocabulary:
    """The frequent tokens, or else the `fixed` words in their order; and any `inherited` words."""
    skipped, tally.counts[0] = int(tally.counts[0]), 0
    tokens, distinct = int(tally.counts.sum()), int(np.count_nonzero(tally.counts))
    if tokens == 0:
        cause = f" of up to {MAX_TOKEN_CHARACTERS} characters" if skipped else ""
        raise W2VError(f"the corpus is empty: it holds no words{cause}")
    _refuse_damaging_ids(tally, Tokenization.of(settings))
    if fixed is None:
        frequent = np.flatnonzero(tally.counts >= settings.min_count)
        ids = tally.tokens.sort(frequent, tally.counts)[: settings.max_vocab]
    else:
        ids = tally.ids_of(fixed)
        _check_absent([w for w, n in zip(fixed, tally.counts[ids], strict=True) if not n], settings)
    if inherited:
        ids, vocabulary = _extend(tally, ids, inherited, keep_order=fixed is not None)
    else:
        vocabulary = _vocabulary(tally, ids)
    counts = tally.counts[ids]
    if np.count_nonzero(counts) < 2:
        raise W2VError(_too_few_words(tally, distinct, settings))
    return ChosenVocabulary(
        vocabulary, ids, counts, Statistics(tokens, distinct, skipped, len(ids), int(counts.sum()))
    )


def _vocabulary(tally: Tally, ids: np.ndarray) -> Vocabulary:
    """One format for all the lines, so that no word need become a Python object."""
    lines = tally.tokens.lines_of(ids).replace(b"%", b"%%").replace(b"\n", b" %d\n")
    return Vocabulary(lines % tuple(tally.counts[ids].tolist()))


def _extend(
    tally: Tally, chosen: np.ndarray, old: Vocabulary, keep_order: bool
) -> tuple[np.ndarray, Vocabulary]:
    old_ids = tally.ids_of(old.words)
    totals = tally.counts.copy()
    totals[old_ids] += old.counts
    ids = np.concatenate([chosen, old_ids[~np.isin(old_ids, chosen)]])
    if not keep_order:  # another tool's words have no counts, and stay in their order
        counted = totals[ids] > 0
        ids = np.concatenate([tally.tokens.sort(ids[counted], totals), ids[~counted]])
    spelling = dict(zip(old_ids.tolist(), old.words, strict=True))
    entries = zip(ids.tolist(), tally.tokens.entries(ids), strict=True)
    words = (spelling.get(token) or entry for token, entry in entries)
    return ids, Vocabulary.of(words, totals[ids].tolist())


def _refuse_damaging_ids(tally: Tally, how: Tokenization) -> None:
    if tally.id_sample[""] < tally.id_sample.total() / 2:
        example = next(run for run in tally.id_sample if run)
        raise W2VError(
            f"most tokens look like ids, and the default tokenizer would turn {example!r} into "
            f"{' '.join(tokenize(example, how))!r}: pass --tokenizer whitespace to keep them "
            "as they are, or --tokenizer words"
        )


def _check_absent(absent: list[str], settings: Settings) -> None:
    how = Tokenization.of(settings)
    for word in absent:
        if tokenize(word, how) != [word] and len(word) <= MAX_TOKEN_CHARACTERS:
            needs_no_rules = tokenize(word, how._replace(rules=frozenset())) == [word]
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


def _too_few_words(tally: Tally, distinct: int, settings: Settings) -> str:
    if distinct < 2:
        return "the corpus has only one distinct word"
    if settings.vocab:
        return f"fewer than two of the words in {settings.vocab} occur in the corpus"
    workable = int(np.sort(tally.counts)[-2])
    kept = np.count_nonzero(tally.counts >= workable)
    everything = f", and --min-count 1 all {distinct:,}" if workable > 1 else ""
    return (
        f"the vocabulary is empty, as no two words occur {settings.min_count} times: "
        f"--min-count {workable} would keep {kept:,} words{everything}"
    )
