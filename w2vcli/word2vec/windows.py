"""The training examples: each word of a line, with the words around it."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np


class Window(NamedTuple):
    centre: int  # a word
    context: np.ndarray  # the words around it
    offsets: np.ndarray  # their places: -1 is just before the centre, and 1 just after it


class Reach(NamedTuple):
    """How many words a window may take on each side of its centre."""

    left: int
    right: int
    fixed: bool  # if not, each window draws a radius, so that nearer words count for more

    @classmethod
    def of(cls, window: int, context: str, fixed: bool) -> Reach:
        return cls(window * (context != "right"), window * (context != "left"), fixed)


def windows(line: np.ndarray, reach: Reach, random: np.random.Generator) -> Iterator[Window]:
    """No window reaches past the line, so those near its ends are smaller."""
    widest = max(reach.left, reach.right)
    for at, centre in enumerate(line):
        radius = widest if reach.fixed else int(random.integers(1, widest + 1))
        first = max(0, at - min(radius, reach.left))
        last = min(len(line) - 1, at + min(radius, reach.right))
        if places := [place for place in range(first, last + 1) if place != at]:
            yield Window(centre, line[places], np.array(places) - at)
