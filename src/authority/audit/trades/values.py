"""Reads the values of rows, whichever format they came from, into trades."""

import re
from collections.abc import Callable
from dataclasses import replace
from decimal import Decimal
from typing import TypeVar

from authority.audit.trades import kinds, worth
from authority.audit.trades.amounts import Amounts
from authority.audit.trades.fees import Fees
from authority.audit.trades.findings import Findings, quoted
from authority.audit.trades.instruments import INVERSE, symbol_of
from authority.audit.trades.model import Format, Side, Trade
from authority.audit.trades.rows import Row, RowError
from authority.audit.trades.times import Times
from authority.audit.trades.vocabulary import WORDS, currency_of, key
from authority.sheets.numbers import SIGNS, is_blank
from mandate.symbols import quote_currency, squashed

_T = TypeVar("_T")
_CURRENCY = re.compile(r"[A-Z][A-Z0-9]{2,9}").fullmatch
_SIGNED = re.compile(r"(?<![eE])[-+(\u2212\u2013]").search
_VAGUE_NAMES = ("amount", "volume", "vol")


class Values:
    def __init__(
        self, rows: list[Row], format: Format, amounts: Amounts, times: Times, findings: Findings
    ) -> None:
        self._format = format
        self._amounts = amounts
        self._times = times
        self._findings = findings
        self._fees = Fees(rows, format, amounts, findings)
        self._is_statement = format == "interactive-brokers"
        self._signed = self._is_statement or any(_SIGNED(row.text("quantity")) for row in rows)

    def trade(self, row: Row) -> Trade | None:
        """The row's trade, or None once the findings say why it has none."""
        try:
            if reason := kinds.why_no_trade(row, self._findings, self._is_statement):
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

    def _read(self, row: Row) -> Trade | None:
        # Some exchanges call the money `Volume` and the units `Amount`.
        for other in row.all("amount") if key(row.cells["quantity"].column) == "volume" else ():
            cells = (row.cells["quantity"], other, row.cells["price"])
            volume, amount, price = (self._amounts.optional(row.number, c).value for c in cells)
            if key(other.column) == "amount" and abs(amount * price - volume) < volume / 1000:
                row.cells["quantity"], row.lists["amount"] = other, [cells[0]]
        time = self._attempt(self._times.read, row)
        symbol = self._attempt(lambda row: symbol_of(row, self._findings), row)
        size = self._attempt(self._side_and_quantity, row)
        priced = self._attempt(self._price_and_currency, row)
        if not (time and symbol and size and priced):
            return None
        quote = quote_currency(symbol) or ""
        if priced[1] == symbol.partition("/")[0] and "contract" in key(row.cells["symbol"].column):
            raise RowError(INVERSE, row.cells["symbol"])
        # What follows the point of VOD.LON is no currency.
        currency = currency_of(quote, surely="/" in row.text("symbol")) or priced[1]
        multiplier = self._multiplier(row)
        trade = Trade(row.number, time, symbol, *size, priced[0], Decimal(0), currency, multiplier)
        trade = worth.checked(row, trade, self._amounts, self._findings)
        return replace(trade, fee=self._fees.total(row, trade))

    def _side_and_quantity(self, row: Row) -> tuple[Side, Decimal]:
        cell = row.cells["quantity"]
        # A coin's name may begin with a digit: 201INCH is 20 of 1INCH.
        if coin := re.match(r"(\d+[A-Z]{2,}?)(?:USD|BTC|EUR|\W)", row.text("symbol")):
            cell = cell._replace(text=cell.text.removesuffix(coin[1]))
        quantity, unit = self._amounts.read(row.number, cell)
        if unit and not squashed(row.text("symbol").upper()).startswith(unit):
            raise RowError("this is not a count of the symbol: give shares or units", cell)
        if not quantity:
            raise RowError("the quantity is zero: correct it or remove the row", cell)
        if self._format != "ccxt" and key(cell.column) in _VAGUE_NAMES and not row.all("amount"):
            self._findings.note(f"{quoted(cell.column)} was read as the quantity, not as money")
        undoes = kinds.is_cancellation(row)
        if side := kinds.stated_side(row, self._findings):
            if side == "buy" and quantity < 0 and not (undoes or row.closes):
                raise RowError("a buy with a negative quantity: correct one or the other", cell)
            return "buy" if side == "buy" else "sell", abs(quantity)
        for stated in kinds.kinds(row)[:1]:
            if key(stated.text.partition(" ")[0]) not in WORDS["neutral"]:
                cause = "not a side" if stated.text else "empty"
                fix = 'say what the word means, as in --columns "buy=WORD,sell=WORD,skip=WORD"'
                raise RowError(f"{cause}: write buy or sell, or {fix}", stated)
        if not (self._signed or self._pays(row)):
            cause = "no side column, and no quantity has a sign"
            raise RowError(f"{cause}: add a column 'side' with buy or sell")
        if not self._is_statement:
            self._findings.note("negative quantities were read as sells, the others as buys")
        return "sell" if (quantity < 0) ^ undoes ^ row.closes else "buy", abs(quantity)

    def _pays(self, row: Row) -> bool:
        return any(self._amounts.optional(row.number, each).value < 0 for each in row.all("amount"))

    def _price_and_currency(self, row: Row) -> tuple[Decimal, str | None]:
        cell = row.cells["price"]
        price, unit = self._amounts.read(row.number, cell)
        if self._pays(row):
            price = abs(price)  # Some files give a purchase's price the sign of its cash.
        if price <= 0 and not kinds.is_cancellation(row):
            raise RowError("a price must be above zero: correct it or remove the row", cell)
        stated = row.text("currency")
        currency = SIGNS.get(stated, stated.upper()).strip("$")
        if currency and not _CURRENCY(currency):
            raise RowError("not a currency: write a code such as USD", row.cells["currency"])
        unit = unit.strip("$")
        if currency and unit and unit not in (currency, cell.unit, "GBX"):
            raise RowError(f"the row's currency is {currency}: correct one or the other", cell)
        return price, unit or currency or None

    def _multiplier(self, row: Row) -> Decimal | None:
        cell = row.cells.get("multiplier")
        if not cell or is_blank(cell.text):
            return None
        if (multiplier := self._amounts.read(row.number, cell).value) <= 0:
            raise RowError("must be above zero: correct it or leave it empty", cell)
        return multiplier
