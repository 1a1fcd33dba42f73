"""The one shell around core and log. Every change to an account takes this way:

    signed command -> authenticate -> decide -> append -> apply

Checking and reserving are one append at the next position. If another process took that position,
the gate catches up and decides again. Memory changes only after the append has succeeded.
"""

from __future__ import annotations

import threading
import time
from collections.abc import Callable
from dataclasses import replace
from datetime import datetime
from functools import cached_property, partial
from typing import TYPE_CHECKING, NamedTuple, TypeVar, cast

from authority.core import decide, reads
from authority.core.charter import governance
from authority.core.charter.roster import KINDS, Charter, Member
from authority.core.format.commands import BODIES, Command, Order, Resume, Upgrade
from authority.core.format.entry import NO_HASH, Entry, Envelope
from authority.core.reads import redaction
from authority.core.reads.decision import Decision
from authority.core.state import State
from authority.core.verdict import Refusal, Verdict
from authority.errors import (
    DamagedLogError,
    InputError,
    UnavailableError,
    describe,
)
from authority.gate.clocks import Clock, checked_clock, lags
from authority.gate.entries import entry_for, gate_key_after
from authority.gate.inputs import NO_INPUTS, gather
from authority.gate.ledger import PAGE, Ledger
from authority.gate.snapshots import DamagedSnapshotError
from authority.log import chain, envelopes, lines
from authority.log.checkpoints import Checkpoint
from authority.log.keys import Key
from authority.store.streams import Store

if TYPE_CHECKING:
    from authority.core.reads.outcomes import EventView
    from authority.gate.reading import Reader

R = TypeVar("R")
# Gives the private key for one of the gate's public keys, or raises InputError.
Keyring = Callable[[str], Key]

_PASSES = Decision("accepted")
_BY_QUORUM = KINDS | {Resume.kind}
_BUSY_SECONDS = 10
# A store does not announce what other processes append, so who waits looks this often.
_LOOK_SECONDS = 0.1
_BUSY = "the account is too busy to take this command: nothing was written, so send it again"


def found(store: Store, founding: Envelope, key: Key, now: datetime) -> str:
    """Write an account's first entry, and give the account's id."""
    account = chain.account_id(founding)
    try:
        command = envelopes.authenticate(founding)
        charter, events = governance.found(account, command, now)
    except Refusal as refusal:
        raise InputError(f"cannot found the account: {refusal.violation.message}") from None
    if fault := gather(command.body, charter).miscompiled:
        raise InputError(f"cannot found the account: {fault}")
    if charter.gate_key != key.public:
        raise InputError("cannot found the account: its owners signed for another gate key")
    verdict = Verdict("accepted", events=events)
    signers = charter.signers(command.keys)
    entry = entry_for(1, NO_HASH, charter, now, founding, command, signers, NO_INPUTS, verdict)
    if not store.append(account, 1, lines.seal(entry, key).raw):
        raise InputError(f"the account {account} exists in this store already")
    return account


