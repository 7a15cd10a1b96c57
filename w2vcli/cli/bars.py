"""Progress on standard error: a bar on a terminal, and a line for each epoch anywhere."""

import logging
import sys

from w2vcli import progress

log = logging.getLogger(__name__)


class ShownProgress(progress.ShownProgress):
    def __init__(self) -> None:
        super().__init__(bar=sys.stderr.isatty() and log.isEnabledFor(logging.INFO))
