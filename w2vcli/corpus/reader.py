"""The reader behind both `build-vocab` and `train`: text in, vocabulary and word ids out."""

import itertools
import logging
import zlib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np

from w2vcli.config import Job, ReadingSettings
from w2vcli.corpus.phrases import Joiner, learn_phrases
from w2vcli.corpus.scanner import TokenCounts, scan
from w2vcli.corpus.selection import ChosenVocabulary, Statistics, choose_vocabulary
from w2vcli.corpus.stream import (
    BREAK,
    DROPPED,
    LONG_LINE,
    are_sorted,
    renumber,
    shuffle_lines,
    spill,
)
from w2vcli.errors import W2VError
from w2vcli.progress import Progress
from w2vcli.sources import Source, find_sources
from w2vcli.sources.files import Reading
from w2vcli.sources.formats import read_blocks
from w2vcli.store.destination import check_outputs
from w2vcli.store.folder import Model
from w2vcli.store.names import is_ours
from w2vcli.store.tokenization import Phrase, Tokenization, tokenization_path
from w2vcli.store.vocabulary import Vocabulary, read_word_list
from w2vcli.system.writing import is_replaceable, writing
from w2vcli.text.tokenizer import as_item, folded, refuse_to_damage, tokenize

log = logging.getLogger(__name__)

_SHOWN_TOKENS = 12
_LEAST_WITH_CONTEXT = 0.05  # of the tokens


