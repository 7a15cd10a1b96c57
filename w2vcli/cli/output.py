"""Results: aligned on a terminal, tab-separated in a pipe, as JSON, or in a file of rows."""

import contextlib
import json
import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from w2vcli.errors import CONTROLS, DIRECTIONS, SettingsError, printable
from w2vcli.system.reading import STANDARD_STREAM


def print_json(value: Any) -> None:
    text = json.dumps(value, ensure_ascii=False)
    if sys.stdout.isatty():
        text = text.translate({code: f"\\u{code:04x}" for code in CONTROLS + DIRECTIONS})
    print(text)


def rows_file(output: Path | None, as_json: bool, *inputs: Path | None) -> Path | None:
    """The file that -o names, if any, checked against the inputs before the work begins."""
    if output is None or output == STANDARD_STREAM:
        return None
    from w2vcli.store.results import check_results_file  # late, as most queries write nothing

    if as_json:
        raise SettingsError("-o writes rows, and --json prints: give only one of them")
    check_results_file(output, filter(None, inputs))
    return output


def showing(
    columns: dict[str, str], output: Path | None, titles: Sequence[str] = ()
) -> contextlib.AbstractContextManager[Callable[..., object]]:
    """A function that takes a block of each of the columns, whose formats are given by name.

    A text's format is "s", and a matrix's is "vector". Only a terminal gets the `titles`.
    """
    if output:
        from w2vcli.store.results import writing_results

        return writing_results(output, columns)

    def show(*blocks: Any) -> None:
        cells = map(_cells, columns.values(), blocks, strict=True)
        _print_rows(list(zip(*cells, strict=True)), titles)

    return contextlib.nullcontext(show)


def show_all(
    columns: dict[str, str],
    rows: Sequence[Sequence[Any]],
    output: Path | None,
    titles: Sequence[str] = (),
) -> None:
    with showing(columns, output, titles) as show:
        show(*(zip(*rows, strict=True) if rows else [[]] * len(columns)))


def _cells(spec: str, values: Any) -> Sequence[str]:
    if spec == "s":
        return values if "".join(values).isprintable() else [printable(v, False) for v in values]
    if spec != "vector":
        return list(map(f"{{:{spec}}}".format, values))
    from w2vcli.store.formats.numbers import format_rows

    rows = format_rows(values, b" " if sys.stdout.isatty() else b"\t") if len(values) else []
    return list(map(bytes.decode, rows))


def _print_rows(rows: Sequence[Sequence[str]], titles: Sequence[str] = ()) -> None:
    if not sys.stdout.isatty():
        sys.stdout.write("\n".join([*map("\t".join, rows), ""]))
        return
    table = [[printable(cell) for cell in row] for row in ([titles] if titles else []) + list(rows)]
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
