"""The quick way through a large table: DuckDB parses each chunk whose rows are all regular."""

import contextlib
from functools import cached_property
from typing import Any

from w2vcli.sources.state import Reading
from w2vcli.sources.tables.database import database
from w2vcli.sources.tables.layout import NO_SEPARATOR
from w2vcli.system.reading import reopening_path
from w2vcli.system.scratch import scratch_file
from w2vcli.system.text import count_lines

LEAST_BYTES = 2**22  # a smaller table is read before DuckDB could be imported
_END = "\x01end"  # fills a last row, which is lost if the chunk ends inside quotation marks


class BulkParser(contextlib.ExitStack):
    def __init__(self, reading: Reading, separator: str, width: int, places: list[int]) -> None:
        super().__init__()
        self._reading, self._width, self._places = reading, width, places
        self._separator = "," if separator == NO_SEPARATOR else separator

    def parse(self, chunk: bytes) -> list[list[str]] | None:
        """The wanted columns, or None if the chunk is small or needs the care of rows.py."""
        if len(chunk) < LEAST_BYTES or self._separator == " ":
            return None
        import duckdb

        selected = ", ".join(f"coalesce(c{at}, '') AS f{n}" for n, at in enumerate(self._places))
        names = {f"c{at}": "VARCHAR" for at in range(self._width)}
        last_row = self._separator.join([_END] * self._width).encode() + b"\n"
        with scratch_file(self._reading.scratch_folder, [chunk, last_row]) as file:
            query = f"""
                SELECT {selected}
                FROM read_csv(
                    '{reopening_path(file)}', columns = {names}, header = false, parallel = false,
                    delim = chr({ord(self._separator)}), quote = '"', escape = '"',
                    auto_detect = false, allow_quoted_nulls = false,
                    buffer_size = {len(chunk) + 2**22}
                )
                WHERE {"c0 IS NOT NULL" if self._width == 1 else "true"} -- a blank line is no row
            """
            try:
                result = self._connection.execute(query).fetchnumpy()
            except duckdb.InvalidInputException:
                return None
        columns = [column.tolist() for column in result.values()]
        if columns[0][-1:] != [_END]:
            return None
        # Between tabs, two stray quotation marks would make one cell of all the rows between them.
        if self._separator == "\t" and len(columns[0]) != count_lines(chunk) + 1:
            return None
        return [column[:-1] for column in columns]

    @cached_property
    def _connection(self) -> Any:
        return self.enter_context(database(self._reading, "read a table"))
