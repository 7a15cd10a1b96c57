"""Using the trained model as a model: which word belongs in a blank?"""

import logging
import re

import numpy as np

from w2vcli.corpus.tokenizer import tokenize
from w2vcli.errors import SettingsError, W2VError
from w2vcli.store.folder import Model
from w2vcli.vectors.embeddings import Vectors
from w2vcli.word2vec.sampling import keep_probabilities, noise_probabilities

log = logging.getLogger(__name__)
_BLANK = re.compile(r"(?<!\w)_+(?!\w)")


def predict(model: Model, text: str) -> np.ndarray:
    """The probability of each vocabulary word in the blank, or in the context of a lone word."""
    if not model.trained:
        raise W2VError(
            f"{model.path} holds only vectors: predict needs a model that w2vcli trained"
        )
    settings, counts = model.settings, model.vocabulary.counts
    hidden = model.trained["input"][_context(model, text)].mean(axis=0)
    scores = (model.trained["output"] @ hidden).astype(np.float64)
    if settings["loss"] == "hierarchical":
        scores = _tree_log_probabilities(model.trained["tree"], scores)
    probabilities = np.exp(scores - scores.max())
    if settings["loss"] == "negative":  # its scores are log odds against the noise
        probabilities *= noise_probabilities(counts, settings["ns_exponent"])
    probabilities /= keep_probabilities(counts, settings["sample"])  # training saw fewer of them
    return np.asarray(probabilities / probabilities.sum())


def _tree_log_probabilities(tree: np.ndarray, scores: np.ndarray) -> np.ndarray:
    """Go down level by level. Branch 1 has probability sigmoid(score), and branch 0 the rest."""
    result = np.zeros(len(tree) + 1)
    nodes, so_far = np.zeros(1, int), np.zeros(1)
    while len(nodes):
        children = tree[nodes]
        reached = so_far[:, None] - np.logaddexp(0, scores[nodes, None] * [1, -1])
        result[~children[children < 0]] = reached[children < 0]
        nodes, so_far = children[children >= 0], reached[children >= 0]
    return result


def _context(model: Model, text: str) -> list[int]:
    vectors, sides = Vectors.of(model), _BLANK.split(text)
    if len(sides) == 1 and (len(text.split()) == 1 or text in vectors):
        return [vectors.row(text)]
    if len(sides) != 2:
        raise SettingsError('give one word, or a text with one blank, as in "the capital _ france"')
    settings = model.settings
    before, after = (_words(model, side) for side in sides)
    if settings["context"] != "both":
        # In skip-gram a word predicts its left context, so a blank follows from its right.
        from_left = (settings["context"] == "left") == (settings["model"] == "cbow")
        before, after = (before, []) if from_left else ([], after)
    if not before + after:
        raise W2VError(f"no word is in the blank's context (--context {settings['context']})")
    # As in training, unknown words go before the window is formed.
    left, right = ([word for word in side if word in vectors] for side in (before, after))
    known = left[-settings["window"] :] + right[: settings["window"]]
    if known and (unknown := [word for word in before + after if word not in vectors]):
        log.warning("ignoring words outside the vocabulary: %s", ", ".join(map(repr, unknown)))
    return [vectors.row(word) for word in known or before + after]


def _words(model: Model, text: str) -> list[str]:
    tokenization = model.tokenization()
    phrases = set(tokenization.phrases if tokenization else ())
    words: list[str] = []
    for token in tokenize(text, model.settings["tokenizer"]):
        words.append(f"{words.pop()}_{token}" if words and (words[-1], token) in phrases else token)
    return words
