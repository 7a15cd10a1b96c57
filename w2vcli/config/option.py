"""What can be said of one setting: what it accepts, and how runs and stored files treat it."""

import contextlib
import difflib
import math
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import click

from w2vcli.errors import SettingsError

PATH = click.Path(readable=False, path_type=Path)


@dataclass(frozen=True)
class Option:
    type: click.ParamType[Any]
    help: str
    everyday: bool = False  # --help shows it first
    automatic: bool = False  # unless it is given, a value is chosen to fit the run
    inherited: bool = False  # unless it is given, --init takes it from the old model
    # Whether a checkpoint fits only a run with the same value. Where it is false, the setting
    # leaves the trained matrices alone, or acts only through the text, which has a checksum.
    binds_checkpoint: bool = True
    if_absent: Any = None  # what a model or checkpoint from before this setting means by it

    @property
    def is_path(self) -> bool:
        return self.type is PATH

    def convert(self, name: str, value: Any) -> Any:
        """The value as its proper type, whether it came from a flag, a file or Python."""
        if self.is_path:
            return as_path(name, value)
        text = str(value)
        with contextlib.suppress(click.BadParameter, ValueError):
            if isinstance(self.type, click.IntRange) and float(text).is_integer():
                text = str(int(float(text)))  # as people write 1e6
            converted = self.type.convert(text, None, None)
            is_nan = isinstance(converted, float) and math.isnan(converted)  # passes any bounds
            if not is_nan and (isinstance(value, str) or not isinstance(value, Collection)):
                return converted
        raise SettingsError(f"{name} must be {self._accepts}, not {value!r:.80}")

    @property
    def _accepts(self) -> str:
        match self.type:
            case click.Choice(choices=choices):
                return " or ".join(choices)
            case click.IntRange(min=low, max=high):
                return f"a whole number from {low:,} to {high:,}"
            case click.FloatRange(min=low, max=high):
                return f"a number from {low:,.12g} to {high:,.12g}"
        return "true or false" if self.type is click.BOOL else "text"


def setting(default: Any, type: click.ParamType[Any], help: str, **traits: Any) -> Any:
    """A field of the settings. The traits are those of Option."""
    return field(default=default, metadata={"option": Option(type, help, **traits)})


def choice(choices: list[str], help: str, **traits: Any) -> Any:
    """A setting whose default is the first of its choices."""
    return setting(choices[0], click.Choice(choices), help, **traits)


def as_path(name: str, value: Any) -> Path:
    """With ~ for the home folder, as no shell expands it in a file or in Python."""
    try:
        path = Path(value).expanduser()
        if "\0" not in str(path):
            return path
    except RuntimeError:
        raise SettingsError(
            f"{name} is {str(value)!r:.80}, but there is no such user's home: "
            "give the whole path, or begin it with ./"
        ) from None
    except TypeError:
        pass
    raise SettingsError(f"{name} must be a path, not {value!r:.80}")


def refuse_unknown(names: Iterable[str], known: Collection[str]) -> None:
    for name in names:
        if name not in known:
            close = difflib.get_close_matches(name[:80].lower(), known, n=1)
            hint = f"; did you mean {close[0]}?" if close else ""
            raise SettingsError(f"unknown setting {name!r:.80}{hint}")
