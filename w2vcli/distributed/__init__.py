"""Training across machines with MPI. docs/distributed.md explains how it works.

Rank 0 leads: it makes an ordinary run, on a computer that stands for all the ranks (ranks.py).
"""
