"""An account, an executor and the paper venue on one clock, for tests that judge by the venue."""

import json
from decimal import Decimal

from authority.venues import Executor, PaperPrice, PaperVenue
from authority.venues.protocol import Ticket
from tests.desk import buy
from tests.simulation.wayward.weather import Gateway


class Watched(PaperVenue):
    """Keeps the requests that change something."""

    def __init__(self, *args, **options):
        super().__init__(*args, **options)
        self.requests = []

    def send(self, ticket):
        self.requests.append(("send", ticket))
        super().send(ticket)

    def cancel(self, ticket):
        self.requests.append(("cancel", ticket))
        super().cancel(ticket)


class Pit:
    def __init__(self, desk, folder, **kind):
        self.desk, self.folder, self.agent, self.owner = desk, folder, desk.agent, desk.owner
        self.paper = Watched(folder / "paper", clock=lambda: desk.now, caps_exits=False, **kind)
        self.gateway, self.executor = Gateway(desk.venue), None
        self.trade(100)
        self.restart()
        self.run()

    def restart(self, venue=None, state="state"):
        self.close()
        self.executor = Executor(self.gateway.account, venue or self.paper, self.folder / state)

    def close(self):
        if self.executor:
            self.executor.close()

    def run(self, steps=1, seconds=16):
        for _ in range(steps):
            self.desk.wait(seconds=seconds)
            self.executor.step()

    def trade(self, price, size=None, symbol="NVDA"):
        self.paper.quote(PaperPrice(symbol=symbol, price=price, size=size))

    def submit(self, order):
        assert (decision := self.agent.submit(order)), decision
        self.run(seconds=1)

    def hold(self, quantity=10, **more):
        self.submit(buy(quantity, limit=100, id="o1", **more))
        assert self.held == quantity

    def by_hand(self, side, quantity):
        terms = {"symbol": "NVDA", "side": side, "currency": "USD"}
        self.paper.send(Ticket(client_id="by-hand", quantity=Decimal(quantity), **terms))

    @property
    def held(self):
        positions = self.paper.balances([], []).positions
        return positions["NVDA"].quantity if positions else 0

    @property
    def selling(self):
        """What works at the venue to sell: units, with the stop or else the limit."""
        found = []
        for order in map(json.loads, self.paper.working().values()):
            terms = order["terms"]
            if units := Decimal(order["exit_quantity"]):
                found.append((units, Decimal(terms["stop_loss"])))
            elif terms["side"] == "sell":
                left = Decimal(terms["quantity"]) - sum(
                    Decimal(f["quantity"]) for f in order["fills"]
                )
                found.append((left, Decimal(terms["trigger"] or terms["limit"] or 0)))
        return sorted(found)

    @property
    def status(self):
        return self.owner.status()

    @property
    def incidents(self):
        return [cause for incident in self.owner.incidents() for cause in incident.causes]

    def reports(self, kind):
        entries = [json.loads(line) for line in self.desk.auditor.entries()]
        commands = [json.loads(line["entry"]["command"]["payload"]) for line in entries]
        return [command["body"] for command in commands if command["kind"] == kind]

    def assert_agreed(self, *incidents):
        status = self.status
        booked = {position.symbol: position.quantity for position in status.positions}
        assert (booked.get("NVDA", 0), status.cash) == (self.held, self.paper.balances([], []).cash)
        assert self.incidents == list(incidents)
