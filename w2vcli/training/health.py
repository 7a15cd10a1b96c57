"""Telling a run that went well from one that diverged, or that learned nothing."""

from typing import Any

import numpy as np

from w2vcli.config import Settings
from w2vcli.errors import W2VError
from w2vcli.word2vec.loss import Loss
from w2vcli.word2vec.parameters import Parameters
from w2vcli.word2vec.sampling import keep_probabilities

_EXPLODED = 1e3  # healthy values stay below 10
_STARVED = 0.1  # of the text is left by subsampling; the usual settings leave a third or more
_STALLED = 1e-3  # as a rate; the recipes' are 0.015 or more


class Diverged(Exception):
    """The rate was too high."""


def check_round(loss: float, predictions: int, untrained_loss: float) -> None:
    # The margin lets a round of very few predictions be unlucky.
    if not loss <= 4 * untrained_loss * (predictions + 100):
        raise Diverged


def check_result(last_epoch: dict[str, Any], parameters: Parameters, untrained_loss: float) -> None:
    if last_epoch["predictions"] > 100 and last_epoch["loss"] > 1.5 * untrained_loss:
        raise Diverged
    if not all(-_EXPLODED < p.min() <= p.max() < _EXPLODED for p in parameters.values()):
        raise Diverged


def check_learned(
    history: list[dict[str, Any]], loss: Loss, counts: np.ndarray, settings: Settings
) -> None:
    """A model has learned something if it predicts better with a context than without one.

    A few lines or a brief trial may fall short of that too, so a setting must be to blame.
    """
    if not any(epoch["predictions"] for epoch in history):
        raise W2VError("subsampling left no windows to train on: pass --sample 0")
    seen = counts * keep_probabilities(counts, settings.sample)
    last = next(epoch for epoch in reversed(history) if epoch["predictions"])
    luck = 0.02 + 2 / last["predictions"] ** 0.5
    if settings.init or last["loss"] < (1 - luck) * loss.without_context(seen / seen.sum()):
        return
    if (kept := seen.sum() / counts.sum()) < _STARVED:
        raise W2VError(
            f"the run learned nothing, as --sample {settings.sample:g} left {kept:.2%} of the "
            "text, and nothing was saved: raise --sample, or pass --sample 0"
        )
    if settings.lr < _STALLED and "lr" in settings.given:
        raise W2VError(
            f"the run learned nothing at --lr {settings.lr:g}, and nothing was saved: "
            "raise --lr, or leave it out"
        )
