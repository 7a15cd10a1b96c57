"""Where a run reads its text and takes its steps."""

from pathlib import Path

from w2vcli.config import Settings
from w2vcli.corpus.reader import Corpus, read_corpus
from w2vcli.engine.fast import FastEngine
from w2vcli.engine.rounds import Engine
from w2vcli.engine.softmax import SoftmaxEngine
from w2vcli.progress import Progress
from w2vcli.sources import Source
from w2vcli.store.folder import Model
from w2vcli.system.machine import usable_cores
from w2vcli.word2vec.loss import Loss


class Computer:
    """This machine. A subclass may stand for something larger."""

    def cores(self) -> int:
        return usable_cores()

    def read(
        self,
        sources: list[Source],
        settings: Settings,
        scratch_folder: Path | None,
        progress: Progress,
        inherited: Model | None,
    ) -> Corpus:
        return read_corpus(sources, settings, scratch_folder, progress, inherited)

    def engine(self, corpus: Corpus, settings: Settings, loss: Loss) -> Engine:
        if loss.scores_every_word:
            return SoftmaxEngine(corpus, settings)
        return FastEngine(corpus, settings, loss)
