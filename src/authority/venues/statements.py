"""Compares the venue's cash and positions with the book, and reports where they differ.

A statement overrules the book and may raise an incident, so it must not catch a fill half booked.
It is made only if the venue shows the same figures before and after every order was brought up to
date, and again a moment later: a broker's positions and its orders do not move at one instant.
"""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import replace
from datetime import datetime, timedelta
from decimal import Decimal

from authority.core.reads.views import Feed
from authority.core.wording import some
from authority.venues.activities import Activities
from authority.venues.dispatch import Dispatch
from authority.venues.fills import Fills
from authority.venues.protocol import ZERO, Balances, Holding, Venue
from authority.venues.reporting import Follower, log
from mandate.numbers import plain

SECOND_LOOK = timedelta(seconds=2)
# How long a position that is in doubt keeps its stops and its price waiting.
LONGEST_DOUBT = timedelta(seconds=30)
# A step of the price that may be a corporate action.
JUMP = Decimal("0.15")
# Fees that are taken in kind.
_CRUMBS = Decimal("0.01")
# Cash that differs by less comes of the venue's rounding.
_DUST = Decimal("0.0001")

Figures = tuple[Decimal | None, dict[str, Decimal]]


class Statements:
    def __init__(
        self,
        book: Follower,
        venue: Venue,
        activities: Activities,
        fills: Fills,
        dispatch: Dispatch,
        interval: timedelta,
    ) -> None:
        self._book = book
        self._venue = venue
        self._activities = activities
        self._fills = fills
        self._dispatch = dispatch
        self._interval = interval
        self._began = self._due = book.now
        # What the venue showed at a first look, where that was not what the book had.
        self.doubted: Figures | None = None
        # Whether the book has been seen to be the venue's since the executor started.
        self.is_reconciled = False
        self._has_looked = False
        # For each position in doubt: since when, and how many of the book's units the venue lacks.
        self._doubts: dict[str, tuple[datetime, Decimal]] = {}

    def is_sure_of(self, symbol: str) -> bool:
        """Whether orders that reduce the position may go out. No doubt disables a stop for long."""
        since, _ = self._doubts.get(symbol, (None if self._has_looked else self._began, ZERO))
        return since is None or self._book.now - since >= LONGEST_DOUBT

    def doubts(self, symbol: str) -> bool:
        return symbol in self._doubts

    def missing(self, symbol: str) -> Decimal:
        return (
            self._doubts[symbol][1] if symbol in self._doubts and self.is_sure_of(symbol) else ZERO
        )

    def suspect(self, symbol: str) -> None:
        self._doubts.setdefault(symbol, (self._book.now, ZERO))
        self.hurry()

    def hurry(self) -> None:
        """Compare at once, unless a second look is already waiting for its moment."""
        if self.doubted is None:
            self._due = self._book.now

    def reconcile(self, book_every_fill: Callable[[], bool]) -> bool:
        """True if it has just seen the book to be the venue's, or made it so."""
        now = self._book.now
        if now < self._due:
            return False
        doubted, self.doubted, agrees = self.doubted, None, False
        try:
            agrees = self._compare(book_every_fill, doubted)
        finally:
            is_first_doubt = self.doubted is not None and doubted is None
            is_awaited = not self.is_reconciled or not all(map(self.is_sure_of, self._doubts))
            soon = is_first_doubt or (is_awaited and not agrees)
            self._due = now + (min(SECOND_LOOK, self._interval) if soon else self._interval)
        if agrees:
            self._doubts.clear()
        # Cash that never stands still must not keep every order back.
        self.is_reconciled |= agrees or (doubted is not None and not self._doubts)
        return agrees

    def _compare(self, book_every_fill: Callable[[], bool], doubted: Figures | None) -> bool:
        self._book.refresh()
        # Listed first, so that the balances hold every one of them.
        items, feed = self._activities.fetch(), self._book.feed
        before = figures(feed, self._balances(feed))
        if before == booked(feed):
            self._activities.report(items, cash_agrees=True, all_agrees=True)
            self._has_looked = True
            return True
        cash_agrees = before[0] == feed.cash
        if not book_every_fill():
            self._doubt(before)
            log.warning("no statement yet: the venue has not accounted for every order")
            return False
        self._activities.report(items, cash_agrees=cash_agrees)
        self._book.catch_up()
        feed = self._book.feed
        balances = self._balances(feed)
        if before == figures(feed, balances) and self._book_unlisted_fees(feed, balances):
            self._book.catch_up()
            feed = self._book.feed
        after = figures(feed, balances)
        self._doubt(after)
        if after == booked(feed):
            return True
        if before != after or (after != doubted and feed.statement_time is not None):
            self.doubted = after
            return False
        self._state(feed, balances, after[1])
        return True

    def _book_unlisted_fees(self, feed: Feed, balances: Balances) -> bool:
        """A coin that falls short by no more than the venue's fee has paid that fee."""
        _, ours = booked(feed)
        fees = {
            symbol: lacking
            for symbol, held in holdings(feed, balances).items()
            if ZERO < (lacking := ours.get(symbol, ZERO) - held.quantity) <= held.unlisted_fees
        }
        for symbol, units in fees.items():
            self._fills.report_coin_fee(symbol, units)
        return bool(fees)

    def _doubt(self, shown: Figures) -> None:
        (moved, _), (_, held), now = (
            self._fills.ahead_of_the_feed(),
            booked(self._book.feed),
            self._book.now,
        )
        doubts = {}
        for symbol in held.keys() | shown[1]:
            units = held.get(symbol, ZERO) + moved.get(symbol, ZERO)
            if lacking := units - shown[1].get(symbol, ZERO):
                since, _ = self._doubts.get(symbol, (now, ZERO))
                doubts[symbol] = (since, lacking if lacking * units > 0 else ZERO)
        self._doubts, self._has_looked = doubts, True

    def _state(self, feed: Feed, balances: Balances, held: dict[str, Decimal]) -> None:
        positions, (_, old), gone = holdings(feed, balances), booked(feed), []
        for symbol, units in old.items():
            ratio, mark = held.get(symbol, ZERO) / units, self._book.instruments[symbol].mark
            price = positions[symbol].price if symbol in positions else None
            if (
                ratio > 0
                and price
                and mark
                and is_jump(mark, price)
                and not is_jump(mark, price * ratio)
            ):
                self._activities.presume_split(symbol, round(ratio, 6))
            elif ratio < 1 - _CRUMBS:
                gone.append(symbol)
        if gone and feed.statement_time:
            message = (
                f"The venue holds less {some(gone, 5)} than the book, and nothing explains it."
            )
            self._book.alarm(message, halt=True)
            if not self._book.is_full:
                self._dispatch.barred = f"{message} Check the broker, then restart the executor"
        stated = {
            symbol: {"quantity": each.quantity, "price": self._price(symbol, each)}
            for symbol, each in positions.items()
        }
        decision = self._book.report(
            lambda a: a.report_statement(balances.cash, stated, time=feed.time)
        )
        if held != old:
            self._dispatch.restated = decision.entry or 0
            if feed.statement_time:
                log.warning(
                    "the venue's positions differed from the book's: see `authority incidents`"
                )
        log.info("statement: cash %s, positions %d", plain(balances.cash), len(stated))
        self._book.refresh()

    def _price(self, symbol: str, holding: Holding) -> Decimal:
        known = self._book.instruments.get(symbol)
        price = holding.price if holding.price is not None else known and known.mark
        # Edition 1 has no price of 0.
        return price or (ZERO if self._book.is_full else Decimal("1e-9"))

    def _balances(self, feed: Feed) -> Balances:
        held = [instrument.symbol for instrument in feed.instruments if instrument.position]
        return self._venue.balances(feed.currencies, held)


