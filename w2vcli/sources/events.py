"""Sessions from a log of events: --group-by and --order-by. The log may be larger than memory."""

import logging
from collections.abc import Iterable, Iterator, Sequence
from typing import cast

from w2vcli.errors import W2VError
from w2vcli.sources.files import Columns, Piece, Reading, Value
from w2vcli.sources.records import MISSING, as_line, cleaned, keeps_items_whole
from w2vcli.tables.database import FILE, database_errors
from w2vcli.tables.values import sort_key

log = logging.getLogger(__name__)


def read(events: Iterable[Columns], reading: Reading) -> Iterator[Piece]:
    """A line for each session, in the order of their keys. Ties keep the order of the rows."""
    settings, database = reading.settings, reading.database
    columns = dict.fromkeys(["item", "key", "value"][: len(settings.fields)], "VARCHAR")
    table = f"""read_csv(
        {FILE}, columns = {columns}, auto_detect = false, header = false, delim = '\t', quote = '',
        escape = '', hive_partitioning = false, max_line_size = getvariable('longest'),
        buffer_size = getvariable('longest')
    )"""
    with (
        database.copy_of(_as_tsv(events, reading), "events") as path,
        database_errors("group the events"),
    ):
        reading.progress.start("grouping", "events")
        database.use(path)
        time = sort_key(database, table, settings.order_by) if settings.order_by else "true"
        batches = database.batches(f"""
            SELECT key, coalesce(item, '')
            FROM (SELECT *, {time} AS time, row_number() OVER () AS place FROM {table})
            WHERE key IS NOT NULL
            ORDER BY try_cast(key AS DOUBLE), key, time NULLS LAST, place
        """)
        yield from _as_lines(batches, reading)


def _as_tsv(events: Iterable[Columns], reading: Reading) -> Iterator[bytes]:
    """Whatever format they came in, DuckDB gets them as one plain TSV."""
    settings = reading.settings
    total, empty, longest = 0, [0] * len(settings.fields), 2**23
    for cells, *others in events:
        if not cells:
            continue
        items = _items(cells, keeps_items_whole(settings))
        columns = [_present(items) if settings.items else items]
        columns += [_present(_trimmed(values)) for values in others]
        total += len(items)
        empty = [count + column.count("") for count, column in zip(empty, columns, strict=True)]
        text = "\n".join(map("\t".join, zip(*columns, strict=True)))
        yield (rows := cleaned(text) + b"\n")
        longest = max(longest, len(rows) + 1)
    reading.database.set("longest", longest)
    if total == empty[1]:
        raise W2VError(f"the corpus is empty: no row has a value for {settings.group_by!r}")
    fates = ("they are left out", "they are left out", "they come last in their sessions")
    for field, count, fate in zip(settings.fields, empty, fates, strict=False):
        if count:
            log.warning("%s of %s rows have no %r: %s", f"{count:,}", f"{total:,}", field, fate)


def _items(values: Sequence[Value], whole: bool) -> Sequence[str]:
    if set(map(type, values)) == {str}:
        return as_line(cast(Sequence[str], values)).split(" ") if whole else _trimmed(values)
    lists = [[value] if isinstance(value, str) else value for value in values]
    if whole:
        return _trimmed(
            [as_line([i for i in items if i.strip() not in MISSING]) for items in lists]
        )
    return _trimmed(list(map(" ".join, lists)))


def _present(texts: Sequence[str]) -> Sequence[str]:
    if MISSING.isdisjoint(texts):
        return texts
    return ["" if text in MISSING else text for text in texts]


def _trimmed(values: Sequence[Value]) -> Sequence[str]:
    """The values with no tab, line end or outer space."""
    texts = cast(Sequence[str], values)
    try:
        joined = "".join(texts)
    except TypeError:
        raise W2VError("--group-by and --order-by need single values, and not lists") from None
    if not joined.isprintable():
        return [" ".join(text.split()) for text in texts]
    return list(map(str.strip, texts)) if " " in joined else texts


def _as_lines(batches: Iterable[list[tuple[str, str]]], reading: Reading) -> Iterator[Piece]:
    whole = keeps_items_whole(reading.settings)
    last_key, sessions = None, 0
    for rows in batches:
        words = []
        for key, item in rows:
            if key != last_key:
                words.append("\n" if sessions else "")
                last_key, sessions = key, sessions + 1
                if reading.keys is not None:
                    reading.keys.append(key)
            words.append(item)
        reading.progress.advance(len(rows))
        yield Piece(" ".join([*words, ""]).encode(), whole)
    yield Piece(b"\n", whole)
    reading.note(f"{sessions:,} sessions", f"--group-by {reading.settings.group_by}")
