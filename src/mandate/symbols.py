"""One spelling for each symbol, so that two spellings never share out a ceiling."""

import re
from functools import lru_cache
from typing import Annotated

from pydantic import AfterValidator, StringConstraints

MAX_LENGTH = 32

_SEPARATORS = re.compile(r"[/\-._ ]+")
_PART = re.compile(r"[A-Z0-9^][A-Z0-9:=&+!]*")
_QUOTE = re.compile(r"[A-Z]{3}[A-Z0-9]*")
_OPTION = re.compile(r"(?:O:)?[A-Z][A-Z0-9]{0,5}[0-9]{6}[CP][0-9]{8}")


@lru_cache(maxsize=8192)
def canonical(text: str) -> str:
    """Upper case, with `/` before a pair's quote currency and `.` for any other separator."""
    trimmed = text.strip()
    parts = _SEPARATORS.split(trimmed.upper())
    if not trimmed.isascii() or not all(map(_PART.fullmatch, parts)):
        raise ValueError(
            f"{text[:40]!a} is not a symbol: use ASCII letters and digits, with / - . _ or a space"
            " between parts, as in NVDA, BRK.B or BTC/USD"
        )
    symbol = parts[0]
    for part in parts[1:]:
        symbol += ("/" if "/" not in symbol and _QUOTE.match(part) else ".") + part
    if len(symbol) > MAX_LENGTH:
        raise ValueError(f"a symbol has at most {MAX_LENGTH} characters, not {len(symbol)}")
    return symbol


def squashed(symbol: str) -> str:
    """A canonical symbol without its separators: what `BTCUSD` and `BTC/USD` have in common."""
    return symbol.replace("/", "").replace(".", "")


def quote_currency(symbol: str) -> str | None:
    """The currency that a canonical pair is quoted in, or None for a symbol that is no pair."""
    match = _QUOTE.match(symbol.partition("/")[2])
    return match.group() if match else None


def is_option(symbol: str) -> bool:
    """Whether a canonical symbol is shaped like a listed option."""
    return _OPTION.fullmatch(squashed(symbol)) is not None


Symbol = Annotated[str, StringConstraints(max_length=4 * MAX_LENGTH), AfterValidator(canonical)]
