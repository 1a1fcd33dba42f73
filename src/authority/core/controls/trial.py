"""An order weighed against the book: the figures that the controls compare with their bounds."""

from datetime import datetime
from decimal import Decimal

from authority.core.book.holding import ZERO, BookOrder, Holding
from authority.core.format.commands import Order


class Trial:
    """`own_*` are the order's terms. The rest is what it would count as, which for a replacement
    is the higher quantity and price of old and new, in place of the original.
    """

    __slots__ = (
        *("added_exposure", "added_turnover", "added_units", "added_value", "against", "buy"),
        *("count", "exposure", "holding", "limit", "now", "order", "own_price", "own_quantity"),
        *("own_value", "price", "reducing", "value"),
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
        self.count = 1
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
        self.against = against
        if original is None:
            self.added_units = quantity
            self.added_value = self.added_turnover = value
            worst = holding.worst(buy, quantity, price, None) if against else side.worst + value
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
        self.exposure = exposure = worst if worst > other.worst else other.worst
        self.added_exposure = exposure - holding.exposure

    def exposure_units(self) -> Decimal:
        holding = self.holding
        long = holding.position + holding.buys.units
        short = holding.position - holding.sells.units
        if self.buy:
            return max(abs(long + self.added_units), abs(short))
        return max(abs(long), abs(short - self.added_units))
