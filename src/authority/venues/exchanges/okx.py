"""OKX's spot markets."""

from collections.abc import Iterator, Sequence
from datetime import datetime

from authority.venues import wire
from authority.venues.checkup import Rights
from authority.venues.exchanges.allowance import Limit
from authority.venues.exchanges.connection import Dialect, UnknownOrderError
from authority.venues.exchanges.exchange import Exchange, Order, Trade, milliseconds, moment
from authority.venues.exchanges.markets import Market
from authority.venues.protocol import Balances, Quote, RejectedError, Ticket, Transfer, VenueError
from authority.venues.wire import Json
from mandate.numbers import plain, to_decimal

_FINISHED = frozenset({"filled", "canceled", "mmp_canceled"})
_PAGE_SIZE = 100


class Okx(Exchange):
    # An endpoint that allows ten requests in two seconds weighs 6.
    dialect = Dialect(
        markets="spot",
        limit=Limit(60, 2, shared=False),
        verdict="code",
        unsettled=("50004", "50013", "50026", "51149"),
    )
    pace_seconds = 0.5

    def check(self, ticket: Ticket, market: Market) -> None:
        if ticket.trigger is not None:
            raise RejectedError("OKX cannot find a stop order by its client id")

    def place(self, ticket: Ticket, market: Market) -> str:
        fields = {
            "instId": market.name,
            "clOrdId": ticket.client_id,
            "tdMode": "cash",
            "side": ticket.side,
            "sz": plain(ticket.quantity),
        }
        if ticket.limit is None:
            # Otherwise the size of a market buy is an amount of cash.
            fields |= {"ordType": "market", "tgtCcy": "base_ccy"}
        else:
            kind = "ioc" if ticket.time_in_force == "ioc" else "limit"
            fields |= {"ordType": kind, "px": plain(ticket.limit)}
        return wire.text(self._data("privatePostTradeBatchOrders", [fields], 1)[0]["ordId"])

    def cancel(self, order: str, market: Market) -> None:
        fields = {"instId": market.name, "ordId": order}
        self.connection.call("privatePostTradeCancelOrder", fields, 1, cancelling=True)

    def order(self, client_id: str, market: Market) -> Order | None:
        fields = {"instId": market.name, "clOrdId": client_id}
        try:
            return _order(self._data("privateGetTradeOrder", fields, 1)[0])
        except UnknownOrderError:
            return None

    def open_orders(self) -> Iterator[Order]:
        rows = self._list("privateGetTradeOrdersPending", {"instType": "SPOT"}, "ordId", 1)
        return map(_order, rows)

    def trades(self, order: Order, market: Market) -> Iterator[Trade]:
        fields = {"instType": "SPOT", "instId": market.name, "ordId": order.id}
        for row in self._list("privateGetTradeFillsHistory", fields, "billId", 6):
            if row["ordId"] == order.id:
                yield Trade(
                    id=wire.text(row["tradeId"]),
                    time=moment(row["ts"]),
                    sequence=int(row["billId"]),
                    quantity=wire.positive(row["fillSz"]),
                    price=wire.positive(row["fillPx"]),
                    fee=-to_decimal(row["fee"]),
                    fee_asset=wire.text(row["feeCcy"]),
                )

    def quotes(self, symbols: Sequence[str]) -> dict[str, Quote]:
        names = {market.name: market.symbol for market in self.markets.among(symbols)}
        rows = self._data("publicGetMarketTickers", {"instType": "SPOT"}, 3) if names else []
        return {
            names[row["instId"]]: Quote(to_decimal(row["last"]), moment(row["ts"]))
            for row in rows
            if row["instId"] in names and wire.number(row["last"]) > 0
        }

    def balances(self, currencies: Sequence[str], symbols: Sequence[str]) -> Balances:
        account = self._data("privateGetAccountBalance", {}, 6)[0]
        rows = wire.rows(account["details"])
        if not rows and to_decimal(account["totalEq"]):
            raise VenueError("OKX lists no balances for an account that it says has some")
        assets = {wire.text(row["ccy"]): to_decimal(row["cashBal"]) for row in rows}
        return self.spot_balances(assets, currencies, symbols)

    def transfers(self, currencies: Sequence[str], since: datetime) -> Iterator[Transfer]:
        # Deposits land in the funding account. What can be traded changes with a bill of type 1.
        for currency in self.markets.currencies().intersection(currencies):
            fields = {"ccy": currency, "type": "1", "begin": milliseconds(since)}
            for bill in self._list("privateGetAccountBills", fields, "billId", 12):
                name, amount = wire.text(bill["billId"]), to_decimal(bill["balChg"])
                yield Transfer(name, amount, moment(bill["ts"]))

    def rights(self) -> Rights:
        granted = self._data("privateGetAccountConfig", {}, 12)[0]["perm"].split(",")
        return Rights("trade" in granted, "withdraw" in granted)

    def clock(self) -> datetime:
        return moment(self._data("publicGetPublicTime", {}, 6)[0]["ts"])

    def _data(self, method: str, fields: object, weight: int) -> list[Json]:
        return wire.rows(self.connection.call(method, fields, weight)["data"])

    def _list(self, method: str, fields: Json, key: str, weight: int) -> Iterator[Json]:
        def page(after: int | None) -> tuple[list[Json], int | None]:
            older = {"after": after} if after else {}
            rows = self._data(method, {**fields, "limit": _PAGE_SIZE, **older}, weight)
            return rows, min(int(row[key]) for row in rows) if len(rows) >= _PAGE_SIZE else None

        return wire.pages(page)


def _order(row: Json) -> Order:
    status = wire.text(row["state"])
    return Order(
        id=wire.text(row["ordId"]),
        client_id=row["clOrdId"],
        status=status,
        open=status not in _FINISHED,
        quantity=to_decimal(row["sz"]),
        filled=to_decimal(row["accFillSz"]),
        limit=wire.number(row["px"]) or None,
        created=moment(row["cTime"]),
    )
