import bz2
import gzip
import json
import lzma
import os
import shlex
import shutil
import subprocess
import sys
from collections import Counter
from unittest import mock

import numpy as np
import pytest
from corpus.reference import as_lines, plain_lines, read, read_lines, tarred, write_parquet, zipped
from helpers import call, planted_text, write
from hypothesis import given
from hypothesis import strategies as st
from xopen import xopen

from w2vcli.corpus import interning, scanner
from w2vcli.errors import W2VError
from w2vcli.sources import files, formats
from w2vcli.system import machine

PIECES = [
    *"abAB1é.,'-_ \t\n\r\u0301\u00a0\u2019\ufeff\u00adΣ語😀\x01",
    "\r\n",
    "x" * 130,
    "11_is_short",
    "twelve_bytes",
    "%d",
    "longer_than_sixteen_bytes",
]


@given(
    pieces=st.lists(st.sampled_from(PIECES), max_size=120),
    tokenizer=st.sampled_from(["words", "whitespace"]),
    read_bytes=st.integers(1, 9),
    block_bytes=st.integers(1, 40),
    threads=st.integers(1, 3),
)
def test_any_buffer_size_gives_the_plain_result(
    pieces, tokenizer, read_bytes, block_bytes, threads
):
    content = "one two\n" + "".join(pieces)
    with (
        mock.patch.object(files, "READ_BYTES", read_bytes),
        mock.patch.object(formats, "BLOCK_BYTES", block_bytes),
        mock.patch.object(scanner, "REMEMBERED_RAW_TOKENS", (5, 5)),
    ):
        corpus = read(write("c.txt", content), tokenizer=tokenizer, threads=threads, rules="none")
    expected = plain_lines(content, tokenizer)
    assert as_lines(corpus) == expected
    counts = Counter(word for line in expected for word in line)
    ordered = sorted(counts.items(), key=lambda item: (-item[1], item[0]))
    assert list(zip(corpus.vocabulary.words, corpus.vocabulary.counts, strict=True)) == ordered


@pytest.mark.parametrize("read_bytes", [1, 2, 3, 5, 1000])
def test_boundaries(read_bytes, monkeypatch):
    monkeypatch.setattr(files, "READ_BYTES", read_bytes)
    paths = [write("1.txt", "a b\r\nc\r\n \r\nd\ne\n\n\n\nf"), write("2.txt", "g h")]
    for boundary, expected in {
        "line": "ab c d e f gh",
        "paragraph": "abc de f gh",
        "file": "abcdef gh",
    }.items():
        assert read_lines(paths, boundary=boundary) == list(map(list, expected.split()))


def test_many_distinct_tokens_are_counted_exactly():
    tokens = [f"token{n}" for n in np.random.default_rng(0).integers(60_000, size=200_000)]
    vocabulary = read(write("c.txt", " ".join(tokens))).vocabulary
    assert dict(zip(vocabulary.words, vocabulary.counts, strict=True)) == Counter(tokens)


@given(
    st.lists(st.text("ab\x01é", min_size=1, max_size=300) | st.text("ab", min_size=9, max_size=14))
)
def test_strings_that_are_nearly_alike_are_told_apart_and_sorted(strings):
    strings += [
        string[:at] + "c" + string[at + 1 :]
        for string in strings
        for at in range(min(len(string), 25))
    ]
    table = interning.InternTable()
    ids = table.intern(" ".join(strings).encode())
    assert table.entries(ids) == strings and table.size == len(set(strings))
    counts = Counter(strings)
    ordered = table.entries(table.sort(np.arange(table.size), np.bincount(ids)))
    assert ordered == sorted(counts, key=lambda string: (-counts[string], string))


def test_counting_refuses_to_outgrow_memory(monkeypatch):
    monkeypatch.setattr(machine, "free_memory", lambda: 10**7)
    with pytest.raises(W2VError, match="counting this many distinct tokens needs"):
        interning.InternTable().intern(b" ".join(b"%d" % n for n in range(10**6)))


