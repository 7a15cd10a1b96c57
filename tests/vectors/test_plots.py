import itertools
from pathlib import Path
from xml.etree import ElementTree

import pytest
from helpers import run, write

import w2vcli
from w2vcli.vectors import plots


@pytest.mark.parametrize(("words", "labels"), [(["a1", "b1", "c1"], 27), ([], 100)])
def test_labels_do_not_overlap_even_in_tight_clusters(model, words, labels):
    figure = plots.word_map(w2vcli.load(model), words, 8)
    boxes = [label.get_window_extent() for label in figure.axes[0].texts]
    assert len(boxes) == labels
    assert not any(a.overlaps(b) for a, b in itertools.combinations(boxes, 2))
    assert all(figure.bbox.contains(*corner) for box in boxes for corner in box.corners())


def test_words_stay_text_in_a_picture():
    words = [r"$\frac$", "<script>&", "a\x1bb"]
    vectors = w2vcli.load(write("v.txt", "".join(f"{w} {n} 1\n" for n, w in enumerate(words))))
    plots.save(plots.word_map(vectors, [], 0), Path("map.svg"))
    texts = ElementTree.parse("map.svg").iter("{http://www.w3.org/2000/svg}text")
    assert [text.text for text in texts] == [r"$\frac$", "<script>&", r"a\x1bb"]


def test_the_loss_curve(model):
    run("plot", model, "--loss", "-o", "loss.png")
    assert Path("loss.png").read_bytes().startswith(b"\x89PNG")
