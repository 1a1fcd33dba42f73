"""The line that was probably meant. It is offered only if it compiles, and is never enforced."""

import re
from collections.abc import Iterator

from mandate.guesses.limits import limits
from mandate.guesses.statements import statements
from mandate.guesses.words import LIST, listed, respelled, take
from mandate.parser import parse_line
from mandate.plain_words import refuse_plain_words
from mandate.report import Line, Mistake, Node, tokens
from mandate.spelling import spelling
from mandate.statements import meaning

# Longer lines are lists or prose, and patterns could be slow on them.
_MAX_LENGTH = 200
_MAX_REPAIRS = 4
_SCOPE = rf"\b(?:(?P<out>except(?: for)?|excluding|but)|for|in|on|of) (?P<names>{LIST})"


def with_guess(mistake: Mistake, text: str, currencies: tuple[str, ...] | None) -> Mistake:
    """A mistake whose help gives the whole line, if one can be found."""
    currency = currencies[0] if currencies else "USD"
    if mistake.meant and len(mistake.meant) <= _MAX_LENGTH:
        # The line may have a second mistake, which the offer must not repeat.
        read = _read(mistake.meant, currencies)
        if isinstance(read, Mistake) and (found := _repaired(mistake.meant, read, currencies)):
            mistake.help = mistake.help.replace(mistake.meant, spelling(found, currency))
    if mistake.meant or not mistake.is_wording or len(text) > _MAX_LENGTH:
        return mistake
    found = _repaired(text, mistake, currencies)
    # `no leverage` is one word from `deny leverage`, which would deny a ticker.
    if found and found.data in ("allow", "deny") and not re.match(r"\s*(allow|deny)\b", text, re.I):
        found = None if any(map(str.islower, tokens(found, "SYMBOL"))) else found
    if not found:
        for line, may_mend in _candidates(text.partition("#")[0]):
            read = _read(line, currencies)
            if found := _repaired(line, read, currencies) if may_mend else _sound(read):
                break
    if found:
        meant = f"did you mean `{spelling(found, currency)}`?"
        mistake.help = f"{mistake.help}: {meant}" if mistake.is_advice else meant
    return mistake


def _candidates(line: str) -> Iterator[tuple[str, bool]]:
    """Lines to try, the likeliest first, and whether each may be mended if it has no meaning."""
    text = respelled(line)
    found, rest = take(_SCOPE, text)
    scope = f" {'except' if found['out'] else 'for'} {listed(found['names'])}" if found else ""
    yield from ((each, True) for each in statements(text, scope))
    lines = list(limits(rest, scope))
    yield from ((each, may_mend) for may_mend in (False, True) for each in lines)


def _read(text: str, currencies: tuple[str, ...] | None) -> Node | Mistake | None:
    try:
        if node := parse_line(text):
            refuse_plain_words(Line(0, text), node)
            meaning(node, currencies)
    except Mistake as mistake:
        return mistake
    return node


def _sound(read: Node | Mistake | None) -> Node | None:
    return None if isinstance(read, Mistake) else read


def _repaired(
    text: str, read: Node | Mistake | None, currencies: tuple[str, ...] | None
) -> Node | None:
    """Follow each mistake's own suggestion, until none is left."""
    for _ in range(_MAX_REPAIRS):
        if not isinstance(read, Mistake) or (read.meant is None and read.swap is None):
            break
        text = read.meant or f"{text[: read.span[0]]}{read.swap}{text[read.span[1] :]}"
        read = _read(text, currencies)
    return _sound(read)
