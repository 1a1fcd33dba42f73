"""What the executor needs of a venue.

A venue never retries a request that changes something. It says which of three things happened:
the call returned (done), it raised `RejectedError` or `BusyError` (certainly not done), or it
raised any other `VenueError` (nobody knows, so ask with `find`).

`Venue` is the least that works. A `FullVenue` also lists its open orders, tells of splits and
income, and takes the tickets that `Ticket` marks as only for it. Neither declares what it can
hold: the executor asks `check`, and holds by itself whatever exit is refused.
"""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from decimal import Decimal
from typing import Literal, Protocol

from authority.errors import UnavailableError
from mandate.numbers import plain

ZERO = Decimal(0)
OPPOSITE: dict[str, Literal["buy", "sell"]] = {"buy": "sell", "sell": "buy"}


class VenueError(UnavailableError):
    """The venue gave no usable answer. What was asked of it may or may not have happened."""


class RejectedError(VenueError):
    """The venue will not do this, and has not done it."""


class TooSmallError(RejectedError):
    """The order is for less than the venue trades."""


class ArchivedError(VenueError):
    """From `find`: the order is finished, and the venue no longer says how."""


class BusyError(VenueError):
    """The venue's rate limit turned the request away unread.

    Cancels are tried during the wait, unless the venue `bans` those who ask again too soon.
    """

    def __init__(self, message: str, wait_seconds: float, *, bans: bool = False) -> None:
        super().__init__(message)
        self.wait_seconds = wait_seconds
        self.bans = bans


@dataclass(frozen=True, kw_only=True)
class Ticket:
    """One order, under the id by which the venue knows it.

    `stop_loss` and `take_profit` are exits attached to an entry. An exit that is an order of its
    own has its stop as `trigger` and its target as `limit`, or as `target` if it has both.
    """

    client_id: str
    symbol: str
    side: Literal["buy", "sell"]
    quantity: Decimal
    currency: str
    multiplier: Decimal = Decimal(1)
    limit: Decimal | None = None
    trigger: Decimal | None = None
    stop_loss: Decimal | None = None
    take_profit: Decimal | None = None
    # Send it as such where the venue has the flag. The executor computes some of these orders'
    # prices, so round them to the tick: up for a sale, and down for a purchase.
    reduce_only: bool = False
    # A venue may end an order sooner than this, unless it is `lasting`.
    time_in_force: Literal["gtc", "day", "ioc"] = "gtc"
    # An exit that waits for its price: refuse it if it would not stay until it is cancelled.
    lasting: bool = False
    # Only for a `FullVenue`: a limit order beside the stop at `trigger`. They share `quantity`,
    # and `find` shows them as one order.
    target: Decimal | None = None

    @property
    def has_exits(self) -> bool:
        return self.stop_loss is not None or self.take_profit is not None

    def require_listing(self, multiplier: Decimal, currency: str) -> None:
        """Refuse an instrument that is worth something else than the gate took it to be."""
        if multiplier != self.multiplier:
            raise RejectedError(
                f"{self.symbol} has multiplier {plain(multiplier)} at the venue but"
                f" {plain(self.multiplier)} in the permit: correct the mandate's instrument line"
            )
        if currency != self.currency:
            raise RejectedError(
                f"{self.symbol} trades in {currency} at the venue but in {self.currency} in the"
                " permit: correct the mandate's currency line"
            )


@dataclass(frozen=True)
class Fill:
    """One execution. `quantity` is what the position moved by; `fee` is in the quote currency."""

    quantity: Decimal
    price: Decimal
    fee: Decimal
    time: datetime
    # The venue's own id, by which a `Correction` names it.
    id: str | None = None
    # A further fee that was paid out of another position: its symbol, and the units taken.
    coin_fee: tuple[str, Decimal] | None = None


def total(fills: Sequence[Fill]) -> Decimal:
    return sum((fill.quantity for fill in fills), ZERO)


@dataclass(frozen=True, kw_only=True)
class Placed:
    """An order as the venue has it. Fills come oldest first, each once."""

    open: bool
    # The venue's own word for the order's state.
    status: str
    # The client id of the terms in force: the ticket's, or that of its latest replacement.
    terms_id: str
    fills: tuple[Fill, ...] = ()
    # False while the history lacks fills that the order itself already counts.
    complete: bool = True
    replacing: bool = False
    exit_open: bool = False
    exit_fills: tuple[Fill, ...] = ()
    # The attached exits are open but would not trade yet, as when they wait for the last fill.
    exit_dormant: bool = False
    # Set if the venue itself has changed the order, as after a split: the terms that work now.
    altered: "Altered | None" = None


