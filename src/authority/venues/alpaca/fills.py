"""An Alpaca order's fills, picked out of the whole account's history, and their corrections."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from decimal import Decimal
from itertools import islice

from authority.venues import wire
from authority.venues.alpaca.api import PAGE_SIZE, AlpacaApi, moment
from authority.venues.protocol import ZERO, Correction, Fill, total
from authority.venues.wire import Json
from mandate.numbers import to_decimal

_REMEMBERED_ORDERS = 4096


@dataclass(frozen=True)
class _Row:
    fill: Fill
    order: str
    cumulative: Decimal
    # executed, or correct or canceled for a row that amends the one with the id `amends`.
    status: str
    amends: str | None


class FillHistory:
    """Reads from the newest fill back, and no further than it must: the rate limit is shared."""

    def __init__(self, api: AlpacaApi) -> None:
        self._api = api
        # By order, then by id.
        self._seen: dict[str, dict[str | None, _Row]] = {}

    def fills(self, orders: list[Json], carried: Decimal = ZERO) -> tuple[Fill, ...] | None:
        """The fills of these orders, or None while they do not add up to what the orders count.

        A replacement may count its predecessors' fills as its own: then `carried` is the total.
        """
        filled = {order["id"]: to_decimal(order["filled_qty"]) for order in orders}
        if len(self._seen) > _REMEMBERED_ORDERS:
            self._seen.clear()
        seen = {name: self._seen.setdefault(name, {}) for name, units in filled.items() if units}

        def adding_up(to: Decimal, *, is_all_read: bool = False) -> tuple[Fill, ...] | None:
            # The fill that a row amends is further back. Taken for it, the row would count again.
            if not is_all_read and any(map(_lacks_an_original, seen.values())):
                return None
            # An order may or may not take a correction into what it counts.
            for amended in (True, False):
                fills = [
                    fill
                    for name, rows in seen.items()
                    for fill in _executions(list(rows.values()), filled[name], amended)
                ]
                if total(fills) == to:
                    # Two exits can both trade. By time, a new fill never precedes a booked one.
                    return tuple(sorted(fills, key=lambda fill: fill.time))
            return None

        expected = sum(filled.values(), ZERO)
        if (fills := adding_up(expected)) is not None:
            return fills
        after = min(moment(order["created_at"]) for order in orders) - timedelta(seconds=2)
        for listed in self._api.activities(["FILL"], after):
            if wire.text(listed["order_id"]) in seen:
                row = _row(listed)
                seen[row.order][row.fill.id] = row
                if (fills := adding_up(expected)) is not None:
                    return fills
        if (fills := adding_up(expected, is_all_read=True)) is not None or not carried:
            return fills
        return adding_up(carried, is_all_read=True)

    def corrections(self, since: datetime) -> Iterator[Correction]:
        """Those among the latest page of fills. An older one shows in the next statement."""
        latest = [_row(row) for row in islice(self._api.activities(["FILL"], since), PAGE_SIZE)]
        for row in reversed(latest):
            fill, known = row.fill, self._seen.get(row.order, {})
            before = known.get(fill.id)
            if row.status != "executed" or (before and before.fill != fill):
                quantity = ZERO if row.status == "canceled" else fill.quantity
                yield Correction(
                    id=f"{fill.id}:{quantity}@{fill.price}",
                    time=max(fill.time, datetime.now(UTC)),
                    fill=str(_amended(row, [*known.values(), *latest])),
                    quantity=quantity,
                    price=fill.price,
                )


def _row(listed: Json) -> _Row:
    fill = Fill(
        wire.positive(listed["qty"]),
        wire.positive(listed["price"]),
        ZERO,
        moment(listed["transaction_time"]),
        wire.text(listed["id"]),
    )
    status = listed["status"] if listed.get("status") in ("correct", "canceled") else "executed"
    cumulative = to_decimal(listed["cum_qty"])
    return _Row(fill, wire.text(listed["order_id"]), cumulative, status, listed.get("previous_id"))


def _amended(row: _Row, rows: list[_Row]) -> str | None:
    """The id of the row that this one amends, which may be its own."""
    step = (row.order, row.cumulative, "executed")
    same = (each.fill.id for each in rows if (each.order, each.cumulative, each.status) == step)
    return row.amends or (row.fill.id if row.status == "executed" else next(same, row.fill.id))


def _lacks_an_original(known: dict[str | None, _Row]) -> bool:
    rows = list(known.values())
    return any(row.status != "executed" and _amended(row, rows) == row.fill.id for row in rows)


def _executions(rows: list[_Row], filled: Decimal, amended: bool) -> list[Fill]:
    amendments = {_amended(row, rows): row for row in rows if row.status != "executed"}
    # One execution can come twice under different ids.
    steps: dict[Decimal, Fill] = {}
    for row in sorted(rows, key=lambda row: (row.cumulative, str(row.fill.id))):
        if row.status == "executed" or row.fill.id in amendments:
            steps.setdefault(row.cumulative, row.fill)
    fills: list[Fill] = []
    units = ZERO
    for executed in steps.values():
        fill = executed
        if amended and (new := amendments.get(fill.id)):
            if new.status == "canceled":
                continue
            fill = Fill(new.fill.quantity, new.fill.price, ZERO, fill.time, fill.id)
        units += fill.quantity
        # The history can also be ahead of the order as it was read.
        if units > filled:
            break
        fills.append(fill)
    return fills
