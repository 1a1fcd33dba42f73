"""What a row says that it is: a purchase, a sale, a cancellation or no trade."""

import re

from authority.audit.trades import vocabulary
from authority.audit.trades.findings import Findings, quoted
from authority.audit.trades.rows import Cell, Row, RowError
from authority.audit.trades.vocabulary import NAMES, WORDS, key
from authority.sheets.numbers import is_blank

_FILLED_NAMES = {*NAMES["quantity"][0].split(), "filled", "executed"}
_POSITIONS = ("long", "short")
_NOTHING_FILLED = "an order with nothing filled"


def kinds(row: Row) -> list[Cell]:
    """The cells that say what a row is, the most telling first."""
    return sorted(row.all("side"), key=lambda cell: key(cell.text) in _POSITIONS)


def is_cancellation(row: Row) -> bool:
    return any(vocabulary.is_cancellation(cell.text) for cell in row.all("side"))


def stated_side(row: Row, findings: Findings) -> str | None:
    for cell in kinds(row):
        if (side := vocabulary.meaning(cell.text, findings.columns)) in ("buy", "sell"):
            # `Long` beside `Close` is a sale.
            closes = any(key(each.text) in WORDS["closing"] for each in row.all("side"))
            flips = row.closes or (closes and key(cell.text) in _POSITIONS)
            return "buy" if (side == "buy") != flips else "sell"
    return None


def why_no_trade(row: Row, findings: Findings, zero_is_an_event: bool) -> str | None:
    """A row that may be a damaged trade gets no reason here, and so an error later."""
    quantity, price, status = row.cells["quantity"], row.cells["price"], key(row.text("status"))
    no_units, no_price = (not re.search("[1-9]", each.text) for each in (quantity, price))
    side, said = stated_side(row, findings), [cell.text for cell in kinds(row) if cell.text]
    for text in said:
        is_weak = side and not no_price and key(text) in WORDS["weak"]
        if vocabulary.meaning(text, findings.columns) == "skip" and not is_weak:
            if not no_units and re.search("(?i)split|spl$|merger|transfer|spin", text):
                findings.note("positions do not follow splits and transfers", row.number)
            return f"not a trade: {quoted(text)}"
    is_whole = said or quantity.text or any(cell.text for cell in row.all("amount"))
    is_cash = not side or "reinvest" in key(said[0])
    if no_units and is_whole and is_cash and (no_price or is_blank(quantity.text)):
        return f"not a trade: {quoted(said[0])}" if said else "it moves no units"
    if any(vocabulary.UNFILLED(key(fee.text)) for fee in row.all("fee")):
        return _NOTHING_FILLED
    if vocabulary.FILLED(status):
        if re.fullmatch(r"[-+]?0[0.,]*", quantity.text):
            return "it moves no units"
        is_event = (said and not side) or (zero_is_an_event and price.text)
        if no_price and not no_units and is_event and not is_cancellation(row):
            findings.note("rows that move units at no price, such as expiries, were left out")
            return "no price, as for an expiry, an assignment or a transfer"
    elif key(quantity.column) in _FILLED_NAMES:
        return _NOTHING_FILLED if no_units else None
    elif vocabulary.UNFILLED(status):
        return f"an order that is {status}"
    elif vocabulary.PARTLY_FILLED(status):
        cause = "how much was filled is unknown: add a column 'filled quantity', or remove this"
        raise RowError(cause, row.cells["status"])
    else:
        findings.note("rows with an unknown status were read as filled", row.number)
    return None
