"""Reads the values of rows, whichever format they came from, into trades."""

import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from decimal import Context, Decimal
from typing import TypeVar

from authority.audit.trades import words
from authority.audit.trades.amounts import SIGNS, Amounts, bounded
from authority.audit.trades.columns import NAMES, key
from authority.audit.trades.fees import Fees, is_blank
from authority.audit.trades.findings import Findings, quoted
from authority.audit.trades.model import Format, Side, Trade
from authority.audit.trades.rows import Cell, Row, RowError
from authority.audit.trades.times import Times
from mandate.numbers import ARITHMETIC
from mandate.symbols import MAX_LENGTH, canonical, quote_currency, squashed

_T = TypeVar("_T")
_CURRENCY = re.compile(r"[A-Z][A-Z0-9]{2,9}").fullmatch
_SIGNED = re.compile(r"(?<![eE])[-+(\u2212\u2013]").search
_FILLED_NAMES = {*NAMES["quantity"][0].split(), "filled", "executed"}
_VAGUE_NAMES = NAMES["quantity"][-1].split()
_ORDER_TYPES = {"limit", "market", "stop", "stoplimit", "exchtrade", "fracshare", "booktrade"}
# A cost is a float or is rounded to cents, so only its first digits tell a contract's size.
_CONTRACT_SIZE = Context(prec=4, traps=[])


def numeric_cells(rows: list[Row]) -> Iterator[tuple[int, Cell]]:
    for row in rows:
        for cell in (row.cells["price"], row.cells["quantity"], *row.fees):
            yield row.number, cell


def is_cancellation(row: Row) -> bool:
    return words.is_cancellation(row.text("side")) or row.text("kind").endswith("Cancel")


