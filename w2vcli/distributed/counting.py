"""Reading a corpus together: each rank holds the ids of its share, and all have one vocabulary."""

from dataclasses import replace

from w2vcli.config import Settings
from w2vcli.corpus.reader import Corpus, choose_words, scan_corpus
from w2vcli.corpus.scanner import Tally
from w2vcli.distributed.shares import share_of
from w2vcli.distributed.world import World
from w2vcli.errors import SettingsError
from w2vcli.progress import Progress
from w2vcli.sources import Source
from w2vcli.store.folder import open_model
from w2vcli.store.vocabulary import Vocabulary


def read_share(
    sources: list[Source], settings: Settings, progress: Progress, world: World
) -> Corpus:
    if settings.phrases and not settings.vocab:
        raise SettingsError(
            "ranks cannot learn phrases together: run build-vocab --phrases, and pass --vocab"
        )
    inherited = open_model(settings.init) if settings.init else None
    share = share_of(sources, settings, world.rank, world.size)
    scanned = scan_corpus(share, settings, None, progress, inherited)
    pooled = _pooled(scanned.tally, world)
    chosen = world.from_leader(
        None if world.rank else choose_words(pooled, scanned.settings, inherited)
    )
    words = Vocabulary(chosen.vocabulary.text).words  # a copy, as it would keep these strings
    ids, line_lengths = scanned.as_rows(scanned.tally.ids_of(words))
    # The boundary that this rank's files were given may not be that of the others' files.
    settings = replace(scanned.settings, boundary=settings.boundary)
    return Corpus.of(chosen, scanned.tokenization, ids, world.total(line_lengths), settings)


def _pooled(tally: Tally, world: World) -> Tally:
    """For the leader, the tally of the whole corpus."""
    pooled = Tally()
    own = tally.tokens.lines(), tally.counts[: tally.tokens.size], tally.id_sample
    for lines, counts, id_sample in world.to_leader(own):
        ids = pooled.intern(lines)[::2]
        pooled.counts[ids] += counts
        pooled.id_sample.update(id_sample)
    return pooled
