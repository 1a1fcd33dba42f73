"""The exchanges that the ccxt venue trades on, and what ccxt leaves different between them.

An exchange belongs here only if it finds an order, open or finished, by its client id and says so
when there is none. Elsewhere a time-out could only be settled by a guess. ccxt's `has` table does
not tell: some exchanges take the parameter and then look the order up by another id.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import Any

from authority.venues import wire
from authority.venues.protocol import Transfer, VenueError
from mandate.numbers import to_decimal

Json = dict[str, Any]


@dataclass(frozen=True, kw_only=True)
class Exchange:
    # Whether a stop order is an ordinary order, which the same look-up finds.
    stops: bool
    page_size: int
    # The parameters for one order's trades: the first page, or the one after a given page.
    trades_page: Callable[[str, list[Json]], Json]
    transfers: Callable[[Any, str, int], Iterator[Transfer]]


def moment(milliseconds: int) -> datetime:
    return datetime.fromtimestamp(0, UTC) + timedelta(milliseconds=milliseconds)


def _binance_trades(order: str, page: list[Json]) -> Json:
    return {"orderId": order, "fromId": max((int(trade["id"]) + 1 for trade in page), default=0)}


def _binance_transfers(client: Any, currency: str, since: int) -> Iterator[Transfer]:
    # The test network has no wallet. For the fiat history ccxt's rate limiter sleeps 30 seconds a
    # request, in which permits would lapse and cancels wait.
    if client.isSandboxModeEnabled or currency in client.options["legalMoney"]:
        return
    for sign, fetch in ((1, client.fetch_deposits), (-1, client.fetch_withdrawals)):
        for row in fetch(currency, since):
            if row["status"] == "ok":
                fee = wire.number((row.get("fee") or {}).get("cost")) if sign < 0 else 0
                amount = sign * (to_decimal(row["amount"]) + fee)
                yield Transfer(f"{row['type']}-{row['id']}", amount, moment(row["timestamp"]))


def _okx_trades(order: str, page: list[Json]) -> Json:
    older = {"after": min(int(trade["info"]["billId"]) for trade in page)} if page else {}
    return {"ordId": order, **older}


def _okx_transfers(client: Any, currency: str, since: int) -> Iterator[Transfer]:
    # Deposits land in the funding account. What can be traded changes with a bill of type 1.
    query: Json = {"ccy": currency, "type": "1", "begin": since, "limit": 100}
    for _ in range(wire.MAX_PAGES):
        bills = client.private_get_account_bills(query)["data"]
        for bill in bills:
            yield Transfer(bill["billId"], to_decimal(bill["balChg"]), moment(int(bill["ts"])))
        if len(bills) < query["limit"]:
            return
        query["after"] = bills[-1]["billId"]
    raise VenueError(f"OKX's history goes on for more than {wire.MAX_PAGES} pages")


_BINANCE = Exchange(
    stops=True, page_size=1000, trades_page=_binance_trades, transfers=_binance_transfers
)
_OKX = Exchange(stops=False, page_size=100, trades_page=_okx_trades, transfers=_okx_transfers)

EXCHANGES = {"binance": _BINANCE, "okx": _OKX, "myokx": _OKX, "okxus": _OKX}
