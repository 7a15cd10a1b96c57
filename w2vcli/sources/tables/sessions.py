"""Sessions from a log of events: --group-by and --order-by. The log may be larger than memory."""

import logging
from collections.abc import Iterable, Iterator
from typing import Any, cast

from w2vcli.errors import W2VError
from w2vcli.sources.records import as_line, cleaned, keeps_items_whole
from w2vcli.sources.state import Columns, Piece, Reading, Value
from w2vcli.sources.tables.database import batches, database
from w2vcli.sources.tables.ordering import sort_key
from w2vcli.system.reading import reopening_path
from w2vcli.system.scratch import scratch_file

log = logging.getLogger(__name__)

# How R, pandas, databases and spreadsheets write no value. As a key, it would join strangers' rows.
_MISSING = frozenset(("NA", "<NA>", "#N/A", "NaN", "nan", "NaT", "NULL", "null", "None", "\\N"))


def read(events: Iterable[Columns], reading: Reading) -> Iterator[Piece]:
    """A line for each session, in the order of their keys. Ties keep the order of the rows."""
    settings = reading.settings
    with scratch_file(reading.scratch_folder, _as_tsv(events, reading)) as file:
        reading.progress.start("grouping", "events")
        with database(reading, "group the events") as connection:
            names = ["item", "key", "value"][: len(settings.fields)]
            table = (
                f"read_csv('{reopening_path(file)}', columns = {dict.fromkeys(names, 'VARCHAR')}, "
                "auto_detect = false, header = false, delim = '\t', quote = '', escape = '')"
            )
            order = ""
            if settings.order_by:
                order = f"{sort_key(connection, table, settings.order_by)} NULLS LAST,"
            result = connection.execute(f"""
                SELECT key, coalesce(item, '')
                FROM (SELECT *, row_number() OVER () AS place FROM {table})
                WHERE key IS NOT NULL
                ORDER BY try_cast(key AS DOUBLE), key, {order} place
            """)
            yield from _as_lines(result, reading)


def _as_tsv(events: Iterable[Columns], reading: Reading) -> Iterator[bytes]:
    """Whatever format they came in, DuckDB gets them as one plain TSV."""
    settings = reading.settings
    total, empty = 0, [0] * len(settings.fields)
    for items, *others in events:
        if not items:
            continue
        columns = [_items(items, keeps_items_whole(settings)), *map(_keys_or_times, others)]
        total += len(items)
        empty = [count + column.count("") for count, column in zip(empty, columns, strict=True)]
        text = "\n".join(map("\t".join, zip(*columns, strict=True)))
        yield cleaned(text) + b"\n"
    if total == empty[1]:
        raise W2VError(f"the corpus is empty: no row has a value for {settings.group_by!r}")
    fates = ("they are left out", "they are left out", "they come last in their sessions")
    for field, count, fate in zip(settings.fields, empty, fates, strict=False):
        if count:
            log.warning("%s of %s rows have no %r: %s", f"{count:,}", f"{total:,}", field, fate)


def _items(values: list[Value], whole: bool) -> list[str]:
    if set(map(type, values)) == {str}:
        return as_line(cast(list[str], values)).split(" ") if whole else _trimmed(values)
    lists = [[value] if isinstance(value, str) else value for value in values]
    return _trimmed(list(map(as_line if whole else " ".join, lists)))


def _keys_or_times(values: list[Value]) -> list[str]:
    texts = _trimmed(values)
    if _MISSING.isdisjoint(texts):
        return texts
    return ["" if text in _MISSING else text for text in texts]


def _trimmed(values: list[Value]) -> list[str]:
    """The values with no tab, line end or outer space."""
    texts = cast(list[str], values)
    try:
        joined = "".join(texts)
    except TypeError:
        raise W2VError("--group-by and --order-by need single values, and not lists") from None
    if not joined.isprintable():
        return [" ".join(text.split()) for text in texts]
    return list(map(str.strip, texts)) if " " in joined else texts


def _as_lines(result: Any, reading: Reading) -> Iterator[Piece]:
    whole = keeps_items_whole(reading.settings)
    last_key, sessions = None, 0
    for rows in batches(result):
        words = []
        for key, item in rows:
            if key != last_key:
                words.append("\n" if sessions else "")
                last_key, sessions = key, sessions + 1
            words.append(item)
        reading.progress.advance(len(rows))
        yield Piece(" ".join([*words, ""]).encode(), whole)
    yield Piece(b"\n", whole)
    reading.note(f"{sessions:,} sessions", f"--group-by {reading.settings.group_by}")
