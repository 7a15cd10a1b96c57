"""What the readers of all formats share: the state of one pass, and the form of their results."""

import logging
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from w2vcli.config import ReadingSettings
from w2vcli.progress import Progress

log = logging.getLogger(__name__)

Value = str | list[str]  # of a record: a text, or tokens
# Some records. There is a list for each of --field, --group-by and --order-by that is in use.
Columns = list[list[Value]]


class Piece(NamedTuple):
    """UTF-8 that ends between two words, with a LF at each boundary."""

    data: bytes
    whole: bool = False  # whether its runs are finished tokens, which no tokenizer may change


@dataclass
class Reading:
    """One pass over a corpus."""

    settings: ReadingSettings
    progress: Progress = field(default_factory=Progress)
    scratch_folder: Path | None = None
    one_line_per_text: bool = False  # a LF ends every text, even an empty one, and nothing else
    boundaries: set[str] = field(default_factory=set)  # those that its texts were given
    saw_items: bool = False  # whether any of it was finished tokens
    _files: Counter[tuple[int, str]] = field(default_factory=Counter)
    _examples: dict[tuple[int, str], str] = field(default_factory=dict)

    def note(self, what: str, name: str, level: int = logging.INFO) -> None:
        """Tell the user this of a file, once for all the files of which it is true."""
        self._files[level, what] += 1
        self._examples.setdefault((level, what), name)

    def report(self) -> None:
        for (level, what), files in self._files.items():
            others = f" and {files - 1:,} more" if files > 1 else ""
            log.log(level, "%s%s: %s", self._examples[level, what], others, what)