class Gate:
    """One account, for any number of threads. `key` arguments are public keys already proven."""

    def __init__(
        self,
        store: Store,
        account: str,
        keyring: Keyring,
        *,
        clock: Clock | None = None,
        checkpoint: Checkpoint | None = None,
        seen: tuple[int, str] | None = None,
    ) -> None:
        self.account = account
        self._store = store
        self._keyring = keyring
        self._clock = checked_clock(clock)
        self._ledger = Ledger(store, account, checkpoint, seen)
        # Guards the state, and is never held while a command is being appended.
        self._memory = threading.Lock()
        self._writing = threading.Lock()
        self._grown = threading.Condition(self._memory)
        # The store's version when this gate last caught up.
        self._level_with: object = None
        self._using(lambda state: None)

    def now(self) -> datetime:
        """The gate's time, which never goes back."""
        return max(self._clock(), self._glance().time)

    def charter(self) -> Charter:
        """Roster and mandate as last seen, without asking the store. Only to be read."""
        return self._glance().charter

    def seen(self) -> tuple[int, str] | None:
        """The position and hash of the furthest entry seen. A later `Gate` can be held to it."""
        return self._ledger.seen

    def signing_key(self) -> Key:
        return self._keyring(self.charter().gate_key)

    def catch_up(self) -> bool:
        """Follow what other processes have appended, and say whether there was any."""
        version = self._store.version()
        if version == self._level_with:
            return False
        if self._is_level():
            self._level_with = version
            return False
        start, head = self._using(lambda state: (state.position, state.head))
        # From the head itself: a free next position proves nothing if rows have been deleted.
        page = self._store.read(self.account, start - 1, PAGE + 1)
        if not page or lines.hash_of(page.pop(0)) != head:
            raise DamagedLogError(start, "it has been removed or changed since it was written")
        position = start
        while page:
            with self._memory:
                self._ledger.take(position, page)
                self._grown.notify_all()
            position += len(page)
            page = self._store.read(self.account, position, PAGE) if len(page) == PAGE else []
        self._level_with = version
        return position > start

    def position(self) -> int:
        return self._glance().position

    def wait_past(self, position: int, seconds: float) -> bool:
        """Sleep until the log is longer than this, and say whether it is."""
        deadline = time.monotonic() + seconds
        while True:
            self.catch_up()
            with self._grown:
                if self._ledger.using(lambda state: state.position) > position:
                    return True
                if (left := deadline - time.monotonic()) <= 0:
                    return False
                self._grown.wait(min(left, _LOOK_SECONDS))

    def save_snapshot(self) -> None:
        key = self.signing_key()
        with self._writing, self._memory:
            self._ledger.save_snapshot(key)

    def send(self, envelope: Envelope) -> Decision:
        """Decide a signed command and log it. A command that is not logged has no `entry`."""
        try:
            for signature in envelope.signatures:
                self._member(signature.keyid)
            signed = envelopes.authenticate(envelope)
        except Refusal as refusal:
            return Decision("refused", (refusal.violation,))
        prepared = self._prepared(signed)
        if not self._writing.acquire(timeout=_BUSY_SECONDS):
            raise UnavailableError(_BUSY)
        try:
            with self._store.turn():
                deadline = time.monotonic() + _BUSY_SECONDS
                while True:
                    if not self._is_level():
                        self.catch_up()
                    if prepared.is_outdated(self.charter()):
                        prepared = self._prepared(signed)
                    decision = self._attempt(envelope, prepared.command, prepared.inputs)
                    if decision is not None:
                        return decision
                    if time.monotonic() > deadline:
                        raise UnavailableError(_BUSY)
        finally:
            self._writing.release()

    def check(self, key: str, order: Order, fresh: bool = True) -> Decision:
        """Without `fresh`, the answer comes from memory and misses other processes' entries."""
        if fresh:
            self.catch_up()
        now = self._clock()
        with self._memory:
            state = self._ledger.state
            try:
                if state is not None:
                    return checked(key, order, now, state)
            except DamagedSnapshotError:
                pass  # `using` meets it again, and recovers.
            return self._ledger.using(partial(checked, key, order, now))

    def read(self, key: str, query: reads.queries.Query[R]) -> R:
        if isinstance(query, reads.queries.CheckOrder):
            return cast(R, self.check(key, query.order))
        if isinstance(query, reads.queries.ReadEvents) and query.wait:
            return cast(R, self._next_events(key, query))
        self.catch_up()
        return cast(R, self._reader.read(key, query, self._clock()))

    @cached_property
    def _reader(self) -> Reader:
        # Imported on first use, so that a command which reads nothing starts sooner.
        from authority.gate.reading import Reader

        page = partial(self._store.read, self.account)
        return Reader(self._using, self.charter, self._stored, page, self._keyring)

    def _next_events(self, key: str, query: reads.queries.ReadEvents) -> tuple[EventView, ...]:
        deadline, at_once = time.monotonic() + query.wait, query.model_copy(update={"wait": 0})
        while True:
            position = self.position()
            found, left = self.read(key, at_once), deadline - time.monotonic()
            if found or left <= 0 or not self.wait_past(position, left):
                return found
            at_once = at_once.model_copy(update={"after": max(position, query.after)})

    def _using(self, use: Callable[[State], R]) -> R:
        with self._memory:
            return self._ledger.using(use)

    def _is_level(self) -> bool:
        match self._store.last(self.account):
            case (position, bytes(raw)):
                return self._ledger.state is not None and self._ledger.seen == (
                    position,
                    lines.hash_of(raw),
                )
        return False

    def _glance(self) -> State:
        """For one field that is always in memory, which needs no lock."""
        return self._ledger.state or self._using(lambda state: state)

    def _member(self, key: str) -> Member:
        member = self.charter().by_key.get(key)
        if member is None and self.catch_up():
            member = self.charter().by_key.get(key)
        if member is None:
            raise governance.stranger(self.charter(), key)
        return member

    def _prepared(self, signed: Command) -> _Prepared:
        """Compiling and sorting take time, so they come before any lock. Only an owner's text is
        worth compiling.
        """
        charter = self.charter()
        edition, version = charter.edition, charter.latest.number
        command, sender = signed.under(edition), charter.by_key.get(signed.keys[0])
        by_owner = len(command.keys) > 1 or (sender is not None and sender.role == "owner")
        worthless = BODIES[command.kind].needs[0] == "amend" and not by_owner
        inputs = NO_INPUTS if worthless else gather(command.body, charter)
        return _Prepared(command, inputs, edition, version)

    def _attempt(
        self, envelope: Envelope, command: Command, inputs: decide.Inputs
    ) -> Decision | None:
        """None if another process took the position first."""
        clock = self._clock()

        def decided(state: State) -> tuple[Entry | int, Member, Charter]:
            now = max(clock, state.time)
            signers, first = decide.screen(state, command, now)
            if first is not None:
                return first, signers[0], state.charter
            given = inputs._replace(clock=clock) if lags(clock, state) else inputs
            verdict = decide.decide(state, command, signers, now, given)
            place = (state.position + 1, state.head, state.charter, now)
            entry = entry_for(*place, envelope, command, signers, given, verdict)
            self._ledger.budgets.require(entry, signers[0])
            return entry, signers[0], state.charter

        try:
            entry, sender, charter = self._using(decided)
        except Refusal as unlogged:
            return Decision("refused", (unlogged.violation,))
        if isinstance(entry, int):
            return self._replay(entry, command, sender)

        key = self._keyring(gate_key_after(entry, charter))
        try:
            line = lines.seal(entry, key)
        except ValueError as error:
            refusal = Refusal("invalid", f"The command cannot be logged: {describe(error)}.")
            return Decision("refused", (refusal.violation,))
        if not self._store.append(self.account, entry.position, line.raw):
            return None
        with self._memory:
            self._ledger.take_own(line, command, key)
            self._grown.notify_all()
        decision = redaction.to_command(entry, charter.in_force(entry.time).powers[sender.role])
        if entry.kind in _BY_QUORUM:
            return replace(decision, warnings=governance.warnings(charter, entry))
        return decision

    def _replay(self, position: int, command: Command, sender: Member) -> Decision:
        charter = self.charter()
        entry = self._stored(charter, position).entry
        if (entry.id, entry.content) != (command.id, command.content):
            raise DamagedLogError(position, "it is not the entry that was written there")
        decision = redaction.to_command(entry, charter.in_force(self.now()).powers[sender.role])
        return replace(decision, replayed=True)

    def _stored(self, charter: Charter, position: int) -> lines.Line:
        line = self._ledger.line(position)
        if line.key not in charter.gate_keys:
            raise DamagedLogError(position, "it is not signed by this account's gate")
        return line


class _Prepared(NamedTuple):
    """A command as one edition reads it, with what was worked out for it."""

    command: Command
    inputs: decide.Inputs
    edition: int
    version: int

    def is_outdated(self, charter: Charter) -> bool:
        amended = self.command.kind == Upgrade.kind and self.version != charter.latest.number
        return amended or self.edition != charter.edition


def checked(key: str, order: Order, now: datetime, state: State) -> Decision:
    charter = state.charter
    sender = charter.by_key.get(key)
    if sender is None:
        return Decision("refused", (governance.stranger(charter, key).violation,))
    clock = None
    if now < state.time:
        now, clock = state.time, now if lags(now, state) else None
    verdict = decide.check(state, sender, order, now, clock)
    if order.id is None and not (verdict.violations or verdict.quantity):
        return _PASSES
    return redaction.to_order(verdict, charter.in_force(now).powers[sender.role], order.id)
