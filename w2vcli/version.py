"""The release, in a file of its own so that any layer can name it."""

__version__ = "0.3.0"
