# STUB
from w2vcli.store.folder import write_model as write_model
