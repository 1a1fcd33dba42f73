"""The watch. Each round audits what the log has gained, makes alerts of it and delivers them.

An alert is made only of an entry that has passed the audit. It is saved together with the place in
the log before it is sent, so a restart neither loses it nor makes it again.
"""

import shlex
from collections.abc import Callable, Iterable, Iterator, Sequence
from datetime import UTC, datetime, timedelta
from itertools import islice
from pathlib import Path
from typing import Literal, NamedTuple

from authority.alerts import wording
from authority.alerts.delivery import Destination, Message
from authority.alerts.memory import Alert, Level, Shelf, Tally
from authority.audit.chronicle import Chronicle
from authority.audit.replay import Replay, Step
from authority.audit.signatures import BATCH_LINES
from authority.audit.summaries import one_line
from authority.client.account import Account
from authority.core.book.calendar import Calendar
from authority.core.format import events as e
from authority.core.format.commands import Order
from authority.core.state import State
from authority.errors import AuthorityError, DamagedLogError, InputError, UnavailableError
from authority.log import checkpoints, lines
from authority.log.checkpoints import Checkpoint
from authority.log.envelopes import from_dsse
from mandate.files import FileError

Trouble = Literal["audit", "gate", "executor", "place"]

SILENCE = timedelta(minutes=15)
# A gate's restart takes less, and is no news.
GRACE = timedelta(seconds=30)
# An open file goes on showing a log that has been swapped for another.
_REOPEN = timedelta(minutes=1)
_REMIND = timedelta(days=1)
_TROUBLES: dict[Trouble, tuple[str, str]] = {
    "audit": ("ALARM, the log fails its audit", "the log passes its audit again"),
    "gate": ("the gate is unreachable", "the gate answers again"),
    "executor": ("the executor is silent", "the executor is silent no longer"),
    "place": ("the watch cannot keep its place", "the watch keeps its place again"),
}


class Round(NamedTuple):
    """What one round found and sent. `owed` names the destinations that alerts still wait for."""

    entries: int
    faults: dict[Trouble, str]
    tried: list[tuple[str, Message, bool]]
    owed: list[str]


