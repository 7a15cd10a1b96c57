"""Checkpoints: the two matrices and a cursor, in one .npz file beside the model."""

import contextlib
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
from w2vcli.training.weights import Weights

FORMAT = 1
_LARGEST_COST = 0.01  # of the run's time, unless the user sets the interval
# These leave the result alone, or act on it only through what the fingerprints cover.
_FREE_SETTINGS = {"threads", "resume", "checkpoint_every", "distributed", "vectors"}
_FREE_SETTINGS |= {"encoding", "field", "vocab", "init"}
_DAMAGE = (zipfile.BadZipFile, KeyError, ValueError, TypeError, EOFError)

log = logging.getLogger(__name__)


class Checkpoints:
    def __init__(
        self,
        destination: Destination,
        settings: Settings,
        corpus: Corpus,
        weights: Weights,
        start: int,
    ) -> None:
        """`start` is a checksum of the model that the run continues, or 0."""
        self.path, self._partial = destination.checkpoint, destination.work / "checkpoint"
        self._settings, self._corpus, self._weights, self._start = settings, corpus, weights, start
        self._due_at = time.monotonic() + settings.checkpoint_every

    def is_due(self) -> bool:
        return time.monotonic() >= self._due_at

    def save(self, cursor: Cursor) -> None:
        state = {"format": FORMAT, "run": self._run, "cursor": dataclasses.asdict(cursor)}
        began = time.monotonic()
        try:
            with write_errors(self.path):
                with synced(self._partial) as file, zipfile.ZipFile(file, "w") as archive:
                    archive.writestr("state.json", json.dumps(state))
                    for name in ("input", "output"):
                        with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
                            write_npy(member, getattr(self._weights, name))
                self._partial.replace(self.path)
        finally:
            self._partial.unlink(missing_ok=True)
            wait = self._settings.checkpoint_every
            if "checkpoint_every" not in self._settings.given:
                wait = max(wait, (time.monotonic() - began) / _LARGEST_COST)
            self._due_at = time.monotonic() + wait

    def save_or_warn(self, cursor: Cursor) -> None:
        """A full disk may have room again by the end, so it is no reason to give up the run."""
        try:
            self.save(cursor)
        except W2VError as error:
            log.warning("%s; training goes on without this checkpoint", error)

    def restore(self, cursor: Cursor) -> Cursor:
        """Load the checkpoint if it is wanted and is this run's. Any other is set aside."""
        if not self.path.exists():
            return cursor
        reason = "--resume was not given"
        if self._settings.resume:
            try:
                saved = self._load()
            except _Unfit as unfit:
                reason = str(unfit)
            except _DAMAGE:
                reason = "it is damaged"
            else:
                log.info(
                    "resuming after %.2f of %s epochs", saved.epochs_done, self._settings.epochs
                )
                # With another number of ranks, an epoch has another number of chunks.
                done = saved.done * cursor.chunks // saved.chunks
                return dataclasses.replace(saved, chunks=cursor.chunks, done=done)
        aside = self.path.with_name(f"{self.path.name}-{time.strftime('%Y%m%d-%H%M%S')}")
        while aside.exists():
            aside = aside.with_name(f"{aside.name}-1")
        self.path.rename(aside)
        log.warning(
            "starting afresh; an unfinished run's checkpoint is now %s, as %s", aside, reason
        )
        return cursor

    def _load(self) -> Cursor:
        with zipfile.ZipFile(self.path) as archive:
            state = json.loads(archive.read("state.json"))
            if state["format"] > FORMAT:
                raise _Unfit(f"its format {state['format']} needs a newer w2vcli")
            if differences := _differences(state["run"], self._run):
                raise _Unfit(f"it has {', '.join(differences)}")
            cursor = Cursor(**state["cursor"])
            if archive.testzip():  # before the matrices are touched, so that a fresh start is clean
                raise zipfile.BadZipFile
            for name in ("input", "output"):
                with archive.open(f"{name}.npy") as member:
                    read_npy_into(member, getattr(self._weights, name))
            return cursor

    @cached_property
    def _run(self) -> dict[str, Any]:
        return _identity(self._settings, self._corpus, self._start)


def settings_to_resume(path: Path, settings: Settings, corpus: Corpus, start: int) -> Settings:
    """A run keeps the automatic values that it began with, even if this release has better ones."""
    with contextlib.suppress(OSError, W2VError, *_DAMAGE), zipfile.ZipFile(path) as archive:
        theirs = json.loads(archive.read("state.json"))["run"]
        automatic = {
            name: option.convert(name, theirs["settings"][name])
            for name, option in OPTIONS.items()
            if option.automatic and name not in {*_FREE_SETTINGS, *theirs.get("given", ())}
        }
        kept = settings.with_defaults(**automatic)
        if kept != settings and not _differences(theirs, _identity(kept, corpus, start)):
            return kept
    return settings


def _identity(settings: Settings, corpus: Corpus, start: int) -> dict[str, Any]:
    """What makes a run the same as another."""
    return {
        "settings": {k: v for k, v in settings.as_json().items() if k not in _FREE_SETTINGS},
        "given": sorted(settings.given),
        "vocabulary": zlib.crc32(corpus.vocabulary.text),
        "text": None if settings.distributed else zlib.crc32(np.asarray(corpus.ids).data),
        "start": start,
    }


def _differences(theirs: dict[str, Any], ours: dict[str, Any]) -> list[str]:
    found = [
        f"{name} {value} (now {ours['settings'][name]})"
        for name, value in theirs["settings"].items()
        if ours["settings"].get(name, value) != value
    ]
    in_order = None in (ours["text"], theirs["text"]) or ours["text"] == theirs["text"]
    if ours["vocabulary"] != theirs["vocabulary"] or not in_order:
        found.insert(0, "another corpus or vocabulary")
    return found + ["another --init model"] * (ours["start"] != theirs["start"])


class _Unfit(Exception):
    """The checkpoint is whole, but is not one that this run can use."""
