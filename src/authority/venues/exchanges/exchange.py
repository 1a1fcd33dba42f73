"""What the ccxt venue needs of an exchange, and what its answers are read into."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from decimal import Decimal
from typing import ClassVar

from authority.venues import wire
from authority.venues.checkup import Rights
from authority.venues.exchanges.connection import Connection, Dialect
from authority.venues.exchanges.markets import Market, Markets
from authority.venues.protocol import (
    ZERO,
    Activity,
    Balances,
    Fill,
    Holding,
    Quote,
    Ticket,
    Transfer,
)
from authority.venues.reporting import log
from authority.venues.wire import Json
from mandate.numbers import PLACES

_EPOCH = datetime.fromtimestamp(0, UTC)
_MILLISECOND = timedelta(milliseconds=1)


def moment(stamp: int | str) -> datetime:
    return _EPOCH + int(stamp) * _MILLISECOND


def milliseconds(time: datetime) -> int:
    return (time - _EPOCH) // _MILLISECOND


def windows(since: datetime, days: int) -> Iterator[Json]:
    """From then until now, newest first, in the spans for which an exchange gives its history."""
    # A minute ahead, in case this machine's clock is behind.
    end, first = milliseconds(datetime.now(UTC) + timedelta(minutes=1)), milliseconds(since)
    span = timedelta(days=days) // _MILLISECOND - 1
    while end > first:
        yield {"startTime": max(first, end - span), "endTime": end}
        end -= span


@dataclass(frozen=True, kw_only=True)
class Order:
    id: str
    client_id: str
    status: str
    open: bool
    quantity: Decimal
    filled: Decimal
    limit: Decimal | None
    created: datetime
    # The exchange may have cut it down to the position, so that `filled` is only the most.
    shrunk: bool = False


@dataclass(frozen=True, kw_only=True)
class Trade:
    id: str
    time: datetime
    # The order of trades within one millisecond.
    sequence: int | Decimal
    quantity: Decimal
    price: Decimal
    fee: Decimal
    fee_asset: str

    def fill(self, market: Market, side: str) -> Fill:
        quantity, fee, coin_fee = self.quantity, ZERO, None
        if self.fee_asset == market.coin:
            # Units that never arrived are booked as a fee of their worth, which leaves both the
            # position and the cash as the exchange has them.
            quantity += -self.fee if side == "buy" else self.fee
            fee = round(self.fee * self.price, PLACES)
        elif self.fee_asset == market.currency:
            fee = self.fee
        elif self.fee:
            coin_fee = (f"{self.fee_asset}/{market.currency}", self.fee)
        return Fill(quantity, self.price, fee, self.time, coin_fee=coin_fee)


class Exchange(ABC):
    """Each method reads strictly: a field that is missing or null raises, and is never a zero."""

    dialect: ClassVar[Dialect]
    pace_seconds: ClassVar[float] = 1.0
    markets_weight: ClassVar[int] = 1

    def __init__(self, connection: Connection) -> None:
        self.connection = connection
        self.markets = Markets(connection, self.markets_weight, self.market)
        self._unpriced: set[str] = set()

    def market(self, listed: Json) -> Market:
        """Read ccxt's description of a market."""
        tick = wire.positive(listed["precision"]["price"])
        return Market(
            symbol=listed["symbol"],
            name=listed["id"],
            coin=listed["baseId"] if listed["spot"] else None,
            currency=listed["settle"] or listed["quote"],
            multiplier=wire.number(listed["contractSize"]) or Decimal(1),
            step=wire.positive(listed["precision"]["amount"]),
            tick=lambda _: tick,
            minimum=wire.number(listed["limits"]["amount"]["min"]),
            least_value=wire.number(listed["limits"]["cost"]["min"]),
            tradable=listed["active"] is not False,
            info=listed["info"],
        )

    def check(self, ticket: Ticket, market: Market) -> None:
        """Raise `RejectedError` for a kind of order that this exchange lacks."""
        self.require_one_way(market)

    def require_one_way(self, market: Market) -> None:
        """Raise `RejectedError` if purchases and sales would make two positions."""
        return

    @abstractmethod
    def place(self, ticket: Ticket, market: Market) -> str | None:
        """Send an order whose terms are on the market's steps. Give its id, if the answer does."""

    @abstractmethod
    def cancel(self, order: str, market: Market) -> None: ...

    @abstractmethod
    def order(self, client_id: str, market: Market) -> Order | None: ...

    @abstractmethod
    def open_orders(self) -> Iterable[Order]: ...

    @abstractmethod
    def trades(self, order: Order, market: Market) -> Iterable[Trade]:
        """The order's trades, in any order and perhaps twice."""

    @abstractmethod
    def quotes(self, symbols: Sequence[str]) -> dict[str, Quote]: ...

    @abstractmethod
    def balances(self, currencies: Sequence[str], symbols: Sequence[str]) -> Balances: ...

    @abstractmethod
    def transfers(self, currencies: Sequence[str], since: datetime) -> Iterable[Transfer]: ...

    def activities(self, currencies: Sequence[str], since: datetime) -> Iterable[Activity]:
        return ()

    @abstractmethod
    def rights(self) -> Rights: ...

    @abstractmethod
    def clock(self) -> datetime: ...

    def spot_balances(
        self, assets: Mapping[str, Decimal], currencies: Sequence[str], symbols: Sequence[str]
    ) -> Balances:
        """Each coin is one position, under a pair in which the book holds it if there is one."""
        cash, held = ZERO, {}
        for asset, units in assets.items():
            if asset in currencies:
                cash += units
            elif units:
                coin = self.connection.client.safe_currency_code(asset)
                pairs = [f"{coin}/{currency}" for currency in currencies]
                booked = (pair for pair in pairs if pair in symbols)
                held[next(booked, None) or next(filter(self.markets.get, pairs), pairs[0])] = units
        prices = {symbol: quote.price for symbol, quote in self.quotes(list(held)).items()}
        for symbol in held.keys() - prices.keys() - set(symbols):
            del held[symbol]
            if symbol not in self._unpriced:
                self._unpriced.add(symbol)
                log.warning("%a is held but has no price, so statements leave it out", symbol)
        return Balances(cash, {s: Holding(units, prices.get(s)) for s, units in held.items()})
