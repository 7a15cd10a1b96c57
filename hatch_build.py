"""Compile the usual kernels while the wheel is built, so that a user's first run need not.

It runs each kind of job on a toy text, and ships the kernel cache that they leave. An entry's name
depends on the processor and on Numba's version, so anywhere else it is simply not found.
"""

import os
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

READING = "train toy.txt -o reading --loss softmax --epochs 1 --phrases --min-count 1"
JOBS = [
    "train toy.txt -o cbow --epochs 1 --runs 1 --threads 2",
    "train toy.txt -o skipgram --epochs 1 --model skipgram",
    "train toy.txt -o classic-cbow --epochs 1 --config classic",
    "train toy.txt -o classic-skipgram --epochs 1 --config classic --model skipgram",
    "embed reading toy.txt -o texts.npy",
]


class CompileKernels(BuildHookInterface):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        self._work = tempfile.TemporaryDirectory()
        if version == "editable":  # its sources are about to change
            return
        work = Path(self._work.name)
        lines = [f"the {n % 300} of {n % 70} a {n % 11} café\n" for n in range(3000)]
        (work / "toy.txt").write_text("".join(lines) + "new york\n" * 20, "utf-8")
        self._run(READING)  # first, as all the others need its kernels
        with ThreadPoolExecutor(os.process_cpu_count()) as pool:
            list(pool.map(self._run, JOBS))
        for entry in work.glob("kernels/*"):
            build_data["force_include"][str(entry)] = f"w2vcli/jit/compiled/{entry.name}"

    def finalize(self, version: str, build_data: dict[str, Any], artifact_path: str) -> None:
        self._work.cleanup()

    def _run(self, job: str) -> None:
        search_path = os.pathsep.join([self.root, *sys.path])
        done = subprocess.run(
            [sys.executable, "-B", "-m", "w2vcli", *job.split()],
            cwd=self._work.name,
            env=os.environ | {"PYTHONPATH": search_path, "NUMBA_CACHE_DIR": self._work.name},
            capture_output=True,
            errors="replace",
        )
        if done.returncode:
            self.app.display_warning(f"`w2vcli {job}` will compile at first use: {done.stderr}")
