"""Checkpoints: the parameters and a cursor, in one .npz file beside the model."""

import dataclasses
import logging
import time
import zipfile

from w2vcli.config import Settings
from w2vcli.errors import W2VError
from w2vcli.store.arrays import read_npy_into, write_npy
from w2vcli.store.destination import Destination
from w2vcli.system.writing import synced, write_errors
from w2vcli.training.loop import Cursor
from w2vcli.training.saved_run import Damaged, Fingerprints, SavedRun, encode_state, open_checkpoint
from w2vcli.word2vec.parameters import Parameters

_LARGEST_COST = 0.01  # of the run's time, unless the user sets the interval

log = logging.getLogger(__name__)


class Checkpoints:
    def __init__(
        self,
        destination: Destination,
        settings: Settings,
        fingerprints: Fingerprints,
        parameters: Parameters,
    ) -> None:
        self.path, self._partial = destination.checkpoint, destination.work / "checkpoint"
        self.settings, self._fingerprints, self._parameters = settings, fingerprints, parameters
        self._due_at = time.monotonic() + settings.checkpoint_every

    def is_due(self) -> bool:
        return time.monotonic() >= self._due_at

    def save(self, cursor: Cursor) -> None:
        began, settings = time.monotonic(), self.settings
        state = encode_state(settings, self._fingerprints, cursor)
        try:
            with write_errors(self.path):
                with synced(self._partial) as file, zipfile.ZipFile(file, "w") as archive:
                    archive.writestr("state.json", state)
                    for name, array in self._parameters.items():
                        with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
                            write_npy(member, array)
                self._partial.replace(self.path)
        finally:
            self._partial.unlink(missing_ok=True)
            wait = settings.checkpoint_every
            if "checkpoint_every" not in settings.given:
                wait = max(wait, (time.monotonic() - began) / _LARGEST_COST)
            self._due_at = time.monotonic() + wait

    def save_or_warn(self, cursor: Cursor) -> None:
        """A full disk may have room again by the end, so it is no reason to give up the run."""
        try:
            self.save(cursor)
        except W2VError as error:
            log.warning("%s; training goes on without this checkpoint", error)

    def restore(self, saved: SavedRun | str, chunks: int) -> Cursor | None:
        """Load the checkpoint if that is wanted, and it is this run's. If not, set it aside."""
        if not self.settings.resume:
            reason = "--resume was not given"
        elif isinstance(saved, str):
            reason = saved
        elif differences := saved.differences(self.settings, self._fingerprints):
            reason = f"it has {', '.join(differences)}"
        elif not self._load():
            reason = "it is damaged"
        else:
            cursor = saved.cursor
            log.info("resuming after %.2f of %s epochs", cursor.epochs_done, self.settings.epochs)
            # On another number of machines, an epoch has another number of chunks.
            done = cursor.done * chunks // cursor.chunks
            return dataclasses.replace(cursor, chunks=chunks, done=done)
        aside = self.path.with_name(f"{self.path.name}-{time.strftime('%Y%m%d-%H%M%S')}")
        while aside.exists():
            aside = aside.with_name(f"{aside.name}-1")
        self.path.rename(aside)
        log.warning(
            "starting afresh; an unfinished run's checkpoint is now %s, as %s", aside, reason
        )
        return None

    def _load(self) -> bool:
        try:
            with open_checkpoint(self.path) as archive:
                for name, array in self._parameters.items():
                    with archive.open(f"{name}.npy") as member:
                        read_npy_into(member, array)  # reading to its end checks its CRC
        except Damaged:
            return False
        return True
