"""The values of single tokens. Whatever could mean two things is a mistake, never a guess."""

import re
import unicodedata
from collections.abc import Callable
from datetime import date, datetime
from decimal import Decimal
from typing import TypeVar

from lark import Token

from mandate.controls import DAYS
from mandate.limits import MAX_COUNT, MAX_GROUP_NAME_LENGTH
from mandate.numbers import ARITHMETIC, grouped, plain, to_decimal
from mandate.report import Mistake, Node, closest, parts, quoted, tokens, unknown
from mandate.symbols import canonical
from mandate.times import parse_duration, to_instant, zone_names

_T = TypeVar("_T")

_NUMBER = re.compile(r"\+?(?P<digits>[0-9.,'_ ]+?) ?(?P<scale>[a-z]*)")
_DIGITS = re.compile(r"(?:[0-9]*|[1-9][0-9]{0,2}([,'_ ])[0-9]{3}(?:\1[0-9]{3})*)(?:\.[0-9]+)?")
_POINT_OR_THOUSANDS = re.compile(r"[1-9][0-9]{0,2}\.[0-9]{3}")
_SCALES = {"": 0, "k": 3, "thousand": 3, "m": 6, "million": 6, "b": 9, "bn": 9, "billion": 9}

_DOLLARS = {"USD", "USDT", "USDC", "AUD", "CAD", "HKD", "MXN", "NZD", "SGD", "TWD"}
_SIGNS = {
    "$": _DOLLARS,
    "US$": {"USD"},
    "€": {"EUR"},
    "£": {"GBP"},
    "¥": {"JPY", "CNY", "CNH"},
    "₹": {"INR"},
    "₩": {"KRW"},
    "₿": {"BTC"},
}
_NOT_CURRENCIES = {
    **dict.fromkeys(("SHARE", "SHARES", "CONTRACT", "CONTRACTS"), "write a quantity in `units`"),
    "X": "write leverage as a share of equity: 3x is `300% of equity`",
}
_WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")


def _read(token: Token, reader: Callable[[str], _T], text: str) -> _T:
    """Call a reader whose errors say `cause: fix`."""
    try:
        return reader(text)
    except ValueError as error:
        cause, _, fix = str(error).rpartition(": ")
        raise Mistake(token, cause or fix, fix if cause else "check its spelling") from None


def number(token: Token, *, is_money: bool = False, signed: bool = False) -> Decimal:
    if token.startswith("-"):
        size = number(token.update(value=token[1:]), is_money=is_money) if signed else None
        if not size:
            raise _negative(token)
        return size.copy_negate()
    match = _NUMBER.fullmatch(token.lower()) if len(token) <= 60 else None
    if match is None or match["scale"] not in _SCALES:
        help = "write it out in at most 15 digits before the point, as in 8,000"
        raise Mistake(token, f"{quoted(token)} is not a usable number", help)
    digits = match["digits"]
    if digits[-1] in ".,":
        raise Mistake(token, f"{quoted(token)} ends in punctuation", f"remove the `{digits[-1]}`")
    if not _DIGITS.fullmatch(digits):
        raise Mistake(
            token,
            f"{quoted(token)} is ambiguous: its separators could mean two things",
            "use commas only between groups of three digits and a point for decimals: 8,000.50",
        )
    # 1.125 is an ordinary quantity, but 1.500 is how half of Europe writes fifteen hundred.
    if _POINT_OR_THOUSANDS.fullmatch(token.lstrip("+")) and (is_money or digits.endswith("0")):
        small = plain(Decimal(digits))
        raise Mistake(
            token,
            f"{quoted(token)} is ambiguous: it could mean two things, as the point may mark"
            " thousands or decimals",
            f"write {digits.replace('.', ',')} or {small + '0' if small == digits else small}",
        )
    value = Decimal(re.sub(r"[,'_ ]", "", digits)).scaleb(_SCALES[match["scale"]], ARITHMETIC)
    return _read(token, to_decimal, plain(value))


def _negative(place: Node | Token) -> Mistake:
    return Mistake(place, "this cannot be negative", "remove the minus sign")


def positive(token: Token) -> Decimal:
    if value := number(token):
        return value
    raise Mistake(token, "this must be above zero", "give a number such as 0.01 or 100")


def count(token: Token, least: int = 0, most: int = MAX_COUNT) -> int:
    value = number(token)
    if value != int(value) or not least <= int(value) <= most:
        help = f"write a whole number from {least} to {most:,}"
        raise Mistake(token, f"{grouped(value)} is not a usable count", help)
    return int(value)


