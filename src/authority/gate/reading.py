"""Answers to queries, for a gate that has caught up with its store."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime
from functools import partial
from typing import Any

from authority.core.charter import governance, matrix
from authority.core.charter.matrix import Permission
from authority.core.charter.roster import Charter
from authority.core.format.commands import Body
from authority.core.format.entry import Entry
from authority.core.format.events import Admitted, ReplacementAdmitted
from authority.core.reads import activity, answering, queries
from authority.core.reads.past import Past
from authority.core.state import State
from authority.core.verdict import Refusal
from authority.errors import NotPermittedError
from authority.gate.clocks import SKEW, lags
from authority.gate.headings import with_headings
from authority.log import checkpoints, envelopes, lines
from authority.log.keys import Key


@dataclass(frozen=True)
class Reader:
    """What a gate lends for reading. `using` runs a function on the state, under its lock."""

    using: Callable[[Callable[[State], Any]], Any]
    charter: Callable[[], Charter]
    stored: Callable[[Charter, int], lines.Line]
    page: Callable[[int, int], list[bytes]]
    keyring: Callable[[str], Key]

    def read(self, key: str, query: queries.Query[Any], now: datetime) -> Any:
        try:
            answer = self.using(partial(self._answer, key, query, now))
        except Refusal as refusal:
            if isinstance(query, queries.May) and query.name is None:
                return Permission(False, refusal.violation.message, None)
            raise NotPermittedError(refusal.violation.message) from None
        if isinstance(answer, Past):
            answer = activity.answer(answer, query)
        if isinstance(query, queries.ReadEvidence) and query.headings:
            # This reads whole reports, so it comes after the lock.
            answer = with_headings(answer, partial(self._entry, self.charter()))
        return answer

    def _answer(self, key: str, query: queries.Query[Any], now: datetime, state: State) -> object:
        # An executor paces itself by the clock, under any edition.
        is_paced = isinstance(query, queries.ReadFeed) and state.time - now > SKEW
        clock = now if is_paced or lags(now, state) else None
        now, charter = max(now, state.time), state.charter
        if key not in charter.by_key:
            raise governance.stranger(charter, key)
        reader = charter.by_key[key]
        if query.needs:
            matrix.require(charter, reader, query.needs, now)
        if isinstance(query, activity.QUERIES):
            # These read many entries, so they are answered after the lock.
            powers = charter.in_force(now).powers[reader.role]
            log = partial(self._entry, charter)
            return Past(self.using, log, _body_of, reader, powers, now, state.position)
        match query:
            case queries.ReadEntries():
                limit = min(query.limit, state.position - query.after)
                page = self.page(query.after, limit) if limit > 0 else []
                return tuple(raw.decode(errors="replace") for raw in page)
            case queries.ReadLineage():
                return tuple(self.stored(charter, at).raw.decode() for at in charter.entries)
            case queries.ReadCheckpoint():
                return checkpoints.make(state, self.keyring(charter.gate_key))
            case queries.ReadPermit():
                if not 1 <= query.entry <= state.position:
                    return None
                line = self.stored(charter, query.entry)
                admits = (isinstance(e, Admitted | ReplacementAdmitted) for e in line.entry.events)
                return line.raw.decode() if any(admits) else None
        return answering.answer(state, reader, query, now, clock)

    def _entry(self, charter: Charter, position: int) -> Entry:
        return self.stored(charter, position).entry


def _body_of(entry: Entry) -> Body | None:
    return envelopes.inspect(entry.command).body
