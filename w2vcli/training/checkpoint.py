"""Checkpoints: the parameters, the settings and a cursor, in one .npz file beside the model."""

import contextlib
import dataclasses
import json
import logging
import time
import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from w2vcli.config import OPTIONS, Job
from w2vcli.corpus.reader import Corpus
from w2vcli.store.arrays import read_npy_into, write_npy
from w2vcli.system.writing import synced, write_errors
from w2vcli.training.loop import Cursor
from w2vcli.training.warm_start import OldModel
from w2vcli.word2vec.parameters import Parameters

FORMAT = 2
# Unless the user chose them, these are what reading found, and it finds them again.
_FOUND_BY_READING = frozenset({"boundary", "tokenizer"})

log = logging.getLogger(__name__)


class Unfit(Exception):
    """A checkpoint cannot be resumed, for this reason."""


@dataclasses.dataclass(frozen=True)
class SavedRun:
    """What a checkpoint says of its run, in state.json."""

    path: Path
    settings: dict[str, Any]
    given: frozenset[str]
    preset: str | None  # "" for none, and None in format 1, which did not say
    checksums: dict[str, int | None]  # of the vocabulary, the text, and the --init model ("start")
    cursor: Cursor

    @classmethod
    def read(cls, path: Path, job: Job, old_model: OldModel | None) -> SavedRun:
        """Raises Unfit unless the job is to resume this run, as far as shows without its text."""
        if not job.given.get("resume"):
            raise Unfit("--resume was not given")
        with _opened(path) as archive:
            state = json.loads(archive.read("state.json"))
            if state["format"] > FORMAT:
                raise Unfit(f"its format {state['format']} needs a newer w2vcli")
            run = state["run"]
            given, preset = frozenset(run.get("given", ())), run.get("preset")
            checksums = {name: run[name] for name in ("vocabulary", "text", "start")}
            settings, cursor = _decoded(run["settings"]), Cursor(**state["cursor"])
        saved = cls(path, settings, given, preset, checksums, cursor)
        differences = [
            f"{name} {settings[name]} (now {value})"
            for name, value in saved.insisted_on(job).items()
            if OPTIONS[name].binds_checkpoint and settings[name] != value
        ]
        if checksums["start"] != (old_model.checksum if old_model else 0):
            differences.append("another --init model")
        if differences:
            raise Unfit(f"it has {', '.join(differences)}")
        return saved

    def insisted_on(self, job: Job) -> dict[str, Any]:
        """The job's choices, less those of the run's own preset, which an upgrade may change."""
        return job.flags if job.preset and self.preset in (job.preset, None) else job.given

    @property
    def values(self) -> dict[str, Any]:
        """The settings that it supplies to a resumed run."""
        left_out = _FOUND_BY_READING - self.given
        return {name: value for name, value in self.settings.items() if name not in left_out}

    def is_of(self, corpus: Corpus) -> bool:
        # A run on several machines has no checksum of its text, so its counts must do.
        pairs = ((ours, self.checksums[name]) for name, ours in corpus.checksums.items())
        return all(ours == theirs or None in (ours, theirs) for ours, theirs in pairs)

    def restore(self, parameters: Parameters, chunks: int) -> Cursor:
        """On another number of machines, an epoch has another number of `chunks`."""
        with _opened(self.path) as archive:
            for name, array in parameters.items():
                with archive.open(f"{name}.npy") as member:
                    read_npy_into(member, array)  # reading to its end checks its CRC
        cursor, epochs = self.cursor, self.settings["epochs"]
        log.info("resuming after %.2f of %s epochs", cursor.epochs_done, epochs)
        done = cursor.done * chunks // cursor.chunks
        return dataclasses.replace(cursor, chunks=chunks, done=done)

    def write(self, parameters: Parameters, partial: Path) -> None:
        """The file appears whole, as it is first written at `partial`."""
        run = {"settings": self.settings, "given": sorted(self.given), "preset": self.preset}
        cursor = dataclasses.asdict(self.cursor)
        state = {"format": FORMAT, "run": run | self.checksums, "cursor": cursor}
        try:
            with write_errors(self.path):
                with synced(partial) as file, zipfile.ZipFile(file, "w") as archive:
                    archive.writestr("state.json", json.dumps(state))
                    for name, array in parameters.items():
                        with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
                            write_npy(member, array)
                partial.replace(self.path)
        finally:
            partial.unlink(missing_ok=True)


def set_aside(path: Path, reason: str) -> None:
    aside = path.with_name(f"{path.name}-{time.strftime('%Y%m%d-%H%M%S')}")
    while aside.exists():
        aside = aside.with_name(f"{aside.name}-1")
    path.rename(aside)
    log.warning("starting afresh; an unfinished run's checkpoint is now %s, as %s", aside, reason)


def _decoded(stored: dict[str, Any]) -> dict[str, Any]:
    """The settings that define the run. The others are about its files and its machine."""
    settings = {}
    for name, option in OPTIONS.items():
        if option.binds_checkpoint or (option.inherited and name in stored):
            value = stored.get(name, option.if_absent)
            settings[name] = None if value is None else option.convert(name, value)
    return settings


@contextlib.contextmanager
def _opened(path: Path) -> Iterator[zipfile.ZipFile]:
    """A file that cannot be opened may be sound, so only what fails after that is damage."""
    with open(path, "rb") as file:
        try:
            with zipfile.ZipFile(file) as archive:
                yield archive
        except Unfit:
            raise
        except Exception as error:  # one wrong bit can make zipfile or NumPy raise almost anything
            raise Unfit("it is damaged") from error
