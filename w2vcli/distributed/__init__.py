"""Training across machines with MPI. Only a run with --distributed imports this package.

Rank 0 leads: it makes an ordinary run, on a backend that stands for all the ranks (ranks.py).
"""
