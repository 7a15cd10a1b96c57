"""The reader behind both `build-vocab` and `train`: text in, vocabulary and word ids out."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from w2vcli.config import Settings
from w2vcli.corpus.phrases.joining import Joiner
from w2vcli.corpus.phrases.learning import learn_phrases
from w2vcli.corpus.scanner import Tally, scan
from w2vcli.corpus.selection import ChosenVocabulary, Statistics, choose_vocabulary
from w2vcli.corpus.stream import DROPPED, LONG_LINE, renumber, spill
from w2vcli.errors import W2VError
from w2vcli.progress import Progress
from w2vcli.sources import Source
from w2vcli.sources.blocks import read_blocks
from w2vcli.sources.state import Reading
from w2vcli.store.folder import Model
from w2vcli.store.tokenization import Phrase, Tokenization
from w2vcli.store.vocabulary import Vocabulary, read_word_list

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class ScannedText:
    """Text as token ids, before a vocabulary has been chosen."""

    tally: Tally
    ids: np.ndarray
    tokenization: Tokenization
    settings: Settings  # with what reading has decided

    def as_rows(self, token_ids: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Renumber the text in place, so that row i is token_ids[i].

        Returns it, and how many of its lines have each length.
        """
        rows = np.full(self.tally.tokens.size, DROPPED, np.int32)
        rows[token_ids] = np.arange(len(token_ids))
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
    settings: Settings  # with what reading has decided

    @classmethod
    def of(
        cls,
        chosen: ChosenVocabulary,
        tokenization: Tokenization,
        ids: np.ndarray,
        line_lengths: np.ndarray,
        settings: Settings,
    ) -> Corpus:
        log.info("%s", chosen.statistics.summary())
        if not line_lengths[2:].any():
            raise W2VError(_no_windows(chosen.statistics, settings))
        vocabulary, counts, statistics = chosen.vocabulary, chosen.counts, chosen.statistics
        return cls(vocabulary, tokenization, ids, counts, line_lengths, statistics, settings)

    def is_whole(self) -> bool:
        """Whether `ids` is all the text that was counted, and not a share of it."""
        return bool(len(self.ids) == self.counts.sum() + self.line_lengths.sum())


def read_corpus(
    sources: list[Source],
    settings: Settings,
    scratch_folder: Path | None,
    progress: Progress,
    inherited: Model | None = None,
) -> Corpus:
    """Read a corpus for training. The words and phrases of an `inherited` model are all kept."""
    scanned = scan_corpus(sources, settings, scratch_folder, progress, inherited)
    chosen = choose_words(scanned.tally, scanned.settings, inherited)
    return Corpus.of(
        chosen, scanned.tokenization, *scanned.as_rows(chosen.token_ids), scanned.settings
    )


def scan_corpus(
    sources: list[Source],
    settings: Settings,
    scratch_folder: Path | None,
    progress: Progress,
    inherited: Model | None = None,
    keep_ids: bool = True,
) -> ScannedText:
    """Tokenize and count the text. A stored vocabulary or model keeps its rules and phrases."""
    rounds: list[Sequence[Phrase]] = []
    if inherited and (old := inherited.tokenization()):
        settings = _adopt(old, inherited.path, settings)
        rounds += old.rounds
    if settings.vocab:
        if fixed := Tokenization.beside(settings.vocab):
            settings = _adopt(fixed, settings.vocab, settings)
            rounds += [phrases for phrases in fixed.rounds if phrases not in rounds]
        if settings.phrases and not (fixed and fixed.rounds):
            log.warning(
                "%s has no phrases: with --vocab, they come from build-vocab", settings.vocab
            )

    tally, reading = Tally(), Reading(settings, progress, scratch_folder)
    blocks = scan(read_blocks(sources, reading), settings, tally)
    ids = spill((block for block in blocks if keep_ids), scratch_folder)
    for phrases in rounds:
        ids = Joiner(tally, phrases).join(ids)
    if settings.phrases and not settings.vocab:
        ids, learned = learn_phrases(tally, ids, settings, scratch_folder)
        log.info("found %s phrases", f"{sum(map(len, learned)):,}")
        rounds += learned
    settings = _as_it_was_read(settings, reading)
    return ScannedText(tally, ids, Tokenization.of(settings)._replace(rounds=rounds), settings)


def choose_words(tally: Tally, settings: Settings, inherited: Model | None) -> ChosenVocabulary:
    fixed = read_word_list(settings.vocab) if settings.vocab else None
    return choose_vocabulary(tally, settings, fixed, inherited.vocabulary if inherited else None)


def _as_it_was_read(settings: Settings, reading: Reading) -> Settings:
    """The settings with what the files have decided. Given again, they read the same text."""
    if reading.saw_items and not reading.boundaries:  # so that queries keep their case too
        settings = settings.with_defaults(tokenizer="whitespace")
    if len(reading.boundaries) == 1:
        settings = replace(settings, boundary=min(reading.boundaries))
    return settings


def _adopt(stored: Tokenization, path: Path, settings: Settings) -> Settings:
    """A vocabulary or model keeps the rules that it was made with."""
    theirs, ours = stored.as_settings(), Tokenization.of(settings).as_settings()
    for name, value in theirs.items():
        if name in settings.given and ours[name] != value:
            made = f"the {value} tokenizer" if name == "tokenizer" else f"{name} {value!r}"
            raise W2VError(
                f"{path} was made with {made}, not with {ours[name]!r}: "
                f"leave out --{name.replace('_', '-')}, or make it again"
            )
    return replace(settings, **theirs, given=settings.given.union(theirs))


def _no_windows(statistics: Statistics, settings: Settings) -> str:
    if settings.group_by:
        unit, fix = "session", "Choose a --group-by column whose values recur"
    elif settings.field:
        unit, fix = "record", "If each is one event, make sessions of them with --group-by"
    else:
        unit = "line" if settings.boundary == "auto" else settings.boundary
        fix = (
            "If a line is a list such as 12,7,30, pass --format lists; "
            "if the text has one word a line, pass --boundary file"
        )
    if statistics.covered < statistics.tokens and not settings.vocab and settings.min_count > 1:
        fix += "; if its words are rare, pass --min-count 1"
    return f"the corpus has no windows: no {unit} holds two vocabulary words. {fix}"
