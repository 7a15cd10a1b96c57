import csv
import gzip
import io
import json
import logging
import lzma
from pathlib import Path
from unittest import mock

import pytest
from corpus.reference import read, read_lines, read_text, write_parquet, zipped
from helpers import call, write
from hypothesis import given
from hypothesis import strategies as st

from w2vcli.errors import W2VError
from w2vcli.sources import files

TABLE = 'id,label,text\n1,good,"red, ripe fruit"\n2,bad,old pear\n3,good,007 plum\n'
WORDS = "red ripe fruit|old pear|007 plum"


@pytest.mark.parametrize(
    "content",
    [
        TABLE,
        "\ufeff" + TABLE.replace("\n", "\r\n"),
        TABLE.replace("\n", "\r\r\n"),
        TABLE.replace("text", " TEXT "),
        TABLE.replace(",", ";").replace("red;", "red,").replace('"', ""),
        TABLE.replace(",", "\t").replace("red\t", "red,"),
        TABLE.replace(",", "|"),
        TABLE.replace(",", ", "),
        TABLE.replace("\n", ",\n"),
        TABLE.replace("pear", "pear,,"),
        TABLE.replace("\n2", "\n\n  \n,,\n2") + ",,\n",
        TABLE + TABLE.splitlines()[0],
        "sep=,\n" + TABLE,
        "sep=*\n" + TABLE.replace(",", "*").replace("red*", "red,"),
        "Fruit; a report, by me\n\n" + TABLE,
        "Text\n\n" + TABLE,
        "Made by,the shop,today\n\n" + TABLE,
        "Keys,Values,Values\n" + TABLE,
        "Fruit report,,\nExported,2024-01-31,\n,,\n" + TABLE,
        TABLE.replace("red, ripe", 'red, ""ripe""'),
        TABLE.replace("red, ripe", 'red, \\"ripe\\"'),
        TABLE.replace('"red, ripe', '"red" "ripe'),
        TABLE.replace("red, ripe", 'red\\", ripe'),
        TABLE.replace('fruit"', 'fruit"  '),
        TABLE.replace(',"red', ',  "red'),
        TABLE.replace("2,", "2,bad\n2,"),
        'text\n"red, ripe fruit"\nold, pear\n007, plum\n',
        "id\ttext\n1\t7\tred ripe fruit\n2\t8\told pear\n3\t9\t007 plum\n",
        'id\ttext\n1\t"red ripe fruit\n2\told pear"\n3\t"007" plum\n',
    ],
)
def test_a_table_however_it_was_saved(content):
    assert read_text(write("t.csv", content)) == WORDS


@pytest.mark.parametrize("separator", ",;|\t")
@pytest.mark.parametrize("before", [0, 5000])
@pytest.mark.parametrize(
    "texts",
    [
        ['"Great phone', "fine", "poor", 'screen is 7"', "good"],
        ['"Well" said she', 'he said "no', '"So', 'be it"'],
        ["fine", '"never closed', "good"],
    ],
)
def test_stray_quotation_marks_lose_no_row(texts, before, separator):
    texts = ["plain words"] * before + texts
    rows = [f"{n}{separator}{text}" for n, text in enumerate(texts)]
    path = write("t.csv", "\n".join([f"id{separator}text", *rows]))
    assert read_lines(path) == [text.replace('"', "").lower().split() for text in texts]


@pytest.mark.parametrize("row", ["{text}", "{n},{text}", "{text};{n}"])
def test_a_novel_that_was_saved_with_no_quoting(row):
    lines = ['"Well" said she', '"So it', "  is", 'to be"', 'he said "no', "and left"]
    rows = [row.format(n=n, text=text) for n, text in enumerate(["text", *lines])]
    path = write("t.csv", "\n".join(rows).replace("0", "id"))
    assert read_text(path, boundary="file") == "|".join(
        line.strip(' "').replace('"', "").lower() for line in lines
    )


