"""When another mandate comes into force: which resting entries it forbids."""

from collections.abc import Iterator
from datetime import datetime

from authority.core.book.holding import Holding
from authority.core.book.orders import BookOrder, by_age
from authority.core.controls.rule import Rule
from authority.core.controls.rulebook import Rulebook
from authority.core.controls.trial import Trial
from authority.core.format import events as e
from authority.core.state import State
from authority.core.trading.readings import rulebook_for


def forbidden(state: State, now: datetime) -> Iterator[e.Event]:
    """Those that are no longer allowed at all, and then the newest until the rest fit."""
    # What would be left once every cancel is confirmed.
    rest = state.fork()
    book, rulebook = rest.book, rulebook_for(rest, rest.enforced)

    def cancel(order: BookOrder) -> e.Event:
        with book.changing(order.symbol) as holding:
            book.drop(holding, order.id)
        return e.CancelRequested(order=order.id, cause="mandate")

    for order in list(book.orders.values()):
        if order.cancel_requested and not order.armed:
            cancel(order)
    entries = sorted((o for o in book.orders.values() if o.is_entry and o.is_working), key=by_age)
    for order in entries:
        holding = book.holdings[order.symbol]
        if rulebook.plan(order.symbol).fault or _broken(rulebook, holding, order, "all", now):
            yield cancel(order)
    # Once the larger side of an instrument has shrunk, its other side may be the one that counts.
    left = None
    while left != len(book.orders):
        left = len(book.orders)
        for order in reversed(entries):
            holding = book.holdings[order.symbol]
            if order.id in book.orders and any(
                _counts(rule, holding, order)
                for rule in _broken(rulebook, holding, order, "newest", now)
            ):
                yield cancel(order)


def _broken(
    rulebook: Rulebook, holding: Holding, order: BookOrder, cancels: str, now: datetime
) -> list[Rule]:
    trial, known = Trial.idle(holding, now, order.buys), rulebook.readings.book.equity is not None
    rules = rulebook.plan(order.symbol).lanes[order.buys][False].refusing
    return [
        rule
        for rule in rules
        if rule.cancels == cancels and (known or not rule.needs_equity) and rule.is_broken(trial)
    ]


def _counts(rule: Rule, holding: Holding, order: BookOrder) -> bool:
    """Exposure is the larger of two sides, so an order on the smaller adds nothing."""
    if rule.side is not None:
        return True
    if rule.unit == "units":
        long, short = holding.position + holding.buys.reach, holding.sells.reach - holding.position
        return long >= short if order.buys else short >= long
    return holding.side(order.buys).worst == holding.exposure
