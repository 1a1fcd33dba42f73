"""A row's fees as one cost in the currency of its price."""

from collections.abc import Iterable
from decimal import Decimal

from authority.audit.trades.amounts import Amounts, bounded
from authority.audit.trades.findings import Findings, quoted
from authority.audit.trades.model import Format, Trade
from authority.audit.trades.rows import Row
from authority.audit.trades.worth import rates
from authority.sheets.numbers import SIGNS, is_blank
from mandate.symbols import squashed


class Fees:
    def __init__(
        self, rows: Iterable[Row], format: Format, amounts: Amounts, findings: Findings
    ) -> None:
        self._amounts = amounts
        self._findings = findings
        self._format = format
        unstated = format in ("table", "json")
        self._costs_are_negative = self._negative_columns(rows) if unstated else set()

    def _negative_columns(self, rows: Iterable[Row]) -> set[str]:
        """A table may show fees as money going out. Then none of a column's fees is positive."""
        negative: set[str] = set()
        positive: set[str] = set()
        for row in rows:
            for fee in row.all("fee"):
                if value := self._amounts.optional(row.number, fee).value:
                    (negative if value < 0 else positive).add(fee.column)
        for column in sorted(negative):
            meaning = "rebates, as others are positive" if column in positive else "costs"
            self._findings.note(f"negative values of {quoted(column)} were read as {meaning}")
        return negative - positive

    def total(self, row: Row, trade: Trade) -> Decimal:
        rate = self._amounts.optional(row.number, row.cells.get("fee_rate")).value
        total = rate and bounded(rate * trade.quantity * trade.price, row.cells["fee_rate"])
        for fee in row.all("fee"):
            if is_blank(fee.text):
                continue
            value, unit = self._amounts.read(row.number, fee)
            if self._format == "interactive-brokers" or fee.column in self._costs_are_negative:
                value = value.copy_negate()
            # Taxes are in the trade's currency, whatever the commission's is.
            if unit in ("", "$") and fee.column.lower() != "taxes":
                stated = row.text("fee_currency")
                unit = SIGNS.get(stated, stated.upper())
            if value:
                total = bounded(total + self._converted(value, unit, row, trade), fee)
        return total

    def _converted(self, value: Decimal, unit: str, row: Row, trade: Trade) -> Decimal:
        if trade.currency == "GBX" and unit in ("", "GBP"):
            return value * 100
        if unit in ("", "$", trade.currency):
            return value
        joined = squashed(trade.symbol)
        if unit == trade.symbol.partition("/")[0] or (
            joined.startswith(unit) and len(joined) >= len(unit) + 3
        ):
            self._findings.note(
                "a fee paid in the traded asset was valued at the trade's price, and the quantity"
                " left as it is",
                trade.row,
            )
            return value * trade.price
        if trade.currency is None and (joined.endswith(unit) or unit in SIGNS.values()):
            return value
        for cell in row.all("amount"):
            total, its_unit = self._amounts.optional(row.number, cell)
            if total and its_unit == unit and (both := rates(row, self._amounts)):
                implied = trade.quantity * trade.price * (trade.multiplier or 1) / abs(total)
                return round(value * min(both, key=lambda rate: abs(rate - implied)), 8)
        self._findings.note(
            f"a fee in {quoted(unit)} was counted as zero, as the file gives no rate for it",
            trade.row,
        )
        return Decimal(0)
