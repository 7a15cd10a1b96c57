"""Quality against wall time, from the rows of a run."""

from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from w2vcli.vectors.plots import move_apart

_COLOURS = {"w2vcli": "#1f5fa8", "gensim": "#c8501e", "fastText": "#23803c"}
_LABELS = {
    ("w2vcli", "preset cbow"): "defaults",
    ("w2vcli", "preset skipgram"): "skip-gram",
    ("w2vcli", "preset fast"): "fast",
    ("w2vcli", "preset best"): "best",
    ("w2vcli", "with subwords"): "subwords",
    ("w2vcli", "cbow, classic"): "classic",
    ("gensim", "cbow, classic"): "defaults",
    ("gensim", "skipgram, classic"): "skip-gram",
    ("gensim", "cbow, 15 epochs"): "15 epochs",
    ("fastText", "fastText with subwords"): "subwords",
}


def draw(rows: list[dict[str, Any]], score_name: str, output: Path) -> None:
    """The first score of the main cases."""
    shown = [row for row in rows if row["scores"] and (row["tool"], row["case"]) in _LABELS]
    if not shown:
        return
    figure = Figure((8, 4.5), dpi=100)
    axes = figure.add_axes((0.08, 0.12, 0.9, 0.85), xscale="log", ylabel=score_name)
    axes.set(xlabel="seconds, whole process", xmargin=0.15, ymargin=0.1)
    axes.xaxis.set_major_formatter("{x:g}")
    axes.grid(alpha=0.25)
    points, labels = np.array([(row["seconds"], row["scores"][0]) for row in shown]), []
    for row, point in zip(shown, points, strict=True):
        text, colour = _LABELS[row["tool"], row["case"]], _COLOURS[row["tool"]]
        labels.append(axes.text(*point, f" {text} ", color=colour, ha="center", va="center"))
    for tool, colour in _COLOURS.items():
        if any(own := [row["tool"] == tool for row in shown]):
            axes.scatter(*points[own].T, color=colour, label=tool, s=24)
    axes.legend(loc="upper right")
    move_apart(figure, axes, labels, points)
    figure.savefig(output)
