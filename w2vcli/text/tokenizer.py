"""What counts as a word.

`whitespace` splits at ASCII white space. `words` normalises and lower-cases, and then keeps letters
and digits with their combining marks, a joiner between two of those (don't, e-mail, new_york), and
a point between two digits (3.14); rules.py adds to that. Both work on an array of characters, which
is five times as fast as a regular expression.
"""

import functools
import re
import unicodedata
from collections.abc import Container, Iterable, Mapping, Sequence

import numpy as np

from w2vcli.errors import W2VError
from w2vcli.store.tokenization import Phrase, Tokenization
from w2vcli.text import rules
from w2vcli.text.segmenting import segmented

MAX_TOKEN_CHARACTERS = 256
MAX_RAW_TOKEN_CHARACTERS = 2**20  # a longer one is skipped whatever it holds
SKIPPED = "\x00"  # stands for an over-long token; no text that we accept holds it
_RAW_TOKEN = r"[^ \t-\r]+"  # what lies between ASCII spaces, such as `Hello,`
_ID = r"[^\W\d]\d|\d[^\W\d]|[a-z][A-Z]|\w[:/#|=@+.]+\w|\w-\d"
_WORD_PIECE = r".+@@|(\u2581|##)\w+"  # as BPE, SentencePiece and WordPiece mark them
_MOST_PIECES = 0.025  # of the tokens

# Soft hyphens, direction marks, word joiners, and the Armenian marks that sit inside a word.
_INVISIBLE = "\xad\u055b\u055c\u055e\u061c\u200e\u200f\u202a-\u202e\u2060\u2066-\u2069"
_LOOK_ALIKES = {"\u2018": "'", "\u2019": "'", "\u02bc": "'", "\u2010": "-", "\u2011": "-"}

_UNSEEN, _ASCII_SPACE, _SPACE, _OTHER, _PICTURE, _POINT, _JOINER, _MARK, _LETTER, _DIGIT = range(10)
_SPECIAL = {
    **dict.fromkeys(" \t\n\x0b\x0c\r", _ASCII_SPACE),
    **dict.fromkeys("\x85\u200b", _SPACE),
    **dict.fromkeys(".,", _POINT),
    **dict.fromkeys("'-_\u00b7\u05f4\u180e", _JOINER),  # the last three: Catalan, Hebrew, Mongolian
    **dict.fromkeys("\u200c\u200d", _MARK),  # they shape letters in Persian and Indic scripts
}
_BY_CATEGORY = {"L": _LETTER, "N": _DIGIT, "M": _MARK, "Z": _SPACE}


def tokenize(text: str, tokenization: Tokenization) -> list[str]:
    if ("<" in text or "&" in text) and drops_tags(tokenization):
        text = rules.without_tags(text.encode(errors="replace")).decode()
    text = segmented(text) if tokenization.is_segmented else text
    return re.findall(f"[^ \t-\r{SKIPPED}]+", tokenize_lines(text, tokenization))


def drops_tags(tokenization: Tokenization) -> bool:
    return tokenization.follows_rules and "html" in tokenization.rules


def tokenize_lines(text: str, tokenization: Tokenization) -> str:
    """The tokens of each line, with spaces between them, and SKIPPED for each over-long one."""
    for pattern in _chosen(rules.REMOVED, tokenization.rules):
        text = re.sub(pattern, "", text)
    if tokenization.token_pattern:
        return _cut_by_pattern(folded(text, tokenization), tokenization)
    if tokenization.tokenizer == "words":
        return _cut_into_words(text, tokenization)
    codes = _codes(text)
    _skip_over_long(codes, _kinds(codes, tokenization.rules) == _ASCII_SPACE)
    return str(codes.data, "utf-32-le")


