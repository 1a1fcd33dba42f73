"""Numbers as spreadsheets write them."""

import re
from contextlib import suppress
from decimal import Decimal, localcontext
from functools import lru_cache
from typing import NamedTuple

from babel import Locale
from babel.numbers import NumberFormatError, parse_decimal

from mandate.numbers import ARITHMETIC

# A dollar or yen sign belongs to several currencies, so it names none.
SIGNS = {"$": "$", "¥": "$", "US$": "USD", "€": "EUR", "£": "GBP", "₹": "INR", "C$": "CAD"}
SIGNS |= {"CA$": "CAD", "A$": "AUD", "AU$": "AUD", "HK$": "HKD", "R$": "BRL", "GBp": "GBX"}
SIGNS |= {"p": "GBX", "pence": "GBX", "zł": "PLN", "円": "JPY", "kr": "$"}
_BLANKS = {"", "-", "--", "\u2013", "\u2014", "$-", "n/a", "na", "none", "null", "nan"}
_UNIT = "|".join(map(re.escape, SIGNS)) + "|[A-Z]{2,10}"
_SHAPE = re.compile(
    rf"""@?(?P<a>[-+(])?\ ?(?P<before>{_UNIT})?\ *(?P<b>[-+(])?\ ?
    (?P<digits>[.,]?[0-9](?:[0-9.,' ]*[0-9])?\.?)(?P<exponent>[eE][-+]?[0-9]{{1,3}})?
    \ ?(?P<c>[-)])?\ ?(?P<after>{_UNIT})?(?P<d>\))?""",
    re.VERBOSE,
).fullmatch
_LOOK_ALIKES = str.maketrans("\u2212\u2013\u2019\u00a0\u202f\u2009", "--'   ")
_SIGNS_OF_MARKS = {"": "", "+": "", "-": "-", "()": "-"}
# For each decimal mark, its mark of thousands and the locales that write so. India has 12,34,567.
_LOCALES = {"point": (",", (Locale("en"), Locale("en", "IN"))), "comma": (".", (Locale("de"),))}
_OTHER_GROUPING = re.compile(r"['\u2019\s]")
_DIGITS = re.compile(r"[0-9.,]{1,80}").fullmatch
_LAST_GROUP = {
    "point": re.compile(r",\d{3}(\.|$)").search,
    "comma": re.compile(r"\.\d{3}(,|$)").search,
}


class Written(NamedTuple):
    """A number's parts. `sign` is `-` or empty, and `unit` a currency's sign or code."""

    sign: str
    digits: str
    exponent: str
    unit: str


@lru_cache(maxsize=4096)
def written(text: str) -> Written | None:
    shape = _SHAPE(text.translate(_LOOK_ALIKES)) if len(text) <= 80 else None
    marks = "".join(filter(None, shape.group("a", "b", "c", "d"))) if shape else ""
    if not shape or marks not in _SIGNS_OF_MARKS or (shape["before"] and shape["after"]):
        return None
    unit = shape["before"] or shape["after"] or ""
    return Written(_SIGNS_OF_MARKS[marks], shape["digits"], shape["exponent"] or "", unit)


def is_number(text: str) -> bool:
    return written(text) is not None


def is_blank(text: str) -> bool:
    return text.lower().replace(" ", "") in _BLANKS


@lru_cache(maxsize=4096)
def readings(digits: str) -> dict[str, Decimal]:
    """What digits mean with a decimal `point` and with a decimal `comma`, where they can."""
    found = {}
    for mark, (thousands, locales) in _LOCALES.items():
        text = _OTHER_GROUPING.sub(thousands, digits)
        # Saves asking Babel, which is slow to refuse, whether 118.50 has thousands.
        is_possible = _DIGITS(text) and (thousands not in text or _LAST_GROUP[mark](text))
        for locale in locales if is_possible else ():
            with suppress(NumberFormatError), localcontext(ARITHMETIC):
                found[mark] = parse_decimal(text, locale, strict=True)
                break
    return found
