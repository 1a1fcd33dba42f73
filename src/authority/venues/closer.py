"""Asks for the permit of each close, again and again until the position is flat."""

from collections.abc import Callable
from datetime import datetime, timedelta
from decimal import Decimal
from typing import NamedTuple

from authority.core.reads.views import CloseView
from authority.venues.journal import Journal
from authority.venues.protocol import FullVenue
from authority.venues.reporting import Follower, log

_LONGEST_PAUSE_SECONDS = 60


class _Asked(NamedTuple):
    position: Decimal
    in_vain: int
    again: datetime


class Closer:
    def __init__(self, book: Follower, venue: FullVenue, journal: Journal) -> None:
        self._book = book
        self._venue = venue
        self._journal = journal
        self._asked: dict[tuple[str, int], _Asked] = {}

    def due(self) -> list[CloseView]:
        closes, now = self._book.feed.closes, self._book.now
        keys = {(close.symbol, close.entry) for close in closes}
        self._asked = {key: asked for key, asked in self._asked.items() if key in keys}
        if not closes or self._book.fault:
            return []
        # A stop that has fired is selling the same units.
        busy = {t.ticket.symbol for t in self._journal.orders.values() if t.turn and t.may_be_open}
        return [
            close
            for close in closes
            if close.waiting is None
            and (close.symbol not in busy or close.closer == "agent")
            and (
                (asked := self._asked.get((close.symbol, close.entry))) is None
                or now >= asked.again
            )
        ]

    def ask(self, closes: list[CloseView], look_afresh: Callable[[bool], bool]) -> None:
        """`look_afresh` takes whether balances are needed too, and says if all of it worked."""
        opened = []
        for close in closes:
            if self._venue.is_open(close.symbol):
                opened.append(close)
            else:
                log.warning("the close of %s waits for its market to open", close.symbol)
                self._pause(close, in_vain=False)
        if not opened:
            return
        for close in opened:
            self._pause(close, in_vain=True)
        is_fresh = look_afresh(any(close.order is None for close in opened))
        for close in opened:
            self._permit(close.symbol, is_fresh)

    def _permit(self, symbol: str, is_fresh: bool) -> None:
        self._book.refresh()
        close = next((each for each in self._book.feed.closes if each.symbol == symbol), None)
        if close is None or close.waiting:
            return
        # Bad data must never sell the account. An owner's word, or the time, needs no data.
        if close.closer == "line" and not close.confirmed and not is_fresh:
            log.warning("the close of %s waits for fresh prices and balances", symbol)
        elif not (decision := self._book.send(lambda account: account.permit_close(symbol))):
            log.warning("the close of %s waits: %s", symbol, decision.violations[0].message)

    def _pause(self, close: CloseView, *, in_vain: bool) -> None:
        """Longer each time that nothing was sold, so that a close that cannot fill logs little."""
        key, position = (close.symbol, close.entry), self._book.instruments[close.symbol].position
        last = self._asked.get(key)
        count = last.in_vain + 1 if in_vain and last and last.position == position else 0
        pause = timedelta(seconds=min(2 ** min(count, 6), _LONGEST_PAUSE_SECONDS))
        self._asked[key] = _Asked(position, count, self._book.now + pause)
