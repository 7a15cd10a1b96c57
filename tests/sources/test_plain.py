import logging
import textwrap

import numpy as np
import pytest
from corpus.reference import read, read_lines, read_text
from helpers import planted_text, write

from w2vcli.sources import files
from w2vcli.sources.plain import is_hard_wrapped


def sentences(count, seed):
    random = np.random.default_rng(seed)
    words = ["the", "otter", "swims,", "near", "a", "wooden", "landing", "and", "sleeps"]
    lengths = random.integers(4, 18, count)
    return [" ".join(random.choice(words, n)).capitalize().strip(",") + "." for n in lengths]


PARAGRAPHS = [sentences(2 + seed % 5, seed) for seed in range(12)]
PROSE = "\n\n".join(textwrap.fill(" ".join(paragraph), 70) for paragraph in PARAGRAPHS)


def test_hard_wrapped_prose_is_read_by_paragraphs(caplog):
    caplog.set_level(logging.INFO, "w2vcli")
    path = write("book.txt", PROSE)
    assert len(read_lines(path)) == len(PARAGRAPHS)
    assert "book.txt: hard-wrapped prose, so read with --boundary paragraph" in caplog.text
    assert read(path).boundary == "paragraph"
    lines = len(list(filter(None, PROSE.splitlines())))
    assert len(read_lines(path, boundary="line")) == len(read_lines(path, rules="none")) == lines
    assert read_lines([path, write("other.txt", "a b\nc d")])[-2:] == [["a", "b"], ["c", "d"]]


@pytest.mark.parametrize(
    "text",
    [
        "\n\n".join("\n".join(paragraph) for paragraph in PARAGRAPHS),
        "\n\n".join(" ".join(paragraph) for paragraph in PARAGRAPHS),
        planted_text(2000).replace("1\n", "1\n\n").replace(" ", "item "),
    ],
    ids=["sentences", "paragraphs", "sessions"],
)
def test_other_texts_are_not_taken_for_wrapped(text):
    assert not is_hard_wrapped(text)


@pytest.mark.parametrize("read_bytes", [1, 3, 7, 1000])
def test_tags_are_dropped_wherever_a_read_ends(read_bytes, monkeypatch):
    monkeypatch.setattr(files, "READ_BYTES", read_bytes)
    assert read_text(write("c.txt", "one&lt;br /&gt;two&lt;b&gt; 1 &lt; 2")) == "one two 1 2"
    path = write("c.txt", 'one<br />two <a href="x y">three</a> 1 < 2 &amp; https://a.b/c\n')
    assert read_text(path) == "one two three 1 2"


@pytest.mark.parametrize("tokenizer", ["words", "whitespace"])
def test_wikiextractor_articles(tokenizer):
    article = '<doc id="1" url="https://a.b/?curid=1" title="C & d">\nc d\n\ne f\n</doc>\n'
    assert read_text(write("AA/wiki_00", article * 2), tokenizer=tokenizer) == "c d|e f|c d|e f"


def test_a_book_with_no_blank_lines_is_still_hard_wrapped():
    path = write("book.txt", PROSE.replace("\n\n", "\n"))
    assert len(read_lines(path)) == 1
    assert len(read_lines(path, rules="paragraphs")) > 20
    assert read(write("s.txt", "\n".join(sentences(99, 0)))).boundary == "line"
    posts = [f"@ann The otter swims, and then it sleeps. So #cute {n}" for n in range(99)]
    assert read(write("posts.txt", "\n".join(["@bo Hi", "", *posts]))).boundary == "line"
    chat = (f"3 May, 9:{n} - Ann: so the otter swims. And then it sleeps" for n in range(10, 60))
    assert read(write("chat.txt", "\n".join(chat))).boundary == "line"


@pytest.mark.parametrize("read_bytes", [1, 1000])
def test_words_that_a_line_end_broke(read_bytes, monkeypatch):
    monkeypatch.setattr(files, "READ_BYTES", read_bytes)
    text = "the bad-\r\n  ger was wait-\ning for Anglo-\nSaxon tea -\nor not\n\nno-\n\nmore so"
    expected = "the badger was waiting for anglo-saxon tea or not|no|more so"
    assert read_text(write("c.txt", text), boundary="paragraph") == expected


def test_a_compound_keeps_its_hyphen_at_a_line_end():
    text = "well known, anything, any thing: a well-\nknown any-\nthing"
    assert read_text(write("c.txt", text), boundary="file").endswith("well-known anything")
