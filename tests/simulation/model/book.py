"""The book as plain lists of what was reported. Every figure is a rescan of them."""

import re
from dataclasses import dataclass, field
from datetime import datetime
from decimal import Decimal
from operator import itemgetter

ZERO = Decimal(0)


def spelled(symbol):
    first, *rest = re.split(r"[/\-._ ]+", symbol.strip().upper())
    return first + "".join(("/" if len(part) >= 3 else ".") + part for part in rest)


def bare(symbol):
    return symbol.replace("/", "").replace(".", "")


def has_exits(request):
    return "stop_loss" in request or "take_profit" in request


def is_option(symbol):
    return re.fullmatch(r"[A-Z]+\d{6}[CP]\d{8}", symbol) is not None


@dataclass
class Terms:
    total: Decimal
    limit: Decimal | None
    price: Decimal
    reducing: bool


@dataclass
class Order:
    id: str
    sender: str
    symbol: str
    side: str
    terms: Terms
    request: dict = field(default_factory=dict)
    pending: Terms | None = None
    closed: bool = False
    stated: Decimal = ZERO
    is_exit: bool = False
    admitted: datetime | None = None


@dataclass
class Open:
    """What of an order counts."""

    id: str
    symbol: str
    side: str
    quantity: Decimal
    price: Decimal
    reducing: bool
    is_exit: bool = False


@dataclass
class Move:
    """A fill, or with no symbol a transfer. `when` is its time, then its place in arrival."""

    when: tuple[datetime, int]
    cash: Decimal
    symbol: str | None = None
    units: Decimal = ZERO
    price: Decimal = ZERO
    value: Decimal = ZERO
    order: str | None = None
    # The instrument's name when it was traded, which later aliases leave alone.
    traded: str | None = None


@dataclass
class Statement:
    when: tuple[datetime, int]
    cash: Decimal
    positions: list


class Book:
    def __init__(self):
        self.prices = []
        self.moves = []
        self.statements = []
        self.orders = {}
        self.admissions = []

    def rename(self, resolve):
        """Follow new aliases. Of two marks of the same time, the later name's wins."""
        self.prices = [(resolve(s), *rest) for s, *rest in sorted(self.prices, key=itemgetter(0))]
        for statement in self.statements:
            statement.positions = [(resolve(s), units) for s, units in statement.positions]
        for each in (*self.moves, *(self.orders[each.id] for each in self.open_orders())):
            each.symbol = each.symbol and resolve(each.symbol)

    def mark(self, symbol):
        """The latest price and its time."""
        seen = [(price, time) for name, time, price in self.prices if name == symbol]
        return max(reversed(seen), key=itemgetter(1), default=(None, None))

    def _since_statement(self):
        latest = max(self.statements, key=lambda each: each.when, default=None)
        return latest, [move for move in self.moves if not latest or move.when > latest.when]

    def positions(self):
        statement, moves = self._since_statement()
        rows = [(move.symbol, move.units) for move in moves if move.symbol]
        totals = {}
        for symbol, units in rows + (statement.positions if statement else []):
            totals[symbol] = totals.get(symbol, ZERO) + units
        return {symbol: units for symbol, units in totals.items() if units}

    def cash(self):
        statement, moves = self._since_statement()
        return statement and statement.cash + sum(move.cash for move in moves)

    def equity(self, mandate):
        if not self.statements:
            return None
        return self.cash() + sum(
            units * self.mark(symbol)[0] * weight(mandate, symbol)
            for symbol, units in self.positions().items()
        )

    def filled(self, order_id):
        return sum((abs(move.units) for move in self.moves if move.order == order_id), ZERO)

    def counted(self, order):
        both = [order.terms, order.pending or order.terms]
        total = order.stated if order.closed else max(terms.total for terms in both)
        return Open(
            order.id,
            order.symbol,
            order.side,
            max(total - self.filled(order.id), ZERO),
            max(terms.price for terms in both),
            all(terms.reducing for terms in both),
            order.is_exit,
        )

    def open_orders(self):
        return [each for each in map(self.counted, self.orders.values()) if each.quantity]

    def live(self):
        return set(self.positions()) | {each.symbol for each in self.open_orders()}

    def exposures(self, mandate, orders):
        positions = self.positions()
        return {
            symbol: self.exposure(mandate, symbol, positions.get(symbol, ZERO), orders)
            for symbol in set(positions) | {each.symbol for each in orders}
        }

    def exposure(self, mandate, symbol, position, orders):
        sides = []
        for side, held in (("buy", position), ("sell", -position)):
            value = held * self.mark(symbol)[0] if held > 0 else ZERO
            closing = max(-held, ZERO)
            mine = [each for each in orders if (each.symbol, each.side) == (symbol, side)]
            for each in sorted(mine, key=lambda each: (not each.is_exit, each.price)):
                closes = min(closing, each.quantity)
                closing -= closes
                value += (each.quantity - closes) * each.price
            sides.append(value)
        return max(sides) * weight(mandate, symbol)


def weight(mandate, symbol):
    """What a unit of price is worth: nothing in another currency."""
    return ZERO if mandate.is_foreign(symbol) else mandate.multiplier(symbol)
