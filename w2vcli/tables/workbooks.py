"""Excel workbooks. Each sheet becomes CSV, and goes the way of any other table."""

import csv
import io
import itertools
import logging
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import IO

from w2vcli.errors import W2VError
from w2vcli.tables.layout import MAX_TITLE_ROWS, comparable

log = logging.getLogger(__name__)


def sheets(
    name: object, file: IO[bytes] | Path, columns: Iterable[str] = ()
) -> list[tuple[str, Iterator[bytes]]]:
    """The name and text of each visible sheet, or of only those with the columns, if any has."""
    import python_calamine as calamine

    try:
        with calamine.load_workbook(file) as workbook:
            visible = [
                workbook.get_sheet_by_name(about.name, load_merged_cells=False)
                for about in workbook.sheets_metadata
                if about.visible == calamine.SheetVisibleEnum.Visible
            ]
    except calamine.CalamineError as error:
        raise W2VError(f"cannot read {name} as an Excel workbook: {error}") from None

    def has_columns(rows: Iterable[Iterable[object]]) -> bool:
        top = itertools.islice(rows, MAX_TITLE_ROWS)
        return any(wanted <= {comparable(str(cell)) for cell in row} for row in top)

    wanted, filled = set(map(comparable, columns)), [sheet for sheet in visible if sheet.height]
    chosen = [sheet for sheet in filled if has_columns(sheet.iter_rows())] or filled
    for sheet in filled:
        if sheet not in chosen:
            log.info("%s: skipped the sheet %r, which lacks the columns", name, sheet.name)
    return [(sheet.name, _as_csv(sheet.iter_rows())) for sheet in chosen]


def _as_csv(rows: Iterable[Iterable[object]]) -> Iterator[bytes]:
    for batch in itertools.batched(rows, 2**10, strict=False):
        writer = csv.writer(text := io.StringIO(), quoting=csv.QUOTE_ALL)
        writer.writerows(map(_as_text, row) for row in batch)
        yield text.getvalue().encode()


def _as_text(cell: object) -> str:
    """Excel keeps every number as a float."""
    return str(cell).removesuffix(".0") if isinstance(cell, float) else str(cell)
