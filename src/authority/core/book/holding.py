"""One instrument's position and open orders, and their worst case.

Buys and sells never net: exposure is the larger of the long side and the short side.
"""

from dataclasses import dataclass, field
from datetime import datetime
from decimal import Decimal
from typing import NamedTuple

from authority.core.book.orders import ZERO, BookOrder, Shared
from authority.core.book.runs import Run


class OpenSide(Shared):
    """The open buys, or the open sells, of one instrument. Amounts lack the multiplier."""

    def __init__(self) -> None:
        self.orders: dict[str, BookOrder] = {}
        self.exits: dict[str, BookOrder] = {}
        self.units = self.exit_units = self.reducing_units = self.reduce_only_units = ZERO
        # Units x price, as exposure counts them: all orders, and the entries among them.
        self.amount = self.entry_amount = ZERO
        # Units x price, as turnover counts them: the entries, and the reducing orders.
        self.entry_turnover = self.reducing_turnover = ZERO
        # The units that can fill, and this side's worst case in money, position included.
        self.reach = self.worst = ZERO


class Fact(NamedTuple):
    value: str
    time: datetime


@dataclass
class Holding(Shared):
    """The fields are what a snapshot keeps. All else follows from them and the open orders."""

    symbol: str
    position: Decimal = ZERO
    mark: Decimal | None = None
    mark_time: datetime | None = None
    # Signed units x price: what the position cost, at the average.
    cost: Decimal = ZERO
    # Proceeds less cost less fees plus income, since the account began.
    flow: Decimal = ZERO
    run: Run | None = None
    last_run: Run | None = None
    # Entries since it was last flat with no order open.
    entries: int = 0
    # When there last was an `entry`, an `exit`, a `loss`, and a fill while `long` or `short`.
    # Like `facts`, it is replaced and never changed.
    last: dict[str, datetime] = field(default_factory=dict)
    facts: dict[str, Fact] = field(default_factory=dict)
    # The time and ratio of its latest split.
    split: tuple[datetime, Decimal] | None = None
    # The time of a statement that changed the units, with cost, flow and run as they were before.
    # A split that is reported later may explain it.
    restated: tuple[datetime, Decimal, Decimal, Run | None] | None = None
    # As the venue lists it, if the venue has said.
    currency: str | None = None

    def __post_init__(self) -> None:
        # 0 for an instrument in another currency, so that it counts as nothing.
        self.multiplier = ZERO
        self.step = ZERO
        # The least that a unit of short exposure counts at.
        self.strike = ZERO
        # What its pairs have in common, for a coin. Otherwise its symbol.
        self.coin = self.symbol
        # Exits and reducing orders never work for more than is held.
        self.shares_units = False
        self.buys, self.sells = OpenSide(), OpenSide()
        self.exposure = self.worth = ZERO

    def copy(self) -> "Holding":
        buys, sells = (
            side.but(orders=side.orders.copy(), exits=side.exits.copy())
            for side in (self.buys, self.sells)
        )
        return self.but(buys=buys, sells=sells)

    @property
    def live(self) -> bool:
        return bool(self.position or self.buys.orders or self.sells.orders)

    @property
    def result(self) -> Decimal:
        """All that trading it has made or lost, with the position at its mark."""
        return self.flow + self.worth

    @property
    def against(self) -> OpenSide:
        """The side that would reduce the position."""
        return self.buys if self.position < ZERO else self.sells

    def side(self, buy: bool) -> OpenSide:
        return self.buys if buy else self.sells

    def orders(self) -> list[BookOrder]:
        return [*self.buys.orders.values(), *self.sells.orders.values()]

    def reserve(self, order: BookOrder) -> None:
        side = self._count(order, order.reserved)
        side.orders[order.id] = order
        if order.is_exit:
            side.exits[order.id] = order

    def release(self, order: BookOrder) -> None:
        side = self._count(order, -order.reserved)
        del side.orders[order.id]
        side.exits.pop(order.id, None)

    def revalue(self) -> None:
        buys, sells = self.buys, self.sells
        self.worth = self.position * (self.mark or ZERO) * self.multiplier
        buys.reach, sells.reach = buys.units, sells.units
        if self.shares_units and self.position:
            side = self.against
            side.reach -= max(side.exit_units + side.reducing_units - abs(self.position), ZERO)
        buys.worst = self.worst(True, ZERO, ZERO, None)
        sells.worst = self.worst(False, ZERO, ZERO, None)
        self.exposure = max(buys.worst, sells.worst)

    def would_reduce(self, buy: bool, units: Decimal) -> bool:
        """Whether the open orders of one side, with this many more units, stop short of zero."""
        if buy:
            return self.position < ZERO and self.buys.units + units <= -self.position
        return self.position > ZERO and self.sells.units + units <= self.position

    def would_close(self, buy: bool, units: Decimal) -> bool:
        """The same, whatever orders are open."""
        return units <= (-self.position if buy else self.position)

    def worst(
        self,
        buy: bool,
        quantity: Decimal,
        price: Decimal,
        instead_of: BookOrder | None,
        *,
        only_reduces: bool = False,
    ) -> Decimal:
        """One side's worst case with one more order, which may take the place of an open one."""
        side = self.buys if buy else self.sells
        held = self.position if buy else -self.position
        least = ZERO if buy else self.strike
        price = max(price, least)
        units, amount = side.units + quantity, side.amount + quantity * price
        closers, entry_amount = side.exit_units + side.reducing_units, side.entry_amount
        if only_reduces:
            closers += quantity
        else:
            entry_amount += quantity * price
        if instead_of is not None:
            freed = instead_of.reserved * max(instead_of.reserved_price, least)
            units, amount = units - instead_of.reserved, amount - freed
            if instead_of.is_entry:
                entry_amount -= freed
            else:
                closers -= instead_of.reserved
        if held >= ZERO:
            return (held * max(self.mark or ZERO, least) + amount) * self.multiplier
        closing = -held
        if units <= closing:
            return ZERO
        if self.shares_units and closers >= closing:
            return entry_amount * self.multiplier
        # Exits close the position first, then the cheapest units; the dearest open a new one.
        lots = [
            (not order.is_exit, max(order.reserved_price, least), order.reserved)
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
        price = order.reserved_price
        side, least = (self.buys, ZERO) if order.side == "buy" else (self.sells, self.strike)
        amount = units * max(price, least)
        side.units += units
        side.amount += amount
        if order.is_exit:
            side.exit_units += units
        elif order.is_entry:
            side.entry_amount += amount
            side.entry_turnover += units * price
        else:
            side.reducing_units += units
            side.reducing_turnover += units * price
            if order.reduce_only:
                side.reduce_only_units += units
        return side
