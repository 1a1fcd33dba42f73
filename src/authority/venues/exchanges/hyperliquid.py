"""Hyperliquid's perpetuals.

Actions are built here and only signed by ccxt, whose own calls would first approve a builder fee
and set a referrer.
"""

import hashlib
import re
import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from decimal import Decimal
from typing import Any

from authority.errors import InputError
from authority.venues import wire
from authority.venues.checkup import Rights
from authority.venues.exchanges.allowance import Limit
from authority.venues.exchanges.connection import Connection, Dialect, UnknownOrderError
from authority.venues.exchanges.exchange import Exchange, Order, Trade, moment
from authority.venues.exchanges.hyperliquid_history import CURRENCY, History
from authority.venues.exchanges.markets import Market
from authority.venues.protocol import (
    Activity,
    Balances,
    BusyError,
    Holding,
    Quote,
    RejectedError,
    Ticket,
    Transfer,
    VenueError,
)
from authority.venues.wire import Json
from mandate.numbers import PLACES, plain, to_decimal

_WEIGHTS = {"clearinghouseState": 2, "orderStatus": 2, "exchangeStatus": 2, "userRole": 60}
# There are no market orders: one is a limit this far from the mark, immediate or cancelled.
_ENTRY_SLIPPAGE, _EXIT_SLIPPAGE = Decimal("0.01"), Decimal("0.05")
# After this long, a finished order's fills are all listed.
_SETTLED = timedelta(seconds=30)
_MODE_SECONDS = 600


