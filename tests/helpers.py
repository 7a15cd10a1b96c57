import dataclasses
import logging
import subprocess
import sysconfig
from pathlib import Path

import numpy as np
from click.testing import CliRunner

import w2vcli
from w2vcli.cli import cli
from w2vcli.store.tokenization import Tokenization

COMMAND = str(Path(sysconfig.get_path("scripts"), "w2vcli"))
FIXTURES = Path(__file__).parent / "fixtures"


def run(*arguments, code=0, input="", **options):
    """Run the installed command, and check its exit status."""
    if "stdin" not in options:
        options["input"] = input.encode()  # as text, Windows would change its line ends
    done = subprocess.run([COMMAND, *map(str, arguments)], capture_output=True, **options)
    done.stdout, done.stderr = done.stdout.decode(), done.stderr.decode()
    assert "Traceback" not in done.stderr, done.stderr
    assert done.returncode == code, done.stderr
    return done


def call(*arguments, code=0, **options):
    """Like `run`, but in this process, which is far quicker."""
    log = logging.getLogger("w2vcli")
    handlers, level = log.handlers, log.level
    try:
        done = CliRunner().invoke(cli, list(map(str, arguments)), catch_exceptions=False, **options)
    finally:
        log.handlers = handlers
        log.setLevel(level)
    assert done.exit_code == code, done.stderr
    return done


def write(path, text):
    path = Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text if isinstance(text, bytes) else text.encode())
    return path


def planted_text(tokens=20_000, groups="abcdefghij", size=10, seed=0):
    """Lines of ten words from one group each. A word's first letter is its group."""
    random = np.random.default_rng(seed)
    lines = (
        " ".join(f"{group}{member}" for member in random.integers(size, size=10))
        for group in random.choice(list(groups), tokens // 10)
    )
    return "\n".join(lines) + "\n"


def random_vectors(words, tokenizer=None):
    matrix = np.random.default_rng(0).normal(size=(len(words), 8))
    vectors = w2vcli.Vectors(words, matrix)
    if not tokenizer:
        return vectors
    encoded = Tokenization(tokenizer).encode()
    model = dataclasses.replace(vectors.model, tokenizer=tokenizer, encoded_tokenization=encoded)
    return w2vcli.Vectors.of(model)


def group_purity(vectors, words=None, n=9):
    """The share of nearest neighbours that are in the word's own group."""
    words = vectors.words if words is None else words
    return np.mean([near[0] == word[0] for word in words for near, _ in vectors.similar(word, n=n)])


def snapshot(folder):
    return {p.name: p.read_bytes() for p in Path(folder).iterdir() if p.is_file()}


def listing(folder="."):
    return sorted(path.name for path in Path(folder).iterdir())


INFLECTED_STEMS = [a + b for b in ("olt", "ump", "ark", "end", "ink") for a in "bmjpwslh"]
ENDINGS = ("", "s", "ed", "ing")


def inflected_vectors(without=(), noise=0.3):
    """Each word is its stem's meaning plus its ending's. Rhyming stems have nothing in common."""
    random = np.random.default_rng(0)
    stems, endings = random.normal(size=(len(INFLECTED_STEMS), 32)), random.normal(size=(4, 32))
    matrix = (stems[:, None] + endings / 2).reshape(-1, 32)
    matrix += noise * random.normal(size=matrix.shape)
    words = [stem + ending for stem in INFLECTED_STEMS for ending in ENDINGS]
    kept = [row for row, word in enumerate(words) if word not in without]
    return w2vcli.Vectors([words[row] for row in kept], matrix[kept])
