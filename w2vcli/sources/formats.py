"""Which reader a file needs."""

import re

from w2vcli.sources import foreign
from w2vcli.sources.files import Document
from w2vcli.sources.plain import is_wikiextractor
from w2vcli.sources.tables.layout import looks_like_a_table
from w2vcli.system.reading import plain_suffix

JSON_LINES_SUFFIXES = (".jsonl", ".ndjson")
TABLE_SUFFIXES = (".csv", ".tsv", ".tab", ".psv")

_KEY = r'\{\s*"[^"\n]*"\s*:'
_JSON_OBJECT = re.compile(rf"[\s\[]*{_KEY}")
_TOKEN = r'(?:"(?:[^"\\\n]|\\.)*+"|-?\d++)'
_TWO_JSON_LISTS = re.compile(rf"(?:\s*\[ *{_TOKEN}(?: *, *{_TOKEN})*+ *\] *(?:\n|\Z)){{2}}")


def format_of(document: Document) -> str:
    """text, jsonl, table, lists or parquet. A file that is none of them is an error."""
    settings, suffix = document.settings, plain_suffix(document.name)
    if document.head.startswith(b"PAR1\x15"):
        return "parquet"
    foreign.refuse_binary(document.name, document.head, settings.encoding)
    if suffix == ".parquet" and document.head:  # DuckDB will say what is wrong with it
        return "parquet"
    if settings.format in ("text", "jsonl", "table"):
        return settings.format
    opening = document.opening
    if not (settings.field and suffix in TABLE_SUFFIXES) and not is_wikiextractor(document):
        foreign.refuse_markup(document.name, suffix, opening)
    if _is_json(suffix, opening):
        return "jsonl"
    if settings.format == "lists":
        return "lists"
    if settings.field or suffix in TABLE_SUFFIXES or looks_like_a_table(opening):
        return "table"
    return "text"


def _is_json(suffix: str, opening: str) -> bool:
    if suffix == ".json":  # under a comment or a code fence too, as its keys would become words
        return opening.lstrip().startswith(("[", "{")) or bool(re.search(_KEY, opening))
    begins_so = _JSON_OBJECT.match(opening) or _TWO_JSON_LISTS.match(opening)
    return suffix in JSON_LINES_SUFFIXES or bool(begins_so)
