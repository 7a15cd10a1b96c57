"""Plain text, with lines of any length."""

import itertools
import re
from collections.abc import Iterator

from w2vcli.sources import markup
from w2vcli.sources.files import Document, Piece, Reading
from w2vcli.store.tokenization import Tokenization
from w2vcli.text import rules, segmenting
from w2vcli.text.tokenizer import MAX_RAW_TOKEN_CHARACTERS, drops_tags

_SPACES = b" \t\n\x0b\x0c"
_MAX_RAW_TOKEN_BYTES = 4 * MAX_RAW_TOKEN_CHARACTERS
_UNSPACED_BYTES = 2**18
_FULL_STOP = "。".encode()
_BLANK_LINES = re.compile(r"\n\s*\n")
_HYPHENS = tuple(map(str.encode, "-\u2010\xad\xac"))  # the last is how old books are transcribed
_LINE_END_HYPHEN = r"[-\u2010\xad\xac](?<=\w.)[ \t]*\n[ \t]*"
_BROKEN_WORD = rf"\b([^\W\d]++){_LINE_END_HYPHEN}([^\W\d]+)"
_REMEMBERED_WORDS = 10**6
_LONG_PARAGRAPH = 30  # lines
_WRAP_WIDTHS = range(40, 133)  # characters
_SENTENCE_ENDS = tuple(".!?:;\"'”’»)।۔؟")


def read(document: Document, reading: Reading) -> Iterator[Piece]:
    boundary = "line" if reading.one_line_per_text else boundary_of(document)
    if reading.settings.boundary != "auto":
        boundary = reading.settings.boundary
    elif boundary == "paragraph":
        reading.note("hard-wrapped prose, so read with --boundary paragraph", document.name)
    reading.boundaries.add(boundary)

    tokenization, text = Tokenization.of(reading.settings), document.text()
    if drops_tags(tokenization) or (is_wikiextractor(document) and "html" in tokenization.rules):
        text = _without_tags(text)
    if boundary == "paragraph":
        text = _without_outer_space(text)
    text = _cut_between_words(text)
    if boundary != "line" and tokenization.follows_rules and "wrapping" in tokenization.rules:
        text = _with_broken_words_joined(text)
    if boundary != "line":
        text = (with_boundaries(piece.decode(), boundary).encode() for piece in text)
    return _ended(text, is_one_text=boundary == "file")


def read_markup(document: Document, reading: Reading) -> Iterator[Piece]:
    settings, text = reading.settings, markup.read(document, reading.one_line_per_text)
    reading.boundaries.add(settings.boundary)
    if drops_tags(Tokenization.of(settings)):  # feeds hold HTML as text
        text = _without_tags(text)
    is_one_text = settings.boundary == "file" or not settings.field
    return _ended(_cut_between_words(text), is_one_text)


def _ended(text: Iterator[bytes], is_one_text: bool) -> Iterator[Piece]:
    """With a boundary at its end. A file that is one text gets it even if it is empty."""
    last = b"" if is_one_text else b"\n"
    for last in filter(None, text):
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
    if "paragraphs" not in settings.rule_set or settings.items:
        return "line"
    text = document.opening.strip()
    blank_lines = len(_BLANK_LINES.findall(text))
    if "wrapping" in settings.rule_set and blank_lines * _LONG_PARAGRAPH <= text.count("\n"):
        return "paragraph" if _is_dense_prose(text) else "line"
    return "paragraph" if blank_lines and is_hard_wrapped(document.opening) else "line"


def is_hard_wrapped(text: str) -> bool:
    """Whether most of a text is in lines that stop at one margin, in the middle of a sentence."""
    if not re.search(r"[.,।،] ", text):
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


def _is_dense_prose(text: str) -> bool:
    """Whether it is hard-wrapped, with few blank lines. Then its sentences must show the lines to
    be arbitrary, as those of a log or a chat are not."""
    lines = list(filter(None, map(str.strip, text.split("\n"))))
    going_on = sum(line[0].isalpha() and not line[0].isupper() for line in lines)
    inner_ends = len(re.findall(r"[.!?।؟][\"'”’»]? +\S", text))
    spaced = "".join(line + "\n" * (1 + line.endswith(_SENTENCE_ENDS)) for line in lines)
    return going_on > len(lines) / 3 and inner_ends > len(lines) / 10 and is_hard_wrapped(spaced)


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


def _with_broken_words_joined(text: Iterator[bytes]) -> Iterator[bytes]:
    """A printer's hyphen goes, as in `bad-` and `ger`. That of `well-` and `known` stays.

    The words that the file has had so far tell which it is.
    """

    def mended(broken: re.Match[str]) -> str:
        first, second = broken[1].lower(), broken[2]
        is_compound = f"{first}-{second}" in seen or {first, second} <= seen
        is_kept = not second.islower() or (is_compound and first + second not in seen)
        return broken[1] + "-" * is_kept + second

    seen: set[str] = set()
    held = b""
    for piece in text:
        piece, held = held + piece, b""
        if (words := piece.rstrip()).endswith(_HYPHENS):  # the rest of the word is yet to come
            cut = max(map(words.rfind, _SPACES)) + 1
            piece, held = piece[:cut], piece[cut:]
        if re.search(_LINE_END_HYPHEN, lines := piece.decode()):
            if len(seen) < _REMEMBERED_WORDS:
                seen.update(re.findall(r"\w+(?:-\w+)*", re.sub(_BROKEN_WORD, " ", lines).lower()))
            piece = re.sub(_BROKEN_WORD, mended, lines).encode()
        yield piece
    yield held


def _cut_between_words(text: Iterator[bytes]) -> Iterator[bytes]:
    held = b""
    for piece in text:
        piece = held + piece
        cut = max(map(piece.rfind, _SPACES)) + 1
        yield piece[:cut]
        held = piece[cut:]
        if len(held) > _UNSPACED_BYTES and segmenting.sample_of(held):  # such as Chinese
            sentences, stop, rest = held.rpartition(_FULL_STOP)
            yield sentences + stop if stop else rest
            held = rest if stop else b""
        elif len(held) > 2 * _MAX_RAW_TOKEN_BYTES:  # it will be skipped, so we need not keep it all
            held = held[:_MAX_RAW_TOKEN_BYTES].decode(errors="ignore").encode()
    yield held
