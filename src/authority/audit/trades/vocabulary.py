"""The names, words and layouts of `layouts.toml`, and what a row's words say that it is."""

import re
import tomllib
import unicodedata
from collections.abc import Mapping
from functools import lru_cache
from importlib.resources import files
from typing import Any

from babel.numbers import list_currencies

from authority.sheets.numbers import SIGNS

_DATA = tomllib.loads(files(__package__).joinpath("layouts.toml").read_text("utf-8"))
LAYOUTS: list[dict[str, Any]] = _DATA["layout"]
RECORDS: dict[str, Any] = _DATA["records"]
WORDS: dict[str, list[str]] = {kind: text.split() for kind, text in _DATA["words"].items()}
NAMES: dict[str, list[str]] = _DATA["columns"]
# What `--columns` may name besides fields: a word of the side column.
OWN_WORDS = ("buy", "sell", "skip")

UNFILLED = re.compile(
    r"cancell?ed|rejected|expired|failed|new|pending|submitted|accepted|working|replaced|unfilled"
    r"|inactive|declined|storniert|abgelehnt"
).fullmatch
PARTLY_FILLED = re.compile(r"open|part.*").fullmatch
FILLED = re.compile(r"|(?:fully)?filled|executed|completed?|done|closed|settled").fullmatch
_CURRENCIES = {*list_currencies(), *WORDS["quotes"], "GBX", "CNH", "$"}
_IN_A_PHRASE = {"buying": "buy", "selling": "sell", "other": "skip"}
_SHORT_PHRASE_WORDS = 3


@lru_cache(maxsize=4096)
def key(name: str) -> str:
    """A name without case, accents, spaces and punctuation."""
    # alpaca-py's enums print as `OrderSide.BUY`.
    name = name[:80].removeprefix("OrderSide.").removeprefix("OrderStatus.")
    letters = (c for c in unicodedata.normalize("NFKD", name).lower() if c.isalnum() or c == "%")
    return "".join(letters)


@lru_cache(maxsize=4096)
def _words(text: str) -> list[str]:
    return [key(word) for word in re.findall(r"[^\W_]+", text[:80])[:4]]


def meaning(text: str, own: Mapping[str, str]) -> str | None:
    """`buy`, `sell` or `skip`. A cancellation, `BUY (Ca.)`, names the side that it undoes."""
    for kind in OWN_WORDS:
        if text and kind in own and key(text) in map(key, own[kind].split("|")):
            return kind
    return _meaning(text)


@lru_cache(maxsize=4096)
def _meaning(text: str) -> str | None:
    if whole := [side for side in ("buy", "sell") if key(text) in WORDS[side]]:
        return whole[0]
    words = _words(text)
    found = [to for word in words for kind, to in _IN_A_PHRASE.items() if word in WORDS[kind]]
    if len(words) > _SHORT_PHRASE_WORDS:
        # Its later words may be a name: YOU BOUGHT DIVIDEND FUND.
        return found[0] if found else None
    return "skip" if "skip" in found else found[0] if len(set(found)) == 1 else None


def currency_of(text: str, *, surely: bool = False) -> str:
    """The currency that a sign or a known code names. `surely` takes an unknown code too."""
    code = SIGNS.get(text, text.upper())
    return code if code in _CURRENCIES or (surely and code.isalnum()) else ""


def is_cancellation(text: str) -> bool:
    return any(word in WORDS["cancelling"] for word in _words(text)[:2])
