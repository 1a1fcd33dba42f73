"""A Hyperliquid account's fills, funding and transfers, which it lists only by time."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from decimal import Decimal
from typing import Any

from authority.venues import wire
from authority.venues.exchanges.exchange import Order, Trade, milliseconds, moment
from authority.venues.exchanges.markets import Markets
from authority.venues.protocol import ZERO, Activity, Forced, Income, Transfer
from authority.venues.wire import Json
from mandate.numbers import to_decimal

CURRENCY = "USDC"
# Of the smallest of the lists.
_PAGE_SIZE = 500
# Long lists weigh more in the rate limit, so only this much of one is read a second time.
_OVERLAP = timedelta(hours=1)
_SIGNS = {"B": 1, "A": -1}
_FORCED = ("Liquidat", "Auto-Deleveraging", "Settlement")


@dataclass
class _Read:
    since: datetime
    until: datetime
    activities: dict[str, Activity] = field(default_factory=dict)


class History:
    def __init__(self, info: Callable[..., Any], user: str, markets: Markets) -> None:
        self._info = info
        self._user = user
        self._markets = markets
        self._read: _Read | None = None

    def trades(self, order: Order) -> Iterator[Trade]:
        for row in self._rows("userFillsByTime", order.created - timedelta(seconds=1)):
            if wire.text(row["oid"]) == order.id:
                yield Trade(
                    id=wire.text(row["tid"]),
                    time=moment(row["time"]),
                    sequence=_SIGNS[row["side"]] * wire.number(row.get("startPosition")),
                    quantity=wire.positive(row["sz"]),
                    price=wire.positive(row["px"]),
                    fee=to_decimal(row["fee"]),
                    fee_asset=CURRENCY,
                )

    def transfers(self, since: datetime) -> Iterator[Transfer]:
        for row in self._rows("userNonFundingLedgerUpdates", since):
            if amount := self._moved(row["delta"]):
                name = f"{row['delta']['type']}-{int(row['time'])}-{wire.text(row['hash'])[-12:]}"
                yield Transfer(name, amount, moment(row["time"]))

    def activities(self, since: datetime) -> Iterator[Activity]:
        read, now = self._read, datetime.now(UTC)
        if read is None or since < read.since:
            read = _Read(since, since)
        start = max(since, read.until - _OVERLAP)
        known = [*read.activities.values(), *self._funding(start), *self._forced(start)]
        self._read = _Read(since, now, {each.id: each for each in known if each.time >= since})
        return iter(self._read.activities.values())

    def _funding(self, since: datetime) -> Iterator[Income]:
        for row in self._rows("userFunding", since):
            market = self._markets.named(wire.text(row["delta"]["coin"]))
            # Older hours are listed again as one sum for each day, which would count them twice.
            if market and not row["delta"].get("nSamples"):
                yield Income(
                    id=f"funding-{int(row['time'])}-{market.name}",
                    time=moment(row["time"]),
                    amount=to_decimal(row["delta"]["usdc"]),
                    kind="funding",
                    symbol=market.symbol,
                )

    def _forced(self, since: datetime) -> Iterator[Forced]:
        for row in self._rows("userFillsByTime", since):
            # An order that trades against someone else's liquidation has this field too.
            liquidation = row.get("liquidation")
            ours = (
                liquidation and liquidation.get("liquidatedUser", self._user).lower() == self._user
            )
            forced = ours or wire.text(row["dir"]).startswith(_FORCED)
            if forced and (market := self._markets.named(wire.text(row["coin"]))):
                yield Forced(
                    id=f"forced-{int(row['time'])}-{wire.text(row['tid'])}",
                    time=moment(row["time"]),
                    symbol=market.symbol,
                    side="buy" if _SIGNS[row["side"]] > 0 else "sell",
                    quantity=wire.positive(row["sz"]),
                    price=wire.positive(row["px"]),
                    fee=to_decimal(row["fee"]),
                )

    def _moved(self, delta: Json) -> Decimal:
        """What an update of the ledger brought into the perpetuals' balance."""
        fee = wire.number(delta.get("fee"))
        match wire.text(delta["type"]):
            case "deposit" | "vaultDistribution":
                return to_decimal(delta["usdc"])
            case "withdraw" | "vaultDeposit" | "vaultCreate":
                return -to_decimal(delta["usdc"]) - fee
            case "vaultWithdraw":
                return to_decimal(delta["netWithdrawnUsd"])
            case "accountClassTransfer":
                return to_decimal(delta["usdc"]) * {True: 1, False: -1}[delta["toPerp"]]
            case "internalTransfer" | "subAccountTransfer":
                amount = to_decimal(delta["usdc"])
                return amount - fee if delta["destination"].lower() == self._user else -amount
            case "send" if delta["token"] == CURRENCY:
                # The perpetuals that are traded here have the empty name.
                arrives = (delta["destination"].lower(), delta["destinationDex"]) == (
                    self._user,
                    "",
                )
                leaves = (delta["user"].lower(), delta["sourceDex"]) == (self._user, "")
                return to_decimal(delta["amount"]) * (arrives - leaves) - fee * leaves
        return ZERO

    def _rows(self, kind: str, since: datetime) -> Iterator[Json]:
        def page(start: int | None) -> tuple[list[Json], int | None]:
            start = start or milliseconds(since)
            rows = wire.rows(self._info(kind, user=self._user, startTime=start))
            # The next page starts in the last one's millisecond, which may have had more rows.
            last = max((int(row["time"]) for row in rows), default=start)
            return rows, last if len(rows) >= _PAGE_SIZE and last > start else None

        return wire.pages(page)
