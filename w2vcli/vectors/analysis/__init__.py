"""The jobs that follow training: document vectors, comparisons, word classes and pictures."""
