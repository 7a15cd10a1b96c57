import gzip
import struct
import zipfile
from pathlib import Path

import numpy as np
import pytest
from helpers import FIXTURES, call, listing, random_vectors, write
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

import w2vcli
from w2vcli.errors import W2VError
from w2vcli.store.formats import word2vec

NAMES = {"text": "v.txt", "binary": "v.bin.gz", "glove": "g.txt", "npy": "v.npy"}
NAMES |= {"projector": "v.tsv", "model": "m", "csv": "v.csv"}


def write_as(file_format, words, matrix):
    w2vcli.Vectors(words, matrix).save(NAMES[file_format], file_format)
    return NAMES[file_format]


@pytest.mark.parametrize("file_format", NAMES)
@given(
    words=st.lists(
        st.text("a1.e é\u00a0\t\r\"#,;='\ufeff\x01\x85", min_size=1, max_size=4),
        min_size=3,
        max_size=3,
        unique=True,
    )
    | st.just(["7", "né\u00a0e", "</s>"]),
    matrix=arrays(
        np.float32,
        st.tuples(st.just(3), st.integers(1, 4)),
        elements=st.floats(-(2.0**100), 2.0**100, width=32),
    ),
)
def test_what_we_write_reads_back_the_same(file_format, words, matrix):
    try:
        path = write_as(file_format, words, matrix)
    except W2VError as error:
        assert any(f"cannot hold the word {word!r}" in str(error) for word in words)
        assert words[0] != "7"
    else:
        vectors = w2vcli.load(path)
        assert (vectors.words, vectors.matrix.tobytes()) == (words, matrix.tobytes())


@pytest.mark.parametrize("file_format", ["text", "binary", "glove"])
def test_gensim_loads_our_files_and_agrees_on_neighbours(model, file_format, gensim):
    call("export", model, "-o", "v", "--format", file_format)
    dialect = {"binary": file_format == "binary", "no_header": file_format == "glove"}
    words, matrix, expected = gensim(
        """
        v = KeyedVectors.load_word2vec_format("v", **dialect)
        v.index_to_key, v.vectors, v.most_similar(["a1", "b2"], ["c3"])
        """,
        dialect=dialect,
    )
    ours = w2vcli.load(model)
    assert words == ours.words
    assert np.array_equal(matrix, ours.matrix)
    found = ours.similar("a1", "b2", minus="c3")
    assert [word for word, _ in found] == [word for word, _ in expected]
    np.testing.assert_allclose([s for _, s in found], [s for _, s in expected], atol=1e-5)


@pytest.mark.parametrize("binary", [False, True])
def test_we_load_gensims_files_across_buffers(binary, monkeypatch, gensim):
    monkeypatch.setattr(word2vec, "MAX_ROW_BYTES", 500)
    monkeypatch.setattr(word2vec, "_BLOCK_BYTES", 77)
    words = [f"ф{n}" for n in range(300)]
    matrix = np.random.default_rng(0).standard_normal((300, 9), np.float32)
    save = f"keyed_vectors(words, matrix).save_word2vec_format('v', binary={binary})"
    gensim(save, words=words, matrix=matrix)
    ours = w2vcli.load("v")
    assert ours.words == words
    assert np.array_equal(ours.matrix, matrix)


@pytest.mark.parametrize(
    "content",
    [
        b"2 2\na 1 2.5 \nb -3e-1 4 \n",
        b"\xef\xbb\xbf2 2\r\na 1 2.5\r\nb -0.3 4\r\n\r\n",
        b"2 2\ra 1 2.5\rb -0.3 4\r",
        b"a\t1.\t+2.5\nb  -.3  4",
        b"a 1 2.5\nb -0.3 4\na 9 9\n",
        gzip.compress(b"a 1 2.5\nb -0.3 4\n"),
        b"2 2\na " + struct.pack("<2f", 1, 2.5) + b"\nb " + struct.pack("<2f", -0.3, 4) + b"\n",
    ],
    ids=range(7),
)
def test_dialects(content):
    vectors = w2vcli.load(write("v", content))
    assert vectors.words == ["a", "b"]
    assert np.array_equal(vectors.matrix, np.float32([[1, 2.5], [-0.3, 4]]))


