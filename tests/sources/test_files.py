"""Archives, damage, and files that are no corpus."""

import bz2
import gzip
import lzma
import pickle

import pytest
from corpus.reference import read, read_text, tarred, zipped
from helpers import write

from w2vcli.errors import W2VError
from w2vcli.sources import files

TAR = tarred({"a.txt": b"a b", "b.txt": b"c d"})


@pytest.mark.parametrize("name", ["c", "c.bz2"])
@pytest.mark.parametrize("compress", [gzip.compress, bz2.compress, lzma.compress])
def test_every_stream_of_a_file_is_read_or_it_is_an_error(compress, name):
    first, second = compress(b"a b\n"), compress(b"c d\n")
    assert read_text(write(name, first + second)) == "a b|c d"
    assert read_text(write(name, first + bytes(8) + second + bytes(4))) == "a b|c d"
    for damaged in (b"X" + second[1:], second[:12] + b"\xff\xff" + second[14:], second[:-6]):
        with pytest.raises(W2VError, match=r"damaged|truncated"):
            read(write(name, first + damaged + first))


@pytest.mark.parametrize("threads", [1, 3])
def test_no_cut_or_wrong_bit_loses_a_part_of_a_bzip2_file(threads):
    first, empty = bz2.compress(b"a b\n"), bz2.compress(b"")
    whole = first + empty + bz2.compress(b"c d\n")
    cuts = [whole[:n] for n in range(10, len(whole)) if n not in (len(first), len(first + empty))]
    flips = [whole[:n] + bytes([whole[n] ^ 64]) + whole[n + 1 :] for n in range(10, len(whole))]
    for content in [whole, *cuts, *flips]:
        try:
            assert read_text(write("c.bz2", content), threads=threads) == "a b|c d"
        except W2VError as error:
            assert content != whole and ("damaged" in str(error) or "truncated" in str(error))


@pytest.mark.parametrize("threads", [1, 3])
def test_files_that_are_unpacked_ahead_keep_their_order(threads, monkeypatch):
    monkeypatch.setattr(files, "UNPACKED_CHUNKS", 1)
    monkeypatch.setattr(files, "LARGE_CHUNK_BYTES", 2**15)
    texts = [f"a{n} " * 20_000 * (n % 3) + "b c" for n in range(8)]
    paths = [
        write(f"{n}.bz2", bz2.compress(text.encode())) if n % 4 else write(f"{n}.txt", text)
        for n, text in enumerate(texts)
    ]
    assert read_text(paths, threads=threads) == "|".join(texts)
    with pytest.raises(W2VError, match=r"^6\.bz2 is truncated"):
        read([*paths[:6], write("6.bz2", paths[6].read_bytes()[:-9]), paths[7]], threads=threads)


def test_archives_inside_archives():
    inner = {"1.gz": gzip.compress(b"e f"), "2.jsonl": b'{"text": "g h"}', ".hidden": b"x"}
    path = write("c.tgz", gzip.compress(TAR + tarred({"z.zip": zipped(inner)})))
    assert read_text(path) == "a b|c d|e f|g h"


def packed(times):
    return zipped({"z": packed(times - 1)}) if times else b"a b"


CONLL = "# text = A b\n1\tA\ta\tDET\t_\t_\t2\tdet\t_\t_\n2\tb\tb\tNOUN\t_\t_\t0\troot\t_\t_\n"
MARKUP = {
    "<mediawiki>\n <page>\n  <title>A b</title>": "MediaWiki dump.*WikiExtractor",
    '<?xml version="1.0"?>\n<a>b c</a>': "XML",
    "<reviews>\n  <review>b c</review>\n</reviews>": "XML",
    CONLL: "CoNLL-U",
    "1\r\n00:00:00,880 --> 00:00:02,600\r\na b\r\n": "subtitle",
    "WEBVTT\n\n00:01.000 --> 00:02.000\na b\n": "subtitle",
    ">seq0 a gene\n" + "ACGT" * 15 + "\n": "FASTA.*k-mers",
    "{\\rtf1\\ansi a b}": "RTF",
}


@pytest.mark.parametrize("content", MARKUP, ids=MARKUP.values())
def test_markup_is_named_and_can_be_read_as_it_is(content):
    path = write("c.txt.gz", gzip.compress(content.encode()))
    with pytest.raises(W2VError, match=f"{MARKUP[content]}.*--format text"):
        read(path)
    assert read_text(path, format="text", tokenizer="words")


@pytest.mark.parametrize(
    "content",
    [
        "<s> a b </s>\n<s> c </s>\n",
        "<unk>\n<unk> a <unk>\n",
        "> a quote\n" + "-" * 30 + "\n",
        "[1]\n[Illustration]\nso it began\n",
        "Text,\nso it began\n",
        "image,text,sound\nso it began\nand ended\n",
        "the\ttext\tis\tgood\nand\tso\ton\n",
    ],
)
def test_text_that_only_looks_like_markup_or_a_table(content):
    assert read_text(write("c.txt", content)) == read_text("c.txt", format="text")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"7z\xbc\xaf\x27\x1c\0\4", "7z archive: unpack it"),
        (b"%PDF-1.7\n\xe2\xe3", "PDF document.*pdftotext"),
        (
            zipped({"[Content_Types].xml": "", "xl/workbook.xml": ""}),
            "cannot read c as an Excel workbook",
        ),
        (zipped({"a.txt": "a b", "b.png": b"\x89PNG\r\n"}), r"c/b\.png is an image"),
        (pickle.dumps(["a b"]), "pickle"),
        (b"version https://git-lfs.github.com/spec/v1\n", "git lfs pull"),
        (TAR[:1024] + b"x" + TAR[1025:], "damaged"),
        (TAR[:1100], "damaged"),
        (TAR[:1537], "damaged"),
        (packed(6), "packed over 4 times"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_where_no_encoding_would_help_none_is_advised(content, message):
    with pytest.raises(W2VError, match=message) as error:
        read(write("c", content))
    assert "--encoding" not in str(error.value)


@pytest.mark.parametrize("stray", [b"\x92", b"\0"])
def test_a_stray_byte(stray):
    path = write("c.txt", "été à noël ".encode() + stray + b" fin")
    with pytest.raises(W2VError, match=r"line 1: .*--encoding-errors replace"):
        read(path)
    assert read_text(path, encoding_errors="replace") == "été à noël fin"


@pytest.mark.parametrize(("text", "encoding"), [("мой дядя ", "cp1251"), ("河 水 ", "gb18030")])
def test_a_file_in_another_encoding_is_not_replaced_away(text, encoding):
    path = write("c.txt", ("a b " + text * 20).encode(encoding))
    for errors in ("strict", "replace"):
        with pytest.raises(W2VError, match=encoding):
            read(path, encoding_errors=errors)
    assert read_text(path, encoding=encoding).endswith(text.strip())


def test_replaced_characters_are_counted(caplog):
    assert read_text(write("c.txt", b"a\x92 b\x92"), encoding_errors="replace") == "a b"
    assert "c.txt: replaced 2 bad characters" in caplog.text


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("g.edgelist", "0 1 0.5\n1 2 1.0\n", "list of edges.*random walks"),
        ("mail", "From a@b.c Tue Apr  1 10:00:00 2025\nTo: d\n\nhi\n", "e-mail.*bodies"),
        ("r.json", '{\n "id": 1,\n "posts": [\n  {"text": "a"}\n ]\n}', r"in 'posts'.*jq"),
    ],
)
def test_other_programs_files_are_named(name, content, message):
    with pytest.raises(W2VError, match=message):
        read(write(name, content))
