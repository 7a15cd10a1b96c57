"""Sessions from a log of events: --group-by and --order-by. The log may be larger than memory."""

import itertools
import logging
import operator
from collections.abc import Iterable, Iterator, Sequence
from typing import cast

from w2vcli.config import ReadingSettings
from w2vcli.errors import W2VError
from w2vcli.sources.files import Columns, Piece, Reading, Value
from w2vcli.sources.records import as_line, cleaned, keeps_items_whole, single_values
from w2vcli.tables.database import database_errors
from w2vcli.tables.values import MISSING, sort_key

log = logging.getLogger(__name__)


def read(events: Iterable[Columns], reading: Reading) -> Iterator[Piece]:
    """A line for each session, in the order of their keys. Ties keep the order of the rows."""
    settings, database = reading.settings, reading.database
    columns = ["item", "key", "value"][: len(settings.fields)]
    nulls = MISSING if "nulls" in settings.rule_set else MISSING - {"N/A", "n/a"}
    with (
        database_errors("group the events"),
        database.plain_table(_as_tsv(events, reading), columns, nulls) as table,
    ):
        reading.progress.start("grouping", "events")
        counts = ", ".join(f"count({column})" for column in ["*", *columns])
        [(total, *filled)] = database.rows(f"SELECT {counts} FROM {table}")
        _report_empty_cells(total, filled, settings)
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
    whole = keeps_items_whole(reading.settings)
    nulls = MISSING if "nulls" in reading.settings.rule_set else frozenset()
    for cells, *others in events:
        if cells:
            items = _items(cells, whole, nulls)
            if not nulls:  # behind a space, DuckDB does not take an item for NULL
                items = [f" {item}" if item in MISSING else item for item in items]
            rows = zip(items, *map(single_values, others), strict=True)
            yield cleaned("\n".join(map("\t".join, rows))) + b"\n"


def _report_empty_cells(total: int, filled: list[int], settings: ReadingSettings) -> None:
    if not filled[1] and (total or not (settings.where or settings.include)):
        raise W2VError(f"the corpus is empty: no row has a value for {settings.group_by!r}")
    fates = ("they are left out", "they are left out", "they come last in their sessions")
    for field, count, fate in zip(settings.fields, filled, fates, strict=False):
        if empty := total - count:
            log.warning("%s of %s rows have no %r: %s", f"{empty:,}", f"{total:,}", field, fate)


def _items(values: Sequence[Value], whole: bool, nulls: frozenset[str]) -> Sequence[str]:
    if set(map(type, values)) == {str}:
        return as_line(cast(Sequence[str], values)).split(" ") if whole else single_values(values)
    lists = [[value] if isinstance(value, str) else value for value in values]
    if whole:
        return single_values(
            [as_line([i for i in items if i.strip() not in nulls]) for items in lists]
        )
    return single_values(list(map(" ".join, lists)))


def _as_lines(batches: Iterable[list[tuple[str, str]]], reading: Reading) -> Iterator[Piece]:
    whole = keeps_items_whole(reading.settings)
    last_key, sessions = None, 0
    for rows in batches:
        words = []
        for key, group in itertools.groupby(rows, operator.itemgetter(0)):
            if key != last_key:  # a session may go on from the last batch
                words.append("\n" if sessions else "")
                last_key, sessions = key, sessions + 1
                if reading.keys is not None:
                    reading.keys.append(key)
            words += [item for _, item in group]
        reading.progress.advance(len(rows))
        yield Piece(" ".join([*words, ""]).encode(), whole)
    yield Piece(b"\n", whole)
    reading.note(f"{sessions:,} sessions", f"--group-by {reading.settings.group_by}")
