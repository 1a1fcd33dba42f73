"""An instrument as a broker lists it, and an order's terms on that instrument's steps."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from decimal import ROUND_CEILING, ROUND_FLOOR, Decimal

from authority.venues.protocol import ZERO, RejectedError, Ticket, TooSmallError
from mandate.numbers import plain


@dataclass(frozen=True, kw_only=True)
class Listing:
    symbol: str
    # What the broker calls it in requests.
    name: str
    currency: str
    multiplier: Decimal = Decimal(1)
    step: Decimal
    # The step of prices near a given price.
    tick: Callable[[Decimal], Decimal]
    minimum: Decimal = ZERO
    tradable: bool = True

    def fitted(self, ticket: Ticket) -> Ticket:
        """The ticket as the broker can take it, and never for more than was permitted."""
        ticket.require_listing(self.multiplier, self.currency)
        quantity = ticket.quantity // self.step * self.step
        if not quantity or quantity < self.minimum:
            raise TooSmallError(
                f"{self.symbol} trades in steps of {plain(self.step)}, and its minimum amount is"
                f" {plain(max(self.minimum, self.step))}"
            )
        limit, trigger, target = (
            price and self._price(price, ticket)
            for price in (ticket.limit, ticket.trigger, ticket.target)
        )
        return replace(ticket, quantity=quantity, limit=limit, trigger=trigger, target=target)

    def rounded(self, price: Decimal, side: str) -> Decimal:
        """The nearest price on the tick that is no worse for that side."""
        tick = self.tick(price)
        rounding = ROUND_CEILING if side == "sell" else ROUND_FLOOR
        return (price / tick).to_integral_value(rounding) * tick

    def _price(self, price: Decimal, ticket: Ticket) -> Decimal:
        rounded = self.rounded(price, ticket.side)
        if not rounded or (rounded != price and not ticket.reduce_only):
            raise RejectedError(
                f"{self.symbol} is priced in steps of {plain(self.tick(price))}:"
                f" round {plain(price)}"
            )
        return rounded
