"""DuckDB, which reads Parquet and sorts events. It is imported only when a corpus needs it."""

import contextlib
import re
import tempfile
from collections.abc import Iterator
from typing import Any

from w2vcli.errors import W2VError
from w2vcli.sources.state import Reading
from w2vcli.system.scratch import scratch_place
from w2vcli.system.writing import write_errors

MEMORY_LIMIT = "1GB"  # beyond it, DuckDB works on the disk
_MAX_THREADS = 4  # each needs its own share of that memory
_ROWS_AT_ONCE = 2**11


@contextlib.contextmanager
def database(reading: Reading, task: str) -> Iterator[Any]:
    """A connection that downloads nothing. A failure is reported as one of the `task`.

    Users' names never reach it: files go by their descriptors, and columns by their places.
    """
    import duckdb

    place, what = scratch_place(reading.scratch_folder)
    with write_errors(what):
        scratch = tempfile.TemporaryDirectory(prefix=".w2vcli-", dir=place)
    config: dict[str, Any] = {
        "autoinstall_known_extensions": False,
        "autoload_known_extensions": False,
        "memory_limit": MEMORY_LIMIT,
        "temp_directory": scratch.name,
        "threads": min(reading.settings.threads, _MAX_THREADS),
    }
    try:
        with scratch, duckdb.connect(config=config) as connection:
            connection.execute("SET enable_progress_bar = false; SET TimeZone = 'UTC'")
            yield connection
    except duckdb.InterruptException:
        raise KeyboardInterrupt from None
    except duckdb.Error as error:
        cause = re.sub(r"""^[\w ]*Error: | ?['"]/dev/fd/\d+['"]""", "", str(error).splitlines()[0])
        raise W2VError(f"cannot {task}: {cause}") from None
    except RuntimeError as error:  # how older releases report Ctrl-C
        raise (KeyboardInterrupt() if "interrupted" in str(error) else error) from None


def batches(result: Any) -> Iterator[list[tuple[Any, ...]]]:
    return iter(lambda: result.fetchmany(_ROWS_AT_ONCE), [])