class Watcher:
    def __init__(
        self,
        where: str,
        connect: Callable[[], Account],
        destinations: Sequence[Destination],
        *,
        account: str | None = None,
        state: Path | None = None,
        silence: timedelta = SILENCE,
        grace: timedelta = GRACE,
        summary: int | Literal["day", "off"] = "day",
        clock: Callable[[], datetime] = lambda: datetime.now(UTC),
    ) -> None:
        """`summary` may be the minute of the day at which to send it, in the mandate's timezone."""
        self._connect, self._destinations, self._clock = connect, destinations, clock
        self._silence, self._grace, self._summary = silence, grace, summary
        # A database's URL may hold a password.
        self._folder = None if "://" in where else Path(where).absolute()
        self._where = shlex.quote(where) if self._folder else "ACCOUNT"
        self._account: Account | None = None
        self._replay: Replay | None = None
        self._opened = self._next_look = self._lost = clock()
        self._faults: dict[Trouble, str] = {}
        self.shelf = Shelf(state, where)
        self._remember(account or self.shelf.last_account())

    @property
    def label(self) -> str:
        return one_line(self._folder.name if self._folder else f"account {self._id or ''}"[:16])

    def close(self) -> None:
        self._disconnect()
        self.shelf.close()

    def round(self) -> Round:
        now = self._clock()
        if not now < self._next_look <= now + _REOPEN:
            self._look(now)
        memory, tried = self._memory, []
        state = self._replay.state if self._replay and self._account else None
        waiting = (
            {x.entry for x in state.standing.held.values() if now < x.lapses} if state else None
        )
        # A new destination gets what no other has had, as when a wrong URL is put right.
        had = max(memory.delivered.values(), default=0)
        for destination in self._destinations:
            memory.delivered.setdefault(destination.id, had)
        self._save(now)
        for destination in self._destinations:
            for message, is_taken in destination.deliver(memory, self.label, waiting, now):
                self._save(now)
                tried.append((destination.name, message, is_taken))
        owed = [x.name for x in self._destinations if memory.delivered[x.id] < memory.made]
        return Round(memory.place.size if memory.place else 0, dict(self._faults), tried, owed)

    def _remember(self, account: str | None) -> None:
        self._memory = self.shelf.open(account)
        self._id, self._replay, self._signed = account, None, ""

    def _save(self, now: datetime) -> None:
        """A full disk is a time for alerts, so it does not end them."""
        fault = None
        try:
            self.shelf.save(self._memory, self._signed)
        except FileError as error:
            fault = f"A restart would repeat alerts: {error}."
        self._trouble("place", fault, now)

    def _look(self, now: datetime) -> None:
        try:
            state = self._audit(self._connected(now))
        except DamagedLogError as damage:
            self._disconnect()
            self._replay, self._next_look = None, now + _REOPEN
            self._trouble("gate", None, now)
            alarm = (
                f"{one_line(str(damage), 600)}.\nStop the executor and check the account at the"
                " broker: the gate or its store may be forged, shortened or forked. No other alert"
                f" comes until the log passes again. The last checkpoint is in {self.shelf.folder}."
            )
            self._trouble("audit", alarm[0].upper() + alarm[1:], now)
        except AuthorityError as error:
            self._disconnect()
            if not (self._memory.place or isinstance(error, UnavailableError)):
                raise  # It has never worked, so whoever started it is there to be told.
            self._lost = self._lost if "gate" in self._faults else now
            self._faults["gate"] = f"The account cannot be read: {one_line(str(error), 500)}"
            if abs(now - self._lost) >= self._grace:
                self._trouble("gate", self._faults["gate"], now)
        else:
            self._trouble("gate", None, now)
            self._trouble("audit", None, now)
            self._trouble("executor", wording.silence(state, now, self._silence), now)
            self._summarise(state, now)

    def _connected(self, now: datetime) -> Account:
        if self._account and abs(now - self._opened) < _REOPEN:
            return self._account
        self._disconnect()
        self._account, self._opened = self._connect(), now
        if (found := self._account.id) != (earlier := self._id):
            stranded = self._memory if earlier is None else None
            self._remember(found)
            if stranded:
                # What was said of the gate before any account was known.
                self._memory.troubles |= stranded.troubles
            else:
                body = f"This address had the account {earlier}, and now has {found}."
                self._add("audit", "failure", "ALARM, another account is in its place", body, now)
        return self._account

    def _disconnect(self) -> None:
        account, self._account = self._account, None
        if account:
            account.close()

    def _audit(self, account: Account) -> State:
        signed, latest = _checkpoint(account)
        place = self._memory.place
        # From the place itself: a log that has nothing after it may have lost its end.
        rest = (
            line.encode()
            for line in account.entries(place.size - 1 if self._replay and place else 0)
        )
        if self._replay is None:
            self._replay = _replayed(account.id, place, rest)
            self._chronicle = Chronicle(self._replay.state if place else None)
        elif place and lines.hash_of(last := next(rest, b"")) != place.head:
            how = (
                "is no longer the same: the log has forked"
                if last
                else "is gone: the log has been shortened"
            )
            raise DamagedLogError(place.size, f"it was there at the last look, and {how}")
        replay = self._replay
        if place and latest and latest.size <= place.size and latest.head != place.head:
            raise DamagedLogError(latest.size, "the gate's checkpoint names another end of the log")
        replay.extend(rest, latest)
        for step in replay.steps():
            self._take(replay, step)
        self._signed = signed
        return replay.state

    def _take(self, replay: Replay, step: Step) -> None:
        state, entry, memory = replay.state, step.entry, self._memory
        for happening in self._chronicle.after(state, step):
            if alert := wording.of_happening(happening, state, self._where):
                memory.add(alert)
        while replay.differences:
            body = f"It is decided otherwise here: {one_line(str(replay.differences.pop(0)), 600)}."
            self._add("audit", "failure", "a decision differs", body, entry.time)
        if memory.tally:
            _count(memory.tally, step)
        memory.place = Checkpoint(
            format=1,
            account=state.charter.account,
            size=entry.position,
            head=step.line.hash,
            time=entry.time,
            key=step.line.key,
        )

    def _trouble(self, trouble: Trouble, fault: str | None, now: datetime) -> None:
        """Tell when it begins, each day that it lasts, and when it is over."""
        told, (title, over) = self._memory.troubles, _TROUBLES[trouble]
        if fault is None:
            self._faults.pop(trouble, None)
            if told.pop(trouble, None):
                self._add(trouble, "info", over, f"{over.capitalize()}.", now)
            return
        self._faults[trouble] = fault
        if trouble not in told or abs(now - told[trouble]) >= _REMIND:
            told[trouble] = now
            self._add(trouble, "failure", title, f"{title[0].upper()}{title[1:]}. {fault}", now)

    def _summarise(self, state: State, now: datetime) -> None:
        tally, calendar = self._memory.tally, Calendar.of(state.book.mandate)
        if isinstance(self._summary, int):
            calendar = calendar._replace(day_start_minute=self._summary)
        if tally and now < calendar.window("day", tally.since)[1]:
            return
        if tally and self._summary != "off":
            self._memory.add(wording.summary(state, tally, now))
        self._memory.tally = Tally(since=now, equity=state.book.equity)

    def _add(self, kind: str, level: Level, title: str, body: str, time: datetime) -> None:
        self._memory.add(Alert(time=time, kind=kind, level=level, title=title, body=body))


def _checkpoint(account: Account) -> tuple[str, Checkpoint | None]:
    try:
        signed = account.checkpoint()
    except InputError:
        return "", None  # A store can be read without the gate's key, which signs checkpoints.
    return signed, checkpoints.verify(from_dsse(signed, checkpoints.CHECKPOINT))


def _replayed(account: str, place: Checkpoint | None, log: Iterator[bytes]) -> Replay:
    """Up to the place. Its hash vouches for all that was audited before, which is only applied."""
    size = place.size if place else 0
    audited: Iterable[bytes] = islice(log, size)
    replay = Replay(audited, account=account, checkpoint=place, start=size // BATCH_LINES)
    if place:
        for _ in replay.steps():
            pass
        replay.differences.clear()
    return replay


def _count(tally: Tally, step: Step) -> None:
    names: list[str] = [step.entry.outcome] if step.entry.kind == Order.kind else []
    for event in step.entry.events:
        if isinstance(event, e.Transferred) and tally.equity is not None:
            tally.equity += event.amount
        elif isinstance(event, e.Filled | e.IncidentRaised):
            names.append("fill" if isinstance(event, e.Filled) else "incident")
    for name in names:
        tally.counts[name] = tally.counts.get(name, 0) + 1