def test_every_form_of_a_text_gives_the_same_corpus(monkeypatch):
    content = planted_text(1000).encode()  # which fits any pipe
    lines = content.splitlines(keepends=True)
    first, second = b"".join(lines[:70]), b"".join(lines[70:])
    write("parts/a/1.txt", first.rstrip())
    write("parts/b.txt.gz", gzip.compress(second))
    write("parts/.DS_Store", b"\0\1")
    with xopen("c.zst", "wb") as file:
        file.write(content)
    records = "".join(json.dumps({"id": 1, "text": line.decode()}) + "\n" for line in lines)
    forms = [
        write("crlf.txt", content.replace(b"\n", b"\r\n")),
        write("cr.txt", content.replace(b"\n", b"\r")),
        write("bom.txt", b"\xef\xbb\xbf" + content),
        write("loose.txt", content.replace(b"\n", b" \n\n").replace(b" ", b"\t")),
        write("c.gz", gzip.compress(content)),
        write("no-suffix", gzip.compress(content)),
        write("c.bz2", bz2.compress(content)),
        write("c.xz", lzma.compress(content)),
        write("c.jsonl.gz", gzip.compress(records.encode())),
        write("c.zip", zipped({"z/2": second, "z/1": first, "__MACOSX/._1": b"\0"})),
        write("c.tar.gz", gzip.compress(tarred({"./1": first, "2.bz2": bz2.compress(second)}))),
        write("c.csv", b"id,text\n" + b"".join(b"7," + line for line in lines)),
        write_parquet("c.parquet", "SELECT unnest(?) AS text", content.decode().splitlines()),
        "c.zst",
        "parts",
        "-",
    ]
    expected = read(write("plain.txt", content), tokenizer="whitespace")
    output, entrance = os.pipe()
    os.write(entrance, content)
    os.close(entrance)
    with open(output) as pipe:
        monkeypatch.setattr(sys, "stdin", pipe)
        for form in forms:
            corpus = read(form, tokenizer="whitespace")
            assert corpus.vocabulary.text == expected.vocabulary.text, form
            assert corpus.ids.tolist() == expected.ids.tolist(), form


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16", "utf-16-le"])
def test_other_encodings(encoding):
    path = write("c.txt", "été à\r\nnoël".encode(encoding))
    assert read_lines(path, encoding=encoding) == [["été", "à"], ["noël"]]


LONG = planted_text(5000).encode()


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("c.txt", b"one two\ncaf\xe9 x\n", r"c\.txt, line 2: .* not utf-8 .*--encoding"),
        ("c.txt", b"one two caf\xc3", "line 1: this is not utf-8"),
        ("c.txt", "one two".encode("utf-16"), "--encoding .* utf-16"),
        ("c.txt", b"\x7fELF\x02\x01\0\0", "is a program"),
        ("c.gz", gzip.compress(LONG)[:-200], r"c\.gz is truncated"),
        ("c.xz", lzma.compress(LONG)[:-200], r"c\.xz is truncated"),
        ("c.bz2", bz2.compress(LONG)[:-200], r"c\.bz2 is truncated"),
        ("c.zip", b"PK\x03\x04 cut short", "archive is damaged"),
        ("c.txt", "ཞི་མི་ཆུ་བོ་ཉི་མ་ཞི་མི་ཟླ་བ་རི་བོ་ཁྱི་ཆུང་།", "no spaces between its words"),
        ("c.jsonl", '{"text": "a b"}\n{"body": "c"}', r"line 2: no field 'text'.*'body'.*--field"),
        ("c.jsonl", '{"text": "a b"}\n{"text": ', "line 2: JSON Lines needs one JSON object"),
        ("c.jsonl", '{"text": {"a": 1}}', "neither text nor a list"),
        ("c.txt", " \n...\n", "the corpus is empty"),
        ("c.txt", "a\nb\na\nb\n", "no word has a context.*--boundary paragraph"),
        ("c.txt", "aB3x SKU:12/a ab3X\n" * 50, "look like ids.*--tokenizer whitespace"),
    ],
    ids=lambda value: value if isinstance(value, str) and value.isascii() else "",
)
def test_bad_input_names_its_cause(name, content, message):
    with pytest.raises(W2VError, match=message):
        read(write(name, content))


