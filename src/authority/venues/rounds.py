"""Which orders to ask the venue about, so that news comes soon and the rate limit holds."""

from collections.abc import Hashable, Mapping
from datetime import timedelta

from authority.venues.journal import Journal, Tracked
from authority.venues.plain import NoListError
from authority.venues.protocol import FullVenue
from authority.venues.reporting import Follower, log
from authority.venues.wire import AbsentError

_ABSENT = object()
_MANY = 10


class Rounds:
    def __init__(self, book: Follower, venue: FullVenue, journal: Journal) -> None:
        self._book = book
        self._venue = venue
        self._journal = journal
        self._pace = timedelta(seconds=venue.pace_seconds)
        self._next_list = self._next_routine = book.now
        # None if the venue has no list, or the last request for it failed.
        self.listed: Mapping[str, Hashable] | None = None
        # How each order was listed when it was last asked about, longest ago first.
        self._asked: dict[str, Hashable] = {}
        self.failed: set[str] = set()
        self._has_missed_list = False
        self._first_entry = book.feed.entry
        self._taken_when_listed: set[str] = set()

    def list_orders(self, *, at_once: bool = False) -> None:
        if at_once or self._book.now >= self._next_list:
            self._next_list, self.listed = self._book.now + self._pace, None
            try:
                self.listed = self._venue.working()
            except NoListError:
                return
            except AbsentError as error:
                if not self._has_missed_list:
                    log.warning("no list of open orders, so each is asked about in turn: %s", error)
                self._has_missed_list = True
                return
            self._taken_when_listed = {t.key for t in self._journal.orders.values() if t.taken}

    def is_surely_absent(self, tracked: Tracked) -> bool:
        """A permit that came while this process ran, and that no executor has taken, is nowhere.

        Asking would double what an order costs. It is still asked while the venue is in doubt.
        """
        order, listed = self._book.open(tracked.order), self.listed
        if order is None or listed is None or tracked.turn or not tracked.is_untried:
            return False
        is_new = order.permit > self._first_entry and order.id not in self._book.feed.taken
        return is_new and tracked.ticket.client_id not in listed

    def awaits_list(self, tracked: Tracked) -> bool:
        """Among many orders, a limit order that has just gone out is left to the next list."""
        is_crowded = self._pace and len(self.listed or ()) >= _MANY
        is_new = tracked.taken and tracked.key not in self._taken_when_listed
        ticket = tracked.ticket
        may_rest = ticket.limit and ticket.time_in_force != "ioc" and not ticket.reduce_only
        return bool(is_crowded and is_new and may_rest and not tracked.placed)

    def due(self, *, routine: bool, every: bool = False) -> list[Tracked]:
        """Whatever is new or has changed; then, in turn, those that the list cannot vouch for."""
        orders = {k: t for k, t in self._journal.orders.items() if not self.awaits_list(t)}
        self._asked = {key: mark for key, mark in self._asked.items() if key in orders}
        self.failed &= orders.keys()
        new = {key: each for key, each in orders.items() if self._has_news(each)}
        if not (every or (routine and self._book.now >= self._next_routine)):
            return list(new.values())
        rest = [orders[k] for k in self._asked if k not in new and not self._is_vouched(orders[k])]
        if self._pace and not every and rest:
            rest, self._next_routine = rest[:1], self._book.now + self._pace
        return [*new.values(), *rest]

    def asked(self, tracked: Tracked, *, answered: bool) -> None:
        self._asked.pop(tracked.key, None)
        self._asked[tracked.key] = self._mark(tracked)
        (self.failed.discard if answered else self.failed.add)(tracked.key)

    def _mark(self, tracked: Tracked) -> Hashable:
        return (self.listed or {}).get(tracked.ticket.client_id, _ABSENT)

    def _has_news(self, tracked: Tracked) -> bool:
        if tracked.key not in self._asked or not (tracked.looked or tracked.key in self.failed):
            return True
        return self.listed is not None and self._mark(tracked) != self._asked[tracked.key]

    def _is_vouched(self, tracked: Tracked) -> bool:
        order = self._book.open(tracked.order)
        is_changing = order is not None and bool(order.replacement or order.cancel_requested)
        is_listed = self._mark(tracked) is not _ABSENT and tracked.key not in self.failed
        return is_listed and tracked.is_certain and not (is_changing or tracked.withdrawn)
