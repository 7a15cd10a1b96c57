"""word2vec/refinements.py, fast: both models' steps with position weights and the rare boost."""
