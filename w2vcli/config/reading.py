"""The settings that turn files into words. `build-vocab` takes these alone."""

import re
from dataclasses import dataclass

from w2vcli.config.option import choice, setting
from w2vcli.errors import SettingsError

# The rules that can be left out, which docs/corpus.md explains. A stored file names those that it
# was made with, so a rule never changes: a better one gets a new name.
RULES = (
    *("abbreviations", "code", "elisions", "emoji", "forms", "html", "links", "lists"),
    *("long-phrases", "paragraphs", "scripts", "tags"),
)


@dataclass(frozen=True)
class ReadingSettings:
    encoding: str = setting("utf-8", str, "Encoding of the corpus.", in_checkpoint=False)
    field: str | None = setting(
        None, str, "Read JSON Lines and take this field (.jsonl files: text).", in_checkpoint=False
    )
    boundary: str = choice("What a window never reaches across.", "line", "paragraph", "file")

    tokenizer: str = choice(
        "words lower-cases and drops punctuation; whitespace keeps tokens as they are.",
        *("words", "whitespace"),
        inherited=True,
    )
    keep_case: bool = setting(
        False, bool, "Do not lower-case words.", inherited=True, if_absent=False, everyday=True
    )
    token_pattern: str | None = setting(
        None, str, "Tokens are this regular expression's matches between spaces.", inherited=True
    )
    rules: str = setting(
        ", ".join(RULES),
        str,
        "The optional reading rules to follow, or none.",
        inherited=True,
        if_absent="none",
    )
    items: bool = setting(
        False,
        bool,
        "The tokens are ids of things, not words of a language.",
        inherited=True,
        if_absent=False,
    )

    min_count: int = setting(
        5, int, "Drop words that occur less often.", 1, 1e9, inherited=True, everyday=True
    )
    max_vocab: int | None = setting(
        None, int, "Keep only this many of the most frequent words.", 2, 1e9
    )
    phrases: bool = setting(False, bool, "Join collocations such as new_york.", everyday=True)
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

    @property
    def rule_set(self) -> frozenset[str]:
        return frozenset(self.rules.replace(",", " ").split()) - {"none"}

    def check(self) -> None:
        if unknown := sorted(self.rule_set.difference(RULES)):
            raise SettingsError(
                f"rules must be none or some of {', '.join(RULES)}, not {unknown[0]!r}"
            )
        try:
            "".encode(self.encoding)
        except (LookupError, UnicodeError):
            raise SettingsError(f"unknown encoding {self.encoding!r}") from None
        try:
            re.compile(self.token_pattern or "")
        except (re.error, RecursionError, OverflowError) as error:
            raise SettingsError(f"token_pattern is not a regular expression: {error}") from None
