"""The reader behind both `build-vocab` and `train`: text in, vocabulary and word ids out."""

import logging
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from w2vcli.config import Job, Settings
from w2vcli.corpus.phrases import join_phrases, learn_phrases
from w2vcli.corpus.scanner import Tally, scan
from w2vcli.corpus.selection import ChosenVocabulary, Statistics, choose_vocabulary
from w2vcli.corpus.sources import Source, find_sources
from w2vcli.corpus.stream import DROPPED, LONG_LINE, renumber, spill
from w2vcli.corpus.text import read_blocks
from w2vcli.errors import W2VError
from w2vcli.progress import Progress
from w2vcli.store.folder import Model
from w2vcli.store.names import refuse_overwriting_model
from w2vcli.store.tokenization import Phrase, Tokenization, tokenization_path
from w2vcli.store.vocabulary import Vocabulary, read_word_list
from w2vcli.system.machine import usable_cores
from w2vcli.system.reading import STANDARD_STREAM
from w2vcli.system.writing import refuse_overwriting, writing

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class ScannedText:
    """Text as token ids, before a vocabulary has been chosen."""

    tally: Tally
    ids: np.ndarray
    tokenization: Tokenization
    settings: Settings  # with what reading has decided

    def as_rows(self, vocabulary: Vocabulary) -> tuple[np.ndarray, np.ndarray]:
        """Renumber the text in place. Returns it, and how many of its lines have each length."""
        token_ids = self.tally.ids_of(vocabulary.words)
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
    ) -> "Corpus":
        log.info("%s", chosen.statistics.summary())
        if not line_lengths[2:].any():
            raise W2VError(_no_windows(chosen.statistics, settings))
        vocabulary = Vocabulary(chosen.vocabulary.text)  # without the cached strings
        return cls(
            vocabulary, tokenization, ids, chosen.counts, line_lengths, chosen.statistics, settings
        )

    def is_whole(self) -> bool:
        """Whether `ids` is all the text that was counted, and not a share of it."""
        return bool(len(self.ids) == self.counts.sum() + self.line_lengths.sum())


def build_vocabulary(job: Job, output: Path, progress: Progress) -> Statistics:
    """Count the corpus, and write the vocabulary with its tokenization."""
    settings = replace(job.settings, vocab=None).with_defaults(threads=usable_cores())
    sources = find_sources(job.corpus, [output, job.config])
    refuse_overwriting([output], [source.path for source in sources])
    refuse_overwriting_model(output)
    with writing(output) as file:  # opened first, to fail before a long count
        is_file = output != STANDARD_STREAM and (output.is_file() or not output.exists())
        scratch_folder = output.parent if is_file else None
        tally, phrases = Tally(), list[Phrase]()
        blocks = _scan(sources, settings, tally, progress)
        if settings.phrases:
            _, phrases = _find_phrases(
                tally, spill(blocks, scratch_folder), [], settings, scratch_folder
            )
        else:
            sum(1 for _ in blocks)
        choice = choose_vocabulary(tally, settings)
        log.info("%s", choice.statistics.summary())
        file.write(choice.vocabulary.text)
        file.flush()
        if is_file:
            with writing(tokenization_path(output)) as tokenization:
                tokenization.write(Tokenization.of(settings)._replace(rounds=[phrases]).encode())
    return choice.statistics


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
        chosen, scanned.tokenization, *scanned.as_rows(chosen.vocabulary), scanned.settings
    )


def scan_corpus(
    sources: list[Source],
    settings: Settings,
    scratch_folder: Path | None,
    progress: Progress,
    inherited: Model | None = None,
) -> ScannedText:
    old = inherited.tokenization() if inherited else None
    phrases = old.phrases if old else []
    if inherited and old:
        settings = _adopt(old, inherited.path, settings)
    if settings.vocab:
        fixed = Tokenization.beside(settings.vocab)
        settings = _adopt(fixed, settings.vocab, settings) if fixed else settings
        _check_tokenization(fixed, settings)
        phrases = phrases + (fixed.phrases if fixed else [])
    tally = Tally()
    ids = spill(_scan(sources, settings, tally, progress), scratch_folder)
    ids, phrases = _find_phrases(tally, ids, phrases, settings, scratch_folder)
    return ScannedText(tally, ids, Tokenization.of(settings)._replace(rounds=[phrases]), settings)


def choose_words(tally: Tally, settings: Settings, inherited: Model | None) -> ChosenVocabulary:
    fixed = read_word_list(settings.vocab) if settings.vocab else None
    return choose_vocabulary(tally, settings, fixed, inherited.vocabulary if inherited else None)


def _scan(
    sources: list[Source], settings: Settings, tally: Tally, progress: Progress
) -> Iterator[np.ndarray]:
    def counted() -> Iterator[bytes]:
        progress.start("reading", "B", _plain_size(sources))
        for block in read_blocks(sources, settings):
            yield block
            progress.advance(len(block))
        progress.stop()

    return scan(counted(), settings, tally)


def _plain_size(sources: list[Source]) -> int | None:
    if not all(source.is_plain() for source in sources):
        return None
    return sum(s.span[1] - s.span[0] if s.span else s.path.stat().st_size for s in sources)


def _find_phrases(
    tally: Tally,
    ids: np.ndarray,
    known: list[Phrase],
    settings: Settings,
    scratch_folder: Path | None,
) -> tuple[np.ndarray, list[Phrase]]:
    learn = settings.phrases and not settings.vocab
    phrases = sorted(
        {*known, *(learn_phrases(tally, ids, settings.min_count, scratch_folder) if learn else [])}
    )
    if learn:
        log.info("found %s phrases", f"{len(phrases):,}")
    return (join_phrases(tally, ids, phrases) if phrases else ids), phrases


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


def _check_tokenization(tokenization: Tokenization | None, settings: Settings) -> None:
    if settings.phrases and not (tokenization and tokenization.phrases):
        log.warning("%s has no phrases: with --vocab, they come from build-vocab", settings.vocab)


def _no_windows(statistics: Statistics, settings: Settings) -> str:
    fix = "If the text has one word a line, pass --boundary file"
    if statistics.covered < statistics.tokens and not settings.vocab and settings.min_count > 1:
        fix += "; if its words are rare, pass --min-count 1"
    return f"the corpus has no windows: no {settings.boundary} holds two vocabulary words. {fix}"
