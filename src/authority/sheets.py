"""Delimiters, numbers and totals as spreadsheets write them, for trade files and price files."""

import csv
import re
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from decimal import Decimal, localcontext
from functools import lru_cache

from babel.numbers import NumberFormatError, parse_decimal

from mandate.numbers import ARITHMETIC

DELIMITERS = ",;\t|"
TOTAL = r"(?:grand |sub-? ?)?totals?|totaal|totale|totalt|sum|summe|gesamt|average"

# For each decimal mark, its mark of thousands and the locales that write so. India has 12,34,567.
_LOCALES = {"point": (",", ("en_US", "en_IN")), "comma": (".", ("de_DE",))}
_OTHER_GROUPING = re.compile(r"['\u2019\s]")
_DIGITS = re.compile(r"[0-9.,]{1,80}").fullmatch


def find_delimiter(top: Sequence[str], fields_named: Callable[[list[str]], int]) -> str:
    """The delimiter under which one of these lines reads best as a header."""

    def best(delimiter: str) -> int:
        most = 0
        for line in top:
            with suppress(csv.Error):
                most = max(most, fields_named(next(iter(rows([line], delimiter)), [])))
        return most

    return max(DELIMITERS, key=best)


def rows(lines: Iterable[str], delimiter: str) -> Iterable[list[str]]:
    return csv.reader(lines, delimiter=delimiter, skipinitialspace=True)


@lru_cache(maxsize=4096)
def readings(digits: str) -> dict[str, Decimal]:
    """What digits mean with a decimal `point` and with a decimal `comma`, where they can."""
    found = {}
    for mark, (thousands, locales) in _LOCALES.items():
        text = _OTHER_GROUPING.sub(thousands, digits)
        for locale in locales if _DIGITS(text) else ():
            with suppress(NumberFormatError), localcontext(ARITHMETIC):
                found[mark] = parse_decimal(text, locale, strict=True)
                break
    return found
