"""Turns a bot's requests into the gate's commands."""

import time
from collections.abc import Callable
from decimal import localcontext
from uuid import uuid4

from authority.client.account import Account
from authority.client.calls import make
from authority.client.rebalancing import await_prices
from authority.core.book.orders import CENT, ONE, ZERO
from authority.core.format import commands as c
from authority.core.format.editions import CONSEQUENCES, PROTECTING_EXITS
from authority.core.format.values import EXIT_SUFFIX
from authority.core.reads.decision import Decision
from authority.core.reads.views import OpenOrder, PositionView, Status
from authority.core.reads.words import fate
from authority.core.trading.judge import EIGHT_PLACES
from authority.serve.broker import holdings, lookup
from authority.serve.broker.faults import Fault, refusal, uncovered
from authority.serve.broker.requests import Change, NewOrder, Part
from authority.serve.broker.shapes import Json, Ticket
from mandate.numbers import ARITHMETIC, plain

_SETTLE_SECONDS = 3
_PRICE_SECONDS = 5


def create(account: Account, asked: NewOrder) -> Json:
    name, status = _unused(account, asked.client_order_id), account.status()
    symbol = holdings.spelling(account, status, asked.symbol)
    stop = asked.stop_loss and asked.stop_loss.stop_price
    exits = {"stop_loss": stop, "take_profit": asked.take_profit and asked.take_profit.limit_price}
    if asked.order_class == "oco" or asked.type == "trailing_stop":
        _check_is_whole_position(account, symbol, asked)
        body = make(c.Protect, symbol=symbol, trail=asked.trail_percent, **exits)
        return _sent(account, name, body)
    # Edition 1 has no day orders, and a market order does not last the day.
    is_brief = asked.type == "market" and asked.time_in_force == "day"
    order = make(
        c.Order,
        id=name,
        side=asked.side,
        symbol=symbol,
        quantity=asked.qty,
        notional=asked.notional,
        limit=asked.limit_price,
        trigger=asked.stop_price,
        time_in_force="gtc" if is_brief and status.rules < CONSEQUENCES else asked.time_in_force,
        reduce_only=(asked.position_intent or "").endswith("close"),
        **exits,
    )
    return _place(account, order)


def replace(account: Account, order_id: str, asked: Change) -> Json:
    ticket = lookup.latest(account, lookup.by_id(account, order_id)[0])
    if ticket.view.replacement:
        _settled(account, lambda order: order.id == ticket.view.id)
        ticket, _ = lookup.by_id(account, order_id)
    view, name = ticket.view, _unused(account, asked.client_order_id)
    _check_is_open(ticket)
    if asked.time_in_force not in (None, view.time_in_force):
        raise uncovered("A new time_in_force", "Cancel the order and send another.")
    if view.is_exit:
        return _move_exit(account, ticket, name, asked)
    if asked.stop_price not in (None, view.trigger) or asked.trail:
        raise uncovered("A new stop_price or trail for this order", "Cancel it and send another.")
    if asked.qty and asked.qty <= view.filled:
        raise Fault(422, f"qty must be above the {plain(view.filled)} that have filled")
    left = asked.qty and ARITHMETIC.subtract(asked.qty, view.filled)
    body = make(c.Replace, order=view.id, quantity=left, limit=asked.limit_price)
    decision = _decided(account, name, body)
    ticket, legs = lookup.by_id(account, order_id)
    shown = ticket.shown(legs) | {"replaces": str(ticket.id)}
    # The order keeps its old terms until an owner has approved the new.
    return shown if decision else shown | {"status": "pending_replace"}


def cancel(account: Account, ticket: Ticket) -> None:
    """As at Alpaca, to cancel a leg whose parent has not filled cancels the parent."""
    _check_is_open(ticket)
    name = ticket.view.id.removesuffix(EXIT_SUFFIX) if ticket.waits else ticket.view.id
    decision = account.cancel(name)
    if decision.rules == ["unknown"]:
        raise Fault(422, "the order has just ended")
    if not decision:
        raise refusal(decision)


def cancel_all(account: Account) -> list[Json]:
    own = account.identity().name
    tickets: dict[str, Ticket] = {}
    for family in lookup.open_families(account):
        for ticket in family:
            if ticket.is_open and not ticket.waits and ticket.view.sender == own:
                tickets.setdefault(ticket.view.id, ticket)

    def cancelled(ticket: Ticket) -> Json:
        cancel(account, ticket)
        return lookup.by_id(account, str(ticket.id))[0].shown()

    return [{"id": str(x.id)} | _outcome(cancelled, x) for x in tickets.values()]


def close(account: Account, name: str, part: Part) -> Json:
    # The fill of a market order that has just been sent belongs to the position.
    status = _settled(account, lambda x: bool(holdings.among([x.symbol], name)))
    return _close(account, status, holdings.held(status, name), part)


def close_all(account: Account, cancel_orders: bool) -> list[Json]:
    if cancel_orders:
        cancel_all(account)
    status, results = _settled(account), []
    for position in status.positions:
        result = _outcome(lambda each: _close(account, status, each, Part()), position)
        named = {"symbol": holdings.position_name(position.symbol)}
        results.append(named | {"order_id": result["body"].get("id")} | result)
    return results


