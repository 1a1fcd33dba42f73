"""Collects the mistakes of one text, so that all of them come in one run."""

from collections.abc import Iterable
from dataclasses import dataclass
from difflib import get_close_matches
from typing import Literal

from lark import Token, Tree

from mandate.diagnostics import Diagnostic, MandateError
from mandate.limits import MAX_DIAGNOSTICS

Node = Tree[Token]
Place = Node | Token | tuple[int, int]

# Comparing words is slow, so only so many are tried for one suggestion.
_MAX_CANDIDATES = 1_000


@dataclass(frozen=True)
class Line:
    number: int
    text: str


class Mistake(Exception):
    """Something wrong at one place in a line.

    `meant` is the whole line that was probably meant, and `swap` the words for this place. With
    `is_wording` the line may be plain English, so a guess can replace the help, or follow it if it
    `is_advice`.
    """

    def __init__(
        self,
        place: Place,
        message: str,
        help: str,
        *,
        meant: str | None = None,
        swap: str | None = None,
        is_wording: bool = False,
        is_advice: bool = False,
    ) -> None:
        super().__init__(message)
        self.span = span(place)
        self.message = message
        self.help = help
        self.meant = meant
        self.swap = swap
        self.is_wording = is_wording or swap is not None
        self.is_advice = is_advice


class Report:
    def __init__(self, file: str) -> None:
        self._file = file
        self._found: list[Diagnostic] = []

    @property
    def full(self) -> bool:
        return len(self._found) > MAX_DIAGNOSTICS

    @property
    def diagnostics(self) -> list[Diagnostic]:
        return sorted(self._found[:MAX_DIAGNOSTICS], key=_position) + self._found[MAX_DIAGNOSTICS:]

    def add(
        self, line: Line, mistake: Mistake, severity: Literal["error", "warning"] = "error"
    ) -> None:
        if self.full:
            return
        if len(self._found) == MAX_DIAGNOSTICS:
            mistake = Mistake(
                mistake.span,
                f"there are more than {MAX_DIAGNOSTICS} {severity}s, and the rest are not shown",
                "mend those above and check again",
            )
        start, end = mistake.span
        self._found.append(
            Diagnostic(
                severity=severity,
                message=mistake.message,
                help=mistake.help,
                file=self._file,
                line=line.number,
                column=start + 1,
                end_column=end + 1,
                source=line.text,
            )
        )

    def raise_errors(self) -> None:
        if self._found:
            raise MandateError(self.diagnostics)


def _position(diagnostic: Diagnostic) -> tuple[int, int]:
    return diagnostic.line, diagnostic.column


def tokens(node: Node, *types: str) -> list[Token]:
    """The tokens under a node, in order: all of them, or those of some types."""
    found: list[Token] = []
    for child in node.children:
        if isinstance(child, Tree):
            found += tokens(child, *types)
        elif not types or child.type in types:
            found.append(child)
    return found


def parts(node: Node, *rules: str) -> list[Node]:
    """The children of a node that are one of these rules."""
    return [child for child in node.children if isinstance(child, Tree) and child.data in rules]


def span(place: Place) -> tuple[int, int]:
    if isinstance(place, Tree):
        return span(place.children[0])[0], span(place.children[-1])[1]
    if isinstance(place, Token):
        return place.start_pos or 0, place.end_pos or 0
    return place


def quoted(text: str) -> str:
    """A user's words inside a message."""
    return f"`{text}`" if len(text) <= 48 else f"`{text[:45]}...`"


def one_of(choices: Iterable[str], word: str = "or") -> str:
    *others, last = choices
    return f"{', '.join(others)} {word} {last}" if others else last


def closest(word: str, known: Iterable[str], cutoff: float = 0.66) -> str | None:
    """The known word that this one is probably a slip for."""
    candidates = {
        name.lower(): name for name, _ in zip(known, range(_MAX_CANDIDATES), strict=False)
    }
    matches = get_close_matches(word[:80].lower(), candidates, n=1, cutoff=cutoff)
    return candidates[matches[0]] if matches else None


def unknown(word: Token, message: str, known: Iterable[str], otherwise: str) -> Mistake:
    """A word that is none of those known."""
    match = closest(word, known)
    help = f"did you mean `{match}`?" if match else otherwise
    return Mistake(word, message, help, swap=match, is_wording=True)


def suggestion(word: str, known: Iterable[str], otherwise: str) -> str:
    match = closest(word, known)
    return f"did you mean `{match}`?" if match else otherwise
