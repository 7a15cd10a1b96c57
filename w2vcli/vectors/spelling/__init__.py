"""What spelling tells of a word: suggestions, guessed vectors, and better ones for rare words.

stems.py finds a word's relatives, and rules.py measures how much each kind of relative is worth.
guessing.py uses the two for unseen words, and blending.py for known ones.
"""
