"""An exchange's markets, read again when they are old or have refused an order."""

import math
import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass
from decimal import Decimal

from authority.venues.exchanges.connection import Connection
from authority.venues.listing import Listing
from authority.venues.protocol import RejectedError, VenueError
from authority.venues.wire import Json
from mandate.symbols import canonical

_LIFE_SECONDS = 3600
# The list is large, and an agent that repeats a bad price must not have it read each time.
_DOUBT_SECONDS = 10


@dataclass(frozen=True, kw_only=True)
class Market(Listing):
    # The coin that a spot market trades. A perpetual has none.
    coin: str | None
    # What an order must be worth, or 0.
    least_value: Decimal
    # The exchange's own description.
    info: Json


class Markets:
    def __init__(self, connection: Connection, weight: int, read: Callable[[Json], Market]) -> None:
        self._connection = connection
        self._weight = weight
        self._read = read
        self._by_symbol: dict[str, Market] = {}
        self._by_name: dict[str, Market] = {}
        self._expiry = self._next_doubt = -math.inf

    def get(self, symbol: str) -> Market | None:
        self._load()
        return self._by_symbol.get(symbol)

    def require(self, symbol: str) -> Market:
        if market := self.get(symbol):
            return market
        coin = symbol.partition("/")[0]
        others = [each for each in self._by_symbol if each.startswith(f"{coin}/")][:4]
        hint = f", only {', '.join(others)}" if others else ""
        raise RejectedError(f"{self._connection.name} has no market {symbol}{hint}")

    def among(self, symbols: Iterable[str]) -> list[Market]:
        return [market for symbol in symbols if (market := self.get(symbol))]

    def named(self, name: str) -> Market | None:
        self._load()
        return self._by_name.get(name)

    def require_named(self, name: str) -> Market:
        """The market of a position, which must not be left out because it is newly listed."""
        if market := self.named(name) or (self.doubt() and self.named(name)):
            return market
        raise VenueError(f"{self._connection.name} does not list {name[:40]!a}, which is held")

    def currencies(self) -> set[str]:
        self._load()
        return {market.currency for market in self._by_symbol.values()}

    def doubt(self) -> bool:
        """Have them read again at the next use. False if that was done a moment ago."""
        if time.monotonic() < self._next_doubt:
            return False
        self._expiry, self._next_doubt = -math.inf, time.monotonic() + _DOUBT_SECONDS
        return True

    def _load(self) -> None:
        if time.monotonic() < self._expiry:
            return
        try:
            markets = self._fetch()
        except (VenueError, LookupError, TypeError, ValueError, AttributeError):
            # A cancel must not wait for a list that was read before.
            if not self._by_symbol:
                raise
            self._expiry = time.monotonic() + _DOUBT_SECONDS
            return
        # One that is delisted may still be held, or have an order to account for.
        self._by_symbol |= {market.symbol: market for market in markets}
        self._by_name |= {market.name: market for market in markets}
        self._expiry = time.monotonic() + _LIFE_SECONDS

    def _fetch(self) -> list[Market]:
        markets = []
        for market in self._connection.call("fetch_markets", {}, self._weight):
            # A name that is no symbol can be neither permitted nor booked.
            with suppress(ValueError):
                if market and (market["spot"] or (market["swap"] and market["linear"])):
                    markets.append(self._read(market | {"symbol": canonical(market["symbol"])}))
        if not markets:
            raise VenueError(f"{self._connection.name} lists no markets")
        return markets
