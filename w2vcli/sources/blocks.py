"""Any corpus as one kind of text: blocks of UTF-8, cut between words, with LF at each boundary."""

from collections.abc import Iterator

from w2vcli.errors import SettingsError, W2VError
from w2vcli.sources import json_lines, plain, records
from w2vcli.sources.files import Source, all_documents
from w2vcli.sources.formats import format_of
from w2vcli.sources.python import Sentences
from w2vcli.sources.state import Columns, Piece, Reading
from w2vcli.sources.tables import delimited, parquet, sessions
from w2vcli.store.tokenization import Tokenization
from w2vcli.text.tokenizer import is_unsegmented

BLOCK_BYTES = 2**21
SAMPLED_BYTES = 2**15  # of each file, to see whether it has spaces

_RECORD_READERS = {
    "jsonl": json_lines.read,
    "table": delimited.read_table,
    "lists": delimited.read_lists,
    "parquet": parquet.read,
}


def read_blocks(sources: list[Source], reading: Reading) -> Iterator[Piece]:
    """Pieces of about BLOCK_BYTES. Small files share one, and a long line spans many."""
    sizes = [source.size for source in sources]
    reading.progress.start("reading", "B", None if None in sizes else sum(filter(None, sizes)))
    parts: list[bytes] = []
    size, whole = 0, False
    for piece in _pieces(sources, reading):
        if parts and (size >= BLOCK_BYTES or piece.whole != whole):
            yield Piece(b"".join(parts), whole)
            parts, size = [], 0
        parts.append(piece.data)
        size, whole = size + len(parts[-1]), piece.whole
        reading.saw_items |= whole
    yield Piece(b"".join(parts), whole)
    reading.progress.stop()
    reading.report()


def _pieces(sources: list[Source], reading: Reading) -> Iterator[Piece]:
    if not sources:
        return
    if isinstance(sentences := sources[0], Sentences):
        if reading.settings.field:
            raise SettingsError("sentences have no fields: pass the column, or a file as corpus=")
        pieces = records.read(sentences.read(reading), reading)
        yield from _segmented(pieces, sentences.name, reading)
    elif reading.settings.group_by:  # all files at once, as a session may go on in another
        yield from sources[0].wanted(sessions.read(_events(sources, reading), reading))
    else:
        for source, document in all_documents(sources, reading):
            if (file_format := format_of(document)) == "text":
                pieces = plain.read(document, reading)
            else:
                pieces = records.read(_RECORD_READERS[file_format](document, reading), reading)
            yield from source.wanted(_segmented(pieces, document.name, reading))


def _events(sources: list[Source], reading: Reading) -> Iterator[Columns]:
    for _, document in all_documents(sources, reading):
        yield from _RECORD_READERS[format_of(document)](document, reading)


def _segmented(pieces: Iterator[Piece], name: str, reading: Reading) -> Iterator[Piece]:
    """The pieces, unless they begin with a language that is written with no spaces."""
    opening = b""
    for piece in pieces:
        yield piece
        if piece.whole or len(opening := opening + piece.data) >= SAMPLED_BYTES:
            break
    if is_unsegmented(
        opening[:SAMPLED_BYTES].decode(errors="ignore"), Tokenization.of(reading.settings)
    ):
        raise W2VError(
            f"{name} has no spaces between its words: segment it first, for example with "
            "jieba (Chinese), MeCab (Japanese) or PyThaiNLP (Thai)"
        )
    yield from pieces
