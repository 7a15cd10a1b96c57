"""From text to a vocabulary and a stream of word ids. reader.py takes these steps in turn:

sources/       any file, as blocks of UTF-8
scanner.py     blocks to token ids and counts, with interning.py and text/
phrases.py     some neighbouring tokens become one
selection.py   the vocabulary
stream.py      token ids to the vocabulary's rows, in a scratch file
"""
