"""Spot markets through ccxt, in the exchange's sandbox unless `live`."""

import logging
import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from decimal import Decimal
from typing import Any
from urllib.parse import urlsplit

from authority.errors import InputError
from authority.extras import require
from authority.venues import wire
from authority.venues.exchanges import EXCHANGES, Json, moment
from authority.venues.protocol import (
    ZERO,
    Balances,
    BusyError,
    Fill,
    Holding,
    Placed,
    Quote,
    RejectedError,
    Ticket,
    Transfer,
    VenueError,
)
from authority.venues.reporting import log
from mandate.numbers import PLACES, plain, to_decimal
from mandate.symbols import canonical

_FINISHED = frozenset({"closed", "canceled", "expired", "rejected"})
_VARIABLES = {"apiKey": "CCXT_API_KEY", "secret": "CCXT_SECRET", "password": "CCXT_PASSWORD"}
# Past this many symbols, asking for every ticker costs no more and keeps the URL short.
_NAMED_TICKERS = 50


class CcxtVenue:
    """Credentials come from CCXT_API_KEY, CCXT_SECRET and, for OKX, CCXT_PASSWORD."""

    pace_seconds = 0.5
    is_remote = True

    def __init__(
        self,
        exchange: str,
        *,
        live: bool = False,
        url: str | None = None,
        environment: Mapping[str, str] = os.environ,
        timeout_seconds: float = wire.TIMEOUT_SECONDS,
    ) -> None:
        if exchange not in EXCHANGES:
            raise InputError(
                f"{exchange[:40]!a} is not a supported exchange. It must be known to find any"
                " order by its client id, or a time-out could not be settled. Use one of"
                f" {', '.join(EXCHANGES)}"
            )
        self.name = f"ccxt:{exchange} ({'live' if live else 'sandbox'})"
        self._exchange = EXCHANGES[exchange]
        self._ccxt = require("ccxt", "ccxt")
        options = {"fetchMarkets": {"types": ["spot"]}, "fetchMargins": False}
        self._client = client = getattr(self._ccxt, exchange)(
            {"timeout": int(timeout_seconds * 1000), "options": options}
        )
        client.options["maxRetriesOnFailure"] = 0
        client.has["fetchCurrencies"] = False
        client.number = str
        # At debug level ccxt would log its request headers, which hold the key.
        client.logger = logging.Logger("ccxt", logging.WARNING)
        if not live:
            client.set_sandbox_mode(True)
        apis = client.urls["api"]
        own = urlsplit(client.implode_hostname(apis.get("private") or apis["rest"]))
        if base := wire.endpoint(url, f"https://{own.netloc}", live=live):
            client.urls["api"] = {api: base + urlsplit(apis[api]).path for api in apis}
        self._secrets = []
        for field, variable in _VARIABLES.items():
            if client.requiredCredentials[field]:
                self._secrets.append(wire.credential(environment, variable))
                setattr(client, field, self._secrets[-1])
        self.access = wire.access(self.name, base, client.apiKey)
        self._markets: dict[str, Json] = {}
        self._histories: dict[tuple[str, str, Decimal], tuple[Fill, ...]] = {}
        self._unpriced: set[str] = set()

    def check(self, ticket: Ticket) -> None:
        with self._asking():
            self._arguments(ticket)

    def send(self, ticket: Ticket) -> None:
        with self._asking():
            self._client.create_order(*self._arguments(ticket))

    def find(self, ticket: Ticket) -> Placed | None:
        with self._asking():
            order = self._order(ticket)
            if order is None:
                return None
            fills = self._fills(ticket, order)
            return Placed(
                open=order["status"] not in _FINISHED,
                status=wire.scrubbed(str(order["status"]), ()),
                terms_id=ticket.client_id,
                fills=fills or (),
                complete=fills is not None,
            )

    def cancel(self, ticket: Ticket) -> None:
        with self._asking(), suppress(self._ccxt.OrderNotFound):
            order = self._order(ticket)
            if order and order["status"] not in _FINISHED:
                self._client.cancel_order(order["id"], order["symbol"])

    def cancel_exit(self, ticket: Ticket) -> None:
        raise RejectedError(f"{self.name} has no attached exits")

    def replace(self, ticket: Ticket, new: Ticket) -> None:
        # ccxt's edit_order is often a cancel and a new order, and a fill between the two would take
        # the total past the permit.
        raise RejectedError(f"{self.name} cannot replace an order: cancel it and send a new one")

    def prices(self, symbols: Sequence[str]) -> dict[str, Quote]:
        with self._asking():
            markets = self._spot()
            names = {markets[symbol]["symbol"]: symbol for symbol in symbols if symbol in markets}
            if not names:
                return {}
            asked = datetime.now(UTC)
            named = list(names) if len(names) <= _NAMED_TICKERS else None
            return {
                names[name]: Quote(
                    to_decimal(ticker["last"]),
                    moment(ticker["timestamp"]) if ticker["timestamp"] else asked,
                )
                for name, ticker in self._client.fetch_tickers(named).items()
                if name in names and wire.number(ticker["last"]) > 0
            }

    def balances(self, currencies: Sequence[str], symbols: Sequence[str]) -> Balances:
        with self._asking():
            markets = self._spot()
            totals = self._client.fetch_balance()["total"]
            cash, held = ZERO, {}
            for asset, total in totals.items():
                units = to_decimal(total)
                if asset in currencies:
                    cash += units
                elif units:
                    pairs = [f"{asset}/{currency}" for currency in currencies]
                    listed = [pair for pair in pairs if pair in markets] or pairs
                    held[next((s for s in symbols if s in listed), listed[0])] = units
        quotes = self.prices(list(held))
        for symbol in held.keys() - quotes.keys():
            # Leaving out what the book holds would free its exposure.
            if symbol in symbols and symbol in markets:
                raise VenueError(f"{self.name} has no price for {symbol}, which is held")
            if symbol not in self._unpriced:
                self._unpriced.add(symbol)
                log.warning("%a is held but has no price, so statements leave it out", symbol)
        return Balances(cash, {s: Holding(held[s], quote.price) for s, quote in quotes.items()})

    def transfers(self, currencies: Sequence[str], since: datetime) -> list[Transfer]:
        with self._asking():
            quoted = {market["quote"] for market in self._spot().values()}
            start = int(since.timestamp() * 1000)
            return [
                transfer
                for currency in currencies
                if currency in quoted
                for transfer in self._exchange.transfers(self._client, currency, start)
            ]

    @contextmanager
    def _asking(self) -> Iterator[None]:
        ccxt = self._ccxt
        # Not ExchangeError itself: ccxt also raises that for a broken connection.
        refusals = (
            ccxt.InvalidOrder,
            ccxt.InsufficientFunds,
            ccxt.BadRequest,
            ccxt.AuthenticationError,
            ccxt.OperationRejected,
        )
        try:
            with wire.reading(self.name):
                yield
        except ccxt.BaseError as error:
            message = wire.scrubbed(f"{type(error).__name__}: {error}", self._secrets)
            if isinstance(error, ccxt.RateLimitExceeded | ccxt.DDoSProtection):
                headers = self._client.last_response_headers or {}
                raise BusyError(message, wire.wait_seconds(headers.get("Retry-After"))) from None
            raise (RejectedError if isinstance(error, refusals) else VenueError)(message) from None

    def _spot(self) -> dict[str, Json]:
        if not self._markets:
            for market in self._client.load_markets().values():
                # A name that is no symbol can be neither permitted nor booked.
                with suppress(ValueError):
                    if market["spot"]:
                        self._markets[canonical(market["symbol"])] = market
        return self._markets

    def _arguments(self, ticket: Ticket) -> tuple[Any, ...]:
        market = self._spot().get(ticket.symbol)
        if market is None:
            raise RejectedError(f"{self.name} has no spot market {ticket.symbol}")
        ticket.require_listing(Decimal(1), market["quote"])
        if ticket.has_exits:
            raise RejectedError(f"{self.name} cannot attach exits, and no order goes without them")
        name = market["symbol"]
        # ccxt rounds a price to the nearest tick, which may be past what was permitted.
        for price in filter(None, (ticket.limit, ticket.trigger)):
            if to_decimal(self._client.price_to_precision(name, plain(price))) != price:
                tick = plain(to_decimal(market["precision"]["price"]))
                raise RejectedError(
                    f"{self.name} prices {ticket.symbol} in steps of {tick}: round {plain(price)}"
                )
        amount = self._client.amount_to_precision(name, plain(ticket.quantity))
        if to_decimal(amount) > ticket.quantity:
            raise RejectedError(f"{self.name} would round the quantity up to {amount}")
        parameters = {"clientOrderId": ticket.client_id}
        if ticket.trigger is not None:
            if not self._exchange.stops:
                raise RejectedError(f"{self.name} cannot find a stop order by its client id")
            parameters["stopLossPrice"] = plain(ticket.trigger)
        if ticket.limit is None:
            return name, "market", ticket.side, amount, None, parameters
        return name, "limit", ticket.side, amount, plain(ticket.limit), parameters

    def _order(self, ticket: Ticket) -> Json | None:
        market = self._spot().get(ticket.symbol)
        if market is None:
            return None
        try:
            order = self._client.fetch_order(
                "", market["symbol"], {"clientOrderId": ticket.client_id}
            )
        except self._ccxt.OrderNotFound:
            return None
        if order["clientOrderId"] != ticket.client_id:
            raise VenueError(f"{self.name} answered about another order than it was asked about")
        return dict(order)

    def _fills(self, ticket: Ticket, order: Json) -> tuple[Fill, ...] | None:
        """The order's fills, or None while they do not add up to what the order says is filled."""
        if order["filled"] is None:
            return None
        filled = to_decimal(order["filled"])
        key = (order["symbol"], order["id"], filled)
        if not filled or key in self._histories:
            return self._histories.get(key, ())
        trades = sorted(self._trades(order), key=lambda trade: int(trade["id"]))
        if sum(to_decimal(trade["amount"]) for trade in trades) != filled:
            return None
        if len(self._histories) > 4096:
            self._histories.clear()
        market = self._spot()[ticket.symbol]
        self._histories[key] = tuple(_fill(trade, market, ticket.side) for trade in trades)
        return self._histories[key]

    def _trades(self, order: Json) -> list[Json]:
        trades: dict[str, Json] = {}
        page: list[Json] = []
        size = self._exchange.page_size
        for _ in range(wire.MAX_PAGES):
            parameters = self._exchange.trades_page(order["id"], page)
            page = self._client.fetch_my_trades(order["symbol"], None, size, parameters)
            trades |= {trade["id"]: trade for trade in page if trade["order"] == order["id"]}
            if len(page) < size:
                return list(trades.values())
        raise VenueError(f"{self.name}'s history goes on for more than {wire.MAX_PAGES} pages")


def _fill(trade: Json, market: Json, side: str) -> Fill:
    quantity, price, fee = to_decimal(trade["amount"]), to_decimal(trade["price"]), ZERO
    for charge in trade["fees"] or []:
        cost = wire.number(charge.get("cost"))
        if charge.get("currency") == market["quote"]:
            fee += cost
        elif charge.get("currency") == market["base"]:
            # Units that never arrived are booked as a fee of their worth, which leaves both the
            # position and the cash as the exchange has them.
            quantity += -cost if side == "buy" else cost
            fee += cost * price
    return Fill(quantity, price, round(fee, PLACES), moment(trade["timestamp"]))
