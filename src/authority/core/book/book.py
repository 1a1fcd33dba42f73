"""Positions, marks, cash and open orders, with the running totals that controls read.

Every change to a holding happens inside `Book.changing`, which keeps the totals exact and leaves
alone whatever a fork shares with the book that it came from.
"""

from dataclasses import dataclass, field
from datetime import datetime
from decimal import Decimal
from operator import attrgetter
from typing import Literal

from authority.core.book import instruments
from authority.core.book.groupings import EVERYTHING, Figure, Grouping, Total
from authority.core.book.holding import Holding
from authority.core.book.orders import ZERO, BookOrder, Shared
from authority.core.format.editions import PROTECTING_EXITS, TRUE_WORTH
from mandate.compiled import Mandate
from mandate.controls import Scope
from mandate.symbols import squashed

EXPOSURE: Figure = attrgetter("exposure")
_WORTH: Figure = attrgetter("worth")


@dataclass(slots=True)
class News:
    """What has happened since the watermarks last looked."""

    # The result that each changed holding had before.
    results: dict[str, Decimal] = field(default_factory=dict)
    outcomes: list[tuple[Literal["loss", "gain", "stop"], str]] = field(default_factory=list)
    # The time of each mark that moved far in one step.
    jumps: dict[str, datetime] = field(default_factory=dict)


class Book(Shared):
    def __init__(self, mandate: Mandate, edition: int) -> None:
        self.mandate = mandate
        self.edition = edition
        # Every instrument that has had a mark or an order, by the instrument's own name.
        self.holdings: dict[str, Holding] = {}
        self.orders: dict[str, BookOrder] = {}
        self.cash = ZERO
        self.statement_time: datetime | None = None
        # The time of the latest fill or transfer.
        self.moved_time: datetime | None = None
        # As taken after the last whole report. None until a statement has come.
        self.equity: Decimal | None = None
        self.live: dict[str, Holding] = {}
        # The live instruments by their spelling without separators.
        self.spellings: dict[str, frozenset[str]] = {}
        # The live instruments that count as nothing, as they are in another currency.
        self.foreign: set[str] = set()
        self.news = News()
        # The instruments that the present entry has changed.
        self.touched: set[str] = set()
        # Grows whenever a fact or a mark moves an instrument from one part to another.
        self.regroupings = 0
        self._groupings: dict[tuple[object, ...], Grouping] = {}
        self._dynamic: list[Grouping] = []
        self._totals: dict[tuple[Grouping, Figure], Total] = {}
        # In a fork: where it came from, and the holdings that it no longer shares.
        self._source: Book | None = None
        self._own: set[str] = set()

    @property
    def exposure(self) -> Decimal:
        return self.total(EVERYTHING, EXPOSURE).whole

    def fork(self) -> "Book":
        """A book that can be changed without changing this one, until this one changes."""
        return self.but(
            holdings=self.holdings.copy(),
            orders=self.orders.copy(),
            live=self.live.copy(),
            spellings=self.spellings.copy(),
            foreign=self.foreign.copy(),
            news=News(),
            touched=self.touched.copy(),
            _totals={},
            _source=self,
            _own=set(),
        )

    def blank(self, symbol: str) -> Holding:
        return self.described(Holding(symbol))

    def described(self, holding: Holding) -> Holding:
        """Give a holding what the mandate says about its instrument."""
        symbol, mandate = holding.symbol, self.mandate
        declared = mandate.instrument(symbol)
        foreign = instruments.foreign_currency(symbol, mandate, self.edition, holding.currency)
        holding.multiplier = ZERO if foreign else mandate.multiplier(symbol)
        holding.step = declared.step or ZERO if declared else ZERO
        holding.shares_units = self.edition >= PROTECTING_EXITS
        if self.edition >= TRUE_WORTH:
            holding.strike = instruments.strike_of(symbol)
            holding.coin = instruments.coin_of(symbol, mandate)
        return holding

    def grouping(
        self,
        mandate: Mandate,
        scope: Scope | None,
        each: str | None = None,
        *,
        exact: bool = False,
        doubt_covers: bool = True,
    ) -> Grouping:
        """Unless `exact`, a coin in a `for` list stands for all of its pairs."""
        if scope is None and each is None:
            return EVERYTHING
        key = (mandate.digest, scope, each, exact, doubt_covers)
        if key not in self._groupings:
            names, inside = (scope.names, scope.mode == "for") if scope else ((), False)
            members, coins = mandate.members(names), frozenset[str]()
            if inside and not exact and self.edition >= TRUE_WORTH:
                named = (instruments.coin_of(symbol, mandate) for symbol in members)
                coins = frozenset(coin.removesuffix("/") + "/" for coin in named)
            made = Grouping(members, inside, coins, mandate.tests(names), each, doubt_covers)
            self._groupings[key] = made
            if made.is_dynamic:
                self._dynamic.append(made)
        return self._groupings[key]

    def total(self, grouping: Grouping, figure: Figure) -> Total:
        """A total that stays up to date. Only the first call for it scans the book."""
        total = self._totals.get((grouping, figure))
        if total is not None:
            return total
        total = self._totals[grouping, figure] = Total(grouping, figure)
        if (source := self._source) is None:
            for holding in self.live.values():
                total.count(holding, True)
            return total
        total.parts.update(source.total(grouping, figure).parts)
        for symbol in self._own:
            for live, joins in ((source.live, False), (self.live, True)):
                if symbol in live:
                    total.count(live[symbol], joins)
        return total

    def changing(self, symbol: str) -> "_Change":
        """`with book.changing(symbol) as holding:` is the one way to change a holding."""
        holding = self.holdings.get(symbol)
        if holding is None:
            holding = self.holdings[symbol] = self.blank(symbol)
        elif self._source is not None and symbol not in self._own:
            holding = self.holdings[symbol] = holding.copy()
        if self._source is not None:
            self._own.add(symbol)
        return _Change(self, holding)

    def put(self, holding: Holding, order: BookOrder) -> None:
        """Inside `changing`: reserve an order in place of the one with its id."""
        if old := self.orders.get(order.id):
            holding.release(old)
        self.orders[order.id] = order
        holding.reserve(order)

    def drop(self, holding: Holding, order_id: str) -> None:
        if old := self.orders.pop(order_id, None):
            holding.release(old)

    def revise(self, order: BookOrder) -> None:
        with self.changing(order.symbol) as holding:
            self.put(holding, order)

    def positions(self) -> dict[str, Decimal]:
        return {name: held.position for name, held in sorted(self.live.items()) if held.position}

    def take_equity(self) -> None:
        if self.statement_time is not None:
            self.equity = self.cash + self.total(EVERYTHING, _WORTH).whole

    def restore(self, holdings: list[Holding], orders: list[BookOrder]) -> None:
        """Fill an empty book from what a snapshot keeps."""
        self.holdings.update((holding.symbol, self.described(holding)) for holding in holdings)
        for order in orders:
            if order.symbol not in self.holdings:
                self.holdings[order.symbol] = self.blank(order.symbol)
            self.put(self.holdings[order.symbol], order)
        for holding in self.holdings.values():
            self._join(holding)
        self.take_equity()

    def under(self, mandate: Mandate, edition: int) -> "Book":
        """This book under another mandate's aliases, multipliers and currencies."""
        book = Book(mandate, edition)
        book.cash, book.statement_time = self.cash, self.statement_time
        book.moved_time = self.moved_time
        merged: dict[str, Holding] = {}
        results: dict[str, Decimal] = {}
        # In the order of their names, so that a tie between merged marks always ends the same.
        for _, old in sorted(self.holdings.items()):
            new = old.but(symbol=mandate.resolve(old.symbol))
            new.__post_init__()
            merged[new.symbol] = _merged(merged[new.symbol], new) if new.symbol in merged else new
            results[new.symbol] = results.get(new.symbol, ZERO) + old.result
        orders = [order.but(symbol=mandate.resolve(order.symbol)) for order in self.orders.values()]
        book.restore(list(merged.values()), orders)
        for symbol, holding in merged.items():
            # A new multiplier is no profit.
            holding.flow = results[symbol] - holding.worth
        return book

    def _join(self, holding: Holding) -> None:
        symbol = holding.symbol
        if holding.live:
            holding.revalue()
            if symbol not in self.live:
                spelling = squashed(symbol)
                self.spellings[spelling] = self.spellings.get(spelling, frozenset()) | {symbol}
            self.live[symbol] = holding
            for total in self._totals.values():
                total.count(holding, True)
        elif symbol in self.live:
            holding.revalue()
            del self.live[symbol]
            self.spellings[squashed(symbol)] -= {symbol}
        if holding.entries and not (holding.run or holding.buys.orders or holding.sells.orders):
            holding.entries = 0
        if self.foreign or not holding.multiplier:
            is_foreign = holding.live and not holding.multiplier
            (self.foreign.add if is_foreign else self.foreign.discard)(symbol)