def folded(text: str, tokenization: Tokenization) -> str:
    """The text in the case and Unicode form that the tokenizer's words have."""
    if tokenization.tokenizer != "words":
        return text
    if not text.isascii():
        invisible = _INVISIBLE + (rules.EMOJI_STYLES if "emoji" in tokenization.rules else "")
        text = re.sub(f"[{invisible}]", "", text)
        if "forms" in tokenization.rules:
            text = re.sub(f"[{rules.FORMS}]", lambda c: unicodedata.normalize("NFKC", c[0]), text)
        if "variants" in tokenization.rules:
            text = without_variants(text)
        for variant, plain in _LOOK_ALIKES.items():
            text = text.replace(variant, plain)
    if not tokenization.keep_case:
        text = text.lower()
        if "forms" in tokenization.rules:
            text = text.replace("i\u0307", "i")  # what is left of İ
    return unicodedata.normalize("NFC", text)


def without_variants(text: str) -> str:
    text = re.sub(f"[{rules.OPTIONAL_MARKS}]", "", text)
    for variant, plain in rules.VARIANTS.items():
        text = text.replace(variant, plain)
    return text


def _cut_into_words(text: str, tokenization: Tokenization) -> str:
    if "html" in tokenization.rules:
        text = re.sub(rules.ENTITY, _character, text)
    text = folded(text, tokenization)
    for pattern in _chosen(rules.DROPPED, tokenization.rules):
        text = re.sub(pattern, " ", text)
    codes = _codes(text)
    kinds = _kinds(codes, tokenization.rules)
    text = f" {text} "  # so that its places are those of the array
    for pattern in _chosen(rules.KEPT, tokenization.rules):
        for kept in re.finditer(pattern, text):
            kinds[kept.start() : kept.end()] = _LETTER
    inside, edges = _in_word(kinds), [0]
    for at in np.flatnonzero(kinds == _PICTURE).tolist():
        if at >= edges[-1] and (emoji := re.compile(rules.EMOJI).match(text, at)):
            inside[at : emoji.end()] = True
            edges += emoji.span()
    np.putmask(codes, ~inside & (codes != ord("\n")), ord(" "))
    _skip_over_long(codes, kinds <= _SPACE)
    if len(edges) > 1:  # an emoji is a word by itself, even with no space around it
        codes = np.insert(codes, edges, ord(" "))
    return str(codes.data, "utf-32-le")


def _cut_by_pattern(text: str, tokenization: Tokenization) -> str:
    lower_cased = tokenization.tokenizer == "words" and not tokenization.keep_case
    pattern = re.compile(tokenization.token_pattern or "", re.IGNORECASE if lower_cased else 0)

    def tokens(raw_token: re.Match[str]) -> str:
        if len(raw_token[0]) >= MAX_RAW_TOKEN_CHARACTERS:
            return SKIPPED
        matches = (match[0] for match in pattern.finditer(raw_token[0]))
        return " ".join(m if len(m) <= MAX_TOKEN_CHARACTERS else SKIPPED for m in matches)

    return re.sub(_RAW_TOKEN, tokens, text)


def _chosen(table: Mapping[str, tuple[str, ...]], names: frozenset[str]) -> list[str]:
    return [entry for name, entries in table.items() if name in names for entry in entries]


def _character(entity: re.Match[str]) -> str:
    import html  # late, as its table is slow to load

    return html.unescape(f"&{entity[1]}").replace("\n", " ")


def _codes(text: str) -> np.ndarray:
    return np.frombuffer(f" {text} ".encode("utf-32-le", "replace"), "<u4").copy()


@functools.cache
def _known_kinds(names: frozenset[str]) -> np.ndarray:
    """The kind of each character under these rules, filled in as it is met."""
    known = np.zeros(0x110000, np.uint8)
    known[[ord(mark) for mark in _chosen(rules.MARKS, names)]] = _MARK
    for first, last in rules.PICTURES if "emoji" in names else ():
        known[first : last + 1] = _PICTURE
    return known


def _kinds(codes: np.ndarray, names: frozenset[str]) -> np.ndarray:
    known = _known_kinds(names)
    kinds = known.take(codes)
    if kinds.all():
        return kinds
    for code in set(codes[kinds == _UNSEEN].tolist()):
        category = unicodedata.category(character := chr(code))[0]
        known[code] = _SPECIAL.get(character) or _BY_CATEGORY.get(category, _OTHER)
    return known.take(codes)


