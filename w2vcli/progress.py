"""How long jobs report what they are doing. The command shows it; by default it goes nowhere."""

import contextlib
import logging
import sys
from typing import Any

log = logging.getLogger(__name__)


class Progress:
    def start(self, task: str, unit: str, total: int | None = None, done: int = 0) -> None:
        """A task begins, and any earlier one is over."""

    def advance(self, amount: int, loss: float | None = None) -> None:
        """Some more of the task is done."""

    def epoch(self, result: dict[str, Any], epochs: int) -> None:
        """An epoch has ended, with this entry for model.json."""

    def stop(self) -> None:
        """The task is over."""


class ShownProgress(Progress):
    """A logged line for each epoch, and a bar. By default, only a terminal gets the bar."""

    def __init__(self, bar: bool | None = None) -> None:
        if bar is None:
            bar = sys.stderr.isatty() and log.isEnabledFor(logging.INFO)
        self._wants_bar = bar
        self._bar: Any = None
        self._shown = contextlib.ExitStack()

    def __enter__(self) -> ShownProgress:
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()

    def start(self, task: str, unit: str, total: int | None = None, done: int = 0) -> None:
        self.stop()
        if self._wants_bar:
            from tqdm.auto import tqdm
            from tqdm.contrib.logging import logging_redirect_tqdm

            unit = unit if unit == "B" else f" {unit}"
            bar = tqdm(
                desc=task, total=total, initial=done, unit=unit, unit_scale=True, leave=False
            )
            self._bar = self._shown.enter_context(bar)
            if (messages := logging.getLogger("w2vcli")).handlers:  # they go above the bar
                self._shown.enter_context(logging_redirect_tqdm([messages], tqdm))

    def advance(self, amount: int, loss: float | None = None) -> None:
        if self._bar is not None:
            if loss is not None:
                self._bar.set_postfix_str(f"loss {loss:.4f}", refresh=False)
            self._bar.update(amount)

    def epoch(self, result: dict[str, Any], epochs: int) -> None:
        parts = [f"loss {result['loss']:.4f}", f"{result['words_per_second']:,} words/s"]
        for score in result.get("scores", ()):
            value = score.get("3cosadd", score.get("spearman"))
            shown = "no score" if value is None else f"{value:.4f}"
            parts.append(f"{score['file']} {shown} ({score['covered']}/{score['questions']})")
        # On a terminal, a hundred short epochs would only scroll everything else away.
        if self._bar is None or "scores" in result or result["epoch"] % -(-epochs // 20) == 0:
            log.info("epoch %s/%s: %s", result["epoch"], epochs, ", ".join(parts))

    def stop(self) -> None:
        self._shown.close()
        self._bar = None
