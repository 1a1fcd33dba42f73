"""Turns target weights into orders, and tries them out on a fork of the state.

1. Size each instrument at its mark, rounding towards zero. Open orders that already move a
   position towards its target count, so that planning again never orders the same units twice.
2. Admit the orders that reduce positions, and suppose that they fill at the marks and that the
   venue cancels the exits which this leaves with nothing.
3. Admit the rest.
"""

from collections.abc import Iterator, Mapping
from datetime import datetime
from decimal import Decimal
from itertools import count
from typing import NamedTuple

from authority.core import consequences
from authority.core.book.holding import Holding
from authority.core.book.orders import ONE, ZERO
from authority.core.charter.roster import Member
from authority.core.format import events as e
from authority.core.format.commands import Order
from authority.core.format.editions import PROTECTING_EXITS
from authority.core.format.entry import Moment
from authority.core.format.values import Side
from authority.core.reads import redaction
from authority.core.reads.decision import Decision
from authority.core.reads.outcomes import Plan
from authority.core.reads.status import tidy
from authority.core.state import State
from authority.core.trading import judge, orders
from authority.core.verdict import Refusal, Verdict

_NO_EQUITY = "Weights are shares of equity. Have the venue report a statement first."
_NO_PRICE = (
    "There is no price for {} in the mandate's currency. A running executor fetches one for"
    " `rebalance`, or after a logged check of a market order."
)


class _Pending(NamedTuple):
    """Units that an order, open or yet to be sent, will trade."""

    order: str
    symbol: str
    side: Side
    quantity: Decimal


def plan(
    real: State,
    reader: Member,
    weights: Mapping[str, Decimal],
    now: datetime,
    clock: datetime | None,
) -> Plan:
    state = consequences.as_of(real, now, clock).fork()
    book, equity = state.book, state.book.equity
    targets: dict[str, Decimal] = {}
    for spelled, weight in weights.items():
        if (symbol := book.mandate.resolve(spelled)) in targets:
            return Plan(weights={}, equity=equity, reason=f"{symbol} has two weights. Give it one.")
        targets[symbol] = weight
    if equity is None or equity <= ZERO:
        reason = _NO_EQUITY if equity is None else "There is no equity to share out."
        return Plan(weights=targets, equity=equity, reason=reason)

    sales: list[Order] = []
    entries: list[Order] = []
    awaited: list[_Pending] = []
    unpriced = []
    for symbol in sorted(targets.keys() | book.positions()):
        holding, weight = book.holdings.get(symbol) or book.blank(symbol), targets.get(symbol, ZERO)
        if weight and not (holding.mark and holding.multiplier):
            unpriced.append(symbol)
            continue
        try:
            for order, reduces in _orders(state, reader, holding, weight * equity, now, awaited):
                (sales if reduces else entries).append(order)
        except ValueError:
            return Plan(weights=targets, equity=equity, reason=f"That is too much of {symbol}.")
    for group in (sales, entries):
        group.sort(key=lambda order: order.side == "buy")

    decisions = [_admit(state, reader, order, now) for order in sales]
    admitted = (order for order, decision in zip(sales, decisions, strict=True) if decision)
    for sale in (*awaited, *(_Pending(x.id or "", x.symbol, x.side, _size(x)) for x in admitted)):
        _fill(state, sale, now)
    spent = [x for x in book.orders.values() if x.is_exit and not (x.is_working or x.armed)]
    gone = [e.OrderClosed(order=order.id) for order in spent]
    consequences.suppose(state, Moment(state.position + 1, now), gone, real=False)
    decisions += [_admit(state, reader, order, now) for order in entries]
    reasons = [_NO_PRICE.format(symbol) for symbol in unpriced]
    reasons += [obstacle(*x) for x in zip((*sales, *entries), decisions, strict=True) if not x[1]]
    return Plan(
        weights=targets,
        equity=tidy(equity),
        orders=(*sales, *entries),
        decisions=tuple(decisions),
        sales=len(sales),
        awaits=tuple(each.order for each in awaited),
        unpriced=tuple(unpriced),
        reason=next(iter(reasons), ""),
    )