def test_a_glove_word_may_hold_spaces_and_queries_match_exactly():
    vectors = w2vcli.load(write("v", "at x@y 1 2\nat 3 4\n. . . 5 6\nroute 66 7 8\nAt 0.1 0.2\n"))
    assert vectors.words == ["at x@y", "at", ". . .", "route 66", "At"]
    assert [vectors.row(word) for word in ("at", "At", ". . .")] == [1, 4, 2]
    assert "AT" not in vectors and "route" not in vectors


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"3 2\na 1 2\nb 3 4\n", "promises 3 rows, but there are 2"),
        (b"1 2\na 1 2\nb 3 4\n", "promises 1 rows, but there are 2"),
        (b"2 2\na 1 2\nb 3\n", "line 3: expected a word and 2 numbers, not 1"),
        (b"2 2\na 1\nb 3 4\n", "line 2: expected a word and 2 numbers, not 1"),
        (b"2 2\na 1 2\nb 3.5 4 5\n", "line 3: expected a word and 2 numbers, not 3"),
        (b"a 0.1\nb 0.3 0.4\n", "line 2: expected a word and 1 numbers, not 2"),
        (b"2 2\na 1 2\nb 3,5 4\n", "line 3: .* found '3,5'"),
        (b"2 2\na 1 2\nb nan 4\n", "row 2: 'b' has a value that is not finite"),
        (b"a 1 1e60\n", "row 1: 'a' has a value that is not finite"),
        (b"2 2\ncaf\xe9 1 2\nth\xe9 3 4\n", "caf.*: convert them to UTF-8"),
        (b"2 2\na " + struct.pack("<2f", 1, 2) + b"b \0\0", "row 2: the file is truncated"),
        (b"99999999999 300\n", "promises 99,999,999,999 rows, but there are 0"),
        (b"1 99999999999\na \0", "dimensions is not from 1 to 100,000"),
        (b"just some text\n", "not a vector file"),
        (b"\x80\x04\x95\0\0pickle", "a pickle.*save_word2vec_format"),
        (b"\xba\x16\x4f\x2f\x0c\0\0\0", "a fastText model: use the .vec"),
        ("a 1 2".encode("utf-16"), "save it as UTF-8"),
        (b"\x7fELF\0\0", "is a program"),
        (b"", "holds no vectors"),
    ],
)
def test_a_bad_file_is_an_error_with_its_place(content, message):
    with pytest.raises(W2VError, match=message):
        w2vcli.load(write("v", content))


def test_a_word_that_a_format_cannot_hold_writes_nothing():
    with pytest.raises(W2VError, match="the text format cannot hold the word 'new york'"):
        write_as("text", ["a", "new york"], np.ones((2, 2), np.float32))
    assert listing() == []


def test_export_options():
    model = FIXTURES / "format-2/model"
    call("export", model, "-o", "v.npy", "--vectors=output", "--normalize", "--limit=7")
    outputs = np.load(model / "output.npy")[:7]
    expected = outputs / np.linalg.norm(outputs, axis=1, keepdims=True)
    np.testing.assert_allclose(np.load("v.npy"), expected, atol=1e-6)
    assert Path("v.words.txt").read_text().split() == w2vcli.load(model).words[:7]


@pytest.mark.parametrize("name", ["v.npy.gz", "v.tsv.xz", "v.csv.bz2", "V.TXT.GZ"])
def test_every_format_can_be_compressed(name):
    vectors = w2vcli.load(write("small", "a 1 2.5\nb -0.3 4\n"))
    vectors.save(name)
    written = set(Path().iterdir()) - {Path("small")}
    assert all(path.read_bytes()[:2] in (b"\x1f\x8b", b"\xfd7", b"BZ") for path in written)
    again = w2vcli.load(name)
    assert (again.words, again.matrix.tolist()) == (vectors.words, vectors.matrix.tolist())


def test_a_matrix_that_was_compressed_later_keeps_its_word_list():
    write_as("npy", ["a", "b"], np.eye(2, dtype=np.float32))
    write("v.npy.gz", gzip.compress(Path("v.npy").read_bytes()))
    assert w2vcli.load("v.npy.gz")["b"].tolist() == [0, 1]


@pytest.mark.parametrize("name", ["v.json", "v.parquet", "v.JSONL.gz", "v.xlsx", "v.vec.zip"])
def test_a_name_never_promises_another_format(model, name):
    with pytest.raises(W2VError, match="does not write"):
        w2vcli.load(model).save(name)
    assert listing() == []


def test_spaces_around_a_listed_word_are_no_part_of_it():
    np.save("v.npy", np.eye(2))
    write("v.words.txt", "sea otter \r\n b\n \t\n")
    assert w2vcli.load("v.npy").words == ["sea otter", "b"]


def test_projector_labels_with_several_columns_have_a_header():
    write("v.labels.tsv", "word\tcount\na\t9\nb\t8\n\n")
    assert w2vcli.load(write("v.tsv", "1\t2\n3\t4\n")).words == ["a", "b"]


@pytest.mark.parametrize(
    ("numbers", "labels"),
    [
        ("1\t2,5\t\n\u22120,25\t4\t\n", "a\t\nb\t\n"),
        ('"1"\t"2.5"\n"-0.25"\t"4"\n', '"a"\n"b"\n'),
        ("# x y\n1.0e+00 2.5e+00\n\n-.25 4\n", "a\nb"),
    ],
)
def test_projector_files_as_spreadsheets_r_and_numpy_save_them(numbers, labels):
    write("v.labels.tsv", labels)
    vectors = w2vcli.load(write("v.tsv", numbers))
    assert (vectors.words, vectors.matrix.tolist()) == (["a", "b"], [[1, 2.5], [-0.25, 4]])


