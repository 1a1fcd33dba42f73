"""One instrument's position and open orders, and their worst case.

Buys and sells never net: exposure is the larger of the long side and the short side.
"""

from dataclasses import dataclass
from datetime import datetime
from decimal import Decimal

from authority.core.format.values import EXIT_SUFFIX, Side
from mandate.numbers import PLACES

ZERO = Decimal(0)
_FINEST = Decimal(f"1e-{PLACES}")


@dataclass(slots=True)
class Replacement:
    """New terms that the venue has not yet confirmed. `quantity` is the new total."""

    quantity: Decimal
    limit: Decimal | None
    price: Decimal
    reducing: bool
    sender: str
    permit: int
    admitted: datetime
    revoked: bool = False


@dataclass(slots=True)
class BookOrder:
    """An admitted order. `quantity` is its total, `price` what each unit counts at."""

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
    # Its exit has been opened or filled before.
    exit_began: bool = False

    @property
    def most(self) -> Decimal:
        """The largest total that the venue may fill."""
        new = self.replacement
        return max(self.quantity, new.quantity) if new else self.quantity

    @property
    def reserved(self) -> Decimal:
        return max(self.most - self.filled, ZERO)

    @property
    def reserved_price(self) -> Decimal:
        new = self.replacement
        return max(self.price, new.price) if new else self.price

    @property
    def adds_turnover(self) -> bool:
        new = self.replacement
        return not self.reducing or (new is not None and not new.reducing)

    @property
    def has_exits(self) -> bool:
        return not self.is_exit and bool(self.stop_loss or self.take_profit)

    def exit(self) -> "BookOrder":
        """Its attached exits as one order, for all that has filled, at the average price."""
        average = self.cost / self.filled if self.filled else self.price
        return BookOrder(
            self.id + EXIT_SUFFIX,
            self.sender,
            self.symbol,
            "sell" if self.side == "buy" else "buy",
            self.filled,
            average.quantize(_FINEST).normalize(),
            self.permit,
            self.admitted,
            stop_loss=self.stop_loss,
            take_profit=self.take_profit,
            reducing=True,
            is_exit=True,
        )


class OpenSide:
    """The open buys, or the open sells, of one instrument."""

    __slots__ = ("amount", "orders", "units", "worst")

    def __init__(self) -> None:
        self.orders: dict[str, BookOrder] = {}
        self.units = ZERO
        # Units x price, before the multiplier.
        self.amount = ZERO
        # This side's worst case in money, position included.
        self.worst = ZERO


class Holding:
    __slots__ = (
        *("buys", "exposure", "mark", "mark_time", "multiplier"),
        *("position", "sells", "symbol", "unfilled", "worth"),
    )

    def __init__(self, symbol: str, multiplier: Decimal) -> None:
        """An instrument in another currency has the multiplier 0, so that it counts as nothing."""
        self.symbol = symbol
        self.multiplier = multiplier
        self.position = ZERO
        self.mark: Decimal | None = None
        self.mark_time: datetime | None = None
        self.buys = OpenSide()
        self.sells = OpenSide()
        self.exposure = ZERO
        self.worth = ZERO
        # The value of the open orders that count toward turnover.
        self.unfilled = ZERO

    @property
    def live(self) -> bool:
        return bool(self.position or self.buys.orders or self.sells.orders)

    def orders(self) -> list[BookOrder]:
        return [*self.buys.orders.values(), *self.sells.orders.values()]

    def reserve(self, order: BookOrder) -> None:
        self._count(order, order.reserved).orders[order.id] = order

    def release(self, order: BookOrder) -> None:
        del self._count(order, -order.reserved).orders[order.id]

    def revalue(self) -> None:
        self.worth = self.position * (self.mark or ZERO) * self.multiplier
        self.buys.worst = self.worst(True, ZERO, ZERO, None)
        self.sells.worst = self.worst(False, ZERO, ZERO, None)
        self.exposure = max(self.buys.worst, self.sells.worst)

    def would_reduce(self, buy: bool, units: Decimal) -> bool:
        """Whether the open orders of one side, with this many more units, stop short of zero."""
        if buy:
            return self.position < ZERO and self.buys.units + units <= -self.position
        return self.position > ZERO and self.sells.units + units <= self.position

    def worst(
        self, buy: bool, quantity: Decimal, price: Decimal, instead_of: BookOrder | None
    ) -> Decimal:
        """One side's worst case with one more order, which may take the place of an open one."""
        side = self.buys if buy else self.sells
        held = self.position if buy else -self.position
        units, amount = side.units + quantity, side.amount + quantity * price
        if instead_of is not None:
            units -= instead_of.reserved
            amount -= instead_of.reserved * instead_of.reserved_price
        if held >= ZERO:
            return (held * (self.mark or ZERO) + amount) * self.multiplier
        closing = -held
        if units <= closing:
            return ZERO
        # Exits close the position first, then the cheapest units; the dearest open a new one.
        lots = [
            (not order.is_exit, order.reserved_price, order.reserved)
            for order in side.orders.values()
            if order is not instead_of
        ]
        for _, lot_price, lot_units in sorted([*lots, (True, price, quantity)]):
            taken = min(closing, lot_units)
            amount -= taken * lot_price
            closing -= taken
            if not closing:
                break
        return amount * self.multiplier

    def _count(self, order: BookOrder, units: Decimal) -> OpenSide:
        side = self.buys if order.side == "buy" else self.sells
        amount = units * order.reserved_price
        side.units += units
        side.amount += amount
        if order.adds_turnover:
            self.unfilled += amount * self.multiplier
        return side
