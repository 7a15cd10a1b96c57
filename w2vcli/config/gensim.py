"""What to say to a caller who passes the keywords of gensim's Word2Vec or FastText."""

from collections.abc import Mapping
from typing import Any

from w2vcli.config.settings import OPTIONS
from w2vcli.errors import SettingsError

_RENAMED = {
    "corpus_file": "corpus",
    "corpus_iterable": "sentences",
    "iter": "epochs",
    "max_final_vocab": "max_vocab",
    "max_vocab_size": "max_vocab",
    "size": "dim",
    "vector_size": "dim",
    "workers": "threads",
}
_NOT_NEEDED = (
    *("batch_words", "callbacks", "cbow_mean", "comment", "compute_loss", "hashfxn", "min_alpha"),
    *("null_word", "sorted_vocab", "total_examples", "total_words", "trim_rule"),
)


def refuse_gensim_keywords(keywords: Mapping[str, Any]) -> None:
    """One error names them all, so that one edit mends the call."""
    fixes = [fix for name, value in keywords.items() if (fix := _fix(name, value))]
    if fixes:
        raise SettingsError(f"these keywords are gensim's: {'; '.join(fixes)}")


def _fix(name: str, value: Any) -> str | None:
    if name in OPTIONS:
        return None
    if name in _NOT_NEEDED:
        return f"leave out {name}"
    if name in _RENAMED:
        ours = f"{_RENAMED[name]}={value if isinstance(value, int) else '...'}"
    elif name == "sg":
        ours = f"model={'skipgram' if value else 'cbow'!r}"
    elif name == "hs":
        ours = "loss='hierarchical', with no negative=" if value else "loss='negative'"
    elif name == "shrink_windows":
        ours = f"fixed_window={not value}"
    elif name in ("min_n", "max_n", "bucket"):
        ours = "subwords=True, which has no settings"
    elif name == "alpha":
        ours = "lr=, or better nothing, as our rate is chosen to fit and is on another scale"
    else:
        return None
    return f"for {name}, pass {ours}"
