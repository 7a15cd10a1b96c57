"""Plain text, with lines of any length."""

import itertools
import re
from collections.abc import Iterator

from w2vcli.sources.files import Document, Piece, Reading
from w2vcli.store.tokenization import Tokenization
from w2vcli.text import rules
from w2vcli.text.tokenizer import MAX_RAW_TOKEN_CHARACTERS, drops_tags

_SPACES = b" \t\n\x0b\x0c"
_MAX_RAW_TOKEN_BYTES = 4 * MAX_RAW_TOKEN_CHARACTERS
_BLANK_LINES = re.compile(r"\n\s*\n")
_WRAP_WIDTHS = range(40, 133)  # characters
_SENTENCE_ENDS = tuple(".!?:;\"'”’»)।۔؟")


def read(document: Document, reading: Reading) -> Iterator[Piece]:
    boundary = "line" if reading.one_line_per_text else boundary_of(document)
    if reading.settings.boundary != "auto":
        boundary = reading.settings.boundary
    elif boundary == "paragraph":
        reading.note("hard-wrapped prose, so read with --boundary paragraph", document.name)
    reading.boundaries.add(boundary)
    if reading.keys is not None and boundary == "file":
        reading.keys.append(document.name)

    tokenization, text = Tokenization.of(reading.settings), document.text()
    if drops_tags(tokenization) or (is_wikiextractor(document) and "html" in tokenization.rules):
        text = _without_tags(text)
    if boundary == "paragraph":
        text = _without_outer_space(text)
    last = b"" if boundary == "file" else b"\n"
    for piece in filter(None, _cut_between_words(text)):
        last = piece if boundary == "line" else with_boundaries(piece.decode(), boundary).encode()
        yield Piece(last)
    if not last.endswith(b"\n"):
        yield Piece(b"\n")


def is_wikiextractor(document: Document) -> bool:
    """Its output is plain text, but for a tag around each article."""
    return document.opening.startswith("<doc id=")


def with_boundaries(text: str, boundary: str) -> str:
    """The text with only those line ends that are boundaries."""
    if boundary == "paragraph":
        return "\n".join([part.replace("\n", " ") for part in _BLANK_LINES.split(text)])
    return text.replace("\n", " ") if boundary == "file" else text


def boundary_of(document: Document) -> str:
    settings = document.settings
    if settings.boundary != "auto":
        return settings.boundary
    may_be_prose = "paragraphs" in settings.rule_set and not settings.items
    return "paragraph" if may_be_prose and is_hard_wrapped(document.opening) else "line"


def is_hard_wrapped(text: str) -> bool:
    """Whether most of a text is in lines that stop at one margin, in the middle of a sentence."""
    if not (_BLANK_LINES.search(text.strip()) and re.search(r"[.,।،] ", text)):
        return False
    lines = [line.rstrip() for line in text.split("\n")]
    continued = [(line, below) for line, below in itertools.pairwise(lines) if line and below]
    if len(continued) < 3:
        return False
    margin = sorted(len(line) for line, _ in continued)[len(continued) * 9 // 10]
    if margin not in _WRAP_WIDTHS:
        return False
    full = [
        (line, below)
        for line, below in continued
        if 0.85 * margin <= len(line) + 1 + len(below.lstrip().partition(" ")[0])
        and len(line) <= 1.15 * margin
    ]
    mid_sentence = sum(
        not line.endswith(_SENTENCE_ENDS) or below.lstrip()[0].islower() for line, below in full
    )
    in_full_lines = sum(len(line) for line, _ in full)
    all_continued = sum(len(line) for line, _ in continued)
    return (
        in_full_lines > 0.7 * all_continued
        and in_full_lines > 0.25 * len(text)
        and mid_sentence > 0.6 * len(full)
    )


def _without_tags(text: Iterator[bytes]) -> Iterator[bytes]:
    held = b""
    for piece in text:
        piece, held = held + piece, b""
        opened = max(piece.rfind(start, -rules.MAX_TAG_BYTES) for start in (b"<", b"&lt;"))
        if opened < 0 or b"\n" in piece[opened:]:
            opened = piece.rfind(b"&", -3)  # half of an escaped bracket
        if opened >= 0 and b"\n" not in piece[opened:]:  # the next piece may close it
            piece, held = piece[:opened], piece[opened:]
        yield rules.without_tags(piece)
    yield rules.without_tags(held)


def _without_outer_space(text: Iterator[bytes]) -> Iterator[bytes]:
    """No space at either end, and none split between pieces, so every blank line is seen whole."""
    held = None
    for piece in text:
        piece = piece.lstrip(_SPACES) if held is None else held + piece
        if piece:
            words = piece.rstrip(_SPACES)
            space = piece[len(words) :]
            held = space and (b" " + b"\n" * min(space.count(b"\n"), 2))
            yield words


def _cut_between_words(text: Iterator[bytes]) -> Iterator[bytes]:
    held = b""
    for piece in text:
        piece = held + piece
        cut = max(map(piece.rfind, _SPACES)) + 1
        yield piece[:cut]
        held = piece[cut:]
        if len(held) > 2 * _MAX_RAW_TOKEN_BYTES:  # it will be skipped, so we need not keep it all
            held = held[:_MAX_RAW_TOKEN_BYTES].decode(errors="ignore").encode()
    yield held
