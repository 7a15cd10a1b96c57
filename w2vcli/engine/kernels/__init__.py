"""The compiled steps of the two fast losses. Start with chunks.py, which calls the others.

Indices are cast to uint64, which spares Numba its test for a negative one.
"""
