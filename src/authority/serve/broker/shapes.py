"""The gate's orders as Alpaca would show them.

The gate has one exit where Alpaca has two legs, a target and a stop. So the orders of one log entry
become a family of tickets: a head, and its legs. A ticket's UUID ends in the entry's position, so
it finds its order again after a restart, with no table in between.
"""

import hashlib
from collections.abc import Iterator, Sequence
from decimal import Decimal
from typing import Any, Literal, NamedTuple
from uuid import UUID

from authority.core.format.values import EXIT_SUFFIX
from authority.core.reads.outcomes import OrderView
from mandate.numbers import plain
from mandate.symbols import is_option, quote_currency
from mandate.times import instant_text

Json = dict[str, Any]
Part = Literal["order", "target", "stop"]

ENDS = {
    "filled": "filled",
    "cancelled": "canceled",
    "expired": "expired",
    "rejected": "rejected",
    "refused": "rejected",
}
_END_TIMES = {
    "filled": "filled_at",
    "canceled": "canceled_at",
    "expired": "expired_at",
    "rejected": "failed_at",
    "replaced": "replaced_at",
}
_TYPES = {(0, 0): "market", (1, 0): "limit", (0, 1): "stop", (1, 1): "stop_limit"}
_ENTRY_BYTES = 6


def uuid_of(*names: object, entry: int = 0) -> UUID:
    digest = hashlib.sha256(repr((names, entry)).encode()).digest()
    end = entry.to_bytes(_ENTRY_BYTES) if entry else digest[-_ENTRY_BYTES:]
    return UUID(bytes=digest[: 16 - _ENTRY_BYTES] + end, version=4)


def entry_in(uuid: UUID) -> int:
    return uuid.node


def number(value: Decimal | None) -> str | None:
    return None if value is None else plain(value)


def asset_class(symbol: str) -> str:
    return "crypto" if quote_currency(symbol) else "us_option" if is_option(symbol) else "us_equity"


class Ticket(NamedTuple):
    """One Alpaca order. A leg `waits` until its parent fills, and `view` is then made up."""

    id: UUID
    client_id: str
    order_class: str
    part: Part
    view: OrderView
    waits: bool = False

    @property
    def has_the_fills(self) -> bool:
        """The venue does not say which side of an exit filled, so the nearer price tells."""
        view, price = self.view, self.view.average_price
        if self.part == "order" or not (price and view.take_profit and view.stop):
            return True
        return (self.part == "target") == (abs(price - view.take_profit) < abs(price - view.stop))

    @property
    def status(self) -> str:
        view = self.view
        if view.replaced_by and (view.status == "cancelled" or view.cancel_requested):
            return "pending_replace" if view.cancel_requested else "replaced"
        if view.status in ENDS:
            return ENDS[view.status] if self.has_the_fills else "canceled"
        if self.waits:
            return "held"
        if view.status == "held":
            return "pending_new"
        if view.cancel_requested or view.replacement:
            return "pending_cancel" if view.cancel_requested else "pending_replace"
        if view.filled and self.has_the_fills:
            return "partially_filled"
        return "held" if self.part == "stop" and view.take_profit else "new"

    @property
    def is_open(self) -> bool:
        return self.view.status not in ENDS

    def shown(self, legs: Sequence["Ticket"] = ()) -> Json:
        view, status, filled = self.view, self.status, self.has_the_fills
        # Alpaca answers a replace with the terms that were asked for.
        terms = view.replacement or view
        limit = {"order": terms.limit, "target": view.take_profit}.get(self.part)
        stop = {"order": view.trigger, "stop": view.stop}.get(self.part)
        trail = view.trail if self.part == "stop" else None
        kind = "trailing_stop" if trail else _TYPES[bool(limit), bool(stop)]
        made, updated = instant_text(view.time), instant_text(view.updated)
        return {
            "id": str(self.id),
            "client_order_id": self.client_id,
            "created_at": made,
            "submitted_at": made,
            "updated_at": updated,
            **{name: updated if end == status else None for end, name in _END_TIMES.items()},
            **dict.fromkeys(("replaced_by", "replaces", "trail_price", "hwm")),
            "asset_id": str(uuid_of(view.symbol)),
            "symbol": view.symbol,
            "asset_class": asset_class(view.symbol),
            "side": view.side,
            "qty": number(terms.quantity),
            "notional": number(view.notional),
            "filled_qty": number(view.filled) if filled else "0",
            "filled_avg_price": number(view.average_price) if filled else None,
            "order_class": self.order_class,
            "type": kind,
            "order_type": kind,
            "time_in_force": view.time_in_force,
            "limit_price": number(limit),
            "stop_price": number(stop),
            "trail_percent": number(trail),
            "status": status,
            "extended_hours": False,
            "legs": [leg.shown() for leg in legs] or None,
            "reason": view.reason,
        }


def family(account: str, views: Sequence[OrderView]) -> list[Ticket]:
    """`views` are all the orders of one entry: an order and its exit, or a `protect`'s exits."""
    first = views[0]
    exits = views if first.is_exit else views[1:] or [_exit_to_be(first)]
    waits = not first.is_exit and len(views) == 1
    parts = [(part, view) for view in exits for part in _parts(view)]
    if first.is_exit:
        order_class, name = "oco" if len(parts) > 1 else "simple", first.request
    else:
        order_class, name = ("simple", "oto", "bracket")[len(parts)], first.id
        parts.insert(0, ("order", first))
    tickets = []
    for place, (part, view) in enumerate(parts):
        uuid = uuid_of(account, place, entry=first.entry)
        client_id = name if name and not place else str(uuid)
        tickets.append(Ticket(uuid, client_id, order_class, part, view, waits and view.is_exit))
    return tickets


def _parts(view: OrderView) -> Iterator[Part]:
    if view.trail:
        yield "stop"
    if view.take_profit:
        yield "target"
    if view.stop_loss and not view.trail:
        yield "stop"


def _exit_to_be(parent: OrderView) -> OrderView:
    return OrderView(
        **parent.model_dump(include={"entry", "time", "updated", "sender", "symbol", "quantity"}),
        **parent.model_dump(include={"stop_loss", "take_profit", "trail"}),
        id=parent.id + EXIT_SUFFIX,
        status="cancelled" if parent.status in ENDS else "open",
        side="sell" if parent.side == "buy" else "buy",
        filled=Decimal(0),
        stop=parent.stop_loss,
        is_exit=True,
    )
