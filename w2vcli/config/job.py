"""A job is what the user asked for: flags, and a YAML file or a preset."""

import json
import os
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from w2vcli.config.option import as_path, refuse_unknown
from w2vcli.config.settings import OPTIONS
from w2vcli.errors import SettingsError

PRESETS = Path(__file__).parents[1] / "configs"
MAX_CONFIG_BYTES = 500_000  # room to name 10,000 files
type StrPath = str | os.PathLike[str]


@dataclass(frozen=True)
class Job:
    corpus: tuple[Path, ...]
    sentences: Iterable[Any] | None  # texts from Python, in place of the corpus
    output: Path | None
    eval_files: tuple[Path, ...]
    config: Path | None
    flags: dict[str, Any]  # the settings from flags or keywords, converted
    given: dict[str, Any]  # those, and the others that `config` sets
    recorded_files: list[Any]  # if it repeats a model's run, what that read

    @classmethod
    def create(
        cls,
        corpus: StrPath | Iterable[StrPath] = (),
        output: StrPath | None = None,
        config: StrPath | None = None,
        sentences: Iterable[Any] | None = None,
        eval_files: StrPath | Iterable[StrPath] = (),
        **flags: Any,
    ) -> Job:
        path = _find_config(config) if config else None
        read = _read_record if path and path.name == "model.json" else _read_config
        in_file = read(path) if path else {}
        file_corpus, file_output = in_file.pop("corpus", ()), in_file.pop("output", None)
        recorded_files, paths = in_file.pop("files", []), _as_paths("corpus", corpus)
        if paths or sentences is not None:
            recorded_files = []
        if paths and sentences is not None:
            raise SettingsError("pass either corpus or sentences, and not both")
        if sentences is None and not (paths := paths or tuple(file_corpus)):
            raise SettingsError("no corpus: name a text file, a folder, or - for standard input")
        refuse_unknown(flags, OPTIONS)
        flags = {k: OPTIONS[k].convert(k, v) for k, v in flags.items() if v is not None}
        output = Path(os.path.expanduser(output)) if output else file_output
        eval_files = _as_paths("eval", eval_files)
        return cls(
            paths, sentences, output, eval_files, path, flags, in_file | flags, recorded_files
        )

    @property
    def preset(self) -> str:
        """Its name, if `config` is one."""
        return self.config.stem if self.config and self.config.parent == PRESETS else ""


def _as_paths(name: str, paths: StrPath | Iterable[StrPath]) -> tuple[Path, ...]:
    parts = [paths] if isinstance(paths, str | os.PathLike) else list(paths)
    if not all(isinstance(part, str | os.PathLike) for part in parts):
        advice = ": pass token lists as sentences=" if name == "corpus" else ""
        raise SettingsError(f"{name} must be a path or a list of paths{advice}")
    return tuple(Path(os.path.expanduser(part)) for part in parts)


def preset_names() -> list[str]:
    return sorted(path.stem for path in PRESETS.glob("*.yaml"))


def _find_config(name: StrPath) -> Path:
    for path in (Path(os.path.expanduser(name)), PRESETS / f"{name}.yaml"):
        if os.path.exists(path) and not os.path.isdir(path):
            return path
    raise SettingsError(f"{name} is neither a file nor a preset ({', '.join(preset_names())})")


def _read_record(path: Path) -> dict[str, Any]:
    """A model's own run, from its model.json. training/record.py writes the part `repeat`."""
    try:
        record = json.loads(path.read_bytes())
        repeat = dict(record.get("repeat", {}))
        corpus = [part if part == "-" else path.parent / part for part in repeat.pop("corpus", ())]
        stored = {name: option.if_absent for name, option in OPTIONS.items()} | record["settings"]
        stored |= {name: value and path.parent / value for name, value in repeat.items()}
        files = [
            {k: each[k] for k in ("path", "size", "sha256")} for each in record.get("files", ())
        ]
        refuse_unknown(stored, OPTIONS)
        del stored["resume"], stored["distributed"]
        values = {k: OPTIONS[k].convert(k, v) for k, v in stored.items() if v is not None}
    except SettingsError as error:
        raise SettingsError(f"{path}: {error}") from None
    except ValueError, KeyError, TypeError, AttributeError, RecursionError:
        raise SettingsError(f"{path} is not the record of a training run") from None
    return values | {"corpus": list(map(Path, corpus)), "files": files}


def _read_config(path: Path) -> dict[str, Any]:
    import yaml

    try:
        root = _compose(path)
        if root is None or root.tag.endswith(":null"):
            return {}
        if root.id != "mapping" or any(key.id != "scalar" for key, _ in root.value):
            raise SettingsError("expected lines of `key: value`")
        values: dict[str, Any] = {}
        for key, node in root.value:
            if (name := key.value) in values:
                raise SettingsError(f"{name} is set twice (line {key.start_mark.line + 1})")
            refuse_unknown([name], [*OPTIONS, "corpus", "output"])
            values[name] = _config_value(name, node, path.parent)
        return {name: value for name, value in values.items() if value is not None}
    except OSError as error:
        raise SettingsError(f"cannot read {path}: {error.strerror}") from None
    except (yaml.YAMLError, SettingsError) as error:
        raise SettingsError(f"{path}: {' '.join(str(error).split())}") from None


def _compose(path: Path) -> Any:
    """The file's nodes. Values stay text until their setting converts them, so 010 is ten."""
    import yaml

    with open(path, "rb") as file:
        text = file.read(MAX_CONFIG_BYTES + 1)
    if len(text) > MAX_CONFIG_BYTES:
        raise SettingsError("a configuration is at most 500 KB. If this is a corpus, drop --config")
    loader, depth = getattr(yaml, "CSafeLoader", yaml.SafeLoader), 0
    # First without recursion, which deep nesting would break.
    for event in yaml.parse(text, loader):
        depth += isinstance(event, yaml.CollectionStartEvent)
        depth -= isinstance(event, yaml.CollectionEndEvent)
        if depth > 2:
            raise SettingsError("it is nested too deeply: a value is one item, or a list of them")
    return yaml.compose(text, loader)


def _config_value(name: str, node: Any, folder: Path) -> Any:
    if node.tag.endswith(":null"):
        return None
    items = node.value if name == "corpus" and node.id == "sequence" else [node]
    if any(item.id != "scalar" for item in items):
        raise SettingsError(f"{name} must be a single value")
    if name in OPTIONS and not OPTIONS[name].is_path:
        return OPTIONS[name].convert(name, node.value)
    paths = [as_path(name, item.value) for item in items]
    paths = [path if str(path) == "-" else folder / path for path in paths]
    return paths if name == "corpus" else paths[0]
