"""Phrases such as new_york: finding them in a corpus, and joining their words."""
