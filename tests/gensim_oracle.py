"""Runs under gensim's own Python, and answers the `gensim` fixture, a line of JSON at a time."""

import json
import os
import sys

from gensim.models import KeyedVectors


def keyed_vectors(words, matrix):
    vectors = KeyedVectors(len(matrix[0]))
    vectors.add_vectors(words, matrix)
    return vectors


for request in sys.stdin:
    folder, code, names = json.loads(request)
    os.chdir(folder)
    names |= {"KeyedVectors": KeyedVectors, "keyed_vectors": keyed_vectors}
    *statements, expression = code.strip().splitlines()
    exec("\n".join(statements), names)
    print(json.dumps(eval(expression, names), default=lambda array: array.tolist()), flush=True)
