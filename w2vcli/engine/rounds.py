# STUB
from w2vcli.engine import Engine as Engine
from w2vcli.engine import Round as Round