class _Change:
    __slots__ = ("book", "holding", "parts")

    def __init__(self, book: Book, holding: Holding) -> None:
        self.book = book
        self.holding = holding

    def __enter__(self) -> Holding:
        book, holding = self.book, self.holding
        symbol = holding.symbol
        book.touched.add(symbol)
        if symbol not in book.news.results:
            book.news.results[symbol] = holding.flow + holding.worth
        if symbol in book.live:
            for total in book._totals.values():
                total.count(holding, False)
        self.parts = self._parts() if book._dynamic else None
        return holding

    def __exit__(self, *_: object) -> None:
        self.book._join(self.holding)
        if self.parts is not None and self.parts != self._parts():
            self.book.regroupings += 1

    def _parts(self) -> list[tuple[bool | None, str]]:
        return [(each.lists(self.holding), each.label(self.holding)) for each in self.book._dynamic]


def _merged(first: Holding, second: Holding) -> Holding:
    """Two spellings have become one instrument."""
    times = first.mark_time, second.mark_time
    marked = second if times[1] and (times[0] is None or times[1] >= times[0]) else first
    larger = max(first, second, key=lambda holding: abs(holding.position))
    position = first.position + second.position
    return larger.but(
        position=position,
        cost=first.cost + second.cost if position else ZERO,
        run=larger.run if position else None,
        mark=marked.mark,
        mark_time=marked.mark_time,
        entries=first.entries + second.entries,
        facts=first.facts | second.facts,
        last=dict(sorted([*first.last.items(), *second.last.items()], key=lambda item: item[1])),
    )
