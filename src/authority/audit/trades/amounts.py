"""A trade file's numbers. One file has one decimal mark."""

from collections.abc import Iterable
from contextlib import suppress
from decimal import Decimal
from typing import NamedTuple

from authority.audit.trades.findings import Findings, quoted
from authority.audit.trades.model import DecimalMark
from authority.audit.trades.rows import Cell, RowError
from authority.sheets.numbers import SIGNS, readings, written
from mandate.numbers import ARITHMETIC, PLACES, WHOLE_DIGITS, plain

_FINEST = Decimal(1).scaleb(-PLACES, ARITHMETIC)


class JsonNumber(str):
    """The digits of a JSON number, whose decimal mark is never in doubt."""

    __slots__ = ()


class Amount(NamedTuple):
    value: Decimal
    unit: str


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
            shape = None if isinstance(cell.text, JsonNumber) else written(cell.text)
            marks = list(readings(shape.digits)) if shape else []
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
        if not (shape := written(cell.text)):
            cause = "not a number" if cell.text else "empty"
            raise RowError(f"{cause}: write a number such as 120 or 118.50", cell)
        sign, digits, exponent, unit = shape
        if not digits.isdigit():
            digits = f"{readings(digits)[self._mark_of(digits, cell)]:f}"
        exact = Decimal(sign + digits + exponent)
        value = bounded(exact, cell)
        if value != exact:
            self._findings.note(f"numbers were rounded to {PLACES} decimal places", row)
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
