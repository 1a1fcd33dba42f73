"""Reports what moves cash or units without an order: transfers, income, splits and corrections."""

from collections.abc import Sequence
from datetime import datetime, timedelta
from decimal import Decimal

from authority.venues.fills import Fills
from authority.venues.journal import LATE, Journal, ListKind
from authority.venues.protocol import (
    Activity,
    Correction,
    Forced,
    FullVenue,
    Income,
    Split,
    Transfer,
)
from authority.venues.reporting import Follower, log
from mandate.numbers import plain

_INSTANT = timedelta(microseconds=1)
# No fill has a price of 0, though an option can expire at one.
_NEXT_TO_NOTHING = Decimal("1e-9")


class Activities:
    def __init__(self, book: Follower, venue: FullVenue, journal: Journal, fills: Fills) -> None:
        self._book = book
        self._venue = venue
        self._journal = journal
        self._fills = fills

    def fetch(self, *, with_transfers: bool = True) -> list[Transfer | Activity]:
        """Those that have not been dealt with, oldest first."""
        feed = self._book.feed
        held = {each.symbol for each in feed.instruments if each.position}
        symbols = sorted(held | {order.symbol for order in feed.orders})
        activities = self._venue.activities(feed.currencies, symbols, self._since("activities"))
        new = self._new("activities", activities)
        if with_transfers:
            new += self._new(
                "transfers", self._venue.transfers(feed.currencies, self._since("transfers"))
            )
        return sorted(new, key=lambda each: each.time)

    def report_splits(self) -> None:
        """Before a fill or an order's terms are taken for what they may not be."""
        for activity in self.fetch(with_transfers=False):
            if isinstance(activity, Split):
                self.report([activity])

    def report(
        self,
        items: Sequence[Transfer | Activity],
        *,
        cash_agrees: bool = False,
        all_agrees: bool = False,
    ) -> None:
        """Where the book agrees with the venue, a statement has brought them already."""
        for item in items:
            kind: ListKind = "transfers" if isinstance(item, Transfer) else "activities"
            listed = self._journal.lists[kind]
            if listed and item.id in listed.seen:
                continue
            match item:
                case Transfer():
                    self._transfer(item, cash_agrees)
                case Forced():
                    self._forced(item, all_agrees)
                case Income() if self._book.is_full:
                    self._income(item, cash_agrees)
                case Split() if self._book.is_full:
                    self._split(item)
                case Correction() if self._book.is_full and not all_agrees:
                    self._correction(item)
            self._journal.note(kind, [item.id], self._book.time)

    def presume_split(self, symbol: str, ratio: Decimal) -> None:
        """A statement shows a split that the venue has not reported. Old stops must not sell."""
        for order in self._book.feed.orders:
            if order.symbol == symbol and order.is_exit:
                self._journal.carry(order.id, ratio=self._journal.carry(order.id).ratio * ratio)
        self._outdate(symbol, self._book.time)
        log.warning(
            "%s seems to have split %s for 1: its stops are kept to scale", symbol, plain(ratio)
        )

    def _since(self, kind: ListKind) -> datetime:
        listed = self._journal.lists[kind]
        return min(listed.checked if listed else self._book.time, self._book.time) - LATE

    def _new(
        self, kind: ListKind, items: Sequence[Transfer | Activity]
    ) -> list[Transfer | Activity]:
        listed, stated = self._journal.lists[kind], self._book.feed.statement_time

        def is_old(item: Transfer | Activity) -> bool:
            # What came before the executor's first run is part of the opening balance.
            return stated is None or (item.id in listed.seen if listed else item.time <= stated)

        self._journal.note(kind, [item.id for item in items if is_old(item)], self._book.time)
        return [item for item in items if not is_old(item)]

    def _dated(self, time: datetime, in_book: bool) -> datetime:
        """Brokers may give only the day, so the time says which side of the statement it is."""
        stated = self._book.feed.statement_time or time
        return stated - _INSTANT if in_book else max(time, stated)

    def _transfer(self, transfer: Transfer, in_book: bool) -> None:
        time = self._dated(transfer.time, in_book)
        self._book.report(lambda a: a.report_transfer(transfer.amount, id=transfer.id, time=time))
        log.info("transfer: %s", plain(transfer.amount))

    def _income(self, income: Income, in_book: bool) -> None:
        time = self._dated(income.time, in_book)
        self._book.report(
            lambda account: account.report_income(
                income.amount, kind=income.kind, symbol=income.symbol, time=time, id=income.id
            )
        )
        log.info(
            "%s: %s", " ".join(filter(None, (income.symbol, income.kind))), plain(income.amount)
        )

    def _forced(self, trade: Forced, in_book: bool) -> None:
        self._book.report(
            lambda account: account.report_fill(
                trade.id,
                symbol=trade.symbol,
                side=trade.side,
                quantity=trade.quantity,
                price=trade.price or _NEXT_TO_NOTHING,
                fee=trade.fee,
                time=self._dated(trade.time, in_book),
            )
        )
        what = f"{trade.side} {plain(trade.quantity)} {trade.symbol} at {plain(trade.price)}"
        log.warning("the venue traded with no order: %s", what)

    def _split(self, split: Split) -> None:
        time = self._time_of(split)
        self._fills.report(before=time)
        # First, so that a crash in between cannot leave orders at work in the old units.
        self._outdate(split.symbol, time)
        self._book.report(
            lambda a: a.report_split(split.symbol, split.ratio, time=time, id=split.id)
        )
        for order in self._book.feed.orders:
            if order.symbol == split.symbol and order.id in self._journal.carried:
                self._journal.carry(order.id, ratio=Decimal(1))
        log.info("%s split: %s for 1", split.symbol, plain(split.ratio))

    def _time_of(self, split: Split) -> datetime:
        """A venue that gives only the day can date it before a mark that is of the old units."""
        known = self._book.instruments.get(split.symbol)
        if not (known and known.mark and known.mark_time and known.mark_time >= split.time):
            return split.time
        quote = self._venue.prices([split.symbol]).get(split.symbol)
        is_old = quote and abs(known.mark / split.ratio - quote.price) < abs(
            known.mark - quote.price
        )
        return known.mark_time + _INSTANT if is_old else split.time

    def _outdate(self, symbol: str, time: datetime) -> None:
        for tracked in list(self._journal.orders.values()):
            if tracked.ticket.symbol == symbol and (tracked.turn or tracked.admitted < time):
                tracked.split, tracked.rescaled, tracked.looked = True, False, None
                self._journal.save(tracked)

    def _correction(self, correction: Correction) -> None:
        name = self._journal.fill_name(correction.fill)
        if name is None:
            log.warning("the venue has corrected a fill that this executor did not book")
            return
        decision = self._book.send(
            lambda account: account.report_correction(
                name, quantity=correction.quantity, price=correction.price, fee=correction.fee
            )
        )
        # One that the gate cannot take is left to the statement.
        say = log.info if decision else log.warning
        say("a fill was corrected to %s: %s", plain(correction.quantity), decision)
