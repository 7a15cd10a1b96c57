"""What each optional rule of the `words` tokenizer looks for. tokenizer.py applies them.

Most patterns begin with their rarest character and look back from it, as `re` finds a fixed first
character ten times as fast as it tries a pattern at every place.
"""

import re

_LETTER = r"[^\W\d_]"
_ELIDED = (
    *("c", "d", "j", "l", "m", "n", "s", "t", "qu", "jusqu", "lorsqu", "puisqu", "quoiqu"),
    *("v", "un", "all", "coll", "dall", "dell", "nell", "sull", "bell", "quell", "quest"),
    *("anch", "ciascun", "com", "cos", "dov", "mezz", "nessun", "quand", "senz", "tutt"),
)
_AFTER_ELIDED = "|".join(rf"(?<=\b{word}')" for word in _ELIDED)

# What is no part of the text, whatever the tokenizer: a terminal's codes, and fastText's labels.
REMOVED = {
    "colours": (r"\x1b\[[\d;?]*[A-Za-z]",),
    "labels": (r"__label__(?<!\S__label__)\S*",),
}

# What becomes a space.
DROPPED = {
    "links": (
        *(r"https?://\S+", r"ftp://\S+", r"www\.(?<!\wwww\.)\w\S*"),
        *(r"pic\.twitter\.com/\S+", r"t\.co/(?<!\wt\.co/)\S+", r"bit\.ly/\S+"),
    ),
    "elisions": (rf"'(?=(?i:[aeiouhàâèéêìîòôùœ\d]|y(?!ou|e\b)))(?i:{_AFTER_ELIDED})",),
}

# What counts as letters, though it holds punctuation.
KEPT = {
    "tags": (rf"#(?<!\w#)(?=[\d_]*{_LETTER})\w+", r"@(?<!\w@)\w+"),
    "code": (rf"\+(?<={_LETTER}\+)\+(?!\+|{_LETTER})", rf"#(?<=\b{_LETTER}#)(?![\w#])"),
    "abbreviations": (rf"\.(?<=(?<!\w){_LETTER}\.){_LETTER}(?:\.{_LETTER})*\.?(?!\w)",),
    "scripts": ('"(?<=[א-ת]")(?=[א-ת])', "'(?<=[גזצץ]')"),  # Hebrew's marks, as they are typed
}

# What stays with the letter before it: the Hebrew geresh, and the Tibetan syllable dots.
MARKS = {"scripts": ("\u05f3", "\u0f0b", "\u0f0c")}

# Ligatures, Arabic presentation forms, full-width and half-width forms, and styled letters.
FORMS = "\u0132\u0133\ufb00-\ufdef\ufe70-\ufefc\uff01-\uffee\U0001d400-\U0001d7ff"
# What writers of Hebrew and Arabic usually leave out: vowel and chanting marks, and the tatweel.
OPTIONAL_MARKS = "\u0591-\u05bd\u05bf\u05c1\u05c2\u05c4\u05c5\u05c7\u0640\u064b-\u0652\u0670"
VARIANTS = {"\u017f": "s", "\u066b": ".", "\u066c": ","}  # the long s; Arabic marks in numbers
EMOJI_STYLES = "\ufe0e\ufe0f"  # they choose a font, and leave the emoji the same

PICTURES = (  # the first and last of each range
    *((0x231A, 0x231B), (0x23E9, 0x23FA), (0x25B6, 0x25B6), (0x25C0, 0x25C0), (0x2600, 0x2767)),
    *((0x2795, 0x27BF), (0x2934, 0x2935), (0x2B05, 0x2B07), (0x2B1B, 0x2B1C), (0x2B50, 0x2B55)),
    (0x1F000, 0x1FAFF),
)
_ANY_PICTURE = "".join(f"{first:c}-{last:c}" for first, last in PICTURES)
_PICTURE = f"[{_ANY_PICTURE}][\U0001f3fb-\U0001f3ff\U000e0020-\U000e007f]*"  # with tone or region
EMOJI = f"[\U0001f1e6-\U0001f1ff]{{2}}|{_PICTURE}(?:\u200d{_PICTURE})*"  # a flag, or joined ones

ENTITY = r"&(?:amp;)*(#?\w{1,32};)"  # scraped text is often escaped twice

MAX_TAG_BYTES = 2**12
# With no slash and no attribute, only these are tags: <unk> and vector<int> hold words.
_ELEMENTS = (
    "a|abbr|b|big|blockquote|body|br|center|cite|code|d[dlt]|del|div|em|font|h[1-6]|head|hr|html|i"
    "|li|nowiki|ol|p|pre|ref|s|section|small|span|strike|strong|su[bp]|table|tbody|t[dhrt]|thead"
    "|title|u|ul"
)
_NAME = r"[a-z][\w:-]{0,40}"
_ATTRIBUTES = r"""[\w:-]+ ?=(?:"[^"\n<]*"|[^<>\n"])*+"""
_TAG = rf"<(?:/{_NAME} ?|{_NAME} ?/|{_ELEMENTS}|{_NAME} +{_ATTRIBUTES}|!--[^<>\n]*--)>"


def without_tags(text: bytes) -> bytes:
    """A tag may hold spaces, so this rule alone is applied before a text is cut at its spaces."""
    if _has_escaped_brackets(text):  # as scraped text has
        text = text.replace(b"&lt;", b"<").replace(b"&gt;", b">")
    return re.sub(_TAG.encode(), b" ", text, flags=re.IGNORECASE) if b"<" in text else text


def _has_escaped_brackets(text: bytes) -> bool:
    """A search for one byte is thirty times as fast as one for four."""
    at = text.find(b"&")
    while at >= 0 and not text.startswith((b"&lt;", b"&gt;"), at):
        at = text.find(b"&", at + 1)
    return at >= 0
