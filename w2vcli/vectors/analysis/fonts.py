"""Finding fonts for words in any script, as Matplotlib's own has little beyond Europe's."""

import contextlib
from collections.abc import Iterable

import matplotlib
from matplotlib import font_manager
from matplotlib.ft2font import FT2Font


def fonts_for(words: Iterable[str]) -> tuple[list[str], set[str]]:
    """The families that have the words' characters between them, and those that none has."""
    families = list(matplotlib.rcParams["font.family"])
    usual = font_manager.get_font(font_manager.findfont(font_manager.FontProperties()))
    lacking = _lacking(usual, set("".join(words)))
    # Matplotlib's own list of fonts is cached, and misses one that was installed today.
    installed = font_manager.findSystemFonts() if lacking else []
    for path in sorted(installed, key=lambda path: ("sans" not in path.lower(), path)):
        with contextlib.suppress(OSError, RuntimeError):  # unreadable, or made of bitmaps
            font = FT2Font(path)
            if font.style_name in ("Regular", "Book") and _lacking(font, lacking) < lacking:
                font_manager.fontManager.addfont(path)
                families.append(font.family_name)
                if not (lacking := _lacking(font, lacking)):
                    break
    return families, lacking


def _lacking(font: FT2Font, characters: set[str]) -> set[str]:
    return {character for character in characters if not font.get_char_index(ord(character))}
