"""Brings back to the book what became of an order at the venue.

A reservation is freed only on the venue's word: it has finished the order, or has no such order
when a request could no longer be on its way. That it has none says nothing of a permit that
another executor took, which may have gone to another venue.
"""

from datetime import timedelta
from decimal import Decimal

from authority.core.format.commands import Closed
from authority.core.format.values import EXIT_SUFFIX
from authority.core.reads.views import OpenOrder
from authority.venues.dispatch import Dispatch
from authority.venues.fills import Fills
from authority.venues.journal import Journal, Tracked
from authority.venues.protocol import ZERO, Altered, ArchivedError, FullVenue, Placed, total
from authority.venues.reporting import Follower, log

# Six times the time-out of a request, and of the window in which Binance still takes one.
IN_FLIGHT = timedelta(seconds=60)
# How long an order that never arrived is still looked for, to cancel it if it does.
WATCHED = timedelta(hours=1)
# The venue and the book round a split's quotients apart.
_ROUNDING = Decimal("1e-6")
# Dust is worth at most this share of equity, or in a small account this much.
_DUST_SHARE, _DUST_VALUE = Decimal("0.01"), Decimal(10)


class Courier:
    def __init__(
        self, book: Follower, venue: FullVenue, journal: Journal, dispatch: Dispatch, fills: Fills
    ) -> None:
        self._book = book
        self._venue = venue
        self._journal = journal
        self._dispatch = dispatch
        self._fills = fills

    def look(self, tracked: Tracked) -> bool:
        """Ask the venue about the order. True if it has changed the terms by itself since."""
        asked, before = self._book.time, tracked.placed and tracked.placed.altered
        try:
            placed = self._venue.find(tracked.ticket)
        except ArchivedError:
            placed, tracked.taken = None, True
        tracked.placed, tracked.looked = placed, asked
        if placed is None:
            return False
        if not tracked.taken:
            tracked.taken = True
            self._journal.save(tracked)
        if placed.complete:
            self._fills.note(tracked, placed)
        now = placed.altered
        return bool(
            now and (not before or (before.limit, before.trigger) != (now.limit, now.trigger))
        )

    def conclude(self, tracked: Tracked) -> None:
        """Report what the last look showed beyond fills, all of which the feed must have."""
        placed, order = tracked.placed, self._book.open(tracked.order)
        if placed is None:
            self._missing(tracked, order)
            return
        if not placed.complete:
            return
        if placed.open and order:
            self._mind_terms(tracked, placed, order)
            self._mind_replacement(tracked, placed, order)
        elif order and (reason := _reason_to_close(tracked, placed, order)):
            self.close(order, reason)
            order = None
        if not (placed.exit_open or tracked.detached):
            self._mind_attached(tracked, placed)
        if not (placed.open or placed.exit_open):
            for name in (tracked.order if order else "", tracked.order + EXIT_SUFFIX):
                if self._book.open(name):
                    self._journal.carry(name)
            self._journal.forget(tracked)

    def close(self, order: OpenOrder, reason: str, *, dust: bool = False) -> None:
        if dust and self._book.is_full:
            body = Closed(order=order.id, reason=reason, dust=True)
            self._book.report(lambda account: account.send(body))
        else:
            self._book.report(lambda account: account.report_closed(order.id, reason=reason))
        log.info("%s closed: %s", order.id, reason)

    def is_dust(self, order: OpenOrder, refused: Decimal) -> bool:
        """Whether units that were too few for the venue are all of the order, and worth little.

        A faulty list of markets must not take the stop from a position that matters.
        """
        feed, mark = self._book.feed, self._book.instruments[order.symbol].mark
        held = (i.position * i.multiplier * (i.mark or ZERO) for i in feed.instruments)
        most = max(sum(held, feed.cash or ZERO) * _DUST_SHARE, _DUST_VALUE)
        is_all = refused >= (order.armed if order.is_exit else order.reserved)
        return is_all and mark is not None and refused * mark * order.multiplier <= most

    def is_reserved(self, tracked: Tracked) -> bool:
        return any(map(self._book.open, (tracked.order, tracked.order + EXIT_SUFFIX)))

    def is_accounted_for(self, tracked: Tracked) -> bool:
        if tracked.placed:
            return tracked.placed.complete
        return tracked.sending.ours is not False or not self.is_reserved(tracked)

    def may_be_out(self, tracked: Tracked) -> bool:
        """Whether this executor or another may have sent the order. It takes no permit."""
        attempt, name = tracked.sending, self._journal.beginning.executor
        tried = attempt.started and not attempt.inherited and not attempt.refusal
        anothers = self._book.feed.taken.get(tracked.order, name) != name
        return bool(tracked.taken or tried or anothers)

    def _waited(self, tracked: Tracked, *, replacing: bool = False) -> timedelta:
        """From the request to the last look. The clock may have been set back between them."""
        attempt = tracked.replacing if replacing and tracked.replacing else tracked.sending
        return (
            abs(tracked.looked - attempt.started)
            if tracked.looked and attempt.started
            else timedelta(0)
        )

    def _missing(self, tracked: Tracked, order: OpenOrder | None) -> None:
        """The venue says that it has no such order."""
        attempt, waited = tracked.sending, self._waited(tracked)
        if tracked.is_untried:
            attempt.refusal = self._dispatch.obstacle(tracked)
        if tracked.taken:
            self._forgotten(tracked, order)
        elif tracked.turn:
            attempt.given_up = waited >= IN_FLIGHT or not self._venue.is_remote
            if attempt.given_up:
                self._journal.withdraw(tracked, "it arrived after it was given up")
            if waited >= WATCHED:
                self._journal.forget(tracked)
        elif not attempt.refusal and waited < IN_FLIGHT:
            return
        elif order and not self._dispatch.take(tracked, attempt):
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
                reason = f"{'rejected' if attempt.started else 'not sent'}: {attempt.refusal}"
                is_dust = attempt.too_small and self.is_dust(order, tracked.ticket.quantity)
                self.close(order, reason, dust=is_dust and order.closes)
            self._journal.forget(tracked)
        elif order:
            why = "it never reached the venue, and is not sent again"
            if attempt.inherited:
                why = "the venue does not have it, and it is older than the executor's journal"
            self.close(order, why)
            attempt.given_up = True
        elif waited >= WATCHED:
            self._journal.forget(tracked)
        else:
            attempt.given_up = True

    def _forgotten(self, tracked: Tracked, order: OpenOrder | None) -> None:
        # An exit that is closed by hand is armed again, and must then be free to go out anew.
        exit_order = order if tracked.turn else self._book.open(tracked.order + EXIT_SUFFIX)
        carries_exit = tracked.turn or (tracked.ticket.has_exits and not tracked.detached)
        if (order and not order.is_exit) or (
            carries_exit and exit_order and exit_order.rearmed == tracked.rearmed
        ):
            log.warning(
                "%s: the venue took it as %s and now does not know it. It stays reserved: check"
                " the credentials, or settle it with `authority closed`",
                tracked.order,
                tracked.sending.client_id,
            )
            return
        if exit_order:
            self._journal.carry(exit_order.id)
        self._journal.forget(tracked)

    def _mind_terms(self, tracked: Tracked, placed: Placed, order: OpenOrder) -> None:
        """After a split, or a change of the venue's own, only an entry within its permit stays."""
        if tracked.withdrawn or not (placed.altered or tracked.split):
            return
        fits = placed.altered is not None and _is_within(placed.altered, order)
        if fits and tracked.split and not tracked.rescaled:
            tracked.rescaled = True
            self._journal.save(tracked)
        if not fits and (tracked.rescaled or not tracked.split):
            self._book.alarm(
                f"The venue has changed the terms of {order.id}, and no split explains it. It is"
                " cancelled there."
            )
        if order.reducing or not fits:
            self._journal.withdraw(tracked, "its terms at the venue were no longer the book's")

    def _mind_replacement(self, tracked: Tracked, placed: Placed, order: OpenOrder) -> None:
        attempt = self._dispatch.replacement(tracked, order)
        if attempt is None:
            if placed.terms_id != tracked.ticket.client_id:
                tracked.totals.setdefault(placed.terms_id, order.quantity)
            return
        if placed.terms_id == attempt.client_id:
            self._book.report(lambda account: account.report_replaced(order.id))
            log.info("%s replaced", order.id)
            return
        if tracked.turn and not attempt.refusal:
            attempt.refusal = "it has shrunk with its position: cancel it and send a new one"
        is_lost = self._waited(tracked, replacing=True) >= IN_FLIGHT
        if (attempt.refusal or is_lost) and not (placed.replacing or order.cancel_requested):
            if attempt.started and attempt.client_id not in tracked.abandoned:
                tracked.abandoned.append(attempt.client_id)
                self._journal.save(tracked)
            self._book.report(lambda account: account.report_replaced(order.id, rejected=True))
            why = attempt.refusal or "the venue did not carry it out"
            log.warning("%s stands, and its replacement is rejected: %s", order.id, why)

    def _mind_attached(self, tracked: Tracked, placed: Placed) -> None:
        """No attached exit is open. If one should be, the executor takes it over."""
        filled = total(placed.fills)
        if not tracked.ticket.has_exits or filled <= total(placed.exit_fills):
            return
        # Brokers end them with an order that is cancelled when partly filled.
        is_expected = not placed.open and filled < tracked.totals.get(
            placed.terms_id, tracked.ticket.quantity
        )
        were_sent = tracked.sending.started and not tracked.sending.inherited
        order = self._book.open(tracked.order + EXIT_SUFFIX)
        if order and were_sent and not (is_expected or tracked.split or order.cancel_requested):
            self.close(order, "no longer working at the venue")
        tracked.detached = True
        self._journal.save(tracked)


