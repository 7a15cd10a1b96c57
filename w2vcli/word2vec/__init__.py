"""The algorithm in plain NumPy."""
