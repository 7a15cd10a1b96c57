"""Lists that are written out as text: `['a', 'b']`, as pandas saves a column of lists."""

import ast
import json
import re

from w2vcli.sources.state import Value

_TOKEN = r"""'(?:[^'\\\n]|\\.)*+'|"(?:[^"\\\n]|\\.)*+"|-?\d++"""
_TOKENS = re.compile(_TOKEN)
_WRITTEN_LIST = re.compile(rf"\s*\[\s*+(?:(?:{_TOKEN}),?\s*+)*+\]\s*")  # NumPy writes no commas


def are_written_lists(cells: list[str]) -> bool:
    filled = list(filter(str.strip, cells))
    return bool(filled) and all(map(_WRITTEN_LIST.fullmatch, filled))


def as_list(cell: str, separator: str | None = None) -> Value:
    """The tokens of a written list. Any other cell is split at the separator, if there is one."""
    if _WRITTEN_LIST.fullmatch(cell):
        return list(map(_unquoted, _TOKENS.findall(cell)))
    return cell.split(separator) if separator else cell


def _unquoted(token: str) -> str:
    if "\\" not in token:
        return token[1:-1] if token[0] in "'\"" else token
    try:
        return str(json.loads(token) if token[0] == '"' else ast.literal_eval(token))
    except ValueError, SyntaxError:
        return token[1:-1]
