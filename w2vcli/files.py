"""Reading files that may be compressed, and writing files that appear whole or not at all."""

import codecs
import contextlib
import os
import stat
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import IO, Any

from w2vcli.errors import W2VError

STANDARD_STREAM = Path("-")
MAX_LINE_CHARACTERS = 2**28  # where a line is one record; plain text has no limit
MODEL_FILES = (
    *("model.json", "vocab.txt", "vocab.txt.json"),
    *("vectors.npy", "norms.npy", "input.npy", "output.npy", "tree.npy"),
)
WORD_LIST_SUFFIXES = {".npy": ".words.txt", ".tsv": ".labels.tsv"}  # beside a bare matrix
COMPRESSED_SUFFIXES = (".gz", ".bz2", ".xz", ".zst")


def plain_suffix(name: str | Path) -> str:
    """The suffix under any compression: `.jsonl` for `a.jsonl.gz`."""
    path = Path(str(name).lower())
    return (path.with_suffix("") if path.suffix in COMPRESSED_SUFFIXES else path).suffix


@contextlib.contextmanager
def archive_errors(name: str | Path) -> Iterator[None]:
    """Report a decompressor's failure. Each library has its own exception class."""
    try:
        yield
    except EOFError:
        raise W2VError(f"{name} is truncated: fetch or compress it again") from None
    except OSError as error:
        cause = error.strerror if error.errno else f"the archive is damaged ({error})"
        raise W2VError(f"cannot read {name}: {cause}") from None
    except Exception as error:
        if not any(part in type(error).__module__ for part in ("zlib", "zip", "lzma", "zstd")):
            raise
        raise W2VError(f"cannot read {name}: the archive is damaged ({error})") from None


@contextlib.contextmanager
def reading(path: Path) -> Iterator[IO[bytes]]:
    """A file, pipe or standard input, decompressed."""
    from xopen import xopen

    with archive_errors(path), xopen(str(path), "rb", threads=0) as file:
        yield file


def decoded(
    file: IO[bytes], name: str | Path, encoding: str, fix: str, size: int = 2**16
) -> Iterator[str]:
    """A file's text in pieces, with every line end as LF and no byte-order marks."""
    codec = codecs.getincrementaldecoder(encoding)()
    line, offset, after_cr = 1, 0, False
    while True:
        with archive_errors(name):
            data = file.read(size)
        offset += len(data)
        try:
            text = codec.decode(data, final=not data)
        except UnicodeError as error:
            undecoded, at = getattr(error, "object", data), getattr(error, "start", 0)
            line += undecoded.count(b"\n", 0, at)
            binary = ", and looks like a binary file or UTF-16" if b"\0" in data else ""
            raise W2VError(
                f"{name}, line {line:,}, byte {offset - len(undecoded) + at:,}: "
                f"this is not {encoding} text{binary}; {fix}"
            ) from None
        if text:
            text, after_cr = text.removeprefix("\n" * after_cr), text.endswith("\r")
        if "\r" in text:
            text = text.replace("\r\n", "\n").replace("\r", "\n")
        if (at := text.find("\0")) >= 0:
            line += text.count("\n", 0, at)
            raise W2VError(
                f"{name}, line {line:,}: a NUL byte, so this is a binary file or UTF-16; "
                f"if it is text, {fix}"
            )
        line += text.count("\n")
        yield text.replace("\ufeff", "")
        if not data:
            return


def lines(text: Iterable[str], name: str | Path) -> Iterator[str]:
    held: list[str] = []
    for piece in text:
        *ended, unended = piece.split("\n")
        for line in ended:
            yield "".join([*held, line])
            held = []
        held.append(unended)
        if sum(map(len, held)) > MAX_LINE_CHARACTERS:
            raise W2VError(f"{name} has a line of over {MAX_LINE_CHARACTERS:,} characters")
    if last := "".join(held):
        yield last


def read_lines(path: Path) -> Iterator[str]:
    """The lines of a UTF-8 file, without their ends."""
    with reading(path) as file:
        yield from lines(decoded(file, path, "utf-8", "save it as UTF-8"), path)


@contextlib.contextmanager
def write_errors(what: str | Path) -> Iterator[None]:
    try:
        yield
    except BrokenPipeError:
        raise
    except OSError as error:
        raise W2VError(f"cannot write {what}: {error.strerror or error}") from None


@contextlib.contextmanager
def synced(path: Path) -> Iterator[IO[bytes]]:
    """A new file that is on the disk when the block ends."""
    with open(path, "wb") as file:
        yield file
        file.flush()
        os.fsync(file.fileno())


@contextlib.contextmanager
def writing(path: Path) -> Iterator[IO[bytes]]:
    """Replace a file all at once, compressed if its name says so. `-` is standard output."""
    with write_errors(path):
        if path == STANDARD_STREAM:
            yield sys.stdout.buffer
            sys.stdout.buffer.flush()
        elif path.exists() and not path.is_file():  # a device or a pipe cannot be replaced
            with open(path, "wb") as device:
                yield device
        else:
            target = path.resolve()
            target.parent.mkdir(parents=True, exist_ok=True)
            partial = target.with_name(f".{target.name}.{os.getpid()}.partial")
            try:
                with synced(partial) as file, _compressing(file, path.suffix) as stream:
                    yield stream
                copy_permissions(target, partial)
                partial.replace(target)
            finally:
                partial.unlink(missing_ok=True)


def _compressing(file: IO[bytes], suffix: str) -> Any:
    if suffix not in COMPRESSED_SUFFIXES:
        return contextlib.nullcontext(file)
    from xopen import xopen

    return xopen(file, "wb", threads=0, format=suffix[1:])


def copy_permissions(old: Path, new: Path) -> None:
    """A file that was private stays private when it is replaced."""
    if old.exists():
        new.chmod(stat.S_IMODE(old.stat().st_mode))


def refuse_overwriting(output: Path, inputs: list[Path]) -> None:
    if output.is_file() and any(path.is_file() and output.samefile(path) for path in inputs):
        raise W2VError(f"{output} is an input of this command: choose another output")


def is_ours(path: Path) -> bool:
    """Whether this is one of our JSON files, which all begin with the key "w2vcli"."""
    if path.suffix != ".json" or not path.is_file():
        return False
    with open(path, "rb") as file:
        return b'"w2vcli"' in file.read(32)


def is_model(folder: Path) -> bool:
    return is_ours(folder / "model.json")


def refuse_overwriting_model(output: Path) -> None:
    if output.name in MODEL_FILES and is_model(output.parent):
        raise W2VError(f"{output} is part of a model: choose another output")