def money(node: Node, currencies: tuple[str, ...] | None, *, signed: bool = False) -> Decimal:
    """An amount of money. Any currency will do while the mandate's own cannot be read."""
    minus = False
    for unit in tokens(node, "SIGN", "CODE"):
        written = unit.upper().removeprefix("-")
        minus |= unit.startswith("-")
        if minus and not signed:
            raise _negative(node)
        if help := _NOT_CURRENCIES.get(written):
            message = f"unknown word {quoted(unit)}"
            swap = None if written == "X" else "units"
            raise Mistake(unit, message, help, swap=swap, is_wording=True, is_advice=True)
        if currencies and _SIGNS.get(written, {written}).isdisjoint(currencies):
            raise Mistake(
                unit,
                f"{quoted(unit)} is not this mandate's currency, which is {currencies[0]}",
                f"write the amount in {currencies[0]}, or name another on a `currency` line;"
                " nothing is converted",
                # In `ceiling orders 5 daily` the last word was read as a currency.
                is_wording=unit.type == "CODE" and len(unit) != 3 and not unit.isupper(),
            )
    value = number(tokens(node, "NUMBER")[0], is_money=True, signed=signed and not minus)
    if minus and not value:
        raise _negative(node)
    return value.copy_negate() if minus else value


def currency(token: Token) -> str:
    code = token.upper()
    keywords = (
        "PER",
        "FOR",
        "EXCEPT",
        "UNIT",
        "UNITS",
        "PERCENT",
        "THOUSAND",
        "MILLION",
        "BILLION",
    )
    if not 3 <= len(code) <= 10 or code in keywords or code in _NOT_CURRENCIES:
        raise Mistake(token, f"{quoted(token)} is not a currency", "use a code such as USD or USDT")
    return code


def text(token: Token) -> str:
    """What is between the quotes, the same from an editor as from a word processor."""
    inner = re.sub(r'\\(["\\])', r"\1", re.sub("[“”]", '"', token[1:-1]))
    if words := " ".join(unicodedata.normalize("NFC", inner).split()):
        return words
    raise Mistake(token, "there is nothing between the quotes", "write something, or remove it")


def symbol(token: Token) -> str:
    return _read(token, canonical, text(token) if token.type == "STRING" else str(token))


def name(token: Token) -> str:
    """An entry of a list: a symbol or a group."""
    if token.type != "GROUP_NAME":
        return symbol(token)
    if len(token) > MAX_GROUP_NAME_LENGTH + 1:
        help = f"use at most {MAX_GROUP_NAME_LENGTH} characters"
        raise Mistake(token, "this group's name is too long", help)
    return token.lower()


def names(node: Node) -> tuple[str, ...]:
    """The list in a statement or a scope."""
    return tuple(sorted({name(token) for token in tokens(parts(node, "names")[0])[::2]}))


def fact(token: Token) -> str:
    if len(token) > 32:
        raise Mistake(token, "this fact's name is too long", "use at most 32 characters")
    return token.lower()


def seconds(token: Token) -> int:
    if token.startswith("-"):
        raise _negative(token)
    return int(_read(token, parse_duration, " ".join(token.split())).total_seconds())


def lasting(token: Token) -> int:
    if length := seconds(token):
        return length
    raise Mistake(token, "this must be above zero", "give a duration such as 30m or 4h")


def timezone(token: Token) -> str:
    written = text(token) if token.type == "STRING" else str(token)
    zones = zone_names()
    key = written.lower().replace(" ", "_")
    if key in zones:
        return zones[key]
    cities = {zone.rpartition("/")[2]: zone for zone in zones.values()}
    match = closest(key, zones.values(), 0.8) or cities.get(closest(key, cities, 0.8) or "")
    help = "use a region and city, as in America/New_York or Europe/London"
    if match and "/" in match:
        help = f"did you mean `{match}`?"
    raise Mistake(token, f"unknown timezone {quoted(written)}", help)


def weekday(token: Token) -> int:
    for index, full in enumerate(_WEEKDAYS):
        if len(token) >= 3 and full.startswith(token.lower()):
            return index
    help = "name days as in `mon-fri`, `mon-sun` or `sat, sun`"
    if not token.lower().startswith(("week", "every", "daily")):
        raise unknown(token, f"unknown day {quoted(token)}", DAYS + _WEEKDAYS, help)
    swap = {"weekd": "mon-fri", "weeke": "sat, sun"}.get(token.lower()[:5], "mon-sun")
    raise Mistake(token, f"unknown day {quoted(token)}", help, swap=swap)


def minute(token: Token, latest: int) -> int:
    hours, minutes = map(int, token.split(":"))
    if minutes > 59 or hours * 60 + minutes > latest:
        help = "use 00:00 to 23:59; a range may also end at 24:00"
        raise Mistake(token, f"{quoted(token)} is not a time of day", help)
    return hours * 60 + minutes


def moment(token: Token) -> date | datetime:
    if re.match(r"[0-9]{4}-[0-9]{2}-[0-9]{2}[Tt \t]", token):
        written = re.sub(r"\s*(UTC|Z)$", "Z", " ".join(token.upper().split()))
        return _read(token, to_instant, written)
    return day(token, "2030-12-31 or 2030-12-31T21:00:00Z")


def day(token: Token, example: str = "2030-12-31") -> date:
    if not re.fullmatch(r"(19|2[0-9])[0-9]{2}-[0-9]{2}-[0-9]{2}", token):
        help = f"write year, month and day, as in {example}"
        raise Mistake(token, f"{quoted(token)} is not a date in the form YYYY-MM-DD", help)
    try:
        return date.fromisoformat(token)
    except ValueError:
        help = "check the month and the day: the order is YYYY-MM-DD"
        raise Mistake(token, f"there is no day {quoted(token)}", help) from None
