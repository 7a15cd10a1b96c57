"""What lies on disk: the vocabulary, the model folder, and other tools' formats."""
