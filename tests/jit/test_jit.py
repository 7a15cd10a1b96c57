import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from helpers import write

import w2vcli

HELPER = """
from w2vcli.jit import inline
FACTOR = 3
MESSAGE = "worded one way"
@inline
def scaled(x):
    return x * FACTOR
"""
KERNEL = """
import helper
from typing import NamedTuple
from w2vcli.jit import kernel
class Pair(NamedTuple):
    a: int
    b: int
@kernel
def first(pair):
    return helper.scaled(pair.a)
print(first(Pair(a=2, b=5)), "compiled" if first.stats.cache_misses else "loaded")
"""


@pytest.fixture
def call_kernel():
    write("helper.py", HELPER)
    write("kernel.py", KERNEL)

    def call(**variables):
        env = os.environ | {"NUMBA_CACHE_DIR": "cache"} | variables
        command = [sys.executable, "-B", "kernel.py"]
        return subprocess.check_output(command, env=env, text=True).strip()

    assert call() == "6 compiled"
    return call


def test_only_a_change_to_what_a_kernel_is_made_from_recompiles_it(call_kernel):
    write("helper.py", "# A comment\n" + HELPER.replace("one way", "another way"))
    assert call_kernel() == "6 loaded"
    write("helper.py", HELPER.replace("FACTOR = 3", "FACTOR = 4"))
    assert call_kernel() == "8 compiled"
    write("helper.py", HELPER.replace("x * FACTOR", "x + FACTOR"))
    assert call_kernel() == "5 compiled"
    write("kernel.py", KERNEL.replace("a: int\n    b: int", "b: int\n    a: int"))
    assert call_kernel() == "5 compiled"


def test_a_damaged_entry_is_a_miss(call_kernel):
    (entry,) = Path("cache/kernels").iterdir()
    entry.write_bytes(entry.read_bytes()[:-200])
    assert call_kernel() == "6 compiled"


def test_a_shipped_kernel_needs_no_cache_and_serves_only_its_own_processor_and_numba(call_kernel):
    shutil.copytree(Path(w2vcli.__file__).parent, "w2vcli")  # beside the script, so it is imported
    shutil.copytree("cache/kernels", "w2vcli/jit/compiled", dirs_exist_ok=True)
    unwritable = {"NUMBA_CACHE_DIR": "kernel.py/cache"}
    assert call_kernel(**unwritable) == "6 loaded"
    assert call_kernel(NUMBA_CPU_NAME="generic", **unwritable) == "6 compiled"
    write("kernel.py", "import numba; numba.__version__ += '.1'" + KERNEL)
    assert call_kernel(**unwritable) == "6 compiled"
