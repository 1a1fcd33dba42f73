"""The calls that show where an account stands, and what has happened in it."""

import time

from authority.client.calls import Calls
from authority.core.charter.matrix import Permission
from authority.core.format.values import OrderStatus
from authority.core.reads import queries as q
from authority.core.reads import views
from authority.core.reads.outcomes import EventView, FillView, OrderView, Quote
from authority.errors import InputError
from mandate.roles import Subject, Verb


class ReadCalls(Calls):
    def identity(self) -> views.Principal:
        return self._read(q.Identity)

    def may(self, verb: Verb, subject: Subject, *, name: str | None = None) -> Permission:
        """Ask the authority matrix about this key, or about the principal `name`."""
        return self._read(q.May, verb=verb, subject=subject, name=name)

    def mandate(self) -> views.MandateView:
        return self._read(q.ReadMandate)

    def status(self) -> views.Status:
        return self._read(q.ReadStatus)

    def incidents(self, *, limit: int = 1000) -> tuple[views.Incident, ...]:
        return self._read(q.ReadIncidents, limit=limit)

    def order(self, id: str) -> OrderView:
        """What has become of an order. Its attached exit is `ID/exit`."""
        view = self._read(q.ReadOrder, id=id)
        if view is None:
            raise InputError(f"there is no order {id} that this key may see: check its id")
        return view

    def orders(
        self,
        *,
        status: OrderStatus | None = None,
        symbol: str | None = None,
        after: int | None = None,
        before: int | None = None,
        limit: int = 100,
    ) -> tuple[OrderView, ...]:
        """The latest orders, oldest first. Page back with `before` the first one's `entry`, or
        forward with `after` the last one's.
        """
        page = {"after": after, "before": before, "limit": limit}
        return self._read(q.ReadOrders, status=status, symbol=symbol, **page)

    def fills(
        self,
        *,
        order: str | None = None,
        symbol: str | None = None,
        after: int | None = None,
        before: int | None = None,
        limit: int = 100,
    ) -> tuple[FillView, ...]:
        """The latest fills, paged as `orders` are."""
        page = {"after": after, "before": before, "limit": limit}
        return self._read(q.ReadFills, order=order, symbol=symbol, **page)

    def quotes(self, *symbols: str) -> dict[str, Quote]:
        """The mark of each symbol that has one, under the name that you gave. With none: all."""
        return self._read(q.ReadQuotes, symbols=symbols)

    def events(
        self, after: int = 0, wait: float = 0, *, limit: int = 1000
    ) -> tuple[EventView, ...]:
        """What has happened since the entry `after`, as far as this key may know it. If nothing
        has, it waits up to `wait` seconds. Go on with `after` the last one's `entry`.
        """
        left = self._patience(wait)
        deadline = time.monotonic() + left
        while True:
            once = min(left, q.MAX_WAIT_SECONDS)
            found = self._read(q.ReadEvents, after=after, wait=once, limit=limit)
            if found or (left := deadline - time.monotonic()) <= 0:
                return found

    def latest_events(
        self, *, before: int | None = None, limit: int = 100
    ) -> tuple[EventView, ...]:
        """The latest events, oldest first. Page back with `before` the first one's `entry`."""
        return self._read(q.ReadLatestEvents, before=before, limit=limit)

    def _patience(self, wait: float) -> float:
        return seconds(wait)


def seconds(wait: float) -> float:
    if isinstance(wait, bool) or not isinstance(wait, int | float) or not wait >= 0:
        raise InputError(f"wait is a number of seconds, 0 or more, not {wait!r:.40}")
    return wait
