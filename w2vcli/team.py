"""The processes that share a run. Ordinarily there is one, and each of these steps does nothing.

training/distributed replaces them for MPI. Nothing else knows about other machines.
"""

from collections.abc import Callable
from typing import TYPE_CHECKING, TypeVar

import numpy as np

if TYPE_CHECKING:
    from w2vcli.config import Settings
    from w2vcli.corpus.scanner import Tally
    from w2vcli.corpus.sources import Source
    from w2vcli.training.loop import Trainer
    from w2vcli.training.weights import Weights

Result = TypeVar("Result")


class Team:
    rank = 0  # rank 0 leads: it makes the decisions, reports, and writes the files
    size = 1
    copies = 1  # of the matrices, in each process
    neighbours = 1  # processes on this machine

    def decide(self, decision: Callable[[], Result]) -> Result:
        """What the leader's call returns."""
        return decision()

    def total(self, numbers: np.ndarray) -> np.ndarray:
        """The sum of everyone's numbers."""
        return numbers

    def share(self, sources: "list[Source]", settings: "Settings") -> "list[Source]":
        """The part of the corpus that this process reads."""
        return sources

    def pool(self, tally: "Tally") -> "Tally":
        """For the leader, the tally of the whole corpus."""
        return tally

    def align(self, weights: "Weights") -> None:
        """Give everyone the leader's matrices."""

    def join(self, trainer: "Trainer", weights: "Weights", chunks: int) -> "Trainer":
        """A trainer that also learns what the others learn."""
        return trainer
