"""Files that are not a corpus as they stand: how to tell each kind, and what to do with it."""

import codecs
import re

from w2vcli.errors import W2VError

_UNPACK = "unpack it first"
_SAVE_AS_CSV = "save it as CSV"
_PANDOC = "convert it to text, as with `pandoc -t plain --wrap=none`"
_LEAVE_OUT = "leave it out of the corpus"

_BINARY = (  # the first bytes, what they show, and the way on
    (rb"7z\xbc\xaf\x27\x1c", "a 7z archive", f"{_UNPACK}, as with `7z x`"),
    (rb"Rar!\x1a\x07", "a RAR archive", f"{_UNPACK}, as with `unrar x`"),
    (rb"\x04\x22\x4d\x18", "an LZ4 archive", f"{_UNPACK}, as with `lz4 -d`"),
    (rb"\x1f\x9d|\x5d\0\0|LZIP\x01", "an archive of an older kind", _UNPACK),
    (rb"%PDF-\d", "a PDF document", "convert it to text, as with `pdftotext`"),
    (rb"\xd0\xcf\x11\xe0", "an old Word or Excel file", "save it as text or as CSV"),
    (rb"SQLite format 3\0|.{8}DUCK.\0", "a database", "export the table as CSV or Parquet"),
    (rb"ARROW1\0|FEA1\0|\xff{4}..\0\0", "an Arrow or Feather table", "save it as Parquet"),
    (rb"\x80[\x02-\x05]", "a Python pickle", "load it in Python, and use train(sentences=...)"),
    (rb"\x93NUMPY", "a NumPy array", _LEAVE_OUT),
    (rb"\x89PNG|\xff\xd8\xff|GIF8[79]a", "an image", _LEAVE_OUT),
    (rb"version https://git-lfs", "only a pointer to the data", "run git lfs pull"),
    (rb"\x7fELF", "a program", _LEAVE_OUT),
)
_ANY_BINARY = re.compile(b"|".join(b"(%s)" % magic for magic, *_ in _BINARY), re.DOTALL)
_ZIPPED = {  # a member that gives it away
    "xl/workbook.xml": ("an Excel workbook", _SAVE_AS_CSV),
    "word/document.xml": ("a Word document", _PANDOC),
    "META-INF/container.xml": ("an EPUB book", _PANDOC),
    "META-INF/manifest.xml": ("an OpenDocument file", "save it as text or as CSV"),
    "[Content_Types].xml": ("an Office document", "save it as text"),
}

_XML = ("XML", "extract the text that you want, as with `xmllint --xpath '//text()'`")
_CONLL = ("a CoNLL-U treebank", "extract its sentences, as with `sed -n 's/^# text = //p'`")
_PROLOGUE = r"(?:<\?xml[^>]*>\s*|<!--[^>]*>\s*)*+"
_TIMES = r"[\d:]+[.,]\d+ +--> +[\d:]+[.,]\d+"
_MARKUP = (  # how the text begins, what that shows, and the way on
    (rf"{_PROLOGUE}<mediawiki\b", "a MediaWiki dump", "extract its articles with WikiExtractor"),
    (rf"{_PROLOGUE}<(?i:!doctype html|html|head|body)[\s>]", "an HTML page", _PANDOC),
    # Else an element that opens the file and holds elements. <s> a </s> and <unk> are text.
    (r"<\?xml\s|<!DOCTYPE\s|<\w[^<>\n]*>[ \t]*\n\s*<\w(?s:.*?)(?:</\w|/>)", *_XML),
    (r"<\w[\w:-]*\s[^<>]*\bxmlns[:=]", *_XML),
    (r"\{\\rtf\d", "an RTF document", _PANDOC),
    (r"(?:%.*\n\s*)*+\\documentclass\b", "a LaTeX document", _PANDOC),
    (
        r'\{\s*"cells": \[',
        "a Jupyter notebook",
        "convert it, as with `jupyter nbconvert --to markdown`",
    ),
    (r"WARC/\d\.\d\n", "a web archive", "extract its pages' text, as with warcio"),
    (r"(?:#.*\n\s*)*+1(?:-\d)?(?=.*\t_)(?:\t[^\t\n]+){9}\n", *_CONLL),
    (
        rf"WEBVTT\b|\d+ *\n{_TIMES}",
        "a subtitle file",
        "drop its numbers and times, as with `grep -v -e '-->' -e '^[0-9[:space:]]*$'`",
    ),
    (r"\[Script Info\]\n", "a subtitle file", "extract the text of its Dialogue lines"),
    (
        r"(?:;.*\n)*+>.*\n(?=.*[A-Za-z])(?:[A-Z*-]{20,}|[ACGTUNacgtun-]{20,}) *(?:\n|\Z)"
        r"|@.*\n[ACGTUN]{20,}\n\+",
        "a FASTA or FASTQ file",
        "write each sequence on one line, as k-mers with spaces between them",
    ),
)
_ANY_MARKUP = re.compile("|".join(f"({pattern})" for pattern, *_ in _MARKUP))
_MARKUP_OF_SUFFIX = {
    **dict.fromkeys((".html", ".htm", ".xhtml"), ("an HTML page", _PANDOC)),
    ".xml": _XML,
    ".conllu": _CONLL,
}

