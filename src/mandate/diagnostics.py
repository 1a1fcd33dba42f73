"""What is wrong with a mandate's text: where, what, and how to mend it."""

import unicodedata
from collections.abc import Iterable
from typing import Literal

from pydantic import Field

from mandate.controls import Frozen
from mandate.terminal import printable

__all__ = ["Diagnostic", "MandateError"]

_SHOWN_BEFORE = 70
_SHOWN_AFTER = 90


class Diagnostic(Frozen):
    """One error or warning. Lines and columns count characters from 1; `end_column` is past it."""

    severity: Literal["error", "warning"]
    message: str
    help: str
    file: str
    line: int
    column: int
    end_column: int
    source: str = Field(default="", exclude=True, repr=False)

    @property
    def underlined(self) -> str:
        """The text that this is about."""
        return self.source[self.column - 1 : self.end_column - 1]

    def __str__(self) -> str:
        rows = [f"{self.file}:{self.line}:{self.column}: {self.severity}: {self.message}"]
        margin = " " * (len(str(self.line)) + 2)
        if self.underlined or self.source.strip():
            start, end = self.column - 1, self.end_column - 1
            first, last = max(0, start - _SHOWN_BEFORE), start + _SHOWN_AFTER
            before = ("..." if first else "") + _shown(self.source[first:start])
            shown = before + _shown(self.source[start:last]) + ("..." if self.source[last:] else "")
            carets = "^" * max(1, _width(_shown(self.source[start : min(end, last)])))
            rows += [f"  {self.line} | {shown}", f"{margin} | {' ' * _width(before)}{carets}"]
        return printable("\n".join([*rows, f"{margin} = help: {self.help}"]))


def _shown(text: str) -> str:
    return printable(text.replace("\t", " "))


def _width(text: str) -> int:
    """Columns on a terminal, where some characters take two and accents take none."""
    return sum(
        1 + (unicodedata.east_asian_width(character) in "WF")
        for character in text
        if not unicodedata.combining(character)
    )


class MandateError(ValueError):
    """A text does not compile. `diagnostics` holds every error, and `str()` shows them."""

    def __init__(self, diagnostics: Iterable[Diagnostic]) -> None:
        self.diagnostics = list(diagnostics)
        super().__init__(self.diagnostics)

    def __str__(self) -> str:
        return "\n\n".join(map(str, self.diagnostics))
