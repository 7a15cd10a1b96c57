"""All the rows of a delimited table, parsed by DuckDB in its strict mode.

Programs differ in how they quote. The standard way is tried first, and another is followed only if
it fits the whole file.
"""

import itertools
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, Literal, NamedTuple

import numpy as np

from w2vcli.errors import W2VError
from w2vcli.system.text import split_text, whole_lines
from w2vcli.tables.database import FILE, Database, database_errors
from w2vcli.tables.layout import MAX_ROW_BYTES, SAMPLED_LINES, Layout, split_rows

SMALL_BYTES = 2**20  # so much is split in less time than DuckDB takes to start
_SAMPLED_BYTES = 2**20
# DuckDB drops the rest of a file whose last quotation mark is not closed. A last row of these cells
# closes it wrongly, which is an error.
_LAST_CELL = '\x01"end'

type Empty = Literal[
    "none", "rows", "lines"
]  # which empty rows count: of cells, or blank lines too


class _Quoting(NamedTuple):
    escape: str  # what goes before a quotation mark in a quoted cell; with none, no cell is quoted
    is_wary: bool = True  # whether any cell whose lines could be rows shows it to be wrong


_STANDARD = _Quoting('"')
_OTHERS = (
    _Quoting("\\"),  # Spark's and MySQL's
    _Quoting(""),
    _Quoting('"', is_wary=False),
    _Quoting("\\", is_wary=False),
)


class DelimitedFile:
    """`sample` gives the layout, and then `select` the rows. In SQL, the columns are c0, c1..."""

    def __init__(self, name: str, text: Iterator[bytes]) -> None:
        self.name, self._rest = name, whole_lines(text, name)
        self._head: list[str] = []
        self._is_small = self._may_span_lines = False
        size = 0
        while size < _SAMPLED_BYTES or len(self._head) < 5:
            if not (lines := next(self._rest, b"")):
                self._is_small = size < SMALL_BYTES
                break
            self._head += split_text(lines)
            size += len(lines)
        self.sample = [line[:_SAMPLED_BYTES] for line in self._head[:SAMPLED_LINES]]

    def cells(
        self, database: Database, layout: Layout, places: Sequence[int], kept: Empty
    ) -> Iterator[list[tuple[str, ...]]]:
        """Those of some columns. A small table with nothing odd in it needs no DuckDB."""
        if self._is_small:
            lines = self._head[self._skipped(layout) :]
            rows = [row.cells for row in split_rows(lines, layout.separator)]
            is_regular = len(rows) == len(lines) and set(map(len, rows)) == {len(layout.names)}
            is_plain = not any(cell[:1] == '"' for row in rows for cell in row)
            if is_regular and is_plain and layout.names not in rows:
                return iter([[tuple(row[place] for place in places) for row in rows]])
        return self.select(database, layout, [f"coalesce(c{n}, '')" for n in places], kept)

    def select(
        self, database: Database, layout: Layout, selected: Sequence[str], kept: Empty = "none"
    ) -> Iterator[list[tuple[Any, ...]]]:
        """Batches of records. Any header, title or repeat of the header is left out."""
        import duckdb

        def query(quoting: _Quoting) -> str:
            table = _table(layout, quoting, self._may_span_lines)
            return f"SELECT {', '.join(selected)} FROM {table} AND {_is_record(layout, kept)}"

        with (
            database_errors(f"read {self.name}"),
            database.copy_of(self._text(layout, kept), "table") as copy,
        ):
            database.use(copy)
            database.set("separator", layout.separator)
            database.set("header", layout.names)
            done = 0
            try:
                for batch in database.batches(query(_STANDARD)):
                    done += len(batch)
                    yield batch
            except duckdb.InvalidInputException as error:
                quoting = self._other_quoting(database, layout)
                if not quoting:
                    raise W2VError(self._explanation(str(error), copy, layout)) from None
                yield from database.batches(f"{query(quoting)} OFFSET {done}")

    def _skipped(self, layout: Layout) -> int:
        """How many lines are above the records."""
        return layout.header.last_line if layout.header else layout.records[0].line - 1

    def _text(self, layout: Layout, kept: Empty) -> Iterator[bytes]:
        """With blank lines for the title and header, so that every line keeps its number."""
        skipped = self._skipped(layout)
        head = "\n".join([""] * skipped + self._head[skipped:] + [""]).encode()
        empty_row = (layout.separator.encode() * (len(layout.names) - 1) or b" ") + b"\n"
        is_aligned = re.search(re.escape(layout.separator.encode()) + b'  +"', head)
        for lines in itertools.chain([head], self._rest):
            if layout.separator == " ":
                lines = re.sub(rb"(?m)^ +| +$|(?<= ) +", b"", lines.replace(b"\t", b" "))
            elif is_aligned:  # DuckDB allows only one space before a quoted cell
                lines = re.sub(rb'([,;|\t] ) +(?="[^"])', rb"\1", lines)
            if kept == "lines":
                lines = re.sub(rb"(?m)^[ \t]*\n", empty_row, lines)
            self._may_span_lines = self._may_span_lines or _has_odd_quotes(lines)
            yield lines
        yield layout.separator.join([_LAST_CELL] * len(layout.names)).encode() + b"\n"

    def _other_quoting(self, database: Database, layout: Layout) -> _Quoting | None:
        import duckdb

        quotes_header = layout.header and '"' in self._head[layout.header.line - 1]
        for quoting in _OTHERS:
            if quoting.escape or not quotes_header:
                try:
                    database.rows(f"SELECT count(*) FROM {_table(layout, quoting, True)}")
                except duckdb.InvalidInputException:
                    continue
                return quoting
        return None

    def _explanation(self, error: str, copy: Path, layout: Layout) -> str:
        """DuckDB counts rows and not lines, so we look for the line that it quotes."""
        quoted = re.search(r'Original Line: \n*([^\n]{1,100})|joins rows: ([^\n"]{1,100})', error)
        wanted = (quoted[1] or quoted[2]).replace('"', "").encode() if quoted else b"\0"
        with open(copy, "rb") as file:
            lines = (line.replace(b'"', b"") for line in file)
            line = next((n for n, text in enumerate(lines, 1) if text.startswith(wanted)), None)
        place = f"{self.name}, line {line:,}" if line else self.name
        if "Maximum line size" in error:
            return f"{place}: a row has over {MAX_ROW_BYTES:,} bytes, or an unclosed quotation mark"
        if "Number of Columns" in error:
            return (
                f"{place}: this row has more than the table's {len(layout.names)} cells. "
                f"Put a cell that holds {layout.separator!r} in quotation marks"
            )
        return (
            f"{place}: a quotation mark is not closed where its cell ends. "
            "Put the whole cell in quotation marks, and double those inside it"
        )


