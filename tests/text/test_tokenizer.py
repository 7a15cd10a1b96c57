import unicodedata

import pytest

from w2vcli.config import Settings
from w2vcli.store.tokenization import Tokenization
from w2vcli.text.tokenizer import stands_for, tokenize, words_of

TODAY = Tokenization.of(Settings())
NO_RULES = Tokenization("words")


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
        ("می\u200cخواهم كتب", "می\u200cخواهم كتب"),
        ("ΟΔΟΣ Привет, col·legi", "οδος привет col·legi"),
        ("a " + "b" * 256 + " " + "c+d/" * 65, "a " + "b" * 256),
        ("AT&T R&D me@site.org #1 a+b 2+2 km² Brand™", "at t r d me site org 1 a b 2 2 km² brand"),
        ("<unk> vector<int> a<b and c>d 1 < 2 > 0", "unk vector int a b and c d 1 2 0"),
        (
            "o'clock c'mon all's d'you aujourd'hui awww.so",
            "o'clock c'mon all's d'you aujourd'hui awww so",
        ),
    ],
)
@pytest.mark.parametrize("how", [TODAY, NO_RULES])
def test_words(text, tokens, how):
    assert tokenize(text, how) == tokens.split(" ")


FAMILY = "👨\u200d👩\u200d👧"


@pytest.mark.parametrize(
    ("rule", "text", "with_it", "without_it"),
    [
        ("emoji", "love\u2764\ufe0fyou😂😂!", "love \u2764 you 😂 😂", "love you"),
        ("emoji", f"{FAMILY}👍🏽🇫🇷🇩🇪 a", f"{FAMILY} 👍🏽 🇫🇷 🇩🇪 a", "a"),
        ("tags", "#MeToo, (@user_1) #भारत", "#metoo @user_1 #भारत", "metoo user_1 भारत"),
        ("code", "C++, C#/F# c++11.", "c++ c# f# c++11", "c c f c 11"),
        ("abbreviations", "U.S.A., e.g. U.S.-led", "u.s.a. e.g. u.s.-led", "u s a e g u s led"),
        ("links", "see https://aa.bb/c?d (www.ee.ff)", "see", "see https aa bb c d www ee ff"),
        ("html", 'a<br />b <A href="x y>">c</A>', "a b c", "a br b a href x y c a"),
        ("links", "so pic.twitter.com/aa t.co/bb", "so", "so pic twitter com aa t co bb"),
        ("html", "caf&eacute; &amp;amp; it&#39;s", "café it's", "caf eacute amp amp it 39 s"),
        ("forms", "ﬁne ＡＢ１ 𝐁𝐨𝐥𝐝 ｶﾞ", "fine ab1 bold ガ", "ﬁne ａｂ１ 𝐁𝐨𝐥𝐝 ｶﾞ"),
        ("forms", "İstanbul istanbul", "istanbul istanbul", "i\u0307stanbul istanbul"),
        (
            "elisions",
            "L’homme qu'il dell'arte",
            "l homme qu il dell arte",
            "l'homme qu'il dell'arte",
        ),
        ("scripts", 'ג׳ירפה וכו׳ צה"ל', 'ג׳ירפה וכו׳ צה"ל', "ג ירפה וכו צה ל"),
        ("scripts", "ཞི་མི་ ཆུ་བོ།", "ཞི་མི་ ཆུ་བོ", "ཞི མི ཆུ བོ"),
    ],
)
def test_each_rule_can_be_left_out(rule, text, with_it, without_it):
    assert tokenize(text, TODAY) == with_it.split(" ")
    assert tokenize(text, TODAY._replace(rules=TODAY.rules - {rule})) == without_it.split(" ")
    assert tokenize(text, NO_RULES) == without_it.split(" ")


def test_keep_case():
    tokens = tokenize("L'Italie İstanbul C++, U.S.A.", TODAY._replace(keep_case=True))
    assert tokens == ["L", "Italie", "İstanbul", "C++", "U.S.A."]


@pytest.mark.parametrize(
    ("changes", "tokens"),
    [
        ({"token_pattern": "[A-Z]+"}, "ab c http d e"),
        ({"token_pattern": "[A-Z]+", "keep_case": True}, "A"),
        ({"token_pattern": "([^,])*"}, "ab c http://d.e"),
        ({"token_pattern": "^..", "tokenizer": "whitespace"}, "Ab ht"),
    ],
)
def test_a_pattern_is_matched_in_each_run(changes, tokens):
    assert tokenize("Ab,c http://d.e", TODAY._replace(**changes)) == tokens.split()


def test_whitespace_changes_nothing():
    tokens = tokenize("SKU:12/a\tA\u00a0b  \x01, <b>", TODAY._replace(tokenizer="whitespace"))
    assert tokens == ["SKU:12/a", "A\u00a0b", "\x01,", "<b>"]


@pytest.mark.parametrize(
    ("typed", "how", "word"),
    [
        ("New  York", TODAY, "new_york"),
        ("CAFE\u0301", TODAY, "café"),
        ("C++", TODAY, None),
        ("C++", NO_RULES, None),
        ("c,", TODAY, None),
        ("C", TODAY._replace(keep_case=True), None),
        ("Oat Milk", Tokenization("whitespace"), "Oat_Milk"),
        ("oat milk", Tokenization("whitespace"), None),
        ("cafe\u0301", None, "café"),
    ],
)
def test_a_typed_word_never_stands_for_another(typed, how, word):
    assert stands_for(typed, how, {"new_york", "café", "c", "Oat_Milk"}) == word


def test_a_text_gets_its_phrases_round_by_round():
    how = TODAY._replace(rounds=[[("new", "york"), ("bank", "of", "new")], [("new_york", "city")]])
    assert words_of("New York City, bank of New", how) == ["new_york_city", "bank_of_new"]


@pytest.mark.parametrize(
    ("variant", "plain"),
    [
        ("الوَلَدُ كتـــاب", "الولد كتاب"),
        ("שָׁלוֹם", "שלום"),
        ("beſide", "beside"),
        ("٣٫١٤", "٣.١٤"),
    ],
)
def test_one_word_has_one_spelling_unless_the_rules_are_older(variant, plain):
    assert tokenize(variant, TODAY) == plain.split()
    assert tokenize(variant, TODAY._replace(rules=TODAY.rules - {"variants"})) != plain.split()
    assert stands_for(variant.split()[0], None, plain.split()) == plain.split()[0]
