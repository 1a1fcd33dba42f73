"""A quick pass over an account's own log, which keeps on disk what would grow with it."""

import sqlite3
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing

from authority.audit.replay import Replay, Step
from authority.core.book.archive import Archive
from authority.core.format.commands import Command, Prices, Statement
from authority.core.state import State
from authority.log import chain, envelopes, lines

# Most of a long log, and nothing here reads more of them than their events.
_ROUTINE = (Prices.kind, Statement.kind)


class Walk(Replay):
    """It checks the chain of hashes and decides nothing again: the console is no audit."""

    def __init__(self, raws: Iterable[bytes]) -> None:
        super().__init__(())
        self._raws = raws

    def steps(self, before: Callable[[State, Step], None] | None = None) -> Iterator[Step]:
        with closing(_Spilled()) as archive:
            for position, raw in enumerate(self._raws, 1):
                line = lines.parse(raw, position)
                if position == 1:
                    self.state = chain.begin(line, None, archive)
                step = self._step(line)
                if position > 1:
                    if before:
                        before(self.state, step)
                    chain.follow(self.state, line)
                self.entries = position
                yield step

    def _step(self, line: lines.Line) -> Step:
        entry, charter = line.entry, self.state.charter
        if entry.kind in _ROUTINE:
            command = Command("", entry.id, entry.kind, entry.time, None, "", entry.content, (), "")
        else:
            command = envelopes.inspect(entry.command).under(charter.edition)
        return Step(line, command, tuple(charter.by_name[name] for name in entry.by))


class _Spilled(Archive):
    """In a database with no name, which SQLite keeps in a file that nothing else can open."""

    def __init__(self) -> None:
        self._db = sqlite3.connect("", check_same_thread=False)
        self._db.executescript(
            "PRAGMA journal_mode = OFF;"
            "CREATE TABLE lines (journal, name, number, line,"
            " PRIMARY KEY (journal, name, number)) WITHOUT ROWID"
        )
        self._count = 0

    def close(self) -> None:
        self._db.close()

    def get(self, key: str) -> str | None:
        return next(reversed(self.every(key)), None)

    def every(self, key: str) -> list[str]:
        return self._lines(False, key)

    def put(self, key: str, value: str) -> None:
        self._add(False, key, value)

    def note(self, journal: str, line: str) -> None:
        self._add(True, journal, line)

    def journal(self, name: str) -> list[str]:
        return self._lines(True, name)

    def journals(self, prefix: str, first: str) -> list[str]:
        asked = "SELECT DISTINCT name FROM lines WHERE journal = 1 AND name >= ? ORDER BY name"
        names = (name for (name,) in self._db.execute(asked, (prefix + first,)))
        return [name for name in names if name.startswith(prefix)]

    def _add(self, journal: bool, name: str, line: str) -> None:
        self._count += 1
        row = (journal, name, self._count, line)
        self._db.execute("INSERT INTO lines VALUES (?, ?, ?, ?)", row)

    def _lines(self, journal: bool, name: str) -> list[str]:
        asked = "SELECT line FROM lines WHERE journal = ? AND name = ? ORDER BY number"
        return [line for (line,) in self._db.execute(asked, (journal, name))]
