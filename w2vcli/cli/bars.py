"""Progress on standard error: a bar on a terminal, and a line for each epoch anywhere."""

import logging
import sys
from typing import Any

from w2vcli.progress import Progress

log = logging.getLogger(__name__)


class ShownProgress(Progress):
    _bar: Any = None

    def __enter__(self) -> "ShownProgress":
        for handler in logging.getLogger("w2vcli").handlers:
            handler.addFilter(self._make_way)
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()
        for handler in logging.getLogger("w2vcli").handlers:
            handler.removeFilter(self._make_way)

    def start(self, task: str, unit: str, total: int | None = None, done: int = 0) -> None:
        self.stop()
        if sys.stderr.isatty() and log.isEnabledFor(logging.INFO):
            from tqdm import tqdm

            unit = unit if unit == "B" else f" {unit}"
            self._bar = tqdm(
                desc=task, total=total, initial=done, unit=unit, unit_scale=True, leave=False
            )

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
        if self._bar is not None:
            self._bar.close()
            self._bar = None

    def _make_way(self, _: logging.LogRecord) -> bool:
        if self._bar is not None:
            self._bar.clear()
        return True
