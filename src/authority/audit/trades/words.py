"""The words that files use for a side, for what is no trade, and for an order's status."""

import re
from functools import lru_cache

from authority.audit.trades.columns import key
from authority.audit.trades.model import Side

_BUYS = """buy b bot bought buytoopen buytoclose buytocover buycover cover bto btc bc youbought
purchase marketbuy limitbuy stopbuy openlong closeshort reinvestshares kauf kaufen achat compra"""
_SELLS = """sell s sld sold selltoopen selltoclose sellshort shortsell soldshort short sshort ss sto
stc yousold sale shortsale sellshortexempt marketsell limitsell stopsell openshort closelong verkauf
verkaufen vente venta"""
_SIDES: dict[str, Side] = {}
_SIDES.update(dict.fromkeys(_BUYS.split(), "buy"))
_SIDES.update(dict.fromkeys(_SELLS.split(), "sell"))

_NO_TRADE = re.compile(
    r"(?:cash|qualified|nonqualified|credit|margin|bank|stock|reverse|wire|moneylink|foreign)?"
    r"(?:dividende?|c?div|interest|int|deposit|withdrawal|transfer|journal|ach|fee|tax|split"
    r"|withholding(?:tax)?)s?(?:received|paid|in|out)?"
).fullmatch

UNFILLED = re.compile(
    r"cancell?ed|rejected|expired|failed|new|pending|submitted|accepted|working|replaced|unfilled"
).fullmatch
PARTLY_FILLED = re.compile(r"open|part.*").fullmatch
FILLED = re.compile(r"|(?:fully)?filled|executed|completed?|done|closed|settled").fullmatch


@lru_cache(maxsize=256)
def word(text: str) -> str:
    # alpaca-py's enums print as `OrderSide.BUY`.
    return key(text.removeprefix("OrderSide.").removeprefix("OrderStatus."))


def side_of(text: str) -> Side | None:
    """The side that a word names. A cancellation, `BUY (Ca.)`, names the side that it undoes."""
    return _SIDES.get(word(text).removesuffix("ca"))


def is_cancellation(side: str) -> bool:
    return word(side).endswith("ca")


def is_other_activity(side: str) -> bool:
    return _NO_TRADE(word(side)) is not None
