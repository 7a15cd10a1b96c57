"""Timings beside gensim and fastText. `python -m benchmarks --help` lists the arguments."""
