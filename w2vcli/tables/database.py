"""DuckDB. It is imported only when a file needs it, and it downloads nothing."""

import contextlib
import glob
import itertools
import re
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property
from pathlib import Path
from typing import Any

from w2vcli.errors import W2VError
from w2vcli.system.machine import free_memory
from w2vcli.system.writing import scratch_folder, scratch_name, write_errors

_MEMORY = 2**28, 2**30  # for each thread, and at most; beyond it, DuckDB works on the disk
FILE = "getvariable('file')"  # in SQL, the file that is being read
_ROWS_AT_ONCE = 2**11


class Database(contextlib.ExitStack):
    """A connection and its scratch folder, which are made when first used.

    No name from a user is pasted into SQL: values go as variables, and columns by their places.
    """

    def __init__(self, near: Path | None = None, threads: int = 1) -> None:
        super().__init__()
        self._near, self._threads = near, threads

    def rows(self, query: str) -> list[tuple[Any, ...]]:
        return self._connection.execute(query).fetchall()

    def batches(self, query: str) -> Iterator[list[tuple[Any, ...]]]:
        """The result as it comes. No other query may run meanwhile."""
        result = self._connection.execute(query)
        return iter(lambda: result.fetchmany(_ROWS_AT_ONCE), [])

    def set(self, variable: str, value: object) -> None:
        self._connection.execute(f"SET VARIABLE {variable} = ?", [value])

    def use(self, path: Path) -> None:
        """Make it the FILE."""
        self.set("file", glob.escape(str(path.absolute())))

    def confine(self) -> None:
        """From now on it can open nothing outside its scratch folder."""
        self._connection.execute("SET allowed_directories = [?]", [str(self._folder.absolute())])
        self._connection.execute("SET enable_external_access = false")

    @contextlib.contextmanager
    def plain_table(
        self, chunks: Iterable[bytes], columns: list[str], missing: Iterable[str] = ()
    ) -> Iterator[str]:
        """SQL for a table of these whole lines, with tabs between the cells and no quoting."""
        longest = 2**23

        def measured() -> Iterator[bytes]:
            nonlocal longest
            for chunk in chunks:
                longest = max(longest, len(chunk) + 1)
                yield chunk

        with self.copy_of(measured(), "plain") as path:
            self.use(path)
            self.set("nulls", ["", *missing])
            yield f"""read_csv(
                {FILE}, columns = {dict.fromkeys(columns, "VARCHAR")}, auto_detect = false,
                header = false, delim = '\t', quote = '', escape = '', hive_partitioning = false,
                nullstr = getvariable('nulls'), max_line_size = {longest}, buffer_size = {longest}
            )"""

    @contextlib.contextmanager
    def copy_of(self, chunks: Iterable[bytes], name: str) -> Iterator[Path]:
        """A scratch file of these chunks, as DuckDB reads only what has a name."""
        path, what = self._folder / name, scratch_name(self._near)
        try:
            for batch in itertools.batched(itertools.chain(chunks, [b""]), 16, strict=False):
                with write_errors(what), open(path, "ab") as file:  # not around their making
                    file.writelines(batch)
            yield path
        finally:
            with contextlib.suppress(OSError):  # the folder goes later, with all that is in it
                path.unlink()

    @cached_property
    def _folder(self) -> Path:
        return self.enter_context(scratch_folder(self._near))

    @cached_property
    def _connection(self) -> Any:
        import duckdb

        memory = min(max(free_memory() // 3, _MEMORY[0]), _MEMORY[1])
        config: dict[str, Any] = {
            "autoinstall_known_extensions": False,
            "autoload_known_extensions": False,
            "enable_external_file_cache": False,
            "memory_limit": f"{memory}B",
            "temp_directory": str(self._folder),
            "threads": min(self._threads, memory // _MEMORY[0]),
        }
        connection = self.enter_context(duckdb.connect(config=config))
        connection.execute("SET enable_progress_bar = false")
        return connection


@contextlib.contextmanager
def database_errors(task: str, explained: Callable[[str], str] = str) -> Iterator[None]:
    import duckdb

    try:
        yield
    except duckdb.InterruptException:
        raise KeyboardInterrupt from None
    except MemoryError, duckdb.OutOfMemoryException:
        raise W2VError(
            f"there is too little memory to {task}: free some, as about 1 GB is enough for any size"
        ) from None
    except duckdb.Error as error:
        cause = re.sub(r"^[\w ]*Error: ", "", str(error).splitlines()[0])
        raise W2VError(f"cannot {task}: {explained(cause)}") from None
