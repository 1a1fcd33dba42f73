"""Makes the requests that must not be made twice: to place an order, and to replace one.

1. The venue is asked about a client id before it is sent, unless nobody can have sent it.
2. Only the terms of a verified permit are sent, and only after the gate has given the permit to
   this executor and the attempt is on disk. The executor's own turns need neither gate nor disk:
   they only reduce a position, and a stop must work when those fail.
3. An attempt whose outcome is unknown is never repeated. A permit that is older than the journal
   counts as one: an executor whose journal was lost may have sent it.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from datetime import datetime, timedelta

from authority.core.format.commands import Sending
from authority.core.format.events import ReplacementAdmitted
from authority.core.reads.views import OpenOrder
from authority.errors import DamagedLogError, UnavailableError
from authority.venues.adoption import Adoption
from authority.venues.journal import Attempt, Journal, Tracked, client_id
from authority.venues.protocol import (
    BusyError,
    FullVenue,
    RejectedError,
    Ticket,
    TooSmallError,
    VenueError,
)
from authority.venues.reporting import Follower, log, taken
from mandate.numbers import plain

# With more orders than this, reading the feed before every one would take most of the time.
_FEW_ORDERS = 50


class Dispatch:
    def __init__(
        self,
        book: Follower,
        venue: FullVenue,
        journal: Journal,
        adoption: Adoption,
        deadline: timedelta,
    ) -> None:
        self._book = book
        self._venue = venue
        self._journal = journal
        self._adoption = adoption
        self._deadline = deadline
        # The latest statement that changed positions. Earlier entries were judged on a wrong book.
        self.restated = 0
        # Why no entry may go out, where the gate cannot be told to halt them.
        self.barred: str | None = None

    def send(self, tracked: Tracked) -> None:
        """Turn 0. If it does not go out, `tracked.sending` says why."""
        attempt = tracked.sending
        try:
            ticket = self._first_that_fits(list(_shapes(tracked.ticket)))
        except RejectedError as error:
            attempt.refuse(error)
            return
        if not self.take(tracked, attempt):
            return
        self._look_ahead(ticket)
        attempt.refusal = self.obstacle(tracked)
        if not attempt.refusal:
            tracked.ticket = ticket
            self._place(tracked)

    def send_own(self, tracked: Tracked, shapes: Sequence[Ticket]) -> None:
        """A later turn, in the first shape that the venue takes. Raises if it takes none."""
        tracked.ticket, journal = self._first_that_fits(shapes), self._journal
        try:
            if self._venue.find(tracked.ticket):
                tracked.taken, tracked.withdrawn = True, "its terms were lost with the journal"
                journal.save(tracked)
            else:
                self._place(tracked)
        finally:
            attempt = tracked.sending
            if tracked.taken or (attempt.started and not attempt.refusal):
                journal.carry(tracked.order, turn=tracked.turn + 1)
            elif tracked.key in journal.orders:
                journal.forget(tracked)
        if attempt.refusal:
            raise (TooSmallError if attempt.too_small else RejectedError)(attempt.refusal)

    def replace(self, tracked: Tracked, order: OpenOrder, attempt: Attempt) -> None:
        pending = order.replacement
        assert pending is not None
        if not self.take(tracked, attempt, replacing=True):
            return
        try:
            permit = self._book.account.permit(pending.permit)
            terms = permit.terms
            if not isinstance(terms, ReplacementAdmitted) or terms.order != order.id:
                raise DamagedLogError(pending.permit, "it is the permit of another order")
        except DamagedLogError as error:
            attempt.refusal = f"its permit does not verify: {error.reason}"
            return
        old, quantity = tracked.ticket, min(terms.quantity, pending.quantity)
        new = replace(old, client_id=attempt.client_id, quantity=quantity, limit=terms.limit)
        new = replace(new, reduce_only=terms.reducing)
        self._look_ahead(new)
        attempt.refusal = self.obstacle(tracked, replaced=permit.time)
        if not attempt.refusal:
            tracked.totals[new.client_id] = quantity
            self._once(tracked, attempt, lambda: self._venue.replace(old, new))

    def replacement(self, tracked: Tracked, order: OpenOrder) -> Attempt | None:
        """The attempt at the order's pending replacement, if it has one."""
        if (pending := order.replacement) is None:
            return None
        name = client_id(self._book.account.id, order.id, pending.permit, pending.admitted)
        if tracked.replacing is None or tracked.replacing.client_id != name:
            tracked.replacing = self._adoption.attempt(name, pending.permit, pending.admitted)
        return tracked.replacing

    def take(self, tracked: Tracked, attempt: Attempt, *, replacing: bool = False) -> bool:
        """False if another executor has the permit, which makes it an attempt of unknown outcome.

        Some brokers take a client id again once its order has filled, so only the gate can keep
        two executors from both sending. Paper takes permits too, or a broker's executor would
        close what is working there.
        """
        order = self._book.open(tracked.order)
        if order is None or attempt.ours is not None:
            return attempt.ours is not False
        permit = (order.replacement if replacing and order.replacement else order).permit
        sending = Sending(order=order.id, permit=permit, executor=self._journal.beginning.executor)
        decision = self._book.send(lambda account: account.send(sending))
        if decision.rules != ["conflict"]:
            taken(decision)
            attempt.ours = True
            return True
        log.warning("%s: another executor has taken its permit; run only one", order.id)
        attempt.ours, attempt.started = False, attempt.started or self._book.time
        self._journal.save(tracked)
        return False

    def obstacle(self, tracked: Tracked, *, replaced: datetime | None = None) -> str | None:
        """Why the order, or its replacement of that time, can no longer go out."""
        feed, order = self._book.feed, self._book.open(tracked.order)
        if order is None:
            return "it is no longer open"
        terms = order.replacement if replaced and order.replacement else order
        if order.cancel_requested:
            return "a halt overtook it" if feed.halt else "it was cancelled first"
        if terms.revoked:
            return "its sender was revoked"
        if tracked.withdrawn or tracked.split:
            return tracked.withdrawn or "a split overtook it"
        if not terms.reducing and terms.permit < self.restated:
            return "it was admitted before a statement corrected the book's positions"
        if not terms.reducing and self.barred:
            return self.barred
        # While the clock is behind the log, every permit bears the log's time.
        age = max(feed.time - (replaced or tracked.admitted), self._book.since(terms.permit))
        if age > self._deadline:
            return f"its permit is more than {self._deadline.total_seconds():g} seconds old"
        return None

    def _look_ahead(self, ticket: Ticket) -> None:
        """So that a halt overtakes whatever has not left yet."""
        if not ticket.reduce_only or len(self._book.feed.orders) <= _FEW_ORDERS:
            self._book.refresh()
        if self._book.fault:
            raise UnavailableError(self._book.fault)

    def _first_that_fits(self, shapes: Sequence[Ticket]) -> Ticket:
        for ticket in shapes[:-1]:
            try:
                self._venue.check(ticket)
            except RejectedError:
                continue
            return ticket
        self._venue.check(shapes[-1])
        return shapes[-1]

    def _place(self, tracked: Tracked) -> None:
        ticket = tracked.ticket
        if self._once(tracked, tracked.sending, lambda: self._venue.send(ticket)):
            tracked.taken = True
            self._journal.save(tracked)
            log.info("%s sent: %s", tracked.order, _described(ticket))

    def _once(self, tracked: Tracked, attempt: Attempt, request: Callable[[], None]) -> bool:
        """Make the request, and leave its outcome in `attempt`. True if the venue took it."""
        attempt.started, tracked.looked = self._book.exact_time(), None
        try:
            self._journal.save(tracked, surely=not tracked.turn)
        except UnavailableError:
            attempt.started = None
            raise
        try:
            request()
        except BusyError:
            attempt.started = None
            self._journal.save(tracked)
            raise
        except RejectedError as error:
            attempt.refuse(error)
            self._journal.save(tracked)
            return False
        except VenueError as error:
            log.warning("%s: %s; asking the venue what became of it", tracked.order, error)
            return False
        return True


def _shapes(ticket: Ticket) -> Iterator[Ticket]:
    """The permit's terms, and then without what the executor can do in the venue's place."""
    yield ticket
    if ticket.has_exits or ticket.time_in_force != "gtc":
        yield replace(ticket, stop_loss=None, take_profit=None, time_in_force="gtc")


def _described(ticket: Ticket) -> str:
    price = f"at {plain(ticket.limit)}" if ticket.limit else "at the market"
    if ticket.trigger:
        price += f" once it trades at {plain(ticket.trigger)}"
    if ticket.target:
        price += f", or at {plain(ticket.target)}"
    return f"{ticket.side} {plain(ticket.quantity)} {ticket.symbol} {price}"
