"""Bybit's linear perpetuals, in a unified trading account."""

import time
from collections.abc import Iterator, Sequence
from datetime import datetime, timedelta
from decimal import Decimal

from authority.venues import wire
from authority.venues.checkup import Rights
from authority.venues.exchanges.allowance import Limit
from authority.venues.exchanges.connection import Connection, Dialect
from authority.venues.exchanges.exchange import Exchange, Order, Trade, moment, windows
from authority.venues.exchanges.markets import Market
from authority.venues.protocol import (
    ZERO,
    Activity,
    Balances,
    Forced,
    Holding,
    Income,
    Quote,
    RejectedError,
    Ticket,
    Transfer,
    VenueError,
)
from authority.venues.wire import Json
from mandate.numbers import PLACES, plain, to_decimal

_FINISHED = frozenset({"Filled", "Cancelled", "PartiallyFilledCanceled", "Rejected", "Deactivated"})
_LINEAR = {"category": "linear"}
_HISTORY_DAYS = 7
# How long a cancelled order stays listed.
_KEPT_SECONDS = 86_400
_SIGNS = {"Buy": 1, "Sell": -1}
_ONE_WAY = "{} is in hedge mode at Bybit: switch it to one-way mode there"


class Bybit(Exchange):
    # An endpoint that allows ten requests a second weighs 5.
    dialect = Dialect(
        markets="linear",
        limit=Limit(50, 1, shared=False),
        verdict="retCode",
        unsettled=("10000", "10016", "110072", "170141"),
    )
    pace_seconds = 0.5

    def __init__(self, connection: Connection) -> None:
        super().__init__(connection)
        self._one_way: set[str] = set()
        # When each open order was last seen, by client id.
        self._seen: dict[str, float] = {}

    def require_one_way(self, market: Market) -> None:
        if market.symbol not in self._one_way:
            # Asked about one symbol, Bybit lists its positions even if they are empty.
            for row in self._list("PositionList", {**_LINEAR, "symbol": market.name}, 200):
                if int(row["positionIdx"]):
                    raise RejectedError(_ONE_WAY.format(market.symbol))
            self._one_way.add(market.symbol)

    def place(self, ticket: Ticket, market: Market) -> str:
        fields: Json = {
            **_LINEAR,
            "symbol": market.name,
            "orderLinkId": ticket.client_id,
            "side": ticket.side.title(),
            "orderType": "Market" if ticket.limit is None else "Limit",
            "qty": plain(ticket.quantity),
            "reduceOnly": ticket.reduce_only,
            # In hedge mode Bybit refuses this.
            "positionIdx": 0,
        }
        if ticket.limit is not None:
            fields |= {"price": plain(ticket.limit), "timeInForce": ticket.time_in_force.upper()}
        if ticket.trigger is not None:
            fields |= {"triggerPrice": plain(ticket.trigger), "triggerBy": "MarkPrice"}
            fields["triggerDirection"] = 1 if ticket.side == "buy" else 2
        reply = self.connection.call("privatePostV5OrderCreate", fields, 5)
        name = wire.text(reply["result"]["orderId"])
        self._seen[ticket.client_id] = time.monotonic()
        return name

    def cancel(self, order: str, market: Market) -> None:
        fields = {**_LINEAR, "symbol": market.name, "orderId": order}
        self.connection.call("privatePostV5OrderCancel", fields, 5, cancelling=True)

    def order(self, client_id: str, market: Market) -> Order | None:
        fields = {**_LINEAR, "symbol": market.name, "orderLinkId": client_id}
        # An order moves from the first list to the second, so this way round it cannot be missed.
        for listed in ("OrderRealtime", "OrderHistory"):
            for row in self._list(listed, fields, 50):
                if wire.text(row["orderLinkId"]) == client_id:
                    order = _order(row)
                    self._seen[client_id] = time.monotonic()
                    if not order.open:
                        del self._seen[client_id]
                    return order
        # Bybit never says that there is no such order. Two empty lists are all the proof there is.
        if time.monotonic() - self._seen.get(client_id, -_KEPT_SECONDS * 2) < _KEPT_SECONDS:
            raise VenueError("Bybit lists an order that it has taken as neither open nor finished")
        return None

    def open_orders(self) -> Iterator[Order]:
        for currency in sorted(self.markets.currencies()):
            rows = self._list("OrderRealtime", {**_LINEAR, "settleCoin": currency}, 50)
            yield from (order for order in map(_order, rows) if order.open)

    def trades(self, order: Order, market: Market) -> Iterator[Trade]:
        fields = {**_LINEAR, "symbol": market.name, "orderId": order.id}
        units: dict[str, Decimal] = {}
        for window in windows(order.created - timedelta(seconds=1), _HISTORY_DAYS):
            for row in self._list("ExecutionList", fields | window, 100):
                if row["orderId"] == order.id and row["execType"] != "Funding":
                    units[row["execId"]] = wire.positive(row["execQty"])
                    yield Trade(
                        id=wire.text(row["execId"]),
                        time=moment(row["execTime"]),
                        sequence=-wire.number(row.get("leavesQty")),
                        quantity=units[row["execId"]],
                        price=wire.positive(row["execPrice"]),
                        fee=to_decimal(row["execFee"]),
                        fee_asset=market.currency,
                    )
            if sum(units.values()) >= order.filled:
                return

    def quotes(self, symbols: Sequence[str]) -> dict[str, Quote]:
        names = {market.name: market.symbol for market in self.markets.among(symbols)}
        if not names:
            return {}
        reply = self.connection.call("publicGetV5MarketTickers", _LINEAR, 1)
        return {
            names[row["symbol"]]: Quote(to_decimal(row["markPrice"]), moment(reply["time"]))
            for row in wire.rows(reply["result"]["list"])
            if row["symbol"] in names and wire.number(row["markPrice"]) > 0
        }

    def balances(self, currencies: Sequence[str], symbols: Sequence[str]) -> Balances:
        """The book pays a position's whole cost out of cash, so that is taken off the wallet."""
        settled = self._settled(currencies)
        fields = {"accountType": "UNIFIED"}
        reply = self.connection.call("privateGetV5AccountWalletBalance", fields, 1)
        account = reply["result"]["list"][0]
        coins = {wire.text(row["coin"]): row for row in wire.rows(account["coin"])}
        if not coins and to_decimal(account["totalEquity"]):
            raise VenueError("Bybit lists no balances for an account that it says has some")
        cash = sum((to_decimal(coins[c]["walletBalance"]) for c in currencies if c in coins), ZERO)
        positions = {}
        for currency in settled:
            rows = self._list("PositionList", {**_LINEAR, "settleCoin": currency}, 200)
            held = {(row["symbol"], int(row["positionIdx"])): row for row in rows}
            if not held and wire.number(coins.get(currency, {}).get("totalPositionIM")):
                raise VenueError("Bybit lists no positions, though it holds margin for some")
            for (name, index), row in held.items():
                if not (size := to_decimal(row["size"])):
                    continue
                symbol, units = self.markets.require_named(name).symbol, size * _SIGNS[row["side"]]
                if index:
                    raise VenueError(_ONE_WAY.format(symbol))
                cash -= units * wire.positive(row["avgPrice"])
                positions[symbol] = Holding(units, wire.number(row.get("markPrice")) or None)
        return Balances(round(cash, PLACES), positions)

    def transfers(self, currencies: Sequence[str], since: datetime) -> Iterator[Transfer]:
        for kind in ("TRANSFER_IN", "TRANSFER_OUT"):
            fields = {"accountType": "UNIFIED", "type": kind}
            for window in windows(since, _HISTORY_DAYS):
                for row in self._list("AccountTransactionLog", fields | window, 50, weight=2):
                    if wire.text(row["type"]) == kind and wire.text(row["currency"]) in currencies:
                        when, amount = moment(row["transactionTime"]), to_decimal(row["change"])
                        yield Transfer(wire.text(row["id"]), amount, when)

    def activities(self, currencies: Sequence[str], since: datetime) -> Iterator[Activity]:
        # Funding, liquidations, and positions that were closed against someone else's.
        for kind in ("Funding", "BustTrade", "AdlTrade"):
            for window in windows(since, _HISTORY_DAYS):
                for row in self._list("ExecutionList", {**_LINEAR, "execType": kind} | window, 100):
                    market = self.markets.named(wire.text(row["symbol"]))
                    if (
                        market
                        and market.currency in currencies
                        and wire.text(row["execType"]) == kind
                    ):
                        yield _activity(row, market)

    def rights(self) -> Rights:
        key = self.connection.call("privateGetV5UserQueryApi", {}, 5)["result"]
        granted = key["permissions"]
        trades = "Order" in granted.get("ContractTrade", ()) or bool(granted.get("Derivatives"))
        return Rights(trades and not int(key["readOnly"]), "Withdraw" in granted.get("Wallet", ()))

    def clock(self) -> datetime:
        return moment(self.connection.call("publicGetV5MarketTime", {}, 1)["time"])

    def _settled(self, currencies: Sequence[str]) -> list[str]:
        listed = self.markets.currencies()
        if settled := [currency for currency in currencies if currency in listed]:
            return settled
        raise VenueError(
            f"Bybit settles in {' and '.join(sorted(listed))}, which the mandate does not count:"
            " correct its currency line"
        )

    def _list(self, endpoint: str, fields: Json, size: int, weight: int = 1) -> Iterator[Json]:
        def page(cursor: str | None) -> tuple[list[Json], str | None]:
            query = {**fields, "limit": size} | ({"cursor": cursor} if cursor else {})
            result = self.connection.call(f"privateGetV5{endpoint}", query, weight)["result"]
            rows = wire.rows(result["list"])
            following = result.get("nextPageCursor") if rows else None
            # The last page has a cursor too, and a list of one thing may ignore it.
            return rows, None if following == cursor and len(rows) < size else following

        return wire.pages(page)


def _order(row: Json) -> Order:
    status = wire.text(row["orderStatus"])
    return Order(
        id=wire.text(row["orderId"]),
        client_id=row["orderLinkId"],
        status=status,
        open=status not in _FINISHED,
        quantity=to_decimal(row["qty"]),
        filled=to_decimal(row["cumExecQty"]),
        limit=wire.number(row["price"]) or None,
        created=moment(row["createdTime"]),
    )


def _activity(row: Json, market: Market) -> Activity:
    name, when, fee = wire.text(row["execId"]), moment(row["execTime"]), to_decimal(row["execFee"])
    if row["execType"] == "Funding":
        return Income(id=name, time=when, amount=-fee, kind="funding", symbol=market.symbol)
    return Forced(
        id=name,
        time=when,
        symbol=market.symbol,
        side="buy" if _SIGNS[row["side"]] > 0 else "sell",
        quantity=wire.positive(row["execQty"]),
        price=wire.positive(row["execPrice"]),
        fee=fee,
    )
