"""Binance's spot markets."""

import json
import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import UTC, datetime
from typing import Any

from authority.venues import wire
from authority.venues.checkup import Rights
from authority.venues.exchanges.allowance import Limit
from authority.venues.exchanges.connection import Connection, Dialect, UnknownOrderError
from authority.venues.exchanges.exchange import Exchange, Order, Trade, moment, windows
from authority.venues.exchanges.markets import Market
from authority.venues.protocol import (
    Balances,
    BusyError,
    Quote,
    RejectedError,
    Ticket,
    Transfer,
    VenueError,
)
from authority.venues.reporting import log
from authority.venues.wire import Json
from mandate.numbers import plain, to_decimal

_FINISHED = frozenset({"FILLED", "CANCELED", "REJECTED", "EXPIRED", "EXPIRED_IN_MATCH"})
_PAGE_SIZE = 1000
_WALLET_PAGE_SIZE = 100
_HISTORY_DAYS = 30
_FEW_MARKETS = 4
_SURVEY_SECONDS = 30
# Credited, and credited but not yet free to withdraw.
_CREDITED = (1, 6)
# Cancelled, rejected and failed. In every other state a withdrawal's cash has left the wallet.
_RETURNED = (1, 3, 5)
_WALLETS = ("FUNDING", "MARGIN", "UMFUTURE")
# This refusal is of one request, not of the list.
_LATE_REQUEST = "-1021"


