"""Records as text. A record is a row, a JSON object or a Python value: a text, or tokens."""

import ast
import itertools
import json
import os
import re
import sys
import unicodedata
from collections.abc import Iterable, Iterator, Mapping, Sequence, Set
from numbers import Integral, Real
from pathlib import Path
from typing import Any, cast

from w2vcli.config import ReadingSettings
from w2vcli.errors import SettingsError, W2VError
from w2vcli.sources.files import Columns, Piece, Reading, Source, Value
from w2vcli.sources.plain import with_boundaries
from w2vcli.store.tokenization import Tokenization
from w2vcli.system.text import normalized
from w2vcli.tables.layout import SAMPLED_LINES, find_separator
from w2vcli.tables.values import MISSING
from w2vcli.text import rules
from w2vcli.text.tokenizer import as_item, drops_tags

_QUOTED = r"""'(?:[^'\\\n]|\\.)*+'|"(?:[^"\\\n]|\\.)*+\""""
_WRITTEN_LIST = re.compile(
    rf"(?s)\s*(?:\[(.*)\]|\((?=['\"\d)])(.*)\)|\{{(?!\s*(?:{_QUOTED})\s*:)(.*)\}})\s*"
)
_ITEM = re.compile(
    rf"""\s*+(?:({_QUOTED})(?=\s*(?:,|\Z)|\s+['"])|([^,]+))"""
)  # NumPy has no commas
_BATCH_CHARACTERS = 2**16
_FORM = "sentences must be an iterable of strings or of token lists"


class ItemLine(str):
    """Finished tokens, with spaces between them."""

    __slots__ = ()


def read(batches: Iterable[Columns], reading: Reading) -> Iterator[Piece]:
    """Each record ends with a boundary."""
    join = as_line if keeps_items_whole(reading.settings) else " ".join
    drops_nulls = reading.settings.items and "nulls" in reading.settings.rule_set
    for values, *_ in batches:
        is_of_one_kind = len(set(map(type, values))) == 1  # far quicker to tell than to group them
        for group in [values] if is_of_one_kind else _by_kind(values):
            lines: Any = group if isinstance(group[0], str) else list(map(join, group))
            if type(lines[0]) is ItemLine:
                text = "\n".join([*lines, ""])
                if drops_nulls and not MISSING.isdisjoint(text.split()):
                    text = re.sub(r"\S+", lambda item: "" if item[0] in MISSING else item[0], text)
                yield Piece(cleaned(text), whole=True)
            else:
                yield _texts(lines, reading)


def _by_kind(values: Sequence[Value]) -> Iterator[Sequence[Value]]:
    return (list(group) for _, group in itertools.groupby(values, type))


def keeps_items_whole(settings: ReadingSettings) -> bool:
    return "lists" in settings.rule_set or (settings.items and settings.tokenizer != "words")


def as_line(items: Sequence[str]) -> ItemLine:
    """The items with spaces between them, and `_` for the spaces inside them."""
    line = " ".join(items)
    if line.count(" ") >= len(items) or not line.isprintable():  # no other space is printable
        line = " ".join(map(as_item, items))
    return ItemLine(unicodedata.normalize("NFC", line))


def cleaned(text: str) -> bytes:
    """As UTF-8, less what decoding keeps out of plain text and a record can still spell."""
    return normalized(text.encode(errors="replace")).replace(b"\0", b" ")


def single_values(values: Sequence[Value]) -> Sequence[str]:
    """The values with no tab, line end or outer space."""
    texts = cast(Sequence[str], values)
    try:
        joined = "".join(texts)
    except TypeError:
        raise W2VError(
            "--group-by, --order-by and --where need single values, and not lists"
        ) from None
    if not joined.isprintable():
        return [" ".join(text.split()) for text in texts]
    return list(map(str.strip, texts)) if " " in joined else texts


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


def with_lists(batches: Iterable[Columns], settings: ReadingSettings) -> Iterator[Columns]:
    """The first column's texts as lists, if that is what its first ones show them to be."""
    has_lists, separator = None, None
    for cells, *others in batches:
        if has_lists is None:
            texts = (cell for cell in cells if isinstance(cell, str) and cell.strip())
            if sample := list(itertools.islice(texts, SAMPLED_LINES)):
                has_lists = are_written_lists(sample)
                if not has_lists and settings.format == "lists":
                    has_lists, separator = True, list_separator(sample)
        yield [[as_list(cell, separator) for cell in cells] if has_lists else cells, *others]