def _in_word(kinds: np.ndarray) -> np.ndarray:
    inside, digit = kinds >= _LETTER, kinds == _DIGIT
    marks = np.flatnonzero(kinds == _MARK)
    first_mark = np.maximum.accumulate(np.where(kinds[marks - 1] != _MARK, marks, 0))
    inside[marks] = inside[first_mark - 1]  # a mark goes with the character that bears it
    joins = (kinds[1:-1] == _JOINER) & inside[:-2] & inside[2:]
    inside[1:-1] |= joins | ((kinds[1:-1] == _POINT) & digit[:-2] & digit[2:])
    return np.asarray(inside)


def _skip_over_long(codes: np.ndarray, is_space: np.ndarray) -> None:
    spaces = np.flatnonzero(is_space)
    for at in np.flatnonzero(np.diff(spaces) > MAX_TOKEN_CHARACTERS + 1):
        codes[spaces[at] + 1] = ord(SKIPPED)
        codes[spaces[at] + 2 : spaces[at + 1]] = ord(" ")


def refuse_to_damage(text: bytes, tokenization: Tokenization) -> None:
    """Stop if a sample of the text is ids (aB3x, SKU:12/a) or pieces of words, and not prose."""
    parts = (text[at : at + 256] for at in range(0, len(text), max(256, len(text) // 64)))
    sample = [raw.decode() for part in parts for raw in part.split()[1:-1]]  # the ends are cut
    ids = [raw for raw in sample if re.search(_ID, raw) or re.fullmatch(_WORD_PIECE, raw)]
    lines = tokenize_lines("\n".join(ids), tokenization).split("\n")
    altered = {raw: " ".join(line.split()) for raw, line in zip(ids, lines, strict=False)}
    damaged = [raw for raw in ids if altered[raw] not in ("", raw.strip(",;.\"'()[]"))]
    pieces = [raw for raw in damaged if re.fullmatch(_WORD_PIECE, raw)]
    if len(pieces) > _MOST_PIECES * len(sample):
        problem, example = "some tokens are pieces of words", pieces[0]
    elif len(damaged) > len(sample) / 2:
        problem, example = "most tokens look like ids or tagged words", damaged[0]
    else:
        return
    untag = '. `sed -E "s#/[^ /]+( |$)# #g"` takes tags off' if "/" in example else ""
    raise W2VError(
        f"{problem}, and the default tokenizer would turn {example!r} into {altered[example]!r}: "
        f"pass --tokenizer whitespace to keep them as they are, or --tokenizer words{untag}"
    )


def stands_for(typed: str, tokenization: Tokenization | None, known: Container[str]) -> str | None:
    """The known word that differs from this one only in its spaces, Unicode form, case or marks."""
    joined = as_item(typed)
    spellings = [typed, joined, *(unicodedata.normalize(form, joined) for form in ("NFC", "NFD"))]
    if tokenization:
        spellings.append(folded(joined, tokenization))
    spellings.append(without_variants(spellings[-1] if tokenization else joined))
    return next((word for word in dict.fromkeys(spellings) if word in known), None)


def as_item(text: str) -> str:
    """The one token for an item or a phrase: `oat_milk` for ` oat  milk`."""
    return "_".join(text.split())


def words_of(text: str, tokenization: Tokenization) -> list[str]:
    """A text as training would have seen it, with its phrases joined."""
    words = tokenize(text, tokenization)
    for phrases in tokenization.rounds:
        words = _joined(words, phrases)
    return words


def _joined(words: Sequence[str], phrases: Iterable[Phrase]) -> list[str]:
    """From the left, the longest phrase at each place, as corpus/phrases.py does to a corpus."""
    present = set(words)
    possible = {phrase for phrase in phrases if phrase[0] in present}
    lengths = sorted(set(map(len, possible)), reverse=True)
    result, at = [], 0
    while at < len(words):
        length = next((n for n in lengths if tuple(words[at : at + n]) in possible), 1)
        result.append("_".join(words[at : at + length]))
        at += length
    return result
