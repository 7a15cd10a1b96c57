# STUB
from w2vcli.training.run import Backend

Computer = Backend
