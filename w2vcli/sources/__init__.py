"""Where text comes from: finding files, opening them, and a reader for each format."""

from w2vcli.sources.files import Source
from w2vcli.sources.folders import find_sources
from w2vcli.sources.records import Sentences

__all__ = ["Sentences", "Source", "find_sources"]
