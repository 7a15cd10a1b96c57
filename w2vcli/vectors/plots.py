"""Pictures: a map of words, and the training curve. This needs the extra `plot`."""

import contextlib
import logging
import warnings
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from w2vcli.errors import SettingsError, W2VError, missing_extra, printable
from w2vcli.store.arrays import checked_norms, unit_rows
from w2vcli.store.folder import Model
from w2vcli.system.writing import writing
from w2vcli.vectors.clusters import cluster
from w2vcli.vectors.lookup import Lookup
from w2vcli.vectors.search import nearest_words

try:
    import matplotlib
    from matplotlib import font_manager
    from matplotlib.backends.backend_agg import FigureCanvasAgg
    from matplotlib.figure import Figure
    from matplotlib.ft2font import FT2Font
    from matplotlib.ticker import MaxNLocator
except ImportError:
    raise missing_extra("plot") from None

MAX_WORDS = 300
# The map of no word in particular has this many groups of this many words.
_GROUPS, _GROUP_SIZE = 8, 12
_FUNCTION_WORDS = 200  # in any language, about this many of the commonest words carry no topic
_CANDIDATES = 3000
_COLOURS = ["#1f5fa8", "#c8501e", "#23803c", "#8a3fa8", "#a8236b", "#0f7f86", "#7a5c1e", "#555555"]
_LONGEST_LABEL = 40
# The maker tells the corpus reader that a picture is ours. With no date, two runs give one file.
_MAKER = "w2vcli, with matplotlib"
_METADATA: dict[str, dict[str, Any]] = {
    "png": {"Software": _MAKER},
    "svg": {"Creator": _MAKER, "Date": None},
    "pdf": {"Creator": _MAKER, "CreationDate": None},
}

log = logging.getLogger(__name__)


class Point(NamedTuple):
    word: str
    x: float
    y: float
    group: int
    is_given: bool


def word_map(model: Model, words: Sequence[str], n: int) -> list[Point]:
    """The words, each in a group with its n neighbours; with none, some typical words."""
    row_of = Lookup(model).row
    given = list(dict.fromkeys(map(row_of, words)))
    if n < 0 or len(given) * (n + 1) > MAX_WORDS:
        raise SettingsError(f"a map holds up to {MAX_WORDS} words: name fewer, or lower -n")
    checked_norms(model.matrix, model.vocabulary.word)
    found = nearest_words(model, np.array(given), n) if given and n else []
    groups = {row: group for group, row in enumerate(given)}
    for group, members in enumerate(found if given else _typical_groups(model)):
        for row in map(row_of, members):
            groups.setdefault(row, group)
    places = _principal_plane(unit_rows(model.matrix[list(groups)])).tolist()
    return [
        Point(model.vocabulary.word(row), x, y, group, row in given)
        for (row, group), (x, y) in zip(groups.items(), places, strict=True)
    ]


