"""Figures, times and orders as the pages spell them."""

import re
from datetime import UTC, datetime
from decimal import Decimal
from functools import cache

from babel.numbers import is_currency
from markupsafe import Markup, escape

from authority.core.format.commands import Close, Order, Protect, Replace
from authority.core.reads.outcomes import OrderView
from authority.core.reads.views import OpenOrder
from mandate.numbers import ARITHMETIC, grouped, money
from mandate.terminal import printable

Terms = Order | Replace | Protect | Close | OpenOrder | OrderView

_INSTANT = re.compile(r"\b[12]\d{3}-\d\d-\d\dT\d\d:\d\d:\d\d(?:\.\d+)?Z")
_RULE_CODE = re.compile(r"(?:^|(?<=\. ))[a-z_.]+: (?=[A-Z])")
_QUOTED = re.compile(r"`([^`]+)`")
_LASTS = {"day": "Today only", "ioc": "Immediate or cancel"}


def rounded(value: Decimal, places: int) -> Decimal:
    return value.quantize(Decimal(1).scaleb(-places), context=ARITHMETIC)


def cash(value: Decimal | None, currency: str) -> str:
    if value is None:
        return "unknown"
    return money(rounded(value, _places(currency)), currency)


@cache
def _places(currency: str) -> int:
    """A hundredth of a coin can be a large sum."""
    return 2 if "USD" in currency or is_currency(currency) else 8


def price(value: Decimal | None, currency: str) -> str:
    if value is None:
        return "unknown"
    return money(rounded(value, 4 if abs(value) >= 1 else 10), currency)


def figure(value: Decimal | None, unit: str, currency: str) -> str:
    if value is None:
        return ""
    if unit == "money":
        return cash(value, currency)
    if unit == "seconds":
        return span(float(value))
    if unit == "percent":
        return f"{grouped(rounded(value, 2))}%"
    return grouped(rounded(value, 8)) + " units" * (unit == "units")


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"


def span(seconds: float) -> str:
    for size, unit in ((86400, "day"), (3600, "hour"), (60, "minute")):
        if seconds >= 2 * size or seconds == size:
            return count(int(seconds // size), unit)
    return count(max(int(seconds), 0), "second")


def moment(time: datetime) -> Markup:
    """The page's script rewrites it in the reader's own zone."""
    time = time.astimezone(UTC)
    stamp = Markup('<time datetime="{}">{}</time>')
    return stamp.format(f"{time:%Y-%m-%dT%H:%M:%SZ}", f"{time:%d %b %Y, %H:%M} UTC")


def sentence(text: str) -> Markup:
    """One of the gate's sentences, with readable times, and its `statements` set apart."""

    def readable(match: re.Match[str]) -> str:
        try:
            return moment(datetime.fromisoformat(match[0]))
        except ValueError:
            return match[0]

    escaped = str(escape(printable(text)))
    return Markup(_QUOTED.sub(r"<code>\1</code>", _INSTANT.sub(readable, escaped)))


def reason(order: OrderView, brief: bool = False) -> str:
    """Why it is held or has ended. Only the gate's own words are touched."""
    if order.status not in ("held", "refused"):
        return order.reason[:200] if brief else order.reason
    said = _RULE_CODE.sub("", order.reason)
    # What follows the first sentence is advice to the agent.
    return sentence("".join(said.partition(". ")[:2]) if brief else said)


def headline(terms: Terms, currency: str) -> str:
    match terms:
        case Replace():
            return f"Change order {terms.order}"
        case Protect():
            return f"New exits for {terms.symbol}"
        case Close():
            return f"Close {terms.symbol or 'every position'}"
    if isinstance(terms, OpenOrder):
        size = grouped((terms.armed or terms.reserved) if terms.is_exit else terms.quantity)
    elif terms.quantity is not None:
        size = grouped(terms.quantity)
    else:
        size = f"{money(terms.notional, currency)} of" if terms.notional else "all"
    side = f"Exit: {terms.side}" if getattr(terms, "is_exit", False) else terms.side.capitalize()
    return f"{side} {size} {terms.symbol}"


def conditions(terms: Terms, currency: str) -> list[str]:
    """Every term that the headline leaves out, unrounded."""
    given = dict(terms)
    is_exit = given.get("is_exit")
    said = []
    if isinstance(terms, Replace) and terms.quantity is not None:
        said.append(f"Quantity left {grouped(terms.quantity)}")
    if "side" in given and not (is_exit or given["limit"]):
        said.append("At market")
    prices = {"limit": "Limit", "trigger": "Trigger", "take_profit": "Take profit"}
    prices |= {"stop": "Stop"} if is_exit else {"stop_loss": "Stop"}
    for name, label in prices.items():
        if given.get(name) and not (is_exit and name in ("limit", "trigger")):
            said.append(f"{label} {money(given[name], currency)}")
    if given.get("trail"):
        said.append(f"Trailing stop {grouped(given['trail'])}%")
    if given.get("reduce_only") and not is_exit:
        said.append("Reduce only")
    if (lasts := given.get("time_in_force", "gtc")) != "gtc":
        said.append(_LASTS[lasts])
    return said
