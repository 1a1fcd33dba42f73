"""A close, from whoever orders it to the flat position.

1. Every order in the instrument is asked to cancel. Its exits stay armed, held by the executor.
2. Once those cancels are confirmed, the executor looks afresh and asks for a permit.
3. A line's close is permitted only if the line is still passed. Bad data must never sell.
4. The executor asks again for whatever is left, until nothing is.
"""

from collections.abc import Iterator
from datetime import datetime
from decimal import Decimal
from typing import Literal

from authority.core.book.alarms import CloseUnderWay
from authority.core.book.holding import Holding
from authority.core.book.orders import CENT, ONE, ZERO, BookOrder, by_age, rounded
from authority.core.charter import matrix
from authority.core.charter.roster import Member
from authority.core.controls.loss import fall_from
from authority.core.controls.rulebook import Rulebook
from authority.core.controls.trial import Trial
from authority.core.format import events as e
from authority.core.format.commands import Close, Closing, Order
from authority.core.format.values import Side
from authority.core.state import State
from authority.core.trading import exits, judge
from authority.core.trading.permits import admission, fresh_ids
from authority.core.trading.readings import rulebook_for, watches
from authority.core.verdict import Refusal, Verdict, accepted
from mandate.controls import Limit

PREFIX = "close:"

# A close gives way to one that is less restricted.
_RANKS = {"agent": 0, "line": 1, "time": 2, "veto": 3}
_HALTED = "An owner has halted the account. Only an owner or a guardian can close now."


def close(
    state: State, sender: Member, body: Close, now: datetime, approved: bool = False
) -> Verdict:
    known = state.standing.closes if body.withdraw else state.book.live
    symbols = [state.book.mandate.resolve(body.symbol)] if body.symbol else sorted(known)
    if body.symbol and symbols[0] not in known:
        what = "is being closed" if body.withdraw else "is held or on order"
        raise Refusal("unknown", f"Nothing in {symbols[0]} {what}. The status shows what is.")
    if body.withdraw:
        closes = (state.standing.closes[symbol] for symbol in symbols)
        return accepted(*(event for each in closes for event in withdrawal(state, each, "owner")))
    if matrix.allows(state.charter, sender, matrix.VETO, now):
        return accepted(*close_all(state, symbols, "veto", sender.name))
    if state.standing.halt == "all":
        raise Refusal("halted", _HALTED)
    holdings = [state.book.live[symbol] for symbol in symbols]
    mine = [h for h in holdings if units_left(state, h, "agent", now) or _blocking(h, "agent")]
    if body.symbol and not mine:
        if exits.kept(state, holdings[0], now):
            raise exits.below_the_floor(symbols[0])
        raise Refusal("authority", f"Only owners' orders are left in {symbols[0]}. Leave them be.")
    if not approved and (reason := judge.hold(rulebook_for(state, state.enforced), sender)):
        name = PREFIX + (symbols[0] if body.symbol else "all")
        value = sum((abs(holding.worth) for holding in mine), ZERO)
        held = e.Held(order=name, sender=sender.name, terms=body, value=value)
        return Verdict("held", (reason,), None, (held,))
    return accepted(*close_all(state, [holding.symbol for holding in mine], "agent", sender.name))


def close_all(
    state: State,
    symbols: list[str],
    closer: e.Closer,
    by: str | None = None,
    line: int | None = None,
    part: str = "",
) -> Iterator[e.Event]:
    """Step 1."""
    for symbol in symbols:
        earlier = state.standing.closes.get(symbol)
        if earlier and _RANKS[earlier.closer] >= _RANKS[closer]:
            continue
        yield e.CloseOrdered(symbol=symbol, closer=closer, by=by, line=line, part=part)
        yield from _clearing(state.book.live[symbol], closer)


def _blocking(holding: Holding, closer: e.Closer) -> list[BookOrder]:
    """The orders that must be gone before a close goes out. The agent's spares those of owners."""
    orders = (o for o in holding.orders() if not (o.parked or (closer == "agent" and o.by_owner)))
    return sorted(orders, key=by_age)


def _clearing(holding: Holding, closer: e.Closer) -> Iterator[e.Event]:
    for order in _blocking(holding, closer):
        if order.is_working:
            yield e.CancelRequested(order=order.id, cause="close")


def units_left(state: State, holding: Holding, closer: e.Closer, now: datetime) -> Decimal:
    units = abs(holding.position)
    if closer == "agent" and units:
        spared = (
            o.reserved for o in holding.against.orders.values() if o.by_owner and not o.is_exit
        )
        units -= exits.kept(state, holding, now) + sum(spared)
    return max(units, ZERO)


def waiting_for(state: State, close: CloseUnderWay) -> Literal["halt", "cancels", "order"] | None:
    """Step 2. An order that came after the close does not hold it up."""
    holding = state.book.holdings[close.symbol]
    blocking = _blocking(holding, close.closer)
    if any(order.closes for order in blocking):
        return "order"
    if state.standing.halt == "all" and close.closer != "veto":
        return "halt"
    return "cancels" if any(order.permit <= close.entry for order in blocking) else None


