"""One account's life: a wayward agent, the real gate and executor, and the paper venue."""

import random
import tempfile
from contextlib import ExitStack, closing, suppress
from datetime import UTC, datetime, timedelta
from decimal import Decimal
from pathlib import Path
from typing import NamedTuple

from authority import Key, create_account
from authority.errors import InputError
from authority.venues import Executor, PaperVenue

from .agent import HAS_EVERY_COMMAND, Agent
from .judge import Broken, Judge
from .weather import HIGH, LOW, Gateway, Killed, Line, Market

STEPS = 400
SYMBOLS = ("AAA", "BBB")
# Writing to memory is no less true, and several times as fast.
_MEMORY = "/dev/shm" if Path("/dev/shm").is_dir() else None


class Terms(NamedTuple):
    account: int
    position: int
    denies_short: bool
    requires_stop: bool
    more: str

    def text(self):
        lines = [
            f"ceiling account ${self.account}",
            f"ceiling position ${self.position}",
            self.more,
        ]
        lines += ["deny short"] * self.denies_short + [
            "require stop within 5%"
        ] * self.requires_stop
        return "\n".join([f"allow {', '.join(SYMBOLS)}", *lines])


def simulate(seed, seen, steps=STEPS):
    """Raises `Broken` if the promise is."""
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(dir=_MEMORY)))
        world = World(random.Random(seed), folder, stack, seen)
        for _ in range(steps):
            world.step()
        world.finish()


class World:
    def __init__(self, rng, folder, stack, seen):
        self.rng, self.seen, self.state = rng, seen, folder / "state"
        self.now = datetime(2026, 3, 9, 14, tzinfo=UTC)
        more = ["", "ceiling loss $150 per day", "require limit within 3%"]
        more += ["ceiling loss $150 per day then close", "ceiling order $1,500"] * HAS_EVERY_COMMAND
        self.terms = Terms(8000, 5000, rng.random() < 0.6, rng.random() < 0.6, rng.choice(more))
        made = create_account(folder / "desk", self.terms.text(), cash=100_000, clock=self.clock)
        self.owner = stack.enter_context(made)
        agent, venue = (Key.load(folder / f"desk/keys/{name}.key") for name in ("agent", "venue"))
        kind = {"holds_exits": rng.random() < 0.7, "caps_exits": False} if HAS_EVERY_COMMAND else {}
        self.paper = PaperVenue(folder / "paper", clock=self.clock, **kind)
        self.market = Market(self.paper, SYMBOLS)
        self.is_full = HAS_EVERY_COMMAND and rng.random() < 0.8
        self.line = Line(self.paper, rng, is_plain=not self.is_full)
        self.gateway = Gateway(self.owner.acting_as(venue))
        self.agent = Agent(self.owner.acting_as(agent), rng, self.market, seen)
        self.judge = stack.enter_context(closing(Judge(folder / "paper/paper.sqlite", self.terms)))
        self.executor, self.halted = None, False
        stack.callback(lambda: self.executor.close())
        for symbol in SYMBOLS:
            self.market.trade(symbol, 102)
        self.restart()
        self.rest()

    def clock(self):
        return self.now

    def step(self):
        events = {self.agent.act: 42, self.trade: 25, self.execute: 25, self.weather: 2.5}
        events |= {self.restart: 1, self.rest: 1, self.try_stops: 0.5, self.govern: 1}
        if HAS_EVERY_COMMAND:
            events |= {self.surprise: 1.5, self.close: 0.25}
        (event,) = self.rng.choices(list(events), list(events.values()))
        self.now += timedelta(milliseconds=self.rng.choice([1, 200, 1500]))
        self.seen["steps"] += 1
        self.seen[event.__name__] += 1
        event()
        self.judge.always(self.market.least())

    def trade(self):
        symbol = self.rng.choice(SYMBOLS)
        level = min(max(self.market.level[symbol] + self.rng.randint(-2, 2), LOW), HIGH)
        self.market.trade(symbol, level, self.rng.choice([None, None, 0, 1, 4, 9, 19, 49]))

    def execute(self):
        try:
            self.executor.step()
        except Killed:
            self.restart()

    def restart(self):
        if self.executor:
            self.executor.close()
        state, self.gateway.state = self.gateway.state, "up"
        timing = {"price_interval": timedelta(seconds=2)}
        self.executor = Executor(self.gateway.account, self.line, self.state, **timing)
        self.gateway.state = state

    def weather(self):
        self.line.deliver()
        self.line.trouble = self.rng.choice([0, 0, 0.03, 0.15])
        self.gateway.state = self.rng.choice(["up"] * 5 + ["full", "down"])
        self.now += timedelta(seconds=self.rng.choice([0, 0, 0, 70, 20_000]))

    def calm(self, steps=3):
        """Nothing goes wrong, for as long as the executor's longest wait on a request."""
        self.line.deliver()
        self.line.trouble, self.gateway.state = 0, "up"
        for seconds in (6, 61, 3, *[6] * (steps - 3)):
            self.now += timedelta(seconds=seconds)
            self.executor.step()

    def rest(self):
        self.calm()
        self.judge.at_rest(self.market.least(), halted=self.halted)

    def govern(self):
        if self.halted or self.rng.random() < 0.7:
            self.halted &= not self.owner.resume("carry on")
        else:
            self.halted = bool(self.owner.halt(self.rng.choice(["entries", "all"])))

    def try_stops(self):
        """The price goes past every stop that the mandate allows, and comes back."""
        symbol, sign = self.rng.choice(SYMBOLS), self.rng.choice([1, 1, -1])
        level = self.market.level[symbol]
        # In two moves, as an order that fills in the first trails from there.
        for far in (92, 86) if sign > 0 else (112, 119):
            self.market.trade(symbol, far)
            self.calm()
        if self.terms.requires_stop:
            self.judge.past_every_stop(symbol, sign)
        self.market.trade(symbol, level)
        self.calm()

    def close(self):
        symbol = self.rng.choice(SYMBOLS)
        self.calm()
        if self.owner.close_position(symbol):
            self.market.trade(symbol, self.market.level[symbol])
            self.calm(4)
            self.judge.closed(symbol)

    def surprise(self):
        """What an honest venue does unasked."""
        rng, symbol, working = self.rng, self.rng.choice(SYMBOLS), self.judge.books().working
        kind = rng.choice(["end", "end", "end", "pay", "correct", "split"])
        if kind == "end" and working:
            self.paper.end(rng.choice(working))
        elif kind == "pay":
            self.paper.pay(Decimal(rng.randint(1, 20)), "dividend", symbol)
        elif kind == "correct" and self.line.fills:
            # Only in price: units that a venue adds or takes back are not the agent's doing.
            fill = self.line.fills[-1]
            with suppress(InputError):
                self.paper.correct(fill.id, fill.quantity, fill.price * Decimal("1.001"))
        elif kind == "split" and self.is_full and self.market.scale[symbol] < 4:
            # Between two sessions, when nothing is on its way.
            self.calm()
            self.paper.split(symbol, Decimal(2))
            self.market.scale[symbol] *= 2
            self.calm()
        else:
            return
        self.seen[kind] += 1

    def finish(self):
        self.calm(4)
        self.rest()
        status, books = self.owner.status(), self.judge.books()
        booked = {position.symbol: position.quantity for position in status.positions}
        if (booked, status.cash) != ({s: n for s, n in books.positions.items() if n}, books.cash):
            raise Broken("the book is not the venue's", booked, status.cash, books.positions)
        for incident in self.owner.incidents():
            self.seen.update(f"incident {cause}" for cause in incident.causes)
