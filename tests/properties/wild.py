"""Random commands of every kind, under mandates of every construct. No model follows them."""

from datetime import timedelta
from decimal import Decimal
from random import Random

from authority import InputError, Order

SYMBOLS = ("AAA", "BBB", "ETH/USD", "ETH/USDT")
HEAD = """\
currency USD, USDT
timezone America/New_York
instrument ETH/USD step 0.1
group @big = where cap above 5 and price above 80
ceiling account $20,000
"""
LINES = """\
deny short
deny market orders
allow @big, AAA, ETH/USD
require stop within 20%
require limit within 10%
require approval above $3,000
require price newer than 3h
require facts newer than 2d
require reward 0.1 times risk
require wait 5m after exit
require wait 5m after loss
require wait 1m after same order
require wait 20m before reversing
require agent newer than 40m
require flat mon-fri 15:00-16:00 then close
require flat from 2026-03-11 for BBB then close
hours mon-sun 04:00-23:00 for AAA
closed 2026-03-10 12:00-13:00
expires 2026-03-13
agent may not execute orders
agent may halt
ceiling account $6,000 when drawdown above 2%
ceiling account $9,000 when loss above $100 per rolling 2h
ceiling order $2,500
ceiling order $900 then warn
floor order $50
ceiling position $4,000
ceiling position $1,500 then warn
ceiling short exposure $3,000
ceiling net exposure 30% of equity
ceiling exposure $5,000 for each sector
ceiling exposure $2,000 for each sector then warn
ceiling exposure 25% of equity for positions above 5% of equity
ceiling risk 25% of equity
ceiling volatility $150 for each instrument
ceiling instruments 3
ceiling open orders 6
ceiling entries 4 per position
ceiling replacements 2 per rolling 1h
ceiling turnover $9,000 per day for @big then hold
ceiling turnover $3,000 per rolling 1h then warn
ceiling buy turnover $8,000 per day for each sector
ceiling orders 12 per rolling 3h including exits
floor cash -10% of equity
floor position 5 units for AAA
floor exposure 3% of equity for @big
ceiling loss $200 per day
ceiling loss 2% per day then close
ceiling loss 3% per week then halt
ceiling loss $100 per day for each instrument then close
ceiling loss $150 per rolling 2h for @big then pause 30m
ceiling loss 4% since 2026-03-10
ceiling loss 5% per position then close
ceiling loss $60 per position then pause 1h
ceiling profit 8% per position then warn
ceiling profit $300 per day
ceiling drawdown 6% per position then close
ceiling drawdown $400 up to $19,900
ceiling drawdown 2% from daily close
ceiling drawdown 1% per rolling 3h then pause 20m
ceiling drawdown 1% then warn
floor equity $19,500 then close
ceiling cash 90% of equity then warn
ceiling stops 1 per rolling 6h then pause 1h
ceiling losses 1 in a row
ceiling position age 3h then close
ceiling order age 30m
ceiling order age 10m then warn
""".splitlines()


def mandate(random):
    settings = random.choice(["", "day starts 17:00\n", "approvals lapse after 2h\n"])
    return HEAD + settings + "\n".join(random.sample(LINES, random.randint(1, 9))) + "\n"