class Values:
    def __init__(
        self, rows: list[Row], format: Format, amounts: Amounts, times: Times, findings: Findings
    ) -> None:
        self._format = format
        self._amounts = amounts
        self._times = times
        self._findings = findings
        self._fees = Fees(rows, format, amounts, findings)
        self._signed = format == "interactive-brokers" or any(
            _SIGNED(row.text("quantity")) for row in rows
        )

    def trade(self, row: Row) -> Trade | None:
        """The row's trade, or None once the findings say why it has none."""
        try:
            if reason := self._why_no_trade(row):
                self._findings.skip(row.number, reason)
                return None
            return self._read(row)
        except RowError as error:
            self._findings.fault(row.number, error)
            return None

    def _attempt(self, read: Callable[[Row], _T], row: Row) -> _T | None:
        try:
            return read(row)
        except RowError as error:
            self._findings.fault(row.number, error)
            return None

    def _why_no_trade(self, row: Row) -> str | None:
        if words.is_other_activity(row.text("side")):
            return f"not a trade: {quoted(row.text('side'))}"
        if (
            self._format == "interactive-brokers"
            and not is_cancellation(row)
            and not self._amounts.read(row.number, row.cells["price"]).value
        ):
            self._findings.note(
                "rows at a price of zero, such as expiries, were left out", row.number
            )
            return "a price of zero, as for an expiry or an assignment"
        status = words.word(row.text("status"))
        if words.FILLED(status):
            return None
        quantity = row.cells["quantity"]
        if key(quantity.column) in _FILLED_NAMES:
            unfilled = is_blank(quantity.text) or not self._amounts.read(row.number, quantity).value
            return "an order with nothing filled" if unfilled else None
        if words.UNFILLED(status):
            return f"an order that is {status}"
        if words.PARTLY_FILLED(status):
            cause = "how much was filled is unknown: add a column 'filled quantity', or remove this"
            raise RowError(cause, row.cells["status"])
        self._findings.note("rows with an unknown status were read as filled", row.number)
        return None

    def _read(self, row: Row) -> Trade | None:
        time = self._attempt(self._times.read, row)
        symbol = self._attempt(_symbol, row)
        size = self._attempt(self._side_and_quantity, row)
        priced = self._attempt(self._price_and_currency, row)
        if not (time and symbol and size and priced):
            return None
        currency = priced[1] or quote_currency(symbol)
        trade = Trade(row.number, time, symbol, *size, priced[0], Decimal(0), currency, None)
        fee, multiplier = self._fees.total(row, trade), self._multiplier(row, trade)
        return replace(trade, fee=fee, multiplier=multiplier) if fee or multiplier else trade

    def _side_and_quantity(self, row: Row) -> tuple[Side, Decimal]:
        cell = row.cells["quantity"]
        quantity, unit = self._amounts.read(row.number, cell)
        if unit and not squashed(row.text("symbol").upper()).startswith(unit):
            raise RowError("this is not a count of the symbol: give shares or units", cell)
        if not quantity:
            raise RowError("the quantity is zero: correct it or remove the row", cell)
        if self._format != "ccxt" and words.word(cell.column) in _VAGUE_NAMES:
            self._findings.note(f"{quoted(cell.column)} was read as the quantity, not as money")
        stated = row.cells.get("side")
        if stated and (side := words.side_of(stated.text)):
            if side == "buy" and quantity < 0 and not is_cancellation(row):
                raise RowError("a buy with a negative quantity: correct one or the other", cell)
            return side, quantity.copy_abs()
        if stated and words.word(stated.text) not in _ORDER_TYPES:
            cause = "not a side" if stated.text else "empty"
            raise RowError(f"{cause}: write buy or sell, or remove a row that is no trade", stated)
        if not self._signed:
            raise RowError(
                "no side column, and no quantity has a sign: add a column 'side' with buy or sell"
            )
        if self._format != "interactive-brokers":
            self._findings.note("negative quantities were read as sells, the others as buys")
        return "sell" if (quantity < 0) != is_cancellation(row) else "buy", quantity.copy_abs()

    def _price_and_currency(self, row: Row) -> tuple[Decimal, str | None]:
        cell = row.cells["price"]
        price, unit = self._amounts.read(row.number, cell)
        if price <= 0 and not is_cancellation(row):
            raise RowError("a price must be above zero: correct it or remove the row", cell)
        stated = row.text("currency")
        currency = SIGNS.get(stated, stated.upper()).strip("$")
        if currency and not _CURRENCY(currency):
            raise RowError("not a currency: write a code such as USD", row.cells["currency"])
        unit = unit.strip("$")
        if currency and unit and unit != currency:
            raise RowError(f"the row's currency is {currency}: correct one or the other", cell)
        return price, currency or unit or None

    def _multiplier(self, row: Row, trade: Trade) -> Decimal | None:
        cell = row.cells.get("multiplier")
        if cell and not is_blank(cell.text):
            multiplier = self._amounts.read(row.number, cell).value
        elif "cost" in row.cells and ":" in trade.symbol:
            # ccxt counts a derivative in contracts, whose size shows only in the cost.
            if trade.symbol.partition(":")[2].partition(".")[0] == trade.symbol.partition("/")[0]:
                cause = "an inverse contract is not worth quantity times price: remove its trades"
                raise RowError(cause, row.cells["symbol"])
            cell = row.cells["cost"]
            if not cell.text:
                return None
            cost = self._amounts.read(row.number, cell).value.copy_abs()
            size = _CONTRACT_SIZE.divide(cost, ARITHMETIC.multiply(trade.quantity, trade.price))
            multiplier = bounded(size, cell)
        else:
            return None
        if multiplier <= 0:
            raise RowError("must be above zero: correct it or leave it empty", cell)
        return multiplier


def _symbol(row: Row) -> str:
    cell = row.cells["symbol"]
    if len(cell.text) > 200:
        raise RowError(f"too long: a symbol has at most {MAX_LENGTH} characters", cell)
    if not cell.text or cell.text.lower() in ("n/a", "null", "none"):
        raise RowError("no symbol: write one such as NVDA, BRK.B or BTC/USD", cell)
    try:
        return canonical(cell.text.replace("\u00a0", " "))
    except ValueError:
        raise RowError(
            f"not a symbol: use up to {MAX_LENGTH} ASCII letters and digits, with / - . _ or a"
            " space between parts, as in NVDA, BRK.B or BTC/USD",
            cell,
        ) from None
