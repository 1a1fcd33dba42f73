"""Orders and their fates in a few plain words, the same for an owner, an auditor and a model."""

from __future__ import annotations

from decimal import Decimal
from typing import TYPE_CHECKING

from authority.core.format import events as e
from authority.core.format.commands import Close, Order, Protect, Replace
from authority.core.format.values import EXIT_SUFFIX
from mandate.numbers import plain
from mandate.roles import SUBJECTS, Verb

if TYPE_CHECKING:
    from authority.core.reads.outcomes import OrderView
    from authority.core.reads.views import Matrix, OpenOrder

CANCEL_CAUSES: dict[e.CancelCause, str] = {
    "asked": "its sender or an owner asked",
    "halt": "the account is halted",
    "trip": "a line has tripped",
    "mandate": "the mandate no longer allows it",
    "day": "its day is over",
    "age": "it has rested too long",
    "silence": "the agent is silent",
    "position": "its position is gone",
    "protect": "a new exit replaces it",
    "close": "its position is being closed",
}


def terms(body: Order | Replace | Protect | Close) -> str:
    match body:
        case Replace():
            return f"replace {body.order}" + _figures(quantity=body.quantity, limit=body.limit)
        case Protect():
            return f"protect {body.symbol}" + _exits(body.stop_loss, body.take_profit, body.trail)
        case Close():
            return f"{'withdraw the close of' if body.withdraw else 'close'} {body.symbol or 'all'}"
    size = (
        plain(body.quantity) if body.quantity else f"{plain(body.notional or Decimal(0))} worth of"
    )
    return f"{body.side} {size} {body.symbol}{_prices(body)}"


def open_order(order: OpenOrder) -> str:
    """An exit shows the prices at which it would sell, since it is no order to sell now."""
    if order.is_exit:
        exits = _exits(order.stop, order.take_profit, order.trail)
        return f"exit: {order.side} {plain(order.armed or order.reserved)} {order.symbol} at{exits}"
    head = "close: " if order.closes else ""
    return f"{head}{order.side} {plain(order.quantity)} {order.symbol}{_prices(order)}"


def order_terms(order: OrderView) -> str:
    size = plain(order.quantity) if order.quantity is not None else "all"
    if order.is_exit:
        exits = _exits(order.stop, order.take_profit, order.trail)
        return f"exit: {order.side} {size} {order.symbol} at{exits}"
    if order.quantity is None and order.notional:
        size = f"{plain(order.notional)} worth of"
    return f"{order.side} {size} {order.symbol}{_prices(order)}"


def admitted(order: e.Admitted) -> str:
    size = f"{order.side} {plain(order.quantity)} {order.symbol}"
    if order.order.endswith(EXIT_SUFFIX):
        return f"exit: {size} at{_exits(order.stop_loss, order.take_profit, order.trail)}"
    return size + _prices(order)


def fate(order: OrderView) -> str:
    """Its status and its fills. The reason may be somebody's text, so it is not in here."""
    said = order.status + ", cancel requested" * order.cancel_requested
    said += ", new terms requested" if order.replacement else ""
    if order.average_price is None:
        return f"{said}, nothing filled" if order.status in ("open", "cancelled") else said
    return f"{said}, {plain(order.filled)} filled at {plain(order.average_price)} on average"


def verbs_of(matrix: Matrix) -> list[Verb]:
    """Its columns. Edition 1 has no veto. Whoever may veto may halt, so that has a column only
    where an agent may too.
    """
    held = {(each.role, verb) for each in matrix.principals for verb, _ in each.powers}
    shown = {"veto": ("owner", "veto") in held, "halt": ("agent", "halt") in held}
    return [verb for verb in SUBJECTS if shown.get(verb, True)]


def _prices(order: Order | OpenOrder | OrderView | e.Admitted) -> str:
    return "".join(
        (
            _figures(limit=order.limit, trigger=order.trigger),
            _exits(order.stop_loss, order.take_profit, order.trail),
            " reduce only" if order.reduce_only else "",
            "" if order.time_in_force == "gtc" else f" {order.time_in_force}",
        )
    )


def _exits(stop: Decimal | None, target: Decimal | None, trail: Decimal | None) -> str:
    return _figures(stop_loss=stop, take_profit=target, trail=trail) + ("%" if trail else "")


def _figures(**named: Decimal | None) -> str:
    given = ((name.replace("_", " "), value) for name, value in named.items())
    return "".join(f" {name} {plain(value)}" for name, value in given if value is not None)


def consequence(event: e.Event) -> str | None:
    """What an entry did besides answering its command, if this event is such a thing."""
    match event:
        case e.Tripped() | e.Warned():
            verb = "tripped" if isinstance(event, e.Tripped) else "warns"
            where = f" in {event.part.removesuffix('/')}" if event.part else ""
            return f"line {event.line} {verb}{where}: {event.control}"
        case e.Lifted():
            return f"the trip of line {event.line} is over"
        case e.CancelRequested() if event.cause != "asked":
            return f"{event.order} is asked to cancel, as {CANCEL_CAUSES[event.cause]}"
        case e.Shrunk():
            return f"{event.order} shrinks to {plain(event.units)}, with its position"
        case e.CloseOrdered():
            return f"{event.symbol} is being closed"
        case e.CloseEnded():
            outcome = "done" if event.cause in ("flat", "dust") else "withdrawn"
            return f"the close of {event.symbol} is {outcome}"
        case e.IncidentRaised():
            return f"incident: {event.message}"
    return None
