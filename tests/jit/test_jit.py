import os
import subprocess
import sys
from pathlib import Path

from w2vcli.engine.kernels import chunks
from w2vcli.jit import imported_by

SCRIPT = """
from w2vcli.engine.kernels.copies.merging import rows_due
print(rows_due(6, 100), "compiled" if rows_due.stats.cache_misses else "loaded")
"""


def call_a_kernel(**variables):
    env = os.environ | {"NUMBA_CACHE_DIR": "cache"} | variables
    return subprocess.check_output([sys.executable, "-c", SCRIPT], env=env, text=True).strip()


def test_a_bad_entry_is_a_miss_and_another_processor_has_its_own():
    assert call_a_kernel() == "200 compiled"
    (entry,) = Path("cache/kernels").iterdir()
    entry.write_bytes(entry.read_bytes()[:-200])
    assert call_a_kernel() == "200 compiled"
    mended = entry.read_bytes()
    assert call_a_kernel(NUMBA_CPU_NAME="generic") == "200 compiled"
    assert entry.read_bytes() == mended and call_a_kernel() == "200 loaded"


def test_the_key_covers_every_module_that_a_kernel_is_made_from():
    parts = [
        "engine.rounds",
        "engine.kernels.weighted.cbow",
        "engine.kernels.copies.merging",
        "jit.simd",
    ]
    assert {f"w2vcli.{name}" for name in parts} <= imported_by(chunks.__name__)
