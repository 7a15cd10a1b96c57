# STUB
from w2vcli.system.machine import held_signals as held_signals
