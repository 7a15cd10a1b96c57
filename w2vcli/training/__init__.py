"""Training. `train` in run.py is a whole run, and calls on the other files in turn."""
