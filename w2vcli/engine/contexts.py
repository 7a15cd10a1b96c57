# STUB
from w2vcli.engine.sampling import ContextSize as ContextSize