@dataclass(frozen=True)
class ScannedText:
    """Text as token ids, before a vocabulary has been chosen."""

    counted: TokenCounts
    ids: np.ndarray
    tokenization: Tokenization
    boundary: str  # that of all the files, or else "auto"
    opening: list[str]  # the first tokens, with | for a boundary
    stopwords: list[str]

    def report(self, chosen: ChosenVocabulary) -> None:
        """Dates, tags or a header that were read as words show here at a glance."""
        commonest = np.argsort(-chosen.counts, kind="stable")[:_SHOWN_TOKENS]
        words = map(chosen.vocabulary.word, commonest.tolist())
        log.info("first tokens: %s", " ".join(token[:30] for token in self.opening))
        log.info("commonest words: %s", " ".join(word[:30] for word in words))
        log.info("%s", chosen.statistics.summary())

    def as_rows(self, token_ids: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Renumber the text in place, so that row i is token_ids[i].

        Returns it, and how many of its lines have each length.
        """
        stopped = self.counted.ids_of(self.stopwords)  # an --init model may have rows for them
        rows = np.full(self.counted.tokens.size, DROPPED, np.int32)
        rows[token_ids] = np.arange(len(token_ids))
        rows[stopped] = DROPPED
        line_lengths = np.zeros(LONG_LINE + 1, np.int64)
        return self.ids[: renumber(self.ids, rows, line_lengths)], line_lengths


@dataclass(frozen=True)
class Corpus:
    vocabulary: Vocabulary
    tokenization: Tokenization
    ids: np.ndarray  # the text as vocabulary rows, with a BREAK after each line
    counts: np.ndarray  # of each row
    line_lengths: np.ndarray  # how many lines have each length; the last counts longer ones too
    statistics: Statistics
    boundary: str  # that of all the files, or else "auto"
    is_shuffled: bool  # its sessions came sorted, and now have no order

    @classmethod
    def of(
        cls,
        scanned: ScannedText,
        chosen: ChosenVocabulary,
        ids: np.ndarray,
        line_lengths: np.ndarray,
        settings: ReadingSettings,
    ) -> Corpus:
        scanned.report(chosen)
        if line_lengths[1] > (1 - _LEAST_WITH_CONTEXT) * chosen.statistics.covered:
            raise W2VError(_no_context(chosen.statistics, scanned.boundary, settings))
        may_be_baskets = settings.items and not settings.order_by and "baskets" in settings.rule_set
        if is_shuffled := may_be_baskets and are_sorted(ids, chosen.vocabulary.word):
            log.info("the items of each session are sorted, which means nothing: shuffling them")
            shuffle_lines(ids)
        words, tokenization, boundary = chosen.vocabulary, scanned.tokenization, scanned.boundary
        counts, statistics = chosen.counts, chosen.statistics
        return cls(
            words, tokenization, ids, counts, line_lengths, statistics, boundary, is_shuffled
        )

    @cached_property
    def checksums(self) -> dict[str, int | None]:
        """The text has none where `ids` is only one machine's share of it."""
        is_whole = len(self.ids) == self.counts.sum() + self.line_lengths.sum()
        return {
            "vocabulary": zlib.crc32(self.vocabulary.text),
            "text": zlib.crc32(self.ids.data) if is_whole else None,
        }


def read_corpus(
    sources: list[Source],
    settings: ReadingSettings,
    scratch_folder: Path | None,
    progress: Progress,
    inherited: Model | None = None,
) -> Corpus:
    """Read a corpus for training. An `inherited` model's words and phrases are kept."""
    scanned = scan_corpus(sources, settings, scratch_folder, progress, inherited)
    chosen = choose_words(scanned, settings, inherited)
    return Corpus.of(scanned, chosen, *scanned.as_rows(chosen.token_ids), settings)


def build_vocabulary(
    job: Job, settings: ReadingSettings, output: Path, progress: Progress
) -> Statistics:
    """Count the corpus, and write the vocabulary with its tokenization."""
    sources = find_sources(job.corpus, others := [job.config, settings.stopwords], settings.include)
    companions = [tokenization_path(output)] if is_replaceable(output) else []
    check_outputs([output, *companions], [*others, *(source.path for source in sources)])
    for companion in companions:
        if companion.exists() and not is_ours(companion):
            raise W2VError(
                f"{companion} is another program's file, and the vocabulary's tokenizer would "
                "replace it: choose another output"
            )
    with writing(output) as file:  # opened first, to fail before a long count
        scratch_folder = output.parent if companions else None
        scanned = scan_corpus(
            sources, settings, scratch_folder, progress, keep_ids=settings.phrases
        )
        chosen = choose_words(scanned, settings, None)
        scanned.report(chosen)
        file.write(chosen.vocabulary.text)
        file.flush()
        for companion in companions:
            with writing(companion) as tokenization:
                tokenization.write(scanned.tokenization.encode())
    return chosen.statistics


def scan_corpus(
    sources: list[Source],
    settings: ReadingSettings,
    scratch_folder: Path | None,
    progress: Progress,
    inherited: Model | None = None,
    keep_ids: bool = True,
) -> ScannedText:
    """Tokenize and count the text. A stored vocabulary or model keeps its phrases."""
    old = inherited.tokenization() if inherited else None
    fixed = Tokenization.beside(settings.vocab) if settings.vocab else None
    rounds: list[Sequence[Phrase]] = list(old.rounds) if old else []
    rounds += [phrases for phrases in fixed.rounds if phrases not in rounds] if fixed else []
    if settings.vocab and settings.phrases and not (fixed and fixed.rounds):
        log.warning("%s has no phrases: with --vocab, they come from build-vocab", settings.vocab)
    stop_list = read_word_list(settings.stopwords) if settings.stopwords else []

    counted, reading = TokenCounts(), Reading(settings, progress, scratch_folder)
    reading.must_segment = any(stored.is_segmented for stored in (old, fixed) if stored)
    pieces = read_blocks(sources, reading)
    start, tokenization = next(pieces), Tokenization.of(settings)
    if settings.tokenizer_is_default and tokenization.follows_rules and not start.whole:
        refuse_to_damage(start.data, tokenization)
    blocks = scan(itertools.chain([start], pieces), settings, counted)
    first = next(blocks)
    opening = _first_tokens(first, counted)
    ids = spill((ids for ids in itertools.chain([first], blocks) if keep_ids), scratch_folder)
    for phrases in rounds:
        ids = Joiner(counted, phrases).join(ids)
    if settings.phrases and not settings.vocab:
        ids, learned = learn_phrases(counted, ids, settings, scratch_folder)
        log.info("found %s phrases", f"{sum(map(len, learned)):,}")
        rounds += learned
    tokenization = tokenization._replace(rounds=rounds, is_segmented=reading.segmented)
    if settings.tokenizer_is_default and reading.saw_items and not reading.boundaries:
        # All of it was finished tokens, so queries must keep their case too.
        tokenization = tokenization._replace(tokenizer="whitespace")
    boundary = min(reading.boundaries) if len(reading.boundaries) == 1 else settings.boundary
    stopped = _stop(stop_list, counted, tokenization)
    return ScannedText(counted, ids, tokenization, boundary, opening, stopped)


def _stop(stop_list: list[str], counted: TokenCounts, tokenization: Tokenization) -> list[str]:
    """The words as the corpus has them. They count as if they never occurred."""
    words = [folded(as_item(word), tokenization) for word in stop_list]
    for word in stop_list:  # the tokenizer makes `l` of `l'`, but `c` is not `c++`
        if tokenize(word, tokenization) == [bare := folded(word, tokenization).strip("'.,")]:
            words.append(bare)
    ids = np.unique(counted.ids_of(words))
    if stop_list:
        log.info("--stopwords: dropped %s tokens", f"{counted.counts[ids].sum():,}")
    counted.counts[ids] = 0
    return words


def _first_tokens(ids: np.ndarray, counted: TokenCounts) -> list[str]:
    ids = ids[: 100 * _SHOWN_TOKENS]
    is_repeated_break = (ids == BREAK) & (np.append(BREAK, ids[:-1]) == BREAK)
    ids = ids[~is_repeated_break & (ids != 0)][:_SHOWN_TOKENS]
    tokens = iter(counted.tokens.entries(ids[ids != BREAK]))
    return ["|" if token == BREAK else next(tokens) for token in ids]


def choose_words(
    scanned: ScannedText, settings: ReadingSettings, inherited: Model | None
) -> ChosenVocabulary:
    fixed = None
    if settings.vocab:
        stopwords = set(scanned.stopwords)
        fixed = [word for word in read_word_list(settings.vocab) if word not in stopwords]
    as_read = replace(settings, tokenizer=scanned.tokenization.tokenizer)
    return choose_vocabulary(
        scanned.counted, as_read, fixed, inherited.vocabulary if inherited else None
    )


def _no_context(statistics: Statistics, boundary: str, settings: ReadingSettings) -> str:
    if settings.group_by:
        unit, fix = "session", "Choose a --group-by column whose values recur"
    elif settings.field:
        unit = "record"
        fix = (
            "If each is one event, make sessions of them with --group-by; if each is one word of "
            "a text, pass --boundary paragraph"
        )
    else:
        unit = "line" if boundary == "auto" else boundary
        fix = (
            "If a line is a list such as 12,7,30, pass --format lists; "
            "if the text has one word a line, pass --boundary paragraph"
        )
    if statistics.covered < statistics.tokens and not settings.vocab and settings.min_count > 1:
        fix += "; if its words are rare, pass --min-count 1"
    return f"almost no word has a context: hardly a {unit} holds two vocabulary words. {fix}"
