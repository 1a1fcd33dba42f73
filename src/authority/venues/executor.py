"""The loop between an account and a venue: what is looked at when, and what a fault stops."""

import os
import time
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime, timedelta
from decimal import localcontext
from pathlib import Path
from threading import Event
from typing import Self

from authority.client.account import Account
from authority.core.format.values import EXIT_SUFFIX
from authority.core.reads.views import Feed
from authority.errors import InputError, NotPermittedError, UnavailableError
from authority.venues.courier import Courier
from authority.venues.journal import Beginning, Journal, Tracked
from authority.venues.marks import Marks
from authority.venues.protocol import BusyError, Venue
from authority.venues.recognition import Recognition
from authority.venues.reporting import Follower, log
from authority.venues.statements import SECOND_LOOK, Statements
from mandate.numbers import ARITHMETIC

_STEP_SECONDS = 0.25
_AFTER_FAULT_SECONDS = 1.0

# What the book asks of an order: to be cancelled, its exit to be, and which replacement.
Wishes = tuple[bool, bool, int | None]
_NO_WISHES: Wishes = (False, False, None)


class Executor:
    """Sends an account's permitted orders to a venue, and reports what becomes of them.

    `account` is opened with the venue's key. `state` is a folder that must outlive the process: it
    holds what may already have been sent. A permit older than `deadline` is closed, not sent.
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
    ) -> None:
        require_venue_key(account)
        self._account = account
        self._book = book = Follower(account)
        self._pace = timedelta(seconds=venue.pace_seconds)
        now = Beginning(entry=book.feed.entry, time=book.feed.time)
        self._journal = journal = Journal(Path(state), account.id, venue.name, now)
        self._courier = Courier(book, venue, journal, deadline)
        self._recognition = Recognition(book, venue, journal, self._courier)
        self._marks = Marks(book, venue, price_interval)
        self._statements = Statements(book, venue, journal, statement_interval)
        # The wishes that each order had when it was last looked at, longest ago first.
        self._looked: dict[str, Wishes] = {}
        self._next_routine = self._paused_until = account.now()
        self._faultless = True
        self._unaccounted: set[str] = set()

    def step(self) -> bool:
        """Do what is due now. False if something failed; it is logged, and a later step retries."""
        self._faultless = True
        if self._account.now() < self._paused_until:
            return False
        try:
            with localcontext(ARITHMETIC), self._surviving("the gate"):
                self._step()
        except BusyError as error:
            self._paused_until = self._account.now() + timedelta(seconds=error.wait_seconds)
            log.warning("%s; waiting %g seconds", error, error.wait_seconds)
            return False
        return self._faultless

    def once(self) -> bool:
        """One step, and a second if a difference from the venue needs confirming.

        False also if the venue has not accounted for an order.
        """
        done = self.step()
        if done and self._statements.doubted:
            time.sleep(SECOND_LOOK.total_seconds())
            done = self.step()
        return done and self._unaccounted.isdisjoint(self._journal.orders)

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

    def _step(self) -> None:
        feed = self._book.catch_up()
        for order in feed.orders:
            with self._surviving(order.id):
                self._courier.adopt(order)
        if not self._recognised():
            return
        wishes = _wishes(feed)
        for tracked in self._due(wishes, feed.time):
            self._tend(tracked)
            self._looked.pop(tracked.order, None)
            self._looked[tracked.order] = wishes.get(tracked.order, _NO_WISHES)
        with self._surviving("statement"):
            self._statements.reconcile(self._book_every_fill)
        with self._surviving("prices"):
            self._marks.refresh()

    def _recognised(self) -> bool:
        with self._surviving("the venue"):
            self._recognition.require()
            return True
        return False

    def _due(self, wishes: dict[str, Wishes], now: datetime) -> list[Tracked]:
        """Whatever is new, cancels first; then the others in turn, as the rate limit allows."""
        orders = self._journal.orders
        self._looked = {name: seen for name, seen in self._looked.items() if name in orders}
        new = [name for name in orders if self._looked.get(name) != wishes.get(name, _NO_WISHES)]
        new.sort(key=lambda name: not any(wishes.get(name, _NO_WISHES)[:2]))
        routine = [name for name in self._looked if name not in new]
        if self._pace:
            routine = routine[:1] if now >= self._next_routine else []
            if routine:
                self._next_routine = now + self._pace
        return [orders[name] for name in (*new, *routine)]

    def _tend(self, tracked: Tracked) -> bool:
        with self._surviving(tracked.order):
            if self._courier.tend(tracked):
                self._unaccounted.discard(tracked.order)
                return True
            self._unaccounted.add(tracked.order)
        return False

    def _book_every_fill(self) -> bool:
        for order in self._book.catch_up().orders:
            self._courier.adopt(order)
        return all(map(self._tend, list(self._journal.orders.values())))

    @contextmanager
    def _surviving(self, subject: str) -> Iterator[None]:
        """One order's fault must not hold up another's cancel. A rate limit holds up everything."""
        try:
            yield
        except BusyError:
            raise
        except (UnavailableError, InputError) as error:
            self._faultless = False
            log.warning("%s: %s", subject, error)


def require_venue_key(account: Account) -> None:
    if not (permission := account.may("report", "book")):
        raise NotPermittedError(f"this needs the venue's key. {permission.reason}")


def _parent(order: str) -> str:
    return order.removesuffix(EXIT_SUFFIX)


def _wishes(feed: Feed) -> dict[str, Wishes]:
    wishes: dict[str, Wishes] = {}
    for order in feed.orders:
        cancel, cancel_exit, replacement = wishes.get(_parent(order.id), _NO_WISHES)
        if order.is_exit:
            cancel_exit = order.cancel_requested
        else:
            cancel = order.cancel_requested
            replacement = order.replacement.permit if order.replacement else None
        wishes[_parent(order.id)] = (cancel, cancel_exit, replacement)
    return wishes
