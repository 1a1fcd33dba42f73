"""The order in which requests about orders go: cancels ahead of all, even of work in hand.

The feed is read once for each kind of work and not for each order, so the cost is linear.
"""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from datetime import timedelta
from typing import TypeVar

from authority.core.format.values import Holder
from authority.core.reads.views import OpenOrder
from authority.venues.activities import Activities
from authority.venues.adoption import Adoption
from authority.venues.cancels import Cancels
from authority.venues.courier import Courier
from authority.venues.dispatch import Dispatch
from authority.venues.fills import Fills
from authority.venues.journal import Journal, Tracked
from authority.venues.keeper import Plan
from authority.venues.protocol import BusyError, FullVenue
from authority.venues.reporting import Faults, Follower
from authority.venues.rounds import Rounds
from authority.venues.statements import is_jump
from authority.venues.turns import Turns

T = TypeVar("T")


class Traffic:
    def __init__(
        self,
        book: Follower,
        venue: FullVenue,
        journal: Journal,
        faults: Faults,
        deadline: timedelta,
    ) -> None:
        self._book = book
        self._venue = venue
        self._journal = journal
        self._surviving = faults.surviving
        self._adoption = Adoption(book, venue, journal)
        self._rounds = Rounds(book, venue, journal)
        self.fills = Fills(book, journal)
        self.dispatch = Dispatch(book, venue, journal, self._adoption, deadline)
        self.courier = Courier(book, venue, journal, self.dispatch, self.fills)
        self.cancels = Cancels(book, venue, journal)
        self.activities = Activities(book, venue, journal, self.fills)
        self._turns = Turns(book, journal, self._adoption, self.dispatch, self.courier)
        self._heeded = 0
        self._has_counted_strangers = False
        self._allowed = 0.0
        self.has_backlog = False

    def allow(self, orders: float) -> None:
        """How many new orders and replacements may go out from now. Exits and closes always do."""
        self._allowed, self.has_backlog = orders, False

    def adopt(self, *, heeding: bool = False) -> None:
        orders = self._adoption.unknown()
        for order in self._heeding(orders) if heeding else orders:
            if not self._book.fault:
                with self._surviving(order.id):
                    self._adoption.adopt(order)

    def cancel(self) -> None:
        self._heeded = self._book.reads
        due = self.cancels.due()
        # The list tells the venue's adapter its own ids, so that each cancel is one request.
        if len(due) > 1 and self._rounds.listed is None:
            with suppress(BusyError):
                self._list(at_once=True)
        for tracked, exits in due:
            with self._surviving(tracked.order):
                self.cancels.ask(tracked, exits)

    def settle(self, *, poll: bool, every: bool = False) -> set[str]:
        """Cancel, ask and report. Gives the symbols in which the venue has altered an order."""
        self._book.refresh()
        self.cancel()
        self.adopt(heeding=True)
        # One list can answer for many orders that have just gone out.
        is_crowd = sum(t.taken and not t.looked for t in self._journal.orders.values()) > 2
        if poll or is_crowd:
            self._list(at_once=every or is_crowd)
        altered = self._look(self._rounds.due(routine=poll, every=every))
        # A look can find an order that should not be there.
        self.cancel()
        altered |= self._look(self._rounds.due(routine=False))
        if altered or self._has_jumped():
            with self._surviving("splits"):
                self.activities.report_splits()
        with self._surviving("fills"):
            self.fills.report()
        self._book.refresh()
        unbooked = {seen.tracked.key for seen in self.fills.unreported()}
        for tracked in list(self._journal.orders.values()):
            is_fresh = tracked.looked and tracked.key not in self._rounds.failed
            if is_fresh and tracked.key not in unbooked and not self._book.fault:
                with self._surviving(tracked.order):
                    self.courier.conclude(tracked)
        self._book.refresh()
        return altered

    def carry_out(self, plan: Plan) -> bool:
        """True if that leaves something to settle."""
        self.cancel()
        self._turns.reset(plan.withdrawn)
        acted = False
        for need, units in self._heeding(plan.turns):
            with self._surviving(need.name):
                acted |= self._turns.send(need, units)
        if not self._book.fault:
            for order, reason in plan.spent:
                with self._surviving(order.id):
                    self.courier.close(order, reason)
                    acted = True
            for tracked in self._heeding(plan.sends):
                if self._has_its_turn(tracked):
                    with self._surviving(tracked.order):
                        self.dispatch.send(tracked)
                        acted = True
            for tracked, order in self._heeding([*plan.replacements, *plan.uncovered]):
                with self._surviving(tracked.order):
                    acted |= self._replace(tracked, order, (tracked, order) not in plan.uncovered)
        orders = (t for t in self._journal.orders.values() if not self._rounds.awaits_list(t))
        return acted or any(not t.looked and t.key not in self._rounds.failed for t in orders)

    def report_holders(self, plan: Plan) -> None:
        for name, holder in plan.holders.items() if self._book.is_full else ():
            order = self._book.open(name)
            if order and order.armed and order.holder != holder and not self._book.fault:
                with self._surviving(name):
                    self._report_holder(name, holder)
        self._book.refresh()

    def is_accounted_for(self) -> bool:
        if self._rounds.failed & self._journal.orders.keys() or any(self.fills.unreported()):
            return False
        return all(map(self.courier.is_accounted_for, self._journal.orders.values()))

    def mind_strangers(self) -> None:
        """Once after a start: a restored log may lack orders that work at the venue."""
        listed = self._rounds.listed
        if self._has_counted_strangers or listed is None or self._adoption.unknown():
            return
        strangers = self._adoption.strangers(listed)
        if strangers:
            # The list may be older than the end of an order that the journal knew.
            strangers = strangers.intersection(self._venue.working())
        if strangers:
            message = (
                f"The venue has {len(strangers)} open orders that an executor sent and the book"
                f" does not know, such as {min(strangers)}. Cancel them there."
            )
            self._book.alarm(message, halt=True)
            if not self._book.is_full:
                self.dispatch.barred = f"{message} Then restart the executor"
        self._has_counted_strangers = True

    def _report_holder(self, name: str, holder: Holder) -> None:
        self._book.report(lambda account: account.report_armed(name, holder))

    def _replace(self, tracked: Tracked, order: OpenOrder, is_covered: bool) -> bool:
        attempt, placed = self.dispatch.replacement(tracked, order), tracked.placed
        is_ready = tracked.looked and placed and placed.open and placed.complete
        if not (attempt and placed and is_ready) or attempt.started or attempt.refusal:
            return False
        if placed.replacing or placed.terms_id == attempt.client_id or order.cancel_requested:
            return False
        if not is_covered:
            attempt.refusal = "the position does not cover it"
        elif self._has_its_turn(tracked):
            self.dispatch.replace(tracked, order, attempt)
        else:
            return False
        return True

    def _has_its_turn(self, tracked: Tracked) -> bool:
        if (order := self._book.open(tracked.order)) and order.closes:
            return True
        self._allowed -= 1
        self.has_backlog = self._allowed < 0
        return not self.has_backlog

    def _list(self, *, at_once: bool) -> None:
        with self._surviving("the list of orders"):
            self._rounds.list_orders(at_once=at_once)

    def _look(self, orders: list[Tracked]) -> set[str]:
        altered = set()
        for tracked in self._heeding(orders):
            self._rounds.asked(tracked, answered=False)
            with self._surviving(tracked.order):
                if self._rounds.is_surely_absent(tracked):
                    tracked.looked = self._book.time
                elif self.courier.look(tracked):
                    altered.add(tracked.ticket.symbol)
                self._rounds.asked(tracked, answered=True)
        return altered

    def _has_jumped(self) -> bool:
        for seen in self.fills.unreported():
            known = self._book.instruments.get(seen.tracked.ticket.symbol)
            if known and known.mark and is_jump(known.mark, seen.fill.price):
                return not self._book.fault
        return False

    def _heeding(self, items: Iterable[T]) -> Iterator[T]:
        """Between two pieces of work, pass on whatever cancels have come since."""
        for item in items:
            self._book.glance()
            if self._heeded != self._book.reads:
                self.cancel()
            yield item
