"""Rewrites a test's own log with the gate's key, so that chain and signatures stay good."""

import hashlib
import json

from authority.core.charter.roster import KINDS
from authority.log.lines import ENTRY, wrap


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


def saved(folder, lines):
    path = folder / "changed.jsonl"
    path.write_bytes(b"".join(line + b"\n" for line in lines))
    return path