@pytest.mark.parametrize(
    ("damage", "mended", "message"),
    [
        ("9,i, j", '9,"i, j"', "line 5,004: this row has more than the table's 2 cells"),
        ('9,"i, j\n9,k', '9,"i, j"\n9,k', "line 5,004: a quotation mark is not closed"),
        ('9,"i\n9,j\n9,7"', '9,"""i"\n9,j\n9,"7"""', "line 5,004: a quotation mark is not closed"),
    ],
)
def test_a_bad_row_is_named_by_its_line(damage, mended, message):
    table = 'id,text\n1,"a b\nc"\n' + "2,d e\n" * 5000
    with pytest.raises(W2VError, match=message):
        read(write("t.csv", table + damage))
    assert read_lines(write("t.csv", table + mended))[5002][0] == "i"


@pytest.mark.parametrize(
    "content",
    [
        TABLE,
        TABLE.partition("\n")[2],
        "A title,,\n" + TABLE,
        TABLE.replace("text", "What did you think of the fruit?"),
        TABLE.replace("id,label,text", ",0,1"),
        "A title\n" + TABLE.partition("\n")[2],
    ],
)
def test_a_column_by_number_with_or_without_a_header(content):
    assert read_text(write("t.csv", content), field="3") == WORDS


def test_a_cell_whose_lines_look_like_rows_in_a_file_that_quotes():
    path = write("t.csv", 'id,text\n1,"sold\n2,000 units"\n2,"red, ripe"\n')
    assert read_text(path, boundary="file") == "sold 2,000 units|red ripe"


def test_punctuation_is_not_taken_for_the_separator():
    assert read_text(write("t.csv", "1,a; b; c\n2,d; e; f\n"), field=2) == "a b c|d e f"


def test_a_header_is_told_from_a_record_of_words():
    records = "ham\tsee you\nspam\twin now\nham\tgood night\n"
    for content in (records, "kind\tmessage\n" + records):
        assert read_text(write("t.txt", content), field=2) == "see you|win now|good night"


@given(
    texts=st.lists(st.text('ab ,;\t"\n', max_size=12), max_size=12),
    separator=st.sampled_from(",;\t"),
    quoting=st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    read_bytes=st.integers(1, 40),
)
def test_what_the_csv_module_wrote_is_read_back(texts, separator, quoting, read_bytes):
    if separator == "\t":  # with tabs on both of its lines, a cell could be two rows
        texts = [text.replace("\t", "") if "\n" in text else text for text in texts]
    texts = ["x y", f"y {separator} x", *texts]
    writer = csv.writer(file := io.StringIO(), delimiter=separator, quoting=quoting)
    writer.writerows([("id", "text", "z"), *((n, text, "z") for n, text in enumerate(texts))])
    with mock.patch.object(files, "READ_BYTES", read_bytes):
        found = read_lines(write("t.csv", file.getvalue()), tokenizer="whitespace")
    assert found == [line.split() for line in "\n".join(texts).split("\n") if line.split()]


@pytest.mark.posix
def test_tables_compressed_in_folders_and_in_archives():
    parquet = Path(write_parquet("p", "SELECT 'a b' AS Text")).read_bytes()
    write("d [1]/*.csv.gz", gzip.compress(TABLE.encode()))
    write("d [1]/it's.tsv.xz", lzma.compress(b"text\tid\nc d\t1\n"))
    write("d [1]/x=1/p?.parquet", parquet)
    write("d [1]/x=1/_SUCCESS", "")
    write("d [1]/z.zip", zipped({"p.parquet.gz": gzip.compress(parquet), "t.csv": TABLE}))
    assert read_text("d [1]") == f"{WORDS}|c d|a b|a b|{WORDS}"


def test_a_table_with_no_suffix_is_known_by_its_header():
    assert read_text(write("download", TABLE.replace("id", "row id"))) == WORDS
    with pytest.raises(W2VError, match=r"3 'review'.*--format text"):
        read(write("export.txt", TABLE.replace("text", "review")))


def test_format_text_reads_a_table_as_it_is():
    assert read_text(write("t.csv", "a,b\nc,d"), format="text") == "a b|c d"


def test_a_row_that_ends_early_is_reported(caplog):
    caplog.set_level(logging.INFO, "w2vcli")
    assert read_text(write("t.csv", TABLE + "and more\n")) == WORDS
    assert "rows with nothing in the column 'text': 1" in caplog.text
    assert "WARNING" in caplog.text and "t.csv: rows that end early: 1" in caplog.text


