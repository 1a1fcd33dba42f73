"""What must hold after every entry, whatever the mandate says and whoever sends what."""

import os
from collections import Counter

import pytest

from authority import audit
from authority.core.reads.queries import ReadStatus
from tests.properties.wild import Wild

SEEDS = range(*map(int, os.environ.get("WILD_SEEDS", "0 24").split()))


def check_exits(status):
    held = {each.symbol: each.quantity for each in status.positions}
    closing = {close.symbol for close in status.closes}
    claims = Counter()
    for order in status.orders:
        sign = 1 if order.side == "sell" else -1
        if order.is_exit:
            claims[order.symbol, sign, "exits"] += order.armed
            assert order.armed <= order.reserved and (
                order.armed or order.cancel_requested or order.closing
            )
            assert not order.parked or order.symbol in closing
        elif order.reducing and not (order.cancel_requested or order.closing or order.replacement):
            claims[order.symbol, sign, order.closes] += order.reserved
    for (symbol, sign, _), units in claims.items():
        assert units <= max(held.get(symbol, 0) * sign, 0), symbol


def check_trips(status):
    """Once the tick has come, nothing rests that a trip of the whole account forbids."""
    if any(not trip.part and " for " not in trip.control for trip in status.trips):
        assert all(o.reducing or o.cancel_requested or o.closing for o in status.orders)


@pytest.mark.parametrize("seed", SEEDS)
def test_a_wild_account(seed, make_desk, tmp_path, caplog):
    wild = Wild(seed)
    desk = make_desk(wild.text, data="data", guardian="guardian")
    wild.begin(desk)
    for number in range(110):
        wild.step()
        status = desk.owner.status()
        check_exits(status)
        check_trips(status)
        if number % 35 == 34:
            # Deciding changed nothing that applying does not, and a snapshot loses nothing.
            feed = desk.venue.feed()
            assert desk.another_gate().read(desk.keys["owner"].public, ReadStatus()) == status
            desk.gate.save_snapshot()
            desk.reopen()
            assert (desk.owner.status(), desk.venue.feed()) == (status, feed)
    verification = audit.verify(desk.export(tmp_path / "log.jsonl"))
    assert verification and not caplog.records, str(verification)