@dataclass(frozen=True)
class Altered:
    unfilled: Decimal
    limit: Decimal | None
    trigger: Decimal | None


@dataclass(frozen=True)
class Quote:
    price: Decimal
    time: datetime


@dataclass(frozen=True)
class Holding:
    """A short position is negative. Without a price, the book's last mark stands."""

    quantity: Decimal
    price: Decimal | None
    # The most units that the venue may have taken as fees which no fill states.
    unlisted_fees: Decimal = ZERO


@dataclass(frozen=True)
class Balances:
    """Equity is `cash` plus every holding at its price, for perpetuals too."""

    cash: Decimal
    positions: Mapping[str, Holding]


@dataclass(frozen=True)
class Transfer:
    id: str
    amount: Decimal
    time: datetime


@dataclass(frozen=True, kw_only=True)
class Split:
    """`ratio` new units for one old. Prices from `time` on are of the new units."""

    id: str
    time: datetime
    symbol: str
    ratio: Decimal


@dataclass(frozen=True, kw_only=True)
class Income:
    """Cash that is profit or loss. A charge is negative."""

    id: str
    time: datetime
    amount: Decimal
    kind: Literal["dividend", "interest", "funding", "fee"]
    symbol: str | None = None


@dataclass(frozen=True, kw_only=True)
class Correction:
    """What the fill with the id `fill` really was. A quantity of 0 voids it."""

    id: str
    time: datetime
    fill: str
    quantity: Decimal
    price: Decimal | None = None
    fee: Decimal | None = None


@dataclass(frozen=True, kw_only=True)
class Forced:
    """A trade that the venue made with no order, such as a liquidation or an assignment."""

    id: str
    time: datetime
    symbol: str
    side: Literal["buy", "sell"]
    quantity: Decimal
    price: Decimal
    fee: Decimal = ZERO


Activity = Split | Income | Correction | Forced


class Venue(Protocol):
    """Symbols are canonical on both sides of every call."""

    @property
    def name(self) -> str:
        """Which venue this is, and whether its money is real: `alpaca (paper)`."""

    @property
    def access(self) -> str:
        """No secret. While it stays the same, so does the account at the venue."""

    @property
    def pace_seconds(self) -> float:
        """The pause between two routine `find` calls that keeps within the rate limit."""

    @property
    def is_remote(self) -> bool:
        """Whether a request can still be on its way when the process that made it is gone."""

    def check(self, ticket: Ticket) -> None:
        """Raise `RejectedError` for an order that cannot go out as permitted. Sends nothing."""

    def send(self, ticket: Ticket) -> None:
        """Place the order with its exits, in one request."""

    def find(self, ticket: Ticket) -> Placed | None:
        """The order, open or not. None only if the venue itself says that it has no such order."""

    def cancel(self, ticket: Ticket) -> None:
        """Ask for the order to be cancelled. Only `find` tells whether it was."""

    def cancel_exit(self, ticket: Ticket) -> None:
        """Ask the same for the order's attached exits.

        At a `FullVenue` later fills must not bring them back, even if that ends the order too.
        """

    def replace(self, ticket: Ticket, new: Ticket) -> None:
        """Ask for the limit and total quantity of `new`. `find` keeps taking the first ticket."""

    def prices(self, symbols: Sequence[str]) -> dict[str, Quote]:
        """The latest prices, leaving out symbols that have none."""

    def balances(self, currencies: Sequence[str], symbols: Sequence[str]) -> Balances:
        """Cash in those currencies and every position, named as in `symbols` given a choice."""

    def transfers(self, currencies: Sequence[str], since: datetime) -> list[Transfer]:
        """Completed deposits (positive) and withdrawals (negative) of cash."""


class FullVenue(Venue, Protocol):
    @property
    def real(self) -> bool:
        """Whether its money is real."""

    def working(self) -> Mapping[str, Hashable]:
        """Every open order, in as few requests as can be, by the client id that it was sent under.

        The value is anything that changes when the order or its attached exits do: the executor
        calls `find` only then, or when the order has left the list. After this call, `cancel`
        takes one request.
        """

    def activities(
        self, currencies: Sequence[str], symbols: Sequence[str], since: datetime
    ) -> Sequence[Activity]:
        """What has taken effect in the account since then, oldest first. Ids never change.

        `symbols` are those held or on order.
        """

    def listings(self, symbols: Sequence[str]) -> Mapping[str, str]:
        """The currency in which each trades, leaving out symbols that the venue does not list."""

    def is_open(self, symbol: str) -> bool:
        """Whether a market order would trade now. It is asked often, so remember the answer."""
