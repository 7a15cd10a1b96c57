"""The tokenizers in plain Python, a character at a time, and the reader's result as words."""

import io
import re
import tarfile
import unicodedata
import zipfile

from w2vcli.config import Job
from w2vcli.corpus.reader import read_corpus
from w2vcli.progress import Progress
from w2vcli.sources import find_sources
from w2vcli.training.settings import reading_settings

INVISIBLE = "\xad\u055b\u055c\u055e\u061c\u200e\u200f\u202a\u202b\u202c\u202d\u202e\u2060"
INVISIBLE += "\u2066\u2067\u2068\u2069"
PLAIN = str.maketrans("\u2018\u2019\u02bc\u2010\u2011", "'''--", INVISIBLE)


def plain_tokens(line, tokenizer):
    if tokenizer == "whitespace":
        return [run for run in re.findall("[^ \t\n\r\x0b\x0c]+", line) if len(run) <= 256]
    line = unicodedata.normalize("NFC", line.translate(PLAIN).lower())
    runs = re.findall(r"(?:[^\s\u200b]|[\x1c-\x1f])+", line)
    return [word for run in runs if len(run) <= 256 for word in _words(run)]


def _words(run):
    kept = ""
    for before, character, after in zip(" " + run, run, run[1:] + " ", strict=False):
        in_word = kept[-1:] not in ("", " ", *"'-_\u00b7\u05f4\u180e")
        if unicodedata.category(character)[0] == "M" or character in "\u200c\u200d":
            keep = in_word
        elif character in "'-_\u00b7\u05f4\u180e":
            keep = in_word and _is(after, "LN")
        elif character in ".,":
            keep = _is(before, "N") and _is(after, "N")
        else:
            keep = _is(character, "LN")
        kept += character if keep else " "
    return kept.split()


def _is(character, categories):
    return unicodedata.category(character)[0] in categories


def plain_lines(text, tokenizer):
    lines = re.split("[\r\n]", text.replace("\ufeff", ""))
    return [tokens for line in lines if (tokens := plain_tokens(line, tokenizer))]


def read(corpus, **settings):
    job = Job.create(corpus, **{"min_count": 1} | settings)
    return read_corpus(
        find_sources(job.corpus, include=settings.get("include")),
        reading_settings(job),
        None,
        Progress(),
    )


def as_lines(corpus):
    words = [*corpus.vocabulary.words, "\n"]
    text = " ".join(words[row] for row in corpus.ids)
    return [line.strip(" ").split(" ") for line in text.split("\n")[:-1]]


def read_lines(corpus, **settings):
    return as_lines(read(corpus, **settings))


def read_text(corpus, **settings):
    """With | for each boundary."""
    return "|".join(map(" ".join, read_lines(corpus, **settings)))


def zipped(members):
    with zipfile.ZipFile(file := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return file.getvalue()


def tarred(members):
    with tarfile.open(fileobj=(file := io.BytesIO()), mode="w") as archive:
        for name, content in members.items():
            member = tarfile.TarInfo(name)
            member.size = len(content)
            archive.addfile(member, io.BytesIO(content))
    return file.getvalue()


def write_parquet(path, query, *parameters):
    import duckdb

    with duckdb.connect() as connection:
        connection.execute(f"CREATE TABLE t AS {query}", parameters)
        connection.execute(f"COPY t TO '{path}' (FORMAT parquet)")
    return path
