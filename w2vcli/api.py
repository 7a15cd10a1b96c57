"""The public functions."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from w2vcli.store.folder import open_model
from w2vcli.vectors.embeddings import Vectors

__all__ = ["Vectors", "load", "train"]
StrPath = str | os.PathLike[str]


def load(path: StrPath) -> Vectors:
    """Open a model folder (memory-mapped), or a word2vec, GloVe or fastText .vec file."""
    return Vectors.of(open_model(Path(path)))


def train(
    corpus: StrPath | Iterable[StrPath] = (),
    output: StrPath | None = None,
    *,
    config: StrPath | None = None,
    **settings: Any,
) -> Vectors:
    """Train on text files or folders, and write a model folder if `output` is given.

    `config` is a YAML file or a preset. The settings are the command's flags with underscores,
    as in `train("text.txt", model="skipgram", min_count=2)`.
    """
    from w2vcli.cluster.launch import launch
    from w2vcli.config import Job
    from w2vcli.progress import Progress

    return Vectors.of(launch(Job.create(corpus, output, config, **settings), Progress()))
