"""Numbers and dates that were read as text, as values that can be compared.

Each form is tried on a whole column. If several fit and disagree, as with 01/02/2024, the column is
ambiguous and is refused. In the SQL here, the text is called `value`.
"""

import itertools
import re

from w2vcli.errors import W2VError
from w2vcli.tables.database import Database

# How R, pandas, databases and spreadsheets write no value.
MISSING = frozenset(
    ("NA", "<NA>", "N/A", "n/a", "#N/A", "NaN", "nan", "NaT", "NULL", "null", "None", "\\N")
)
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
_SHORT_YEAR_FIRST = "with a short year first"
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
        r"try_cast(regexp_replace(replace(value, ',', '.'), ' ([-+]\d\d:?\d\d)$', '\1') "
        "AS TIMESTAMPTZ), "
        f"{_date('%Y %m %d', '%Y %b %d')}::TIMESTAMPTZ) END"
    ),
    "day first": _date("%d %m %y", "%d %m %Y"),
    "month first": _date("%m %d %y", "%m %d %Y"),
    _SHORT_YEAR_FIRST: _date("%y %m %d"),
    "by the month's name": _date(
        *(f"{day} {year}" for day in ("%d %b", "%d %B", "%b %d", "%B %d") for year in ("%y", "%Y"))
    ),
    "as a log's dates": (
        "try_strptime(trim(value, '[]'), ['%d/%b/%Y:%H:%M:%S %z', '%a %b %d %H:%M:%S %z %Y', "
        "'%a, %d %b %Y %H:%M:%S %z', '%a, %d %b %Y %H:%M:%S GMT', '%a %b %d %H:%M:%S %Y'])"
    ),
    "as months": (
        r"CASE WHEN regexp_matches(value, '\b(1[5-9]|20)\d\d\b') THEN try_strptime("
        "regexp_replace(value, '[-/.]', ' '), ['%Y %m', '%m %Y', '%b %Y', '%B %Y']) END"
    ),
    "with no separators": (
        r"try_cast(regexp_replace(regexp_extract(value, '^\d{8}T\d{6}.*'), "
        r"'(....)(..)(..)T(..)(..)', '\1-\2-\3 \4:\5:') AS TIMESTAMPTZ)"
    ),
    "as times of day": f"try_strptime('1 ' || value, {[f'%d{time}' for time in _TIMES_OF_DAY]})",
}
_COMPARED_AS = {
    "with a decimal point": ".a",
    "with a decimal comma": ".a",
    "as times of day": "::TIME",
}


def sort_key(database: Database, table: str, column: str) -> str:
    """SQL for the `value` of the table, as something that sorts rightly."""
    values = f"(SELECT value FROM {table} WHERE value IS NOT NULL)"
    if kind := _plain_type(database, values):
        return f"value::{kind}"
    fitting, misfit = _fitting_forms(database, values)
    if not fitting:
        raise W2VError(
            f"cannot order by {column!r}: {misfit!r:.60} is not a number or a date in the form of "
            "the others. Mend it, or leave out --order-by to keep the order of the rows"
        )
    for first, second in itertools.combinations(fitting, 2):
        for earlier, later in _disagreement(database, values, _FORMS[first], _FORMS[second]):
            raise W2VError(
                f"cannot order by {column!r}, which is ambiguous: {earlier!r} comes before "
                f"{later!r} if they are read {first}, but not {second}. Write dates as "
                "2024-01-31 and numbers as 1234.5, or leave out --order-by to keep the rows' order"
            )
    if not _example(database, _sample(values), r"regexp_matches(value, '[.,]\d{7}')"):
        return _FORMS[fitting[0]]
    # A timestamp or a double drops nanoseconds, so the fraction's digits settle ties.
    fraction = r"rtrim(regexp_extract(value, '(?::\d\d|^\d+)[.,](\d+)', 1), '0')"
    return f"CASE WHEN value IS NOT NULL THEN row({_FORMS[fitting[0]]}, {fraction}) END"


