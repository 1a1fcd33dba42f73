"""Sends the executor's own orders, and pauses before it tries the same one again."""

from datetime import datetime, timedelta
from decimal import Decimal
from typing import NamedTuple

from authority.core.format.values import EXIT_SUFFIX
from authority.venues.adoption import Adoption
from authority.venues.courier import Courier
from authority.venues.dispatch import Dispatch
from authority.venues.journal import Carried, Journal, turn_key
from authority.venues.needs import Need
from authority.venues.protocol import RejectedError, TooSmallError
from authority.venues.reporting import Follower, log

_LONGEST_PAUSE_SECONDS = 3600
_LONGEST_URGENT_PAUSE_SECONDS = 5


class _Tries(NamedTuple):
    terms: tuple[object, ...]
    made: int
    again: datetime


class Turns:
    def __init__(
        self,
        book: Follower,
        journal: Journal,
        adoption: Adoption,
        dispatch: Dispatch,
        courier: Courier,
    ) -> None:
        self._book = book
        self._journal = journal
        self._adoption = adoption
        self._dispatch = dispatch
        self._courier = courier
        self._tries: dict[str, _Tries] = {}

    def reset(self, orders: set[str]) -> None:
        """What the executor itself took back was no failure."""
        kept = self._journal.carried.keys() - orders
        self._tries = {name: tries for name, tries in self._tries.items() if name in kept}

    def send(self, need: Need, units: Decimal) -> bool:
        """True if there is now something new to ask the venue about."""
        order, now = need.order, self._book.now
        assert order is not None
        terms = (units, need.stop, need.target, need.stopped, need.on_target)
        tries = self._tries.get(need.name)
        made = tries.made if tries and tries.terms == terms else 0
        latest = self._book.open(need.name)
        overtaken = latest is not None and latest.cancel_requested and not order.cancel_requested
        if overtaken or (tries and made and now < tries.again):
            return False
        turn = self._journal.carried.get(need.name, Carried()).turn
        while turn_key(need.name, turn) in self._journal.orders:
            turn += 1
        tracked = self._adoption.turn(order, turn, units)
        try:
            self._dispatch.send_own(tracked, need.shapes(tracked.ticket))
        except RejectedError as error:
            if isinstance(error, TooSmallError) and self._is_over(need, units):
                self._courier.close(order, f"too little is left: {error}", dust=True)
                return True
            self._refused(need, error, is_first=not made)
        if not tracked.withdrawn:
            longest = _LONGEST_URGENT_PAUSE_SECONDS if need.is_fired else _LONGEST_PAUSE_SECONDS
            pause = timedelta(seconds=min(4 ** min(made, 6) - 1, longest))
            self._tries[need.name] = _Tries(terms, made + 1, now + pause)
        return tracked.key in self._journal.orders or need.is_fired

    def _is_over(self, need: Need, units: Decimal) -> bool:
        """An exit can still grow while its order is open."""
        order = self._book.open(need.name)
        if order is None or need.is_ahead or self._book.fault:
            return False
        may_grow = need.is_exit and self._book.open(need.name.removesuffix(EXIT_SUFFIX))
        return not may_grow and self._courier.is_dust(order, units)

    def _refused(self, need: Need, error: RejectedError, *, is_first: bool) -> None:
        self._journal.carry(need.name)
        if need.is_exit and not need.is_fired:
            if is_first and not (need.order and need.order.holder == "executor"):
                log.info("%s is held by the executor: %s", need.name, error)
            return
        log.warning("%s could not be sent, and is tried again: %s", need.name, error)
        is_blocked = need.stopped and not isinstance(error, TooSmallError)
        for tracked in list(self._journal.orders.values()) if is_blocked else ():
            # Brokers refuse a sale while any order ties up the units, or could trade against it.
            is_entry = not (tracked.turn or tracked.ticket.reduce_only)
            if tracked.ticket.symbol == need.symbol and is_entry and tracked.may_be_open:
                self._journal.withdraw(tracked, "it was in the way of a stop")
