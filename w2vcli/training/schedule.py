# STUB
from w2vcli.training.loop import Schedule as Schedule
