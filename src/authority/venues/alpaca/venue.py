"""The Alpaca venue, on its paper endpoint unless `live`."""

import os
import time
from collections.abc import Hashable, Mapping, Sequence
from datetime import datetime
from decimal import Decimal

from authority.venues import wire
from authority.venues.alpaca import activities, prices
from authority.venues.alpaca.api import AlpacaApi, moment
from authority.venues.alpaca.assets import Assets, booked_symbol, order_body
from authority.venues.alpaca.fills import FillHistory
from authority.venues.alpaca.orders import Orders
from authority.venues.checkup import Rights
from authority.venues.listing import Listing
from authority.venues.protocol import (
    ZERO,
    Activity,
    Balances,
    Holding,
    Placed,
    Quote,
    RejectedError,
    Ticket,
    Transfer,
    VenueError,
    total,
)
from authority.venues.wire import Json
from mandate.numbers import to_decimal

# The highest fee on crypto, with room for rounding.
_COIN_FEE = Decimal("0.0026")
_CLOCK_SECONDS = 5


class AlpacaVenue:
    """Credentials come from APCA_API_KEY_ID and APCA_API_SECRET_KEY."""

    # Alpaca allows 200 requests a minute.
    pace_seconds = 1.0
    is_remote = True

    def __init__(
        self,
        *,
        live: bool = False,
        url: str | None = None,
        environment: Mapping[str, str] = os.environ,
        timeout_seconds: float = wire.TIMEOUT_SECONDS,
    ) -> None:
        self.name, self.real = "alpaca (live)" if live else "alpaca (paper)", live
        self._api = AlpacaApi(environment, live, url, timeout_seconds)
        self.access = self._api.access
        self._assets = Assets(self._api)
        self._history = FillHistory(self._api)
        self._orders = Orders(self._api, self._history)
        self._hours = (float("-inf"), True)
        # By pair, what the latest purchases that were looked at have bought.
        self._bought: dict[str, dict[str, Decimal]] = {}

    def check(self, ticket: Ticket) -> None:
        with wire.reading("Alpaca"):
            self._body(ticket)

    def send(self, ticket: Ticket) -> None:
        with wire.reading("Alpaca"):
            body = self._body(ticket)
            try:
                self._orders.send(body)
            except RejectedError:
                # It may be that a step has changed.
                self._assets.forget(ticket.symbol)
                raise

    def find(self, ticket: Ticket) -> Placed | None:
        with wire.reading("Alpaca"):
            placed = self._orders.find(ticket)
            if placed and placed.fills and ticket.side == "buy" and "/" in ticket.symbol:
                bought = self._bought.get(ticket.symbol, {}) | {
                    ticket.client_id: total(placed.fills)
                }
                self._bought[ticket.symbol] = dict(list(bought.items())[-50:])
            return placed

    def working(self) -> Mapping[str, Hashable]:
        with wire.reading("Alpaca"):
            return self._orders.working()

    def cancel(self, ticket: Ticket) -> None:
        with wire.reading("Alpaca"):
            self._orders.cancel(ticket)

    def cancel_exit(self, ticket: Ticket) -> None:
        with wire.reading("Alpaca"):
            self._orders.cancel_exit(ticket)

    def replace(self, ticket: Ticket, new: Ticket) -> None:
        with wire.reading("Alpaca"):
            self._orders.replace(ticket, self._body(new))

    def prices(self, symbols: Sequence[str]) -> dict[str, Quote]:
        with wire.reading("Alpaca"):
            return prices.latest(self._api, self._assets, symbols)

    def balances(self, currencies: Sequence[str], symbols: Sequence[str]) -> Balances:
        with wire.reading("Alpaca"):
            account = self._api.get("/account")
            cash = to_decimal(account["cash"])
            if (currency := account.get("currency") or "USD") not in currencies:
                raise VenueError(
                    f"the Alpaca account is in {currency!a}, which the mandate does not count"
                )
            positions = dict(
                self._holding(p, symbols) for p in wire.rows(self._api.get("/positions"))
            )
            worth = (wire.number(account.get(f"{side}_market_value")) for side in ("long", "short"))
            if not positions and any(worth):
                raise VenueError("Alpaca lists no positions for an account that it says has some")
            return Balances(cash, positions)

    def transfers(self, currencies: Sequence[str], since: datetime) -> list[Transfer]:
        with wire.reading("Alpaca"):
            return activities.transfers(self._api, since)

    def activities(
        self, currencies: Sequence[str], symbols: Sequence[str], since: datetime
    ) -> Sequence[Activity]:
        with wire.reading("Alpaca"):
            kinds = {symbol: self._assets.classified(symbol) for symbol in symbols}
            securities = [symbol for symbol, kind in kinds.items() if kind and kind[0] != "crypto"]
            listed = [
                *activities.activities(self._api, securities, since),
                *self._history.corrections(since),
            ]
            return sorted({each.id: each for each in listed}.values(), key=lambda each: each.time)

    def listings(self, symbols: Sequence[str]) -> Mapping[str, str]:
        """What cannot be a pair is taken to be listed, since asking costs a request for each."""
        with wire.reading("Alpaca"):
            return {s: kind[2] for s in symbols if (kind := self._assets.classified(s))}

    def listing(self, symbol: str) -> Listing:
        with wire.reading("Alpaca"):
            return self._assets.require(symbol)

    def is_open(self, symbol: str) -> bool:
        with wire.reading("Alpaca"):
            if (kind := self._assets.classified(symbol)) and kind[0] == "crypto":
                return True
            if time.monotonic() >= self._hours[0]:
                try:
                    is_open = {True: True, False: False}[self._api.get("/clock")["is_open"]]
                except wire.AbsentError:
                    is_open = True
                self._hours = (time.monotonic() + _CLOCK_SECONDS, is_open)
            return self._hours[1]

    def rights(self) -> Rights:
        with wire.reading("Alpaca"):
            account = self._api.get("/account")
            bars = ("trading_blocked", "account_blocked", "trade_suspended_by_user")
            active = wire.text(account["status"]) in ("ACTIVE", "PAPER_ONLY")
            return Rights(active and not any(map(account.get, bars)), None)

    def clock(self) -> datetime:
        with wire.reading("Alpaca"):
            return moment(self._api.get("/clock")["timestamp"])

    def require_one_way(self, symbols: Sequence[str]) -> None:
        """Alpaca has no other mode."""

    def _body(self, ticket: Ticket) -> Json:
        return order_body(ticket, self._assets.require(ticket.symbol))

    def _holding(self, held: Json, symbols: Sequence[str]) -> tuple[str, Holding]:
        crypto = wire.text(held["asset_class"]) == "crypto"
        symbol = booked_symbol(held["symbol"], symbols, crypto=crypto)
        units = to_decimal(held["qty"])
        units = {"long": units, "short": -abs(units)}[held["side"]]
        # A delisted share has no price, and a worthless one has the price 0.
        price = None if held.get("current_price") is None else to_decimal(held["current_price"])
        bought = max(units, sum(self._bought.get(symbol, {}).values(), ZERO)) if crypto else ZERO
        return symbol, Holding(units, price, bought * _COIN_FEE)
