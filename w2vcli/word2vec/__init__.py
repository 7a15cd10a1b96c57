"""The algorithm in plain NumPy, complete and slow. docs/model.md is a tour of it.

Read windows.py, cbow.py and skipgram.py first, then loss.py and negative.py, and then train.py.
That is the textbook. refinements.py has what the defaults add to it.
The engine takes the same steps fast, and its tests hold it to these.
"""
