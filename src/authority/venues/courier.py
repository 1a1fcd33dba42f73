"""Takes one order from its permit to the venue, and what became of it back to the book.

1. The venue is asked about the client id before anything else is done, every time.
2. Only the terms of a verified permit are sent, and only after the gate has given the permit to
   this executor and the attempt is on disk.
3. An attempt whose outcome is unknown is never repeated. A permit that is older than the journal
   counts as one: an executor whose journal was lost may have sent it.
4. A reservation is freed only on the venue's word: it has finished the order, or has no such order
   when a request could no longer be on its way. That it has none says nothing of a permit that
   another executor took, which may have gone to another venue.
"""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import datetime, timedelta
from decimal import Decimal

from authority.core.format.commands import Sending
from authority.core.format.events import Admitted, ReplacementAdmitted
from authority.core.format.values import EXIT_SUFFIX, Side
from authority.core.reads.views import OpenOrder
from authority.errors import DamagedLogError, InputError, UnavailableError
from authority.venues.journal import Attempt, Journal, Tracked, client_id
from authority.venues.protocol import (
    ZERO,
    BusyError,
    Fill,
    Placed,
    RejectedError,
    Ticket,
    Venue,
    VenueError,
    total,
)
from authority.venues.reporting import Follower, log
from mandate.numbers import plain

# Six times the time-out of a request, and of the window in which Binance still takes one.
IN_FLIGHT = timedelta(seconds=60)
# How long an order that never arrived is still looked for, to cancel it if it does.
WATCHED = timedelta(hours=1)

_OPPOSITE: dict[Side, Side] = {"buy": "sell", "sell": "buy"}


