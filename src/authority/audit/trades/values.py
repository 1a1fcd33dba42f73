"""Reads the values of rows, whichever format they came from, into trades."""

import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from decimal import Decimal
from typing import TypeVar

from authority.audit.trades import vocabulary, worth
from authority.audit.trades.amounts import SIGNS, Amounts, currency_of, is_blank
from authority.audit.trades.fees import Fees
from authority.audit.trades.findings import Findings, quoted
from authority.audit.trades.instruments import INVERSE, symbol_of
from authority.audit.trades.model import Format, Side, Trade
from authority.audit.trades.rows import Cell, Row, RowError
from authority.audit.trades.times import Times
from authority.audit.trades.vocabulary import NAMES, WORDS, key
from mandate.symbols import quote_currency, squashed

_T = TypeVar("_T")
_CURRENCY = re.compile(r"[A-Z][A-Z0-9]{2,9}").fullmatch
_SIGNED = re.compile(r"(?<![eE])[-+(\u2212\u2013]").search
_FILLED_NAMES = {*NAMES["quantity"][0].split(), "filled", "executed"}
_NO_SIDE = "no side column, and no quantity has a sign: add a column 'side' with buy or sell"
_POSITIONS = ("long", "short")
_VAGUE_NAMES = ("amount", "volume", "vol")


def numeric_cells(rows: list[Row]) -> Iterator[tuple[int, Cell]]:
    for row in rows:
        for cell in (
            row.cells["price"],
            row.cells["quantity"],
            *row.fees,
            *row.lists.get("amount", ()),
        ):
            yield row.number, cell


def _kinds(row: Row) -> list[Cell]:
    """The cells that say what a row is, the most telling first."""
    return [row.cells["side"]] if "side" in row.cells else row.lists.get("side", [])


def is_cancellation(row: Row) -> bool:
    return any(vocabulary.is_cancellation(cell.text) for cell in _kinds(row))


