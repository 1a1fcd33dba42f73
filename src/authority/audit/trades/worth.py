"""Holds quantity times price times multiplier against what a file says that a trade came to."""

import re
from collections import defaultdict
from dataclasses import replace
from decimal import Context, Decimal

from authority.audit.trades.amounts import Amounts, bounded
from authority.audit.trades.findings import Findings
from authority.audit.trades.instruments import INVERSE
from authority.audit.trades.model import Trade
from authority.audit.trades.rows import Cell, Row, RowError
from authority.sheets.numbers import is_blank
from mandate.numbers import plain
from mandate.symbols import is_option

_ONE, _HUNDRED, _CENT = Decimal(1), Decimal(100), Decimal("0.01")
_CURRENCY_LOT = Decimal(100_000)
# Room for a spread, a stamp duty or a rounded rate that has no column.
_SLACK = Decimal("0.015")
# And for a flat commission that has none, though never for more than a fifth of the trade.
_FLAT_FEE = Decimal(15)
_CONTRACT = re.compile(
    r"^\w{1,4}(?:[FGHJKMNQUVXZ]\d\d?\b|[./]\w*\d\d)|/\w+:|PERP|SWAP|\bFUT|\bCFD|\bFOP"
).search
_BOND = re.compile(r"BOND|BILL|\bNOTE|TREAS|\bCD\b|%").search


def checked(row: Row, trade: Trade, amounts: Amounts, findings: Findings) -> Trade:
    """The trade with the multiplier, price and currency under which an amount adds up."""
    stated = trade.multiplier
    size = stated or (_HUNDRED if is_option(trade.symbol) else None)
    totals = _totals(row, trade, amounts)
    fees = sum(abs(amounts.optional(row.number, each).value) for each in row.all("fee"))
    value = trade.quantity * trade.price
    rounding = _half_a_place(trade.price) * trade.quantity
    if trade.quantity % 1:
        rounding += _half_a_place(trade.quantity) * trade.price

    def fits(factor: Decimal) -> bool:
        worth = value * factor
        room = worth * _SLACK + rounding * factor + _CENT
        flat = fees or min(_FLAT_FEE, worth / 5)
        return any(abs(total - worth) <= room + flat * rate for total, rate, _ in totals)

    if not totals or fits(size or _ONE):
        if size and not (stated or totals):
            findings.note("options were taken to be for 100 shares each", row.number)
        return replace(trade, multiplier=size)
    total, _, cell = totals[0]
    about = " ".join([trade.symbol, *(each.text for each in row.all("about"))]).upper()
    if size and is_option(trade.symbol) and fits(_ONE):
        findings.note("an option's price for a whole contract was read per share", row.number)
        return replace(trade, price=bounded(trade.price / size, cell), multiplier=size)
    if fits((size or _ONE) * _CENT):
        is_bond = _BOND(about) or "nom" in row.cells["quantity"].column.lower()
        if is_bond and trade.currency != "GBX":
            return replace(trade, multiplier=_CENT)
        is_abroad = re.fullmatch(r"(?!GB|IE|JE|GG|IM)[A-Z]{2}\w{9}\d", trade.symbol)
        is_abroad = is_abroad or re.search(r"[$€]", row.text("price") + cell.text)
        if trade.currency in ("GBP", "GBX") or not (trade.currency or is_abroad):
            findings.note("prices were read as pence, as the amounts show", row.number)
            return replace(trade, currency="GBX", multiplier=size)
    if not stated and _CONTRACT(about):
        for digits in (1, 2, 3):
            guess = Context(prec=digits).divide(total, value)
            is_near = abs(total - guess * value) <= fees + _CENT + total / 10_000
            if is_near and not 0.5 < guess < 2 and (digits < 3 or guess >= 1000):
                findings.note("a multiplier was worked out from the amount", row.number)
                return replace(trade, multiplier=bounded(guess, cell))
    power = (total * trade.price / trade.quantity).log10()
    if trade.symbol.endswith("/USD") and abs(power - round(power)) < _CENT / 10:
        raise RowError(INVERSE, cell)
    raise RowError(
        "this is not quantity times price times multiplier: correct the row, add a column"
        " 'multiplier' or 'exchange rate', or name the right columns with --columns (\"amount=\""
        " reads no amount)",
        cell,
    )


def _half_a_place(number: Decimal) -> Decimal:
    return _ONE.scaleb(-max(2, len(plain(number).partition(".")[2]))) / 2


def rates(row: Row, amounts: Amounts) -> list[Decimal]:
    """Files quote an exchange rate either way round."""
    rate = amounts.optional(row.number, row.cells.get("rate")).value
    return [rate, 1 / rate] if rate > 0 else []


def _totals(row: Row, trade: Trade, amounts: Amounts) -> list[tuple[Decimal, Decimal, Cell]]:
    """Each amount as it may be in the currency of the price, with the rate that makes it so."""
    totals = []
    for cell in row.all("amount"):
        if not is_blank(cell.text):
            total, unit = amounts.read(row.number, cell)
            if (unit, trade.currency) in (("GBP", "GBX"), ("", "GBX")):
                factors = [_HUNDRED, _ONE] if not unit else [_HUNDRED]
            elif unit in ("", "$") or trade.currency is None:
                factors = [_ONE, *rates(row, amounts)]
            else:
                factors = [_ONE] if unit == trade.currency else rates(row, amounts)
            totals += [(abs(total) * each, each, cell) for each in factors if total]
    return totals


def _in_lots(row: Row, trade: Trade) -> bool:
    is_unchecked_swap = trade.symbol.endswith(".SWAP") and not row.all("amount")
    return (
        is_unchecked_swap or "lots" in row.layout or "lots" in row.cells["quantity"].column.lower()
    )


def with_lot_sizes(
    listed: list[tuple[Row, Trade]], amounts: Amounts, findings: Findings
) -> list[tuple[Row, Trade]]:
    """Where positions are closed, their profit shows the size of a lot or a contract."""
    sums: defaultdict[str, list[Decimal]] = defaultdict(lambda: [Decimal(0)] * 3)
    for row, trade in listed:
        if _in_lots(row, trade) or "close_price" in row.cells:
            units = trade.quantity if trade.side == "sell" else -trade.quantity
            profit = amounts.optional(row.number, row.cells.get("profit")).value
            more = (units, units * trade.price, profit)
            sums[trade.symbol] = [a + b for a, b in zip(sums[trade.symbol], more, strict=True)]
    sized = []
    for row, trade in listed:
        if trade.symbol in sums and not trade.multiplier:
            units, points, profit = sums[trade.symbol]
            exact = profit / points if points and not units else Decimal(0)
            size = Context(prec=2).plus(exact)
            in_lots = _in_lots(row, trade)
            if size > 0 and abs(size - exact) <= size / 500 and (in_lots or size >= 2):
                findings.note("a multiplier was worked out from the profit", row.number)
                trade = replace(trade, multiplier=Decimal(plain(size)))
            elif in_lots and re.fullmatch(r"(?!X|BTC|ETH|BNB)[A-Z]{3}/[A-Z]{3}", trade.symbol):
                findings.note("a lot of a currency pair was taken as 100,000 units", row.number)
                trade = replace(trade, multiplier=_CURRENCY_LOT)
            elif in_lots:
                cause = "this counts lots or contracts of a size that is not shown: add a column"
                findings.fault(row.number, RowError(f"{cause} 'multiplier'", row.cells["quantity"]))
        sized.append((row, trade))
    return sized
