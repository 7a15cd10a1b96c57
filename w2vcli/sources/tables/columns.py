"""Finding the columns that the settings name, and saying which there are."""

import unicodedata
from collections.abc import Sequence

from w2vcli.config import ReadingSettings
from w2vcli.errors import W2VError

_LISTED = 30
_FLAGS = ("--field", "--group-by", "--order-by")


def comparable(name: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", name).casefold().split())


def is_number(field: str) -> bool:
    return field.isascii() and field.isdigit() and len(field) < 10


def find_columns(
    table: str, names: Sequence[str], example: Sequence[str], settings: ReadingSettings
) -> list[int]:
    """The place of each of the settings' fields. With no header, the names are empty."""
    places = []
    for flag, field in zip(_FLAGS, settings.fields, strict=False):
        found = [n for n, name in enumerate(names) if name.strip() == field]
        found = found or [
            n for n, name in enumerate(names) if comparable(name) == comparable(field)
        ]
        if not found and is_number(field) and 1 <= int(field) <= len(names):
            found = [int(field) - 1]
        if len(found) > 1:
            numbers = " or ".join(str(n + 1) for n in found)
            raise W2VError(f"{table} has several columns called {field!r}: pass {flag} {numbers}")
        if not found:
            problem = f"{table} has no column {field!r}, but these: {_listing(names, example)}"
            raise W2VError(f"{problem}. {_advice(flag, settings)}")
        places += found
    return places


def _listing(names: Sequence[str], example: Sequence[str]) -> str:
    if any(names):
        columns = [f"{n} {name.strip()!r:.60}" for n, name in enumerate(names, 1)]
    else:
        columns = [f"{n} (such as {cell[:30]!r})" for n, cell in enumerate(example, 1)]
    return ", ".join(columns[:_LISTED]) + (", ..." if len(columns) > _LISTED else "")


def _advice(flag: str, settings: ReadingSettings) -> str:
    if settings.field:
        return f"Give {flag} one of these names or numbers, or leave the file out of the corpus"
    return (
        "Choose the text with --field NAME or --field NUMBER. For a log of events, pass "
        "--field ITEM --group-by USER; for a list of items on each row, --format lists; "
        "and to read all of it as plain text, --format text"
    )
