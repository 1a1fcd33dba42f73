"""Keeps the book's marks fresh with few entries: one for all instruments, and only for news."""

from datetime import datetime, timedelta

from authority.core.reads.views import FeedInstrument
from authority.venues.protocol import Quote, Venue
from authority.venues.reporting import Follower, log

# Refusals ask for prices, so an agent in a loop could otherwise use up the broker's rate limit.
_SHORTEST_PAUSE = timedelta(seconds=1)


class Marks:
    def __init__(self, book: Follower, venue: Venue, interval: timedelta) -> None:
        self._book = book
        self._account = book.account
        self._venue = venue
        self._interval = interval
        self._asked_at: datetime | None = None
        self._asked_for: set[tuple[str, datetime | None]] = set()
        self._unpriced: set[str] = set()

    def refresh(self) -> None:
        feed = self._book.feed
        needed = {(instrument.symbol, instrument.wanted) for instrument in feed.instruments}
        bound = None if feed.price_age_seconds is None else timedelta(0, feed.price_age_seconds)
        pause = self._interval if bound is None else min(self._interval, bound / 3)
        if not needed <= self._asked_for:
            pause = _SHORTEST_PAUSE
        if not needed or (
            self._asked_at and feed.time - self._asked_at < max(pause, _SHORTEST_PAUSE)
        ):
            return
        self._asked_at, self._asked_for = feed.time, needed
        symbols = [instrument.symbol for instrument in feed.instruments]
        quotes = self._venue.prices(symbols)
        unpriced = set(symbols) - quotes.keys()
        if new := sorted(unpriced - self._unpriced):
            log.warning("%s has no price for %s", self._venue.name, ", ".join(new[:20]))
        self._unpriced = unpriced
        priced = [(each, quotes[each.symbol]) for each in feed.instruments if each.symbol in quotes]
        if any(_is_news(each, quote, feed.time, bound) for each, quote in priced):
            # Unchanged prices ride along if their age matters, so that they share one entry.
            news = {
                each.symbol: quote
                for each, quote in priced
                if bound is not None or _is_news(each, quote, feed.time, None)
            }
            self._book.booked(
                self._account.report_prices(
                    {symbol: quote.price for symbol, quote in news.items()},
                    times={symbol: quote.time for symbol, quote in news.items()},
                )
            )


def _is_news(held: FeedInstrument, quote: Quote, now: datetime, bound: timedelta | None) -> bool:
    if held.mark_time is None:
        return True
    if quote.price != held.mark:
        return quote.time >= held.mark_time
    return bound is not None and quote.time > held.mark_time and now - held.mark_time >= bound / 2
