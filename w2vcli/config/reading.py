"""The settings that turn files into words. `build-vocab` takes these alone."""

import dataclasses
import functools
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Self

import click
from click import BOOL, STRING, FloatRange, IntRange

from w2vcli.config.option import PATH, Option, choice, refuse_unknown, setting
from w2vcli.errors import SettingsError

# The rules that can be left out, which docs/input.md explains. A stored file names those that it
# was made with, so a rule never changes: a better one gets a new name.
RULES = (
    *("abbreviations", "baskets", "code", "colours", "elisions", "emoji", "forms", "html"),
    *("labels", "links", "lists", "long-phrases", "nulls", "paragraphs", "scripts", "segmenting"),
    *("tags", "variants", "wrapping"),
)

# A setting that acts only through the text, of which a checkpoint has a checksum.
_of_text = functools.partial(setting, binds_checkpoint=False)


def _sorted_rules(text: str) -> str:
    """One spelling for each set of rules, so that equal sets compare equal."""
    return ", ".join(sorted(set(text.replace(",", " ").split()) - {"none"})) or "none"


@dataclasses.dataclass(frozen=True)
class ReadingSettings:
    format: str = choice(
        ["auto", "text", "jsonl", "table", "lists", "xml"],
        "How to read the files: lists has a row of items on each line. auto tells by each file.",
        binds_checkpoint=False,
    )
    field: str | None = _of_text(
        None,
        STRING,
        "The column, JSON field or XML element to read, by name or number; by default, text.",
        everyday=True,
    )
    group_by: str | None = _of_text(
        None,
        STRING,
        "Make one session of the items of all rows that share this column's value.",
        everyday=True,
    )
    order_by: str | None = _of_text(
        None, STRING, "Order each session by this column of numbers or dates."
    )
    header: bool | None = _of_text(
        None, BOOL, "Whether a table's first row names its columns.", automatic=True
    )
    where: str | None = _of_text(None, STRING, "Read only the rows that meet this SQL condition.")
    include: str | None = _of_text(
        None, STRING, "In folders and archives, read only the files that match this pattern."
    )
    encoding: str = _of_text("utf-8", STRING, "Encoding of the corpus.")
    encoding_errors: str = choice(
        ["strict", "replace"],
        "Stop at bytes that do not decode, or replace them.",
        binds_checkpoint=False,
    )
    boundary: str = choice(
        ["auto", "line", "paragraph", "file"],
        "What a window never reaches across: a line, but a paragraph in hard-wrapped prose.",
        automatic=True,
    )

    tokenizer: str = choice(
        ["words", "whitespace"],
        "words lower-cases and drops punctuation; whitespace keeps tokens as they are.",
        inherited=True,
    )
    keep_case: bool = setting(
        False, BOOL, "Do not lower-case words.", inherited=True, if_absent=False, everyday=True
    )
    token_pattern: str | None = setting(
        None, STRING, "Tokens are this regular expression's matches between spaces.", inherited=True
    )
    rules: str = setting(
        _sorted_rules(" ".join(RULES)),
        click.types.FuncParamType(_sorted_rules),
        "The optional reading rules to follow, or none.",
        inherited=True,
        if_absent="none",
    )
    items: bool = _of_text(
        False,
        BOOL,
        "The tokens are ids of things, not words of a language.",
        inherited=True,
        if_absent=False,
    )

    stopwords: Path | None = _of_text(None, PATH, "Drop the words of this file.")
    min_count: int = setting(
        5, IntRange(1, 10**9), "Drop words that occur less often.", inherited=True, everyday=True
    )
    max_vocab: int | None = setting(
        None, IntRange(2, 10**9), "Keep only this many of the most frequent words."
    )
    phrases: bool = setting(False, BOOL, "Join collocations such as new_york.", everyday=True)
    phrase_threshold: float = _of_text(
        0.3, FloatRange(0, 1), "How tightly a phrase's words must hold together (NPMI)."
    )
    vocab: Path | None = _of_text(None, PATH, "Use the words of this vocabulary file.")
    threads: int = setting(
        1,
        IntRange(1, 1024),
        "All usable cores; one for a small corpus.",
        automatic=True,
        binds_checkpoint=False,
    )

    # The settings that the user chose: by flag, keyword, configuration file or preset.
    given: frozenset[str] = dataclasses.field(default=frozenset(), compare=False)
    # Neither the user nor a stored vocabulary chose the tokenizer, so it may not suit the text.
    tokenizer_is_default: bool = True

    @classmethod
    def options(cls) -> dict[str, Option]:
        return {f.name: f.metadata["option"] for f in dataclasses.fields(cls) if f.metadata}

    @classmethod
    def of(cls, given: Mapping[str, Any]) -> Self:
        """These values, converted and checked, and the defaults for the rest or for None."""
        refuse_unknown(given, options := cls.options())
        values = {k: options[k].convert(k, v) for k, v in given.items() if v is not None}
        is_default = "tokenizer" not in values
        return cls(**values, given=frozenset(values), tokenizer_is_default=is_default)

    @property
    def rule_set(self) -> frozenset[str]:
        return frozenset(self.rules.split(", ")) - {"none"}

    @property
    def fields(self) -> list[str]:
        """The columns that are read from each record."""
        return [self.field or "text", *filter(None, (self.group_by, self.order_by))]

    def __post_init__(self) -> None:
        if self.order_by and not self.group_by:
            raise SettingsError("--order-by orders the sessions of --group-by: pass that too")
        if self.group_by and not self.field:
            raise SettingsError("--group-by needs --field, to name the column of the items")
        if self.format == "text" and self.field:
            raise SettingsError("plain text has no fields: leave out --field or --format text")
        if self.where and self.format == "lists" and not self.field:
            raise SettingsError("--where needs columns: name that of the lists with --field")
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
