"""Sessions from a log of events: --group-by and --order-by. The log may be larger than memory."""

import itertools
import logging
from collections.abc import Iterable, Iterator, Sequence
from typing import cast

from w2vcli.errors import W2VError
from w2vcli.sources.files import Columns, Piece, Reading, Value
from w2vcli.sources.records import as_line, cleaned, keeps_items_whole
from w2vcli.tables.database import FILE, Database, database_errors

log = logging.getLogger(__name__)

# How R, pandas, databases and spreadsheets write no value. As a key, it would join strangers' rows.
_MISSING = frozenset(("NA", "<NA>", "#N/A", "NaN", "nan", "NaT", "NULL", "null", "None", "\\N"))


def read(events: Iterable[Columns], reading: Reading) -> Iterator[Piece]:
    """A line for each session, in the order of their keys. Ties keep the order of the rows."""
    settings, database = reading.settings, reading.database
    columns = dict.fromkeys(["item", "key", "value"][: len(settings.fields)], "VARCHAR")
    table = f"""read_csv(
        {FILE}, columns = {columns}, auto_detect = false, header = false, delim = '\t', quote = '',
        escape = '', hive_partitioning = false
    )"""
    with (
        database.copy_of(_as_tsv(events, reading), "events") as path,
        database_errors("group the events"),
    ):
        reading.progress.start("grouping", "events")
        database.use(path)
        time = _sort_key(database, table, settings.order_by) if settings.order_by else "true"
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


def _items(values: Sequence[Value], whole: bool) -> Sequence[str]:
    if set(map(type, values)) == {str}:
        return as_line(cast(Sequence[str], values)).split(" ") if whole else _trimmed(values)
    lists = [[value] if isinstance(value, str) else value for value in values]
    return _trimmed(list(map(as_line if whole else " ".join, lists)))


def _keys_or_times(values: Sequence[Value]) -> Sequence[str]:
    texts = _trimmed(values)
    if _MISSING.isdisjoint(texts):
        return texts
    return ["" if text in _MISSING else text for text in texts]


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
            words.append(item)
        reading.progress.advance(len(rows))
        yield Piece(" ".join([*words, ""]).encode(), whole)
    yield Piece(b"\n", whole)
    reading.note(f"{sessions:,} sessions", f"--group-by {reading.settings.group_by}")


_SAMPLED_ROWS = 1000
_TIMES_OF_DAY = ("", " %H:%M", " %H:%M:%S", " %H:%M:%S.%f", " %I:%M %p", " %I:%M:%S %p")


def _number(pattern: str, plain: str) -> str:
    """SQL for a number. A double cannot tell nanoseconds apart, so a whole number backs it."""
    both = f"{{a: try_cast({plain} AS DOUBLE), b: try_cast({plain} AS BIGINT)}}"
    return f"CASE WHEN regexp_full_match(value, '[-+]?({pattern})') THEN {both} END"


def _date(*days: str) -> str:
    """SQL for a date with any time of day. Its parts may be set apart by / . - or spaces."""
    formats = ", ".join(f"'{day}{time}'" for day in days for time in _TIMES_OF_DAY)
    spaced = r"regexp_replace(value, '^(\w+)[-/., ]+(\w+)[-/., ]+(\d+)[T,]?', '\1 \2 \3')"
    return f"try_strptime({spaced}, [{formats}])"


