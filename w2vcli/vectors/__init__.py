"""Asking trained vectors. Only documents.py imports Numba, so a query starts quickly."""
