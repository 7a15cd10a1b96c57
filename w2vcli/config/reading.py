"""The settings that turn files into words. `build-vocab` takes these alone."""

from dataclasses import dataclass

from w2vcli.config.option import choice, setting
from w2vcli.errors import SettingsError


@dataclass(frozen=True)
class ReadingSettings:
    tokenizer: str = choice(
        "words lower-cases and drops punctuation; whitespace keeps tokens as they are.",
        *("words", "whitespace"),
        inherited=True,
    )
    items: bool = setting(
        False,
        bool,
        "The tokens are ids of things, not words of a language.",
        inherited=True,
        if_absent=False,
    )
    encoding: str = setting("utf-8", str, "Encoding of the corpus.", in_checkpoint=False)
    field: str | None = setting(
        None, str, "Read JSON Lines and take this field (.jsonl files: text).", in_checkpoint=False
    )
    boundary: str = choice("What a window never reaches across.", "line", "paragraph", "file")
    min_count: int = setting(
        5, int, "Drop words that occur less often.", 1, 1e9, inherited=True, everyday=True
    )
    max_vocab: int | None = setting(
        None, int, "Keep only this many of the most frequent words.", 2, 1e9
    )
    phrases: bool = setting(False, bool, "Join collocations such as new_york.")
    threads: int = setting(
        1,
        int,
        "All usable cores; one for a small corpus.",
        1,
        1024,
        automatic=True,
        in_checkpoint=False,
    )

    given: frozenset[str] = frozenset()  # the settings that were chosen rather than left to us

    def check(self) -> None:
        try:
            "".encode(self.encoding)
        except (LookupError, UnicodeError):
            raise SettingsError(f"unknown encoding {self.encoding!r}") from None
