"""Any corpus as one kind of text: blocks of UTF-8, cut between words, with LF at each boundary.

Each file goes to the reader of its format.
"""

import re
from collections.abc import Iterator

from w2vcli.errors import SettingsError, W2VError
from w2vcli.sources import events, json_lines, plain, records, tables
from w2vcli.sources.files import Columns, Document, Piece, Reading, Source, all_documents
from w2vcli.sources.foreign import refuse_markup
from w2vcli.sources.records import Sentences
from w2vcli.store.tokenization import Tokenization
from w2vcli.system.reading import plain_suffix
from w2vcli.system.signatures import kind_of, refuse_binary
from w2vcli.text.tokenizer import is_unsegmented

BLOCK_BYTES = 2**21
SAMPLED_BYTES = 2**15  # of each file, to see whether it has spaces
JSON_LINES_SUFFIXES = (".jsonl", ".ndjson")
TABLE_SUFFIXES = (".csv", ".tsv", ".tab", ".psv")

_KEY = r'\{\s*"[^"\n]*"\s*:'
_JSON_OBJECT = re.compile(rf"[\s\[]*{_KEY}")
_TOKEN = r'(?:"(?:[^"\\\n]|\\.)*+"|-?\d++)'
_TWO_JSON_LISTS = re.compile(rf"(?:\s*\[ *{_TOKEN}(?: *, *{_TOKEN})*+ *\] *(?:\n|\Z)){{2}}")
_RECORD_READERS = {
    "jsonl": json_lines.read,
    "table": tables.read_table,
    "lists": tables.read_lists,
    "parquet": tables.read_parquet,
}


def read_blocks(sources: list[Source], reading: Reading) -> Iterator[Piece]:
    """Pieces of about BLOCK_BYTES. Small files share one, and a long line spans many."""
    sizes = [source.size for source in sources]
    reading.progress.start("reading", "B", None if None in sizes else sum(filter(None, sizes)))
    parts: list[bytes] = []
    size, whole = 0, False
    with reading.database:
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
        yield from sources[0].wanted(events.read(_events(sources, reading), reading))
    else:
        for source, document in all_documents(sources, reading):
            if (file_format := format_of(document)) == "text":
                pieces = plain.read(document, reading)
            else:
                pieces = records.read(_records(document, file_format, reading), reading)
            yield from source.wanted(_segmented(pieces, document.name, reading))


def _records(document: Document, file_format: str, reading: Reading) -> Iterator[Columns]:
    return records.with_lists(_RECORD_READERS[file_format](document, reading), reading.settings)


def _events(sources: list[Source], reading: Reading) -> Iterator[Columns]:
    for _, document in all_documents(sources, reading):
        yield from _records(document, format_of(document), reading)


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


def format_of(document: Document) -> str:
    """text, jsonl, table, lists or parquet. A file that is none of them is an error."""
    settings, suffix = document.settings, plain_suffix(document.name)
    if kind_of(document.head) == "parquet":
        return "parquet"
    refuse_binary(document.name, document.head)
    if suffix == ".parquet" and document.head:  # DuckDB will say what is wrong with it
        return "parquet"
    if settings.format in ("text", "jsonl", "table"):
        return settings.format
    opening = document.opening
    if not (settings.field and suffix in TABLE_SUFFIXES) and not plain.is_wikiextractor(document):
        refuse_markup(document.name, suffix, opening)
    if _is_json(suffix, opening):
        return "jsonl"
    if settings.format == "lists":
        return "lists"
    if settings.field or suffix in TABLE_SUFFIXES or tables.looks_like_a_table(opening):
        return "table"
    return "text"


def _is_json(suffix: str, opening: str) -> bool:
    if suffix == ".json":  # under a comment or a code fence too, as its keys would become words
        return opening.lstrip().startswith(("[", "{")) or bool(re.search(_KEY, opening))
    begins_so = _JSON_OBJECT.match(opening) or _TWO_JSON_LISTS.match(opening)
    return suffix in JSON_LINES_SUFFIXES or bool(begins_so)
