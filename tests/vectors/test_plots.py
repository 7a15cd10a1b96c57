import itertools
import json
from pathlib import Path
from xml.etree import ElementTree

import matplotlib
import numpy as np
import pytest
from helpers import call, write
from matplotlib import font_manager, image

import w2vcli
from w2vcli.store.folder import open_model
from w2vcli.vectors import plots


def svg_texts(path):
    return [text.text for text in ElementTree.parse(path).iter("{http://www.w3.org/2000/svg}text")]


@pytest.mark.parametrize(("words", "n", "labels"), [("a1 b1 c1", 8, 27), ("a1 b1", 0, 2)])
def test_labels_do_not_overlap_even_in_tight_clusters(model, words, n, labels):
    figure = w2vcli.load(model).plot(*words.split(), n=n)
    boxes = [label.get_window_extent() for label in figure.axes[0].texts]
    assert len(boxes) == labels
    assert not any(a.overlaps(b) for a, b in itertools.combinations(boxes, 2))
    assert all(figure.bbox.contains(*corner) for box in boxes for corner in box.corners())


def test_a_png_shows_each_group_in_its_colour_where_the_json_puts_it(model):
    points = json.loads(call("plot", model, "a1", "b1", "-o", "map.png", "--json").stdout)
    assert {(point["word"][0], point["group"]) for point in points} == {("a", 0), ("b", 1)}
    pixels = np.round(image.imread("map.png")[..., :3] * 255)
    for point, colour in zip(points, [(0x1F, 0x5F, 0xA8), (0xC8, 0x50, 0x1E)], strict=False):
        _, columns = np.nonzero((pixels == colour).all(axis=2))
        assert len(columns) > 100
        assert np.all((columns > pixels.shape[1] / 2) == (point["x"] > 0))


def test_the_default_map_has_groups_and_not_the_commonest_words():
    random = np.random.default_rng(0)
    matrix = random.normal(size=(1200, 30))
    matrix[:100] += 9 * random.normal(size=30)  # function words are alike too
    matrix[500:512] += 9 * random.normal(size=30)
    w2vcli.Vectors(map(str, range(1200)), matrix).save("v.npy")
    points = json.loads(call("plot", "v.npy", "-o", "map.svg", "--json").stdout)
    assert {int(p["word"]) for p in points if p["group"] == 0} == set(range(500, 512))
    assert len(svg_texts("map.svg")) == 96 and min(map(int, svg_texts("map.svg"))) >= 200


def test_words_stay_text_in_a_picture():
    words = [r"$\frac$", "<script>&", "a\x1bb"]
    write("v.txt", "".join(f"{word} {n} 1\n" for n, word in enumerate(words)))
    call("plot", "v.txt", "-o", "map.svg")
    assert svg_texts("map.svg") == [r"$\frac$", "<script>&", r"a\x1bb"]


def test_a_pdf_holds_its_words_as_text_and_is_the_same_each_time(model, monkeypatch):
    monkeypatch.setitem(matplotlib.rcParams, "pdf.compression", 0)
    for name in ("map.pdf", "again.pdf"):
        call("plot", model, "a1", "-n0", "-o", name)
    content = Path("map.pdf").read_bytes()
    assert content.startswith(b"%PDF") and content == Path("again.pdf").read_bytes()
    assert b"/ToUnicode" in content and b"TJ" in content


@pytest.mark.parametrize("name", ["map.png", "map.pdf", "map.svg"])
def test_an_installed_font_is_used_and_a_missing_one_is_reported(name, monkeypatch):
    maths = Path(matplotlib.get_data_path(), "fonts/ttf/STIXGeneral.ttf")
    monkeypatch.setattr(font_manager, "findSystemFonts", lambda: [__file__, str(maths)])
    write("v.txt", "𝒜 1 0\n猫 0 1\nb 1 1\n")
    warning = call("plot", "v.txt", "-o", name).stderr
    assert ("1 of the words, such as '猫'" in warning) == (name != "map.svg")
    assert "STIXGeneral" in w2vcli.load("v.txt").plot().axes[0].texts[0].get_family()


def test_the_loss_curve_goes_through_each_epochs_loss(model):
    epochs = json.loads(call("plot", model, "--loss", "-o", "loss.svg", "--json").stdout)
    (line,) = plots.loss_curve(open_model(model)).axes[0].lines
    assert line.get_xydata().tolist() == [[n + 1, epochs[n]["loss"]] for n in range(8)]
    assert "epoch" in svg_texts("loss.svg")
