"""Results on standard output: aligned on a terminal, tab-separated in a pipe, or JSON."""

import json
import sys
from collections.abc import Sequence
from typing import Any

from w2vcli.errors import CONTROLS, DIRECTIONS, printable


def print_json(value: Any) -> None:
    text = json.dumps(value, ensure_ascii=False)
    if sys.stdout.isatty():
        text = text.translate({code: f"\\u{code:04x}" for code in CONTROLS + DIRECTIONS})
    print(text)


def print_rows(rows: Sequence[Sequence[str]], header: Sequence[str] = ()) -> None:
    if not sys.stdout.isatty():
        if not "".join(map("".join, rows)).isprintable():
            rows = [[printable(cell, on_screen=False) for cell in row] for row in rows]
        sys.stdout.write("\n".join([*map("\t".join, rows), ""]))
        return
    table = [[printable(cell) for cell in row] for row in ([header] if header else []) + list(rows)]
    widths = [max(map(_width, column)) for column in zip(*table, strict=True)]
    for row in table:
        cells = (
            cell + " " * (width - _width(cell)) for cell, width in zip(row, widths, strict=True)
        )
        print("  ".join(cells).rstrip())


def _width(text: str) -> int:
    if text.isascii():
        return len(text)
    from wcwidth import wcswidth  # late, as it would add a fifth to the time of a query

    return wcswidth(text)
