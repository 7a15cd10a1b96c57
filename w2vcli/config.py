"""The settings. Flags, YAML keys, keyword arguments, docs and model.json all come from here."""

import difflib
import math
import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, fields, replace
from pathlib import Path
from typing import Any

from w2vcli.errors import SettingsError

PRESETS = Path(__file__).parent / "configs"
StrPath = str | os.PathLike[str]


@dataclass(frozen=True)
class Option:
    """What one setting accepts."""

    kind: type
    help: str
    low: float = -math.inf
    high: float = math.inf
    choices: tuple[str, ...] = ()
    reading: bool = False  # build-vocab takes it too
    automatic: bool = False  # unless it is given, a value is chosen to fit the run

    def convert(self, name: str, value: Any) -> Any:
        """The value as its proper type, whether it came typed or as text."""
        try:
            if self.kind is bool:
                return _TRUTHS[str(value).lower()]
            if self.kind is Path:
                return Path(value).expanduser()
            if self.kind is str and isinstance(value, str) and value in (self.choices or [value]):
                return value
            if self.kind is not str and not isinstance(value, bool):
                number = float(value)
                if self.low <= number <= self.high and self.kind(number) == number:
                    return self.kind(number)
        except (KeyError, TypeError, ValueError, OverflowError):
            pass
        raise SettingsError(f"{name} must be {self.accepts}, not {value!r}")

    @property
    def accepts(self) -> str:
        if self.choices:
            return " or ".join(self.choices)
        if self.kind in (int, float):
            noun = "a whole number" if self.kind is int else "a number"
            return f"{noun} from {self.low:,.12g} to {self.high:,.12g}"
        return {bool: "true or false", Path: "a path", str: "text"}[self.kind]


_TRUTHS = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}


def _setting(default: Any, kind: type, help: str, *bounds: float, **more: Any) -> Any:
    low, high = bounds or (-math.inf, math.inf)
    return field(default=default, metadata={"option": Option(kind, help, low, high, **more)})


def _choice(help: str, *choices: str, **more: Any) -> Any:
    return _setting(choices[0], str, help, choices=choices, **more)


@dataclass(frozen=True)
class Settings:
    """Everything that shapes a run. training/defaults.py fills in the automatic values."""

    tokenizer: str = _choice(
        "words lower-cases and drops punctuation; whitespace keeps tokens as they are.",
        *("words", "whitespace"),
        reading=True,
    )
    encoding: str = _setting("utf-8", str, "Encoding of the corpus.", reading=True)
    field: str | None = _setting(
        None, str, "Read JSON Lines and take this field (.jsonl files: text).", reading=True
    )
    boundary: str = _choice(
        "What a window never reaches across.", "line", "paragraph", "file", reading=True
    )
    min_count: int = _setting(5, int, "Drop words that occur less often.", 1, 1e9, reading=True)
    max_vocab: int | None = _setting(
        None, int, "Keep only this many of the most frequent words.", 2, 1e9, reading=True
    )
    phrases: bool = _setting(False, bool, "Join collocations such as new_york.", reading=True)
    threads: int = _setting(
        1, int, "All usable cores; one for a small corpus.", 1, 1024, reading=True, automatic=True
    )

    model: str = _choice(
        "cbow predicts a word from its context; skipgram, the context from a word.",
        *("cbow", "skipgram"),
    )
    loss: str = _choice(
        "Negative sampling, hierarchical softmax, or the exact softmax (slow).",
        *("negative", "hierarchical", "softmax"),
    )
    dim: int = _setting(100, int, "Numbers in a vector.", 1, 10_000)
    window: int = _setting(5, int, "Most context words on each side.", 1, 1000, automatic=True)
    fixed_window: bool = _setting(False, bool, "Use the whole window, not a random part of it.")
    context: str = _choice("Which side of a word is its context.", "both", "left", "right")
    negative: int = _setting(5, int, "Noise words for each window.", 1, 1000)
    ns_exponent: float = _setting(
        0.75, float, "Noise words are drawn by count to this power.", -2, 2
    )
    vectors: str = _choice(
        "What to publish: sum (input + output, centred) for negative sampling, else input.",
        *("sum", "input", "output"),
        automatic=True,
    )

    vocab: Path | None = _setting(None, Path, "Use the words of this vocabulary file.")
    epochs: int = _setting(1, int, "Passes over the corpus.", 1, 1e6, automatic=True)
    lr: float = _setting(0.025, float, "Starting learning rate.", 1e-9, 1e6, automatic=True)
    sample: float = _setting(
        0.0, float, "Subsample words above this frequency; 0 keeps all.", 0, 1, automatic=True
    )
    batch_size: int = _setting(
        1, int, "Most windows in a step of the exact softmax.", 1, 8192, automatic=True
    )
    seed: int = _setting(1, int, "Seed of all randomness.", 0, 2**32 - 1)
    init: Path | None = _setting(None, Path, "Start from this model or vector file.")
    resume: bool = _setting(False, bool, "Go on from the last checkpoint, if there is one.")
    checkpoint_every: float = _setting(
        60.0, float, "Seconds between checkpoints; 0 saves at every chance.", 0, 1e9, automatic=True
    )
    distributed: bool = _setting(False, bool, "Train with all the ranks of this MPI job.")

    given: frozenset[str] = frozenset()  # the settings that were chosen rather than left to us

    def updated(self, values: Mapping[str, Any]) -> "Settings":
        """A copy with these choices, checked. None means no choice."""
        _refuse_unknown(values, OPTIONS)
        chosen = {k: OPTIONS[k].convert(k, v) for k, v in values.items() if v is not None}
        settings = replace(self, **chosen, given=self.given.union(chosen))
        settings._check()
        return settings

    def with_defaults(self, **values: Any) -> "Settings":
        """A copy with these values wherever no choice was made."""
        return replace(self, **{k: v for k, v in values.items() if k not in self.given})

    def as_json(self) -> dict[str, Any]:
        values = {name: getattr(self, name) for name in OPTIONS}
        return {k: str(v) if isinstance(v, Path) else v for k, v in values.items()}

    def _check(self) -> None:
        try:
            "".encode(self.encoding)
        except (LookupError, UnicodeError):
            raise SettingsError(f"unknown encoding {self.encoding!r}") from None
        if self.loss == "hierarchical" and "vectors" in self.given and self.vectors != "input":
            raise SettingsError(
                "hierarchical softmax has no output vector per word: use --vectors input"
            )


