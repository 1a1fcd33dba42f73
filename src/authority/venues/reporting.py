"""How the executor speaks: to the gate in reports, and to its operator through `logging`."""

import logging
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from datetime import datetime, timedelta

from authority.client.account import Account
from authority.core.format.editions import FULL_REPORTS
from authority.core.format.events import PermitTaken
from authority.core.reads.decision import Decision
from authority.core.reads.views import Feed, OpenOrder
from authority.errors import InputError, UnavailableError
from authority.venues.protocol import BusyError

log = logging.getLogger("authority.venues")

_GLANCE_SECONDS = 0.25


class Follower:
    """The account's feed as last read, which stays in use while the gate is out of reach.

    Reading it costs as much as there are orders, so it is read only when asked.
    """

    def __init__(self, account: Account) -> None:
        self.account = account
        self.reads = 0
        # What has gone wrong in this step. Nothing more is asked of the gate until the next.
        self.fault: str | None = None
        # The log is shorter than it was, as after a restore. The feed is still that of the old one.
        self.is_rewound = False
        self._unread_since: datetime | None = None
        self._unwritten_since: datetime | None = None
        feed = account.feed()
        # `time` is the gate's clock, which can jump back. `now` follows its steps forward, and
        # paces everything.
        self.time = self.now = self.grew = self.spoke = feed.clock or feed.time
        self._steady = time.monotonic()
        self._through = feed.entry
        self._permits: dict[int, datetime] = {}
        self._keep(feed, self._steady)

    @property
    def is_full(self) -> bool:
        """Whether the account's edition has ticks, closes and the reports beyond the first few."""
        return self.feed.rules >= FULL_REPORTS

    @property
    def lost_for(self) -> timedelta:
        """How long the gate has been out of reach, or has taken no report."""
        return self.now - min(self._unread_since or self.now, self._unwritten_since or self.now)

    @property
    def is_unwritable(self) -> bool:
        return self._unwritten_since is not None

    def open(self, order: str) -> OpenOrder | None:
        return self._open.get(order)

    def exact_time(self) -> datetime:
        return self.time + timedelta(seconds=time.monotonic() - self._steady)

    def since(self, permit: int) -> timedelta:
        """How long ago a permit that is still open first showed in the feed."""
        return self.now - self._permits.get(permit, self.now)

    def begin(self) -> None:
        self.fault = None
        self.catch_up()

    def start_over(self) -> None:
        """Follow the shorter log from now on."""
        through, self._through, self.is_rewound = self._through, 0, False
        self.begin()
        if self.fault:
            self._through, self.is_rewound = through, True

    def catch_up(self) -> None:
        if self.fault:
            return
        began = time.monotonic()
        try:
            feed = self.account.feed()
            if feed.entry < self._through:
                self.is_rewound = True
                raise UnavailableError("its log is shorter than it was")
        except UnavailableError as error:
            self.fault, reading = str(error), self.time
            with suppress(UnavailableError):
                reading = reading if self.feed.clock else self.account.now()
            # With the gate goes the only clock that is known to run.
            self._advance(reading, timedelta(seconds=time.monotonic() - self._steady))
            # A gate that hangs was lost when it was asked, not when the request timed out.
            asked = self.now - timedelta(seconds=time.monotonic() - began)
            self._unread_since = self._unread_since or asked
        else:
            self._advance(feed.clock or feed.time, timedelta(0))
            self._unread_since = None
            self._keep(feed, began)

    def refresh(self) -> None:
        """Read it again if it is known to have changed."""
        if self.is_stale:
            self.catch_up()

    def glance(self) -> None:
        """Amid long work: read it again now and then, so that a halt need not wait."""
        if time.monotonic() >= self._next_glance:
            self.catch_up()

    def send(self, command: Callable[[Account], Decision]) -> Decision:
        if self.fault:
            raise UnavailableError(self.fault)
        try:
            decision = command(self.account)
        except UnavailableError as error:
            self.fault, self.is_stale = str(error), True
            self._unwritten_since = self._unwritten_since or self.now
            raise
        if decision.entry is None:
            self._unwritten_since = self._unwritten_since or self.now
            return decision
        is_next = decision.entry == self._through + 1
        only_taken = all(isinstance(event, PermitTaken) for event in decision.events)
        self.is_stale |= not (is_next and only_taken)
        self._through, self._unwritten_since, self.grew = decision.entry, None, self.now
        self.spoke = self.now
        return decision

    def report(self, command: Callable[[Account], Decision]) -> Decision:
        """Go on only if the gate took the report. Otherwise the next look makes it again."""
        return taken(self.send(command))

    def alarm(self, message: str, *, halt: bool = False) -> None:
        if self.is_full:
            self.report(lambda account: account.report_alarm(message, halt=halt))
        log.warning("%s%s", message, " Entries are halted." if halt and self.is_full else "")

    def _advance(self, reading: datetime, least: timedelta) -> None:
        self.now += max(reading - self.time, least)
        self.time, self._steady = reading, time.monotonic()

    def _keep(self, feed: Feed, began: float) -> None:
        if feed.entry != self._through:
            self.grew = self.now
        self.feed, self.is_stale, self._through = feed, False, feed.entry
        self._open = {order.id: order for order in feed.orders if not order.closing}
        self.instruments = {each.symbol: each for each in feed.instruments}
        permits = (terms.permit for o in feed.orders for terms in (o, o.replacement) if terms)
        self._permits = {permit: self._permits.get(permit, self.now) for permit in permits}
        self.reads += 1
        ended = time.monotonic()
        self._next_glance = ended + max(_GLANCE_SECONDS, 4 * (ended - began))


class Faults:
    """One order's fault must not hold up another's cancel. A rate limit holds up everything."""

    def __init__(self, book: Follower) -> None:
        self._book = book
        self.count = 0

    @contextmanager
    def surviving(self, subject: str) -> Iterator[None]:
        try:
            yield
        except BusyError:
            raise
        except (UnavailableError, InputError) as error:
            self.count += 1
            # The gate's own fault is told once, at the end of the step.
            if not (self._book.fault and self._book.fault in str(error)):
                log.warning("%s: %s", subject, error)


def taken(decision: Decision) -> Decision:
    if not decision:
        reasons = " ".join(violation.message for violation in decision.violations)
        raise UnavailableError(f"the gate did not take a report: {reasons}")
    return decision
