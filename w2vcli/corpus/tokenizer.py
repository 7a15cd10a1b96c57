"""What counts as a word.

`whitespace` splits at ASCII white space. `words` normalises and lower-cases, and then keeps letters
and digits with their combining marks, a joiner between two of those (don't, e-mail, new_york), and
a point between two digits (3.14). Both work on an array of characters, which is five times as fast
as a regular expression.
"""

import re
import unicodedata

import numpy as np

MAX_TOKEN_CHARACTERS = 256
SKIPPED = "\x00"  # stands for an over-long run; no text that we accept holds it

# Soft hyphens, direction marks, word joiners, and the Armenian marks that sit inside a word.
_INVISIBLE = re.compile(
    "[\xad\u055b\u055c\u055e\u061c\u200e\u200f\u202a-\u202e\u2060\u2066-\u2069]"
)
_LOOK_ALIKES = {"\u2018": "'", "\u2019": "'", "\u02bc": "'", "\u2010": "-", "\u2011": "-"}

_UNSEEN, _ASCII_SPACE, _SPACE, _OTHER, _POINT, _JOINER, _MARK, _LETTER, _DIGIT = range(9)
_SPECIAL = {
    **dict.fromkeys(" \t\n\x0b\x0c\r", _ASCII_SPACE),
    **dict.fromkeys("\x85\u200b", _SPACE),
    **dict.fromkeys(".,", _POINT),
    **dict.fromkeys("'-_\u00b7\u05f4\u180e", _JOINER),  # the last three: Catalan, Hebrew, Mongolian
    **dict.fromkeys("\u200c\u200d", _MARK),  # they shape letters in Persian and Indic scripts
}
_BY_CATEGORY = {"L": _LETTER, "N": _DIGIT, "M": _MARK, "Z": _SPACE}
_KINDS = np.zeros(0x110000, np.uint8)  # of each character, filled in as it is met


def tokenize_lines(text: str, tokenizer: str) -> str:
    """The tokens of each line, with spaces between them, and SKIPPED for each over-long run."""
    if tokenizer == "words":
        for variant, plain in _LOOK_ALIKES.items():
            text = text.replace(variant, plain)
        text = unicodedata.normalize("NFC", _INVISIBLE.sub("", text).lower())
    codes = np.frombuffer(f" {text} ".encode("utf-32-le", "replace"), "<u4").copy()
    kinds = _kinds(codes)
    if tokenizer == "words":
        np.putmask(codes, ~_in_word(kinds) & (codes != ord("\n")), ord(" "))
    spaces = np.flatnonzero(kinds <= (_SPACE if tokenizer == "words" else _ASCII_SPACE))
    for at in np.flatnonzero(np.diff(spaces) > MAX_TOKEN_CHARACTERS + 1):
        codes[spaces[at] + 1] = ord(SKIPPED)
        codes[spaces[at] + 2 : spaces[at + 1]] = ord(" ")
    return str(codes.data, "utf-32-le")


def tokenize(text: str, tokenizer: str) -> list[str]:
    return re.findall(f"[^ \t-\r{SKIPPED}]+", tokenize_lines(text, tokenizer))


def _kinds(codes: np.ndarray) -> np.ndarray:
    kinds = _KINDS.take(codes)
    if kinds.all():
        return kinds
    for code in set(codes[kinds == _UNSEEN].tolist()):
        category = unicodedata.category(character := chr(code))[0]
        _KINDS[code] = _SPECIAL.get(character) or _BY_CATEGORY.get(category, _OTHER)
    return _KINDS.take(codes)


def _in_word(kinds: np.ndarray) -> np.ndarray:
    inside, digit = kinds >= _LETTER, kinds == _DIGIT
    marks = np.flatnonzero(kinds == _MARK)
    first_of_run = np.maximum.accumulate(np.where(kinds[marks - 1] != _MARK, marks, 0))
    inside[marks] = inside[first_of_run - 1]  # a mark goes with the character that bears it
    joins = (kinds[1:-1] == _JOINER) & inside[:-2] & inside[2:]
    inside[1:-1] |= joins | ((kinds[1:-1] == _POINT) & digit[:-2] & digit[2:])
    return np.asarray(inside)


_ID = re.compile(r"[^\W\d]\d|\d[^\W\d]|[a-z][A-Z]|\w[:/#|=@+.]+\w|\w-\d")


def is_damaged_id(run: str) -> bool:
    """Whether a run looks like an identifier (aB3x, SKU:12/a) that `words` would alter."""
    return bool(_ID.search(run)) and tokenize(run, "words") != [run.strip(",;.\"'()[]")]


# Segmented words are shorter than these stretches, and unsegmented clauses are longer.
_UNSEGMENTED = (
    "[\u3041-\u30fa\u30fc\u3400-\u9fff]{7,}"  # kana and Han
    "|[\u0e01-\u0eff\u1000-\u109f\u1780-\u17ff]{18,}"  # Thai, Lao, Burmese and Khmer
)


def is_unsegmented(sample: str) -> bool:
    """Whether text is mostly Chinese, Japanese or Thai with no spaces between its words."""
    unbroken = 0 if sample.isascii() else sum(map(len, re.findall(_UNSEGMENTED, sample)))
    return unbroken >= 16 and unbroken > 0.4 * sum(map(str.isalpha, sample))
