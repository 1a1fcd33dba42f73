"""The loop between an account and a venue: what is done when."""

import math
import os
import time
from datetime import timedelta
from decimal import localcontext
from pathlib import Path
from threading import Event
from typing import Self

from authority.client.account import Account
from authority.errors import NotPermittedError
from authority.venues.bulletins import Bulletins
from authority.venues.closer import Closer
from authority.venues.journal import Beginning, Journal
from authority.venues.keeper import Keeper, Plan
from authority.venues.marks import Marks
from authority.venues.needs import Needs
from authority.venues.plain import completed
from authority.venues.protocol import BusyError, Venue
from authority.venues.recognition import Recognition
from authority.venues.reporting import Faults, Follower, log
from authority.venues.statements import SECOND_LOOK, Statements
from authority.venues.traffic import Traffic
from mandate.numbers import ARITHMETIC

_STEP_SECONDS = 0.25
_AFTER_FAULT_SECONDS = 1.0
_HEARTBEAT = timedelta(minutes=5)
# Enough to cancel an exit, sell in its place, and put it back for what is left.
_ROUNDS = 6
# So many orders go to a broker before prices and stops have their turn again.
_BATCH = 25


class Executor:
    """Sends an account's permitted orders to a venue, and reports what becomes of them.

    `account` is opened with the venue's key. `state` is a folder that must outlive the process: it
    holds what may already have been sent. A permit older than `deadline` is closed, not sent. Once
    the gate has been out of reach or has taken no report for `patience`, entries are cancelled.
    """

    def __init__(
        self,
        account: Account,
        venue: Venue,
        state: str | os.PathLike[str],
        *,
        deadline: timedelta = timedelta(seconds=30),
        price_interval: timedelta = timedelta(seconds=15),
        statement_interval: timedelta = timedelta(seconds=60),
        patience: timedelta = timedelta(seconds=60),
    ) -> None:
        require_venue_key(account)
        self._book = book = Follower(account)
        self._venue = full = completed(venue)
        # A full venue keeps part of its rate limit for cancels, and knows when none is left.
        self._spares_cancels = full is venue
        self._patience = patience
        self._intervals = deadline, price_interval, statement_interval
        self._faults = Faults(book)
        now = Beginning(entry=book.feed.entry, time=book.feed.time)
        self._journal = Journal(Path(state), account.id, venue.name, now)
        self._paused_until = self._silent_until = self._next_tick = book.now
        # After a rate limit, new orders wait until all else is done, or they could starve it.
        self._is_behind = False
        self._start()

    def _start(self) -> None:
        """Take nothing for known but the journal, and compare with the venue before all else."""
        book, full, journal = self._book, self._venue, self._journal
        deadline, price_interval, statement_interval = self._intervals
        self._traffic = traffic = Traffic(book, full, journal, self._faults, deadline)
        self._recognition = Recognition(book, full, journal, traffic.courier)
        self._marks = Marks(book, full, price_interval)
        self._statements = statements = Statements(
            book, full, traffic.activities, traffic.fills, traffic.dispatch, statement_interval
        )
        needs = Needs(book, journal, traffic.fills)
        self._keeper = Keeper(book, journal, needs, self._marks, statements, full.pace_seconds)
        self._closer = Closer(book, full, journal)
        self._bulletins = Bulletins(book)

    def step(self) -> bool:
        """Do what is due now. False if something failed; it is logged, and a later step retries."""
        self._faults.count = 0
        self._book.begin()
        if self._book.is_rewound:
            self._book.start_over()
            if not self._book.is_rewound:
                log.warning("the log is shorter than it was: comparing it with the venue afresh")
                self._start()
        is_paused = self._book.now < self._paused_until
        try:
            with localcontext(ARITHMETIC):
                if not is_paused:
                    self._step()
        except BusyError as error:
            self._book.catch_up()
            self._pause(error)
            is_paused = True
        if is_paused and self._may_cancel():
            try:
                self._mind_the_gate()
                self._traffic.cancel()
            except BusyError as error:
                if error.bans:
                    self._pause(error)
        with self._faults.surviving("the gate"):
            self._bulletins.post()
        if self._book.fault:
            log.warning("the gate: %s", self._book.fault)
        return not (is_paused or self._faults.count or self._book.fault)

    def once(self) -> bool:
        """Step until no order waits its turn, and again if a difference needs confirming.

        False also if the venue has not accounted for an order.
        """
        done = self.step()
        while done and self._traffic.has_backlog:
            done = self.step()
        if done and self._statements.doubted:
            time.sleep(SECOND_LOOK.total_seconds())
            done = self.step()
        return done and self._traffic.is_accounted_for()

    def run(self, stop: Event) -> None:
        """Step until `stop` is set. Orders at the venue stay there."""
        while not stop.is_set():
            stop.wait(_STEP_SECONDS if self.step() else _AFTER_FAULT_SECONDS)

    def close(self) -> None:
        self._journal.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _pause(self, error: BusyError) -> None:
        self._paused_until = self._book.now + timedelta(seconds=error.wait_seconds)
        self._is_behind = True
        if error.bans:
            self._silent_until = self._paused_until
        log.warning("%s; waiting %g seconds", error, error.wait_seconds)

    def _may_cancel(self) -> bool:
        is_known = self._journal.access == self._venue.access
        return self._spares_cancels and is_known and self._book.now >= self._silent_until

    def _step(self) -> None:
        book, surviving = self._book, self._faults.surviving
        if not self._is_recognised():
            return
        self._mind_the_gate()
        self._traffic.cancel()
        with surviving("the gate"):
            self._speak_up()
        self._settle(poll=True)
        if not self._statements.is_reconciled:
            self._reconcile()
            self._settle(poll=False)
        self._converge()
        seen, has_fetched = book.reads, False
        self._reconcile()
        with surviving("prices"):
            has_fetched = self._marks.refresh(self._unmoved, at_once=self._is_behind)
        with surviving("listings"):
            self._marks.report_listings()
        if has_fetched or book.is_stale or book.reads != seen or self._marks.unbooked:
            self._settle(poll=True)
            self._converge()
        if closes := self._closer.due():
            with surviving("close"):
                self._closer.ask(closes, self._look_afresh)
            self._settle(poll=False)
            self._converge()
        if self._is_behind:
            self._is_behind = False
            self._converge()

    def _mind_the_gate(self) -> None:
        """Without it no halt can come, so nothing that adds exposure may stay at the venue."""
        if self._book.lost_for >= self._patience:
            seconds = self._patience.total_seconds()
            self._traffic.cancels.withdraw_entries(f"the gate was lost for {seconds:g} seconds")

    def _is_recognised(self) -> bool:
        if self._journal.access != self._venue.access:
            self._traffic.adopt()
        with self._faults.surviving("the venue"):
            self._recognition.require()
            return True
        return False

    def _speak_up(self) -> None:
        """Say which venue this is, and bring the time when something is due."""
        book, feed, venue = self._book, self._book.feed, self._venue
        if book.is_full and not (
            feed.venue and (feed.venue.name, feed.venue.real) == (venue.name, venue.real)
        ):
            book.report(lambda account: account.report_venue(venue.name, real=venue.real))
        is_due = feed.deadline is not None and feed.time >= feed.deadline
        # In a quiet market only a try shows whether a halt could still be logged.
        is_quiet = book.is_unwritable or book.now - book.grew >= self._patience
        # A watch must be able to tell a closed market from an executor that is gone.
        is_missed = book.now - book.spoke >= _HEARTBEAT and bool(
            feed.taken or any(each.position for each in feed.instruments)
        )
        if book.now >= self._next_tick and (
            is_due or is_missed or (is_quiet and self._traffic.cancels.has_entries())
        ):
            self._next_tick = book.now + timedelta(seconds=1)
            book.report(
                lambda account: account.tick() if book.is_full else account.report_prices({})
            )

    def _settle(self, *, poll: bool, every: bool = False) -> None:
        for symbol in self._traffic.settle(poll=poll, every=every):
            self._statements.suspect(symbol)

    def _converge(self) -> None:
        """Bring the venue to what the book wants, in as many rounds as that takes at once."""
        plan = Plan()
        self._traffic.allow(0 if self._is_behind else _BATCH if self._venue.is_remote else math.inf)
        for _ in range(_ROUNDS):
            plan = self._keeper.plan()
            if not self._traffic.carry_out(plan):
                break
            self._settle(poll=False)
        self._traffic.report_holders(plan)

    def _reconcile(self) -> bool:
        def book_every_fill() -> bool:
            self._book.catch_up()
            self._settle(poll=True, every=True)
            return self._traffic.is_accounted_for() and not self._book.fault

        with self._faults.surviving("statement"):
            self._traffic.mind_strangers()
            return self._statements.reconcile(book_every_fill)
        return False

    def _unmoved(self, symbols: set[str]) -> set[str]:
        for symbol in symbols:
            self._statements.suspect(symbol)
        self._reconcile()
        return {symbol for symbol in symbols if not self._statements.doubts(symbol)}

    def _look_afresh(self, with_balances: bool) -> bool:
        faults, agrees = self._faults.count, True
        if with_balances:
            self._statements.hurry()
            agrees = self._reconcile()
        with self._faults.surviving("prices"):
            self._marks.refresh(self._unmoved, at_once=True)
        return agrees and self._faults.count == faults and not self._marks.withheld


def require_venue_key(account: Account) -> None:
    if not (permission := account.may("report", "book")):
        raise NotPermittedError(f"this needs the venue's key. {permission.reason}")
