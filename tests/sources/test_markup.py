import gzip

import numpy as np
import pytest
from corpus.reference import read, read_text
from helpers import call, write

import w2vcli
from w2vcli.errors import W2VError
from w2vcli.sources import files, markup

TEI = """<?xml version="1.0" encoding="{}"?>
<!DOCTYPE TEI SYSTEM "tei.dtd">
<t:TEI xmlns:t="urn:tei"><teiHeader><title>Printed in Leeds</title></teiHeader>
<text><t:body><p><hi>T</hi>he otter
swims &amp; di<lb break="no"/>ves.<!-- check --></p>
<p>A caf&eacute;<lb/>is <![CDATA[near]]> Noël</p>
</t:body></text></t:TEI>"""
BODY = "the otter swims dives|a café is near noël"


@pytest.mark.parametrize("encoding", ["utf-8", "iso-8859-1", "utf-16"])
def test_the_text_of_an_element(encoding):
    path = write("c.xml.gz", gzip.compress(TEI.format(encoding).encode(encoding)))
    assert read_text(path, field="body") == BODY
    assert read_text(path, field="body", encoding=encoding) == BODY


def test_xml_needs_a_choice_of_text():
    path = write("c.txt", TEI.format("utf-8"))
    for settings in ({}, {"field": "bdy"}):
        with pytest.raises(W2VError, match=r"--field, from .*body.*--format xml"):
            read(path, **settings)
    assert read_text(path, format="xml") == f"printed in leeds|{BODY}"


@pytest.mark.parametrize("read_bytes", [3, 1000])
def test_a_page_is_read_without_its_scripts(read_bytes, monkeypatch):
    monkeypatch.setattr(files, "READ_BYTES", read_bytes)
    page = """<!doctype html><style>p {top: 0}</style><script>if (a<b) go("</p>")</script>
    <nav>home</nav><main><p>The <b>o</b>tter<br>swims<p>caf&eacute; near</div></main>"""
    assert read_text(write("page", page)) == "home|the otter swims|café near"
    assert read_text("page", field="main") == "the otter swims|café near"
    assert read_text(write("a.html", "<div><p>a b<p>c d</div>no"), field="p") == "a b|c d"
    assert read_text(write("a.xml", "<script><line>a b</line></script>"), field="line") == "a b"


def test_each_element_is_a_text(model):
    path = write("c.xml", "<all><post><p>a1</p><p>a2</p></post><post/><post>b1</post></all>")
    call("embed", model, path, "--field=post", "-o", "d.npy")
    assert np.array_equal(np.load("d.npy"), w2vcli.load(model).embed(["a1 a2", "", "b1"]))


def test_no_other_file_is_read_and_no_entity_grows_without_bound(caplog):
    other = write("other.txt", "private words").absolute().as_uri()
    outside = f'<!DOCTYPE a [<!ENTITY e SYSTEM "{other}">]><a>one &e; two</a>'
    assert read_text(write("c.xml", outside), field="a") == "one two"
    assert "left out the outside entity" in caplog.text
    entities = "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(9))
    path = write("c.xml", f'<!DOCTYPE a [<!ENTITY e0 "{"ha " * 99}">{entities}]><a>&e9;</a>')
    with pytest.raises(W2VError, match="amplification"):
        read(path, field="a")


def test_a_large_file_gives_its_entities_no_more_room(monkeypatch):
    monkeypatch.setattr(markup, "_MOST_AT_ONCE", 2**17)
    start = f'<!DOCTYPE a [<!ENTITY e "{"ha " * 999}">]><a>{"one two " * 30_000}'
    assert read(write("c.xml", start + "&e;</a>"), field="a").statistics.tokens == 60_999
    with pytest.raises(W2VError, match="entities expand too far"):
        read(write("c.xml", start + "&e;" * 99 + "</a>"), field="a")


def test_a_truncated_archive_of_xml():
    packed = gzip.compress(b"<a>" + b"one two " * 100_000 + b"</a>")
    with pytest.raises(W2VError, match=r"c\.xml\.gz is truncated"):
        read(write("c.xml.gz", packed[:-100]), field="a")


def test_broken_xml_can_be_read_as_text():
    path = write("c.xml", "<doc>\n<p>salt & pepper</p>\n</doc>")
    with pytest.raises(W2VError, match=r"not well-formed XML.*line 2.*--format text"):
        read(path, field="p")
    assert "salt pepper" in read_text(path, format="text")
