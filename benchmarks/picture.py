"""Quality against wall time, from the rows of a run."""

import re
from pathlib import Path
from typing import Any

from matplotlib.figure import Figure

_COLOURS = {"w2vcli": "#1f5fa8", "gensim": "#c8501e", "fastText": "#23803c"}
_SHOWN = re.compile(r"classic|^preset|15 epochs$")


def draw(rows: list[dict[str, Any]], score_name: str, output: Path) -> None:
    """The first score of the cases that use the whole corpus."""
    shown = [row for row in rows if row["scores"] and _SHOWN.search(row["case"])]
    if not shown:
        return
    figure = Figure((8, 4.5), dpi=100, layout="constrained")
    axes = figure.add_subplot(xscale="log", xlabel="seconds, whole process", ylabel=score_name)
    for tool, colour in _COLOURS.items():
        points = [(r["seconds"], r["scores"][0], r["case"]) for r in shown if r["tool"] == tool]
        if points:
            axes.scatter(*list(zip(*points, strict=True))[:2], color=colour, label=tool)
        for x, y, case in points:
            axes.annotate(case, (x, y), (6, -3), textcoords="offset points", color=colour, size=9)
    axes.xaxis.set_major_formatter("{x:g}")
    axes.set_xlim(right=3 * max(row["seconds"] for row in shown))
    axes.legend(loc="lower right")
    axes.grid(alpha=0.25)
    figure.savefig(output)
