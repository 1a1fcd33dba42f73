"""What each exit and each reducing order needs of the venue, beside what it has there.

Fills that the gate has not taken count as if it had, so stops are kept while it is out of reach.
"""

from dataclasses import dataclass, field, replace
from decimal import Decimal
from typing import NamedTuple

from authority.core.format.values import EXIT_SUFFIX
from authority.core.reads.views import OpenOrder
from authority.venues.fills import Fills
from authority.venues.journal import Journal, Tracked
from authority.venues.protocol import OPPOSITE, ZERO, Ticket
from authority.venues.reporting import Follower
from mandate.numbers import PLACES


class Piece(NamedTuple):
    """Something that may be working at the venue: an order, or the exits attached to one."""

    tracked: Tracked
    is_attached: bool
    units: Decimal

    @property
    def is_leaving(self) -> bool:
        return self.tracked.detached if self.is_attached else bool(self.tracked.withdrawn)

    @property
    def prices(self) -> tuple[Decimal | None, Decimal | None]:
        """Its stop and its target."""
        ticket = self.tracked.ticket
        if self.is_attached:
            return ticket.stop_loss, ticket.take_profit
        return ticket.trigger, ticket.target or ticket.limit

    @property
    def is_live(self) -> bool:
        placed = self.tracked.placed
        is_dormant = self.is_attached and placed is not None and placed.exit_dormant
        return self.tracked.taken and not (is_dormant or self.is_leaving or self.tracked.split)


@dataclass
class Need:
    """`order` is None for something at the venue that the book no longer has."""

    name: str
    symbol: str
    side: str
    order: OpenOrder | None = None
    units: Decimal = ZERO
    # The same on its confirmed terms, where a replacement is pending.
    unfilled: Decimal = ZERO
    stop: Decimal | None = None
    target: Decimal | None = None
    # It has fills that the feed lacks.
    is_ahead: bool = False
    pieces: list[Piece] = field(default_factory=list)
    # A reducing order's turn 0, while that lasts.
    first: Tracked | None = None
    stopped: bool = False
    on_target: bool = False

    @property
    def is_exit(self) -> bool:
        return self.name.endswith(EXIT_SUFFIX)

    @property
    def is_fired(self) -> bool:
        return self.stopped or self.on_target

    @property
    def is_urgent(self) -> bool:
        if self.is_exit or self.order is None:
            return self.is_fired
        return self.order.closes or not (self.order.limit or self.order.trigger)

    @property
    def may_rest(self) -> bool:
        return self.order is not None and not (self.order.cancel_requested or self.order.parked)

    @property
    def is_leaving(self) -> bool:
        return any(piece.is_leaving for piece in self.pieces)

    @property
    def is_at_venue(self) -> bool:
        return sum(piece.units for piece in self.pieces if piece.is_live) >= self.units

    def working(self, held: Decimal) -> Decimal:
        # After a split nobody knows in which units an order counts.
        return sum((held if p.tracked.split else p.units for p in self.pieces), ZERO)

    def has(self, *, stop: Decimal | None = None, target: Decimal | None = None) -> bool:
        """Whether the venue watches this price for every unit, as a resting exit."""
        index, price = (0, stop) if stop else (1, target)
        pieces = (p for p in self.pieces if p.is_live and p.prices[index] == price)
        return sum(p.units for p in pieces if not self._chases_target(p)) >= self.units

    def fits(self, piece: Piece) -> bool:
        if not self.is_exit:
            return True
        stop, target = piece.prices
        if piece.tracked.split or (self.is_fired and piece.is_attached):
            return False
        if self.is_fired:
            return (stop, target) == (None, None if self.stopped else self.target)
        return stop == self.stop and target in (self.target, None) and bool(stop or target)

    def shapes(self, ticket: Ticket) -> list[Ticket]:
        """The ticket of its next turn, in each form that would do, the best first."""
        assert self.order is not None
        if not self.is_exit:
            return [replace(ticket, limit=self.order.limit, trigger=self.order.trigger)]
        if self.stopped:
            return [ticket]
        if self.on_target or self.stop is None:
            return [replace(ticket, limit=self.target, lasting=not self.on_target)]
        stop = replace(ticket, trigger=self.stop, lasting=True)
        return [replace(stop, target=self.target), stop] if self.target else [stop]

    def _chases_target(self, piece: Piece) -> bool:
        """It is at the target without the stop, which is right only while the price is there."""
        return self.stop is not None and piece.prices[0] is None


