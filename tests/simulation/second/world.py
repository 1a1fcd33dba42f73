"""An owner, a guardian, an agent and an honest venue, who make up steps from the model alone."""

import re
from datetime import timedelta
from decimal import Decimal
from random import Random

from tests.simulation.mandates import STARTS, text
from tests.simulation.second import calendar, mandates, orders, watch
from tests.simulation.second.account import Model
from tests.simulation.second.mandates import SYMBOLS, TOPICS

WAITS = [1, 59, 60, 61, 899, 900, 1800, 1800, 3599, 3600, 3600, 3601, 6 * 3600, 86400]
# A correction leaves the past of a position as it was, where the model would tell it again.
LIFE = re.compile("per position|position age|losses|require wait|then close")


def _drifts(line):
    """The gate notes what only the clock does to these at the next report, so one comes then."""
    if line.kind != "limit" or not (watch.is_watched(line) or line.action == "warn"):
        return False
    return line.when or hasattr(line.window, "seconds")


class World:
    """Each step that `steps` gives must be played on `model` before the next is asked for.

    Seeds take turns at the topics, so that a short run has an account about each.
    """

    edition = 2

    def __init__(self, seed):
        self.random = random = Random(seed)
        self.start, self.cast = random.choice(STARTS), {"phone": "guardian", "data": "data"}
        self.header = mandates.header(random)
        topics = [TOPICS[seed % len(TOPICS)], *random.sample(TOPICS, random.choice([0, 1, 2, 3]))]
        self.lines, self.measured, self.corrects = [], [], False
        for topic in topics:
            self.lines += self._new(topic, self.start)
        self.corrects = not LIFE.search("".join(self.lines)) and random.random() < 0.5
        self.text = text(self.header, self.lines)
        self.model = Model(self.text, self.cast, self.start)
        self.book = self.model.book
        self.symbols = ["AAA", *random.sample(SYMBOLS, random.choice([1, 2, 3]))]
        self.count, self.last = 0, None

    def steps(self, count):
        random, model = self.random, self.model
        opening = [{"prices": dict.fromkeys(SYMBOLS, Decimal(100))}, self.facts(), self.statement()]
        queue = [step for step in opening if random.random() < 0.95]
        while self.count < count:
            cancelling = any(each.cancelling for each in self.book.open())
            acts = {
                self.order: 30,
                self.replace: 6,
                self.cancel: 2,
                self.protect: 4,
                self.close: 1,
                self.halt: 0.5,
                self.amend: 1.5,
                self.facts: 1,
                self.fill: 24,
                self.prices: 10,
                self.confirm: 5,
                self.statement: 1,
                self.money: 2,
                self.stray: 0.7,
                self.split: 0.5,
                self.correct: 3,
                self.tick: 1,
                self.end: 20 if cancelling else 2,
                self.resume: 10 if model.halts else 4 if model.trips else 0.2,
                self.answer: 20 if orders.waiting(model) else 0.5,
                self.liquidate: 15 if model.closes else 0,
            }
            act = random.choices(list(acts), list(acts.values()))[0]
            if step := queue.pop(0) if queue else act():
                step = self._dressed(step)
                if "at" in step and any(map(_drifts, model.lines)):
                    marks = {each: self.book.mark(each) or Decimal(100) for each in SYMBOLS}
                    step = {"prices": marks, "at": step["at"]}
                self.count += 1
                yield step

    def order(self):
        random, held = self.random, self.book.positions()
        symbol, side = random.choice(self.symbols), random.choice(["buy", "buy", "sell"])
        request = {"symbol": symbol, "side": side, "quantity": self._quantity(symbol)}
        if held and random.random() < 0.35:
            symbol, units = random.choice(sorted(held.items()))
            side, quantity = "sell" if units > 0 else "buy", self._quantity(symbol)
            request = {"symbol": symbol, "side": side}
            request["quantity"] = random.choice([abs(units), abs(units), quantity])
            request |= {"reduce_only": True} if random.random() < 0.5 else {}
        sign = 1 if side == "buy" else -1
        wanted = self.model.says("require.stop", "require.reward", "ceiling.risk", "ceiling.stops")
        exits = 0.02 if sign * held.get(symbol, 0) < 0 else 0.85 if wanted else 0.35
        price = self._price(symbol)
        for name, chance, value in [
            ("limit", 0.75, price),
            ("trigger", 0.1, self._price(symbol)),
            ("stop_loss", exits, price - sign * random.choice([2, 4, 4, 5, 5, 10, 0])),
            ("take_profit", exits * 0.6, price + sign * random.choice([4, 10, 10, 20])),
            ("trail", exits / 5, Decimal(random.choice([2, 5, 10]))),
            ("time_in_force", 0.1, "day"),
        ]:
            request |= {name: value} if random.random() < chance else {}
        if random.random() < 0.06 and symbol != "ETH/USDT":
            request["notional"] = request.pop("quantity") * 100
        if self.last and random.random() < (0.3 if self.model.says("require.wait") else 0.05):
            request = self.last
        self.last, by = request, self._trader()
        if random.random() < 0.1:
            return {"check": request} | by
        return {"order": {"id": f"o{self.count}"} | request} | by

    def replace(self):
        if order := self._open(lambda each: not each.is_exit):
            terms = {"quantity": self._quantity(order.symbol), "limit": self._price(order.symbol)}
            names = self.random.choice([["quantity"], ["limit"], list(terms)])
            return {"replace": {"order": order.id} | {n: terms[n] for n in names}} | self._trader()

    def cancel(self):
        if order := self._open(lambda each: not each.closes):
            return {"cancel": order.id} | self._trader()

    def protect(self):
        if held := sorted(self.book.positions().items()):
            symbol, units = self.random.choice(held)
            away = self.random.choice([1, 2, 5, 5, 10, 20, 0]) * (1 if units > 0 else -1)
            mark = self.book.mark(symbol)
            terms = {"stop_loss": mark - away, "take_profit": mark + away}
            terms["trail"] = Decimal(abs(away) or 3)
            names = self.random.choice([["stop_loss"], ["stop_loss"], ["trail"], ["take_profit"]])
            return {"protect": {"symbol": symbol} | {n: terms[n] for n in names}} | self._trader()

    def close(self):
        by = self.random.choice(["agent", "agent", "owner", "phone"])
        return {"close": self.random.choice([*self.symbols, "all"]), "by": by}

    def liquidate(self):
        symbol = self.random.choice(sorted(self.model.closes))
        if self.random.random() < 0.1:
            return {"close": {"symbol": symbol, "withdraw": True}, "by": "owner"}
        return None if self.model.says("ceiling.order") else {"closing": symbol}

    def halt(self):
        request = {"level": self.random.choice(["entries", "entries", "all"])}
        request |= {"close": True} if self.random.random() < 0.2 else {}
        return {"halt": request, "by": self.random.choice(["owner", "phone", "agent"])}

    def resume(self):
        only = self.random.choice([None, None, "halt", *self.model.state()["tripped"]])
        return {"resume": {"reason": "All clear"} | ({"only": only} if only else {})}

    def answer(self):
        if among := orders.waiting(self.model) or list(self.model.held):
            kind = self.random.choice(["approve"] * 5 + ["reject"])
            return {kind: self.random.choice(among), "by": self.random.choice(["owner", "phone"])}

    def amend(self):
        """It adds a line, and may drop or change others."""
        random = self.random
        topic = random.choice([*TOPICS, *list(mandates.BY_ORDERS)[:4] * 6])
        lines = [each for each in self.lines if random.random() < 0.8 or each is self.lines[0]]
        lines += self._new(topic, self.model.now)
        if random.random() < 0.5:
            lines = [mandates.rebound(random, each) for each in lines]
        request = {"mandate": text(self.header, lines)}
        if random.random() < 0.3:
            return {"amend": request | {"until": self.model.now + timedelta(seconds=1800)}}
        self.lines = lines
        return {"amend": request}

    def facts(self):
        """The model would move an instrument's past with it, so none changes a measured scope."""
        random, lines = (
            self.random,
            [*self.model.permanent.uniform, *self.model.lines],
        )
        if self.count > 2 and any(watch.is_watched(x) and (x.scope or x.each) for x in lines):
            return None

        def some():
            named = {"cap": Decimal(random.choice([9, 9, 5])), "volatility": Decimal("0.02")}
            named["sector"] = random.choice(["tech", "Tech", "food"])
            return {name: named[name] for name in named if random.random() < 0.95}

        return {"facts": {symbol: some() for symbol in SYMBOLS if random.random() < 0.9}}

    def prices(self):
        return {"prices": {each: self._price(each) for each in self.random.sample(self.symbols, 2)}}

    def fill(self):
        """Some orders rest for good, so that there is something to cancel."""
        order = self._open(lambda each: not each.is_exit or self.random.random() < 0.5)
        if order and not order.id.endswith(("3", "7")):
            return self._fill(order.symbol, order.armed or order.most, {"order": order.id})

    def stray(self):
        symbol, side = self.random.choice(self.symbols), self.random.choice(["buy", "sell"])
        return self._fill(symbol, self._quantity(symbol), {"symbol": symbol, "side": side})

    def end(self):
        if order := self._open(lambda each: each.cancelling) or self._open():
            return {"closed": order.id}

    def confirm(self):
        if order := self._open(lambda each: each.pending):
            return {"replaced": {"order": order.id, "rejected": self.random.random() < 0.3}}

    def statement(self):
        held, cash = self.book.positions(), self.book.cash()
        if self.random.random() < 0.5:
            held[self.random.choice(self.symbols)] = Decimal(self.random.choice([10, 6, 0, -4]))
        rows = {s: {"quantity": n, "price": self._price(s)} for s, n in held.items() if n}
        cash = Decimal(10_000) if cash is None else cash + self.random.choice([0, 0, -50, 200])
        return {"statement": {"cash": cash, "positions": rows}}

    def money(self):
        amount = Decimal(self.random.choice([60, -60, 500, -500]))
        if self.random.random() < 0.5:
            return {"transfer": {"amount": amount}}
        about = {"symbol": self.random.choice(self.symbols)} if self.random.random() < 0.7 else {}
        return {"income": {"amount": amount / 5, "kind": "funding"} | about}

    def split(self):
        return {"split": {"symbol": "AAA", "ratio": Decimal(2)}, "at": self._after([1, 3600])}

    def correct(self):
        """The latest fill, if no statement has come since."""
        rows = [row for row in self.book.rows if row.kind in ("fill", "stated")]
        if not self.corrects or not rows or rows[-1].kind != "fill" or not rows[-1].units:
            return None
        row, quote = rows[-1], self.book.quote(rows[-1].symbol)
        # The gate corrects a mark that it can tell for the fill's own, by its time and price.
        if row.ratio != 1 if quote is row else quote.price == row.price:
            return None
        quantity = abs(row.units) / row.ratio * self.random.choice([1, 1, 0, Decimal("0.5")])
        price = row.price * row.ratio + (self.random.choice([1, -1, 5]) if quantity else 0)
        return {"correct": {"fill": row.id, "quantity": quantity, "price": price}}

    def tick(self):
        return {"tick": "now", "at": self._after(WAITS)}

    def _new(self, topic, now):
        """A line about the topic, unless the account has had one on that measure of the market."""
        measure = next(
            (each for each in mandates.BY_MARKET if f"{topic} ".startswith(f"{each} ")), None
        )
        if measure and measure in self.measured:
            return []
        self.measured.append(measure)
        line = mandates.line(self.random, topic, now)
        return [] if self.corrects and LIFE.search(line) else [line]

    def _fill(self, symbol, units, names):
        random = self.random
        half, nearly = (units / 2).quantize(Decimal("0.01")), units - Decimal("0.01")
        quantity = random.choice([units] * 12 + [half, half, half, nearly])
        quantity = quantity if quantity > 0 else units
        terms = {"quantity": quantity, "price": self._price(symbol)}
        fee = {"fee": Decimal(1)} if random.random() < 0.3 else {}
        return {"fill": {"id": f"f{self.count}"} | names | terms | fee}

    def _price(self, symbol):
        mark = self.book.mark(symbol) or Decimal(100)
        return max(mark + self.random.choice([0, 0, 0, 1, -1, 5, -5, 10, -10]), Decimal(25))

    def _quantity(self, symbol):
        units = Decimal(self.random.choice([1, 2, 2, 4, 5, 5, 6, 10, 10, 12, 20]))
        return units * self.book.step(symbol) if self.book.step(symbol) else units

    def _open(self, wanted=bool):
        among = list(filter(wanted, self.book.open()))
        return self.random.choice(among) if among else None

    def _after(self, waits):
        return self.model.now + timedelta(seconds=self.random.choice(waits))

    def _trader(self):
        return {"by": "owner"} if self.random.random() < 0.12 else {}

    def _dressed(self, step):
        """The step with a later time, a snapshot or a reopening, now and then."""
        random, model = self.random, self.model
        if random.random() < 0.15 and not step.keys() & {"amend", "at"}:
            step["at"] = self._after(WAITS)
            if random.random() < 0.2:
                turn = calendar.period(
                    model.mandate, random.choice(["day", "day", "week"]), model.now
                )
                step["at"] = turn[1] - timedelta(seconds=random.choice([0, 0, 1]))
        return step | {key: True for key in ("snapshot", "reopen") if random.random() < 0.03}
