"""A venue that keeps its own record, and whose reports come late, twice and out of order."""

from datetime import timedelta
from decimal import Decimal

from tests.simulation.mandates import COMMON, RARE
from tests.simulation.model.book import has_exits


def some_price(random):
    return Decimal(random.choice([100, 100, 100, 95, 105, 90, 110, 125, 80, "99.99", "101.37"]))


class Venue:
    def __init__(self, random, model):
        self.random, self.model = random, model
        self.cash = Decimal(random.choice([10_000, 10_000, 20_000, 4_000]))
        self.positions, self.filled = {}, {}
        self.outbox, self.sent = [], []
        self.delay = random.choice([0, 0.2, 0.6])
        self.fills = 0

    def step(self):
        random = self.random
        if self.outbox and random.random() < 0.3:
            return self._send(self.outbox.pop(random.randrange(len(self.outbox))))
        if self.sent and random.random() < 0.08:
            return self._again(random.choice(self.sent))
        acts = [self.fill, self.close, self.confirm, self.statement, self.transfer, self.stray]
        report = random.choices(acts, [12, 3, 5, 2, 1, 1])[0]()
        if report is None:
            return None
        if random.random() < self.delay:
            self.outbox.append(report)
            return self.step()
        return self._send(report)

    def prices(self, symbols=None):
        symbols = symbols or self.random.sample([*COMMON, *COMMON, *RARE], 2)
        distinct = {self.model.resolve(symbol): symbol for symbol in symbols}
        return {"prices": {symbol: some_price(self.random) for symbol in distinct.values()}}

    def fill(self):
        if not (order := self._order()):
            return None
        left = max(order.terms.total - self.filled.get(order.id, 0), Decimal(1))
        half = (left / 2).quantize(Decimal("0.01")) or left
        quantity = self.random.choice([left, left, left, half, half, Decimal(1), left + 1])
        self.filled[order.id] = self.filled.get(order.id, 0) + quantity
        report = self._trade(order.symbol, order.side, quantity, {"order": order.id})
        if has_exits(order.request) and self.random.random() < 0.2:
            # Stopped out at once, and the exit's fill may well be reported first.
            exit_id, side = f"{order.id}/exit", "sell" if order.side == "buy" else "buy"
            self.filled[exit_id] = self.filled.get(exit_id, 0) + quantity
            self.outbox.append(report)
            return self._trade(order.symbol, side, quantity, {"order": exit_id})
        return report

    def stray(self):
        symbol = self.random.choice([*COMMON, *COMMON, *RARE])
        side, quantity = self.random.choice(["buy", "sell"]), Decimal(self.random.randint(1, 10))
        foreign = [s for s in self.positions if self.positions[s] and s in RARE]
        if foreign:
            symbol, quantity = foreign[0], abs(self.positions[foreign[0]])
            side = "sell" if self.positions[symbol] > 0 else "buy"
        return self._trade(symbol, side, quantity, {"symbol": symbol, "side": side})

    def close(self):
        if not (order := self._order()):
            return None
        filled = {"filled": self.filled.get(order.id, Decimal(0))}
        return {"closed": {"order": order.id} | (filled if self.random.random() < 0.7 else {})}

    def confirm(self):
        pending = [o for o in self.model.book.orders.values() if o.pending and not o.closed]
        if not pending:
            return self.fill()
        rejected = {"rejected": True} if self.random.random() < 0.3 else {}
        return {"replaced": {"order": self.random.choice(pending).id} | rejected}

    def statement(self):
        if self.random.random() < 0.25:
            self.positions[self.random.choice(COMMON)] = Decimal(self.random.randint(-10, 20))
        if self.random.random() < 0.03:
            self.cash = Decimal(self.random.choice([0, -1000, 10_000]))
        positions = {
            symbol: {"quantity": units, "price": some_price(self.random)}
            for symbol, units in self.positions.items()
            if units
        }
        return {"statement": {"cash": self.cash, "positions": positions, "time": self._time()}}

    def transfer(self):
        amount = Decimal(self.random.choice([1000, -1000, 100, -100, 5000]))
        self.cash += amount
        return {"transfer": {"amount": amount, "time": self._time()}}

    def _order(self):
        book = self.model.book
        live = [book.orders[each.id] for each in book.open_orders()]
        among = list(book.orders.values()) if self.random.random() < 0.1 else live
        return self.random.choice(among) if among else None

    def _trade(self, symbol, side, quantity, names):
        price, units = some_price(self.random), quantity if side == "buy" else -quantity
        fee = Decimal(self.random.choice([0, 0, 0, 1, "0.35", "-0.1"]))
        self.positions[symbol] = self.positions.get(symbol, 0) + units
        if not self.model.mandate.is_foreign(symbol):
            self.cash -= units * price * self.model.mandate.multiplier(symbol) + fee
        self.fills += self.random.random() < 0.97
        fields = {"quantity": quantity, "price": price, "time": self._time()}
        return {"fill": {"id": f"f{self.fills}"} | names | fields | ({"fee": fee} if fee else {})}

    def _time(self):
        return self.model.now + timedelta(seconds=self.random.choice([0] * 12 + [-1, -3600, 30]))

    def _again(self, report):
        fill = report.get("fill", {})
        if fill.get("symbol") == "BTC/USD":
            return {"fill": fill | {"symbol": self.random.choice(["BTCUSD", "XBT/USD"])}}
        return dict(report)

    def _send(self, report):
        self.sent.append(report)
        return dict(report)
