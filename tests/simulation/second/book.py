"""The book as two plain lists: what the venue reported, and the orders. Each figure is a rescan."""

from dataclasses import dataclass, field
from datetime import datetime
from decimal import Decimal

from tests.simulation.model.book import ZERO, is_option

SIGN = {"buy": 1, "sell": -1}


@dataclass
class Row:
    """A `price`, `fill`, `income` or `transfer`, or what was `stated` and nothing else explains."""

    kind: str
    time: datetime
    symbol: str | None = None
    price: Decimal | None = None
    units: Decimal = ZERO
    cash: Decimal = ZERO
    id: str | None = None
    order: "Order | None" = None
    stopped: bool = False
    # The units of today for one unit as it was reported.
    ratio: Decimal = Decimal(1)


@dataclass(eq=False)
class Order:
    """`left` counts until the venue ends it. Of an exit, only `armed` of that protects.

    `pending` is the order as a replacement would have it. `worst` is the worst price at which it
    can enter, and `best` the mark that its trail follows.
    """

    id: str
    sender: str
    symbol: str
    side: str
    left: Decimal
    price: Decimal
    time: datetime
    limit: Decimal | None = None
    trigger: Decimal | None = None
    stop_loss: Decimal | None = None
    take_profit: Decimal | None = None
    trail: Decimal | None = None
    time_in_force: str = "gtc"
    reduce_only: bool = False
    reducing: bool = False
    is_exit: bool = False
    armed: Decimal = ZERO
    best: Decimal | None = None
    worst: Decimal | None = None
    cancelling: bool = False
    parked: bool = False
    pending: "Order | None" = None

    def cancel(self):
        """An exit that the executor holds for a close is not at the venue, so it ends at once."""
        if self.parked and not self.cancelling:
            self.left = ZERO
        self.cancelling, self.armed, self.parked = bool(self.most), ZERO, False

    @property
    def sign(self):
        return SIGN[self.side]

    @property
    def closes(self):
        return self.id.startswith("close:")

    @property
    def has_exits(self):
        return bool(self.stop_loss or self.take_profit or self.trail)

    @property
    def most(self):
        return max(self.left, (self.pending or self).left)

    @property
    def dearest(self):
        return max(self.price, (self.pending or self).price)

    @property
    def is_entry(self):
        return not (self.reducing and (self.pending or self).reducing)


@dataclass
class Run:
    """A position from flat to flat. `cash` is what its trades and income brought in.

    For each row of its life it has the row's place, the mark and the result.
    """

    start: datetime
    sign: int
    units: Decimal = ZERO
    cash: Decimal = ZERO
    cost: Decimal = ZERO
    most_cost: Decimal = ZERO
    most_units: Decimal = ZERO
    places: list = field(default_factory=list)
    marks: list = field(default_factory=list)
    results: list = field(default_factory=list)
    end: datetime | None = None


def coin(symbol):
    return symbol.partition("/")[0]


class Book:
    def __init__(self, mandate):
        """No amendment here changes an `instrument` line, so the first mandate's serve."""
        self.multiplier, self.instrument = mandate.multiplier, mandate.instrument
        self.rows, self.orders = [], []

    def step(self, symbol):
        return self.instrument(symbol) and self.instrument(symbol).step

    def grain(self, symbol):
        return self.step(symbol) or Decimal("1e-8" if "/" in symbol else 1)

    def about(self, symbol):
        return [row for row in self.rows if row.symbol == symbol]

    def quote(self, symbol):
        priced = (row for row in reversed(self.rows) if row.symbol == symbol and row.price)
        return next(priced, None)

    def mark(self, symbol):
        return (quote := self.quote(symbol)) and quote.price

    def position(self, symbol):
        return sum((row.units for row in self.rows if row.symbol == symbol), ZERO)

    def traded(self):
        return sorted({row.symbol for row in self.rows if row.symbol and row.kind != "price"})

    def positions(self):
        return {symbol: units for symbol in self.traded() if (units := self.position(symbol))}

    def holding(self, symbol):
        return self.position(symbol) * (self.mark(symbol) or 0) * self.multiplier(symbol)

    def result(self, symbol):
        return sum(row.cash for row in self.about(symbol)) + self.holding(symbol)

    def cash(self):
        stated = any(row.kind == "stated" for row in self.rows)
        return sum(row.cash for row in self.rows) if stated else None

    def equity(self):
        cash = self.cash()
        return None if cash is None else cash + sum(map(self.holding, self.traded()))

    def open(self, symbol=None):
        return [each for each in self.orders if each.most and symbol in (None, each.symbol)]

    def find(self, order_id):
        return next((each for each in self.orders if each.id == order_id), None)

    def live(self):
        return sorted({*self.positions(), *(each.symbol for each in self.open())})

    def worth(self, symbol, sign, price):
        """What one unit on that side counts for. A sold option counts at its strike."""
        strike = Decimal(symbol[-8:]) / 1000 if sign < 0 and is_option(symbol) else 0
        return max(price, strike) * self.multiplier(symbol)

    def opening(self, symbol, sign, orders):
        """Each order on one side, with its units that would do more than close the position.

        Exits and reducing orders that cover the position share its units, and open nothing.
        """
        closable = max(-sign * self.position(symbol), ZERO)
        mine = [each for each in orders if (each.symbol, each.sign) == (symbol, sign)]
        if 0 < closable <= sum(each.most for each in mine if not each.is_entry):
            closable, mine = ZERO, [each for each in mine if each.is_entry]
        for each in sorted(mine, key=lambda each: (not each.is_exit, each.dearest)):
            closes = min(closable, each.most)
            closable -= closes
            yield each, each.most - closes

    def side(self, symbol, sign, orders, in_units=False):
        held = max(sign * self.position(symbol), ZERO)
        lots = [(units, each.dearest) for each, units in self.opening(symbol, sign, orders)]
        lots += [(held, self.mark(symbol))] if held else []
        return sum(n * (1 if in_units else self.worth(symbol, sign, price)) for n, price in lots)

    def exposure(self, symbol, orders, in_units=False):
        return max(self.side(symbol, sign, orders, in_units) for sign in (1, -1))

    def runs(self, symbol):
        """Every position that there has been. It is flat below one step or 1% of its greatest."""
        runs, run, held, mark = [], None, ZERO, None
        size, step = self.multiplier(symbol), self.step(symbol) or 0
        for place, row in enumerate(self.rows):
            if row.symbol != symbol:
                continue
            mark = row.price or mark
            parts, after = [(row.units, row.cash)], held + row.units
            if held * after < 0:  # The fee goes to the position that ends.
                parts = [(-held, row.cash + after * mark * size), (after, -after * mark * size)]
            for units, cash in parts:
                before, held = held, held + units
                if not run and abs(held) > abs(before) and abs(held) >= step:
                    kept = abs(before) * mark * size
                    runs.append(run := Run(row.time, 1 if held > 0 else -1, cost=kept))
                    run.cash = -kept * run.sign
                if not run:
                    continue
                run.cash += cash
                if abs(held) > abs(before):
                    run.cost += abs(units) * mark * size
                else:
                    run.cost = run.cost * held / before
                run.most_cost = max(run.most_cost, run.cost)
                run.units, run.most_units = held, max(run.most_units, abs(held))
                run.places.append(place)
                run.marks.append(mark)
                run.results.append(run.cash + held * mark * size)
                if abs(held) < max(step, run.most_units / 100):
                    run.end, run = row.time, None
        return runs

    def run(self, symbol):
        return next((run for run in self.runs(symbol) if not run.end), None)
