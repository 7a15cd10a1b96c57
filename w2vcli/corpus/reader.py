"""The reader behind both `build-vocab` and `train`: text in, vocabulary and word ids out."""

import logging
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from w2vcli import files
from w2vcli.config import Job, Settings
from w2vcli.corpus.choice import Choice, Statistics, choose_vocabulary
from w2vcli.corpus.phrases import join_phrases, learn_phrases
from w2vcli.corpus.scanner import Tally, scan
from w2vcli.corpus.sources import Source, find_sources
from w2vcli.corpus.stream import DROPPED, renumber, spill
from w2vcli.corpus.text import read_blocks
from w2vcli.corpus.vocabulary import Notes, Phrase, Vocabulary, notes_path, read_word_list
from w2vcli.errors import W2VError
from w2vcli.machine import usable_cores
from w2vcli.progress import Progress
from w2vcli.team import Team

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Corpus:
    vocabulary: Vocabulary
    notes: Notes
    ids: np.ndarray  # this process's text as vocabulary rows, with a BREAK after each line
    counts: np.ndarray  # of each row in the whole corpus
    statistics: Statistics


def build_vocabulary(job: Job, output: Path, progress: Progress) -> Statistics:
    """Count the corpus, and write the vocabulary with its notes."""
    settings = replace(job.settings, vocab=None).with_defaults(threads=usable_cores())
    sources = find_sources(job.corpus, [output, job.config])
    files.refuse_overwriting(output, [source.path for source in sources])
    files.refuse_overwriting_model(output)
    with files.writing(output) as file:  # opened first, to fail before a long count
        is_file = output != files.STANDARD_STREAM and (output.is_file() or not output.exists())
        near = output.parent if is_file else None
        tally, phrases = Tally(), list[Phrase]()
        blocks = _scan(sources, settings, tally, progress)
        if settings.phrases:
            _, phrases = _find_phrases(tally, spill(blocks, near), [], settings, near)
        else:
            sum(1 for _ in blocks)
        choice = choose_vocabulary(tally, settings)
        log.info("%s", choice.statistics.summary())
        file.write(choice.vocabulary.text)
        file.flush()
        if is_file:
            with files.writing(notes_path(output)) as notes:
                notes.write(Notes(settings.tokenizer, phrases).encode())
    return choice.statistics


def read_corpus(
    sources: list[Source],
    settings: Settings,
    near: Path | None,
    progress: Progress,
    team: Team,
    inherited: tuple[Vocabulary, list[Phrase]] | None = None,
) -> Corpus:
    """Read a corpus for training. The words of an `inherited` vocabulary are all kept."""
    old_vocabulary, phrases = inherited or (None, [])
    fixed = None
    if settings.vocab:
        fixed, notes = read_word_list(settings.vocab), Notes.beside(settings.vocab)
        _check_notes(notes, settings)
        phrases = phrases + (notes.phrases if notes else [])
    tally = Tally()
    ids = spill(_scan(team.share(sources, settings), settings, tally, progress), near)
    ids, phrases = _find_phrases(tally, ids, phrases, settings, near)
    pooled = team.pool(tally)
    choice: Choice = team.decide(lambda: choose_vocabulary(pooled, settings, fixed, old_vocabulary))

    token_ids = tally.ids_of(choice.vocabulary.words)
    rows = np.full(tally.tokens.size, DROPPED, np.int32)
    rows[token_ids] = np.arange(len(token_ids))
    length, lines = renumber(ids, rows)
    log.info("%s", choice.statistics.summary())
    if team.total(np.array([lines]))[0] == choice.counts.sum():
        raise W2VError(_no_windows(choice.statistics, settings))
    vocabulary = Vocabulary(choice.vocabulary.text)  # without the cached strings
    notes = Notes(settings.tokenizer, phrases)
    return Corpus(vocabulary, notes, ids[:length], choice.counts, choice.statistics)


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
    tally: Tally, ids: np.ndarray, known: list[Phrase], settings: Settings, near: Path | None
) -> tuple[np.ndarray, list[Phrase]]:
    learn = settings.phrases and not settings.vocab
    phrases = sorted(
        {*known, *(learn_phrases(tally, ids, settings.min_count, near) if learn else [])}
    )
    if learn:
        log.info("found %s phrases", f"{len(phrases):,}")
    return (join_phrases(tally, ids, phrases) if phrases else ids), phrases


def _check_notes(notes: Notes | None, settings: Settings) -> None:
    if notes and notes.tokenizer != settings.tokenizer:
        raise W2VError(
            f"{settings.vocab} was made with the {notes.tokenizer} tokenizer, not with "
            f"{settings.tokenizer}: pass --tokenizer {notes.tokenizer}, or build it again"
        )
    if settings.phrases and not (notes and notes.phrases):
        log.warning("%s has no phrases: with --vocab, they come from build-vocab", settings.vocab)


def _no_windows(statistics: Statistics, settings: Settings) -> str:
    fix = "If the text has one word a line, pass --boundary file"
    if statistics.covered < statistics.tokens and not settings.vocab and settings.min_count > 1:
        fix += "; if its words are rare, pass --min-count 1"
    return f"the corpus has no windows: no {settings.boundary} holds two vocabulary words. {fix}"
