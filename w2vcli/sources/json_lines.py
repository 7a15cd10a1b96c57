"""JSON: a record on each line, or one list of records."""

import io
import json
import re
from collections.abc import Iterator
from typing import Any

import orjson

from w2vcli.errors import W2VError
from w2vcli.sources.files import Columns, Document, Reading, Value
from w2vcli.system.reading import plain_suffix
from w2vcli.system.text import MAX_LINE_BYTES, whole_lines

_NOT_A_RECORD = "JSON Lines needs one JSON object on each line"
_DROP_IT = '. Mend the record, or drop those like it, as with `jq -c "select(.FIELD)"`'
_READ_AS_TEXT = ". --format text reads the file as plain text"
_LIST_OF_RECORDS = re.compile(r'\s*\[(\s*[{\[]|\s*\n\s*")')
_DIGITS_AS_ZEROS = bytes.maketrans(b"123456789", b"0" * 9)
_BETWEEN_RECORDS = re.compile(r"\s*([\[,\]]?)\s*")

type Records = list[tuple[int, Any]]  # each with its line, or its place in a list


class _NoField(ValueError):
    pass


def read(document: Document, reading: Reading) -> Iterator[Columns]:
    may_be_bare, is_list = reading.settings.field is None, is_one_list(document)

    def values(records: Records, field: str, is_compared: bool) -> Iterator[Value]:
        is_optional = field not in reading.settings.fields  # of --where, and then it is empty
        for number, record in records:
            try:
                yield _value(record, field, may_be_bare, is_compared)
            except ValueError as error:
                if is_optional and isinstance(error, _NoField):
                    yield ""
                    continue
                place = f"{'record' if is_list else 'line'} {number:,}"
                way_on = _DROP_IT if number > 1 else _READ_AS_TEXT if may_be_bare else ""
                raise W2VError(f"{document.name}, {place}: {error}{way_on}") from None

    fields, keys = reading.fields, 2 if reading.settings.group_by else 1
    for records in _from_list(document) if is_list else _from_lines(document):
        yield [list(values(records, field, n >= keys)) for n, field in enumerate(fields)]


def is_one_list(document: Document) -> bool:
    """Whether the whole file is a list of records, which json.dump writes on one line."""
    opening = document.opening.strip()
    is_one_line = opening.startswith("[") and "\n" not in opening
    is_dumped = is_one_line and plain_suffix(document.name) == ".json"
    return is_dumped or bool(_LIST_OF_RECORDS.match(opening))


def _from_lines(document: Document) -> Iterator[Records]:
    """orjson is quick, but refuses NaN and half characters, and makes floats of very long ids."""
    number = 0
    for lines in whole_lines(document.text(), document.name):
        records = []
        has_long_ids = _has_long_number(lines)
        loads = json.loads if has_long_ids else orjson.loads
        for line in io.BytesIO(lines):  # three times as fast as `split`
            number += 1
            try:
                records.append((number, loads(line)))
            except ValueError, RecursionError:
                if text := line.decode().strip():
                    records.append((number, _parse_leniently(text, number, document)))
        yield records


def _has_long_number(text: bytes) -> bool:
    """Whether it may have 19 digits in a row. Every fourth byte is enough to rule that out."""
    digits = text[::4].translate(_DIGITS_AS_ZEROS)
    return b"0000" in digits and b"0" * 19 in text.translate(_DIGITS_AS_ZEROS)


def _parse_leniently(line: str, number: int, document: Document) -> Any:
    try:
        return json.loads(line, strict=False)
    except (ValueError, RecursionError) as error:
        problem = f"{_NOT_A_RECORD} ({_cause(error)})"
    if line == "{" and (inner := re.search(r'"(\w+)"\s*:\s*\[\s*\{', document.opening)):
        problem = (
            f"this is one JSON object, with its records in {inner[1]!r}: "
            f'`jq -c ".. | .{inner[1]}? | arrays[]"` gives one a line'
        )
    elif line in ("{", "["):
        problem += ": `jq -c .` gives one record a line"
    elif plain_suffix(document.name) not in (".jsonl", ".ndjson") or number == 1:
        problem += ": if this is plain text, pass --format text"
    raise W2VError(f"{document.name}, line {number:,}: {problem}")


