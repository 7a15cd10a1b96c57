"""The errors that users see. Each message names the cause and, where there is one, the fix."""

from collections.abc import Callable


class W2VError(Exception):
    """Something the user can mend. The command prints the message and exits 1."""


class SettingsError(W2VError, ValueError):
    """A setting is unknown, out of range or at odds with another. The command exits 2."""


class UnknownWordError(W2VError, KeyError):
    """A word has no vector."""

    def __init__(self, message: str, suggest: Callable[[], list[str]] = list) -> None:
        super().__init__(message)
        self._suggest = suggest  # slow, so it waits until someone reads the message

    def __str__(self) -> str:
        close = ", ".join(map(repr, self._suggest()))
        return f"{self.args[0]}; did you mean {close}?" if close else str(self.args[0])

    def __reduce__(self) -> tuple[type, tuple[str]]:
        return type(self), (str(self),)


class Interrupted(KeyboardInterrupt):
    """A signal stopped training, after all that could be saved had been."""

    def __init__(self, message: str, signal_number: int, can_resume: bool = False) -> None:
        super().__init__(message)
        self.signal_number, self.can_resume = signal_number, can_resume

    def __reduce__(self) -> tuple[type, tuple[str, int, bool]]:
        return type(self), (str(self), self.signal_number, self.can_resume)


def missing_extra(name: str) -> W2VError:
    return W2VError(f'this needs the extra `{name}`: in your clone, run pip install ".[{name}]"')


CONTROLS = (*range(32), *range(127, 160), 0xFFFE, 0xFFFF)
# These reorder or break the text around them on a screen, though they are harmless in a pipe.
DIRECTIONS = (0x61C, 0x200E, 0x200F, *range(0x2028, 0x202F), *range(0x2066, 0x206A))
_ESCAPES = {code: repr(chr(code))[1:-1] for code in CONTROLS}
_SCREEN_ESCAPES = {code: repr(chr(code))[1:-1] for code in CONTROLS + DIRECTIONS}


def printable(text: str, on_screen: bool = True) -> str:
    """With control characters spelled out, text cannot steer a terminal or split a row."""
    if text.isprintable():
        return text
    return text.translate(_SCREEN_ESCAPES if on_screen else _ESCAPES)
