# STUB
from w2vcli.vectors.questions import PairReader  # noqa: F401
