"""Follows a log line by line.

1. The first entry's signed payload hashes to the account id, and names the gate's key.
2. Each later entry has the next position, the hashes of the entry before and of the last change of
   authority, and a time that does not go back.
3. A change of roster or mandate is verified against the owners' signatures.
4. Each line names the gate's key of that moment, and the charter's edition of the rules.

Verifying the gate's signature is the caller's part: the last line's covers all before it.
"""

import hashlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from authority.core.apply import amend_charter, apply, changes_charter, register
from authority.core.book.archive import Archive
from authority.core.charter import governance
from authority.core.charter.roster import Charter
from authority.core.format.commands import Command, Found
from authority.core.format.entry import NO_HASH, Entry, Envelope
from authority.core.state import State
from authority.core.verdict import Refusal
from authority.errors import DamagedLogError
from authority.log.envelopes import authenticate
from authority.log.lines import Line


def account_id(founding: Envelope) -> str:
    return hashlib.sha256(founding.payload.encode()).hexdigest()


def begin(line: Line, account: str | None, archive: Archive) -> State:
    """Step 1. With no `account`, whatever account the line founds is taken."""
    charter, command = _founded(line, account)
    state = State(charter, line.entry.time, archive)
    follow(state, line, command)
    return state


def follow(state: State, line: Line, command: Command | None = None) -> None:
    """Steps 2 to 4. After an error the state is of no further use.

    `command` saves verifying the entry's command again, if the caller has done that.
    """
    entry = line.entry
    check_link(state, entry)
    try:
        if command is None and changes_charter(entry):
            command = authenticate(entry.command)
        apply(state, entry, line.hash, command)
    except Refusal as refusal:
        raise _unauthorised(entry, refusal) from None
    except (LookupError, ArithmeticError, ValueError):
        raise DamagedLogError(entry.position, "its events do not fit the account") from None
    _check_charter(state.charter, line)


def follow_folded(state: State, line: Line) -> None:
    """Step 4, for a line that has passed step 2 and whose events the state holds already."""
    register(state, line.entry, line.hash)
    _check_charter(state.charter, line)


def check_link(state: State, entry: Entry) -> None:
    """Step 2."""
    expected = state.position + 1
    if entry.position != expected:
        reason = f"entry {entry.position} stands in its place"
    elif entry.previous != state.head:
        reason = "it does not name the hash of the entry before it"
    elif entry.basis != state.charter.basis:
        reason = "it does not name the last change of roster or mandate"
    elif entry.time < state.time:
        reason = "its time is before that of the entry before it"
    else:
        return
    raise DamagedLogError(expected, reason)


def basis_after(line: Line) -> str:
    """The hash of the last change of authority, this line included."""
    return line.hash if changes_charter(line.entry) else line.entry.basis


def charter_of(lineage: Iterable[Line], account: str) -> Charter:
    """The charter that an account's changes of authority make, without the entries in between."""
    charter: Charter | None = None
    for line in lineage:
        entry = line.entry
        with _refusals_as_damage(entry):
            if charter is None:
                charter, command = _founded(line, account)
            elif entry.basis != charter.basis or entry.position <= max(charter.entries):
                raise DamagedLogError(entry.position, "a change of authority before it is missing")
            elif not changes_charter(entry):
                raise DamagedLogError(entry.position, "it changes neither roster nor mandate")
            else:
                command = authenticate(entry.command)
            amend_charter(charter, command, entry, line.hash)
        _check_charter(charter, line)
    if charter is None:
        raise DamagedLogError(1, "there is no entry")
    return charter


def _founded(line: Line, account: str | None) -> tuple[Charter, Command]:
    entry = line.entry
    if (entry.position, entry.previous, entry.kind) != (1, NO_HASH, Found.kind):
        raise DamagedLogError(1, "the log does not begin with the entry that founds an account")
    founded = account_id(entry.command)
    if account not in (None, founded):
        raise DamagedLogError(1, f"it founds the account {founded}, not {account}")
    with _refusals_as_damage(entry):
        command = authenticate(entry.command)
        charter, events = governance.found(founded, command, entry.time)
    if entry.outcome != "accepted" or entry.events != events:
        raise DamagedLogError(1, "its events are not what the owners signed")
    return charter, command


def _check_charter(charter: Charter, line: Line) -> None:
    entry = line.entry
    if not entry.format == entry.rules == charter.edition:
        raise DamagedLogError(
            entry.position,
            f"it claims rules {entry.rules} in format {entry.format}, and the owners signed for"
            f" edition {charter.edition}",
        )
    if line.key != charter.gate_key:
        raise DamagedLogError(line.entry.position, "it is not signed by this account's gate")


def _unauthorised(entry: Entry, refusal: Refusal) -> DamagedLogError:
    found = refusal.violation
    return DamagedLogError(entry.position, f"it has no authority ({found.rule}: {found.message})")


@contextmanager
def _refusals_as_damage(entry: Entry) -> Iterator[None]:
    try:
        yield
    except Refusal as refusal:
        raise _unauthorised(entry, refusal) from None