@pytest.mark.parametrize(
    ("content", "settings", "message"),
    [
        ("id,review\n1,a b\n", {}, "no column 'text', but these: 1 'id', 2 'review'.*--field"),
        ("1\t105\t4\n1\t100\t1\n", {}, r"2 \(such as '105'\).*--field ITEM --group-by"),
        ("a,b\nc,d,e\nf,g,h,i\nj,k\n", {}, "differ in length.*--format lists"),
        ("type,body\nimage,a b c d e f\ntext,hi\ntext,g h\n", {}, "these: 1 'type', 2 'body'"),
        ("a,b\n1,2\n", {"field": "3"}, "no column '3'"),
        ("Note,NOTE\na,b\n", {"field": "note"}, "several columns called 'note': pass --field 1 or"),
        (TABLE + "4,bad,one, two\n", {}, "line 5: this row has more than the table's 3 cells"),
        (TABLE + '4,bad,"one, two\n5,bad,three\n', {}, "line 5: .*not closed"),
    ],
)
def test_a_bad_table_names_its_cause(content, settings, message):
    with pytest.raises(W2VError, match=message):
        read(write("t.csv", content), **settings)


def test_parquet_columns_of_every_kind():
    path = write_parquet(
        "t.parquet",
        """SELECT * FROM (VALUES
            ('a b', {'id': 1, 'te"xt': 'c d'}, ['New York', NULL, 'C++'], [7, 8], 'e f'::BLOB),
            (NULL, NULL, NULL, NULL, NULL)
        ) t("x""; drop", data, tokens, ids, raw)""",
    )
    expected = {
        'x"; drop': "a b",
        'Data.te"xt': "c d",
        "tokens": "New_York C++",
        "5": "7 8",
        "raw": "e f",
    }
    assert {field: read_text(path, field=field) for field in expected} == expected
    with pytest.raises(W2VError, match=r"no column 'text'.* 2 'data\.id'"):
        read(path)
    with pytest.raises(W2VError, match=r"cannot read cut\.parquet as Parquet"):
        read(write("cut.parquet", Path(path).read_bytes()[:-20]))


@pytest.mark.parametrize(
    "content",
    [
        'Oat Milk,007\nrye  bread ,"jam, plum",C++\n',
        "Oat Milk;007;\n;;\nrye bread;jam, plum;C++\n",
        "Oat\u00a0Milk\t007\r\nrye bread\tjam, plum\tC++",
        "Oat_Milk 007\nrye_bread jam,_plum C++\n" + "\n".join(["x"] * 30),
        "['Oat Milk', '007']\n['rye bread', 'jam, plum', 'C++']\n",
        '["Oat Milk", "007"]\n["rye bread", "jam, plum", "C++"]\n',
    ],
)
def test_lists_keep_each_cell_whole(content):
    corpus = read(write("b.csv", content), format="lists")
    assert read_lines("b.csv", format="lists")[:2] == [
        ["Oat_Milk", "007"],
        ["rye_bread", "jam,_plum", "C++"],
    ]
    assert corpus.tokenization.tokenizer == "whitespace"


def test_lists_in_parquet():
    assert read_text(write_parquet("a", "SELECT 1, ['A b', 'c']"), format="lists") == "A_b c"
    assert read_text(write_parquet("c", "SELECT 7.0::DOUBLE, 0.5"), format="lists") == "7 0.5"
    assert read_text(write_parquet("b", "SELECT 'A b', NULL, 7"), format="lists") == "A_b 7"


@pytest.mark.parametrize(
    ("cells", "settings"),
    [
        ([["Oat Milk", "it's", 7], [], ["a\\b", "C++"]], {}),
        (['["Oat Milk", "it\\u0027s", 7]', "", "['a\\\\b'\n 'C++']"], {}),
        (["Oat Milk, it's,7", "", "a\\b,C++"], {"format": "lists"}),
    ],
)
def test_a_column_of_lists(cells, settings):
    csv.writer(file := io.StringIO()).writerows([("id", "basket"), *enumerate(cells)])
    path = write("t.csv", file.getvalue())
    assert read_text(path, field="basket", **settings) == "Oat_Milk it's 7|a\\b C++"


