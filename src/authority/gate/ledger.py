"""An account's state in memory, kept level with its stream in the store. Not thread-safe."""

import logging
from collections.abc import Callable
from typing import TypeVar

from authority.core.book.archive import Archive
from authority.core.format.commands import Command
from authority.core.state import State
from authority.errors import DamagedLogError, InputError, UnavailableError
from authority.gate.budgets import Budgets
from authority.gate.snapshots import DamagedSnapshotError, Snapshots
from authority.log import chain, lines
from authority.log.checkpoints import Checkpoint
from authority.log.keys import Key
from authority.store.streams import Store

T = TypeVar("T")

PAGE = 200
_logger = logging.getLogger("authority")


class Ledger:
    def __init__(
        self,
        store: Store,
        account: str,
        checkpoint: Checkpoint | None,
        seen: tuple[int, str] | None,
    ) -> None:
        self.store = store
        self.account = account
        # None before opening, and after anything went wrong halfway through an entry.
        self.state: State | None = None
        self._snapshots = Snapshots(store, account)
        self.budgets = Budgets(store, account)
        self._trusts_snapshots = True
        # The key that signed the snapshot which the state began from.
        self._vouching_key: str | None = None
        self._checkpoint = checkpoint
        # The furthest entry seen, so that reopening cannot quietly accept a shorter log.
        self.seen = seen

    def using(self, use: Callable[[State], T]) -> T:
        """Run something on the state. If a snapshot proves damaged, run it again without one."""
        try:
            return use(self.state or self._open())
        except DamagedSnapshotError as error:
            self._distrust(error)
            return use(self._open())

    def take(self, after: int, page: list[bytes]) -> None:
        """Follow lines that were read from the store after a position."""
        self.using(lambda state: self._follow(state, page[max(0, state.position - after) :]))

    def take_own(self, line: lines.Line, command: Command, key: Key) -> None:
        """Follow a line that this process has just appended.

        The entry is durable, so its answer stands even if the store fails from here on.
        """
        state = self.state
        if state is None or state.position + 1 != line.entry.position:
            return
        rotates = line.key != state.charter.gate_key
        try:
            try:
                self.state = None
                chain.follow(state, line, command)
                self.budgets.count(line)
                self._keep(state)
            except DamagedSnapshotError as error:
                self._distrust(error)
                state = self._open()
            if state.position == line.entry.position and (rotates or self._snapshots.due(state)):
                self._save(state, key)
        except (InputError, UnavailableError) as error:
            _logger.warning("after entry %s: %s", line.entry.position, error)

    def save_snapshot(self, key: Key) -> None:
        self.using(lambda state: self._save(state, key))

    def line(self, position: int) -> lines.Line:
        """A stored line with a good signature. The caller checks whose."""
        for raw in self.store.read(self.account, position - 1, 1):
            line = lines.parse(raw, position)
            lines.check_signature(raw, position)
            if line.entry.position == position:
                return line
        raise DamagedLogError(position, "it is missing")

    def _save(self, state: State, key: Key) -> None:
        self._snapshots.save(state, key)
        self.budgets.save(state.position)

    def _open(self) -> State:
        self._snapshots = Snapshots(self.store, self.account)
        state = self._snapshots.load() if self._trusts_snapshots else None
        self._vouching_key = state.charter.gate_key if state else None
        self.budgets = Budgets(self.store, self.account)
        if state:
            self.budgets.load(state.position)
        else:
            first = self.store.read(self.account, 0, 1)
            if not first:
                raise InputError(f"this store has no account {self.account}: check the id")
            state = chain.begin(lines.parse(first[0], 1), self.account, Archive())
            lines.check_signature(first[0], 1)
        seen = self.seen
        try:
            while page := self.store.read(self.account, state.position, PAGE):
                self._follow(state, page)
            if seen:
                self._check_reaches(state, *seen, "this process has seen")
            if checkpoint := self._checkpoint:
                if checkpoint.account != self.account:
                    raise InputError("the checkpoint is of another account: remove or replace it")
                self._check_reaches(state, checkpoint.size, checkpoint.head, "the checkpoint names")
        except BaseException:
            self.state, self.seen = None, seen
            raise
        self.state, self.seen = state, (state.position, state.head)
        return state

    def _follow(self, state: State, page: list[bytes]) -> None:
        if not page:
            return
        self.state = None
        first = state.position + 1
        try:
            lines.check_signature(page[-1], first + len(page) - 1)
            for raw in page:
                line = lines.parse(raw, state.position + 1)
                chain.follow(state, line)
                self.budgets.count(line)
        except DamagedLogError as error:
            # A changed entry shows only in the link of the next one; its signature names it.
            for position, raw in enumerate(page[: error.position - first + 1], first):
                lines.check_signature(raw, position)
            raise
        self._keep(state)

    def _keep(self, state: State) -> None:
        if self._vouching_key not in (None, state.charter.gate_key):
            # Whoever had the old key could have planted that snapshot.
            raise DamagedSnapshotError("the gate's key has changed, so the whole log is replayed")
        self.state, self.seen = state, (state.position, state.head)

    def _check_reaches(self, state: State, size: int, head: str, who: str) -> None:
        if state.position < size:
            raise DamagedLogError(
                state.position + 1, f"the log ends before it, and {who} entry {size}"
            )
        line = self.line(size)
        # A snapshot skips the links up to it, so the lineage must vouch for that entry too.
        lineage = state.charter.entries
        basis = lineage[max(position for position in lineage if position <= size)]
        if line.hash != head or basis != chain.basis_after(line):
            raise DamagedLogError(size, f"it is not the entry that {who}")

    def _distrust(self, error: DamagedSnapshotError) -> None:
        _logger.warning("ignoring the snapshots: %s", error)
        self.state, self._trusts_snapshots = None, False
