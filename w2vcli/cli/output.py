"""Results on standard output: aligned on a terminal, tab-separated in a pipe, or JSON."""

import json
import os
import sys
import unicodedata
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import click

from w2vcli.errors import printable

PATH = click.Path(path_type=Path, allow_dash=True, readable=False)
COUNT = click.IntRange(min=1)
model_argument = click.argument("model", type=PATH)
json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")


def typed_word(argument: str) -> str:
    """An argument as UTF-8, even where the locale left its bytes undecoded."""
    return argument.encode(errors="surrogateescape").decode(errors="replace")


def print_json(value: Any) -> None:
    print(json.dumps(value, ensure_ascii=False))


def print_rows(rows: Sequence[Sequence[str]], header: Sequence[str] = ()) -> None:
    if not sys.stdout.isatty():
        sys.stdout.write("".join("\t".join(map(printable, row)) + "\n" for row in rows))
        return
    table = [[printable(cell) for cell in row] for row in ([header] if header else []) + list(rows)]
    widths = [max(map(_width, column)) for column in zip(*table, strict=True)]
    for row in table:
        cells = (
            cell + " " * (width - _width(cell)) for cell, width in zip(row, widths, strict=True)
        )
        print("  ".join(cells).rstrip())


def _width(text: str) -> int:
    visible = (c for c in text if unicodedata.category(c) not in ("Mn", "Me", "Cf"))
    return sum(1 + (unicodedata.east_asian_width(c) in "WF") for c in visible)


def discard_stdout() -> None:
    """Python flushes on exit, and would complain of the closed pipe."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
