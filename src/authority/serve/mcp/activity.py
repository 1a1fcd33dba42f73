"""The tools that show what has happened: orders, quotes and events.

Ids and reasons are somebody's words, so they are shown in blocks and left out of the fields.
"""

from typing import Annotated

from pydantic import Field

from authority.core.format.values import OrderStatus, Reference
from authority.core.reads import words
from authority.core.reads.outcomes import EventView, OrderView
from authority.research.blocks import Block, block
from authority.serve.mcp.arguments import Arguments
from authority.serve.mcp.tool import Caller, Reply, Tool, sees_book
from mandate.numbers import plain
from mandate.symbols import Symbol
from mandate.times import instant_text

FATE = {"status", "filled", "average_price"}

_LISTED = 25
_ARRAY = {"type": "array"}
# Clients commonly give a call up after a minute.
_WAIT_SECONDS = 50


class Orders(Arguments):
    id: Reference | None = None
    status: OrderStatus | None = None
    before: int | None = None
    """An entry, to page back."""


class Quotes(Arguments):
    symbols: Annotated[tuple[Symbol, ...], Field(max_length=200)] = ()


class Events(Arguments):
    after: int = 0
    """The entry in your last answer."""
    wait: Annotated[float, Field(le=_WAIT_SECONDS)] = 0


def orders(caller: Caller, given: Orders) -> Reply:
    account = caller.account
    if given.id:
        found: tuple[OrderView, ...] = (account.order(given.id),)
        lines = [str(order_block(found[0]))]
        lines += [
            f"Fill at {instant_text(fill.time)}: {plain(fill.quantity)} at {plain(fill.price)},"
            f" fee {plain(fill.fee)}."
            for fill in account.fills(order=found[0].id, limit=_LISTED)
        ]
    else:
        found = account.orders(status=given.status, before=given.before, limit=_LISTED)
        lines = [str(order_block(order)) for order in found] or ["There are no such orders."]
        if len(found) >= _LISTED - 1:
            lines.append(f"For earlier ones, call again with `before` set to {found[0].entry}.")
    fields = [
        order.model_dump(mode="json", include={"entry", *FATE})
        | ({"id": order.id} if order.sender == caller.name else {})
        for order in found
    ]
    return Reply("\n".join(lines), fields={"orders": fields})


def order_block(order: OrderView) -> Block:
    text = f"{words.order_terms(order)}: {words.fate(order)}. {order.reason}".rstrip()
    labels = {"id": order.id, "sender": order.sender, "status": order.status, "entry": order.entry}
    return block("order", text, **labels)


def quotes(caller: Caller, given: Quotes) -> Reply:
    found = caller.account.quotes(*given.symbols)
    lines = [f"{name} {plain(x.price)} at {instant_text(x.time)}" for name, x in found.items()]
    if missing := [symbol for symbol in given.symbols if symbol not in found]:
        ask = "To have the venue fetch one, `check` a market order in it."
        lines.append(f"There is no price for {', '.join(missing)}. {ask}")
    fields = {name: x.model_dump(mode="json", exclude={"symbol"}) for name, x in found.items()}
    return Reply("\n".join(lines) or "The venue has reported no price.", fields={"quotes": fields})


def events(caller: Caller, given: Events) -> Reply:
    found = caller.account.events(given.after, given.wait, limit=2 * _LISTED)
    entry = found[-1].entry if found else given.after
    lines = [str(_event_block(event)) for event in found] or ["Nothing has happened."]
    lines.append(f"For what comes next, call again with `after` set to {entry}.")
    shown = {"entry", "type", "status", "side", "quantity", "price"}
    fields = [event.model_dump(mode="json", include=shown, exclude_none=True) for event in found]
    return Reply("\n".join(lines), fields={"events": fields, "entry": entry})


def _event_block(event: EventView) -> Block:
    labels = {name: getattr(event, name) for name in ("type", "entry", "time", "order", "task")}
    return block("event", f"{event.message} {event.reason}".rstrip(), **labels)


TOOLS = (
    Tool(
        "orders",
        "Read the latest orders and what became of each, or one by id with its fills.",
        Orders,
        orders,
        sees_book,
        "reads",
        {"orders": _ARRAY},
    ),
    Tool(
        "quotes",
        "Read the latest prices and their times.",
        Quotes,
        quotes,
        sees_book,
        "reads",
        {"quotes": {"type": "object"}},
    ),
    Tool(
        "events",
        "Read fills, cancels, approvals, trips and halts, or wait some seconds for the next.",
        Events,
        events,
        sees_book,
        "reads",
        {"events": _ARRAY, "entry": {"type": "integer"}},
    ),
)
