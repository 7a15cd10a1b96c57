"""Using the trained model as a model: which word belongs in a blank?"""

import logging
import re

import numpy as np

from w2vcli.errors import SettingsError, W2VError
from w2vcli.store.folder import Model
from w2vcli.text.tokenizer import words_of
from w2vcli.vectors.lookup import Lookup
from w2vcli.word2vec.refinements import position_weights
from w2vcli.word2vec.sampling import keep_probabilities
from w2vcli.word2vec.train import MODELS, make_loss
from w2vcli.word2vec.windows import Reach

log = logging.getLogger(__name__)
_BLANK = re.compile(r"(?<!\w)_+(?!\w)")


def predict(model: Model, text: str) -> np.ndarray:
    """The probability of each vocabulary word in the blank, or in the context of a lone word."""
    if not model.unchecked:
        raise W2VError(
            f"{model.path} holds only vectors: predict needs a model that w2vcli trained"
        )
    settings, counts, trained = model.settings, model.vocabulary.counts, model.unchecked
    model.check("tree")
    loss = make_loss(
        settings["loss"], counts, settings["negative"], settings["ns_exponent"], trained.get("tree")
    )
    rows, offsets = _context(model, text)
    with np.errstate(over="ignore", invalid="ignore"):
        weighted = trained["input"][rows] * position_weights(trained, np.array(offsets))
        # With float64, NumPy would convert the whole output matrix.
        scores = trained["output"] @ weighted.mean(axis=0, dtype=np.float32)
    if not np.isfinite(scores).all():  # only then is it worth reading all of both matrices
        model.check(*trained)
    probabilities = loss.probabilities(scores.astype(np.float64))
    probabilities /= keep_probabilities(counts, settings["sample"])  # training saw fewer of them
    return np.asarray(probabilities / probabilities.sum())


def _context(model: Model, text: str) -> tuple[list[int], list[int]]:
    """The rows of the words that predict the blank, and their offsets from it."""
    known, sides, settings = Lookup(model), _BLANK.split(text), model.settings
    reach = Reach.of(settings["window"], settings["context"], fixed=True)
    reach = MODELS[settings["model"]].inputs_around_prediction(reach)
    if len(sides) == 1 and (len(text.split()) == 1 or text in known):
        offsets = [*range(-reach.left, 0), *range(1, reach.right + 1)]  # it may stand anywhere
        return [known.row(text)], offsets
    if len(sides) != 2:
        raise SettingsError('give one word, or a text with one blank, as in "the capital _ france"')
    tokenization = model.tokenization()
    assert tokenization  # every trained model has one
    before = words_of(sides[0], tokenization) if reach.left else []
    after = words_of(sides[1], tokenization) if reach.right else []
    if not before + after:
        raise W2VError(f"no word is in the blank's context (--context {settings['context']})")
    # As in training, unknown words go before the window is formed.
    left, right = ([word for word in side if word in known] for side in (before, after))
    left, right = left[-reach.left :], right[: reach.right]
    if left + right and (unknown := [word for word in before + after if word not in known]):
        log.warning("ignoring words outside the vocabulary: %s", ", ".join(map(repr, unknown)))
    rows = [known.row(word) for word in left + right or before + after]
    return rows, [*range(-len(left), 0), *range(1, len(right) + 1)]
