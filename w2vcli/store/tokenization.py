"""The file that records how text became a vocabulary's words."""

import json
from pathlib import Path
from typing import NamedTuple

from w2vcli.errors import W2VError

Phrase = tuple[str, str]


class Tokenization(NamedTuple):
    """How text became a vocabulary's words. It lies beside the vocabulary, which stays plain."""

    tokenizer: str
    phrases: list[Phrase]

    def encode(self) -> bytes:
        tokenization = {
            "w2vcli": "vocabulary",
            "tokenizer": self.tokenizer,
            "phrases": self.phrases,
        }
        return json.dumps(tokenization, ensure_ascii=False).encode() + b"\n"

    @classmethod
    def beside(cls, vocabulary: Path) -> "Tokenization | None":
        if not (path := tokenization_path(vocabulary)).exists():
            return None
        try:
            tokenization = json.loads(path.read_bytes())
            return cls(tokenization["tokenizer"], [(a, b) for a, b in tokenization["phrases"]])
        except (ValueError, KeyError, TypeError):
            raise W2VError(f"{path} is damaged: build the vocabulary again") from None


def tokenization_path(vocabulary: Path) -> Path:
    return vocabulary.with_name(vocabulary.name + ".json")
