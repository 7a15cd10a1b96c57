"""Records as text. A record is a row, a JSON object or a Python value: a text, or tokens."""

import itertools
import unicodedata
from collections.abc import Iterator
from typing import cast

from w2vcli.config import ReadingSettings
from w2vcli.corpus import rules
from w2vcli.corpus.sources.plain import with_boundaries
from w2vcli.corpus.sources.reading import Piece, Reading, Value
from w2vcli.corpus.spelling import as_item
from w2vcli.corpus.tokenizer import drops_tags
from w2vcli.store.tokenization import Tokenization


def as_pieces(values: list[Value], reading: Reading) -> Iterator[Piece]:
    """Each record ends with a boundary."""
    settings = reading.settings
    for kind, group in itertools.groupby(values, type):
        if kind is not list:
            yield _texts(cast(list[str], list(group)), reading)
        elif keeps_items_whole(settings):
            lines = [as_line(tokens) for tokens in cast(Iterator[list[str]], group)]
            yield Piece.of(cleaned("\n".join(lines)) + "\n", whole=True)
        else:
            yield _texts(list(map(" ".join, group)), reading)


def keeps_items_whole(settings: ReadingSettings) -> bool:
    return "lists" in settings.rule_set or (settings.items and settings.tokenizer != "words")


def as_line(items: list[str]) -> str:
    """The items with spaces between them, and `_` for the spaces inside them."""
    line = " ".join(items)
    if line.count(" ") >= len(items) or not line.isprintable():  # no other space is printable
        line = " ".join(map(as_item, items))
    return line if line.isascii() else unicodedata.normalize("NFC", line)


def cleaned(text: str) -> str:
    """Less what decoding keeps out of plain text, and a record can still spell."""
    if "\r" in text:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    return text.replace("\0", " ").replace("\ufeff", "")


def _texts(texts: list[str], reading: Reading) -> Piece:
    boundary = "file" if reading.one_line_per_text else reading.settings.boundary
    reading.boundaries.add("line" if boundary == "auto" else boundary)
    if boundary in ("paragraph", "file"):
        texts = [with_boundaries(cleaned(text), boundary) for text in texts]
    piece = Piece.of(cleaned("\n".join([*texts, ""])))
    return (
        Piece(rules.without_tags(piece.data))
        if drops_tags(Tokenization.of(reading.settings))
        else piece
    )