@pytest.mark.parametrize(
    ("row", "message"), [("3", "expected 2 numbers, not 1"), ("#N/A\t4", ".* found '#N/A'")]
)
def test_a_bad_projector_row_is_an_error_with_its_line(row, message):
    write("v.labels.tsv", "a\nb\n")
    with pytest.raises(W2VError, match=f"line 3: {message}"):
        w2vcli.load(write("v.tsv", f"1\t2\n\n{row}\n"))


def test_words_that_would_lose_their_quotation_marks_are_not_written():
    matrix = np.eye(2, dtype=np.float32)
    assert w2vcli.load(write_as("npy", ['"a"', "b"], matrix)).words == ['"a"', "b"]
    with pytest.raises(W2VError, match="cannot hold"):
        write_as("npy", ['"a"', '"b"'], matrix)


@pytest.mark.parametrize("name", ["v.txt", "v.npy"])
def test_the_first_row_of_a_repeated_word_is_kept(name):
    np.save("v.npy", np.arange(5.0)[:, None])
    write("v.words.txt", "a\na\nb\na\nc\n")
    write("v.txt", "a 0.0\na 1.0\nb 2.0\na 3.0\nc 4.0\n")
    vectors = w2vcli.load(name)
    assert (vectors.words, vectors.matrix.tolist()) == (["a", "b", "c"], [[0], [2], [4]])


@pytest.mark.parametrize("header", ["", "3 2\n"])
def test_words_with_spaces_read_the_same_with_or_without_a_header(header):
    vectors = w2vcli.load(write("v", f"{header}pier 9 0.1 0.2\nsea otter 0.3 0.4\nb 0.5 0.6\n"))
    assert vectors.words == ["pier 9", "sea otter", "b"]


def test_a_word_that_was_cut_inside_a_letter_is_kept_and_counted(caplog):
    row = b" " + struct.pack("<2f", 1, 2) + b"\n"
    vectors = w2vcli.load(write("v", b"2 2\n" + ("ж" * 50).encode()[:99] + row + b"b" + row))
    assert vectors.words == ["ж" * 49 + "\ufffd", "b"]
    assert caplog.messages[-1].endswith(": 1")


def test_a_zip_is_read_if_it_holds_one_file():
    with zipfile.ZipFile("v.zip", "w") as archive:
        archive.writestr("folder/", "")
        archive.writestr("folder/v.vec", "1 2\na 1 2\n")
        archive.writestr("__MACOSX/folder/._v.vec", "\0")
    assert w2vcli.load("v.zip").words == ["a"]
    with zipfile.ZipFile("v.zip", "a") as archive:
        archive.writestr("other.vec", "")
    with pytest.raises(W2VError, match=r"holds folder/v\.vec, other\.vec: unpack"):
        w2vcli.load("v.zip")


@pytest.mark.parametrize(
    "content",
    [
        b"3 2\na 1 2\n  9 9\nb 3 4\n",
        b"3 2\n 9.5 9\na 1 2\nb 3 4\n",
        b"3 2\na %s %sb %s" % tuple(struct.pack("<2f", n, n + 1) for n in (1, 9, 3)),
    ],
    ids=range(3),
)
def test_a_row_with_no_word_is_skipped_and_counted(content, caplog):
    vectors = w2vcli.load(write("v", content))
    assert (vectors.words, vectors.matrix.tolist()) == (["a", "b"], [[1, 2], [3, 4]])
    assert caplog.messages[-1].endswith("empty or repeated words: 1")


def test_the_layouts_of_nlpl_and_tensorflow():
    random_vectors(["a", "b"]).save("model.bin")
    with zipfile.ZipFile("40.zip", "w") as archive:
        archive.write("model.bin")
        for name in ("README", "meta.json", "model.txt"):
            archive.writestr(name, "")
    write("meta.tsv", "a\nb\n")
    assert w2vcli.load("40.zip").words == w2vcli.load(write("vecs.tsv", "1\t2\n3\t4\n")).words


def test_json_gets_advice_that_works():
    with pytest.raises(W2VError, match="is JSON: load it in Python") as caught:
        w2vcli.load(write("v.json", '{"a": [1.5, 2], "b": [3, 4]}'))
    names = {"w2vcli": w2vcli, "words": ["a", "b"], "matrix": [[1.5, 2], [3, 4]]}
    eval(str(caught.value).partition(" with ")[2], names)
    assert w2vcli.load("vectors.bin")["a"].tolist() == [1.5, 2]