_NOT_CONTROLS = bytes([*range(7, 14), 27, *range(32, 256)])
_WIDE_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
}


def refuse_binary(name: str, head: bytes, encoding: str) -> None:
    if codecs.lookup(encoding).name.startswith(("utf-16", "utf-32")) or _wide_encoding(head):
        return
    if found := _ANY_BINARY.match(head):
        _, what, fix = _BINARY[(found.lastindex or 0) - 1]
        raise W2VError(f"{name} is {what}: {fix}")
    sample = head[: 2**12]
    if b"\0" in sample and len(sample.translate(None, _NOT_CONTROLS)) > 4 + len(sample) // 20:
        raise W2VError(f"{name} is a binary file: convert it to text, or {_LEAVE_OUT}")


def refuse_zipped_document(name: str, members: list[str]) -> None:
    for member, (what, fix) in _ZIPPED.items():
        if member in members:
            raise W2VError(f"{name} is {what}: {fix}")


def refuse_markup(name: str, suffix: str, opening: str) -> None:
    opening = opening.lstrip()
    found = _ANY_MARKUP.match(opening)
    kind = _MARKUP[(found.lastindex or 0) - 1][1:] if found else _MARKUP_OF_SUFFIX.get(suffix)
    if kind and opening:
        raise W2VError(
            f"{name} is {kind[0]}, whose markup would become words: {kind[1]}. "
            "--format text reads it as it is"
        )


def encoding_advice(head: bytes) -> tuple[str, str]:
    """What to say if a file that begins so does not decode, and if it holds a NUL."""
    if encoding := _wide_encoding(head):
        return (f"pass --encoding {encoding}",) * 2
    stray = "if only a few bytes are bad, pass --encoding-errors replace"
    if not head.isascii():
        text = head.decode(errors="replace")
        bad = text.count("\ufffd")
        good = len(text) - len(text.encode("ascii", "ignore")) - bad
        if good > 2 * bad:  # another encoding would garble these
            return stray, stray
    return f"name its encoding, as in --encoding cp1252, or {stray}", stray


def _wide_encoding(head: bytes) -> str | None:
    if b"\0" not in head[:8] and head[:1] < b"\xfe":
        return None
    for mark, encoding in _WIDE_MARKS.items():
        if head.startswith(mark):
            return encoding
    for pattern, encoding in ((rb"([\t-~]\0){4}", "utf-16-le"), (rb"(\0[\t-~]){4}", "utf-16-be")):
        if re.match(pattern, head):
            return encoding
    return None