def _close(account: Account, status: Status, position: PositionView, part: Part) -> Json:
    units = position.quantity.copy_abs()
    if part.qty and part.qty > units:
        raise Fault(403, f"insufficient qty: the position is {plain(units)} {position.symbol}")
    if part.percentage and part.percentage < 100:
        declared = account.mandate().compiled.instrument(position.symbol)
        with localcontext(ARITHMETIC):
            in_parts = units % ONE or "/" in position.symbol
            step = (declared and declared.step) or (EIGHT_PLACES if in_parts else ONE)
            units = units * part.percentage * CENT // step * step
        if not units:
            raise Fault(422, f"that percentage is less than {plain(step)} unit: give qty")
    order = make(
        c.Order,
        id=str(uuid4()),
        side="sell" if position.quantity > ZERO else "buy",
        symbol=position.symbol,
        quantity=part.qty or units,
        reduce_only=status.rules >= PROTECTING_EXITS,
    )
    return _place(account, order, settle=False)


def _place(account: Account, order: c.Order, settle: bool = True) -> Json:
    await_prices(account, [order], _PRICE_SECONDS)
    status = account.status()
    if settle and account.check(order).outcome == "refused":
        status = _settled(account)
    exits = (x for x in status.orders if x.is_exit and x.side == order.side)
    if any(x.symbol == order.symbol for x in exits):
        # A sale of what has exits shares their units. Without the flag it would count as a short.
        sharing = order.model_copy(update={"reduce_only": True})
        if status.rules >= PROTECTING_EXITS and account.check(sharing).outcome != "refused":
            order = sharing
    return _sent(account, order.id or "", order)


def _settled(account: Account, concerns: Callable[[OpenOrder], bool] = lambda _: True) -> Status:
    """At Alpaca a cancel, a replace or a market order is done in an instant, and bots count on
    that. Here each waits for the executor's next round.
    """
    deadline = time.monotonic() + _SETTLE_SECONDS
    while True:
        status, left = account.status(), deadline - time.monotonic()
        if left <= 0 or not any(map(concerns, filter(_ends_soon, status.orders))):
            return status
        account.events(status.entry, left)


def _ends_soon(order: OpenOrder) -> bool:
    rests = order.is_exit or order.limit or order.trigger
    return order.cancel_requested or bool(order.replacement) or not rests


def _check_is_whole_position(account: Account, symbol: str, asked: NewOrder) -> None:
    status = _settled(account, lambda order: order.symbol == symbol)
    units = next((x.quantity for x in status.positions if x.symbol == symbol), ZERO)
    what = "An oco order or a trailing stop"
    if not units or (units > ZERO) != (asked.side == "sell"):
        raise uncovered(f"{what} that opens a position", "Send it once the position is held.")
    if asked.qty != units.copy_abs():
        raise uncovered(f"{what} for part of a position", f"Give qty {plain(units.copy_abs())}.")


def _move_exit(account: Account, ticket: Ticket, name: str, asked: Change) -> Json:
    """`protect` replaces the exits of a whole position, so this one must be all of them."""
    view, status = ticket.view, account.status()
    armed = next((order.armed for order in status.orders if order.id == view.id), None)
    if ticket.waits:
        raise uncovered("A change to a leg before its parent fills", "Change it afterwards.")
    if armed != holdings.held(status, view.symbol).quantity.copy_abs():
        fix = "Send an oco order for the whole position."
        raise uncovered("A change to an exit that covers part of a position", fix)
    if asked.qty not in (None, armed):
        raise uncovered("A new qty for an exit", "Sell some of the position: its exit shrinks.")
    if asked.limit_price if ticket.part == "stop" else asked.stop_price or asked.trail:
        raise Fault(422, "a stop leg takes stop_price or trail, and a target takes limit_price")
    exits = {"stop_loss": asked.stop_price, "take_profit": asked.limit_price, "trail": asked.trail}
    _decided(account, name, make(c.Protect, symbol=view.symbol, **exits))
    head, legs = lookup.by_client_id(account, name)
    moved = next(each for each in (head, *legs) if each.part == ticket.part)
    return moved.shown(legs if moved is head else ()) | {"replaces": str(ticket.id)}


def _sent(account: Account, name: str, body: c.Body) -> Json:
    _decided(account, name, body)
    head, legs = lookup.by_client_id(account, name)
    return head.shown(legs)


def _decided(account: Account, name: str, body: c.Body) -> Decision:
    decision = account.send(body, id=c.order_command_id(name))
    if decision.replayed or decision.rules == ["duplicate"]:
        _unused(account, name)
    if decision.outcome == "refused":
        raise refusal(decision)
    return decision


def _unused(account: Account, name: str | None) -> str:
    if name and (view := lookup.known(account, name)):
        now = f"That order is now {fate(view)}. {view.reason}"
        raise Fault(422, f"client_order_id must be unique. {now}".rstrip())
    return name or str(uuid4())


def _check_is_open(ticket: Ticket) -> None:
    if not ticket.is_open:
        raise Fault(422, f'order is already in "{ticket.status}" state')


def _outcome(act: Callable[..., Json], subject: object) -> Json:
    """One of several answers. That one fails does not stop the others."""
    try:
        return {"status": 200, "body": act(subject)}
    except Fault as fault:
        return {"status": fault.status, "body": fault.body}