def typed(database: Database, table: str, column: str, name: str) -> tuple[str, str | None]:
    """SQL for a column as numbers or dates, if all of it is. Else as text, with a cell that is."""
    value = f"CASE WHEN NOT list_contains(getvariable('missing'), {column}) THEN {column} END"
    database.set("missing", list(MISSING))
    values = f"(FROM (SELECT {value} AS value FROM {table}) WHERE value IS NOT NULL)"
    if not _example(database, values, "true"):
        has_text = database.rows(f"FROM {table} WHERE {column} > '' LIMIT 1")
        return (column if has_text else "NULL"), None
    if text := _example(database, values, r"regexp_full_match(value, '0\d+')"):
        return column, text  # a code, such as 007
    if kind := _plain_type(database, values):
        return f"{value}::{kind}", None
    fitting, misfit = _fitting_forms(database, values)
    if not fitting:
        return column, misfit
    forms = {form: f"({_FORMS[form]}){_COMPARED_AS.get(form, '')}" for form in fitting}
    for first, second in itertools.combinations(fitting, 2):
        differ = f"{forms[first]}::VARCHAR != {forms[second]}::VARCHAR"
        if example := _example(database, values, differ):
            raise W2VError(
                f"the column {name!r} is ambiguous: {example!r} can be read {first} or {second}. "
                "Write dates as 2024-01-31 and numbers as 1234.5"
            )
    return re.sub(r"\bvalue\b", lambda _: value, forms[fitting[0]]), None


def _plain_type(database: Database, values: str) -> str | None:
    """The type, if DuckDB would write every value just so. That is usual, and quick to tell."""
    for kind in ("BIGINT", "TIMESTAMP", "DATE", "HUGEINT"):
        differs = f"try_cast(value AS {kind})::VARCHAR IS DISTINCT FROM value"
        if not _example(database, values, differs):
            return kind
    return None


def _sample(values: str) -> str:
    return f"(SELECT value FROM {values} LIMIT {_SAMPLED_ROWS})"


def _example(database: Database, values: str, condition: str) -> str | None:
    found = database.rows(f"SELECT value FROM {values} WHERE {condition} LIMIT 1")
    return found[0][0] if found else None


def _fitting_forms(database: Database, values: str) -> tuple[list[str], str | None]:
    """Those that fit every value. If none does, a value that the nearest one does not fit."""
    database.rows("SET TimeZone = 'UTC'")
    fitting = list(_FORMS)
    for rows in (_sample(values), values):
        counts = ", ".join(f"count(*) FILTER (({_FORMS[name]}) IS NULL)" for name in fitting)
        [misfits] = database.rows(f"SELECT {counts} FROM {rows}")
        if all(misfits):
            nearest = _FORMS[fitting[misfits.index(min(misfits))]]
            return [], _example(database, rows, f"({nearest}) IS NULL")
        fitting = [name for name, count in zip(fitting, misfits, strict=True) if not count]
    if _SHORT_YEAR_FIRST in fitting[1:]:
        # 31/01/24 and 01/02/24 are next-door days, and not thirty years apart.
        first, other = (f"year({_FORMS[name]})" for name in (_SHORT_YEAR_FIRST, fitting[0]))
        is_far = f"max({first}) - min({first}) > 10 + max({other}) - min({other})"
        if database.rows(f"SELECT {is_far} FROM {values}")[0][0]:
            fitting.remove(_SHORT_YEAR_FIRST)
    return fitting, None


def _disagreement(
    database: Database, values: str, first: str, second: str
) -> list[tuple[str, str]]:
    """Two values that the forms put in different orders, if there are any."""
    differ = f"({first})::VARCHAR != ({second})::VARCHAR"
    if not _example(database, values, rf"regexp_matches(value, '\D') AND {differ}"):
        return []
    return database.rows(f"""
        SELECT lag(value) OVER by_first, value
        FROM (SELECT value, {first} AS a, {second} AS b FROM (SELECT DISTINCT value FROM {values}))
        WINDOW by_first AS (ORDER BY a, b)
        QUALIFY lag(b) OVER by_first > b
        LIMIT 1
    """)
