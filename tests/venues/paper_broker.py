"""The paper venue behind the controls of a loopback broker, faults included."""

from datetime import UTC, datetime
from decimal import Decimal

from authority.venues.paper import PaperVenue
from authority.venues.price_file import PaperPrice
from authority.venues.protocol import BusyError, RejectedError, Ticket, VenueError


class PaperBroker:
    symbol, currency, page_size = "NVDA", "USD", 3
    offers = ("stops", "replacements", "attached exits")

    def __init__(self, folder):
        self.folder = folder
        self.faults, self.fill_on_cancel, self.down, self.taken = [], None, False, 0
        self.clock = lambda: datetime.now(UTC)
        self._market = PaperVenue(folder, clock=lambda: self.clock())

    def venue(self, **_):
        return _FaultyVenue(self)

    def close(self):
        pass

    @property
    def cash(self):
        return self._market.balances([], []).cash

    @property
    def positions(self):
        return {s: held.quantity for s, held in self._market.balances([], []).positions.items()}

    def trade(self, price, size=None):
        # As at the loopback brokers, an order that comes later waits for the next trade.
        self._market.quote(
            PaperPrice(symbol=self.symbol, price=price, size=size),
            PaperPrice(symbol=self.symbol, price=price, size=0),
        )

    def trade_around_the_gate(self, quantity):
        terms = {"symbol": self.symbol, "side": "buy", "currency": "USD"}
        self._market.send(Ticket(client_id="by-hand", quantity=Decimal(quantity), **terms))
        self.trade(self._market.prices([self.symbol])[self.symbol].price, quantity)

    def deposit(self, amount):
        self._market.deposit(Decimal(amount))


class _FaultyVenue(PaperVenue):
    def __init__(self, broker):
        super().__init__(broker.folder, clock=lambda: broker.clock())
        self._broker = broker

    def send(self, ticket):
        fault = self._broker.faults.pop(0) if self._broker.faults else None
        if fault == "429":
            raise BusyError("too many requests", 2)
        if fault == "reject":
            raise RejectedError("insufficient funds")
        if fault != "lost":
            super().send(ticket)
            self._broker.taken += 1
        if fault:
            raise VenueError("no answer")

    def find(self, ticket):
        if self._broker.down:
            raise VenueError("no answer")
        return super().find(ticket)

    def cancel(self, ticket):
        if self._broker.fill_on_cancel:
            self._broker.trade(*self._broker.fill_on_cancel)
        super().cancel(ticket)
