"""Positions, marks, cash and open orders, with the running totals that controls read.

Every change to a holding happens inside `Book.changing`, which keeps the totals exact.
"""

from datetime import datetime
from decimal import Decimal

from authority.core.book.holding import ZERO, BookOrder, Holding
from mandate.compiled import Mandate
from mandate.symbols import squashed


class Total:
    """Sums over a set of instruments, or over all but those."""

    __slots__ = ("buying", "exposure", "inside", "members", "unfilled", "worth")

    def __init__(self, members: frozenset[str] = frozenset(), inside: bool = False) -> None:
        self.members = members
        self.inside = inside
        self.exposure = self.unfilled = self.buying = self.worth = ZERO

    def covers(self, symbol: str) -> bool:
        return (symbol in self.members) is self.inside

    def add(self, holding: Holding) -> None:
        self.exposure += holding.exposure
        self.unfilled += holding.unfilled
        self.buying += holding.buys.amount * holding.multiplier
        self.worth += holding.worth

    def remove(self, holding: Holding) -> None:
        self.exposure -= holding.exposure
        self.unfilled -= holding.unfilled
        self.buying -= holding.buys.amount * holding.multiplier
        self.worth -= holding.worth


class Book:
    def __init__(self, mandate: Mandate) -> None:
        self.mandate = mandate
        # Every instrument that has had a mark or an order, by the instrument's own name.
        self.holdings: dict[str, Holding] = {}
        self.orders: dict[str, BookOrder] = {}
        self.cash = ZERO
        self.statement_time: datetime | None = None
        # The time of the latest fill or transfer.
        self.moved_time: datetime | None = None
        # As taken after the last whole report. None until a statement has come.
        self.equity: Decimal | None = None
        self.total = Total()
        self.live: dict[str, Holding] = {}
        # The live instruments by their spelling without separators.
        self.spellings: dict[str, set[str]] = {}
        # The live instruments that count as nothing, as they are in another currency.
        self.foreign: set[str] = set()
        self._totals = {(self.total.members, self.total.inside): self.total}

    def blank(self, symbol: str) -> Holding:
        foreign = self.mandate.is_foreign(symbol)
        return Holding(symbol, ZERO if foreign else self.mandate.multiplier(symbol))

    def total_over(self, members: frozenset[str], inside: bool) -> Total:
        """A total that stays up to date. Only the first call for a scope scans the book."""
        total = self._totals.get((members, inside))
        if total is None:
            total = self._totals[members, inside] = Total(members, inside)
            for holding in self.live.values():
                if total.covers(holding.symbol):
                    total.add(holding)
        return total

    def changing(self, symbol: str) -> "_Change":
        """`with book.changing(symbol) as holding:` is the one way to change a holding."""
        holding = self.holdings.get(symbol)
        if holding is None:
            holding = self.holdings[symbol] = self.blank(symbol)
        return _Change(self, holding)

    def positions(self) -> dict[str, Decimal]:
        return {name: held.position for name, held in sorted(self.live.items()) if held.position}

    def take_equity(self) -> None:
        if self.statement_time is not None:
            self.equity = self.cash + self.total.worth

    def under(self, mandate: Mandate) -> "Book":
        """This book under another mandate's aliases, multipliers and currencies."""
        book = Book(mandate)
        book.cash, book.statement_time = self.cash, self.statement_time
        book.moved_time = self.moved_time
        # In the order of their names, so that a tie between merged marks always ends the same.
        for _, old in sorted(self.holdings.items()):
            book.restore(old.symbol, old.position, old.mark, old.mark_time)
        for order in self.orders.values():
            book.restore_order(order)
        book.take_equity()
        return book

    def restore(
        self, symbol: str, position: Decimal, mark: Decimal | None, mark_time: datetime | None
    ) -> None:
        with self.changing(self.mandate.resolve(symbol)) as holding:
            holding.position += position
            if mark is not None and mark_time is not None:
                set_mark(holding, mark, mark_time)

    def restore_order(self, order: BookOrder) -> None:
        order.symbol = self.mandate.resolve(order.symbol)
        self.orders[order.id] = order
        with self.changing(order.symbol) as holding:
            holding.reserve(order)

    def _leave_totals(self, holding: Holding) -> None:
        if holding.symbol in self.live:
            for total in self._totals.values():
                if total.covers(holding.symbol):
                    total.remove(holding)

    def _join_totals(self, holding: Holding) -> None:
        symbol = holding.symbol
        if holding.live:
            holding.revalue()
            if symbol not in self.live:
                self.live[symbol] = holding
                self.spellings.setdefault(squashed(symbol), set()).add(symbol)
            for total in self._totals.values():
                if total.covers(symbol):
                    total.add(holding)
        elif symbol in self.live:
            holding.revalue()
            del self.live[symbol]
            self.spellings[squashed(symbol)].remove(symbol)
        if not holding.multiplier:
            (self.foreign.add if holding.live else self.foreign.discard)(symbol)


class _Change:
    __slots__ = ("book", "holding")

    def __init__(self, book: Book, holding: Holding) -> None:
        self.book = book
        self.holding = holding

    def __enter__(self) -> Holding:
        self.book._leave_totals(self.holding)
        return self.holding

    def __exit__(self, *_: object) -> None:
        self.book._join_totals(self.holding)


def set_mark(holding: Holding, price: Decimal, time: datetime) -> None:
    if holding.mark_time is None or time >= holding.mark_time:
        holding.mark, holding.mark_time = price, time
