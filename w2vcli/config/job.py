"""A job: flags, a YAML file or a preset, put together."""

import os
from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from w2vcli.config.option import Option, refuse_unknown
from w2vcli.config.settings import OPTIONS, Settings
from w2vcli.errors import SettingsError

PRESETS = Path(__file__).parents[1] / "configs"
MAX_CONFIG_BYTES = 500_000  # room to name 10,000 files
StrPath = str | os.PathLike[str]


@dataclass(frozen=True)
class Job:
    """What to read, where to write, and how."""

    corpus: tuple[Path, ...]
    output: Path | None
    settings: Settings
    config: Path | None = None
    sentences: Iterable[Any] | None = None  # texts from Python, in place of the corpus

    @classmethod
    def create(
        cls,
        corpus: StrPath | Iterable[StrPath] = (),
        output: StrPath | None = None,
        config: StrPath | None = None,
        sentences: Iterable[Any] | None = None,
        **flags: Any,
    ) -> Job:
        """Flags beat the configuration file, and the file beats the defaults."""
        path = _find_config(config) if config else None
        values = _read_config(path) if path else {}
        named_corpus, named_output = values.pop("corpus", ()), values.pop("output", None)
        given = _as_paths(corpus)
        if given and sentences is not None:
            raise SettingsError("pass either corpus or sentences, and not both")
        if not (given or named_corpus) and sentences is None:
            raise SettingsError("no corpus: name a text file, a folder, or - for standard input")
        refuse_unknown(flags, OPTIONS)
        flags = {name: value for name, value in flags.items() if value is not None}
        settings = Settings().updated(values | flags)
        if path and path.parent == PRESETS:
            settings = replace(
                settings, preset=path.stem, from_preset=frozenset(values.keys() - flags.keys())
            )
        parts = tuple(given or named_corpus) if sentences is None else ()
        output = Path(output) if output else named_output
        return cls(parts, output, settings.with_implications(), path, sentences)


def _as_paths(corpus: StrPath | Iterable[StrPath]) -> list[Path]:
    paths = []
    for part in [corpus] if isinstance(corpus, str | os.PathLike) else corpus:
        if not isinstance(part, str | os.PathLike):
            raise SettingsError(
                "corpus must be a path or a list of paths: pass token lists as sentences="
            )
        paths.append(Path(part))
    return paths


def preset_names() -> list[str]:
    return sorted(path.stem for path in PRESETS.glob("*.yaml"))


def _find_config(name: StrPath) -> Path:
    for path in (Path(name), PRESETS / f"{name}.yaml"):
        if os.path.exists(path) and not os.path.isdir(path):
            return path
    raise SettingsError(f"{name} is neither a file nor a preset ({', '.join(preset_names())})")


def _read_config(path: Path) -> dict[str, Any]:
    import yaml

    try:
        root = _compose(path)
        if root is None or root.tag.endswith(":null"):
            return {}
        if not isinstance(root, yaml.MappingNode):
            raise SettingsError("expected lines of `key: value`")
        values: dict[str, Any] = {}
        for key, node in root.value:
            if key.id != "scalar":
                raise SettingsError("expected lines of `key: value`")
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
    for event in yaml.parse(
        text, loader
    ):  # first without recursion, which deep nesting would break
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
    option = OPTIONS.get(name, Option(Path, "corpus or output"))
    values = [option.convert(name, item.value) for item in items]
    if option.kind is Path:
        values = [value if str(value) == "-" else folder / value for value in values]
    return values if name == "corpus" else values[0]
