"""Where the account stands, read once for all open pages and kept for when the gate is away."""

import threading
import time
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Literal

from authority.client.account import Account
from authority.core.format.editions import CONSEQUENCES, LATEST, VETO
from authority.core.reads import views
from authority.core.reads.outcomes import OrderView, Quote
from authority.errors import AuthorityError, DamagedLogError, InputError, NotPermittedError
from authority.serve.console.timeline import Timeline, timeline

# In a quiet market an executor speaks every five minutes, and only while something is at stake.
SILENT_SECONDS = 360
MOST_HELD = 20
MOST_CLAIMS = 20

_UNSENT_SECONDS = 120
_FRESH_SECONDS = 1
_PATIENCE_SECONDS = 4
_RECENT_ORDERS = 6


@dataclass(frozen=True)
class Case:
    """A held order, with the `order` as the book knows it and the claims of each cited task."""

    held: views.HeldView
    order: OrderView | None
    evidence: dict[str, list[views.Item]]


@dataclass(frozen=True)
class Outlook:
    """What the key may not observe is None or empty. With a `fault`, the rest is as last read."""

    me: views.Principal | None = None
    status: views.Status | None = None
    mandate: views.MandateView | None = None
    cases: tuple[Case, ...] = ()
    quotes: dict[str, Quote] = field(default_factory=dict)
    recent: Timeline = field(default_factory=Timeline)
    fault: Literal["down", "damaged", "barred"] | None = None
    cause: str = ""

    def may(self, verb: str, subject: str) -> bool:
        return self.me is not None and (verb, subject) in self.me.powers

    @property
    def rules(self) -> int:
        known = self.status or self.mandate
        return known.rules if known else LATEST

    @property
    def amends(self) -> bool:
        return self.may("amend", "mandate")

    @property
    def vetoes(self) -> bool:
        return self.amends or self.may("veto", "orders")

    @property
    def halts(self) -> bool:
        return self.vetoes or self.may("halt", "entries")

    @property
    def can_close_and_reject(self) -> bool:
        return self.rules >= VETO

    @property
    def executor(self) -> Literal["absent", "silent", "idle", "alive"]:
        """An `idle` one has nothing to report, so its silence tells nothing."""
        status = self.status
        if status is None or status.venue_time is None:
            return "absent"
        # The opening cash is reported under the venue's key too, and by no executor.
        if status.rules >= CONSEQUENCES and not (status.venue or status.positions or self.quotes):
            return "absent"
        last, now = status.venue_time, status.time
        unsent = [x.admitted for x in status.orders if not x.is_exit and x.admitted > last]
        if (now - min(unsent, default=now)).total_seconds() > _UNSENT_SECONDS:
            return "silent"
        if (now - last).total_seconds() <= SILENT_SECONDS:
            return "alive"
        return "silent" if status.positions or len(status.orders) > len(unsent) else "idle"

    @property
    def lacks_executor(self) -> bool:
        return self.executor in ("absent", "silent")


class Lookout:
    """At most one read is under way, so a gate that hangs cannot use up the threads of a halt."""

    def __init__(self, account: Account) -> None:
        self._account = account
        self._changed = threading.Condition()
        self._latest = Outlook()
        self._reading = False
        self._began = self._good_from = 0.0
        self._latest_began = -float("inf")

    def expire(self) -> None:
        """After a command, whose effect the next page must show."""
        self._good_from = time.monotonic()

    def look(self) -> Outlook:
        asked = time.monotonic()
        since = max(self._good_from, asked - _FRESH_SECONDS)
        with self._changed:
            while self._latest_began < since:
                if not self._reading:
                    self._reading, self._began = True, time.monotonic()
                    threading.Thread(target=self._refresh, daemon=True).start()
                left = self._began + _PATIENCE_SECONDS - time.monotonic()
                if not self._changed.wait(max(left, 0)):
                    return replace(self._latest, fault="down", cause="it is taking too long")
            return self._latest

    def _refresh(self) -> None:
        found = replace(self._latest, fault="down", cause="the console could not read its answer")
        try:
            found = self._read(self._latest)
        except NotPermittedError as error:
            found = Outlook(fault="barred", cause=str(error))
        except DamagedLogError as error:
            found = replace(found, fault="damaged", cause=str(error))
        except AuthorityError as error:
            found = replace(found, cause=str(error))
        finally:
            with self._changed:
                self._latest, self._latest_began, self._reading = found, self._began, False
                self._changed.notify_all()

    def _read(self, last: Outlook) -> Outlook:
        account = self._account
        found = Outlook(account.identity())
        if found.may("observe", "mandate"):
            found = replace(found, mandate=account.mandate())
        if not found.may("observe", "book"):
            return found
        status = account.status()
        known = {case.held.hash: case for case in last.cases}
        cases = tuple(known.get(x.hash) or self._case(x, found) for x in status.held[:MOST_HELD])
        same = last.status and (last.status.entry, last.status.held) == (status.entry, status.held)
        if same and last.me == found.me:
            quotes, recent = last.quotes, last.recent
        else:
            quotes, recent = account.quotes(), timeline(account, None, _RECENT_ORDERS)
        return replace(found, status=status, cases=cases, quotes=quotes, recent=recent)

    def _case(self, held: views.HeldView, outlook: Outlook) -> Case:
        order = None
        # A held close is no order.
        with suppress(InputError):
            order = self._account.order(held.id)
        cited = getattr(held.terms, "evidence", ()) if outlook.may("observe", "evidence") else ()
        found = {task: self._account.evidence(task=task, limit=MOST_CLAIMS + 1) for task in cited}
        shown = ("accepted", "pending", "refused")
        claims = {task: [x for x in items if x.status in shown] for task, items in found.items()}
        return Case(held, order, claims)