class Wild:
    """`step` plays one command on a desk whose cast has `data` and `guardian`."""

    def __init__(self, seed):
        self.random = Random(seed)
        self.text = mandate(self.random)
        self.prices = dict.fromkeys(SYMBOLS, Decimal(100))
        self.fills = 0

    def begin(self, desk):
        self.desk = desk
        desk.venue.report_statement(19_000, {"AAA": {"quantity": 10, "price": 100}})
        desk.venue.report_prices(self.prices)
        self.facts(None)

    def step(self):
        random = self.random
        self.desk.wait(minutes=random.choice([0, 0, 0, 0, 1, 1, 3, 20, 45, 300]))
        plays = {self.order: 12, self.fill: 12, self.marks: 7, self.closed: 5, self.closing: 3}
        plays |= dict.fromkeys([self.protect, self.cancel, self.replace, self.veto], 2)
        plays |= dict.fromkeys([self.close, self.amend, self.facts, self.restate, self.resume], 1.5)
        (play,) = random.choices(list(plays), list(plays.values()))
        try:
            return play(self.desk.owner.status())
        except InputError:
            return None

    def sender(self):
        return self.desk.owner if self.random.random() < 0.15 else self.desk.agent

    def near(self, symbol, least, most):
        return round(self.prices[symbol] * self.random.randint(least, most) / 100, 2)

    def some_order(self):
        random = self.random
        symbol, side = random.choice(SYMBOLS), random.choice(["buy", "buy", "sell"])
        low, high = self.near(symbol, 85, 99), self.near(symbol, 103, 115)
        extras = {"limit": self.near(symbol, 99, 102), "trail": 5, "time_in_force": "day"}
        extras |= {"stop_loss": low if side == "buy" else high, "reduce_only": True}
        extras |= {"take_profit": high if side == "buy" else low}
        chances = {"limit": 0.8, "stop_loss": 0.5, "reduce_only": 0.3 * (side == "sell")}
        terms = {name: x for name, x in extras.items() if random.random() < chances.get(name, 0.2)}
        size = {"quantity": random.randint(1, 35)} if random.random() < 0.9 else {"notional": 900}
        return Order(side=side, symbol=symbol, **size, **terms)

    def order(self, status):
        sender, order = self.sender(), self.some_order()
        asked, answer = sender.check(order), sender.submit(order)
        assert (asked.outcome, asked.violations) == (answer.outcome, answer.violations)
        return answer

    def pick(self, items):
        items = list(items)
        return self.random.choice(items) if items else None

    def fill(self, status):
        if order := self.pick(status.orders):
            self.fills += 1
            quantity = self.random.choice([order.reserved, min(order.reserved, 3)])
            price = self.near(order.symbol, 97, 103)
            report = {"order": order.id, "quantity": quantity, "price": price, "fee": "0.1"}
            return self.desk.venue.report_fill(f"f{self.fills}", **report)

    def marks(self, status):
        for symbol in self.random.sample(SYMBOLS, 2):
            self.prices[symbol] = self.near(symbol, 92, 107)
        return self.desk.venue.report_prices(self.prices)

    def closed(self, status):
        asked = [order for order in status.orders if order.cancel_requested]
        order = self.pick(asked or (status.orders if self.random.random() < 0.2 else ()))
        if order is None:
            return self.desk.venue.tick()
        if order.replacement and self.random.random() < 0.5:
            return self.desk.venue.report_replaced(order.id)
        stated = order.filled + min(order.reserved, 1) if self.random.random() < 0.2 else None
        return self.desk.venue.report_closed(order.id, filled=stated)

    def closing(self, status):
        if close := self.pick(status.closes):
            return self.desk.venue.permit_close(close.symbol)
        if order := self.pick(order for order in status.orders if order.replacement):
            return self.desk.venue.report_replaced(order.id, rejected=self.random.random() < 0.3)

    def protect(self, status):
        if held := self.pick(status.positions):
            low, high = self.near(held.symbol, 85, 99), self.near(held.symbol, 101, 115)
            exits = {"stop_loss": low, "take_profit": high}
            if held.quantity < 0:
                exits = {"stop_loss": high, "take_profit": low}
            name, value = self.pick((exits | {"trail": 6}).items())
            return self.sender().protect(held.symbol, **{name: value})

    def cancel(self, status):
        if order := self.pick(status.orders):
            return self.sender().cancel(order.id)

    def replace(self, status):
        if order := self.pick(status.orders):
            return self.sender().replace(order.id, quantity=self.random.randint(1, 40))

    def close(self, status):
        if status.closes and self.random.random() < 0.3:
            return self.desk.owner.close_position("all", withdraw=True)
        closer = self.pick([self.desk.agent, self.desk.agent, self.desk.guardian])
        return closer.close_position(self.pick([*SYMBOLS, "all"]))

    def veto(self, status):
        if held := self.pick(status.held):
            return self.pick([self.desk.guardian.approve] * 3 + [self.desk.guardian.reject])(held)
        if self.random.random() < 0.3:
            level, close = self.pick(["entries", "all"]), self.random.random() < 0.3
            return self.desk.guardian.halt(level, close=close)

    def resume(self, status):
        only = self.pick([None, None, "halt", *(trip.line for trip in status.trips)])
        return self.desk.owner.resume("Seen", only=only)

    def amend(self, status):
        random, lines = self.random, self.desk.owner.mandate().text.splitlines()
        kept = [line for line in lines if line not in LINES or random.random() < 0.8]
        added = [line for line in random.sample(LINES, 2) if line not in kept]
        random.shuffle(lines := kept + added)
        text = "\n".join(lines).replace("$20,000", random.choice(["$20,000", "$4,000"]))
        until = self.desk.now + timedelta(hours=1) if random.random() < 0.4 else None
        return self.desk.owner.amend(text, reason="A change", until=until)

    def facts(self, status):
        random = self.random
        values = {
            "cap": random.choice([1, 9, 9]),
            "sector": random.choice("xy"),
            "volatility": "2%",
        }
        return self.desk.data.report_facts(dict.fromkeys(random.sample(SYMBOLS, 3), values))

    def restate(self, status):
        random, venue, symbol = self.random, self.desk.venue, self.random.choice(SYMBOLS)
        match random.randrange(5):
            case 0:
                ratio = random.choice([Decimal(2), Decimal("0.5")])
                self.prices[symbol] /= ratio
                if random.random() < 0.5:
                    return venue.report_split(symbol, ratio)
                self.desk.wait(seconds=2)
                venue.report_prices(self.prices)
                return venue.report_split(symbol, ratio, time=self.desk.now - timedelta(seconds=1))
            case 1:
                return venue.report_income(random.choice([9, -9]), kind="funding", symbol=symbol)
            case 2:
                terms = {
                    "quantity": random.choice([0, 2, None]),
                    "price": self.near(symbol, 99, 101),
                }
                return venue.report_correction(f"f{random.randint(0, self.fills)}", **terms)
            case 3:
                return venue.report_transfer(random.choice([500, -500]))
        held = {
            each.symbol: {
                "quantity": each.quantity * random.choice([0, 1, 1, 2]),
                "price": each.mark,
            }
            for each in status.positions
        }
        return venue.report_statement(status.cash, held)