class Needs:
    def __init__(self, book: Follower, journal: Journal, fills: Fills) -> None:
        self._book = book
        self._journal = journal
        self._fills = fills

    def now(self) -> tuple[list[Need], list[tuple[Tracked, OpenOrder | None]], dict[str, Decimal]]:
        """The needs, the entries with their orders in the book, and the positions."""
        moved, filled = self._fills.ahead_of_the_feed()
        needs = self._of_the_book(filled)
        entries = []
        for tracked in self._journal.orders.values():
            ticket, order = tracked.ticket, self._book.open(tracked.order)
            if units := tracked.attached:
                name = tracked.order + EXIT_SUFFIX
                need = needs.setdefault(name, Need(name, ticket.symbol, OPPOSITE[ticket.side]))
                need.pieces.append(Piece(tracked, True, units))
            if not (tracked.turn or (order.only_reduces if order else ticket.reduce_only)):
                entries.append((tracked, order))
                continue
            need = needs.setdefault(tracked.order, Need(tracked.order, ticket.symbol, ticket.side))
            if not tracked.turn:
                need.first = tracked
            if tracked.unfilled or tracked.may_be_open:
                need.pieces.append(Piece(tracked, False, tracked.unfilled))
        if not self._book.fault:
            for name in self._journal.carried.keys() - needs.keys():
                # While its parent is open an exit can begin again, and must not use an id twice.
                if not self._book.open(name.removesuffix(EXIT_SUFFIX)):
                    self._journal.drop_carried(name)
                else:
                    self._journal.carry(name, stopped=False)
        positions = {
            s: each.position + moved.get(s, ZERO) for s, each in self._book.instruments.items()
        }
        return list(needs.values()), entries, positions

    def _of_the_book(self, filled: dict[str, Decimal]) -> dict[str, Need]:
        needs: dict[str, Need] = {}
        orders = [order for order in self._book.feed.orders if not order.closing]
        for order in orders:
            if order.is_exit:
                needs[order.id] = self._exit(order)
            elif order.only_reduces and self._is_adopted(order):
                need = needs[order.id] = Need(order.id, order.symbol, order.side, order)
                if not order.cancel_requested:
                    need.units, need.unfilled = order.reserved, order.quantity - order.filled
        for order in orders:
            has_exits = order.stop_loss or order.take_profit or order.trail
            if has_exits and not order.reducing and (units := filled.get(order.id)):
                name = order.id + EXIT_SUFFIX
                if name not in needs:
                    needs[name] = self._exit(self._unborn_exit(order))
                needs[name].units += units
                needs[name].unfilled += units
                needs[name].is_ahead = True
        for name, units in filled.items():
            if found := needs.get(name):
                found.units, found.unfilled = max(found.units - units, ZERO), found.unfilled - units
                found.is_ahead = True
        return needs

    def _exit(self, order: OpenOrder) -> Need:
        units = order.armed if self._book.is_full or order.cancel_requested else order.reserved
        stop, target = order.stop, order.take_profit
        if (carried := self._journal.carried.get(order.id)) and (ratio := carried.ratio) != 1:
            stop, target = (price and round(price / ratio, PLACES) for price in (stop, target))
            units = max(units, units * ratio)
        return Need(order.id, order.symbol, order.side, order, units, units, stop, target)

    def _unborn_exit(self, parent: OpenOrder) -> OpenOrder:
        side, mark = OPPOSITE[parent.side], self._book.instruments[parent.symbol].mark
        stop = parent.stop_loss
        if not stop and parent.trail and (price := parent.limit or mark):
            stop = price * (100 - parent.trail if side == "sell" else 100 + parent.trail) / 100
        terms = {"id": parent.id + EXIT_SUFFIX, "side": side, "stop": stop, "is_exit": True}
        nothing = {"armed": ZERO, "reserved": ZERO, "cancel_requested": False, "replacement": None}
        return parent.model_copy(update=terms | nothing)

    def _is_adopted(self, order: OpenOrder) -> bool:
        return order.id in self._journal.orders or order.id in self._journal.carried