def permit(state: State, body: Closing, now: datetime) -> Verdict:
    symbol = state.book.mandate.resolve(body.symbol)
    close = state.standing.closes.get(symbol)
    if close is None:
        raise Refusal("unknown", f"No close of {symbol} is under way. Read the feed again.")
    if reason := waiting_for(state, close):
        what = {"halt": "an owner resumes", "cancels": "its orders are cancelled"}
        until = what.get(reason, "its last order has ended")
        raise Refusal("waiting", f"The close of {symbol} waits until {until}.")
    if close.closer == "line" and not close.confirmed and not _still_passed(state, close, now):
        fellows = (x for _, x in sorted(state.standing.closes.items()) if same_line(x, close))
        return accepted(*(event for x in fellows for event in withdrawal(state, x, "recovered")))

    holding, rulebook = state.book.holdings[symbol], rulebook_for(state, state.enforced)
    quantity, buy = units_left(state, holding, close.closer, now), holding.position < ZERO
    limit = _limit(state, close, holding)
    if close.closer == "agent":
        quantity = _piece(rulebook, holding, quantity, limit, now)
    if not quantity:
        return accepted(*withdrawal(state, close, "impossible"))
    admitted = admission(
        rulebook,
        symbol,
        order=next(fresh_ids(state, PREFIX, state.position + 1)),
        sender=close.by or "gate",
        side="buy" if buy else "sell",
        quantity=quantity,
        limit=limit,
        price=(limit if buy else None) or holding.mark or ZERO,
        reducing=True,
        reduce_only=True,
        time_in_force="ioc" if limit else "gtc",
        closes=True,
    )
    return accepted(*_clearing(holding, close.closer), admitted)


def same_line(one: CloseUnderWay, other: CloseUnderWay) -> bool:
    return (one.closer, one.line, one.part) == (other.closer, other.line, other.part)


def _still_passed(state: State, close: CloseUnderWay, now: datetime) -> bool:
    """Step 3. A window that has turned since does not make yesterday's loss untrue."""
    watch = watches(state).get(close.line or 0)
    if watch is None:
        return False
    if watch.unit == "count":
        return True
    present = watch.track.marks.get(close.part)
    if present and not watch.per_position:
        mark = close.mark.but(value=present.value) if close.mark else present
        return watch.is_past(fall_from(watch.limit, mark, close.time))
    return watch.is_past(watch.figure(close.part, now, present=True))


def _limit(state: State, close: CloseUnderWay, holding: Holding) -> Decimal | None:
    lines = state.enforced.lines
    if lines.collar_percent is None and not (close.closer == "agent" and lines.denies_market):
        return None
    if not holding.mark:
        if close.closer == "agent":
            raise judge.unpriced(holding.symbol)
        return None
    reach = (lines.collar_percent or ZERO) * CENT
    limit = rounded(holding.mark * (ONE + reach if holding.position < ZERO else ONE - reach))
    return limit if limit > ZERO else None


def _piece(
    rulebook: Rulebook, holding: Holding, units: Decimal, limit: Decimal | None, now: datetime
) -> Decimal:
    """As much as `ceiling order` lets out at once."""
    buy = holding.position < ZERO
    rules = [
        rule
        for rule in rulebook.plan(holding.symbol).lanes[buy][True].refusing
        if isinstance(rule.control, Limit) and rule.control.title == "ceiling order"
    ]
    side: Side = "buy" if buy else "sell"
    order = Order.model_construct(side=side, symbol=holding.symbol, limit=limit, reduce_only=True)

    def fits(quantity: Decimal) -> bool:
        trial = Trial(order, quantity, holding, now)
        trial.own_value = quantity * trial.own_price * holding.multiplier
        return not any(rule.is_broken(trial) for rule in rules)

    in_parts = units % 1 or "/" in holding.coin
    step = holding.step or (judge.EIGHT_PLACES if in_parts else ONE)
    return units if fits(units) else judge.largest(fits, units, step)


def withdrawal(
    state: State, close: CloseUnderWay, cause: Literal["owner", "recovered", "lifted", "impossible"]
) -> list[e.Event]:
    order = state.book.orders.get(close.order or "")
    stopping = (
        [e.CancelRequested(order=order.id, cause="close")] if order and order.is_working else []
    )
    return [*stopping, e.CloseEnded(symbol=close.symbol, cause=cause)]


def finishing(state: State, close: CloseUnderWay, now: datetime) -> Iterator[e.Event]:
    """Step 4. A remainder below one step gets one try, as the venue may not take it."""
    holding = state.book.holdings[close.symbol]
    left, blocking = units_left(state, holding, close.closer, now), _blocking(holding, close.closer)
    tried = close.order is not None and close.order not in state.book.orders
    is_flat = not left or (left < holding.step and tried)
    if is_flat and not any(order.is_entry for order in blocking):
        yield e.CloseEnded(symbol=close.symbol, cause="flat")
