"""What a trade file is read into."""

from dataclasses import dataclass
from datetime import datetime
from decimal import Decimal
from typing import Literal

Format = Literal["table", "interactive-brokers", "alpaca", "ccxt", "json"]
Side = Literal["buy", "sell"]
DateOrder = Literal["dmy", "mdy"]
DecimalMark = Literal["point", "comma"]


@dataclass(frozen=True, slots=True)
class Trade:
    """One fill. `row` is its line, or its place in a JSON array, counted from 1.

    `time` is in UTC. `fee` is in the currency of the price, and is negative for a rebate.
    """

    row: int
    time: datetime
    symbol: str
    side: Side
    quantity: Decimal
    price: Decimal
    fee: Decimal
    currency: str | None
    multiplier: Decimal | None


@dataclass(frozen=True, slots=True)
class Skipped:
    """A row that is not a trade, and why."""

    row: int
    reason: str


@dataclass(frozen=True, slots=True)
class TradeFile:
    """A file's trades, oldest first, its other rows, and what was assumed in reading it."""

    format: Format
    trades: tuple[Trade, ...]
    skipped: tuple[Skipped, ...]
    notes: tuple[str, ...]