def _columns(layout: Layout) -> list[str]:
    return [f"c{n}" for n in range(len(layout.names))]


def _table(layout: Layout, quoting: _Quoting, may_span_lines: bool) -> str:
    """SQL for the rows, up to a WHERE that can be added to. Short rows are filled with NULL."""
    columns, quote = _columns(layout), '"' if quoting.escape else ""
    table = f"""
        read_csv(
            {FILE}, columns = {dict.fromkeys(columns, "VARCHAR")}, auto_detect = false,
            new_line = '\\n', header = false, delim = getvariable('separator'), quote = '{quote}',
            escape = '{quoting.escape}', null_padding = {bool(quote)}, parallel = false,
            allow_quoted_nulls = false, hive_partitioning = false,
            max_line_size = {MAX_ROW_BYTES}, buffer_size = {MAX_ROW_BYTES}
        ) WHERE c0 IS DISTINCT FROM '{_LAST_CELL}'
    """
    if not (quote and may_span_lines) or len(columns) == 1:
        return table
    # Two stray quotation marks would make one cell of all the rows between them.
    cells = ", ".join(f"coalesce({column}, '')" for column in columns)
    row = f"concat_ws(getvariable('separator'), {cells})"
    return f"""{table} AND CASE
        WHEN NOT contains(concat({", ".join(columns)}), chr(10)) THEN true
        WHEN regexp_full_match({row}, '{_lines_like_rows(layout, quoting.is_wary)}')
        THEN error('it joins rows: ' || {row}) ELSE true END
    """


def _has_odd_quotes(lines: bytes) -> bool:
    """Whether any line has an odd number of quotation marks."""
    codes = np.frombuffer(lines, np.uint8)
    quotes, ends = np.flatnonzero(codes == ord('"')), np.flatnonzero(codes == ord("\n"))
    return bool((quotes.searchsorted(ends) % 2).any())


def _lines_like_rows(layout: Layout, is_wary: bool) -> str:
    """A pattern for several lines that each have a row's separators.

    Prose has commas too. So, to leave no doubt, they must be on three lines, with no space after.
    """
    separator = "".join(rf"\x{{{ord(character):x}}}" for character in layout.separator)
    least = min(len(layout.names) - 1, 20)
    if is_wary or layout.separator not in ",; ":
        line, more_lines = rf"(.*{separator}){{{least}}}.*", 1
    else:
        line, more_lines = rf'([^"\n]*{separator}[^ "\n]){{{least}}}[^"\n]*', 2
    return rf"{line}(\n+{line}){{{more_lines},}}"


def _is_record(layout: Layout, kept: Empty) -> str:
    """SQL that leaves out blank lines, empty rows, and the header again where files were joined."""
    columns = _columns(layout)
    if len(columns) == 1:
        return "c0 IS NOT NULL"
    may_be_empty = "coalesce(c0, '') < '!'" if kept == "none" else "c0 < '!' AND c0 != ''"
    is_empty = rf"regexp_full_match(concat({', '.join(columns)}), '\s*')"
    condition = f"CASE WHEN {may_be_empty} THEN NOT {is_empty}"
    if named := [n for n, name in enumerate(layout.names) if name][:4]:
        names = {f"c{n}": f"getvariable('header')[{n + 1}]" for n in named}
        first, name = next(iter(names.items()))
        same = " AND ".join(f"trim({column}) = {name}" for column, name in names.items())
        repeat = f"CASE WHEN contains({first}, {name}) THEN ({same}) IS NOT true ELSE true END"
        return f"{condition} ELSE true END AND {repeat}"
    return f"{condition} ELSE true END"
