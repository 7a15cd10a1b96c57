"""Records as text. A record is a row, a JSON object or a Python value: a text, or tokens."""

import codecs
import itertools
import unicodedata
from collections.abc import Iterable, Iterator

from w2vcli.config import ReadingSettings
from w2vcli.sources.plain import with_boundaries
from w2vcli.sources.state import Columns, Piece, Reading
from w2vcli.store.tokenization import Tokenization
from w2vcli.text import rules
from w2vcli.text.spelling import as_item
from w2vcli.text.tokenizer import drops_tags

_RECORDS_AT_ONCE = 2**9  # so that their text stays in the cache


class ItemLine(str):
    """Finished tokens, with spaces between them."""

    __slots__ = ()


def read(batches: Iterable[Columns], reading: Reading) -> Iterator[Piece]:
    """Each record ends with a boundary."""
    join = as_line if keeps_items_whole(reading.settings) else " ".join
    for values, *_ in batches:
        lines = [value if isinstance(value, str) else join(value) for value in values]
        for kind, group in itertools.groupby(lines, type):
            while some := list(itertools.islice(group, _RECORDS_AT_ONCE)):
                if kind is ItemLine:
                    yield Piece(cleaned("\n".join([*some, ""])), whole=True)
                else:
                    yield _texts(some, reading)


def keeps_items_whole(settings: ReadingSettings) -> bool:
    return "lists" in settings.rule_set or (settings.items and settings.tokenizer != "words")


def as_line(items: list[str]) -> ItemLine:
    """The items with spaces between them, and `_` for the spaces inside them."""
    line = " ".join(items)
    if line.count(" ") >= len(items) or not line.isprintable():  # no other space is printable
        line = " ".join(map(as_item, items))
    return ItemLine(unicodedata.normalize("NFC", line))


def cleaned(text: str) -> bytes:
    """As UTF-8, less what decoding keeps out of plain text and a record can still spell."""
    data = text.encode(errors="replace")  # JSON can spell half a character
    if b"\r" in data:
        data = data.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    if b"\xef" in data:
        data = data.replace(codecs.BOM_UTF8, b"")
    return data.replace(b"\0", b" ")


def _texts(texts: list[str], reading: Reading) -> Piece:
    boundary = "file" if reading.one_line_per_text else reading.settings.boundary
    if any(texts):  # a null among token lists does not make it a corpus of texts
        reading.boundaries.add("line" if boundary == "auto" else boundary)
    if boundary in ("paragraph", "file"):
        texts = [text.replace("\r\n", "\n").replace("\r", "\n") for text in texts]
        texts = [with_boundaries(text, boundary) for text in texts]
    data = cleaned("\n".join([*texts, ""]))
    return Piece(
        rules.without_tags(data) if drops_tags(Tokenization.of(reading.settings)) else data
    )
