"""The gate's events as Alpaca's trade updates. Each shows its order as it stood at that event."""

from collections.abc import Iterator
from decimal import localcontext

from authority.client.account import Account
from authority.core.book.orders import ZERO, rounded
from authority.core.reads.outcomes import EventView, FillView, OrderView
from authority.serve.broker import lookup
from authority.serve.broker.shapes import ENDS, Json, Ticket, family, number, uuid_of
from mandate.numbers import ARITHMETIC
from mandate.times import instant_text

_NAMES = {
    "admitted": "new",
    "held": "pending_new",
    "cancel_requested": "pending_cancel",
    "replacement_admitted": "pending_replace",
    "replaced": "replaced",
    "replacement_rejected": "order_replace_rejected",
}


def trade_updates(account: Account, event: EventView) -> list[Json]:
    told = event.type in (*_NAMES, "filled") or event.status not in (None, "filled")
    view = lookup.known(account, event.order) if told and event.order else None
    if view is None or (event.type == "held" and view.entry != event.entry):
        return []
    with localcontext(ARITHMETIC):
        return list(_updates(account, event, view))


def _updates(account: Account, event: EventView, view: OrderView) -> Iterator[Json]:
    fills = list(_fills(account, 0, event.entry, order=view.id))
    then = _as_of(view, event, fills)
    views = [then if each.id == view.id else each for each in lookup.views_at(account, view.entry)]
    tickets = family(account.id, views if view.is_exit or then.filled else views[:1])

    def update(name: str, ticket: Ticket) -> Json:
        order = ticket.shown(tickets[1:] if ticket is tickets[0] else ())
        return {"event": name, "timestamp": instant_text(event.time), "order": order}

    own = [ticket for ticket in tickets if ticket.view.id == view.id]
    for ticket in sorted(own, key=lambda each: not each.has_the_fills):
        if event.type != "filled":
            is_named = event.status or event.type == "cancel_requested"
            yield update(ticket.status if is_named else _NAMES[event.type], ticket)
        elif ticket.has_the_fills:
            yield update("partial_fill" if ticket.is_open else "fill", ticket) | {
                "execution_id": str(uuid_of(account.id, "fill", entry=event.entry)),
                "qty": number(event.quantity),
                "price": number(event.price),
                "position_qty": _position_at(account, view.symbol, event.entry),
            }
        elif not ticket.is_open:
            yield update("canceled", ticket)
    if event.status in ENDS:
        yield from (update("canceled", ticket) for ticket in tickets if ticket.waits)


def _as_of(view: OrderView, event: EventView, fills: list[FillView]) -> OrderView:
    """The order may have moved on before its event is read."""
    filled = sum((fill.quantity for fill in fills), ZERO)
    cost = sum((fill.quantity * fill.price for fill in fills), ZERO)
    is_done = view.status == "filled" and filled >= view.filled
    status = "held" if event.type == "held" else event.status or ("filled" if is_done else "open")
    changes = {
        "status": status,
        "updated": event.time,
        "reason": event.reason,
        "filled": filled,
        "average_price": rounded(cost / filled) if filled else None,
        "cancel_requested": event.type == "cancel_requested",
        "replacement": view.replacement if event.type == "replacement_admitted" else None,
    }
    return view.model_copy(update=changes)


def _position_at(account: Account, symbol: str, entry: int) -> str | None:
    status = account.status()
    units = next((x.quantity for x in status.positions if x.symbol == symbol), ZERO)
    for fill in _fills(account, entry, status.entry, symbol=symbol):
        units += -fill.quantity if fill.side == "buy" else fill.quantity
    return number(units)


def _fills(
    account: Account, after: int, last: int, order: str | None = None, symbol: str | None = None
) -> Iterator[FillView]:
    while page := account.fills(order=order, symbol=symbol, after=after, before=last + 1):
        yield from page
        after = page[-1].entry