class Values:
    def __init__(
        self, rows: list[Row], format: Format, amounts: Amounts, times: Times, findings: Findings
    ) -> None:
        self._format = format
        self._amounts = amounts
        self._times = times
        self._findings = findings
        self._fees = Fees(rows, format, amounts, findings)
        self._counts_signed = format == "interactive-brokers" or any(
            _SIGNED(row.text("quantity")) for row in rows
        )
        self._signed = format == "interactive-brokers" or any(
            _SIGNED(cell.text) and not is_blank(cell.text)
            for row in rows
            for cell in (row.cells["quantity"], *row.lists.get("amount", ()))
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

    def _meanings(self, row: Row) -> dict[str | None, Cell]:
        """The first cell for each meaning, the most telling first."""
        found: dict[str | None, Cell] = {}
        for cell in sorted(_kinds(row), key=lambda cell: key(cell.text) in _POSITIONS):
            found.setdefault(vocabulary.meaning(cell.text, self._findings.columns), cell)
        return found

    def _why_no_trade(self, row: Row) -> str | None:
        meanings, quantity, price = self._meanings(row), row.cells["quantity"], row.cells["price"]
        has_side = bool(meanings.keys() & {"buy", "sell"})
        said = meanings.get("skip") or next((cell for cell in _kinds(row) if cell.text), None)
        what = f"not a trade: {quoted(said.text)}" if said else "it moves no units"
        no_units, no_price = (not re.search("[1-9]", each.text) for each in (quantity, price))
        is_whole = said or any(cell.text for cell in row.lists.get("amount", ())) or quantity.text
        if (
            said
            and "skip" in meanings
            and (no_price or not has_side or key(said.text) not in WORDS["weak"])
        ):
            return what
        is_cash = not has_side or (said and "reinvest" in key(said.text))
        if no_units and is_cash and is_whole and (no_price or is_blank(quantity.text)):
            return what
        if any(vocabulary.UNFILLED(key(fee.text)) for fee in row.fees):
            return "an order with nothing filled"
        if no_price and not no_units and not is_cancellation(row) and not row.text("status"):
            is_event = not has_side or any("deliver" in key(cell.text) for cell in _kinds(row))
            if (is_event and is_whole) or (price.text and self._format == "interactive-brokers"):
                note = "rows that move units at no price, such as expiries, were left out"
                self._findings.note(note, row.number)
                return "no price, as for an expiry, an assignment or a transfer"
        if re.fullmatch(r"[-+]?0[0.,]*", quantity.text) and not row.text("status"):
            return "it moves no units"
        status = key(row.text("status"))
        if vocabulary.FILLED(status):
            return None
        if key(quantity.column) in _FILLED_NAMES:
            unfilled = is_blank(quantity.text) or not self._amounts.read(row.number, quantity).value
            return "an order with nothing filled" if unfilled else None
        if vocabulary.UNFILLED(status):
            return f"an order that is {status}"
        if vocabulary.PARTLY_FILLED(status):
            cause = "how much was filled is unknown: add a column 'filled quantity', or remove this"
            raise RowError(cause, row.cells["status"])
        self._findings.note("rows with an unknown status were read as filled", row.number)
        return None

    def _read(self, row: Row) -> Trade | None:
        for other in (
            row.lists.get("amount", ()) if key(row.cells["quantity"].column) == "volume" else ()
        ):
            # Some exchanges call the money `Volume` and the units `Amount`.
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
        fees = sum((abs(self._amounts.optional(row.number, f).value) for f in row.fees), Decimal(0))
        trade = worth.checked(row, trade, self._amounts, fees, self._findings)
        return replace(trade, fee=self._fees.total(row, trade))

    def _side_and_quantity(self, row: Row) -> tuple[Side, Decimal]:
        cell = row.cells["quantity"]
        # A coin's name may begin with a digit: 201INCH is 20 of 1INCH.
        coin = re.match(r"\d+[A-Z]{2}", row.text("symbol")) and re.search(r"[A-Z]+$", cell.text)
        if coin:
            cell = cell._replace(
                text=cell.text.removesuffix(row.text("symbol").partition(coin[0])[0] + coin[0])
            )
        quantity, unit = self._amounts.read(row.number, cell)
        if unit and not squashed(row.text("symbol").upper()).startswith(unit):
            raise RowError("this is not a count of the symbol: give shares or units", cell)
        if not quantity:
            raise RowError("the quantity is zero: correct it or remove the row", cell)
        if (
            self._format != "ccxt"
            and key(cell.column) in _VAGUE_NAMES
            and not row.lists.get("amount")
        ):
            self._findings.note(f"{quoted(cell.column)} was read as the quantity, not as money")
        meanings = self._meanings(row)
        if side := next((each for each in meanings if each in ("buy", "sell")), None):
            # `Long` beside `Close` is a sale.
            closes = key(meanings[side].text) in _POSITIONS and any(
                key(each.text) in ("close", "exit", "out") for each in _kinds(row)
            )
            if side == "buy" and quantity < 0 and not is_cancellation(row):
                raise RowError("a buy with a negative quantity: correct one or the other", cell)
            return "buy" if (side == "buy") != (
                row.closes or closes
            ) else "sell", quantity.copy_abs()
        stated = next(iter(_kinds(row)), None)
        if stated and key(stated.text.partition(" ")[0]) not in WORDS["neutral"]:
            raise RowError(
                f"{'not a side' if stated.text else 'empty'}: write buy or sell, or say what the"
                ' word means, as in --columns "buy=WORD,sell=WORD,skip=WORD"',
                stated,
            )
        for each in row.lists.get("amount", ()) if quantity > 0 else ():
            # Where only the amounts have signs, money that comes in may be a sale's.
            if not self._counts_signed and self._amounts.optional(row.number, each).value > 0:
                raise RowError(_NO_SIDE)
        if not self._signed:
            raise RowError(_NO_SIDE)
        if self._format != "interactive-brokers":
            self._findings.note("negative quantities were read as sells, the others as buys")
        return "sell" if (quantity < 0) ^ is_cancellation(
            row
        ) ^ row.closes else "buy", quantity.copy_abs()

    def _price_and_currency(self, row: Row) -> tuple[Decimal, str | None]:
        cell = row.cells["price"]
        price, unit = self._amounts.read(row.number, cell)
        amounts = row.lists.get("amount", ())
        if any(self._amounts.optional(row.number, each).value < 0 for each in amounts):
            price = abs(price)  # Some files give a purchase's price the sign of its cash.
        if price <= 0 and not is_cancellation(row):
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
