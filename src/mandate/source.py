"""From text to lines that hold nothing hidden, whatever program saved them."""

import re
import unicodedata

from mandate.limits import MAX_LINES, MAX_TEXT_BYTES
from mandate.report import Line, Mistake, Report

_LINE_END = re.compile(r"\r\n|\r|\n")
_UNUSUAL = re.compile(r"[^\t\f -~]")
_BIDIRECTIONAL = re.compile(r"[\u061c\u200e\u200f\u202a-\u202e\u2066-\u2069]")
# Emoji and Persian need these two. Outside quotes and comments they do not parse.
_JOINERS = "\u200c\u200d"

# One character for one, so that columns stay true.
_PLAIN = str.maketrans(
    dict.fromkeys([0x0C, 0xA0, 0x1680, *range(0x2000, 0x200B), 0x202F, 0x205F, 0x3000], " ")
    | dict.fromkeys([0x2010, 0x2011, 0x2012, 0x2013, 0x2014, 0x2212], "-")
    | dict.fromkeys([0x2018, 0x2019], "'")
)


def split_lines(text: str, report: Report) -> list[Line]:
    """The lines of a text. One that is too large is refused before any is read."""
    if len(text) > MAX_TEXT_BYTES or len(text.encode(errors="replace")) > MAX_TEXT_BYTES:
        excess = f"{MAX_TEXT_BYTES // 1024} KiB"
    else:
        rows = _LINE_END.split(text.lstrip("\ufeff"))
        if not rows[-1]:
            rows.pop()
        if len(rows) <= MAX_LINES:
            return [Line(number, row) for number, row in enumerate(rows, 1)]
        excess = f"{MAX_LINES:,} lines"
    help = "check that this is the right file; a group saves repeating a long list"
    report.add(Line(1, ""), Mistake((0, 0), f"the mandate is over the limit of {excess}", help))
    report.raise_errors()
    return []


def plain_text(line: Line) -> str:
    """A line with plain spaces, dashes and apostrophes.

    A character that could make a signer see something else than the compiler does is a mistake,
    even in a comment.
    """
    for match in _UNUSUAL.finditer(line.text):
        character = match.group()
        if _BIDIRECTIONAL.match(character):
            raise Mistake(
                match.span(),
                f"{described(character)} is a bidirectional control character",
                "remove it: it can make a line read differently from what is enforced",
            )
        category = unicodedata.category(character)
        if category in ("Cc", "Cf", "Cs", "Zl", "Zp") and character not in _JOINERS:
            help = "remove it, or type the line again"
            if character == "\0":
                help = "the file may be UTF-16 or binary: save it as plain text in UTF-8"
            raise Mistake(match.span(), f"{described(character)} is an invisible character", help)
    return line.text.translate(_PLAIN)


def described(character: str) -> str:
    name = unicodedata.name(character, "").lower()
    return f"U+{ord(character):04X}" + (f" ({name})" if name else "")
