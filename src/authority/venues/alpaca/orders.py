"""Orders at Alpaca, which keeps each replacement and each exit as an order of its own."""

import time
from collections.abc import Hashable
from contextlib import suppress

from authority.venues import wire
from authority.venues.alpaca.api import AlpacaApi, NotFoundError
from authority.venues.alpaca.fills import FillHistory
from authority.venues.protocol import Altered, Placed, RejectedError, Ticket, VenueError
from authority.venues.wire import Json
from mandate.numbers import to_decimal

# Every other status, `done_for_day` and any that Alpaca adds, may still trade.
_FINISHED = frozenset({"filled", "canceled", "expired", "rejected", "replaced"})
_PAGE_SIZE = 500
_REMEMBERED = 16384
_FRESH_SECONDS = 1.0
# How the executor's client ids begin. Those that Alpaca makes up are UUIDs.
_OURS = "ma"


class Orders:
    def __init__(self, api: AlpacaApi, history: FillHistory) -> None:
        self._api = api
        self._history = history
        # For Alpaca's ids of replacements and exits, the client id that the order was sent under.
        self._sent_as: dict[str, str] = {}
        self._exits: set[str] = set()
        # By that client id, Alpaca's id of the open order, so that a cancel takes one request.
        self._open: dict[str, str] = {}
        # By that client id too: Alpaca's id of the order that was first sent under it.
        self._first: dict[str, str] = {}
        # The latest list, which answers for each of its orders once, if it is asked at once.
        self._listed: dict[str, Json] = {}
        self._listed_at = 0.0

    def send(self, body: Json) -> None:
        order = self._api.change("post", "/orders", body)
        self._first[body["client_order_id"]] = wire.text(order["id"])
        self._note(body["client_order_id"], order["id"])

    def find(self, ticket: Ticket) -> Placed | None:
        listed = self._listed.pop(ticket.client_id, None)
        is_fresh = listed is not None and time.monotonic() - self._listed_at < _FRESH_SECONDS
        chain = self._followed(ticket, listed) if listed and is_fresh else self._chain(ticket)
        if not chain:
            return None
        order, legs = chain[-1], self._legs(ticket, chain)
        if ticket.target is not None:
            # Alpaca shows the target as the order, and the stop as its leg.
            chain, legs = [*legs, *chain], []
        working = [each for each in chain if _is_open(each)]
        fills = self._history.fills(chain, carried=to_decimal(order["filled_qty"]))
        exit_fills = self._history.fills(legs)
        # Legs that the answer leaves out are not known to be finished.
        unseen = ticket.has_exits and bool(fills) and not legs
        exit_open = any(map(_is_open, legs)) or unseen
        names = [wire.text(each["client_order_id"]) for each in chain]
        ours = [name for name in names if name.startswith(_OURS)] or [ticket.client_id]
        grown = ours[-1] == ticket.client_id and to_decimal(order["qty"]) > ticket.quantity
        by_alpaca = not names[-1].startswith(_OURS) and names[-1] != ticket.client_id
        return Placed(
            open=bool(working),
            status=wire.scrubbed(order["status"], ()),
            terms_id=ours[-1],
            fills=fills or (),
            complete=fills is not None and exit_fills is not None,
            replacing=order["status"] == "pending_replace",
            exit_open=exit_open,
            exit_fills=exit_fills or (),
            exit_dormant=exit_open and order["status"] != "filled",
            altered=_terms(order, working) if _is_open(order) and (grown or by_alpaca) else None,
        )

    def working(self) -> dict[str, Hashable]:
        def page(until: str | None) -> tuple[list[Json], str | None]:
            rows = wire.rows(self._api.open_orders(nested="true", limit=_PAGE_SIZE, until=until))
            return rows, rows[-1]["submitted_at"] if len(rows) >= _PAGE_SIZE else None

        states: dict[str, set[Hashable]] = {}
        cancellable, self._listed = {}, {}
        for order in wire.pages(page):
            name, sent_as = wire.text(order["id"]), self._first_name(order)
            for each in (order, *wire.rows(order.get("legs") or [])):
                state = (each["id"], wire.text(each["status"]), to_decimal(each["filled_qty"]))
                states.setdefault(sent_as, set()).add((*state, each["qty"]))
            # An exit is listed by itself once its order has filled, and is not that order.
            if name not in self._exits and _is_cancellable(order):
                cancellable[sent_as] = name
            if sent_as == order["client_order_id"] and not order.get("replaces"):
                self._listed[sent_as] = order
        self._open, self._listed_at = cancellable, time.monotonic()
        self._keep_room()
        return {name: frozenset(state) for name, state in states.items()}

    def cancel(self, ticket: Ticket) -> None:
        if name := self._open.get(ticket.client_id):
            # If it is refused, the order has finished or been replaced since it was last seen.
            with suppress(RejectedError):
                self._api.change("delete", f"/orders/{name}")
                self._note(ticket.client_id, None)
                return
        chain = self._chain(ticket)
        self._cancel(chain[-1:] + (self._legs(ticket, chain) if chain and ticket.target else []))
        self._note(ticket.client_id, None)

    def cancel_exit(self, ticket: Ticket) -> None:
        self._cancel(self._legs(ticket, self._chain(ticket)))

    def replace(self, ticket: Ticket, terms: Json) -> None:
        order = self._chain(ticket)[-1]
        if ticket.has_exits or to_decimal(order["filled_qty"]):
            raise RejectedError(
                "an Alpaca order that has exits or fills is not replaced, as it could end up"
                " larger than permitted or without its stop: cancel it and send a new one"
            )
        if ("limit_price" in terms) != (ticket.limit is not None):
            raise RejectedError("Alpaca cannot give a limit to an order that has none")
        kept = ("client_order_id", "limit_price", "stop_price")
        body: Json = {key: terms[key] for key in kept if key in terms}
        # Alpaca refuses a `qty` for a fractional order, even an unchanged one.
        if to_decimal(terms["qty"]) != to_decimal(order["qty"]):
            body["qty"] = terms["qty"]
        self._note(ticket.client_id, None)
        self._api.change("patch", f"/orders/{order['id']}", body)

    def _chain(self, ticket: Ticket) -> list[Json]:
        """The order and its replacements."""
        self._listed.pop(ticket.client_id, None)
        name = self._first.get(ticket.client_id)
        try:
            first = self._read(name) if name else self._named(ticket.client_id)
        except NotFoundError:
            return []
        if first["client_order_id"] != ticket.client_id:
            raise VenueError("Alpaca answered about another order than it was asked about")
        self._first[ticket.client_id] = wire.text(first["id"])
        if not name and (ticket.has_exits or ticket.target):
            first = self._read(first["id"])
        chain = self._followed(ticket, first)
        self._note(ticket.client_id, chain[-1]["id"] if _is_cancellable(chain[-1]) else None)
        return chain

    def _legs(self, ticket: Ticket, chain: list[Json]) -> list[Json]:
        """The exits, with their own replacements."""
        legs = [leg for order in chain for leg in wire.rows(order.get("legs") or [])]
        exits = {each["id"]: each for leg in legs for each in self._followed(ticket, leg)}
        self._exits.update(exits)
        return list(exits.values())

    def _first_name(self, order: Json) -> str:
        """The client id that an order, or the one that it replaces, was sent under."""
        first = order
        for _ in range(wire.MAX_PAGES):
            if first["id"] in self._sent_as or not first.get("replaces"):
                break
            first = self._read(first["replaces"])
        sent_as = self._sent_as.get(first["id"]) or wire.text(first["client_order_id"])
        if first is not order:
            self._sent_as[order["id"]] = sent_as
            self._exits.update([order["id"]] if first["id"] in self._exits else [])
        return sent_as

    def _followed(self, ticket: Ticket, order: Json) -> list[Json]:
        chain = [order]
        while wire.text(chain[-1]["status"]) == "replaced":
            if len(chain) > wire.MAX_PAGES:
                raise VenueError("Alpaca's chain of replacements does not end")
            chain.append(self._read(chain[-1]["replaced_by"]))
        if len(self._sent_as) > _REMEMBERED:
            self._sent_as, self._first, self._exits = {}, {}, set()
        self._sent_as |= {wire.text(each["id"]): ticket.client_id for each in chain}
        return chain

    def _named(self, client_id: str) -> Json:
        """This answer leaves the order's exits out."""
        return dict(self._api.get("/orders:by_client_order_id", client_order_id=client_id))

    def _read(self, name: object) -> Json:
        return dict(self._api.get(f"/orders/{wire.text(name)}", nested="true"))

    def _cancel(self, orders: list[Json]) -> None:
        """Alpaca cancels the other orders of a group with the first."""
        if order := next(filter(_is_cancellable, orders), None):
            # It may have finished a moment ago, which `find` will show.
            with suppress(NotFoundError):
                self._api.change("delete", f"/orders/{order['id']}")

    def _keep_room(self) -> None:
        self._api.keep(sum(name.startswith(_OURS) for name in self._open))

    def _note(self, client_id: str, name: str | None) -> None:
        self._listed.pop(client_id, None)
        if name:
            self._open[client_id] = name
        else:
            self._open.pop(client_id, None)
        self._keep_room()


def _is_open(order: Json) -> bool:
    return wire.text(order["status"]) not in _FINISHED


def _is_cancellable(order: Json) -> bool:
    return _is_open(order) and order["status"] != "pending_cancel"


def _terms(order: Json, group: list[Json]) -> Altered:
    stops = (wire.number(each.get("stop_price")) for each in group)
    return Altered(
        to_decimal(order["qty"]) - to_decimal(order["filled_qty"]),
        wire.number(order.get("limit_price")) or None,
        next(filter(None, stops), None),
    )
