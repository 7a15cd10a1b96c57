"""Pictures: a map of words, and the training curve. This needs the extra `plot`."""

import logging
import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from w2vcli.errors import SettingsError, W2VError, missing_extra, printable
from w2vcli.store.arrays import unit_rows
from w2vcli.store.folder import Model
from w2vcli.system.writing import writing
from w2vcli.vectors.embeddings import Vectors

try:
    import matplotlib
    from matplotlib.backends.backend_agg import FigureCanvasAgg
    from matplotlib.figure import Figure
    from matplotlib.ticker import MaxNLocator
except ImportError:
    raise missing_extra("plot") from None

MAX_LABELS = 300
_FREQUENT_WORDS = 100
_COLOURS = ["#1f5fa8", "#c8501e", "#23803c", "#8a3fa8", "#a8236b", "#0f7f86", "#7a5c1e", "#555555"]

log = logging.getLogger(__name__)


def word_map(vectors: Vectors, words: Sequence[str], n: int) -> Figure:
    """Each word with its n neighbours, in its own colour; with no words, the most frequent."""
    given = list(dict.fromkeys(map(vectors.row, words)))
    if len(given) * (n + 1) > MAX_LABELS:
        raise SettingsError(f"a map holds up to {MAX_LABELS} words: name fewer, or lower -n")
    groups = {row: group for group, row in enumerate(given)}
    queries = [vectors.query([vectors.vocabulary.word(row)]) for row in given if n]
    for group, neighbours in enumerate(vectors.search(queries, max(n, 1))):
        for neighbour in neighbours:
            groups.setdefault(vectors.row(neighbour.word), group)
    groups = groups or dict.fromkeys(range(min(_FREQUENT_WORDS, len(vectors))), 0)

    points = _principal_plane(unit_rows(vectors.matrix[list(groups)]))
    names = [printable(vectors.vocabulary.word(row)) for row in groups]
    names = [name if len(name) <= 40 else name[:39] + "…" for name in names]
    width = max(9, 0.42 * np.sqrt(sum(map(len, names))))
    figure = Figure((width, width * 2 / 3), dpi=110)
    axes = figure.add_axes((0, 0, 1, 1))
    axes.set_axis_off()
    axes.margins(0.12)
    colours = [_COLOURS[group % len(_COLOURS)] for group in groups.values()]
    axes.scatter(
        points[:, 0],
        points[:, 1],
        c=colours,
        s=[45 if row in given else 12 for row in groups],
        zorder=3,
    )
    labels = [
        axes.text(
            point[0], point[1], name, color=colour, ha="center", va="center", parse_math=False,
            size=12 if row in given else 9.5, weight="bold" if row in given else "normal",
        )
        for row, name, point, colour in zip(groups, names, points, colours, strict=True)
    ]  # fmt: skip
    with warnings.catch_warnings(action="ignore"):  # saving reports missing glyphs
        _move_apart(figure, axes, labels, points)
    return figure


def _principal_plane(rows: np.ndarray) -> np.ndarray:
    left, sizes, _ = np.linalg.svd(rows - rows.mean(axis=0), full_matrices=False)
    return np.pad(left * sizes, ((0, 0), (0, 2)))[:, :2]


def _move_apart(figure: Figure, axes: Any, labels: list[Any], points: np.ndarray) -> None:
    """Put each label at the free place nearest its dot, with a line to it if that is far."""
    renderer = FigureCanvasAgg(figure).get_renderer()  # type: ignore[no-untyped-call]
    axes.autoscale_view()
    axes.set_autoscale_on(False)
    page, dots = figure.bbox.size, axes.transData.transform(points)
    grid = np.stack(np.meshgrid(*(np.arange(0, side, 4) for side in page)), axis=-1).reshape(-1, 2)
    centres, halves = list(dots), [np.array([3.0, 3.0])] * len(dots)
    for label, dot in zip(labels, dots, strict=True):
        half = label.get_window_extent(renderer).size / 2 + 1.5
        places = grid[((grid >= half) & (grid <= page - half)).all(axis=1)]
        offsets = np.abs(places - dot)
        gaps = np.hypot(*np.maximum(offsets - half, 0).T)
        order = np.argsort(gaps + 0.1 * offsets.sum(axis=1))
        for tried in np.array_split(order, len(order) // 500):
            clash = np.abs(places[tried, None] - centres) < half + halves
            if len(free := tried[~clash.all(axis=2).any(axis=1)]):
                break
        else:
            raise W2VError("the labels do not fit on one map: name fewer words, or lower -n")
        place = places[free[0]]
        centres.append(place)
        halves.append(half)
        to_data = axes.transData.inverted().transform
        label.set_position(to_data(place))
        if gaps[free[0]] > 9:
            line = to_data([dot, np.clip(dot, place - half, place + half)])
            axes.plot(*line.T, color=label.get_color(), linewidth=0.5, alpha=0.4)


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
    if (kind := output.suffix.lower()[1:]) not in ("png", "svg"):
        raise SettingsError(f"the picture's name must end in .png or .svg, not {output.name}")
    with (
        matplotlib.rc_context({"svg.fonttype": "none"}),  # text stays text, in the viewer's fonts
        warnings.catch_warnings(record=True, action="always") as caught,
        writing(output) as file,
    ):
        figure.savefig(file, format=kind)
    if kind == "png" and any("Glyph" in str(warning.message) for warning in caught):
        log.warning("the font lacks some of these letters: write .svg to use your viewer's fonts")
