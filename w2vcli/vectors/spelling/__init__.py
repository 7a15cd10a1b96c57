"""What spelling says about meaning.

stems.py finds a word's relatives. guessing.py makes a vector for an unseen word from them, and
blending.py improves the vectors of rare words.
"""