class Binance(Exchange):
    dialect = Dialect(
        markets="spot",
        limit=Limit(6000, 60, shared=True, header="X-MBX-USED-WEIGHT-1M"),
        bans=True,
        rationed=("-1015",),
        verdict="code",
        unsettled=("-1000", "-1001", "-1006", "-1007"),
        archived=("-2026",),
    )
    markets_weight = 20

    def __init__(self, connection: Connection) -> None:
        super().__init__(connection)
        # The markets that may have open orders, and when all others were last seen to have none.
        self._active: set[str] = set()
        self._surveyed = float("-inf")
        self._no_wallet = (float("-inf"), "")
        self._refused: set[str] = set()

    def check(self, ticket: Ticket, market: Market) -> None:
        if (kind := _kind(ticket)) not in market.info["orderTypes"]:
            raise RejectedError(f"Binance takes no {kind} orders in {market.symbol}")

    def place(self, ticket: Ticket, market: Market) -> str:
        fields = {
            "symbol": market.name,
            "newClientOrderId": ticket.client_id,
            "side": ticket.side.upper(),
            "type": _kind(ticket),
            "quantity": plain(ticket.quantity),
        }
        if ticket.limit is not None:
            fields |= {"price": plain(ticket.limit), "timeInForce": ticket.time_in_force.upper()}
        if ticket.trigger is not None:
            fields["stopPrice"] = plain(ticket.trigger)
        self._active.add(market.name)
        return wire.text(self.connection.call("privatePostOrder", fields, 1)["orderId"])

    def cancel(self, order: str, market: Market) -> None:
        fields = {"symbol": market.name, "orderId": order}
        self.connection.call("privateDeleteOrder", fields, 1, cancelling=True)

    def order(self, client_id: str, market: Market) -> Order | None:
        fields = {"symbol": market.name, "origClientOrderId": client_id}
        try:
            order = _order(self.connection.call("privateGetOrder", fields, 4))
        except UnknownOrderError:
            return None
        if order.open:
            self._active.add(market.name)
        return order

    def open_orders(self) -> Iterator[Order]:
        """The list of all weighs as much as those of 13 markets."""
        call, now = self.connection.call, time.monotonic()
        if len(self._active) > _FEW_MARKETS or now - self._surveyed >= _SURVEY_SECONDS:
            rows, self._surveyed = wire.rows(call("privateGetOpenOrders", {}, 80)), now
        else:
            lists = (call("privateGetOpenOrders", {"symbol": name}, 6) for name in self._active)
            rows = [row for listed in lists for row in wire.rows(listed)]
        self._active = {wire.text(row["symbol"]) for row in rows}
        return map(_order, rows)

    def trades(self, order: Order, market: Market) -> Iterator[Trade]:
        def page(first: int | None) -> tuple[list[Json], int | None]:
            fields = {"symbol": market.name, "orderId": order.id, "fromId": first or 0}
            fields["limit"] = _PAGE_SIZE
            rows = wire.rows(self.connection.call("privateGetMyTrades", fields, 5))
            is_full = len(rows) >= _PAGE_SIZE
            return rows, max(int(row["id"]) for row in rows) + 1 if is_full else None

        for row in wire.pages(page):
            if str(row["orderId"]) == order.id:
                yield Trade(
                    id=wire.text(row["id"]),
                    time=moment(row["time"]),
                    sequence=int(row["id"]),
                    quantity=wire.positive(row["qty"]),
                    price=wire.positive(row["price"]),
                    fee=to_decimal(row["commission"]),
                    fee_asset=wire.text(row["commissionAsset"]),
                )

    def quotes(self, symbols: Sequence[str]) -> dict[str, Quote]:
        names = {m.name: m.symbol for m in self.markets.among(symbols) if m.tradable}
        if not names:
            return {}
        few = len(names) <= 20
        fields = {"symbols": json.dumps(list(names), separators=(",", ":"))} if few else {}
        try:
            rows = self.connection.call("publicGetTicker24hr", fields, 2 if few else 80)
        except RejectedError:
            # One symbol that has been delisted fails the request for all that it names.
            rows = self.connection.call("publicGetTicker24hr", {}, 80)
        return {
            names[row["symbol"]]: Quote(to_decimal(row["lastPrice"]), moment(row["closeTime"]))
            for row in wire.rows(rows)
            if row["symbol"] in names and wire.number(row["lastPrice"]) > 0
        }

    def balances(self, currencies: Sequence[str], symbols: Sequence[str]) -> Balances:
        rows = wire.rows(self.connection.call("privateGetAccount", {}, 20)["balances"])
        if not rows:
            raise VenueError("Binance lists no balances at all, not even empty ones")
        assets = {
            wire.text(row["asset"]): to_decimal(row["free"]) + to_decimal(row["locked"])
            for row in rows
        }
        return self.spot_balances(assets, currencies, symbols)

    def transfers(self, currencies: Sequence[str], since: datetime) -> Iterator[Transfer]:
        quoted, fiat = self.markets.currencies(), self.connection.client.options["legalMoney"]
        coins = [currency for currency in currencies if currency in quoted - set(fiat)]
        # The test network has no wallet.
        for window in windows(since, _HISTORY_DAYS) if coins and self.connection.live else ():
            for coin in coins:
                yield from self._on_chain(coin, window)
                yield from self._if_offered("Earn", self._earn(coin, window))
            for wallet in _WALLETS:
                yield from self._if_offered(wallet, self._with_wallet(wallet, coins, window))

    def rights(self) -> Rights:
        may_trade = self.connection.call("privateGetAccount", {}, 20).get("canTrade")
        if self.connection.live:
            with suppress(wire.AbsentError):
                key = self._wallet("AccountApiRestrictions", {})
                may_trade = may_trade is not False and key["enableSpotAndMarginTrading"]
                return Rights(may_trade, key["enableWithdrawals"])
        return Rights(may_trade, None)

    def clock(self) -> datetime:
        return moment(self.connection.call("publicGetTime", {}, 1)["serverTime"])

    def _if_offered(self, wallet: str, transfers: Iterator[Transfer]) -> Iterator[Transfer]:
        """A sub-account or a region may lack a wallet, which must not stop every statement."""
        try:
            yield from transfers
        except (RejectedError, wire.AbsentError) as error:
            if _LATE_REQUEST in str(error):
                raise
            if wallet not in self._refused:
                self._refused.add(wallet)
                log.warning("cash moved to or from %s counts as profit or loss: %s", wallet, error)

    def _on_chain(self, coin: str, window: Json) -> Iterator[Transfer]:
        for row in self._by_offset("CapitalDepositHisrec", {"coin": coin, **window}):
            if int(row["status"]) in _CREDITED and _is_spot(row, coin):
                name, when = f"deposit-{wire.text(row['id'])}", moment(row["insertTime"])
                yield Transfer(name, to_decimal(row["amount"]), when)
        for row in self._by_offset("CapitalWithdrawHistory", {"coin": coin, **window}):
            if not _is_spot(row, coin):
                continue
            name = f"withdrawal-{wire.text(row['id'])}"
            amount = to_decimal(row["amount"]) + to_decimal(row["transactionFee"])
            when = datetime.fromisoformat(row["applyTime"]).replace(tzinfo=UTC)
            # One that came back is both, so that it nets whether or not it was seen under way.
            yield Transfer(name, -amount, when)
            if int(row["status"]) in _RETURNED:
                yield Transfer(f"{name}-returned", amount, when)

    def _earn(self, coin: str, window: Json) -> Iterator[Transfer]:
        def rows(history: str) -> Iterator[Json]:
            listed = self._by_page(f"SimpleEarnFlexibleHistory{history}", {"asset": coin, **window})
            return (row for row in listed if wire.text(row["asset"]) == coin)

        for row in rows("SubscriptionRecord"):
            if row.get("sourceAccount", "SPOT") == "SPOT":
                amount = to_decimal(row["amount"])
            else:
                amount = wire.number(row.get("amtFromSpot"))
            if amount and wire.text(row["status"]) != "FAILED":
                yield Transfer(f"earn-{wire.text(row['purchaseId'])}", -amount, moment(row["time"]))
        for row in rows("RedemptionRecord"):
            is_paid = wire.text(row["status"]) in ("PAID", "SUCCESS")
            if is_paid and row.get("destAccount", "SPOT") == "SPOT":
                name = f"redemption-{wire.text(row['redeemId'])}"
                yield Transfer(name, to_decimal(row["amount"]), moment(row["time"]))

    def _with_wallet(self, wallet: str, coins: list[str], window: Json) -> Iterator[Transfer]:
        for kind, sign in ((f"{wallet}_MAIN", 1), (f"MAIN_{wallet}", -1)):
            for row in self._by_page("AssetTransfer", {"type": kind, **window}):
                its, status, asset = (wire.text(row[key]) for key in ("type", "status", "asset"))
                if (its, status) == (kind, "CONFIRMED") and asset in coins:
                    name, amount = f"wallet-{wire.text(row['tranId'])}", row["amount"]
                    yield Transfer(name, sign * to_decimal(amount), moment(row["timestamp"]))

    def _by_offset(self, history: str, fields: Json) -> Iterator[Json]:
        def page(offset: int | None) -> tuple[list[Json], int | None]:
            rows = wire.rows(self._wallet(history, fields | {"offset": offset or 0}))
            return rows, (offset or 0) + len(rows) if len(rows) >= _PAGE_SIZE else None

        return wire.pages(page)

    def _by_page(self, history: str, fields: Json) -> Iterator[Json]:
        def page(cursor: tuple[int, int] | None) -> tuple[list[Json], tuple[int, int] | None]:
            number, seen = cursor or (1, 0)
            reply = self._wallet(history, fields | {"current": number, "size": _WALLET_PAGE_SIZE})
            total = int(reply["total"])
            # With no rows, the field is left out.
            rows = wire.rows(reply["rows"]) if total else []
            if not rows and seen < total:
                raise VenueError("Binance lists fewer transfers than it counts")
            return rows, (number + 1, seen + len(rows)) if seen + len(rows) < total else None

        return wire.pages(page)

    def _wallet(self, endpoint: str, fields: Json) -> Any:
        """These have limits of their own, which are no reason to hold up orders and cancels."""
        until, message = self._no_wallet
        if time.monotonic() >= until:
            try:
                return self.connection.call(f"sapiGet{endpoint}", fields, 0)
            except BusyError as error:
                message = str(error)
                self._no_wallet = (time.monotonic() + error.wait_seconds, message)
        raise VenueError(message)


def _kind(ticket: Ticket) -> str:
    if ticket.trigger is None:
        return "MARKET" if ticket.limit is None else "LIMIT"
    return "STOP_LOSS" if ticket.limit is None else "STOP_LOSS_LIMIT"


def _is_spot(row: Json, coin: str) -> bool:
    """Deposits and withdrawals can also go by the Funding wallet."""
    return wire.text(row["coin"]) == coin and not wire.number(row.get("walletType"))


def _order(row: Json) -> Order:
    status = wire.text(row["status"])
    return Order(
        id=wire.text(row["orderId"]),
        client_id=wire.text(row["clientOrderId"]),
        status=status,
        open=status not in _FINISHED,
        quantity=to_decimal(row["origQty"]),
        filled=to_decimal(row["executedQty"]),
        limit=wire.number(row["price"]) or None,
        created=moment(row["time"]),
    )
