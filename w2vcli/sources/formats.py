"""Any corpus as one kind of text: blocks of UTF-8, cut between words, with LF at each boundary.

Each file goes to the reader of its format.
"""

import itertools
import re
from collections.abc import Iterator

from w2vcli.errors import SettingsError, W2VError
from w2vcli.sources import events, json_lines, markup, plain, records, tables
from w2vcli.sources.files import Columns, Document, Piece, Reading, Source, all_documents
from w2vcli.sources.records import Sentences
from w2vcli.sources.where import Condition
from w2vcli.system.reading import plain_suffix
from w2vcli.system.signatures import kind_of, refuse_binary, refuse_markup
from w2vcli.tables.database import Database
from w2vcli.text import segmenting

BLOCK_BYTES = 2**21
JSON_LINES_SUFFIXES = (".jsonl", ".ndjson")
TABLE_SUFFIXES = (".csv", ".tsv", ".tab", ".psv")

_KEY = r'\{\s*"[^"\n]*"\s*:'
_JSON_OBJECT = re.compile(rf"[\s\[]*{_KEY}")
_TOKEN = r'(?:"(?:[^"\\\n]|\\.)*+"|-?\d++)'
_TWO_JSON_LISTS = re.compile(rf"(?:\s*\[ *{_TOKEN}(?: *, *{_TOKEN})*+ *\] *(?:\n|\Z)){{2}}")
_TEXT_READERS = {"text": plain.read, "xml": plain.read_markup}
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
            parts.append(_with_spaces(piece, reading).data)
            size, whole = size + len(parts[-1]), piece.whole
            reading.saw_items |= whole
    yield Piece(b"".join(parts), whole)
    reading.progress.stop()
    reading.report()


def _pieces(sources: list[Source], reading: Reading) -> Iterator[Piece]:
    if not sources:
        return
    settings, condition = reading.settings, None
    if isinstance(sentences := sources[0], Sentences):
        if settings.field or settings.where:
            raise SettingsError("sentences have no fields: pass the column, or a file as corpus=")
        yield from records.read(sentences.read(reading), reading)
        return
    if settings.where:
        database = reading.database.enter_context(Database(reading.scratch_folder))
        condition = Condition(settings.where, database)
        reading.compared = condition.columns

    keys = reading.keys if settings.boundary == "file" and not settings.group_by else None

    def records_of(document: Document, file_format: str) -> Iterator[Columns]:
        if file_format not in _RECORD_READERS:
            raise W2VError(
                f"{document.name} has no columns for --where or --group-by: choose the tables "
                "with --include, or pass --format table if it is one"
            )
        batches = _RECORD_READERS[file_format](document, reading)
        batches = condition.chosen(batches, document.name, reading) if condition else batches
        if keys is not None:
            batches = _numbered(batches, document.name, keys)
        return records.with_lists(batches, settings)

    documents = all_documents(sources, reading)
    if settings.group_by:  # all files at once, as a session may go on in another
        log = (batch for _, file in documents for batch in records_of(file, format_of(file)))
        yield from sources[0].wanted(events.read(log, reading))
    else:
        for source, document in documents:
            if (file_format := format_of(document)) in _TEXT_READERS and not condition:
                if keys is not None:
                    keys.append(document.name)
                yield from source.wanted(_TEXT_READERS[file_format](document, reading))
            else:
                yield from source.wanted(records.read(records_of(document, file_format), reading))
    if condition:
        reading.note(f"{condition.kept:,} of {condition.seen:,} rows", "--where")


def _numbered(batches: Iterator[Columns], name: str, keys: list[str]) -> Iterator[Columns]:
    """Among files that are each one text, a table's records are still texts of their own."""
    numbers = itertools.count(1)
    for columns in batches:
        keys += [f"{name}:{next(numbers)}" for _ in columns[0]]
        yield columns


def _with_spaces(piece: Piece, reading: Reading) -> Piece:
    """Each piece is judged by itself, so that any text with spaces keeps its own words."""
    settings = reading.settings
    if piece.whole or settings.token_pattern or settings.items:
        return piece
    if not reading.must_segment:
        if not (sample := segmenting.sample_of(piece.data)):
            return piece
        if "scripts" in settings.rule_set and segmenting.is_unspaced_tibetan(sample):
            raise W2VError("the Tibetan text has no spaces between its words: segment it first")
        if not segmenting.lacks_spaces(sample, is_expected=reading.segmented):
            return piece
        if "segmenting" not in settings.rule_set:
            raise W2VError(
                "the text has no spaces between its words, and the rules in use lack `segmenting`: "
                "segment it first, or train a new model with the default --rules"
            )
        if not reading.segmented:
            reading.note("it has no spaces between words, so ICU segments it", "the text")
    reading.segmented = True
    return Piece(segmenting.segmented(piece.data.decode()).encode())


def format_of(document: Document) -> str:
    """A key of the readers above. A file that none can read is an error."""
    settings, suffix = document.settings, plain_suffix(document.name)
    if kind_of(document.head) == "parquet":
        return "parquet"
    refuse_binary(document.name, document.head)
    if suffix == ".parquet" and document.head:  # DuckDB will say what is wrong with it
        return "parquet"
    if settings.format in ("text", "jsonl", "table", "xml"):
        return settings.format
    opening = document.opening
    if not (settings.field and suffix in TABLE_SUFFIXES) and not plain.is_wikiextractor(document):
        refuse_markup(document.name, suffix, opening)
        if markup.is_markup(document):
            return "xml"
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
