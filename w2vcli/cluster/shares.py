"""Dividing a corpus among ranks, so that each reads only its part."""

import codecs
import re
from pathlib import Path

from w2vcli.config import Settings
from w2vcli.corpus.sources import Source
from w2vcli.corpus.text import is_json_lines
from w2vcli.errors import W2VError
from w2vcli.system.reading import STANDARD_STREAM

_SEARCH_BYTES = 2**22  # for a boundary; past that, a cut between two words loses a few windows
_COMPRESSION = 3  # about how much more text an archive holds than its size
_BOUNDARY = {"line": rb"[\r\n]", "paragraph": rb"\n[ \t\r]*\n|\r[ \t]*\r", "file": rb"(?!)"}


def share_of(sources: list[Source], settings: Settings, rank: int, ranks: int) -> list[Source]:
    """Lay the files end to end, and cut that into equal lengths at the next boundaries."""
    for source in sources:
        if source.path == STANDARD_STREAM or not source.path.is_file():
            raise W2VError(
                f"every rank must be able to open the corpus, and {source.name} is no file"
            )
    plain = [source.is_plain() for source in sources]
    sizes = [
        s.path.stat().st_size * (1 if p else _COMPRESSION)
        for s, p in zip(sources, plain, strict=True)
    ]
    start, stop = (sum(sizes) * edge // ranks for edge in (rank, rank + 1))
    # In other encodings, a byte that looks like a space or line end may be part of a character.
    cuttable = re.match(r"utf-8|ascii|iso8859|cp125|koi8", codecs.lookup(settings.encoding).name)
    share = []
    for source, size, is_plain in zip(sources, sizes, plain, strict=True):
        if is_plain and cuttable:
            first, last = (_cut(source.path, at, size, settings) for at in (start, stop))
            if first < last:
                share.append(Source(source.path, (first, last)))
        elif start <= size // 2 < stop:
            share.append(source)
        start, stop = start - size, stop - size
    return share


def _cut(path: Path, offset: int, size: int, settings: Settings) -> int:
    """The first place from `offset` on where a share may begin. Both neighbours find the same."""
    if not 0 < offset < size:
        return 0 if offset <= 0 else size
    with open(path, "rb") as file:
        file.seek(offset)
        if is_json_lines(str(path), settings):
            return offset + len(file.readline())
        while ahead := file.read(_SEARCH_BYTES):
            if boundary := re.search(_BOUNDARY[settings.boundary], ahead):
                return offset + boundary.end()
            if offset + len(ahead) == size:
                break
            # The last space, so that a later `offset` never gives an earlier cut.
            if space := re.search(rb"\s\S*\Z", ahead[-(2**12) :]):
                return offset + len(ahead) - len(space[0]) + 1
            offset += len(ahead)
    return size
