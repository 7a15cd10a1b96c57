"""word2vec/skipgram.py, fast."""

from w2vcli.engine.kernels.logistic import Hidden, Layer, Turn, descend
from w2vcli.system.jit import inline


@inline
def step(context: Hidden, layer: Layer, turn: Turn) -> int:
    """Train on one window. Returns how many predictions it made.

    Each context word's input row is a hidden vector as it stands, and takes its own error.
    """
    descend(context, layer, turn)
    return int(context.size)
