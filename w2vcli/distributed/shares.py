"""Reading a corpus together: each rank reads only its share, and all have one vocabulary."""

import codecs
import contextlib
import mmap
import re
from collections.abc import Generator, Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

from w2vcli.config import ReadingSettings
from w2vcli.corpus.reader import Corpus, choose_words, scan_corpus
from w2vcli.corpus.scanner import TokenCounts
from w2vcli.errors import SettingsError, W2VError
from w2vcli.progress import Progress
from w2vcli.sources import Source
from w2vcli.sources.files import HEAD_BYTES, Document, Piece, Reading, with_progress
from w2vcli.sources.formats import format_of
from w2vcli.sources.json_lines import is_one_list
from w2vcli.store.folder import Model
from w2vcli.store.vocabulary import Vocabulary
from w2vcli.system.reading import archive_errors

if TYPE_CHECKING:
    from w2vcli.distributed.world import World  # which starts MPI

_SEARCH_BYTES = 2**22  # for a line end; past that, a cut between two words loses a few windows
_COMPRESSION = 3  # about how much more text an archive holds than its size


def read_share(
    sources: list[Source],
    settings: ReadingSettings,
    progress: Progress,
    inherited: Model | None,
    world: World,
) -> Corpus:
    if settings.phrases and not settings.vocab:
        raise SettingsError(
            "ranks cannot learn phrases together: run build-vocab --phrases, and pass --vocab"
        )
    share = share_of(sources, settings, world.rank, world.size)
    scanned = scan_corpus(share, settings, None, progress, inherited)
    # The boundary that this rank's files were given may not be that of the others' files.
    whole = replace(scanned, counted=_pooled(scanned.counted, world), boundary=settings.boundary)
    chosen = world.from_leader(None if world.rank else choose_words(whole, settings, inherited))
    words = Vocabulary(chosen.vocabulary.text).words  # a copy, as it would keep these strings
    ids, line_lengths = scanned.as_rows(scanned.counted.ids_of(words))
    return Corpus.of(whole, chosen, ids, world.total(line_lengths), settings)


def _pooled(counted: TokenCounts, world: World) -> TokenCounts:
    """For the leader, the counts of the whole corpus."""
    pooled = TokenCounts()
    own = counted.tokens.lines(), counted.counts[: counted.tokens.size]
    for lines, counts in world.to_leader(own):
        ids = pooled.intern(lines)[::2]
        pooled.counts[ids] += counts
    return pooled


@dataclass(frozen=True)
class _Span(Source):
    """Some bytes of a file that is not compressed, whatever its name."""

    start: int
    stop: int
    looks_compressed = False

    @property
    def size(self) -> int:
        return self.stop - self.start

    def documents(self, reading: Reading) -> Generator[Document]:
        name = f"the part from byte {self.start:,} of {self.name}" if self.start else self.name
        with archive_errors(self.name), open(self.path, "rb") as file:
            head = file.read(HEAD_BYTES)
            file.seek(self.start)
            yield Document(name, head, with_progress(file, reading, self.size), reading.settings)


@dataclass(frozen=True)
class _Stripe(Source):
    """The lines of a file's text that fall to one rank, when all take them in turn."""

    rank: int
    ranks: int

    def wanted(self, pieces: Iterator[Piece]) -> Iterator[Piece]:
        first = self.rank  # of the piece's lines, the first that is ours
        for piece in pieces:
            lines = piece.data.splitlines(keepends=True)
            yield piece._replace(data=b"".join(lines[first :: self.ranks]))
            first = (first - piece.data.count(b"\n")) % self.ranks


def share_of(
    sources: list[Source], settings: ReadingSettings, rank: int, ranks: int
) -> list[Source]:
    """Lay the files end to end, and cut that into equal lengths at the next line ends.

    A table cannot be cut, as a line end may lie inside a cell. So every rank parses a large one,
    and keeps every n-th line; and every rank sorts all events, and keeps every n-th session.
    """
    for source in sources:
        if source.size is None:
            raise W2VError(
                f"every rank must be able to open the corpus, and {source.name} is no file"
            )
    if settings.group_by:
        return [_Stripe(source.path, rank, ranks) for source in sources]
    cuts = [_how_to_cut(source, settings) for source in sources]
    sizes = [source.size or 0 for source in sources]
    sizes = [size * (1 if cut else _COMPRESSION) for size, cut in zip(sizes, cuts, strict=True)]
    large = sum(sizes) / ranks / 4
    striped = [cut == "rows" and size > large for cut, size in zip(cuts, sizes, strict=True)]
    total = sum(size for size, is_striped in zip(sizes, striped, strict=True) if not is_striped)
    start, stop = (total * edge // ranks for edge in (rank, rank + 1))
    share: list[Source] = []
    for source, size, cut, is_striped in zip(sources, sizes, cuts, striped, strict=True):
        if is_striped:
            share.append(_Stripe(source.path, rank, ranks))
            continue
        if cut in (None, "rows"):
            if start <= size // 2 < stop:
                share.append(source)
        else:
            first, last = (_cut(source.path, at, size, cut) for at in (start, stop))
            if first < last:
                share.append(_Span(source.path, first, last))
        start, stop = start - size, stop - size
    return share


def _how_to_cut(source: Source, settings: ReadingSettings) -> str | None:
    """As "text", as "jsonl", by "rows", or (None) not at all."""
    with contextlib.closing(source.documents(Reading(settings))) as documents:
        document = next(documents, None)
        if not document or document.name != source.name:  # an archive of files
            return None
        file_format = format_of(document)
        if file_format != "text" and (file_format != "jsonl" or is_one_list(document)):
            return "rows"
    # In other encodings, a byte that looks like a space or line end may be part of a character.
    encoding = codecs.lookup(settings.encoding).name
    is_plain = document.path and re.match(r"utf-8|ascii|iso8859|cp125|koi8", encoding)
    return file_format if is_plain else None


def _cut(path: Path, offset: int, size: int, file_format: str) -> int:
    """The first place from `offset` on where a share may begin. Both neighbours find the same."""
    if not 0 < offset < size:
        return 0 if offset <= 0 else size
    with open(path, "rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as text:
        reach = offset + _SEARCH_BYTES if file_format == "text" else size
        found = re.compile(rb"[\r\n]").search(text, offset, reach)
        if not found and reach < size:
            found = re.compile(rb"\s").search(text, offset)
        return found.end() if found else size
