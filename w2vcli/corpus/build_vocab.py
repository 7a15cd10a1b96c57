"""Counting a corpus, only to write its vocabulary."""

import logging
from dataclasses import replace
from pathlib import Path

from w2vcli.config import Job
from w2vcli.corpus.reader import scan_corpus
from w2vcli.corpus.selection import Statistics, choose_vocabulary
from w2vcli.errors import W2VError
from w2vcli.progress import Progress
from w2vcli.sources import find_sources
from w2vcli.store.destination import check_outputs
from w2vcli.store.names import is_ours
from w2vcli.store.tokenization import tokenization_path
from w2vcli.system.machine import usable_cores
from w2vcli.system.writing import is_replaceable, writing

log = logging.getLogger(__name__)


def build_vocabulary(job: Job, output: Path, progress: Progress) -> Statistics:
    """Count the corpus, and write the vocabulary with its tokenization."""
    settings = replace(job.settings, vocab=None).with_defaults(threads=usable_cores())
    sources = find_sources(job.corpus, [job.config])
    companions = [tokenization_path(output)] if is_replaceable(output) else []
    check_outputs([output, *companions], [job.config, *(source.path for source in sources)])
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
        chosen = choose_vocabulary(scanned.tally, scanned.settings)
        log.info("%s", chosen.statistics.summary())
        file.write(chosen.vocabulary.text)
        file.flush()
        for companion in companions:
            with writing(companion) as tokenization:
                tokenization.write(scanned.tokenization.encode())
    return chosen.statistics
