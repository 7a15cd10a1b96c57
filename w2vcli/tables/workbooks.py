"""Excel workbooks. Each sheet becomes CSV, and goes the way of any other table."""

import csv
import io
import itertools
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import IO

from w2vcli.errors import W2VError


def sheets(name: object, file: IO[bytes] | Path) -> Iterator[tuple[str, Iterator[bytes]]]:
    """The name and the text of each that is visible."""
    import python_calamine as calamine

    try:
        with calamine.load_workbook(file) as workbook:
            for about in workbook.sheets_metadata:
                sheet = workbook.get_sheet_by_name(about.name, load_merged_cells=False)
                if sheet.height and about.visible == calamine.SheetVisibleEnum.Visible:
                    yield about.name, _as_csv(sheet.iter_rows())
    except calamine.CalamineError as error:
        raise W2VError(f"cannot read {name} as an Excel workbook: {error}") from None


def _as_csv(rows: Iterable[Iterable[object]]) -> Iterator[bytes]:
    for batch in itertools.batched(rows, 2**10, strict=False):
        writer = csv.writer(text := io.StringIO(), quoting=csv.QUOTE_ALL)
        writer.writerows(map(_as_text, row) for row in batch)
        yield text.getvalue().encode()


def _as_text(cell: object) -> str:
    """Excel keeps every number as a float."""
    return str(cell).removesuffix(".0") if isinstance(cell, float) else str(cell)