class Courier:
    def __init__(self, book: Follower, venue: Venue, journal: Journal, deadline: timedelta) -> None:
        self._book = book
        self._account = book.account
        self._venue = venue
        self._journal = journal
        self._deadline = deadline

    def adopt(self, order: OpenOrder) -> None:
        """Start to track an order of the feed, or the order that an exit belongs to."""
        name = order.id.removesuffix(EXIT_SUFFIX)
        # One that somebody closed by hand is theirs to settle.
        if name in self._journal.orders or order.closing:
            return
        terms: Admitted | OpenOrder = order
        admitted, refusal = order.admitted, None
        try:
            permit = self._account.permit(order.permit)
            if not isinstance(permit.terms, Admitted) or permit.terms.order != name:
                raise DamagedLogError(order.permit, "it is the permit of another order")
            terms, admitted = permit.terms, permit.time
        except DamagedLogError as error:
            # The feed's terms still serve to ask about it: it may have gone out before the gate's
            # key was rotated.
            refusal = f"its permit does not verify: {error.reason}"
        side = _OPPOSITE[terms.side] if refusal and order.is_exit else terms.side
        ticket = Ticket(
            client_id=client_id(self._account.id, name, order.permit, admitted),
            symbol=terms.symbol,
            side=side,
            quantity=terms.quantity,
            currency=terms.currency,
            multiplier=terms.multiplier,
            limit=terms.limit,
            trigger=terms.trigger,
            stop_loss=terms.stop_loss,
            take_profit=terms.take_profit,
        )
        self._journal.save(
            Tracked(
                order=name,
                ticket=ticket,
                admitted=admitted,
                sending=self._attempt(ticket.client_id, order.permit, admitted, refusal),
                taken=order.is_exit or order.filled > 0,
            )
        )

    def tend(self, tracked: Tracked) -> bool:
        """Do what the order needs now. False if the venue has not accounted for all of it."""
        try:
            return self._follow(tracked)
        except BusyError:
            raise
        except (UnavailableError, InputError):
            # A history that cannot be read or booked must not keep a halt from the broker.
            order = self._book.open(tracked.order)
            if order and order.cancel_requested:
                with suppress(RejectedError):
                    self._venue.cancel(tracked.ticket)
            raise

    def is_reserved(self, tracked: Tracked) -> bool:
        return any(map(self._book.open, (tracked.order, tracked.order + EXIT_SUFFIX)))

    def may_be_out(self, tracked: Tracked) -> bool:
        """Whether this executor or another may have sent the order. It takes no permit."""
        attempt, name = tracked.sending, self._journal.beginning.executor
        tried = attempt.started and not attempt.inherited and not attempt.refusal
        anothers = self._book.feed.taken.get(tracked.order, name) != name
        return bool(tracked.taken or tried or anothers)

    def _attempt(
        self, name: str, permit: int, admitted: datetime, refusal: str | None = None
    ) -> Attempt:
        beginning = self._journal.beginning
        # Both, because a log that was restored from a backup uses a position again.
        if self._venue.is_remote and permit <= beginning.entry and admitted <= beginning.time:
            return Attempt(client_id=name, started=beginning.time, inherited=True)
        return Attempt(client_id=name, refusal=refusal)

    def _follow(self, tracked: Tracked) -> bool:
        placed = self._venue.find(tracked.ticket)
        if placed is None and self._send(tracked):
            placed = self._venue.find(tracked.ticket)
        if placed is None:
            self._missing(tracked)
            return tracked.sending.ours is not False or not self.is_reserved(tracked)
        self._report(tracked, placed)
        if self._instruct(tracked, placed) and (after := self._venue.find(tracked.ticket)):
            placed = after
            self._report(tracked, placed)
        if placed.complete and not placed.open and not placed.exit_open:
            self._journal.forget(tracked)
        return placed.complete

    def _send(self, tracked: Tracked) -> bool:
        """Send the order if it has not been and still may be. True if a request was made."""
        attempt, ticket = tracked.sending, tracked.ticket
        if tracked.taken or attempt.started or attempt.refusal:
            return False
        try:
            self._venue.check(ticket)
        except RejectedError as error:
            attempt.refusal = str(error)
            return False
        if not self._take(tracked, attempt):
            return False
        attempt.refusal = self._obstacle(tracked.order, tracked.admitted)
        if attempt.refusal:
            return False
        if self._once(tracked, attempt, lambda: self._venue.send(ticket)):
            tracked.taken = True
            self._journal.save(tracked)
            log.info("%s sent: %s", tracked.order, _described(ticket))
        return True

    def _take(self, tracked: Tracked, attempt: Attempt, *, replacing: bool = False) -> bool:
        """False if another executor has the permit, which makes it an attempt of unknown outcome.

        Some brokers take a client id again once its order has filled, so only the gate can keep
        two executors from both sending. Paper takes permits too, or a broker's executor would
        close what is working there.
        """
        order = self._book.open(tracked.order)
        if order is None or attempt.ours is not None:
            return attempt.ours is not False
        permit = (order.replacement if replacing and order.replacement else order).permit
        name = self._journal.beginning.executor
        decision = self._account.send(Sending(order=order.id, permit=permit, executor=name))
        if decision.rules != ["conflict"]:
            self._book.booked(decision)
            attempt.ours = True
            return True
        log.warning("%s: another executor has taken its permit; run only one", order.id)
        attempt.ours, attempt.started = False, attempt.started or self._account.now()
        self._journal.save(tracked)
        return False

    def _obstacle(self, name: str, admitted: datetime, *, replacing: bool = False) -> str | None:
        # Read afresh, so that a halt overtakes whatever has not left yet.
        feed, order = self._book.catch_up(), self._book.open(name)
        if order is None:
            return "it is no longer open"
        if order.cancel_requested:
            return "a halt overtook it" if feed.halt else "it was cancelled first"
        if (order.replacement if replacing and order.replacement else order).revoked:
            return "its sender was revoked"
        if feed.time - admitted > self._deadline:
            return f"its permit is more than {self._deadline.total_seconds():g} seconds old"
        return None

    def _once(self, tracked: Tracked, attempt: Attempt, request: Callable[[], None]) -> bool:
        """Make the request, and leave its outcome in `attempt`. True if the venue took it."""
        attempt.started = self._account.now()
        self._journal.save(tracked)
        try:
            request()
        except BusyError:
            attempt.started = None
            self._journal.save(tracked)
            raise
        except RejectedError as error:
            attempt.refusal = str(error)
            self._journal.save(tracked)
            return False
        except VenueError as error:
            log.warning("%s: %s; asking the venue what became of it", tracked.order, error)
            return False
        return True

    def _missing(self, tracked: Tracked) -> None:
        """The venue says that it has no such order."""
        feed, attempt = self._book.feed, tracked.sending
        order = self._book.open(tracked.order)
        waited = feed.time - (attempt.started or feed.time)
        if tracked.taken:
            if self.is_reserved(tracked):
                log.warning(
                    "%s: the venue took it as %s and now does not know it. It stays reserved: check"
                    " the credentials, or settle it with `authority closed`",
                    tracked.order,
                    attempt.client_id,
                )
            else:
                self._journal.forget(tracked)
        elif not attempt.refusal and waited < IN_FLIGHT:
            return
        elif order and not self._take(tracked, attempt):
            log.warning(
                "%s: another executor may have sent it as %s, which %s does not know. It stays"
                " reserved: check --venue, --live and the credentials, or settle it with"
                " `authority closed`",
                tracked.order,
                attempt.client_id,
                self._venue.name,
            )
        elif attempt.refusal:
            if order:
                verdict = "rejected" if attempt.started else "not sent"
                self._close(order, ZERO, f"{verdict}: {attempt.refusal}")
            self._journal.forget(tracked)
        elif order:
            why = "it never reached the venue, and is not sent again"
            if attempt.inherited:
                why = "the venue does not have it, and it is older than the executor's journal"
            self._close(order, ZERO, why)
        elif waited >= WATCHED:
            self._journal.forget(tracked)

    def _report(self, tracked: Tracked, placed: Placed) -> None:
        """Report fills, then a replacement that took effect, then what is finished."""
        if not tracked.taken:
            tracked.taken = True
            self._journal.save(tracked)
        exit_id = tracked.order + EXIT_SUFFIX
        if not placed.complete:
            return
        self._report_fills(tracked, tracked.order, "", placed.fills)
        self._report_fills(tracked, exit_id, "exit-", placed.exit_fills)
        if order := self._book.open(tracked.order):
            if not placed.open:
                self._close(order, total(placed.fills), f"{placed.status} at the venue")
            elif placed.terms_id == self._replacement_id(order):
                self._book.booked(self._account.report_replaced(order.id))
                log.info("%s replaced", order.id)
        if (exit_order := self._book.open(exit_id)) and not placed.exit_open:
            self._close(exit_order, total(placed.exit_fills), "no longer working at the venue")

    def _report_fills(self, tracked: Tracked, order: str, leg: str, fills: Sequence[Fill]) -> None:
        ticket, cumulative = tracked.ticket, ZERO
        for fill in fills:
            cumulative += fill.quantity
            # However the venue names it, a fill is the step up to one cumulative quantity.
            name = f"{ticket.client_id}:{leg}{plain(cumulative)}"
            if name in tracked.reported_fills:
                continue
            # A statement is made only with every fill before it booked. So this one is not in the
            # last statement, whatever the venue's clock says.
            stated = self._book.feed.statement_time
            self._book.booked(
                self._account.report_fill(
                    name,
                    order=order,
                    # So that it is booked even if a restored log has no such order.
                    symbol=ticket.symbol,
                    side=_OPPOSITE[ticket.side] if leg else ticket.side,
                    quantity=fill.quantity,
                    price=fill.price,
                    fee=fill.fee,
                    time=max(fill.time, stated or fill.time),
                )
            )
            tracked.reported_fills.append(name)
            self._journal.save(tracked)
            log.info("%s filled: %s at %s", order, plain(fill.quantity), plain(fill.price))

    def _instruct(self, tracked: Tracked, placed: Placed) -> bool:
        """Pass on cancels and replacements. True if the venue was asked for anything."""
        ticket = tracked.ticket
        order, exit_order = (
            self._book.open(tracked.order),
            self._book.open(tracked.order + EXIT_SUFFIX),
        )
        # An order that works at the venue with nothing reserved for it must not stay there.
        if order:
            unwanted = order.cancel_requested or placed.terms_id in tracked.abandoned
        else:
            unwanted = placed.terms_id != ticket.client_id or total(placed.fills) < ticket.quantity
        cancels = [self._venue.cancel] if placed.open and unwanted else []
        if placed.exit_open and exit_order and exit_order.cancel_requested:
            cancels.append(self._venue.cancel_exit)
        for cancel in cancels:
            try:
                cancel(ticket)
            except RejectedError as error:
                log.warning("%s was not cancelled: %s", tracked.order, error)
        if cancels or not (order and placed.open and placed.complete) or placed.replacing:
            return bool(cancels)
        return self._replace(tracked, order)

    def _replace(self, tracked: Tracked, order: OpenOrder) -> bool:
        """The venue has just shown the order on other terms than its pending replacement's."""
        pending, name = order.replacement, self._replacement_id(order)
        if pending is None or name is None:
            return False
        if tracked.replacing is None or tracked.replacing.client_id != name:
            tracked.replacing = self._attempt(name, pending.permit, pending.admitted)
        attempt = tracked.replacing
        untried = not attempt.started and not attempt.refusal
        if untried and self._take(tracked, attempt, replacing=True):
            try:
                permit = self._account.permit(pending.permit)
                terms = permit.terms
                if not isinstance(terms, ReplacementAdmitted) or terms.order != order.id:
                    raise DamagedLogError(pending.permit, "it is the permit of another order")
            except DamagedLogError as error:
                attempt.refusal = f"its permit does not verify: {error.reason}"
            else:
                attempt.refusal = self._obstacle(order.id, permit.time, replacing=True)
                if not attempt.refusal:
                    old = tracked.ticket
                    new = replace(old, client_id=name, quantity=terms.quantity, limit=terms.limit)
                    self._once(tracked, attempt, lambda: self._venue.replace(old, new))
                    if not attempt.refusal:
                        return True
        lost = attempt.started and self._book.feed.time - attempt.started >= IN_FLIGHT
        if attempt.refusal or lost:
            if attempt.started and name not in tracked.abandoned:
                tracked.abandoned.append(name)
                self._journal.save(tracked)
            self._book.booked(self._account.report_replaced(order.id, rejected=True))
            why = attempt.refusal or "the venue did not carry it out"
            log.warning("%s stands, and its replacement is rejected: %s", order.id, why)
        return False

    def _replacement_id(self, order: OpenOrder) -> str | None:
        if (pending := order.replacement) is None:
            return None
        return client_id(self._account.id, order.id, pending.permit, pending.admitted)

    def _close(self, order: OpenOrder, filled: Decimal, reason: str) -> None:
        self._book.booked(self._account.report_closed(order.id, filled=filled, reason=reason))
        log.info("%s closed: %s", order.id, reason)


def _described(ticket: Ticket) -> str:
    price = f"at {plain(ticket.limit)}" if ticket.limit else "at the market"
    return f"{ticket.side} {plain(ticket.quantity)} {ticket.symbol} {price}"
