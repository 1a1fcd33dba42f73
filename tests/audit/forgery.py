"""Rewrites a test's own log with the gate's key, so that chain and signatures stay good."""

import hashlib
import json

from authority.core.charter.roster import KINDS
from authority.log.lines import ENTRY, wrap
from tests.desk import buy


def entries_of(desk):
    return [json.loads(line)["entry"] for line in desk.auditor.entries()]


def sealed(entries, key):
    lines, previous, basis = [], "0" * 64, "0" * 64
    for position, entry in enumerate(entries, 1):
        linked = entry | {"position": position, "previous": previous, "basis": basis}
        lines.append(wrap(json.dumps(linked, separators=(",", ":")).encode(), key, ENTRY))
        previous = hashlib.sha256(lines[-1]).hexdigest()
        if entry["kind"] in KINDS and entry["outcome"] == "accepted":
            basis = previous
    return lines


def admitted_by_other_zones(make_desk):
    """A desk, and its entries with an order after hours admitted under other timezone data."""
    desk = make_desk("timezone America/New_York\nceiling account $8,000\nhours mon-fri 09:30-16:00")
    desk.agent.submit(buy(1, limit=120, id="early"))
    desk.wait(hours=8)
    desk.agent.submit(buy(1, limit=120, id="late"))
    entries = entries_of(desk)
    admitted = entries[1]["events"][0] | {"order": "late"}
    entries[2] |= {"outcome": "accepted", "violations": [], "events": [admitted], "tzdata": "2019a"}
    del entries[2]["fit"]
    return desk, entries


def saved(folder, lines):
    path = folder / "changed.jsonl"
    path.write_bytes(b"".join(line + b"\n" for line in lines))
    return path
