"""What the executor needs of a venue.

A venue never retries a request that changes something. It says which of three things happened:
the call returned (done), it raised `RejectedError` or `BusyError` (certainly not done), or it
raised any other `VenueError` (nobody knows, so ask with `find`).
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from decimal import Decimal
from typing import Literal, Protocol

from authority.errors import UnavailableError
from mandate.numbers import plain

ZERO = Decimal(0)


class VenueError(UnavailableError):
    """The venue gave no usable answer. What was asked of it may or may not have happened."""


class RejectedError(VenueError):
    """The venue will not do this, and has not done it."""


class BusyError(VenueError):
    """The venue's rate limit turned the request away unread."""

    def __init__(self, message: str, wait_seconds: float) -> None:
        super().__init__(message)
        self.wait_seconds = wait_seconds


@dataclass(frozen=True, kw_only=True)
class Ticket:
    """The terms of one permit, under the id by which the venue knows the order."""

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


@dataclass(frozen=True)
class Quote:
    price: Decimal
    time: datetime


@dataclass(frozen=True)
class Holding:
    quantity: Decimal
    price: Decimal


@dataclass(frozen=True)
class Balances:
    cash: Decimal
    positions: Mapping[str, Holding]


@dataclass(frozen=True)
class Transfer:
    id: str
    amount: Decimal
    time: datetime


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
        """Ask the same for the order's attached exits."""

    def replace(self, ticket: Ticket, new: Ticket) -> None:
        """Ask for the limit and total quantity of `new`. `find` keeps taking the first ticket."""

    def prices(self, symbols: Sequence[str]) -> dict[str, Quote]:
        """The latest prices, leaving out symbols that have none."""

    def balances(self, currencies: Sequence[str], symbols: Sequence[str]) -> Balances:
        """Cash in those currencies and every position, named as in `symbols` given a choice."""

    def transfers(self, currencies: Sequence[str], since: datetime) -> list[Transfer]:
        """Completed deposits (positive) and withdrawals (negative) of cash."""
