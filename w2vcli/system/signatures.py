"""What a file is, by its first bytes. Names mislead: a browser unpacks a.gz and keeps its name."""

import re
from collections.abc import Mapping

from w2vcli.errors import W2VError

COMPRESSIONS = ("gz", "bz2", "xz", "zst")
_UNPACK = "unpack it first"

# Each kind's first bytes, what to call it, and what to do where it cannot be read.
_KINDS = {
    "gz": (rb"\x1f\x8b", "compressed", _UNPACK),
    "bz2": (rb"BZh[1-9](?:1AY&SY|\x17rE8P)", "compressed", _UNPACK),
    "xz": (rb"\xfd7zXZ", "compressed", _UNPACK),
    "zst": (rb"\x28\xb5\x2f\xfd|[\x50-\x5f]\x2a\x4d\x18", "compressed", _UNPACK),
    "zip": (rb"PK\x03\x04|PK\x05\x06", "an archive", _UNPACK),
    "tar": (rb"(?=.{0,256}\0).{257}ustar[\0 ]", "an archive", _UNPACK),
    "parquet": (rb"PAR1\x15", "a Parquet file", "save it as CSV"),
    "sevenzip": (rb"7z\xbc\xaf\x27\x1c", "a 7z archive", f"{_UNPACK}, as with `7z x`"),
    "archive": (rb"Rar!\x1a|\x04\x22\x4d\x18|\x1f\x9d|LZIP\x01", "an archive", _UNPACK),
    "pdf": (rb"%PDF-\d", "a PDF document", "convert it to text, as with `pdftotext`"),
    "office": (rb"\xd0\xcf\x11\xe0", "an old Word or Excel file", "save it as text or as CSV"),
    "database": (rb"SQLite format 3\0|.{8}DUCK.\0", "a database", "export the table as CSV"),
    "arrow": (rb"ARROW1\0|FEA1\0|\xff{4}..\0\0", "an Arrow table", "save it as CSV or Parquet"),
    "pickle": (rb"\x80[\x02-\x05]", "a pickle", "load it in Python, and use train(sentences=...)"),
    "npy": (rb"\x93NUMPY", "a NumPy array", "leave it out"),
    "fasttext": (rb"\xba\x16\x4f\x2f", "a fastText model", "use the .vec file that goes with it"),
    "image": (rb"\x89PNG|\xff\xd8\xff|GIF8[79]a", "an image", "leave it out"),
    "program": (rb"\x7fELF", "a program", "leave it out"),
    "lfs": (rb"version https://git-lfs", "only a pointer to the data", "run git lfs pull"),
}
_ANY_KIND = b"|".join(b"(?P<%s>%s)" % (kind.encode(), entry[0]) for kind, entry in _KINDS.items())

_PANDOC = "convert it to text, as with `pandoc -t plain --wrap=none`"
# Text whose markup would become words: how each kind begins, and how to get the text out.
_MARKUP = {
    "a MediaWiki dump": (
        r"(?:<\?xml[^>]*>\s*)?<mediawiki\b",
        "extract its articles with WikiExtractor",
    ),
    "an RTF document": (r"\{\\rtf\d", _PANDOC),
    "a LaTeX document": (r"(?:%.*\n\s*)*+\\documentclass\b", _PANDOC),
    "a Jupyter notebook": (r'\{\s*"cells": \[', "convert it to Markdown with `jupyter nbconvert`"),
    "a web archive": (r"WARC/\d\.\d\n", "extract its pages' text, as with warcio"),
    "a CoNLL-U treebank": (
        r"(?:#.*\n\s*)*+1(?:-\d)?(?=.*\t_)(?:\t[^\t\n]+){9}\n",
        'extract its sentences, as with `sed -n "s/^# text = //p"`',
    ),
    "a subtitle file": (
        r"WEBVTT\b|\d+ *\n[\d:]+[.,]\d+ +--> +[\d:]+[.,]\d+",
        'drop its numbers and times, as with `grep -v -e "-->" -e "^[0-9[:space:]]*$"`',
    ),
    "a subtitle script": (r"\[Script Info\]\n", "extract the text of its Dialogue lines"),
    "e-mail": (
        r"From \S+ +\w{3} \w{3} +\d+ [\d:]+ .*\n[\w-]+: ",
        "extract the messages' bodies, as with Python's mailbox and email modules",
    ),
    "a list of edges": (r"(?!)", "write random walks over the graph, one on each line"),
    "a FASTA or FASTQ file": (
        r"(?:;.*\n)*+>.*\n(?=.*[A-Za-z])(?:[A-Z*-]{20,}|[ACGTUNacgtun-]{20,}) *(?:\n|\Z)"
        r"|@.*\n[ACGTUN]{20,}\n\+",
        "write each sequence on one line, as k-mers with spaces between them",
    ),
}
_MARKUP_SUFFIXES = {
    **dict.fromkeys((".mbox", ".eml"), "e-mail"),
    **dict.fromkeys((".edgelist", ".edges"), "a list of edges"),
    ".conllu": "a CoNLL-U treebank",
}


def kind_of(head: bytes) -> str | None:
    found = re.match(_ANY_KIND, head, re.DOTALL)
    return found.lastgroup if found else None


def refuse_binary(name: object, head: bytes, fixes: Mapping[str, str] | None = None) -> None:
    """Where text is expected. The caller may know better what to do with some kinds."""
    if kind := kind_of(head):
        _, what, fix = _KINDS[kind]
        raise W2VError(f"{name} is {what}: {(fixes or {}).get(kind, fix)}")


def refuse_markup(name: str, suffix: str, opening: str) -> None:
    opening = opening.lstrip()
    kinds = (kind for kind, (pattern, _) in _MARKUP.items() if re.match(pattern, opening))
    if opening and (kind := next(kinds, _MARKUP_SUFFIXES.get(suffix))):
        raise W2VError(
            f"{name} is {kind}, not plain text: {_MARKUP[kind][1]}. --format text reads it as it is"
        )
