"""Keeps the book's marks fresh with few and short entries: one for all instruments, and only news.

Of many instruments that nothing holds or orders, a price is logged only when an order wants it.
"""

from collections.abc import Callable
from datetime import datetime, timedelta
from decimal import Decimal

from authority.core.format.commands import Prices
from authority.core.reads.views import Feed, FeedInstrument
from authority.venues.protocol import FullVenue, Quote
from authority.venues.reporting import Follower, log
from authority.venues.statements import LONGEST_DOUBT, is_jump
from mandate.symbols import quote_currency

# Refusals ask for prices, so an agent in a loop could otherwise use up the broker's rate limit.
_SHORTEST_PAUSE = timedelta(seconds=1)
# So few add little to an entry, and their first order is spared a refusal.
_FEW_IDLE = 10
_INTEREST = timedelta(minutes=10)
# Prices that are this close in time are all logged as old as the oldest.
_TOGETHER = timedelta(seconds=2)


class Marks:
    def __init__(self, book: Follower, venue: FullVenue, interval: timedelta) -> None:
        self._book = book
        self._venue = venue
        self._interval = interval
        self._asked_at: datetime | None = None
        self._asked_for: set[tuple[str, datetime | None]] = set()
        self._unpriced: set[str] = set()
        self._listed: set[str] = set()
        self._used: dict[str, datetime] = {}
        # Prices that have jumped and wait for positions to be compared, and since when.
        self.withheld: dict[str, datetime] = {}
        # Those that the gate has not taken.
        self.unbooked: dict[str, Decimal] = {}
        # The venue's last price for each, or None if it had none, and the mark at that time.
        self._fetched: dict[str, tuple[Decimal | None, Decimal | None]] = {}
        self._is_hurried = False

    def price(self, symbol: str) -> Decimal | None:
        known = self._book.instruments.get(symbol)
        return self.unbooked.get(symbol) or (known.mark if known else None)

    def has_reached(self, symbol: str, level: Decimal, sign: int) -> bool:
        """Whether the price is at `level` or beyond, upward for a `sign` of 1.

        A mark can come of a fill or of a report by hand, so the venue's own price must agree.
        """
        price = self.price(symbol)
        if not price or sign * price < sign * level:
            return False
        fetched, beside = self._fetched.get(symbol, (None, None))
        if symbol in self._fetched and (fetched is None or sign * fetched >= sign * level):
            return True
        self._is_hurried |= beside != price
        return False

    def refresh(self, is_real: Callable[[set[str]], set[str]], *, at_once: bool = False) -> bool:
        """True if it has fetched. `is_real` gives those of the symbols that have jumped whose
        positions still agree.
        """
        feed, now = self._book.feed, self._book.now
        bound = None if feed.price_age_seconds is None else timedelta(0, feed.price_age_seconds)
        live = {each.symbol for each in feed.instruments if each.position}
        live |= {order.symbol for order in feed.orders}
        watched, lapsed = self._watched(feed, live)
        needed = {(instrument.symbol, instrument.wanted) for instrument in watched}
        pause = self._interval if bound is None else min(self._interval, bound / 3)
        if self.withheld or self._is_hurried or not needed <= self._asked_for:
            pause = _SHORTEST_PAUSE
        is_due = not self._asked_at or now - self._asked_at >= max(pause, _SHORTEST_PAUSE)
        if not (needed or lapsed) or not (is_due or at_once):
            return False
        self._asked_at, self._asked_for, self._is_hurried = now, needed, False
        quotes = self._fetch([instrument.symbol for instrument in watched])
        jumped = {
            s for s in live & quotes.keys() if (m := self.price(s)) and is_jump(m, quotes[s].price)
        }
        doubted = jumped - is_real(jumped) if jumped else jumped
        self.withheld = {symbol: self.withheld.get(symbol, now) for symbol in doubted}
        self.withheld = {s: at for s, at in self.withheld.items() if now - at < LONGEST_DOUBT}
        self._book.refresh()
        for symbol in live - self.withheld.keys():
            fetched = quotes[symbol].price if symbol in quotes else None
            self._fetched[symbol] = (fetched, self.price(symbol))
        trusted = {s: quote for s, quote in quotes.items() if s not in self.withheld}
        self._report(trusted, lapsed, bound)
        return True

    def report_listings(self) -> None:
        """Once for each instrument, and only where the gate would take it for something else."""
        feed = self._book.feed
        new = [each for each in feed.instruments if each.symbol not in self._listed]
        new = [each for each in new if each.symbol in self._used or each.mark]
        if not (new and self._book.is_full):
            return
        listed = self._venue.listings([each.symbol for each in new])
        news = {
            each.symbol: listed[each.symbol]
            for each in new
            if each.symbol in listed
            and listed[each.symbol]
            != (each.currency or quote_currency(each.symbol) or feed.currencies[0])
        }
        if news:
            self._book.report(lambda account: account.report_listing(news))
        self._listed.update(each.symbol for each in new)

    def _watched(self, feed: Feed, live: set[str]) -> tuple[list[FeedInstrument], list[str]]:
        """What needs a price, and the marks that must go as they will no longer be kept true."""
        now = self._book.now
        self._used = {s: at for s, at in self._used.items() if now - at < _INTEREST}
        self._used.update(dict.fromkeys(live, now))
        for each in feed.instruments:
            if each.wanted and abs(self._book.time - each.wanted) < _INTEREST:
                self._used.setdefault(each.symbol, now - abs(self._book.time - each.wanted))
        idle = [each for each in feed.instruments if each.symbol not in self._used]
        if len(idle) <= _FEW_IDLE:
            return list(feed.instruments), []
        marked = [each for each in idle if each.mark]
        watched = [each for each in feed.instruments if each.symbol in self._used]
        if self._book.is_full:
            return watched, [each.symbol for each in marked]
        # In edition 1 a mark stays for good, so it must be kept true.
        return [*watched, *marked], []

    def _fetch(self, symbols: list[str]) -> dict[str, Quote]:
        quotes = self._venue.prices(symbols) if symbols else {}
        unpriced = set(symbols) - quotes.keys()
        if new := sorted(unpriced - self._unpriced):
            log.warning("%s has no price for %s", self._venue.name, ", ".join(new[:20]))
        self._unpriced = unpriced
        feed = self._book.feed
        if feed.clock is None:
            return quotes
        # Edition 1 would keep a mark that is dated ahead of the clock over any newer one.
        return {
            symbol: Quote(
                quote.price, min(quote.time, feed.clock) if self._book.is_full else feed.time
            )
            for symbol, quote in quotes.items()
        }

    def _report(self, quotes: dict[str, Quote], lapsed: list[str], bound: timedelta | None) -> None:
        known, time = self._book.instruments, self._book.time
        quotes = {symbol: quote for symbol, quote in quotes.items() if symbol in known}
        news = {s: quote for s, quote in quotes.items() if _is_news(known[s], quote, time, bound)}
        self.unbooked = {symbol: quote.price for symbol, quote in news.items()}
        if not (news or lapsed):
            return
        if bound is not None:
            # Unchanged prices ride along if their age matters, so that they share one entry.
            news = quotes
        newest = max((quote.time for quote in news.values()), default=time)
        slack = _TOGETHER if bound is None else min(_TOGETHER, bound / 10)
        shared = min((q.time for q in news.values() if newest - q.time <= slack), default=newest)
        own = {
            symbol: quote.time
            for symbol, quote in news.items()
            if quote.time < shared or (known[symbol].mark_time or shared) > shared
        }
        prices = {symbol: quote.price for symbol, quote in news.items()}
        body = Prices(prices=prices, time=shared, times=own or None, lapsed=tuple(lapsed))
        self._book.report(lambda account: account.send(body))
        self.unbooked = {}
        self._book.refresh()


def _is_news(held: FeedInstrument, quote: Quote, now: datetime, bound: timedelta | None) -> bool:
    if held.mark_time is None or held.mark_time > max(now + _TOGETHER, quote.time):
        return True
    if quote.price != held.mark:
        return quote.time >= held.mark_time
    return bound is not None and quote.time > held.mark_time and now - held.mark_time >= bound / 2
