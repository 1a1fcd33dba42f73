from contextlib import closing
from datetime import timedelta

import pytest

from authority import Envelope, Key
from authority.gate.budgets import DAILY_BYTES
from authority.log import envelopes
from tests.desk import Desk, buy


def pad(desk, name, number):
    """A command that takes 4 MB of log, as each of its line breaks is escaped there."""
    body = '{"symbol":"NVDA","reason":"No."' + "\n" * 2_000_000 + "}"
    payload = envelopes.command_payload(desk.id, number, "abstain", desk.now + timedelta(1), body)
    return desk.gate.send(envelopes.sign(Envelope(payload=payload), desk.keys[name]))


@pytest.fixture
def desk(tmp_path):
    desk = Desk(tmp_path)
    with closing(desk.store):
        yield desk
    desk.path.unlink()


def test_a_key_fills_its_budget_and_no_more(desk):
    assert desk.owner.submit(buy(1, limit=1, id="early"))
    for number in range(DAILY_BYTES // 4_000_000 + 1):
        if number == 64:
            # What came before a snapshot still counts in a gate that opens from it.
            desk.gate.save_snapshot()
            desk.reopen()
        last = pad(desk, "owner", f"p{number}")
        assert last.entry

    for _ in range(2):
        refused = desk.owner.submit(buy(1, limit=1))
        assert (refused.rules, refused.entry) == (["budget"], None)
        assert "256 MiB" in refused.violations[0].message
        desk.reopen()
    assert desk.owner.status().entry == last.entry
    assert desk.owner.submit(buy(1, limit=1, id="early")).replayed
    assert desk.agent.submit(buy(1, limit=1))
    assert desk.owner.halt() and desk.owner.revoke("worker")
    assert desk.owner.enroll("scout", "worker", Key.generate()).rules == ["budget"]

    desk.wait(hours=9, minutes=59)
    assert desk.owner.resume("Clear.").rules == ["budget"]
    desk.wait(minutes=1)
    assert desk.owner.resume("Clear.") and desk.owner.submit(buy(1, limit=1))
