"""A permit is the entry that admitted an order. Whoever sends orders to a broker verifies it."""

from __future__ import annotations

from authority.core import reads
from authority.core.format.events import Admitted, ReplacementAdmitted
from authority.core.verdict import Refusal
from authority.errors import DamagedLogError
from authority.log import envelopes, lines


def verify_permit(
    text: str, position: int, account: str, gate_key: str, order: str | None
) -> reads.views.Permit:
    raw = text.encode(errors="replace")
    lines.check_signature(raw, position)
    line = lines.parse(raw, position)
    entry = line.entry
    if line.key != gate_key:
        raise DamagedLogError(position, "the permit is not signed with the gate's present key")
    try:
        belongs = envelopes.inspect(entry.command).account == account
    except Refusal:
        belongs = False
    if belongs and entry.position == position and entry.outcome == "accepted":
        for event in entry.events:
            if isinstance(event, Admitted | ReplacementAdmitted) and order in (None, event.order):
                return reads.views.Permit(
                    entry=position, hash=line.hash, time=entry.time, terms=event
                )
    raise DamagedLogError(position, "it is not the permit that was asked for")
