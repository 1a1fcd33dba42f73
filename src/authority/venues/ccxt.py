"""Spot markets and linear perpetuals through ccxt, in the exchange's sandbox unless `live`."""

import os
from collections.abc import Hashable, Mapping, Sequence
from contextlib import suppress
from datetime import datetime

from authority.errors import InputError
from authority.venues import wire
from authority.venues.checkup import Rights
from authority.venues.exchanges import EXCHANGES
from authority.venues.exchanges.connection import Connection, UnknownOrderError
from authority.venues.exchanges.exchange import Order
from authority.venues.listing import Listing
from authority.venues.protocol import (
    ZERO,
    Activity,
    Altered,
    Balances,
    Fill,
    Placed,
    Quote,
    RejectedError,
    Ticket,
    TooSmallError,
    Transfer,
    VenueError,
)

_REMEMBERED_ORDERS = 4096


class CcxtVenue:
    """Credentials come from CCXT_API_KEY, CCXT_SECRET and, for OKX, CCXT_PASSWORD.

    Hyperliquid's come from CCXT_WALLET_ADDRESS and CCXT_PRIVATE_KEY.
    """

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
        kind = EXCHANGES[exchange]
        connection = Connection(exchange, kind.dialect, environment, live, url, timeout_seconds)
        self.name, self.access, self.real = connection.name, connection.access, live
        self.pace_seconds = kind.pace_seconds
        self._client = connection.client
        self._exchange = kind(connection)
        self._markets = self._exchange.markets
        # The exchange's ids of open orders by client id, so that a cancel takes one request.
        self._open: dict[str, str] = {}
        self._quotes: dict[str, Quote] = {}
        self._histories: dict[Hashable, tuple[Fill, ...]] = {}

    def check(self, ticket: Ticket) -> None:
        with wire.reading(self.name):
            self._fitted(ticket)

    def send(self, ticket: Ticket) -> None:
        with wire.reading(self.name):
            terms = self._fitted(ticket)
            try:
                name = self._exchange.place(terms, self._markets.require(ticket.symbol))
            except RejectedError as error:
                if self._is_worth_too_little(terms):
                    raise TooSmallError(str(error)) from None
                # It may be that a step has changed.
                self._markets.doubt()
                raise
            if name:
                self._open[ticket.client_id] = name

    def find(self, ticket: Ticket) -> Placed | None:
        with wire.reading(self.name):
            order = self._order(ticket)
            if order is None:
                return None
            fills = self._fills(ticket, order)
            grown = order.open and order.quantity > ticket.quantity
            return Placed(
                open=order.open,
                status=wire.scrubbed(order.status.lower(), ()),
                terms_id=ticket.client_id,
                fills=fills or (),
                complete=fills is not None,
                altered=Altered(order.quantity - order.filled, order.limit, ticket.trigger)
                if grown
                else None,
            )

    def working(self) -> Mapping[str, Hashable]:
        with wire.reading(self.name):
            orders = [order for order in self._exchange.open_orders() if order.client_id]
            self._open = {order.client_id: order.id for order in orders}
            return {order.client_id: order for order in orders}

    def cancel(self, ticket: Ticket) -> None:
        # It may have finished a moment ago, which `find` will show.
        with wire.reading(self.name), suppress(UnknownOrderError):
            if ticket.client_id not in self._open:
                self._order(ticket)
            if name := self._open.get(ticket.client_id):
                self._exchange.cancel(name, self._markets.require(ticket.symbol))
                del self._open[ticket.client_id]

    def cancel_exit(self, ticket: Ticket) -> None:
        raise RejectedError(f"{self.name} has no attached exits")

    def replace(self, ticket: Ticket, new: Ticket) -> None:
        # An exchange's edit is often a cancel and a new order, and a fill between the two would
        # take the total past the permit.
        raise RejectedError(f"{self.name} cannot replace an order: cancel it and send a new one")

    def prices(self, symbols: Sequence[str]) -> dict[str, Quote]:
        with wire.reading(self.name):
            quotes = self._exchange.quotes(symbols)
            self._quotes |= quotes
            return quotes

    def balances(self, currencies: Sequence[str], symbols: Sequence[str]) -> Balances:
        with wire.reading(self.name):
            return self._exchange.balances(currencies, symbols)

    def transfers(self, currencies: Sequence[str], since: datetime) -> list[Transfer]:
        with wire.reading(self.name):
            return list({t.id: t for t in self._exchange.transfers(currencies, since)}.values())

    def activities(
        self, currencies: Sequence[str], symbols: Sequence[str], since: datetime
    ) -> Sequence[Activity]:
        with wire.reading(self.name):
            listed = {each.id: each for each in self._exchange.activities(currencies, since)}
            return sorted(listed.values(), key=lambda each: (each.time, each.id))

    def listings(self, symbols: Sequence[str]) -> Mapping[str, str]:
        self.require_one_way(symbols)
        with wire.reading(self.name):
            return {market.symbol: market.currency for market in self._markets.among(symbols)}

    def listing(self, symbol: str) -> Listing:
        with wire.reading(self.name):
            return self._markets.require(symbol)

    def is_open(self, symbol: str) -> bool:
        return True

    def rights(self) -> Rights:
        with wire.reading(self.name):
            return self._exchange.rights()

    def clock(self) -> datetime:
        with wire.reading(self.name):
            return self._exchange.clock()

    def require_one_way(self, symbols: Sequence[str]) -> None:
        with wire.reading(self.name):
            for market in self._markets.among(symbols):
                self._exchange.require_one_way(market)

    def _fitted(self, ticket: Ticket) -> Ticket:
        if ticket.has_exits or ticket.target is not None:
            raise RejectedError(f"{self.name} cannot attach exits to an order")
        if ticket.time_in_force == "day":
            raise RejectedError(f"{self.name} has no day orders")
        if ticket.trigger is not None and ticket.time_in_force == "ioc":
            raise RejectedError(f"{self.name} has no stop order that is immediate or cancelled")
        try:
            terms = self._markets.require(ticket.symbol).fitted(ticket)
        except RejectedError:
            if not self._markets.doubt():
                raise
            terms = self._markets.require(ticket.symbol).fitted(ticket)
        self._exchange.check(terms, self._markets.require(ticket.symbol))
        return terms

    def _is_worth_too_little(self, ticket: Ticket) -> bool:
        """A perpetual can be closed however little is left."""
        market, quote = self._markets.require(ticket.symbol), self._quotes.get(ticket.symbol)
        if not (market.coin and quote):
            return False
        return ticket.quantity * max(quote.price, ticket.limit or ZERO) < market.least_value

    def _order(self, ticket: Ticket) -> Order | None:
        market = self._markets.get(ticket.symbol)
        order = self._exchange.order(ticket.client_id, market) if market else None
        if order and order.client_id != ticket.client_id:
            raise VenueError(f"{self.name} answered about another order than it was asked about")
        if order and order.open:
            self._open[ticket.client_id] = order.id
        else:
            self._open.pop(ticket.client_id, None)
        return order

    def _fills(self, ticket: Ticket, order: Order) -> tuple[Fill, ...] | None:
        """The order's fills, or None while they do not add up to what the order says is filled."""
        key = (ticket.symbol, order.id, order.filled)
        if not order.filled or key in self._histories:
            return self._histories.get(key, ())
        market = self._markets.require(ticket.symbol)
        listed = {trade.id: trade for trade in self._exchange.trades(order, market)}
        trades = sorted(listed.values(), key=lambda trade: (trade.time, trade.sequence, trade.id))
        units = sum(trade.quantity for trade in trades)
        if units != order.filled and not (order.shrunk and units < order.filled):
            return None
        fills = tuple(trade.fill(market, ticket.side) for trade in trades)
        if len(self._histories) > _REMEMBERED_ORDERS:
            self._histories.clear()
        self._histories[key] = fills
        return fills
