import json
import os
import signal
import subprocess
import textwrap
from pathlib import Path

import pytest
from helpers import planted_text, write
from hypothesis import settings

import w2vcli
from w2vcli.system.portable import WINDOWS

settings.register_profile("quick", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("quick")
# A shell's background job ignores Ctrl-C, and so would the commands that tests send it to.
signal.signal(signal.SIGINT, signal.default_int_handler)
collect_ignore = ["distributed"] if WINDOWS else ["system/test_windows.py"]


def pytest_configure(config):
    config.addinivalue_line("markers", "large_library: run by `make test-recipes`")
    config.addinivalue_line("markers", "posix: needs links, modes, signals or a terminal")
    config.option.markexpr = config.option.markexpr or "not large_library"


def pytest_runtest_setup(item):
    if WINDOWS and item.get_closest_marker("posix"):
        pytest.skip("Windows lacks what it needs")


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="session")
def planted(tmp_path_factory):
    return write(tmp_path_factory.mktemp("corpus") / "planted.txt", planted_text())


@pytest.fixture(scope="session")
def model(planted, tmp_path_factory):
    """A model of the planted corpus, which tests must not change."""
    folder = tmp_path_factory.mktemp("models") / "model"
    w2vcli.train(planted, folder, dim=24, epochs=8)
    return folder


@pytest.fixture(scope="session")
def gensim(pytestconfig):
    """Runs code under gensim's own Python, and returns the value of its last line.

    Keywords become the code's variables. A Vectors arrives as the arguments of `keyed_vectors`.
    """
    if not (python := os.environ.get("GENSIM_PYTHON")):
        pytest.skip("GENSIM_PYTHON names no Python with gensim; `make gensim` makes one")
    command = [pytestconfig.rootpath / python, Path(__file__).with_name("gensim_oracle.py")]

    def ask(code, **names):
        request = [os.getcwd(), textwrap.dedent(code), names]
        print(json.dumps(request, default=_as_lists), file=oracle.stdin, flush=True)
        return json.loads(oracle.stdout.readline())

    pipe = subprocess.PIPE
    with subprocess.Popen(command, stdin=pipe, stdout=pipe, encoding="utf-8") as oracle:
        yield ask


def _as_lists(value):
    return [value.words, value.matrix] if isinstance(value, w2vcli.Vectors) else value.tolist()
