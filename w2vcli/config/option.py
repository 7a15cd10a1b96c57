"""What can be said of one setting: what it accepts, and how runs and stored files treat it."""

import difflib
import math
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from w2vcli.errors import SettingsError


@dataclass(frozen=True)
class Option:
    """What one setting accepts."""

    kind: type
    help: str
    low: float = -math.inf
    high: float = math.inf
    choices: tuple[str, ...] = ()
    automatic: bool = False  # unless it is given, a value is chosen to fit the run
    inherited: bool = False  # unless it is given, --init takes it from the old model
    # Whether a checkpoint fits only a run with the same value. Where it is false, the setting
    # leaves the trained matrices alone, or acts only through the text, which has a checksum.
    in_checkpoint: bool = True
    if_absent: Any = None  # what a model or checkpoint from before this setting means by it
    everyday: bool = False  # --help shows it first

    def convert(self, name: str, value: Any) -> Any:
        """The value as its proper type, whether it came typed or as text."""
        try:
            if self.kind is bool:
                return _TRUTHS[str(value).lower()]
            if self.kind is Path:
                return _as_path(name, value)
            if self.kind is str and type(value) is int and not self.choices:  # a column's number
                return str(value)
            if self.kind is str and isinstance(value, str) and value in (self.choices or [value]):
                return value
            if self.kind is not str and not isinstance(value, bool):
                number = float(value)
                if self.low <= number <= self.high and self.kind(number) == number:
                    return self.kind(number)
        except SettingsError:
            raise
        except KeyError, TypeError, ValueError, OverflowError:
            pass
        raise SettingsError(f"{name} must be {self.accepts}, not {value!r:.80}")

    @property
    def accepts(self) -> str:
        if self.choices:
            return " or ".join(self.choices)
        if self.kind in (int, float):
            noun = "a whole number" if self.kind is int else "a number"
            return f"{noun} from {self.low:,.12g} to {self.high:,.12g}"
        return {bool: "true or false", Path: "a path", str: "text"}[self.kind]


def _as_path(name: str, value: Any) -> Path:
    if "\0" in str(path := Path(value)):
        raise ValueError
    try:
        return path.expanduser()
    except RuntimeError:
        raise SettingsError(
            f"{name} is {str(path)!r:.80}, but there is no such user's home: "
            "give the whole path, or begin it with ./"
        ) from None


_TRUTHS = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}


def setting(default: Any, kind: type, help: str, *bounds: float, **more: Any) -> Any:
    low, high = bounds or (-math.inf, math.inf)
    return field(default=default, metadata={"option": Option(kind, help, low, high, **more)})


def choice(help: str, *choices: str, **more: Any) -> Any:
    return setting(choices[0], str, help, choices=choices, **more)


def refuse_unknown(names: Iterable[str], known: Iterable[str]) -> None:
    for name in names:
        if name not in known:
            close = difflib.get_close_matches(name[:80].lower(), list(known), n=1)
            hint = f"; did you mean {close[0]}?" if close else ""
            raise SettingsError(f"unknown setting {name!r:.80}{hint}")
