"""Numbers as spreadsheets write them. One file has one decimal mark."""

import re
from collections.abc import Iterable
from contextlib import suppress
from decimal import Decimal
from typing import NamedTuple

from babel.numbers import list_currencies

from authority.audit.trades.findings import Findings, quoted
from authority.audit.trades.model import DecimalMark
from authority.audit.trades.rows import Cell, RowError
from authority.audit.trades.vocabulary import WORDS
from authority.sheets import readings
from mandate.numbers import ARITHMETIC, PLACES, WHOLE_DIGITS, plain

# A dollar or yen sign belongs to several currencies, so it names none.
SIGNS = {"$": "$", "¥": "$", "US$": "USD", "€": "EUR", "£": "GBP", "₹": "INR", "C$": "CAD"}
SIGNS |= {"CA$": "CAD", "A$": "AUD", "AU$": "AUD", "HK$": "HKD", "R$": "BRL", "GBp": "GBX"}
SIGNS |= {"p": "GBX", "pence": "GBX", "zł": "PLN", "円": "JPY", "kr": "$"}
_CURRENCIES = {*list_currencies(), *WORDS["quotes"], "GBX", "CNH"}
_BLANKS = {"", "-", "--", "\u2013", "\u2014", "$-", "n/a", "na", "none", "null", "nan"}
_UNIT = "|".join(map(re.escape, SIGNS)) + "|[A-Z]{2,10}"
_SHAPE = re.compile(
    rf"""@?(?P<a>[-+(])?\ ?(?P<before>{_UNIT})?\ *(?P<b>[-+(])?\ ?
    (?P<digits>[.,]?[0-9](?:[0-9.,' ]*[0-9])?\.?)(?P<exponent>[eE][-+]?[0-9]{{1,3}})?
    \ ?(?P<c>[-)])?\ ?(?P<after>{_UNIT})?(?P<d>\))?""",
    re.VERBOSE,
).fullmatch
_LOOK_ALIKES = str.maketrans("\u2212\u2013\u2019\u00a0\u202f\u2009", "--'   ")
_SIGN_PATTERNS = {"": 1, "+": 1, "-": -1, "()": -1}
_FINEST = Decimal(1).scaleb(-PLACES, ARITHMETIC)


class JsonNumber(str):
    """The digits of a JSON number, whose decimal mark is never in doubt."""

    __slots__ = ()


class Amount(NamedTuple):
    value: Decimal
    unit: str


def _shape(text: str) -> re.Match[str] | None:
    if len(text) > 80:
        return None
    return _SHAPE(text if text.isascii() else text.translate(_LOOK_ALIKES))


def is_number(text: str) -> bool:
    return _shape(text) is not None


def is_blank(text: str) -> bool:
    return text.lower().replace(" ", "") in _BLANKS


def currency_of(text: str, *, surely: bool = False) -> str:
    """The currency that a sign or a known code names. `surely` takes an unknown code too."""
    code = SIGNS.get(text, text.upper())
    return code if code in _CURRENCIES or code == "$" or (surely and code.isalnum()) else ""


def bounded(value: Decimal, cell: Cell) -> Decimal:
    """The value in its shortest spelling, rounded to the places that a mandate counts in."""
    if value and value.adjusted() >= WHOLE_DIGITS:
        raise RowError(f"too large: use at most {WHOLE_DIGITS} digits before the point", cell)
    return Decimal(plain(value.quantize(_FINEST, context=ARITHMETIC)))


class Amounts:
    """Reads a file's numbers by the decimal mark that is given or that the file shows."""

    def __init__(
        self,
        cells: Iterable[tuple[int, Cell]],
        mark: DecimalMark | None,
        point_is_usual: bool,
        findings: Findings,
    ) -> None:
        self._findings = findings
        self._point_is_usual = point_is_usual
        self._mark: str | None = mark
        self._because = f"--decimal {mark} was given"
        if mark is None:
            self._learn_mark(cells)

    def _learn_mark(self, cells: Iterable[tuple[int, Cell]]) -> None:
        # The first clear value settles it. `read` refuses any later one that disagrees.
        for row, cell in cells:
            shape = None if isinstance(cell.text, JsonNumber) else _shape(cell.text)
            marks = list(readings(shape["digits"])) if shape else []
            if len(marks) == 1:
                self._mark = marks[0]
                self._because = f"{self._findings.at(row)} has {quoted(cell.text)}"
                return

    def optional(self, row: int, cell: Cell | None) -> Amount:
        """Zero for a cell that is absent or holds no number."""
        with suppress(RowError):
            if cell and cell.text:
                return self.read(row, cell)
        return Amount(Decimal(0), "")

    def read(self, row: int, cell: Cell) -> Amount:
        shape = _shape(cell.text)
        marks = "".join(filter(None, shape.group("a", "b", "c", "d"))) if shape else ""
        if not shape or marks not in _SIGN_PATTERNS or (shape["before"] and shape["after"]):
            cause = "not a number" if cell.text else "empty"
            raise RowError(f"{cause}: write a number such as 120 or 118.50", cell)
        digits = shape["digits"]
        if not digits.isdigit():
            digits = f"{readings(digits)[self._mark_of(digits, cell)]:f}"
        minus = "-" if _SIGN_PATTERNS[marks] < 0 else ""
        exact = Decimal(minus + digits + (shape["exponent"] or ""))
        value = bounded(exact, cell)
        if value != exact:
            self._findings.note(f"numbers were rounded to {PLACES} decimal places", row)
        unit = shape["before"] or shape["after"] or ""
        if unit in ("", "$", "¥", "kr"):
            unit = cell.unit or unit
        return Amount(value, SIGNS.get(unit, unit.upper()))

    def _mark_of(self, digits: str, cell: Cell) -> str:
        marks = list(readings(digits))
        if isinstance(cell.text, JsonNumber):
            return "point"
        if self._mark in marks:
            return str(self._mark)
        if not marks:
            raise RowError("its digits are grouped wrongly: write 1200.50 or 1,200.50", cell)
        if self._mark:
            raise RowError(
                f"this needs a decimal {marks[0]}, but {self._because}: write every number with"
                " the same decimal mark",
                cell,
            )
        if "," not in digits and "." not in digits:
            return "point"
        if self._point_is_usual and "," not in digits:
            self._findings.note("a point before three digits was read as a decimal point")
            return "point"
        raise RowError(
            "ambiguous: the mark may set off decimals or thousands, and no other number settles"
            " it: pass --decimal point (1,234.5) or --decimal comma (1.234,5)",
            cell,
        )
