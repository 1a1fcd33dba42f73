"""Compares the venue's cash and positions with the book, and reports where they differ.

A statement overrules the book and may raise an incident, so it must not catch a fill half booked.
It is made only if the venue shows the same figures before and after every order was brought up to
date, and again a moment later: a broker's positions and its orders do not move at one instant.
"""

from collections.abc import Callable
from datetime import datetime, timedelta
from decimal import Decimal

from authority.core.reads.views import Feed
from authority.venues.journal import Journal, Transfers
from authority.venues.protocol import ZERO, Balances, Transfer, Venue
from authority.venues.reporting import Follower, log
from mandate.numbers import plain

SECOND_LOOK = timedelta(seconds=2)
# A transfer is dated when it began, and listed as complete up to days later.
_LATE_TRANSFERS = timedelta(days=14)

Figures = tuple[Decimal | None, dict[str, Decimal]]


class Statements:
    def __init__(self, book: Follower, venue: Venue, journal: Journal, interval: timedelta) -> None:
        self._book = book
        self._account = book.account
        self._venue = venue
        self._journal = journal
        self._interval = interval
        self._due: datetime | None = None
        # What the venue showed at a first look, where that was not what the book had.
        self.doubted: Figures | None = None

    def reconcile(self, book_every_fill: Callable[[], bool]) -> None:
        feed = self._book.feed
        if self._due and feed.time < self._due:
            return
        self._due = feed.time + self._interval
        doubted, self.doubted = self.doubted, None
        known = self._journal.transfers
        # Listed first, so that the balances hold every one of them.
        since = (known.checked if known else feed.time) - _LATE_TRANSFERS
        transfers = self._venue.transfers(feed.currencies, since)
        before = figures(feed, self._balances(feed))
        if before == booked(feed):
            self._report_transfers(feed, transfers, in_book=True)
            return
        if not book_every_fill():
            log.warning("no statement yet: the venue has not accounted for every order")
            return
        self._report_transfers(feed, transfers, in_book=before[0] == feed.cash)
        feed = self._book.catch_up()
        balances = self._balances(feed)
        after = figures(feed, balances)
        if after == booked(feed):
            return
        if before != after or (after != doubted and feed.statement_time is not None):
            self.doubted = after
            if doubted is None:
                self._due = feed.time + SECOND_LOOK
            return
        positions = {
            symbol: {"quantity": held.quantity, "price": held.price or ZERO}
            for symbol, held in balances.positions.items()
        }
        self._book.booked(self._account.report_statement(balances.cash, positions, time=feed.time))
        if feed.statement_time and after[1] != booked(feed)[1]:
            log.warning("the venue's positions differed from the book's: see `authority incidents`")
        log.info("statement: cash %s, positions %d", plain(balances.cash), len(positions))

    def _balances(self, feed: Feed) -> Balances:
        held = [instrument.symbol for instrument in feed.instruments if instrument.position]
        return self._venue.balances(feed.currencies, held)

    def _report_transfers(self, feed: Feed, transfers: list[Transfer], *, in_book: bool) -> None:
        """`in_book`: a statement has brought their cash already, which must not move again."""
        known, stated = self._journal.transfers, feed.statement_time
        seen = dict(known.seen) if known else {}
        for transfer in transfers:
            # What came before the executor's first run is part of the opening balance.
            if transfer.id not in seen and stated and (known or transfer.time > stated):
                # Brokers may give only the day, so the time says which side of the statement it is.
                time = stated - timedelta(microseconds=1) if in_book else max(transfer.time, stated)
                self._book.booked(
                    self._account.report_transfer(transfer.amount, id=transfer.id, time=time)
                )
                log.info("transfer: %s", plain(transfer.amount))
            seen.setdefault(transfer.id, feed.time)
        listed = {transfer.id for transfer in transfers}
        horizon = feed.time - 2 * _LATE_TRANSFERS
        kept = {name: time for name, time in seen.items() if name in listed or time > horizon}
        self._journal.save_transfers(Transfers(checked=feed.time, seen=kept))


def booked(feed: Feed) -> Figures:
    return feed.cash, {each.symbol: each.position for each in feed.instruments if each.position}


def figures(feed: Feed, balances: Balances) -> Figures:
    names = {alias: each.symbol for each in feed.instruments for alias in each.aliases}
    positions: dict[str, Decimal] = {}
    for symbol, held in balances.positions.items():
        name = names.get(symbol, symbol)
        positions[name] = positions.get(name, ZERO) + held.quantity
    return balances.cash, {name: units for name, units in positions.items() if units}
