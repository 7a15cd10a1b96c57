# STUB
from w2vcli.progress import ShownProgress as ShownProgress
