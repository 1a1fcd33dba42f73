"""Numbers as spreadsheets write them. One file has one decimal mark."""

import re
from collections.abc import Iterable
from decimal import Decimal
from typing import NamedTuple

from authority.audit.trades.findings import Findings, quoted
from authority.audit.trades.model import DecimalMark
from authority.audit.trades.rows import Cell, RowError
from mandate.numbers import ARITHMETIC, PLACES, WHOLE_DIGITS, plain

# A dollar or yen sign belongs to several currencies, so it names none.
SIGNS = {"$": "$", "¥": "$", "US$": "USD", "€": "EUR", "£": "GBP", "₹": "INR", "C$": "CAD"}
SIGNS |= {"CA$": "CAD", "A$": "AUD", "AU$": "AUD", "HK$": "HKD", "R$": "BRL", "GBp": "GBX"}
_UNIT = "|".join(map(re.escape, SIGNS)) + "|[A-Z]{3,10}"
_SHAPE = re.compile(
    rf"""(?P<a>[-+(])?\ ?(?P<before>{_UNIT})?\ *(?P<b>[-+(])?\ ?
    (?P<digits>[.,]?[0-9](?:[0-9.,' ]*[0-9])?\.?)(?P<exponent>[eE][-+]?[0-9]{{1,3}})?
    \ ?(?P<c>[-)])?\ ?(?P<after>{_UNIT})?(?P<d>\))?""",
    re.VERBOSE,
).fullmatch
# The second grouping is the Indian one: 12,34,567.
_GROUPED = r"[1-9][0-9]{{0,2}}(?:[{0}' ][0-9]{{3}})+|[1-9][0-9]?(?:,[0-9]{{2}})+,[0-9]{{3}}"
_WRITTEN = {
    "point": re.compile(rf"(?:[0-9]*|{_GROUPED.format(',')})(?:\.[0-9]*)?").fullmatch,
    "comma": re.compile(r"(?:[0-9]*|[1-9][0-9]{0,2}(?:[.' ][0-9]{3})+)(?:,[0-9]+)?").fullmatch,
}
_TO_PLAIN = {
    "point": str.maketrans("", "", ",' "),
    "comma": str.maketrans(",", ".", ".' "),
}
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
            marks = [mark for mark, fits in _WRITTEN.items() if shape and fits(shape["digits"])]
            if len(marks) == 1:
                self._mark = marks[0]
                self._because = f"{self._findings.at(row)} has {quoted(cell.text)}"
                return

    def read(self, row: int, cell: Cell) -> Amount:
        shape = _shape(cell.text)
        marks = "".join(filter(None, shape.group("a", "b", "c", "d"))) if shape else ""
        if not shape or marks not in _SIGN_PATTERNS or (shape["before"] and shape["after"]):
            cause = "not a number" if cell.text else "empty"
            raise RowError(f"{cause}: write a number such as 120 or 118.50", cell)
        digits = shape["digits"]
        if not digits.isdigit():
            digits = digits.translate(_TO_PLAIN[self._mark_of(digits, cell)])
        minus = "-" if _SIGN_PATTERNS[marks] < 0 else ""
        exact = Decimal(minus + digits + (shape["exponent"] or ""))
        value = bounded(exact, cell)
        if value != exact:
            self._findings.note(f"numbers were rounded to {PLACES} decimal places", row)
        unit = shape["before"] or shape["after"] or ""
        if unit in ("", "$", "¥"):
            unit = cell.unit or unit
        return Amount(value, SIGNS.get(unit, unit.upper()))

    def _mark_of(self, digits: str, cell: Cell) -> str:
        if isinstance(cell.text, JsonNumber):
            return "point"
        if self._mark and _WRITTEN[self._mark](digits):
            return self._mark
        marks = [mark for mark, fits in _WRITTEN.items() if fits(digits)]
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
