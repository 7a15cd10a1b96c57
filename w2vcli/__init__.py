"""word2vec: `train` or `load` gives `Vectors`. docs/python.md has examples."""

from typing import TYPE_CHECKING, Any

from w2vcli.errors import UnknownWordError, W2VError
from w2vcli.version import __version__ as __version__

if TYPE_CHECKING:
    from w2vcli.api import Vectors, load, train

__all__ = ["UnknownWordError", "Vectors", "W2VError", "load", "train"]


def __getattr__(name: str) -> Any:
    # Lazily, so that `w2vcli --help` does not wait for NumPy.
    if name in __all__:
        from w2vcli import api

        return getattr(api, name)
    raise AttributeError(f"module 'w2vcli' has no attribute {name!r}")