def _from_list(document: Document) -> Iterator[Records]:
    """A record at a time, so that the list is never whole in memory."""
    decode = json.JSONDecoder(strict=False).raw_decode
    pieces, text, number, cause = document.text(), "", 1, "it is cut short"
    while more := _at_least(len(text), pieces):  # doubling, so a long record is parsed few times
        text, at, records = text + more, 0, []
        while (gap := _BETWEEN_RECORDS.match(text, at)) and gap[1] == ("," if number > 1 else "["):
            try:
                record, at = decode(text, gap.end())
            except (ValueError, RecursionError) as error:  # unless the rest is still to come
                cause = _cause(error)
                break
            records.append((number, record))
            number, cause = number + 1, "expecting a comma, or the end of the list"
        yield records
        if len(text := text[at:]) > MAX_LINE_BYTES:
            break
    if text.strip() != "]":
        raise W2VError(f"{document.name}, record {number:,}: this is not valid JSON ({cause})")


def _at_least(size: int, pieces: Iterator[bytes]) -> str:
    parts = []
    for piece in pieces:
        parts.append(piece)
        if (size := size - len(piece)) < 0:
            break
    return b"".join(parts).decode()


def _cause(error: Exception) -> str:
    return (
        "it is nested too deeply"
        if isinstance(error, RecursionError)
        else getattr(error, "msg", str(error))
    )


def _value(record: Any, field: str, may_be_bare: bool, is_compared: bool) -> Value:
    if type(record) is dict:
        value = record[field] if field in record else _nested(record, field)
    elif may_be_bare and type(record) in (str, list):
        value = record
    else:
        raise ValueError(_NOT_A_RECORD)
    if type(value) is str:
        return value
    if value is None or value != value:  # pandas writes a missing text as null or NaN
        return ""
    if type(value) in (int, float, bool):
        return _as_text(value, is_compared)
    if type(value) is list:
        kinds = set(map(type, value))
        if kinds <= {str}:
            return value
        if kinds <= {str, int, float, type(None)}:
            return [_as_text(token) for token in value if token is not None and token == token]
    if type(value) is list and any(type(inner) is dict for inner in value):
        raise ValueError(f'{field!r} is a list of records: `jq -c ".{field}[]"` gives one a line')
    inside = f"; choose one of {_paths(value, field + '.')}" if type(value) is dict else ""
    raise ValueError(f"the field {field!r} holds neither text nor a list of tokens{inside}")


def _as_text(value: object, is_compared: bool = False) -> str:
    """A whole float is an id. With a last 0, one such as 1.234 is not like a thousand."""
    if type(value) is not float:
        return str(value).lower() if type(value) is bool else str(value)
    return str(value).removesuffix(".0") + "0" * (is_compared and str(value)[-4:-3] == ".")


def _nested(record: dict[str, Any], field: str) -> Any:
    """The value at a path such as `data.text`, whose names may be in any letter case."""
    value: Any = record
    for name in field.split("."):
        if value is None:
            break
        keys = list(value) if type(value) is dict else []
        alike = [key for key in keys if key.casefold() == name.casefold()]
        if name not in alike and len(alike) != 1:
            raise _NoField(f"no field {field!r}; choose one of {_paths(record)} with --field")
        value = value[name if name in alike else alike[0]]
    return value


def _paths(record: dict[str, Any], prefix: str = "") -> list[str]:
    """The first few fields, for a message."""
    paths: list[str] = []
    for key, value in record.items():
        is_nested = type(value) is dict and prefix.count(".") < 3
        paths += _paths(value, f"{prefix}{key}.") if is_nested else [prefix + key[:60]]
    return paths[:20]
