"""Copies of rows that threads or machines train apart, and how they are merged."""
