"""Decimals that are bounded on the way in and have one spelling on the way out.

Nothing here depends on the caller's decimal context.
"""

import re
from decimal import ROUND_HALF_EVEN, Context, Decimal, DivisionByZero, InvalidOperation, Overflow
from typing import Annotated

from pydantic import PlainSerializer, PlainValidator, WithJsonSchema

WHOLE_DIGITS = 15
PLACES = 18

# Quantity x price x multiplier of the longest numbers has 99 digits, so products and their sums
# are exact here.
ARITHMETIC = Context(
    prec=120, rounding=ROUND_HALF_EVEN, traps=[InvalidOperation, DivisionByZero, Overflow]
)

_usual = re.compile(rf"-?[0-9]{{1,{WHOLE_DIGITS}}}(?:\.[0-9]{{1,{PLACES}}})?").fullmatch
_numeric = re.compile(r"[-+]?(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]{1,3})?").fullmatch
_computed = re.compile(r"-?[0-9]{1,120}(?:\.[0-9]{1,150})?").fullmatch
_ZERO = Decimal(0)
_WHOLE_LIMIT = 10**WHOLE_DIGITS
_SIGNS = {"USD": "$", "EUR": "€", "GBP": "£", "JPY": "¥"}


def plain(value: Decimal) -> str:
    """Spell a number without an exponent or trailing zeros."""
    text = format(value, "f")
    if "." in text:
        text = text.rstrip("0").rstrip(".")
    return "0" if text == "-0" else text


def grouped(value: Decimal) -> str:
    """Spell a number for people: `12,000.5`."""
    return format(Decimal(plain(value)), ",f")


def money(value: Decimal, currency: str) -> str:
    """Spell money as a mandate does, without rounding: `$8,000`, `$0.50`, `8,000 USDT`."""
    text = grouped(value.copy_abs())
    # `$1.125` would not compile: its point could mark thousands.
    if text[-2:-1] == "." or (text[-4:-3] == "." and text[0] != "0" and "," not in text):
        text += "0"
    minus = "-" if value < 0 else ""
    sign = _SIGNS.get(currency)
    return f"{minus}{sign}{text}" if sign else f"{minus}{text} {currency}"


def to_decimal(value: object) -> Decimal:
    """Read a finite number of bounded size. A float counts as the digits that it prints as."""
    if type(value) is str and _usual(value):
        return Decimal(value)
    if type(value) is int and -_WHOLE_LIMIT < value < _WHOLE_LIMIT:
        return Decimal(value)
    if type(value) in (Decimal, float) and _usual(text := str(value)) and value:
        return Decimal(text.rstrip("0").rstrip(".") if "." in text else text)
    if isinstance(value, bool) or not isinstance(value, str | int | float | Decimal):
        raise ValueError("expected a number such as 120 or 118.50")
    too_large = f"the number is too large: use at most {WHOLE_DIGITS} digits before the point"
    if isinstance(value, int) and abs(value) >= _WHOLE_LIMIT:
        raise ValueError(too_large)
    text = str(value).strip()
    if len(text) > 80 or not _numeric(text):
        raise ValueError(f"{text[:40]!a} is not a usable number: write one such as 120 or 118.50")
    text = plain(Decimal(text))
    if _usual(text):
        return Decimal(text)
    if len(text.lstrip("-").partition(".")[0]) > WHOLE_DIGITS:
        raise ValueError(too_large)
    raise ValueError(f"the number is too fine: use at most {PLACES} decimal places")


def _positive(value: object) -> Decimal:
    # Every order's numbers come this way, so the usual case saves a call.
    number = Decimal(value) if type(value) is str and _usual(value) else to_decimal(value)
    if number > _ZERO:
        return number
    raise ValueError(f"must be above zero, not {plain(number)}")


def _not_negative(value: object) -> Decimal:
    number = to_decimal(value)
    if number >= 0:
        return number
    raise ValueError(f"must be zero or more, not {plain(number)}")


def _figure(value: object) -> Decimal:
    if type(value) is Decimal and value.is_finite():
        return value
    if type(value) is str and _computed(value):
        return Decimal(value)
    raise ValueError("expected a decimal number as a string")


_AS_TEXT = PlainSerializer(plain, return_type=str, when_used="json")
_TYPED = WithJsonSchema({"anyOf": [{"type": "string"}, {"type": "number"}]}, mode="validation")

Number = Annotated[Decimal, PlainValidator(to_decimal), _AS_TEXT, _TYPED]
Positive = Annotated[Decimal, PlainValidator(_positive), _AS_TEXT, _TYPED]
NotNegative = Annotated[Decimal, PlainValidator(_not_negative), _AS_TEXT, _TYPED]
# A result of arithmetic, which may be longer than any number that a user can give.
Figure = Annotated[Decimal, PlainValidator(_figure), _AS_TEXT, WithJsonSchema({"type": "string"})]
