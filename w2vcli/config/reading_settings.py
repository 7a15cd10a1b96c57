"""The settings that turn files into words. `build-vocab` takes these alone."""

import re
from dataclasses import dataclass, replace
from typing import Self

from w2vcli.config.option import choice, setting
from w2vcli.errors import SettingsError

# The rules that can be left out, which docs/tokens.md explains. A stored file names those that it
# was made with, so a rule never changes: a better one gets a new name.
RULES = (
    *("abbreviations", "code", "elisions", "emoji", "forms", "html", "links", "lists"),
    *("long-phrases", "paragraphs", "scripts", "tags"),
)


@dataclass(frozen=True)
class ReadingSettings:
    format: str = choice(
        "How to read the files: lists has a row of items on each line. auto tells by each file.",
        *("auto", "text", "jsonl", "table", "lists"),
        in_checkpoint=False,
        if_absent="auto",
    )
    field: str | None = setting(
        None,
        str,
        "The column or JSON field to read, by name or number; by default, text.",
        in_checkpoint=False,
        everyday=True,
    )
    group_by: str | None = setting(
        None,
        str,
        "Make one session of the items of all rows that share this column's value.",
        in_checkpoint=False,
        everyday=True,
    )
    order_by: str | None = setting(
        None, str, "Order each session by this column of numbers or dates.", in_checkpoint=False
    )
    encoding: str = setting("utf-8", str, "Encoding of the corpus.", in_checkpoint=False)
    encoding_errors: str = choice(
        "Stop at bytes that do not decode, or replace them.",
        *("strict", "replace"),
        in_checkpoint=False,
        if_absent="strict",
    )
    boundary: str = choice(
        "What a window never reaches across: a line, but a paragraph in hard-wrapped prose.",
        *("auto", "line", "paragraph", "file"),
        automatic=True,
    )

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
        in_checkpoint=False,
        if_absent=False,
    )

    min_count: int = setting(
        5, int, "Drop words that occur less often.", 1, 1e9, inherited=True, everyday=True
    )
    max_vocab: int | None = setting(
        None, int, "Keep only this many of the most frequent words.", 2, 1e9
    )
    phrases: bool = setting(False, bool, "Join collocations such as new_york.", everyday=True)
    phrase_threshold: float = setting(
        0.3,
        float,
        "How tightly a phrase's words must hold together (NPMI).",
        0,
        1,
        in_checkpoint=False,
    )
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

    @property
    def fields(self) -> list[str]:
        """The columns that are read from each record."""
        return [self.field or "text", *filter(None, (self.group_by, self.order_by))]

    def with_implications(self) -> Self:
        """With what the choices made say of the others."""
        settings = self
        if (self.format == "lists" or self.group_by) and "items" not in self.given:
            settings = replace(settings, items=True, given=self.given | {"items"})
        if "tokenizer" not in self.given:
            return replace(settings, tokenizer="whitespace") if settings.items else settings
        if self.tokenizer == "words" and "rules" not in self.given:  # then for token lists too
            return replace(settings, rules=", ".join(sorted(self.rule_set - {"lists"})))
        return settings

    def check(self) -> None:
        if self.order_by and not self.group_by:
            raise SettingsError("--order-by orders the sessions of --group-by: pass that too")
        if self.group_by and not self.field:
            raise SettingsError("--group-by needs --field, to name the column of the items")
        if self.format == "text" and self.field:
            raise SettingsError("plain text has no fields: leave out --field or --format text")
        if unknown := sorted(self.rule_set.difference(RULES)):
            raise SettingsError(
                f"rules must be none or some of {', '.join(RULES)}, not {unknown[0]!r}"
            )
        try:
            "a".encode(self.encoding, "replace")
        except LookupError, UnicodeError:
            raise SettingsError(f"unknown encoding {self.encoding!r}") from None
        try:
            re.compile(self.token_pattern or "")
        except (re.error, RecursionError, OverflowError) as error:
            raise SettingsError(f"token_pattern is not a regular expression: {error}") from None
