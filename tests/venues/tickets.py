from decimal import Decimal

import pytest

from authority.venues.protocol import Ticket


def only(*brokers):
    """Run a test against these brokers alone."""
    return pytest.mark.parametrize("broker", brokers, indirect=True)


def ticket(broker, client_id="ma1", side="buy", symbol=None, currency=None, **numbers):
    """Ten units at a limit of 100, unless told otherwise."""
    numbers = {"quantity": 10, "limit": 100, **numbers}
    return Ticket(
        client_id=client_id,
        symbol=symbol or broker.symbol,
        side=side,
        currency=currency or broker.currency,
        **{name: Decimal(value) for name, value in numbers.items() if value is not None},
    )


def traded(fills):
    return [(fill.quantity, fill.price) for fill in fills]
