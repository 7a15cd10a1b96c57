"""Text whose markup would become words: how to tell each kind, and how to get the text out."""

import re

from w2vcli.errors import W2VError
from w2vcli.sources.markup import PROLOGUE

_PANDOC = "convert it to text, as with `pandoc -t plain --wrap=none`"
_KINDS = {  # how each begins, and the way on
    "a MediaWiki dump": (rf"{PROLOGUE}<mediawiki\b", "extract its articles with WikiExtractor"),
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
_SUFFIXES = {
    **dict.fromkeys((".mbox", ".eml"), "e-mail"),
    **dict.fromkeys((".edgelist", ".edges"), "a list of edges"),
    ".conllu": "a CoNLL-U treebank",
}


def refuse_markup(name: str, suffix: str, opening: str) -> None:
    opening = opening.lstrip()
    kinds = (kind for kind, (pattern, _) in _KINDS.items() if re.match(pattern, opening))
    if opening and (kind := next(kinds, _SUFFIXES.get(suffix))):
        raise W2VError(
            f"{name} is {kind}, not plain text: {_KINDS[kind][1]}. --format text reads it as it is"
        )