def list_separator(lines: Sequence[str]) -> str:
    """Rows may have any length, and most may have one item. Spaces, if nothing else parts them."""
    return find_separator(lines, least_share=0.05) or " "


def are_written_lists(cells: Sequence[str]) -> bool:
    """As Python, JSON, NumPy, DuckDB and Postgres write them: `['a', 'b']`, `[a, b]` or `{a,b}`."""
    filled = [cell for cell in cells if cell.strip() and cell not in MISSING]
    return bool(filled) and all(map(_WRITTEN_LIST.fullmatch, filled))


def as_list(cell: Value, separator: str | None = None) -> Value:
    """The tokens of a written list. Any other text is split at the separator, if there is one."""
    if not isinstance(cell, str):
        return cell
    if not (written := _WRITTEN_LIST.fullmatch(cell)):
        return [] if cell in MISSING else cell.split(separator) if separator else cell
    inside = re.sub(r"\bnp\.\w+\((.*?)\)(?=,|\Z)", r"\1", written[written.lastindex or 0])
    if re.fullmatch(r"(?:[-\d.\s]|nan)*", inside):
        inside = ",".join(inside.split())
    return [
        _unquoted(quoted) if quoted else re.sub(r"^(-?\d+)\.0?$", r"\1", bare.strip())
        for quoted, bare in _ITEM.findall(inside)
        if bare.strip() not in MISSING
    ]


def _unquoted(token: str) -> str:
    if "\\" not in token:
        return token[1:-1]
    try:
        return str(json.loads(token) if token[0] == '"' else ast.literal_eval(token))
    except ValueError, SyntaxError:
        return token[1:-1]


class Sentences(Source):
    """Strings or token lists that are already in Python. They are gone through once."""

    def __init__(self, texts: Iterable[Any]) -> None:
        super().__init__(Path("sentences"))
        if isinstance(texts, str | os.PathLike):
            raise SettingsError(f"{_FORM}: pass a file as corpus=, or one text as [text]")
        if hasattr(texts, "columns"):  # to go through a DataFrame gives its columns' names
            raise SettingsError(f'{_FORM}: pass one column of the table, as in table["text"]')
        if isinstance(texts, bytes | Mapping) or not hasattr(texts, "__iter__"):
            raise SettingsError(f"{_FORM}, not {type(texts).__name__}")
        self._texts = texts

    @property
    def size(self) -> None:
        return None

    def read(self, reading: Reading) -> Iterator[Columns]:
        whole = keeps_items_whole(reading.settings)
        reading.progress.start("reading", "texts")
        values: list[Value] = []
        size = 0
        for number, text in enumerate(self._texts):
            values.append(value := text if type(text) is str else _value(text, number, whole))
            if (size := size + 1 + len(value)) >= _BATCH_CHARACTERS:
                reading.progress.advance(len(values))
                yield [values]
                values, size = [], 0
        yield [values]


def _value(text: Any, number: int, whole: bool) -> str:
    """Tokens are joined at once, as a generator may fill the same list again."""
    if type(text) is not list:
        if isinstance(text, str):
            return str(text)
        if _is_missing(text):
            return ""
        if number and isinstance(text, Real):  # a spreadsheet's column of texts may hold some
            return str(text)
        if isinstance(text, os.PathLike):
            raise SettingsError(f"{_FORM}: pass files as corpus=")
        if isinstance(text, bytes | Mapping) or not hasattr(text, "__iter__"):
            raise SettingsError(f"{_FORM}, but sentence {number:,} is {text!r:.60}")
        # A set's order differs between runs.
        text = sorted(text, key=str) if isinstance(text, Set) else list(text)
    join = as_line if whole else " ".join
    try:
        return join(text)
    except TypeError:
        return join([_token(token, number) for token in text if not _is_missing(token)])


def _token(token: Any, number: int) -> str:
    if isinstance(token, str | int | Integral):
        return str(token)
    raise SettingsError(
        f"a token must be a string or a whole number, but sentence {number:,} holds {token!r:.60}"
    )


def _is_missing(value: Any) -> bool:
    pandas_missing = getattr(sys.modules.get("pandas"), "NA", None)
    return value is None or value is pandas_missing or (isinstance(value, float) and value != value)
