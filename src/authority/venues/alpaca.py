"""Stocks, options and crypto at Alpaca, on its paper endpoint unless `live`."""

import os
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from datetime import datetime
from decimal import Decimal
from functools import lru_cache
from typing import Any
from urllib.parse import quote

from authority.venues import wire
from authority.venues.alpaca_api import AlpacaApi, NotFoundError, moment
from authority.venues.alpaca_history import FillHistory
from authority.venues.protocol import (
    Balances,
    Holding,
    Placed,
    Quote,
    RejectedError,
    Ticket,
    Transfer,
    VenueError,
)
from authority.venues.reporting import log
from mandate.numbers import plain, to_decimal
from mandate.symbols import canonical, is_option, quote_currency, squashed

# Every other status, `done_for_day` and any that Alpaca adds, may still trade.
_FINISHED = frozenset({"filled", "canceled", "expired", "rejected"})
_FINEST_QUANTITY = Decimal("1e-9")
_CRYPTO_POSITION = re.compile(r"(.+?)(USDT|USDC|USD|BTC)")
_SYMBOLS_PER_REQUEST = 100

Json = dict[str, Any]


class AlpacaVenue:
    """Credentials come from APCA_API_KEY_ID and APCA_API_SECRET_KEY."""

    # Alpaca allows 200 requests a minute, and finding an order with exits takes two.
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
        self.name = "alpaca (live)" if live else "alpaca (paper)"
        self._api = AlpacaApi(environment, live, url, timeout_seconds)
        self.access = self._api.access
        self._listing = lru_cache(maxsize=4096)(self._fetch_listing)
        self._history = FillHistory(self._api)

    def check(self, ticket: Ticket) -> None:
        with wire.reading("Alpaca"):
            self._body(ticket)

    def send(self, ticket: Ticket) -> None:
        with wire.reading("Alpaca"):
            self._api.change("post", "/orders", self._body(ticket))

    def find(self, ticket: Ticket) -> Placed | None:
        with wire.reading("Alpaca"):
            chain = self._chain(ticket)
            if not chain:
                return None
            order = chain[-1]
            legs = order.get("legs") or []
            fills = self._history.fills(chain, carried=wire.number(order["filled_qty"]))
            exit_fills = self._history.fills(legs)
            return Placed(
                open=order["status"] not in _FINISHED,
                status=wire.scrubbed(order["status"], ()),
                terms_id=order["client_order_id"],
                fills=fills or (),
                complete=fills is not None and exit_fills is not None,
                replacing=order["status"] == "pending_replace",
                # Legs that the answer leaves out are not known to be finished.
                exit_open=any(leg["status"] not in _FINISHED for leg in legs)
                or (ticket.has_exits and bool(fills) and not legs),
                exit_fills=exit_fills or (),
            )

    def cancel(self, ticket: Ticket) -> None:
        with wire.reading("Alpaca"):
            self._cancel(self._chain(ticket)[-1:])

    def cancel_exit(self, ticket: Ticket) -> None:
        with wire.reading("Alpaca"):
            self._cancel(self._chain(ticket)[-1].get("legs") or [])

    def replace(self, ticket: Ticket, new: Ticket) -> None:
        with wire.reading("Alpaca"):
            order = self._chain(ticket)[-1]
            if ticket.has_exits or wire.number(order["filled_qty"]):
                raise RejectedError(
                    "an Alpaca order that has exits or fills is not replaced, as it could end up"
                    " larger than permitted or without its stop: cancel it and send a new one"
                )
            if (new.limit is None) != (ticket.limit is None):
                raise RejectedError("Alpaca cannot give a limit to an order that has none")
            terms = self._body(new)
            body: Json = {
                key: terms[key] for key in ("client_order_id", "limit_price") if key in terms
            }
            # Alpaca refuses a `qty` for a fractional order, even an unchanged one.
            if to_decimal(terms["qty"]) != to_decimal(order["qty"]):
                body["qty"] = terms["qty"]
            self._api.change("patch", f"/orders/{order['id']}", body)

    def prices(self, symbols: Sequence[str]) -> dict[str, Quote]:
        feeds: dict[tuple[str, str], dict[str, str]] = {}
        for symbol in symbols:
            if quote_currency(symbol):
                feed = ("v1beta3", "/crypto/us/latest/trades")
            elif is_option(symbol):
                feed = ("v1beta1", "/options/trades/latest")
            else:
                feed = ("v2", "/stocks/trades/latest")
            feeds.setdefault(feed, {})[_spelled(symbol)] = symbol
        quotes = {}
        with wire.reading("Alpaca"):
            for feed, names in feeds.items():
                for name, trade in self._latest(feed, list(names)).items():
                    if name in names and trade and wire.number(trade.get("p")) > 0:
                        quotes[names[name]] = Quote(to_decimal(trade["p"]), moment(trade["t"]))
        return quotes

    def balances(self, currencies: Sequence[str], symbols: Sequence[str]) -> Balances:
        with wire.reading("Alpaca"):
            account = self._api.get("/account")
            if (currency := account.get("currency") or "USD") not in currencies:
                raise VenueError(
                    f"the Alpaca account is in {currency!a}, which the mandate does not count"
                )
            positions = {}
            for held in self._api.get("/positions"):
                units = to_decimal(held["qty"])
                price = wire.number(held.get("current_price")) or abs(
                    to_decimal(held["avg_entry_price"])
                )
                positions[_position_symbol(held, symbols)] = Holding(
                    -abs(units) if held["side"] == "short" else units,
                    # A worthless position still counts, and a mark must be above zero.
                    price or _FINEST_QUANTITY,
                )
            return Balances(to_decimal(account["cash"]), positions)

    def transfers(self, currencies: Sequence[str], since: datetime) -> list[Transfer]:
        with wire.reading("Alpaca"):
            return [
                Transfer(row["id"], to_decimal(row["net_amount"]), moment(row["date"]))
                for row in self._api.activities("CSD,CSW,JNLC,ACATC", since)
                if row.get("status") != "canceled" and wire.number(row["net_amount"])
            ]

    def _fetch_listing(self, symbol: str) -> Json:
        path = "/options/contracts/" if is_option(symbol) else "/assets/"
        try:
            return dict(self._api.get(path + quote(_spelled(symbol), safe="")))
        except NotFoundError:
            raise RejectedError(f"Alpaca does not list {symbol}") from None

    def _body(self, ticket: Ticket) -> Json:
        listing = self._listing(ticket.symbol)
        # Alpaca also answers to BTCUSD, which the gate took for a stock of that name.
        if canonical(listing["symbol"]) != canonical(_spelled(ticket.symbol)):
            raise RejectedError(f"Alpaca calls this {canonical(listing['symbol'])}: order it so")
        option, pair = is_option(ticket.symbol), quote_currency(ticket.symbol)
        multiplier = listing.get("multiplier") or listing["size"] if option else 1
        ticket.require_listing(to_decimal(multiplier), pair or "USD")
        step = wire.number(listing.get("min_trade_increment")) or _FINEST_QUANTITY
        quantity = ticket.quantity // step * step
        if not quantity:
            raise RejectedError(f"Alpaca trades {ticket.symbol} in steps of {plain(step)}")
        fractional = quantity % 1 != 0
        if ticket.has_exits and (option or pair or fractional):
            raise RejectedError("Alpaca attaches exits only to orders for whole shares")
        kind = "market" if ticket.limit is None else "limit"
        if ticket.trigger is not None:
            kind = "stop" if ticket.limit is None else "stop_limit"
        # Exits inherit the time in force, and a stop must not lapse at the close.
        lasting = pair or ticket.has_exits or not (option or fractional or kind == "market")
        body: Json = {
            "client_order_id": ticket.client_id,
            "symbol": _spelled(ticket.symbol),
            "side": ticket.side,
            "qty": plain(quantity),
            "type": kind,
            "time_in_force": "gtc" if lasting else "day",
        }
        if ticket.limit is not None:
            body["limit_price"] = plain(ticket.limit)
        if ticket.trigger is not None:
            body["stop_price"] = plain(ticket.trigger)
        if ticket.stop_loss is not None:
            body["stop_loss"] = {"stop_price": plain(ticket.stop_loss)}
        if ticket.take_profit is not None:
            body["take_profit"] = {"limit_price": plain(ticket.take_profit)}
        if ticket.has_exits:
            body["order_class"] = "bracket" if ticket.stop_loss and ticket.take_profit else "oto"
        return body

    def _chain(self, ticket: Ticket) -> list[Json]:
        """The order and its replacements, each of which Alpaca keeps as an order of its own."""
        try:
            chain = [self._api.get("/orders:by_client_order_id", client_order_id=ticket.client_id)]
        except NotFoundError:
            return []
        if ticket.has_exits:
            chain = [self._api.get(f"/orders/{chain[0]['id']}", nested="true")]
        while chain[-1]["status"] == "replaced":
            if len(chain) > wire.MAX_PAGES:
                raise VenueError("Alpaca's chain of replacements does not end")
            chain.append(self._api.get(f"/orders/{chain[-1]['replaced_by']}", nested="true"))
        return chain

    def _cancel(self, orders: list[Json]) -> None:
        for order in orders:
            if order["status"] not in _FINISHED | {"pending_cancel"}:
                # It may have finished a moment ago, which `find` will show.
                with suppress(NotFoundError):
                    self._api.change("delete", f"/orders/{order['id']}")

    def _latest(self, feed: tuple[str, str], names: list[str]) -> Json:
        if len(names) <= _SYMBOLS_PER_REQUEST:
            try:
                return dict(self._api.market_data(*feed, symbols=",".join(names))["trades"] or {})
            except RejectedError as error:
                # One malformed symbol fails the whole request, and must not starve the others.
                if "symbol" not in str(error):
                    # Nor must a feed that the account has not subscribed to.
                    log.warning("no prices from %s: %s", feed[1], error)
                    return {}
                if len(names) == 1:
                    return {}
        half = len(names) // 2
        return self._latest(feed, names[:half]) | self._latest(feed, names[half:])


def _spelled(symbol: str) -> str:
    return squashed(symbol).removeprefix("O:") if is_option(symbol) else symbol


def _position_symbol(held: Json, symbols: Sequence[str]) -> str:
    """Positions say BTCUSD where orders say BTC/USD."""
    name = canonical(held["symbol"])
    if held["asset_class"] == "crypto" and (pair := _CRYPTO_POSITION.fullmatch(squashed(name))):
        return f"{pair[1]}/{pair[2]}"
    return next((symbol for symbol in symbols if _spelled(symbol) == name), name)