def _reason_to_close(tracked: Tracked, placed: Placed, order: OpenOrder) -> str | None:
    """None if the book's order lives on, in the next turn that it needs."""
    ended, filled = f"{placed.status} at the venue", total(placed.fills)
    if order.is_exit:
        rested = tracked.ticket.trigger or tracked.ticket.limit
        is_done = filled >= tracked.ticket.quantity or (
            filled and placed.status in ("filled", "closed")
        )
        asked = tracked.withdrawn or order.cancel_requested or order.parked
        is_current = tracked.rearmed == order.rearmed
        return ended if rested and is_current and not (is_done or asked) else None
    lasts = order.only_reduces and not (order.closes or order.time_in_force == "ioc")
    was_cut = filled >= tracked.ticket.quantity and placed.terms_id == tracked.ticket.client_id
    if lasts and not order.cancel_requested and (tracked.withdrawn or was_cut):
        return None
    return f"{ended}: {tracked.withdrawn}" if tracked.withdrawn else ended


def _is_within(altered: Altered, order: OpenOrder) -> bool:
    def is_near(theirs: Decimal | None, ours: Decimal | None, sign: int) -> bool:
        if theirs is None or ours is None:
            return theirs == ours
        return sign * (theirs - ours) <= ours * _ROUNDING

    sign, trigger = 1 if order.side == "buy" else -1, order.stop if order.is_exit else order.trigger
    return (
        is_near(altered.unfilled, order.reserved or ZERO, 1)
        and (order.is_exit or is_near(altered.limit, order.limit, sign))
        and is_near(altered.trigger, trigger, sign)
    )
