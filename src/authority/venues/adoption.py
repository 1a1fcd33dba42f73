"""Brings the book's orders into the journal, on the terms of their verified permits."""

import re
from collections.abc import Iterable
from datetime import datetime
from decimal import Decimal

from authority.core.format.events import Admitted
from authority.core.format.values import EXIT_SUFFIX
from authority.core.reads.views import OpenOrder
from authority.core.trading.exits import PREFIX as PROTECT
from authority.errors import DamagedLogError
from authority.venues.journal import Attempt, Journal, Tracked, client_id, turn_key
from authority.venues.protocol import OPPOSITE, Ticket, Venue
from authority.venues.reporting import Follower

_CLIENT_ID = re.compile(r"ma[0-9a-f]{30}")
# How far the turns of an order are searched for one that a lost journal had sent.
_SEARCHED_TURNS = 2000


class Adoption:
    def __init__(self, book: Follower, venue: Venue, journal: Journal) -> None:
        self._book = book
        self._venue = venue
        self._journal = journal

    def unknown(self) -> list[OpenOrder]:
        # One that somebody closed by hand is theirs to settle.
        return [o for o in self._book.feed.orders if not (o.closing or self._is_known(o))]

    def adopt(self, order: OpenOrder) -> None:
        """Start to track an order of the feed, or the order that an exit may be attached to."""
        if self._is_known(order):
            return
        name = order.id.removesuffix(EXIT_SUFFIX)
        terms: Admitted | OpenOrder = order
        admitted, refusal = order.admitted, None
        try:
            permit = self._book.account.permit(order.permit)
            if not isinstance(permit.terms, Admitted) or permit.terms.order != name:
                raise DamagedLogError(order.permit, "it is the permit of another order")
            terms, admitted = permit.terms, permit.time
        except DamagedLogError as error:
            if order.is_exit and name.startswith(PROTECT):
                self._journal.carry(order.id)
                return
            # The feed's terms still serve to ask about it: it may have gone out before the gate's
            # key was rotated.
            refusal = f"its permit does not verify: {error.reason}"
        # Attached exits end when their order's time does, and cannot trail.
        attaches = terms.time_in_force == "gtc" and not (terms.trail or terms.reducing)
        attaches |= bool(refusal and order.is_exit)
        ticket = Ticket(
            client_id=client_id(self._book.account.id, name, order.permit, admitted),
            symbol=terms.symbol,
            side=OPPOSITE[terms.side] if refusal and order.is_exit else terms.side,
            quantity=terms.quantity,
            currency=terms.currency,
            multiplier=terms.multiplier,
            limit=terms.limit,
            trigger=terms.trigger,
            stop_loss=terms.stop_loss if attaches else None,
            take_profit=terms.take_profit if attaches else None,
            reduce_only=terms.reducing and not order.is_exit,
            time_in_force=terms.time_in_force,
        )
        self._journal.save(
            Tracked(
                order=name,
                ticket=ticket,
                admitted=admitted,
                sending=self.attempt(ticket.client_id, order.permit, admitted, refusal),
                taken=order.is_exit or order.filled > 0,
            )
        )

    def attempt(
        self, name: str, permit: int, admitted: datetime, refusal: str | None = None
    ) -> Attempt:
        beginning = self._journal.beginning
        # Both, because a log that was restored from a backup uses a position again.
        if self._venue.is_remote and permit <= beginning.entry and admitted <= beginning.time:
            return Attempt(client_id=name, started=beginning.time, inherited=True)
        return Attempt(client_id=name, refusal=refusal)

    def turn(self, order: OpenOrder, turn: int, quantity: Decimal) -> Tracked:
        """An order of the executor's own, as yet at the market. Its id is the same every time."""
        name = self._turn_id(order, turn)
        ticket = Ticket(
            client_id=name,
            symbol=order.symbol,
            side=order.side,
            quantity=quantity,
            currency=order.currency,
            multiplier=order.multiplier,
            reduce_only=True,
        )
        return Tracked(
            order=order.id,
            turn=turn,
            ticket=ticket,
            admitted=order.admitted,
            sending=Attempt(client_id=name),
            rearmed=order.rearmed,
        )

    def strangers(self, listed: Iterable[str]) -> set[str]:
        """The open orders that an executor made and the book does not account for.

        One that is a turn of an order in the book is taken back instead: its terms are not known.
        """
        known = {tracked.ticket.client_id for tracked in self._journal.orders.values()}
        left = set(filter(_CLIENT_ID.fullmatch, listed)) - known
        for order in self._book.feed.orders:
            for turn in range(1, _SEARCHED_TURNS) if left and order.reducing else ():
                if (name := self._turn_id(order, turn)) in left:
                    left.remove(name)
                    found = self.turn(order, turn, order.quantity)
                    found.taken, found.withdrawn = True, "its terms were lost with the journal"
                    self._journal.save(found)
                    self._journal.carry(order.id, turn=turn + 1)
        return left

    def _turn_id(self, order: OpenOrder, turn: int) -> str:
        account = self._book.account.id
        return client_id(account, turn_key(order.id, turn), order.permit, order.admitted)

    def _is_known(self, order: OpenOrder) -> bool:
        journal = self._journal
        return order.id in journal.carried or order.id.removesuffix(EXIT_SUFFIX) in journal.orders
