"""Ordering events by the value of a column that was read as text.

Each way to read the column is tried on all of it. If several fit and give different orders, as with
01/02/2024, the column is ambiguous and is refused.
"""

import itertools
from typing import Any

from w2vcli.errors import W2VError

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
_READINGS = {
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


def sort_key(connection: Any, events: str, column: str) -> str:
    """SQL for the column `value` of `events`, as something that sorts rightly."""
    values = f"(SELECT value FROM {events} WHERE value IS NOT NULL)"
    sample = f"(SELECT value FROM {values} LIMIT {_SAMPLED_ROWS})"
    whole_number = "try_cast(value AS BIGINT)"  # the usual case, and quick to rule in or out
    others = f"SELECT 1 FROM {values} WHERE {whole_number}::VARCHAR IS DISTINCT FROM value LIMIT 1"
    if not connection.execute(others).fetchone():
        return whole_number
    fitting = list(_READINGS)
    for rows in (sample, values):
        counts = ", ".join(f"count(*) FILTER (({_READINGS[name]}) IS NULL)" for name in fitting)
        misfits = connection.execute(f"SELECT {counts} FROM {rows}").fetchone()
        if all(misfits):
            nearest = _READINGS[fitting[misfits.index(min(misfits))]]
            query = f"SELECT value FROM {rows} WHERE ({nearest}) IS NULL LIMIT 1"
            raise W2VError(
                f"cannot order by {column!r}: {connection.execute(query).fetchone()[0]!r:.60} is "
                "not a number or a date in the form of the others. Mend it, or leave out "
                "--order-by to keep the order of the rows"
            )
        fitting = [name for name, count in zip(fitting, misfits, strict=True) if not count]
    for first, second in itertools.combinations(fitting, 2):
        if clash := _disagreement(connection, values, _READINGS[first], _READINGS[second]):
            raise W2VError(
                f"cannot order by {column!r}, which is ambiguous: {clash[0]!r} comes before "
                f"{clash[1]!r} if they are read {first}, but not {second}. Write dates as "
                "2024-01-31 and numbers as 1234.5, or leave out --order-by to keep the rows' order"
            )
    return _READINGS[fitting[0]]


def _disagreement(connection: Any, values: str, first: str, second: str) -> Any:
    """Two values that the readings put in different orders, if there are any."""
    differ = f"({first})::VARCHAR != ({second})::VARCHAR"
    query = f"SELECT 1 FROM {values} WHERE regexp_matches(value, '\\D') AND {differ} LIMIT 1"
    if not connection.execute(query).fetchone():
        return None
    return connection.execute(f"""
        SELECT lag(value) OVER by_first, value
        FROM (SELECT value, {first} AS a, {second} AS b FROM (SELECT DISTINCT value FROM {values}))
        WINDOW by_first AS (ORDER BY a, b)
        QUALIFY lag(b) OVER by_first > b
        LIMIT 1
    """).fetchone()
