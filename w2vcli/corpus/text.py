"""Any corpus as one kind of text: blocks of UTF-8, cut between words, with LF at each boundary."""

import json
import re
from collections.abc import Iterable, Iterator
from typing import Any

from w2vcli.config import Settings
from w2vcli.corpus.sources import Source
from w2vcli.corpus.tokenizer import is_unsegmented
from w2vcli.errors import W2VError
from w2vcli.store.tokenization import Tokenization
from w2vcli.system.reading import decoded, plain_suffix, split_lines

READ_BYTES = 2**16  # small enough to stay in the cache through all the steps below
BLOCK_BYTES = 2**21
MAX_RUN_CHARACTERS = 2**20  # of a run with no ASCII space, we hold this much; it is skipped anyway
SAMPLED_CHARACTERS = 2**14  # of each file, to see whether it has spaces
JSON_LINES_SUFFIXES = (".jsonl", ".ndjson")

_SPACES = " \t\n\x0b\x0c"
_NOT_A_RECORD = "JSON Lines needs one JSON object on each line"
_WRAPPED_LINE_END = re.compile(r"\n(?![^\S\n]*\n)")


def read_blocks(sources: Iterable[Source], settings: Settings) -> Iterator[bytes]:
    """Small files share a block, and a long line spans many."""
    pieces: list[bytes] = []
    size = 0
    for source in sources:
        for name, stream in source.streams():
            fix = "name its encoding, as in --encoding cp1252 or --encoding utf-16"
            text = decoded(
                stream,  # type: ignore[arg-type]
                name,
                settings.encoding,
                fix,
                READ_BYTES,
            )
            for piece in _with_boundaries(text, name, settings):
                pieces.append(piece.encode(errors="replace"))  # JSON can spell half a character
                if (size := size + len(pieces[-1])) >= BLOCK_BYTES:
                    yield b"".join(pieces)
                    pieces, size = [], 0
    yield b"".join(pieces)


def is_json_lines(name: str, settings: Settings) -> bool:
    return settings.field is not None or plain_suffix(name) in JSON_LINES_SUFFIXES


def _with_boundaries(text: Iterator[str], name: str, settings: Settings) -> Iterator[str]:
    if is_json_lines(name, settings):
        records = _records(split_lines(text, name), name, settings.field or "text")
        pieces = (_mark(record, settings.boundary) + "\n" for record in records)
    else:
        pieces = (_mark(piece, settings.boundary) for piece in _cut_between_words(text, name))
    opening = ""
    for piece in pieces:
        if len(opening := opening + piece) >= SAMPLED_CHARACTERS:
            break
    if is_unsegmented(opening[:SAMPLED_CHARACTERS], Tokenization.of(settings)):
        raise W2VError(
            f"{name} has no spaces between its words: segment it first, for example with "
            "jieba (Chinese), MeCab (Japanese) or PyThaiNLP (Thai)"
        )
    yield opening
    yield from pieces
    yield "\n"


def _mark(text: str, boundary: str) -> str:
    if boundary == "paragraph":
        return _WRAPPED_LINE_END.sub(" ", text)
    return text.replace("\n", " ") if boundary == "file" else text


def _cut_between_words(text: Iterator[str], name: str) -> Iterator[str]:
    """Cut each piece after a whole run, so that no word and no blank line is split."""
    held = ""
    for piece in text:
        if not held and re.match(r'[\s\[]*\{\s*"[^"\n]*"\s*:', piece):
            raise W2VError(f"{name} looks like JSON: give one record a line, and pass --field")
        piece = held + piece
        last_run = max(map(piece.rfind, _SPACES)) + 1
        whole = piece[:last_run].rstrip(_SPACES)
        yield whole
        line_ends = piece.count("\n", len(whole), last_run)
        held = " " + "\n" * min(line_ends, 2) + piece[last_run:][:MAX_RUN_CHARACTERS]
    yield held


def _records(lines: Iterator[str], name: str, field: str) -> Iterator[str]:
    for number, line in enumerate(lines, 1):
        if not line or line.isspace():
            continue
        try:
            yield _field_text(json.loads(line, strict=False), field).replace("\0", " ")
        except json.JSONDecodeError as error:
            raise W2VError(f"{name}, line {number:,}: {_NOT_A_RECORD} ({error.msg})") from None
        except (ValueError, RecursionError) as error:
            raise W2VError(f"{name}, line {number:,}: {error}") from None


def _field_text(record: Any, field: str) -> str:
    if not isinstance(record, dict):
        raise ValueError(_NOT_A_RECORD)
    if field not in record:
        raise ValueError(f"no field {field!r}; choose one of {list(record)[:12]} with --field")
    value = record[field]
    if value is None or value != value:  # pandas writes a missing text as null or NaN
        return ""
    tokens = value if isinstance(value, list) else [value]
    if not all(type(token) in (str, int) for token in tokens):
        raise ValueError(f"the field {field!r} holds neither text nor a list of tokens")
    text = " ".join(map(str, tokens))
    return text.replace("\r\n", "\n").replace("\r", "\n").replace("\ufeff", "")
