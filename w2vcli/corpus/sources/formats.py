"""Which reader a file needs."""

import re

from w2vcli.corpus.sources import foreign
from w2vcli.corpus.sources.files import Document
from w2vcli.corpus.sources.plain import is_wikiextractor
from w2vcli.system.reading import plain_suffix

JSON_LINES_SUFFIXES = (".jsonl", ".ndjson")
TABLE_SUFFIXES = (".csv", ".tsv", ".tab", ".psv")

_JSON_OBJECT = re.compile(r'[\s\[]*\{\s*"[^"\n]*"\s*:')
_JSON_LIST = re.compile(r'\s*\[ *(?:"(?:[^"\\\n]|\\.)*"|-?\d+) *(?:,.*)?\] *\n\s*\[.*\] *(?:\n|\Z)')
_NAME = r'(?:"[^"\n]*"|[\w.]*)'
_HEADER_WITH_TEXT = re.compile(
    rf'(?=(?:.*[,;|\t])?"?text"?[,;|\t\n]){_NAME}([,;|\t]){_NAME}(?:\1{_NAME})*\n', re.IGNORECASE
)


def format_of(document: Document) -> str:
    """text, jsonl, table, lists or parquet. A file that is none of them is an error."""
    settings, suffix = document.settings, plain_suffix(document.name)
    if document.head.startswith(b"PAR1\x15") or (suffix == ".parquet" and document.head):
        return "parquet"
    foreign.refuse_binary(document.name, document.head, settings.encoding)
    if settings.format in ("text", "jsonl", "table"):
        return settings.format
    opening = document.opening
    if not (settings.field and suffix in TABLE_SUFFIXES) and not is_wikiextractor(document):
        foreign.refuse_markup(document.name, suffix, opening)
    if suffix in JSON_LINES_SUFFIXES or _JSON_OBJECT.match(opening) or _JSON_LIST.match(opening):
        return "jsonl"
    if suffix == ".json" and opening.lstrip().startswith(("[", "{")):
        return "jsonl"
    if settings.format == "lists":
        return "lists"
    if settings.field or suffix in TABLE_SUFFIXES or _HEADER_WITH_TEXT.match(opening[:4096]):
        return "table"
    return "text"
