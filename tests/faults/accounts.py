"""Real account folders, and what must hold of one after any fault."""

import json

from authority import Key, audit, connect, create_account
from authority.gate.folder import open_gate
from tests.desk import buy

ROOM = 25
MANDATE = f"ceiling account ${ROOM * 1000}"


def make_account(folder):
    """Also takes every path once, so that a child has nothing left to import."""
    create_account(folder, MANDATE, cash=100_000).close()
    with connect(folder, "agent") as agent:
        assert not agent.submit(buy(ROOM + 1, limit=1000))
        assert agent.submit(lot("warm"))
        assert agent.acting_as(key_of(folder, "venue")).report_closed("warm")
    gate, store = open_gate(folder)
    gate.save_snapshot()
    store.close()
    check_intact(folder, [])
    return folder


def key_of(folder, name):
    return Key.load(folder / "keys" / f"{name}.key")


def lot(order_id):
    """An order of which `ROOM` fit under the ceiling."""
    return buy(10, limit=100, id=order_id)


def receipt(decision, order_id, kind="order"):
    return decision.entry, kind, order_id, decision.outcome


def check_intact(folder, receipts, export=None):
    """The log verifies, has every receipt and never passed the ceiling. Gives its receipts."""
    export = export or folder.with_suffix(".jsonl")
    with connect(folder, "auditor") as auditor:
        audit.export(auditor, export)
        status = auditor.status()
    verification = audit.verify(export, every_signature=True)
    assert verification, str(verification)
    logged, reserved = set(), set()
    for line in export.read_text().splitlines():
        entry = json.loads(line)["entry"]
        if entry["kind"] in ("order", "closed"):
            body = json.loads(entry["command"]["payload"])["body"]
            order_id = body.get("id") or body["order"]
            logged.add((entry["position"], entry["kind"], order_id, entry["outcome"]))
            if entry["outcome"] == "accepted":
                reserved ^= {order_id}
                assert len(reserved) <= ROOM
    assert set(receipts) <= logged
    assert {order.id for order in status.orders} == reserved
    assert status.exposure == 1000 * len(reserved)
    return logged
