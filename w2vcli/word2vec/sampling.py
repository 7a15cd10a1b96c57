"""How often training sees a word, and how often it draws the word as noise."""

import numpy as np


def keep_probabilities(counts: np.ndarray, sample: float) -> np.ndarray:
    """Subsampling keeps an occurrence with probability min(1, sqrt(t / count) + t / count)."""
    if sample == 0:
        return np.ones(len(counts))
    ratio = sample * counts.sum() / np.maximum(counts, 1)
    return np.asarray(np.minimum(1, np.sqrt(ratio) + ratio))


def noise_probabilities(counts: np.ndarray, exponent: float) -> np.ndarray:
    """Proportional to count ** exponent. A word that the corpus lacks is never drawn."""
    weights = np.maximum(counts, 1.0) ** exponent * (counts > 0)
    return np.asarray(weights / weights.sum())
