"""An order weighed against the book: the figures that the controls compare with their bounds."""

from datetime import datetime
from decimal import Decimal

from authority.core.book.holding import Holding, OpenSide
from authority.core.book.orders import ZERO, BookOrder, worst_price
from authority.core.format.commands import Order

_NOTHING = {
    buy: Order.model_construct(side="buy" if buy else "sell", quantity=ZERO, symbol="")
    for buy in (True, False)
}


class Trial:
    """`own_*` are the order's terms. The rest is what it would count as, which for a replacement
    is the higher quantity and price of old and new, in place of the original.
    """

    __slots__ = (
        *("added_exposure", "added_turnover", "added_units", "added_value", "against", "buy"),
        *("count", "holding", "limit", "now", "order", "original", "own_price", "own_quantity"),
        *("own_value", "price", "reducing", "restopped", "side", "value", "worst"),
    )

    def __init__(
        self,
        order: Order,
        quantity: Decimal,
        holding: Holding,
        now: datetime,
        original: BookOrder | None = None,
    ) -> None:
        self.order = order
        self.holding = holding
        self.now = now
        self.original = original
        self.count = 1
        # Where exits are changed and no order is placed: the holding with its new exits.
        self.restopped: Holding | None = None
        self.buy = buy = order.side == "buy"
        self.limit = price = order.limit
        if price is None or not buy:
            price = max(holding.mark or ZERO, price or ZERO, order.trigger or ZERO)
        self.own_quantity = quantity
        self.own_price = price
        self.own_value = value = quantity * price * holding.multiplier
        if buy:
            side, other, against = holding.buys, holding.sells, holding.position < ZERO
        else:
            side, other, against = holding.sells, holding.buys, holding.position > ZERO
        self.side: OpenSide = side
        self.against = against
        if original is None:
            self.added_units = quantity
            self.added_value = self.added_turnover = value
            if against or holding.strike:
                worst = holding.worst(buy, quantity, price, None)
            else:
                worst = side.worst + value
        else:
            quantity, price = max(quantity, original.reserved), max(price, original.price)
            value = quantity * price * holding.multiplier
            self.added_units = quantity - original.reserved
            self.added_value = value - original.reserved * original.price * holding.multiplier
            self.added_turnover = value if original.reducing else self.added_value
            worst = holding.worst(buy, quantity, price, original)
        self.price = price
        self.value = value
        self.reducing = against and holding.would_reduce(buy, self.added_units)
        if against and order.reduce_only and self.added_units <= self.reducible_units():
            # It must not take the units that another order was counted as closing.
            worst = holding.worst(buy, quantity, price, original, only_reduces=True)
            self.reducing = worst <= side.worst
        if holding.strike > price and not (buy or self.reducing):
            obligation = holding.strike * holding.multiplier
            self.own_value, self.value = self.own_quantity * obligation, quantity * obligation
        self.worst = worst
        self.added_exposure = (worst if worst > other.worst else other.worst) - holding.exposure

    @classmethod
    def idle(cls, holding: Holding, now: datetime, buy: bool = True) -> "Trial":
        """A trial of no order at all, so that a rule measures the book as it is."""
        trial = cls(_NOTHING[buy], ZERO, holding, now)
        trial.count, trial.reducing, trial.worst, trial.added_exposure = (
            0,
            False,
            trial.side.worst,
            ZERO,
        )
        return trial

    @property
    def enters(self) -> bool:
        """It is a new entry, or a replacement that enlarges one."""
        return self.added_units > ZERO and not self.reducing

    @property
    def added_reach(self) -> Decimal:
        """How much further its side can move the position, less what it shares with the exits."""
        if not (self.reducing and self.order.reduce_only):
            return self.added_units
        unsold = abs(self.holding.position) - self.side.exit_units - self.side.reducing_units
        return min(self.added_units, max(unsold, ZERO))

    def reducible_units(self) -> Decimal:
        """What is left to reduce, as if the exits were not there."""
        if not self.against:
            return ZERO
        return abs(self.holding.position) - self.side.units + self.side.exit_units

    def worst_price(self) -> Decimal:
        return worst_price(self.buy, self.limit, self.order.trigger, self.holding.mark)