class Hyperliquid(Exchange):
    dialect = Dialect(markets="swap", limit=Limit(1200, 60, shared=True), verdict="status")
    # The list of open orders and the mark prices weigh 20 each.
    pace_seconds = 3.0
    markets_weight = 20

    def __init__(self, connection: Connection) -> None:
        super().__init__(connection)
        client = connection.client
        if not re.fullmatch("0x[0-9a-fA-F]{40}", client.walletAddress):
            raise InputError("CCXT_WALLET_ADDRESS is 0x and 40 hexadecimal digits: copy it again")
        if not re.fullmatch("(0x)?(?!0{64}|[fF]{31})[0-9a-fA-F]{64}", client.privateKey):
            raise InputError("CCXT_PRIVATE_KEY is 0x and 64 hexadecimal digits: copy it again")
        self._user: str = client.walletAddress.lower()
        self._signer = client.eth_get_address_from_private_key(client.privateKey[-64:]).lower()
        self._history = History(self._info, self._user, self.markets)
        self._nonce = 0
        self._standard_until = time.monotonic()
        self._signs_for: str | None = None

    def market(self, listed: Json) -> Market:
        """Prices have five significant digits, and whole numbers are always allowed."""
        finest = Decimal(1).scaleb(int(listed["info"]["szDecimals"]) - 6)
        # ccxt's tick is right only near the price at which it read the market.
        market = super().market(listed | {"precision": listed["precision"] | {"price": finest}})
        return replace(
            market,
            name=listed["info"]["name"],
            tick=lambda price: max(finest, Decimal(1).scaleb(min(price.adjusted() - 4, 0))),
        )

    def check(self, ticket: Ticket, market: Market) -> None:
        """An order goes to the account of the key that signs it, whichever address is watched."""
        try:
            with wire.reading(self.connection.name):
                self._signs_for = self._signs_for or self._account_of_the_key()
        except VenueError as error:
            # A stop must not wait for the answer.
            if not (ticket.reduce_only or isinstance(error, wire.AbsentError)):
                raise
        if self._signs_for not in (None, self._user):
            raise RejectedError(
                "CCXT_PRIVATE_KEY trades for another account than CCXT_WALLET_ADDRESS: give the"
                " key of one of that account's API wallets"
            )

    def place(self, ticket: Ticket, market: Market) -> str | None:
        kind: Json = {"limit": {"tif": ticket.time_in_force.title() if ticket.limit else "Ioc"}}
        if ticket.trigger is not None:
            stop = {"isMarket": ticket.limit is None, "triggerPx": plain(ticket.trigger)}
            kind = {"trigger": stop | {"tpsl": "sl"}}
        # The signature covers the order of the keys.
        order = {
            "a": int(market.info["baseId"]),
            "b": ticket.side == "buy",
            "p": plain(ticket.limit or self._worst_price(ticket, market)),
            "s": plain(ticket.quantity),
            "r": ticket.reduce_only,
            "t": kind,
            "c": _cloid(ticket.client_id),
        }
        reply = self._act({"type": "order", "orders": [order], "grouping": "na"})
        (status,) = reply["response"]["data"]["statuses"]
        if status == "waitingForTrigger":
            return None
        return wire.text((status.get("resting") or status["filled"])["oid"])

    def cancel(self, order: str, market: Market) -> None:
        self._act(
            {"type": "cancel", "cancels": [{"a": int(market.info["baseId"]), "o": int(order)}]}
        )

    def order(self, client_id: str, market: Market) -> Order | None:
        try:
            found = self._info("orderStatus", user=self._user, oid=_cloid(client_id))["order"]
        except UnknownOrderError:
            return None
        order = _order(found["order"], wire.text(found["status"]))
        if order.client_id == _client_id(_cloid(client_id)):
            order = replace(order, client_id=client_id)
        if order.open or not found["order"].get("reduceOnly"):
            return order
        return replace(
            order, shrunk=datetime.now(UTC) - moment(found["statusTimestamp"]) > _SETTLED
        )

    def open_orders(self) -> Iterator[Order]:
        for row in wire.rows(self._info("frontendOpenOrders", user=self._user)):
            yield _order(row, "open")

    def trades(self, order: Order, market: Market) -> Iterator[Trade]:
        return self._history.trades(order)

    def quotes(self, symbols: Sequence[str]) -> dict[str, Quote]:
        names = {market.name: market.symbol for market in self.markets.among(symbols)}
        if not names:
            return {}
        asked = datetime.now(UTC)
        meta, contexts = self._info("metaAndAssetCtxs")
        return {
            names[asset["name"]]: Quote(to_decimal(context["markPx"]), asked)
            for asset, context in zip(wire.rows(meta["universe"]), wire.rows(contexts), strict=True)
            if asset["name"] in names and wire.number(context["markPx"]) > 0
        }

    def balances(self, currencies: Sequence[str], symbols: Sequence[str]) -> Balances:
        """The account's value includes unrealised profit, so cash is that less the positions."""
        if CURRENCY not in currencies:
            raise VenueError(
                f"Hyperliquid settles in {CURRENCY}, which the mandate does not count: correct its"
                " currency line"
            )
        self._require_standard_account()
        state = self._info("clearinghouseState", user=self._user)
        summary, positions = state["marginSummary"], {}
        cash = to_decimal(summary["accountValue"])
        rows = (row["position"] for row in wire.rows(state["assetPositions"]))
        for coin, held in {wire.text(row["coin"]): row for row in rows}.items():
            if units := to_decimal(held["szi"]):
                value = wire.positive(held["positionValue"])
                cash -= value.copy_sign(units)
                symbol = self.markets.require_named(coin).symbol
                positions[symbol] = Holding(units, round(value / abs(units), PLACES))
        if not positions and wire.number(summary.get("totalNtlPos")):
            raise VenueError("Hyperliquid lists no positions for an account that it says has some")
        # Its own figure for the same thing does not waver in the last place as the marks move.
        own = wire.number(summary.get("totalRawUsd"))
        return Balances(own if abs(own - cash) < Decimal("0.001") else cash, positions)

    def transfers(self, currencies: Sequence[str], since: datetime) -> Iterator[Transfer]:
        return self._history.transfers(since)

    def activities(self, currencies: Sequence[str], since: datetime) -> Iterator[Activity]:
        return self._history.activities(since)

    def rights(self) -> Rights:
        return Rights(self._account_of_the_key() == self._user, self._signer == self._user)

    def clock(self) -> datetime:
        return moment(self._info("exchangeStatus")["time"])

    def _account_of_the_key(self) -> str | None:
        """None for a key that Hyperliquid does not know, whose orders it refuses."""
        if self._signer == self._user:
            return self._user
        role = self._info("userRole", user=self._signer)
        if wire.text(role["role"]) == "missing":
            return None
        return wire.text(role["data"]["user"] if role["role"] == "agent" else self._signer).lower()

    def _require_standard_account(self) -> None:
        if time.monotonic() < self._standard_until:
            return
        with suppress(wire.AbsentError):
            mode = wire.text(self._info("userAbstraction", user=self._user)).strip('"')
            if mode in ("unifiedAccount", "portfolioMargin"):
                raise VenueError(
                    f"the Hyperliquid account is in {mode} mode, where perpetuals have no balance"
                    " of their own: switch it to the standard mode there"
                )
        self._standard_until = time.monotonic() + _MODE_SECONDS

    def _worst_price(self, ticket: Ticket, market: Market) -> Decimal:
        try:
            with wire.reading(self.connection.name):
                price = ticket.trigger or self.quotes([market.symbol])[market.symbol].price
        except BusyError:
            raise
        except VenueError as error:
            # Nothing has been sent, so it may be tried again.
            raise BusyError(f"no mark for a market order: {error}", 1) from None
        slippage = _EXIT_SLIPPAGE if ticket.reduce_only or ticket.trigger else _ENTRY_SLIPPAGE
        factor = 1 + slippage if ticket.side == "buy" else 1 - slippage
        return market.rounded(price * factor, ticket.side)

    def _info(self, kind: str, **fields: object) -> Any:
        weight = _WEIGHTS.get(kind, 20)
        return self.connection.call("publicPostInfo", {"type": kind, **fields}, weight)

    def _act(self, action: Json) -> Any:
        client = self.connection.client
        self._nonce = nonce = max(self._nonce + 1, client.milliseconds())
        signed = {
            "action": action,
            "nonce": nonce,
            "signature": client.sign_l1_action(action, nonce),
        }
        cancelling = action["type"] == "cancel"
        return self.connection.call("privatePostExchange", signed, 1, cancelling=cancelling)


def _cloid(client_id: str) -> str:
    """A client id is 16 bytes here. The executor's are `ma` and 15, so they can be read back."""
    if re.fullmatch("ma[0-9a-f]{30}", client_id):
        return f"0x6d{client_id[2:]}"
    return f"0x{hashlib.sha256(client_id.encode()).hexdigest()[:32]}"


def _client_id(cloid: str) -> str:
    return f"ma{cloid[4:]}" if cloid.startswith("0x6d") else cloid


def _order(row: Json, status: str) -> Order:
    quantity = to_decimal(row["origSz"])
    return Order(
        id=wire.text(row["oid"]),
        client_id=_client_id(row.get("cloid") or ""),
        status=status,
        open=not status.lower().endswith(("filled", "canceled", "cancel", "rejected")),
        quantity=quantity,
        filled=quantity - to_decimal(row["sz"]),
        limit=wire.number(row["limitPx"]) or None,
        created=moment(row["timestamp"]),
    )
