"""Where text comes from: finding files, opening them, and a reader for each format."""

from w2vcli.corpus.sources.files import Source
from w2vcli.corpus.sources.folders import find_sources
from w2vcli.corpus.sources.python import Sentences

__all__ = ["Sentences", "Source", "find_sources"]
