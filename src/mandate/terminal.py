"""Text from users, made safe to show."""

import re
import unicodedata

_UNUSUAL = re.compile(r"[^\n\t -~]")
# Controls, format characters (bidirectional, zero-width, tags), surrogates and line separators.
_HIDDEN = frozenset({"Cc", "Cf", "Cs", "Zl", "Zp"})


def printable(text: str) -> str:
    """Spell out each character that could steer a terminal or hide in it, as `\\x1b` or `\\u202e`.

    Newlines, tabs and every visible character are kept.
    """
    return _UNUSUAL.sub(_visible, text)


def _visible(match: re.Match[str]) -> str:
    character = match.group()
    return ascii(character)[1:-1] if unicodedata.category(character) in _HIDDEN else character
