"""An Alpaca order's fills, picked out of the whole account's history."""

from datetime import timedelta
from decimal import Decimal
from typing import Any

from authority.venues import wire
from authority.venues.alpaca_api import AlpacaApi, moment
from authority.venues.protocol import ZERO, Fill
from mandate.numbers import to_decimal

_REMEMBERED_ORDERS = 4096


class FillHistory:
    """Reads from the newest fill back, and no further than it must: the rate limit is shared."""

    def __init__(self, api: AlpacaApi) -> None:
        self._api = api
        # By order and cumulative quantity, as one execution can come twice under different ids.
        self._seen: dict[str, dict[Decimal, Fill]] = {}

    def fills(
        self, orders: list[dict[str, Any]], carried: Decimal = ZERO
    ) -> tuple[Fill, ...] | None:
        """The fills of these orders, or None while they do not add up to what the orders count.

        A replacement may count its predecessors' fills as its own: then `carried` is the total.
        """
        filled = {order["id"]: wire.number(order["filled_qty"]) for order in orders}
        if len(self._seen) > _REMEMBERED_ORDERS:
            self._seen.clear()
        seen = {name: self._seen.setdefault(name, {}) for name, units in filled.items() if units}

        def known() -> tuple[Fill, ...]:
            # The history can also be ahead of the order as it was read.
            return tuple(
                fill
                for name, steps in seen.items()
                for cumulative, fill in sorted(steps.items())
                if cumulative <= filled[name]
            )

        def adds_up(to: Decimal) -> bool:
            return sum(fill.quantity for fill in known()) == to

        expected = sum(filled.values(), ZERO)
        if not adds_up(expected):
            after = min(moment(order["created_at"]) for order in orders) - timedelta(seconds=2)
            for row in self._api.activities("FILL", after):
                if row["order_id"] in seen:
                    seen[row["order_id"]][to_decimal(row["cum_qty"])] = Fill(
                        to_decimal(row["qty"]),
                        to_decimal(row["price"]),
                        ZERO,
                        moment(row["transaction_time"]),
                    )
                    if adds_up(expected):
                        break
            if not adds_up(expected) and not (carried and adds_up(carried)):
                return None
        # Two exits can both trade. In order of time, a new fill never comes before a booked one.
        return tuple(sorted(known(), key=lambda fill: fill.time))
