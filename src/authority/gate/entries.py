"""The entry that records a verdict, and the key that must sign it."""

from datetime import datetime

from authority.core import decide
from authority.core.charter.roster import Charter, Member, edition_after
from authority.core.format.commands import Command
from authority.core.format.entry import Entry, Envelope
from authority.core.format.events import Rotated
from authority.core.format.values import GATE
from authority.core.verdict import Verdict
from mandate.times import TZDATA_VERSION


def gate_key_after(entry: Entry, charter: Charter) -> str:
    """The entry that rotates the gate's key is signed with the new one: the old may be lost."""
    for event in entry.events:
        if isinstance(event, Rotated) and event.name == GATE:
            return event.key
    return charter.gate_key


def entry_for(
    position: int,
    previous: str,
    charter: Charter,
    now: datetime,
    envelope: Envelope,
    command: Command,
    signers: tuple[Member, ...],
    inputs: decide.Inputs,
    verdict: Verdict,
) -> Entry:
    edition = edition_after(charter, verdict.events)
    return Entry(
        format=edition,
        position=position,
        previous=previous,
        basis=charter.basis,
        time=now,
        rules=edition,
        tzdata=TZDATA_VERSION,
        kind=command.kind,
        id=command.id,
        by=tuple(signer.name for signer in signers),
        content=command.content,
        command=envelope,
        sorting=inputs.sorting,
        outcome=verdict.outcome,
        violations=verdict.violations,
        fit=verdict.fit,
        events=verdict.events,
        due=verdict.due,
        clock=inputs.clock,
        quantity=verdict.quantity,
    )
