"""What spelling tells of a word: suggestions, guessed vectors, and better ones for rare words."""
