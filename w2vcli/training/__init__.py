"""One run: its settings, the loop, checkpoints, a warm start and publishing. See run.py."""
