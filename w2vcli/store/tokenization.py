"""The file that records how text became a vocabulary's words."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from w2vcli.errors import SettingsError, W2VError

if TYPE_CHECKING:
    from w2vcli.config import ReadingSettings

FORMAT = 2
Phrase = tuple[str, ...]


class Tokenization(NamedTuple):
    """How text became a vocabulary's words. It lies beside the vocabulary, which stays plain."""

    tokenizer: str
    rounds: Sequence[Sequence[Phrase]] = ()  # of phrases: a later one may join an earlier's
    keep_case: bool = False
    token_pattern: str | None = None
    rules: frozenset[str] = frozenset()
    is_segmented: bool = False  # whether the corpus had no spaces, which ICU put in

    @classmethod
    def of(cls, settings: ReadingSettings) -> Tokenization:
        return cls(
            settings.tokenizer, (), settings.keep_case, settings.token_pattern, settings.rule_set
        )

    @property
    def follows_rules(self) -> bool:
        return self.tokenizer == "words" and not self.token_pattern

    def as_settings(self) -> dict[str, Any]:
        return {
            "tokenizer": self.tokenizer,
            "keep_case": self.keep_case,
            "token_pattern": self.token_pattern,
            "rules": ", ".join(sorted(self.rules)) or "none",
        }

    def encode(self) -> bytes:
        stored = {"w2vcli": "vocabulary", "format": FORMAT, **self.as_settings()}
        stored |= {"segmented": True} if self.is_segmented else {}
        return json.dumps(stored | {"phrases": self.rounds}, ensure_ascii=False).encode() + b"\n"

    @classmethod
    def beside(cls, vocabulary: Path) -> Tokenization | None:
        path = tokenization_path(vocabulary)
        return cls.decode(path.read_bytes(), path) if path.exists() else None

    @classmethod
    def decode(cls, data: bytes, path: Path) -> Tokenization:
        from w2vcli.config import ReadingSettings  # late, as most queries never need it

        try:
            stored = json.loads(data)
            if (version := stored.get("format", 1)) > FORMAT:
                raise W2VError(f"{path} has format {version}: upgrade w2vcli")
            if version == 1:
                stored |= cls(stored["tokenizer"]).as_settings()
                stored["phrases"] = [stored["phrases"]]
            settings = ReadingSettings.of({name: stored[name] for name in cls("").as_settings()})
            rounds = [[(a, b, *more) for a, b, *more in found] for found in stored["phrases"]]
            rounds, is_segmented = list(filter(None, rounds)), bool(stored.get("segmented"))
            return cls.of(settings)._replace(rounds=rounds, is_segmented=is_segmented)
        except SettingsError as error:
            raise W2VError(f"{path} is damaged, or needs a newer w2vcli: {error}") from None
        except ValueError, KeyError, TypeError, AttributeError, RecursionError:
            raise W2VError(f"{path} is damaged: build the vocabulary again") from None


def tokenization_path(vocabulary: Path) -> Path:
    return vocabulary.with_name(vocabulary.name + ".json")
