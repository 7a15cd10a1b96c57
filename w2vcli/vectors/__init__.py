"""Asking trained vectors. Nothing here imports Numba."""
