"""Quality against wall time, from the rows of a run."""

from pathlib import Path
from typing import Any

from matplotlib.figure import Figure

_COLOURS = {"w2vcli": "#1f5fa8", "gensim": "#c8501e", "fastText": "#23803c"}
_SHOWN = ("classic", "1 epoch", "300 dimensions", "preset")


def draw(rows: list[dict[str, Any]], output: Path) -> None:
    figure = Figure((9, 5.5), dpi=100, layout="constrained")
    axes = figure.add_subplot(xscale="log", xlabel="seconds, whole process", ylabel="first score")
    shown = [row for row in rows if row["scores"] and any(part in row["case"] for part in _SHOWN)]
    for tool, colour in _COLOURS.items():
        points = [
            (row["seconds"], row["scores"][0], row["case"]) for row in shown if row["tool"] == tool
        ]
        if points:
            axes.scatter(*list(zip(*points, strict=True))[:2], color=colour, label=tool)
        for x, y, case in points:
            axes.annotate(case, (x, y), (5, -3), textcoords="offset points", color=colour, size=8)
    if shown:
        axes.set_ylabel(
            "analogies right, %" if max(row["scores"][0] for row in shown) > 1 else "Spearman"
        )
        axes.xaxis.set_major_formatter("{x:g}")
        axes.set_xlim(right=4 * max(row["seconds"] for row in shown))
        axes.legend(loc="lower right")
        axes.grid(alpha=0.25)
        figure.savefig(output)
