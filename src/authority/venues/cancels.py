"""Passes cancels on. It waits for no fill, no report and no disk, so a halt always gets through."""

from collections.abc import Callable, Iterator
from datetime import datetime, timedelta

from authority.venues.journal import Journal, Tracked
from authority.venues.protocol import FullVenue, RejectedError, Ticket, total
from authority.venues.reporting import Follower, log

# A cancel is repeated soon if the venue still shows the order, and late if it has not been asked.
_SOON, _LATE = timedelta(seconds=5), timedelta(seconds=60)

# An order, and whether it is its attached exits that are to go.
Cancel = tuple[Tracked, bool]


class Cancels:
    def __init__(self, book: Follower, venue: FullVenue, journal: Journal) -> None:
        self._book = book
        self._venue = venue
        self._journal = journal
        self._asked: dict[tuple[str, bool], datetime] = {}

    def due(self) -> list[Cancel]:
        """Entries first, as they are what can add exposure."""
        now = self._book.now
        self._asked = {key: at for key, at in self._asked.items() if now - at < _LATE}
        due = [
            (tracked, exits)
            for tracked, exits in self._wanted()
            if (at := self._asked.get((tracked.key, exits))) is None
            or (tracked.looked and now - at >= _SOON)
        ]
        return sorted(due, key=lambda each: each[1] or self._reduces(each[0]))

    def ask(self, tracked: Tracked, exits: bool) -> None:
        request: Callable[[Ticket], None] = self._venue.cancel_exit if exits else self._venue.cancel
        if not (exits or tracked.withdrawn or self._book.open(tracked.order)):
            log.warning("%s is cancelled: the book does not have it", tracked.order)
        try:
            request(tracked.ticket)
        except RejectedError as error:
            log.warning("%s was not cancelled: %s", tracked.order, error)
        self._asked[tracked.key, exits], tracked.looked = self._book.now, None

    def withdraw_entries(self, reason: str) -> None:
        for tracked in list(self._journal.orders.values()):
            if tracked.may_be_open and not self._reduces(tracked) and not tracked.withdrawn:
                log.warning("%s is cancelled: %s", tracked.order, reason)
                self._journal.withdraw(tracked, reason)

    def has_entries(self) -> bool:
        return any(t.may_be_open and not self._reduces(t) for t in self._journal.orders.values())

    def _wanted(self) -> Iterator[Cancel]:
        for tracked in self._journal.orders.values():
            placed = tracked.placed
            # Not what the venue has just said that it does not have.
            if tracked.may_be_open and (placed or not tracked.looked) and self._ends(tracked):
                yield tracked, False
            elif tracked.detached and placed and placed.exit_open:
                yield tracked, True

    def _ends(self, tracked: Tracked) -> bool:
        order, placed, ticket = self._book.open(tracked.order), tracked.placed, tracked.ticket
        if tracked.withdrawn or (tracked.turn and (order is None or order.is_exit)):
            return bool(tracked.withdrawn)
        if placed is None:
            return order is not None and order.cancel_requested
        if order is None:
            # An order that works at the venue with nothing reserved for it must not stay there.
            return placed.terms_id != ticket.client_id or total(placed.fills) < ticket.quantity
        has_had_its_moment = order.time_in_force == "ioc" and ticket.time_in_force != "ioc"
        return order.cancel_requested or has_had_its_moment or placed.terms_id in tracked.abandoned

    def _reduces(self, tracked: Tracked) -> bool:
        order = self._book.open(tracked.order)
        return order.only_reduces if order else tracked.ticket.reduce_only
