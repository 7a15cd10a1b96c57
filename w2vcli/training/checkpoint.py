"""Checkpoints: the parameters and a cursor, in one .npz file beside the model."""

import dataclasses
import json
import logging
import time
import zipfile
import zlib
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from w2vcli.config import OPTIONS, Settings
from w2vcli.corpus.reader import Corpus
from w2vcli.errors import W2VError
from w2vcli.store.arrays import read_npy_into, write_npy
from w2vcli.store.destination import Destination
from w2vcli.system.writing import synced, write_errors
from w2vcli.training.loop import Cursor
from w2vcli.training.warm_start import WarmStart
from w2vcli.word2vec.parameters import Parameters

FORMAT = 2
_LARGEST_COST = 0.01  # of the run's time, unless the user sets the interval
_DAMAGE = (zipfile.BadZipFile, KeyError, ValueError, TypeError, AttributeError, EOFError)
_BINDING = {name: option for name, option in OPTIONS.items() if option.in_checkpoint}

log = logging.getLogger(__name__)


@dataclasses.dataclass(frozen=True)
class Fingerprints:
    """Checksums of what a run trains on. They are worked out only if a checkpoint needs them."""

    corpus: Corpus
    warm_start: WarmStart | None

    @cached_property
    def checksums(self) -> dict[str, int | None]:
        corpus = self.corpus
        is_whole = corpus.is_whole()  # and not one machine's share
        return {
            "vocabulary": zlib.crc32(corpus.vocabulary.text),
            "text": zlib.crc32(np.asarray(corpus.ids).data) if is_whole else None,
            "start": self.warm_start.checksum() if self.warm_start else 0,
        }


@dataclasses.dataclass(frozen=True)
class SavedRun:
    """What a checkpoint says of the run that wrote it."""

    settings: dict[str, Any]
    given: list[str]
    checksums: dict[str, int | None]
    cursor: Cursor

    @classmethod
    def read(cls, path: Path) -> "SavedRun | str":
        """The run, or else why the file is of no use."""
        try:
            with zipfile.ZipFile(path) as archive:
                state = json.loads(archive.read("state.json"))
            if state["format"] > FORMAT:
                return f"its format {state['format']} needs a newer w2vcli"
            run, settings = state["run"], {}
            for name, option in _BINDING.items():
                value = run["settings"].get(name, option.if_absent)
                settings[name] = None if value is None else option.convert(name, value)
            checksums = {name: run[name] for name in ("vocabulary", "text", "start")}
            return cls(settings, list(run.get("given", ())), checksums, Cursor(**state["cursor"]))
        except _DAMAGE:
            return "it is damaged"

    def choices(self) -> dict[str, Any]:
        """The values that were ours to choose, or that are as they were before their setting."""
        return {
            name: value
            for name, value in self.settings.items()
            if (_BINDING[name].automatic or value == _BINDING[name].if_absent)
            and name not in self.given
        }

    def differences(self, settings: Settings, fingerprints: Fingerprints | None) -> list[str]:
        """How it differs from a run with these settings. Without fingerprints, those alone."""
        now = settings.as_json()
        found = [f"{k} {v} (now {now[k]})" for k, v in self.settings.items() if v != now[k]]
        if fingerprints:
            ours, theirs = fingerprints.checksums, self.checksums
            in_order = None in (ours["text"], theirs["text"]) or ours["text"] == theirs["text"]
            if ours["vocabulary"] != theirs["vocabulary"] or not in_order:
                found.insert(0, "another corpus or vocabulary")
            if ours["start"] != theirs["start"]:
                found.append("another --init model")
        return found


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
        run = {
            "settings": {k: v for k, v in settings.as_json().items() if k in _BINDING},
            "given": sorted(settings.given),
            **self._fingerprints.checksums,
        }
        state = {"format": FORMAT, "run": run, "cursor": dataclasses.asdict(cursor)}
        try:
            with write_errors(self.path):
                with synced(self._partial) as file, zipfile.ZipFile(file, "w") as archive:
                    archive.writestr("state.json", json.dumps(state))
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
            with zipfile.ZipFile(self.path) as archive:
                for name, array in self._parameters.items():
                    with archive.open(f"{name}.npy") as member:
                        read_npy_into(member, array)  # reading to its end checks its CRC
        except _DAMAGE:
            return False
        return True
