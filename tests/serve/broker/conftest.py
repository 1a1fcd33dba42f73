"""alpaca-py's own client, before the broker, the gate, the executor and the paper venue."""

import threading
from decimal import Decimal

import pytest
from alpaca.trading.client import TradingClient

from authority.serve.broker.app import broker_app, credentials_for
from authority.serve.listening import Endpoint
from authority.venues import Executor, PaperPrice, PaperVenue


class Shop:
    def __init__(self, desk, folder):
        self.desk = desk
        self.venue = PaperVenue(folder, cash=Decimal(20_000), clock=lambda: desk.now)
        self.executor = Executor(desk.venue, self.venue, folder)
        self.credentials = credentials_for(desk.agent, desk.keys["agent"])
        self._endpoint = Endpoint(broker_app(desk.agent, self.credentials), "127.0.0.1", 0)
        self._thread = threading.Thread(target=self._endpoint.run, daemon=True)
        self._thread.start()
        self.url = self._endpoint.url
        self.client = TradingClient(*self.credentials, url_override=self.url)
        self.trade(100)
        desk.venue.report_prices({"NVDA": 100})

    def trade(self, price, symbol="NVDA", size=None):
        self.venue.quote(PaperPrice(symbol=symbol, price=price, size=size))
        self.run()

    def run(self):
        # Permits are short-lived, and marks are fetched less often.
        for seconds in (2, 2, 61, 2):
            self.desk.wait(seconds=seconds)
            self.executor.step()

    def waiting(self, name):
        return next(each for each in self.desk.owner.status().held if each.id == name)

    @property
    def held(self):
        """By the venue's books."""
        positions = self.venue.balances([], []).positions
        return {symbol: each.quantity for symbol, each in positions.items() if each.quantity}

    def close(self):
        self._endpoint.stop()
        self._thread.join()
        self.executor.close()


@pytest.fixture
def make_shop(make_desk, tmp_path):
    shops = []

    def make(lines="", **options):
        folder = tmp_path / f"venue{len(shops)}"
        folder.mkdir()
        shops.append(Shop(make_desk(f"ceiling account $8,000\n{lines}", **options), folder))
        return shops[-1]

    yield make
    for shop in shops:
        shop.close()


@pytest.fixture
def shop(make_shop):
    return make_shop("deny short")
