from decimal import Decimal

from authority.venues.protocol import Ticket


def ticket(broker, client_id="ma1", side="buy", symbol=None, currency=None, **terms):
    """Ten units at a limit of 100, unless told otherwise."""
    flags = {name: terms.pop(name) for name in ("reduce_only", "time_in_force") if name in terms}
    numbers = {"quantity": 10, "limit": 100, **terms}
    return Ticket(
        client_id=client_id,
        symbol=symbol or broker.symbol,
        side=side,
        currency=currency or broker.currency,
        **flags,
        **{name: Decimal(value) for name, value in numbers.items() if value is not None},
    )


def traded(fills):
    return [(fill.quantity, fill.price) for fill in fills]
