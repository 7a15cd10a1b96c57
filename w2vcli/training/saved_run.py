"""What a checkpoint says of its run, and whether that is the run at hand."""

import contextlib
import dataclasses
import json
import zipfile
import zlib
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from w2vcli.config import OPTIONS, Settings
from w2vcli.corpus.reader import Corpus
from w2vcli.training.loop import Cursor
from w2vcli.training.warm_start import WarmStart

FORMAT = 2
# The settings that must be the same for a run to resume.
_BINDING = {name: option for name, option in OPTIONS.items() if option.in_checkpoint}
_FORMAT_1_PRESETS: dict[str, dict[str, float]] = {
    "fast": {"window": 6, "epochs": 3, "lr": 0.3},
    "best": {
        "dim": 192,
        "window": 20,
        "negative": 11,
        "ns_exponent": 0.65,
        "sample": 1e-3,
        "epochs": 16,
        "lr": 0.2,
    },
}


class Damaged(Exception):
    """The file is no whole checkpoint."""


@contextlib.contextmanager
def open_checkpoint(path: Path) -> Iterator[zipfile.ZipFile]:
    """A file that cannot be opened may be sound, so only what fails after that is damage."""
    with open(path, "rb") as file:
        try:
            with zipfile.ZipFile(file) as archive:
                yield archive
        except Exception as error:  # one wrong bit can make zipfile or NumPy raise almost anything
            raise Damaged from error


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


def encode_state(settings: Settings, fingerprints: Fingerprints, cursor: Cursor) -> str:
    """A checkpoint's state.json, which SavedRun reads."""
    run = {
        "settings": {k: v for k, v in settings.as_json().items() if k in _BINDING},
        "given": sorted(settings.given),
        "preset": settings.preset,
        "from_preset": sorted(settings.from_preset),
        **fingerprints.checksums,
    }
    state = {"format": FORMAT, "run": run, "cursor": dataclasses.asdict(cursor)}
    return json.dumps(state)


@dataclasses.dataclass(frozen=True)
class SavedRun:
    """What a checkpoint says of the run that wrote it."""

    settings: dict[str, Any]
    given: frozenset[str]
    preset: str
    from_preset: frozenset[str]
    checksums: dict[str, int | None]
    cursor: Cursor

    @classmethod
    def read(cls, path: Path) -> SavedRun | str:
        """The run, or else why the file is of no use."""
        try:
            with open_checkpoint(path) as archive:
                state = json.loads(archive.read("state.json"))
                if state["format"] > FORMAT:
                    return f"its format {state['format']} needs a newer w2vcli"
                return cls._decode(state)
        except Damaged:
            return "it is damaged"

    @classmethod
    def _decode(cls, state: dict[str, Any]) -> SavedRun:
        run, settings = state["run"], {}
        for name, option in _BINDING.items():
            value = run["settings"].get(name, option.if_absent)
            settings[name] = None if value is None else option.convert(name, value)
        checksums = {name: run[name] for name in ("vocabulary", "text", "start")}
        run |= _format_1_preset(settings) if state["format"] == 1 else {}
        given, from_preset = frozenset(run.get("given", ())), frozenset(run["from_preset"])
        cursor = Cursor(**state["cursor"])
        return cls(settings, given, run["preset"], from_preset, checksums, cursor)

    def our_choices(self, with_preset: bool) -> dict[str, Any]:
        """The values that the user did not choose: automatic ones, the preset's, and those that
        stand for a setting which the checkpoint's release did not have."""
        return {
            name: value
            for name, value in self.settings.items()
            if (with_preset and name in self.from_preset)
            or (
                name not in self.given
                and (_BINDING[name].automatic or value == _BINDING[name].if_absent)
            )
        }

    def differences(self, settings: Settings, fingerprints: Fingerprints | None) -> list[str]:
        """How it differs from a run with these settings. Without fingerprints, those alone."""
        now = settings.as_json()
        found = [f"{k} {v} (now {now[k]})" for k, v in self.settings.items() if v != now[k]]
        if fingerprints:
            ours, theirs = fingerprints.checksums, self.checksums
            # A run on several machines has no checksum of its text, so its counts must do.
            same_text = None in (ours["text"], theirs["text"]) or ours["text"] == theirs["text"]
            if ours["vocabulary"] != theirs["vocabulary"] or not same_text:
                found.insert(0, "another corpus or vocabulary")
            if ours["start"] != theirs["start"]:
                found.append("another --init model")
        return found


def _format_1_preset(settings: dict[str, Any]) -> dict[str, Any]:
    """Format 1 did not name its preset. Those that have changed are known by their values."""
    for preset, values in _FORMAT_1_PRESETS.items():
        if len(same := [k for k, v in values.items() if settings[k] == v]) > len(values) / 2:
            return {"preset": preset, "from_preset": same}
    return {"preset": "", "from_preset": []}
