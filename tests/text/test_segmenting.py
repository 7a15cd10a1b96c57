import json

import numpy as np
import pytest
from corpus.reference import read, read_lines, read_text
from helpers import write

import w2vcli
from w2vcli.errors import W2VError

SENTENCES = {
    "Chinese": "我们 今天 去 公园 散步 天气 非常 好 而且 阳光 明媚",
    "Japanese": "私 は 毎朝 コーヒー を 飲む 新聞 と 雑誌 も ある",
    "Thai": "แมว กิน ปลา และ หมา กิน ข้าว ที่ บ้าน",
    "Lao": "ຂ້ອຍ ກິນເຂົ້າ ແລະ ລາວ ດື່ມ ນ້ຳ",
    "Khmer": "ខ្ញុំ ទៅ ផ្សារ និង គាត់ ទិញ ត្រី",
    "Burmese": "ကျောင်း သို့ သွား သည် စာအုပ် ဖတ်သည်",
}
RAW = SENTENCES["Chinese"].replace(" ", "")


@pytest.mark.parametrize("words", SENTENCES.values(), ids=SENTENCES)
def test_text_with_no_spaces_is_cut_into_its_words(words):
    raw = words.replace(" ", "")
    assert read_text(write("c.txt", raw)) == words
    assert read_text(write("c.jsonl", json.dumps({"text": raw}))) == words
    assert not read(write("c.txt", words)).tokenization.is_segmented


def test_segmented_and_latin_words_are_kept():
    spaced = "今天去 公园 散步 很 好 我 们 走 吧 大家 都 来 了"  # ICU would cut it otherwise
    paths = [write("1.txt", f"Don't e-mail{RAW}3.14"), write("2.txt", spaced)]
    assert read_text(paths) == f"don't e-mail {SENTENCES['Chinese']} 3.14|{spaced}"


def test_a_book_on_one_line_is_read_whole():
    assert read(write("c.txt", f"{RAW}。" * 20_000)).statistics.tokens == 11 * 20_000
    statistics = read(write("c.txt", RAW * 20_000)).statistics  # a few words are cut in two
    assert 0 <= statistics.tokens - 11 * 20_000 < 10


def test_a_model_cuts_short_texts_as_its_corpus_was_cut():
    w2vcli.train(write("c.txt", f"{RAW}\n" * 200), "m", dim=8, epochs=1)
    vectors = w2vcli.load("m")
    raw, spaced = vectors.embed(["去公园"]), vectors.embed([["去", "公园"]])
    assert raw.any() and np.array_equal(raw, spaced)
    w2vcli.train(write("more.txt", "去公园\n" * 3), "m2", init="m", epochs=1, min_count=1)
    assert sorted(w2vcli.load("m2").words) == sorted(vectors.words)


def test_older_rules_do_not_segment():
    path = write("c.txt", RAW)
    with pytest.raises(W2VError, match=r"no spaces.*segment it first"):
        read(path, rules="none")
    assert len(read_lines(write("c.txt", SENTENCES["Chinese"]), rules="none")[0]) == 11