def obstacle(order: Order, decision: Decision) -> str:
    why = " ".join(f"{found.rule}: {found.message}" for found in decision.violations)
    return f"{order.side} {order.quantity:f} {order.symbol} is {decision.outcome}. {why}"


def _orders(
    state: State,
    reader: Member,
    holding: Holding,
    worth: Decimal,
    now: datetime,
    awaited: list[_Pending],
) -> Iterator[tuple[Order, bool]]:
    """Step 1: each order, and whether it reduces. A change of sides takes one of each."""
    symbol, position = holding.symbol, holding.position
    step = holding.step or (judge.EIGHT_PLACES if "/" in symbol + holding.coin else ONE)
    target = worth and worth // ((holding.mark or ZERO) * holding.multiplier * step) * step
    side: Side = "buy" if target > position else "sell"
    units = abs(target - position)
    reducing = min(units, abs(position)) if (position > ZERO) == (side == "sell") else ZERO
    for pending in _pending(state, holding, side, now):
        if reducing:
            awaited.append(pending)
        units, reducing = (max(x - pending.quantity, ZERO) for x in (units, reducing))
    numbers = count(_first_unused(state, reader, symbol))
    for quantity, reduces in ((reducing, True), (units - reducing, False)):
        # Only the sale of a whole position may leave the steps.
        if not (reduces and target * position <= ZERO):
            quantity -= quantity % step
        if quantity:
            order = Order(
                id=_name(symbol, next(numbers)),
                side=side,
                quantity=tidy(quantity),
                symbol=symbol,
                limit=holding.mark if state.enforced.lines.denies_market and holding.mark else None,
                reduce_only=reduces and state.charter.edition >= PROTECTING_EXITS,
            )
            yield order, reduces


def _pending(state: State, holding: Holding, side: Side, now: datetime) -> Iterator[_Pending]:
    """Exits and stop orders wait for a price that may never come, so they do not count."""
    symbol = holding.symbol
    for order in holding.orders():
        if order.side == side and not (order.is_exit or order.trigger):
            yield _Pending(order.id, symbol, side, order.reserved)
    for held in state.standing.held.values():
        terms = held.terms
        if not isinstance(terms, Order) or now >= held.lapses or terms.trigger:
            continue
        if (state.book.mandate.resolve(terms.symbol), terms.side) == (symbol, side):
            yield _Pending(held.id, symbol, side, _size(terms))


def _size(order: Order) -> Decimal:
    return order.quantity or ZERO


def _name(symbol: str, number: int) -> str:
    return f"rebalance:{symbol}:{number}"


def _first_unused(state: State, reader: Member, symbol: str) -> int:
    """An instrument's orders are numbered in turn, so of two plans made at once only one trades."""

    def is_used(number: int) -> bool:
        try:
            orders.check_unused(state, reader, _name(symbol, number))
        except Refusal:
            return True
        return False

    used, unused = 0, 1
    while is_used(unused):
        used, unused = unused, unused * 2
    while unused - used > 1:
        middle = (used + unused) // 2
        used, unused = (middle, unused) if is_used(middle) else (used, middle)
    return unused


def _admit(state: State, reader: Member, order: Order, now: datetime) -> Decision:
    try:
        verdict = orders.place(state, reader, order, order.id, now)
    except Refusal as refusal:
        verdict = Verdict("refused", (refusal.violation,))
    if verdict.outcome == "accepted":
        moment = Moment(state.position + 1, now, (reader.name,))
        consequences.suppose(state, moment, verdict.events, real=False)
    powers = state.charter.in_force(now).powers[reader.role]
    return redaction.to_order(verdict._replace(events=()), powers, order.id)


def _fill(state: State, sale: _Pending, now: datetime) -> None:
    fill = e.Filled(
        fill=sale.order,
        digest="",
        order=sale.order if sale.order in state.book.orders else None,
        symbol=sale.symbol,
        side=sale.side,
        quantity=sale.quantity,
        price=state.book.holdings[sale.symbol].mark or ZERO,
        fee=ZERO,
        time=now,
    )
    consequences.suppose(state, Moment(state.position + 1, now), [fill], real=False)
