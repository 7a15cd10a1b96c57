"""JSON Lines: a record on each line."""

import json
from collections.abc import Iterator
from typing import Any

import orjson

from w2vcli.corpus.sources.files import Document
from w2vcli.corpus.sources.reading import Columns, Reading, Value
from w2vcli.errors import W2VError
from w2vcli.system.reading import line_blocks

_NOT_A_RECORD = "JSON Lines needs one JSON object on each line"
_CONVERT = "give one record a line, as `jq -c '.[]'` does for a list of them"


def read(document: Document, reading: Reading) -> Iterator[Columns]:
    fields, number = reading.settings.fields, 0
    for lines in line_blocks(document.text(), document.name):
        columns: Columns = [[] for _ in fields]
        try:
            for line in lines:
                number += 1
                if line and not line.isspace():
                    record = _parse(line)
                    for column, field in zip(columns, fields, strict=True):
                        column.append(_value(record, field, reading.settings.field is None))
        except json.JSONDecodeError as error:
            if number == 1 or document.opening.lstrip().startswith(("[\n", "{\n")):
                raise W2VError(f"{document.name} looks like JSON: {_CONVERT}") from None
            problem = f"{_NOT_A_RECORD} ({error.msg})"
        except RecursionError:
            problem = "the record is nested too deeply"
        except ValueError as error:
            problem = str(error)
        else:
            yield columns
            continue
        raise W2VError(f"{document.name}, line {number:,}: {problem}")


def _parse(line: str) -> Any:
    try:
        return orjson.loads(line)
    except orjson.JSONDecodeError:  # it is strict, and Python writes NaN and half characters
        return json.loads(line, strict=False)


def _value(record: Any, field: str, may_be_bare: bool) -> Value:
    if type(record) is dict:
        value = record[field] if field in record else _nested(record, field)
    elif type(record) is list and record and type(record[0]) is dict:
        raise ValueError(f"this looks like JSON: {_CONVERT}")
    elif may_be_bare and type(record) in (str, list):
        value = record
    else:
        raise ValueError(_NOT_A_RECORD)
    if type(value) is str:
        return value
    if value is None or value != value:  # pandas writes a missing text as null or NaN
        return ""
    if type(value) in (int, float):
        return str(value)
    if type(value) is list:
        kinds = set(map(type, value))
        if kinds <= {str}:
            return value
        if kinds <= {str, int, type(None)}:
            return [str(token) for token in value if token is not None]
    inside = f"; choose one of {_paths(value, field + '.')}" if type(value) is dict else ""
    raise ValueError(f"the field {field!r} holds neither text nor a list of tokens{inside}")


def _nested(record: dict[str, Any], field: str) -> Any:
    """The value at a path such as `data.text`, whose names may be in any letter case."""
    value: Any = record
    for name in field.split("."):
        if value is None:
            break
        keys = list(value) if type(value) is dict else []
        alike = [key for key in keys if key.casefold() == name.casefold()]
        if name not in alike and len(alike) != 1:
            raise ValueError(f"no field {field!r}; choose one of {_paths(record)} with --field")
        value = value[name if name in alike else alike[0]]
    return value


def _paths(record: dict[str, Any], prefix: str = "") -> list[str]:
    """The first few fields, for a message."""
    paths: list[str] = []
    for key, value in record.items():
        is_nested = type(value) is dict and prefix.count(".") < 3
        paths += _paths(value, f"{prefix}{key}.") if is_nested else [prefix + key[:60]]
    return paths[:20]
