"""The calls that show where an account stands, and what has happened in it."""

from __future__ import annotations

import time

from authority.client.calls import Calls
from authority.core import reads
from authority.core.charter.matrix import Permission
from authority.core.format.values import OrderStatus
from authority.errors import InputError
from mandate.roles import Subject, Verb


class ReadCalls(Calls):
    def identity(self) -> reads.views.Principal:
        return self._read(reads.queries.Identity)

    def may(self, verb: Verb, subject: Subject, *, name: str | None = None) -> Permission:
        """Ask the authority matrix about this key, or about the principal `name`."""
        return self._read(reads.queries.May, verb=verb, subject=subject, name=name)

    def mandate(self) -> reads.views.MandateView:
        return self._read(reads.queries.ReadMandate)

    def status(self) -> reads.views.Status:
        return self._read(reads.queries.ReadStatus)

    def incidents(self, *, limit: int = 1000) -> tuple[reads.views.Incident, ...]:
        return self._read(reads.queries.ReadIncidents, limit=limit)

    def order(self, id: str) -> reads.outcomes.OrderView:
        """What has become of an order. Its attached exit is `ID/exit`."""
        view = self._read(reads.queries.ReadOrder, id=id)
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
    ) -> tuple[reads.outcomes.OrderView, ...]:
        """The latest orders, oldest first. Page back with `before` the first one's `entry`, or
        forward with `after` the last one's.
        """
        page = {"after": after, "before": before, "limit": limit}
        return self._read(reads.queries.ReadOrders, status=status, symbol=symbol, **page)

    def fills(
        self,
        *,
        order: str | None = None,
        symbol: str | None = None,
        after: int | None = None,
        before: int | None = None,
        limit: int = 100,
    ) -> tuple[reads.outcomes.FillView, ...]:
        """The latest fills, paged as `orders` are."""
        page = {"after": after, "before": before, "limit": limit}
        return self._read(reads.queries.ReadFills, order=order, symbol=symbol, **page)

    def quotes(self, *symbols: str) -> dict[str, reads.outcomes.Quote]:
        """The mark of each symbol that has one, under the name that you gave. With none: all."""
        return self._read(reads.queries.ReadQuotes, symbols=symbols)

    def events(
        self, after: int = 0, wait: float = 0, *, limit: int = 1000
    ) -> tuple[reads.outcomes.EventView, ...]:
        """What has happened since the entry `after`, as far as this key may know it. If nothing
        has, it waits up to `wait` seconds. Go on with `after` the last one's `entry`.
        """
        left = self._patience(wait)
        deadline = time.monotonic() + left
        while True:
            once = min(left, reads.queries.MAX_WAIT_SECONDS)
            found = self._read(reads.queries.ReadEvents, after=after, wait=once, limit=limit)
            if found or (left := deadline - time.monotonic()) <= 0:
                return found

    def latest_events(
        self, *, before: int | None = None, limit: int = 100
    ) -> tuple[reads.outcomes.EventView, ...]:
        """The latest events, oldest first. Page back with `before` the first one's `entry`."""
        return self._read(reads.queries.ReadLatestEvents, before=before, limit=limit)

    def _patience(self, wait: float) -> float:
        return seconds(wait)


def seconds(wait: float) -> float:
    if isinstance(wait, bool) or not isinstance(wait, int | float) or not wait >= 0:
        raise InputError(f"wait is a number of seconds, 0 or more, not {wait!r:.40}")
    return wait