_EXPONENT = r"([eE][-+]?\d+)?"
_FORMS = {
    "with a decimal point": _number(
        rf"(\d+|[1-9]\d?\d?(,\d\d\d)+)(\.\d*)?{_EXPONENT}|\.\d+", "replace(value, ',', '')"
    ),
    "with a decimal comma": _number(
        rf"(\d+|[1-9]\d?\d?(\.\d\d\d)+)(,\d+)?{_EXPONENT}",
        "replace(replace(value, '.', ''), ',', '.')",
    ),
    "year first": (
        r"CASE WHEN regexp_matches(value, '^\d{4}[-/. ]') THEN coalesce("
        r"try_cast(value AS TIMESTAMPTZ), "
        r"try_cast(regexp_replace(value, ' ([-+]\d\d:?\d\d)$', '\1') AS TIMESTAMPTZ), "
        f"{_date('%Y %m %d', '%Y %b %d')}::TIMESTAMPTZ) END"
    ),
    "day first": _date("%d %m %y", "%d %m %Y"),
    "month first": _date("%m %d %y", "%m %d %Y"),
    "with a short year first": "try_strptime(value, ['%y-%m-%d', '%y-%m-%d %H:%M', '%y-%m-%d %X'])",
    "by the month's name": _date(
        *(f"{day} {year}" for day in ("%d %b", "%d %B", "%b %d", "%B %d") for year in ("%y", "%Y"))
    ),
    "as a log's dates": (
        "try_strptime(trim(value, '[]'), ['%d/%b/%Y:%H:%M:%S %z', '%a %b %d %H:%M:%S %z %Y', "
        "'%a, %d %b %Y %H:%M:%S %z', '%a, %d %b %Y %H:%M:%S GMT', '%a %b %d %H:%M:%S %Y'])"
    ),
    "as months": "try_strptime(value, ['%Y-%m', '%b %Y', '%B %Y'])",
    "as times of day": f"try_strptime('1 ' || value, {[f'%d{time}' for time in _TIMES_OF_DAY]})",
}


def _sort_key(database: Database, events: str, column: str) -> str:
    """SQL for the column `value` of `events`, as something that sorts rightly.

    Each form is tried on all of it. If several fit and give different orders, as with 01/02/2024,
    the column is ambiguous and is refused.
    """
    database.rows("SET TimeZone = 'UTC'")
    values = f"(SELECT value FROM {events} WHERE value IS NOT NULL)"
    sample = f"(SELECT value FROM {values} LIMIT {_SAMPLED_ROWS})"
    whole_number = "try_cast(value AS BIGINT)"  # the usual case, and quick to rule in or out
    others = f"SELECT 1 FROM {values} WHERE {whole_number}::VARCHAR IS DISTINCT FROM value LIMIT 1"
    if not database.rows(others):
        return whole_number
    fitting = list(_FORMS)
    for rows in (sample, values):
        counts = ", ".join(f"count(*) FILTER (({_FORMS[name]}) IS NULL)" for name in fitting)
        [misfits] = database.rows(f"SELECT {counts} FROM {rows}")
        if all(misfits):
            nearest = _FORMS[fitting[misfits.index(min(misfits))]]
            query = f"SELECT value FROM {rows} WHERE ({nearest}) IS NULL LIMIT 1"
            raise W2VError(
                f"cannot order by {column!r}: {database.rows(query)[0][0]!r:.60} is "
                "not a number or a date in the form of the others. Mend it, or leave out "
                "--order-by to keep the order of the rows"
            )
        fitting = [name for name, count in zip(fitting, misfits, strict=True) if not count]
    for first, second in itertools.combinations(fitting, 2):
        for earlier, later in _disagreement(database, values, _FORMS[first], _FORMS[second]):
            raise W2VError(
                f"cannot order by {column!r}, which is ambiguous: {earlier!r} comes before "
                f"{later!r} if they are read {first}, but not {second}. Write dates as "
                "2024-01-31 and numbers as 1234.5, or leave out --order-by to keep the rows' order"
            )
    return _FORMS[fitting[0]]


def _disagreement(
    database: Database, values: str, first: str, second: str
) -> list[tuple[str, str]]:
    """Two values that the forms put in different orders, if there are any."""
    differ = f"({first})::VARCHAR != ({second})::VARCHAR"
    query = f"SELECT 1 FROM {values} WHERE regexp_matches(value, '\\D') AND {differ} LIMIT 1"
    if not database.rows(query):
        return []
    return database.rows(f"""
        SELECT lag(value) OVER by_first, value
        FROM (SELECT value, {first} AS a, {second} AS b FROM (SELECT DISTINCT value FROM {values}))
        WINDOW by_first AS (ORDER BY a, b)
        QUALIFY lag(b) OVER by_first > b
        LIMIT 1
    """)
