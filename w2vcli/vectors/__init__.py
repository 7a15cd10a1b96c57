"""Trained vectors: storing, exchanging and asking. Nothing here imports Numba."""
