"""How long jobs report what they are doing. The command shows it; by default it goes nowhere."""

from typing import Any


class Progress:
    def start(self, task: str, unit: str, total: int | None = None, done: int = 0) -> None:
        """A task begins, and any earlier one is over."""

    def advance(self, amount: int, loss: float | None = None) -> None:
        """Some more of the task is done."""

    def epoch(self, result: dict[str, Any], epochs: int) -> None:
        """An epoch has ended, with this entry for model.json."""

    def stop(self) -> None:
        """The task is over."""
