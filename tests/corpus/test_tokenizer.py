import unicodedata

import pytest

from w2vcli.corpus.tokenizer import is_unsegmented, tokenize


@pytest.mark.parametrize(
    ("text", "tokens"),
    [
        ("Don't e-mail 3.14, New_York!", "don't e-mail 3.14 new_york"),
        ("don\u2019t \u2018quote\u2019 rock\u2010solid", "don't quote rock-solid"),
        ("end.Start a--b 1,000. (x)", "end start a b 1,000 x"),
        (unicodedata.normalize("NFD", "Café Ångström 한국어"), "café ångström 한국어"),
        ("a\u00a0b\u2009c\u3000d\u200be", "a b c d e"),
        ("hy\u00adphen \u200fשלום\u200f", "hyphen שלום"),
        ("हिन्दी भाषा। தமிழ்", "हिन्दी भाषा தமிழ்"),
        ("می\u200cخواهم كَتَبَ", "می\u200cخواهم كَتَبَ"),
        ("ΟΔΟΣ Привет, col·legi", "οδος привет col·legi"),
        ("love \u2764\ufe0f you \u0301", "love you"),
        ("a " + "b" * 256 + " " + "c+d/" * 65, "a " + "b" * 256),
    ],
)
def test_words(text, tokens):
    assert tokenize(text, "words") == tokens.split(" ")


def test_whitespace_changes_nothing():
    assert tokenize("SKU:12/a\tA\u00a0b  \x01,", "whitespace") == ["SKU:12/a", "A\u00a0b", "\x01,"]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("我们今天去公园散步，天气非常好而且阳光明媚。", True),
        ("私は毎朝コーヒーを飲みながら新聞を読みます。", True),
        ("วันนี้อากาศดีมากเราจึงไปเดินเล่นที่สวน", True),
        ("我们 今天 去 公园 散步 ， 天气 非常 好 而且 阳光 明媚 。", False),
        ("วันนี้ อากาศ ดี มาก เรา จึง ไป เดินเล่น ที่ สวน", False),
        (
            "A long English text that quotes 我们今天去公园散步天气非常好而且阳光明媚 only once.",
            False,
        ),
    ],
)
def test_unsegmented_text(text, expected):
    assert is_unsegmented(text) is expected