OPTIONS: dict[str, Option] = {f.name: f.metadata["option"] for f in fields(Settings) if f.metadata}


@dataclass(frozen=True)
class Job:
    """What to read, where to write, and how."""

    corpus: tuple[Path, ...]
    output: Path | None
    settings: Settings
    config: Path | None = None

    @classmethod
    def create(
        cls,
        corpus: StrPath | Iterable[StrPath] = (),
        output: StrPath | None = None,
        config: StrPath | None = None,
        **flags: Any,
    ) -> "Job":
        """Flags beat the configuration file, and the file beats the defaults."""
        path = _find_config(config) if config else None
        values = _read_config(path) if path else {}
        named_corpus, named_output = values.pop("corpus", ()), values.pop("output", None)
        given = [corpus] if isinstance(corpus, str | os.PathLike) else list(corpus)
        if not all(isinstance(part, str | os.PathLike) for part in given):
            raise SettingsError(
                "corpus must be a path or a list of paths: write the text to a file"
            )
        if not (given or named_corpus):
            raise SettingsError("no corpus: name a text file, a folder, or - for standard input")
        _refuse_unknown(flags, OPTIONS)
        settings = Settings().updated(values | {k: v for k, v in flags.items() if v is not None})
        parts = tuple(map(Path, given or named_corpus))
        return cls(parts, Path(output) if output else named_output, settings, path)


def preset_names() -> list[str]:
    return sorted(path.stem for path in PRESETS.glob("*.yaml"))


def _find_config(name: StrPath) -> Path:
    for path in (Path(name), PRESETS / f"{name}.yaml"):
        if path.exists() and not path.is_dir():
            return path
    raise SettingsError(f"{name} is neither a file nor a preset ({', '.join(preset_names())})")


def _read_config(path: Path) -> dict[str, Any]:
    import yaml

    try:
        # Values stay text until their setting converts them, so 1e-4 is a number and 010 is ten.
        root = yaml.compose(path.read_bytes(), yaml.SafeLoader)
        if root is None or root.tag.endswith(":null"):
            return {}
        if not isinstance(root, yaml.MappingNode):
            raise SettingsError("expected lines of `key: value`")
        values: dict[str, Any] = {}
        for key, node in root.value:
            if (name := str(key.value)) in values:
                raise SettingsError(f"{name} is set twice (line {key.start_mark.line + 1})")
            _refuse_unknown([name], [*OPTIONS, "corpus", "output"])
            values[name] = _config_value(name, node, path.parent)
        return {name: value for name, value in values.items() if value is not None}
    except (yaml.YAMLError, SettingsError) as error:
        raise SettingsError(f"{path}: {' '.join(str(error).split())}") from None


def _config_value(name: str, node: Any, folder: Path) -> Any:
    if node.tag.endswith(":null"):
        return None
    items = node.value if name == "corpus" and node.id == "sequence" else [node]
    if any(item.id != "scalar" for item in items):
        raise SettingsError(f"{name} must be a single value")
    option = OPTIONS.get(name, Option(Path, "corpus or output"))
    values = [option.convert(name, item.value) for item in items]
    if option.kind is Path:
        values = [value if str(value) == "-" else folder / value for value in values]
    return values if name == "corpus" else values[0]


def _refuse_unknown(names: Iterable[str], known: Iterable[str]) -> None:
    for name in names:
        if name not in known:
            close = difflib.get_close_matches(name.lower(), list(known), n=1)
            hint = f"; did you mean {close[0]}?" if close else ""
            raise SettingsError(f"unknown setting {name!r}{hint}")