def _typical_groups(model: Model) -> list[list[str]]:
    """The tightest clusters among the common words that are unlike the function words."""
    rows = np.argsort(model.vocabulary.ranks)
    if len(rows) <= _GROUPS * _GROUP_SIZE:
        return [model.vocabulary.words_at(rows)]
    skipped = 0 if model.holds_items else min(_FUNCTION_WORDS, len(rows) // 5)
    grammar = unit_rows(unit_rows(model.matrix[rows[:skipped]]).sum(axis=0, keepdims=True))[0]
    rows = rows[skipped : skipped + _CANDIDATES]
    labels = cluster(model.matrix[rows], max(_GROUPS, len(rows) // (3 * _GROUP_SIZE)), seed=1)

    def core(members: np.ndarray) -> tuple[float, np.ndarray]:
        """The members nearest to their centre, and how well they would show a topic."""
        units = unit_rows(model.matrix[members])
        nearest = np.argsort(-(units @ units.sum(axis=0)))[:_GROUP_SIZE]
        total = units[nearest].sum(axis=0)
        return float(np.linalg.norm(total) - max(0, total @ grammar) / 2), members[nearest]

    cores = [core(rows[labels == label]) for label in range(labels.max() + 1)]
    cores.sort(key=lambda core: -core[0])
    return [model.vocabulary.words_at(members) for _, members in cores[:_GROUPS]]


def _principal_plane(rows: np.ndarray) -> np.ndarray:
    left, sizes, _ = np.linalg.svd(rows - rows.mean(axis=0), full_matrices=False)
    return np.pad(left * sizes, ((0, 0), (0, 2)))[:, :2]


def picture_format(output: Path) -> str:
    if (kind := output.suffix.lower()[1:]) not in _METADATA:
        raise SettingsError(f"the picture's name must end in .png, .svg or .pdf, not {output.name}")
    return kind


def draw_map(points: list[Point], uses_viewers_fonts: bool = False) -> Figure:
    """Each group has its own colour, and no label covers another."""
    names = [_shortened(printable(point.word)) for point in points]
    families, lacking = fonts_for(names)
    if not uses_viewers_fonts and (boxed := [name for name in names if lacking & set(name)]):
        log.warning(
            "no installed font has all the characters of %s of the words, such as %r, so they show "
            "as boxes: install a font for that script, or write .svg to use your viewer's fonts",
            *(len(boxed), boxed[0]),
        )
    width = max(9, 0.42 * np.sqrt(sum(map(len, names))))
    figure = Figure((width, width * 2 / 3), dpi=110)
    axes = figure.add_axes((0, 0, 1, 1))
    axes.set_axis_off()
    axes.margins(0.12)
    places = np.array([(point.x, point.y) for point in points])
    colours = [_COLOURS[point.group % len(_COLOURS)] for point in points]
    sizes = [45 if point.is_given else 12 for point in points]
    axes.scatter(places[:, 0], places[:, 1], c=colours, s=sizes, zorder=3)
    labels = [
        axes.text(
            point.x, point.y, name, color=colour, ha="center", va="center", parse_math=False,
            size=12 if point.is_given else 9.5, weight="bold" if point.is_given else "normal",
            family=families,
        )
        for point, name, colour in zip(points, names, colours, strict=True)
    ]  # fmt: skip
    with warnings.catch_warnings(action="ignore"):  # of each missing character, again
        move_apart(figure, axes, labels, places)
    return figure


def _shortened(name: str) -> str:
    return name if len(name) <= _LONGEST_LABEL else name[: _LONGEST_LABEL - 1] + "…"


def move_apart(figure: Figure, axes: Any, labels: list[Any], points: np.ndarray) -> None:
    """Put each label at the free place nearest its dot, with a line to it if that is far."""
    renderer = FigureCanvasAgg(figure).get_renderer()  # type: ignore[no-untyped-call]
    axes.autoscale_view()
    axes.set_autoscale_on(False)
    page, dots = np.array(figure.bbox.size), axes.transData.transform(points)
    centres, halves = list(dots), [np.array([3.0, 3.0])] * len(dots)
    for label, dot in zip(labels, dots, strict=True):
        half = label.get_window_extent(renderer).size / 2 + 1.5
        place, gap = _free_place(dot, half, page, np.array(centres), np.array(halves))
        centres.append(place)
        halves.append(half)
        to_data = axes.transData.inverted().transform
        label.set_position(to_data(place))
        if gap > 9:
            line = to_data([dot, np.clip(dot, place - half, place + half)])
            axes.plot(*line.T, color=label.get_color(), linewidth=0.5, alpha=0.4)


def _free_place(
    dot: np.ndarray, half: np.ndarray, page: np.ndarray, centres: np.ndarray, halves: np.ndarray
) -> tuple[np.ndarray, float]:
    """Where a box, of twice the size `half`, touches no other; and its gap from the dot there."""
    grid, offsets, gaps, overlaps = [], [], [], []  # each for x, and then for y
    for axis in (0, 1):
        places = np.arange(0, page[axis], 4)
        grid.append(places := places[(places >= half[axis]) & (places <= page[axis] - half[axis])])
        offsets.append(np.abs(places - dot[axis]))
        gaps.append(np.maximum(offsets[axis] - half[axis], 0))
        near = np.abs(places[:, None] - centres[:, axis]) < half[axis] + halves[:, axis]
        overlaps.append(near.astype(np.float32))
    gap = np.sqrt(np.add.outer(gaps[0] ** 2, gaps[1] ** 2))
    is_taken = overlaps[0] @ overlaps[1].T > 0  # by a box that overlaps on both axes
    if is_taken.all():
        raise W2VError("the labels do not fit on one map: name fewer words, or lower -n")
    cost = np.where(is_taken, np.inf, gap + 0.1 * np.add.outer(*offsets))
    x, y = np.unravel_index(cost.argmin(), cost.shape)
    return np.array([grid[0][x], grid[1][y]]), float(gap[x, y])


def loss_curve(model: Model) -> Figure:
    if not (epochs := model.record.get("epochs")):
        raise W2VError(f"{model.path} has no training history: it holds only vectors")
    figure = Figure((7, 4.2), dpi=110, layout="constrained")
    axes = figure.add_subplot(xlabel="epoch", ylabel="mean loss per predicted word")
    points = [(epoch["epoch"], epoch["loss"]) for epoch in epochs]
    axes.plot(*zip(*points, strict=True), "o-" if len(points) <= 50 else "-", color=_COLOURS[0])
    axes.set_title("{model}, {loss} loss".format(**model.settings))
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(alpha=0.25)
    return figure


def save(figure: Figure, output: Path) -> None:
    kind = picture_format(output)
    with (
        matplotlib.rc_context({"svg.fonttype": "none", "pdf.fonttype": 42, "svg.hashsalt": ""}),
        warnings.catch_warnings(action="ignore"),
        writing(output) as file,
    ):  # with those font types, text stays text, which can be searched and edited
        figure.savefig(file, format=kind, metadata=_METADATA[kind])


def fonts_for(words: Iterable[str]) -> tuple[list[str], set[str]]:
    """Font families that cover the words, in any script, and the characters that none has."""
    families = list(matplotlib.rcParams["font.family"])
    usual = font_manager.get_font(font_manager.findfont(font_manager.FontProperties()))
    lacking = _lacking(usual, set("".join(words)))
    # Matplotlib's own list of fonts is cached, and misses one that was installed today.
    installed = font_manager.findSystemFonts() if lacking else []
    for path in sorted(installed, key=lambda path: ("sans" not in path.lower(), path)):
        with contextlib.suppress(OSError, RuntimeError):  # unreadable, or made of bitmaps
            font = FT2Font(path)
            if font.style_name in ("Regular", "Book") and _lacking(font, lacking) < lacking:
                font_manager.fontManager.addfont(path)
                families.append(font.family_name)
                if not (lacking := _lacking(font, lacking)):
                    break
    return families, lacking


def _lacking(font: FT2Font, characters: set[str]) -> set[str]:
    return {character for character in characters if not font.get_char_index(ord(character))}
