"""--where: a condition in DuckDB's SQL chooses among the records of any format.

It may come from someone else's configuration file. So it must be one expression with no subquery,
and it runs in a database of its own, which holds only its columns and can open no file.
"""

import itertools
import json
import logging
import marshal
import re
import unicodedata
from collections.abc import Iterator
from typing import Any

from w2vcli.errors import SettingsError, W2VError
from w2vcli.sources.files import Columns, Reading
from w2vcli.sources.records import cleaned, single_values
from w2vcli.system.writing import scratch_file, scratch_name, write_errors
from w2vcli.tables.database import Database, database_errors
from w2vcli.tables.values import typed

_OUTSIDE_THE_ROW = re.compile(  # functions that read or change anything but their arguments
    r"(current|get|pg|json_serialize)_\w+|getvariable|getenv|format_type|write_log|sleep_ms"
    r"|\w*(random|uuid)\w*|setseed|(next|curr|set)val|now|today",
    re.IGNORECASE,
)
_QUOTING = 'A text goes in single quotes, and a name such as "group" or "my column" in double ones'


class Condition:
    def __init__(self, text: str, database: Database) -> None:
        import duckdb

        self.columns: list[str] = []  # in its SQL, they are called c0, c1...
        self._database, self.seen, self.kept = database, 0, 0
        database.confine()
        try:
            database.set("text", f"SELECT {duckdb.SQLExpression(_composed(text))}")
            [(tree,)] = database.rows("SELECT json_serialize_sql(getvariable('text'))")
            database.set("text", json.dumps(json.loads(tree, object_hook=self._checked)))
            [(query,)] = database.rows("SELECT json_deserialize_sql(getvariable('text'))")
        except (duckdb.Error, RecursionError) as error:
            cause = str(error).splitlines()[0]
            raise SettingsError(f"--where is no condition ({cause}). {_QUOTING}") from None
        self._sql = query.removeprefix("SELECT ")
        if not self.columns:
            raise SettingsError(f"--where names no column. {_QUOTING}")

    def _checked(self, node: dict[str, Any]) -> dict[str, Any]:
        kind = node.get("class")
        calls_outside = _OUTSIDE_THE_ROW.fullmatch(node.get("function_name", ""))
        if calls_outside or kind in ("SUBQUERY", "WINDOW", "STAR", "PARAMETER"):
            raise SettingsError("--where can read nothing but the columns of each row")
        if kind == "COLUMN_REF":
            if (name := ".".join(node["column_names"])) not in self.columns:
                self.columns.append(name)
            node["column_names"] = [f"c{self.columns.index(name)}"]
        return node

    def chosen(self, batches: Iterator[Columns], name: str, reading: Reading) -> Iterator[Columns]:
        """The batches end with our columns, whose types show only when all have been seen."""
        database, wanted = self._database, len(reading.settings.fields)
        sizes: list[int] = []

        def our_columns() -> Iterator[bytes]:
            """Meanwhile, the others wait in a scratch file."""
            for columns in (columns for columns in batches if columns[0]):
                ours = map(single_values, columns[wanted:])
                rows = ("\t".join(["-", *row]) for row in zip(*ours, strict=True))
                yield cleaned(_composed("\n".join(rows))) + b"\n"  # the - keeps a blank row a row
                with write_errors(scratch_name(reading.scratch_folder)):
                    sizes.append(waiting.write(marshal.dumps(list(columns[:wanted]))))
                    waiting.flush()

        names = [f"c{n}" for n in range(len(self.columns))]
        with (
            scratch_file(reading.scratch_folder) as waiting,
            database.plain_table(our_columns(), ["filler", *names]) as table,
            database_errors(f"apply --where to {name}", self._explained),
        ):
            if not sizes:
                return
            values = [self._typed(table, alias, name, reading) for alias in names]
            source = f"FROM (SELECT {', '.join(values)} FROM {table})"
            database.rows(f"DESCRIBE {source} WHERE ({self._sql})")  # refuses max() and unnest()
            query = f"SELECT ({self._sql}) IS true {source}"
            verdicts = (row[0] for rows in database.batches(query) for row in rows)
            waiting.seek(0)
            for size in sizes:
                columns = marshal.loads(waiting.read(size))
                kept = list(itertools.islice(verdicts, len(columns[0])))
                self.seen, self.kept = self.seen + len(kept), self.kept + sum(kept)
                yield [list(itertools.compress(column, kept)) for column in columns]

    def _typed(self, table: str, alias: str, file: str, reading: Reading) -> str:
        column = self.columns[int(alias[1:])]
        sql, text = typed(self._database, table, alias, column)
        if sql == "NULL":
            reading.note(f"no row has a {column!r} for --where", file, logging.WARNING)
        # Dates with one bad cell would otherwise be compared by their spelling.
        if text and re.search(rf"\b{alias} ([<>]|(NOT )?BETWEEN)|[<>]=? {alias}\b", self._sql):
            raise W2VError(
                f"--where cannot compare {column!r} by size, as {file} has {text!r:.40} among its "
                f"cells. Mend that, or pass over such cells with try_cast({column} AS ...); "
                f"{column}::text has the order of the alphabet"
            )
        return f"{sql} AS {alias}"

    def _explained(self, error: str) -> str:
        error = re.sub(r"\bc(\d+)\b", lambda found: self.columns[int(found[1])], error)
        if re.search("VARCHAR|convert string", error):
            return f"{error}. A column is text unless all of it is numbers or dates: use try_cast"
        return error


def _composed(text: str) -> str:
    return unicodedata.normalize("NFC", text)
