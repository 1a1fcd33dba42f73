"""An admitted order, as the book keeps it. A change makes a new one, so forks can share them."""

from dataclasses import dataclass
from datetime import datetime
from decimal import Decimal
from typing import Self

from authority.core.format.values import EXIT_SUFFIX, Holder, Side, TimeInForce
from mandate.numbers import PLACES

ZERO = Decimal(0)
ONE = Decimal(1)
CENT = Decimal("0.01")
_FINEST = Decimal(f"1e-{PLACES}")


def rounded(value: Decimal) -> Decimal:
    """A quotient, cut to the length of a number that a user could give."""
    return value.quantize(_FINEST).normalize()


class Shared:
    """A record that is never changed in place."""

    def but(self, **changes: object) -> Self:
        # A tenth of the time that `dataclasses.replace` takes.
        new = object.__new__(type(self))
        new.__dict__ = self.__dict__ | changes
        return new


@dataclass
class Replacement(Shared):
    """New terms that the venue has not yet confirmed. `quantity` is the new total."""

    quantity: Decimal
    limit: Decimal | None
    price: Decimal
    reducing: bool
    sender: str
    permit: int
    admitted: datetime
    revoked: bool = False


@dataclass
class BookOrder(Shared):
    """`quantity` is its total, `price` what each unit counts at."""

    id: str
    sender: str
    symbol: str
    side: Side
    quantity: Decimal
    price: Decimal
    permit: int
    admitted: datetime
    limit: Decimal | None = None
    trigger: Decimal | None = None
    stop_loss: Decimal | None = None
    take_profit: Decimal | None = None
    evidence: tuple[str, ...] = ()
    reducing: bool = False
    is_exit: bool = False
    filled: Decimal = ZERO
    # Quantity x price, summed over the fills.
    cost: Decimal = ZERO
    replacement: Replacement | None = None
    cancel_requested: bool = False
    # Its sender has lost the key that signed it.
    revoked: bool = False
    # The venue has closed it, but has stated fills that are not booked yet.
    closing: bool = False
    # What was left of it when the venue closed it.
    unfilled: Decimal = ZERO
    # Its exit has been opened or filled before.
    exit_began: bool = False
    by_owner: bool = False
    # The least favourable price at which it could enter when it was admitted.
    worst_price: Decimal = ZERO
    reduce_only: bool = False
    time_in_force: TimeInForce = "gtc"
    day_end: datetime | None = None
    # It carries out a close.
    closes: bool = False
    trail: Decimal | None = None
    # The best mark since the trail began, and that mark's time.
    best: Decimal | None = None
    best_time: datetime | None = None
    # The units that an exit protects. They stay armed even if the venue ends its order.
    armed: Decimal = ZERO
    # How often the venue has ended an exit that was then armed again.
    rearmed: int = 0
    # An exit that is not at the venue while a close is under way.
    parked: bool = False
    holder: Holder | None = None

    @property
    def buys(self) -> bool:
        return self.side == "buy"

    @property
    def most(self) -> Decimal:
        """The largest total that the venue may fill."""
        new = self.replacement
        return max(self.quantity, new.quantity) if new else self.quantity

    @property
    def reserved(self) -> Decimal:
        left = (self.most if self.replacement else self.quantity) - self.filled
        return left if left >= ZERO else ZERO

    @property
    def reserved_price(self) -> Decimal:
        new = self.replacement
        return max(self.price, new.price) if new else self.price

    @property
    def is_entry(self) -> bool:
        """It was not admitted as reducing, or its pending replacement was not."""
        new = self.replacement
        return not self.reducing or (new is not None and not new.reducing)

    @property
    def is_working(self) -> bool:
        return not (self.cancel_requested or self.closing)

    @property
    def has_exits(self) -> bool:
        return not self.is_exit and bool(self.stop_loss or self.take_profit or self.trail)

    @property
    def stop(self) -> Decimal | None:
        """Where an exit stops out now: the nearer of its stop and its trail."""
        return nearer_stop(not self.buys, self.stop_loss, self.trail, self.best)

    def exit(self) -> "BookOrder":
        """Its attached exits as one order, for all that has filled, at the average price."""
        return BookOrder(
            self.id + EXIT_SUFFIX,
            self.sender,
            self.symbol,
            "sell" if self.buys else "buy",
            self.filled,
            rounded(self.cost / self.filled if self.filled else self.price),
            self.permit,
            self.admitted,
            stop_loss=self.stop_loss,
            take_profit=self.take_profit,
            reducing=True,
            is_exit=True,
            by_owner=self.by_owner,
            trail=self.trail,
        )


def nearer_stop(
    long: bool, stop_loss: Decimal | None, trail: Decimal | None, best: Decimal | None
) -> Decimal | None:
    if not (trail and best):
        return stop_loss
    trailing = rounded(best * (ONE - trail * CENT if long else ONE + trail * CENT))
    return trailing if stop_loss is None else (max if long else min)(stop_loss, trailing)


def worst_price(
    buy: bool, limit: Decimal | None, trigger: Decimal | None, mark: Decimal | None
) -> Decimal:
    """The highest price at which a buy can enter, or the lowest at which a sale can."""
    known = [price for price in (mark, trigger) if price]
    return limit or (max if buy else min)(known, default=ZERO)


def by_age(order: BookOrder) -> tuple[int, str]:
    return order.permit, order.id