def test_an_empty_vocabulary_says_which_min_count_works():
    with pytest.raises(W2VError, match="--min-count 2 would keep 2 words"):
        read(write("c.txt", "a a a b b c"), min_count=5)


def test_max_vocab_is_exact_among_ties():
    assert read(write("c.txt", "d c b a e e"), max_vocab=3).vocabulary.words == ["e", "a", "b"]


def test_over_long_tokens_are_skipped_and_counted():
    corpus = read(write("c.txt", f"a {'QUJD+/' * 50} b {'x' * 3_000_000} c"), tokenizer="words")
    assert (as_lines(corpus), corpus.statistics.skipped) == ([["a", "b", "c"]], 2)


def test_a_vocabulary_file_fixes_the_words_and_their_order():
    words = write("v.txt", "\ufeff</s> 0\r\nc\t9\r\n\r\na 100\r\nunseen 5")
    corpus = read(write("c.txt", "a b c c a a"), vocab=words)
    assert corpus.vocabulary.text == b"c 2\na 3\nunseen 0\n"


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("a 1\nThe, 2\nb 1", "made with another tokenizer: words never gives 'The,'"),
        ("a\nl'homme\nb", "Pass --rules none"),
        ("a,x\nb,y", "has several columns"),
        ("x 1\ny 1", "fewer than two"),
    ],
)
def test_a_bad_vocabulary_file(words, message):
    with pytest.raises(W2VError, match=message):
        read(write("c.txt", "a b"), vocab=write("v.txt", words))


def test_the_summary_shows_what_was_read():
    path = write("c.txt", "\n3 May, Ann: hi\n\n3 May, Ann: so long\n3 May, Bo: bye now then")
    summary = call("build-vocab", path, "--min-count=2", "-o", "v").stderr
    assert "first tokens: 3 may ann hi | 3 may ann so long | 3\n" in summary
    assert "commonest words: 3 may ann\n" in summary


@pytest.mark.parametrize("pieces", ["bad@@ ger", "\u2581bad ger", "bad ##ger"])
def test_pieces_of_words_need_a_tokenizer(pieces):
    path = write("c.txt", f"the old {pieces} sleeps near the river now\n" * 30)
    with pytest.raises(W2VError, match=r"pieces of words.*--tokenizer whitespace"):
        read(path)
    assert pieces in " ".join(read_lines(path, tokenizer="whitespace")[0])


@pytest.mark.skipif(not shutil.which("sed"), reason="the advice is a sed command")
def test_tagged_words_are_named_as_such():
    path = write("c.txt", "The/at otter/nn swims/vbz ./.\n" * 30)
    with pytest.raises(W2VError, match=r"tagged words.*takes tags off") as error:
        read(path)
    advice = shlex.split(str(error.value).split("`")[1])
    untagged = subprocess.check_output([*advice, path])
    assert read_lines(write("c.txt", untagged))[0] == ["the", "otter", "swims"]


def test_a_word_on_each_line_needs_paragraphs():
    path = write("c.txt", "the\notter\nswims\n\n" * 30 + "two words")
    with pytest.raises(W2VError, match=r"almost no word has a context.*--boundary paragraph"):
        read(path)
    assert read_lines(path, boundary="paragraph")[0] == ["the", "otter", "swims"]


@pytest.mark.parametrize("tokenizer", ["words", "whitespace"])
def test_labels_and_colour_codes_are_no_words(tokenizer):
    path = write("c.txt", "__label__a __label__b-c \x1b[1;32mthe\x1b[0m ot\x1b[Kter")
    assert read_lines(path, tokenizer=tokenizer) == [["the", "otter"]]


def test_baskets_that_were_sorted_by_item_are_shuffled():
    random = np.random.default_rng(0)
    baskets = [random.choice(200, 8, replace=False).tolist() for _ in range(200)]

    def as_read(rows, **settings):
        path = write("b.csv", "\n".join(",".join(map(str, row)) for row in rows))
        return [list(map(int, row)) for row in read_lines(path, format="lists", **settings)]

    assert as_read(baskets) == baskets
    ordered = list(map(sorted, baskets))
    assert as_read(ordered) != ordered == list(map(sorted, as_read(ordered)))
    assert as_read(ordered, rules="lists") == ordered
