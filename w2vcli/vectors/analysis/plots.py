# STUB
from w2vcli.vectors.plots import move_apart as move_apart
