"""Texts that are already in Python: `w2vcli.train(sentences=...)`."""

import os
import sys
from collections.abc import Iterable, Iterator, Mapping, Set
from numbers import Integral, Real
from pathlib import Path
from typing import Any

from w2vcli.errors import SettingsError
from w2vcli.sources.files import Source
from w2vcli.sources.records import as_line, keeps_items_whole
from w2vcli.sources.state import Columns, Reading, Value

_BATCH_CHARACTERS = 2**16
_FORM = "sentences must be an iterable of strings or of token lists"


class Sentences(Source):
    """An iterable of strings or of token lists. It is gone through once."""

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