def is_jump(mark: Decimal, price: Decimal) -> bool:
    return abs(price - mark) >= mark * JUMP


def booked(feed: Feed) -> Figures:
    return feed.cash, {each.symbol: each.position for each in feed.instruments if each.position}


def figures(feed: Feed, balances: Balances) -> Figures:
    is_same = feed.cash is not None and abs(balances.cash - feed.cash) < _DUST
    return feed.cash if is_same else balances.cash, {
        s: each.quantity for s, each in holdings(feed, balances).items()
    }


def holdings(feed: Feed, balances: Balances) -> dict[str, Holding]:
    """The venue's holdings under the book's names.

    An exchange has one balance for a coin, whichever pairs bought it. Each of the book's other
    pairs keeps its units for as long as that balance covers them.
    """
    names = {alias: each.symbol for each in feed.instruments for alias in each.aliases}
    found: dict[str, Holding] = {}
    for spelled, held in balances.positions.items():
        name = names.get(spelled, spelled)
        more = found[name].quantity if name in found else ZERO
        found[name] = replace(held, quantity=held.quantity + more)
    pairs = defaultdict(list)
    for each in feed.instruments:
        if each.position and (coin := _coin(each.symbol)) and each.symbol not in found:
            pairs[coin].append(each)
    for name, held in list(found.items()):
        others = pairs.pop(_coin(name) or "", [])
        left = held.quantity
        for other in others:
            units = min(other.position, max(left, ZERO))
            found[other.symbol], left = Holding(units, held.price), left - units
        found[name] = replace(held, quantity=left)
    return {name: held for name, held in found.items() if held.quantity}


def _coin(symbol: str) -> str | None:
    """Of a spot pair. A contract on the same coin is a position of its own."""
    return symbol.partition("/")[0] if "/" in symbol and ":" not in symbol else None
