# STUB
from w2vcli.text.tokenizer import as_item, stands_for, words_of  # noqa: F401