@pytest.mark.parametrize(
    "cells",
    [
        ["[85123A, Oat Milk]", "[NULL]", "[7, jam]"],
        ['{85123A,"Oat Milk"}', "{}", "{7,NULL,jam}"],
        ["('85123A', 'Oat Milk')", "()", "(7, 'jam')"],
        ["['85123A', 'Oat Milk']", "[nan]", "[7.0, None, 'jam']"],
        ["[np.str_('85123A'), 'Oat Milk']", "nan", "[np.int64(7), 'jam']"],
        ["85123A,Oat Milk", "\\N", "7,NULL,jam"],
    ],
)
def test_a_list_in_a_cell_is_the_same_in_every_format(cells):
    csv.writer(file := io.StringIO()).writerows([("id", "basket"), *enumerate(cells)])
    write("t.csv", file.getvalue())
    write("t.jsonl", "".join(json.dumps({"basket": cell}) + "\n" for cell in cells))
    write_parquet("t.parquet", "SELECT unnest(?) AS basket", cells)
    settings = {} if cells[0][0] in "[({" else {"format": "lists"}
    for path in ("t.csv", "t.jsonl", "t.parquet"):
        assert read_text(path, field="basket", **settings) == "85123A Oat_Milk|7 jam"


@pytest.mark.parametrize(
    ("value", "expected"),
    [
        ("[encode('café'), 'tea'::BLOB]", "café tea"),
        ("[1.0, 'nan'::DOUBLE, 2.5]::DOUBLE[]", "1 2.5"),
        ("[120, 0.5]::DECIMAL(20, 10)[]", "120 0.5"),
        ("'\"a\\nb c\"'::JSON", "a|b c"),
        ("'[\"A b\", 7]'::JSON", "A_b 7"),
    ],
)
def test_parquet_values_read_as_they_would_in_csv(value, expected):
    assert read_text(write_parquet("t.parquet", f"SELECT {value} AS text")) == expected


def test_json_objects_in_parquet_are_no_text():
    with pytest.raises(W2VError, match="holds JSON objects"):
        read(write_parquet("t.parquet", """SELECT '{"a": "b c"}'::JSON AS text"""))


def test_a_partition_is_a_column():
    for folder, items in {"user=a%20b": "['x', 'y']", "user=c": "['z', 'x']"}.items():
        Path("log", folder).mkdir(parents=True)
        write_parquet(f"log/{folder}/0.parquet", f"SELECT unnest({items}) AS item")
    assert read_text("log", field="item", group_by="user") == "x y|z x"


def test_no_record_is_taken_for_a_title_or_header():
    short_first = write("t.csv", "red fruit\nold pear,bad\nnew plum,good\n")
    assert read_text(short_first, field=1) == "red fruit|old pear|new plum"
    one_column = write("t.csv", "I sent you a long one\ntext\nand then one more\n")
    with pytest.raises(W2VError, match=r"no column 'text'.*--field NUMBER"):
        read(one_column)
    assert read_text(one_column, field=1) == "i sent you a long one|text|and then one more"


def test_a_guessed_header_is_told_even_when_quiet_and_can_be_settled():
    path = write("t.csv", "red fruit,ripe\nold pear,bad\nnew plum,good\n")
    command = "build-vocab", path, "--field=1", "--min-count=1", "-o", "v", "-q"
    assert "line 1 is taken for the header" in call(*command).stderr
    assert call(*command, "--no-header").stderr == call(*command, "--header").stderr == ""
    assert read_text(path, field=1, header=False) == "red fruit|old pear|new plum"
    assert read_text(path, format="lists", header=True) == "old_pear bad|new_plum good"


@pytest.mark.parametrize("row", ["{}\tO\n", "{}\n"])
def test_a_word_in_each_row_needs_paragraphs(row):
    sentences = [["the", "otter", "swims"], ["the", "heron", "waits"]] * 20
    text = "\n".join("".join(map(row.format, words)) for words in sentences)
    path = write("t.tsv", text.replace("heron", "heron/egret", 1))
    with pytest.raises(W2VError, match=r"almost no word has a context.*--boundary paragraph"):
        read(path, field=1)
    assert read_lines(path, field=1, boundary="paragraph")[2:] == sentences[2:]
