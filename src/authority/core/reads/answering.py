"""Answers queries from the state, as far as the matrix lets the reader see."""

from collections.abc import Iterable, Iterator
from datetime import datetime
from itertools import islice
from typing import Any, TypeVar

from authority.core.charter import matrix
from authority.core.charter.matrix import Permission
from authority.core.charter.roster import Charter, Member, Version
from authority.core.consequences import as_of
from authority.core.format.commands import Source
from authority.core.format.editions import VETO
from authority.core.format.events import IncidentRaised
from authority.core.format.records import Evidence, Summary
from authority.core.reads import feed, planning, status, views
from authority.core.reads import queries as q
from authority.core.reads.outcomes import Quote
from authority.core.research import tasks
from authority.core.research.proposals import Filed, proposal_of
from authority.core.state import State
from authority.core.trading import vetoes
from mandate.roles import LATER_WORDS, SUBJECTS
from mandate.symbols import canonical

T = TypeVar("T")


def answer(
    state: State, reader: Member, query: q.Query[Any], now: datetime, clock: datetime | None = None
) -> object:
    """The caller has checked `query.needs`. A Refusal says that more was needed."""
    charter = state.charter
    match query:
        case q.Identity():
            return _principal(charter, reader, now)
        case q.May():
            return _may(charter, reader, query, now)
        case q.ReadMatrix():
            return matrix_view(charter, now)
        case q.ReadMandate():
            return mandate_view(charter, now)
        case q.ReadStatus():
            sees_mandate = matrix.allows(charter, reader, ("observe", "mandate"), now)
            return status.status(state, now, with_controls=sees_mandate, clock=clock)
        case q.ReadFeed():
            return feed.feed(state, now, clock)
        case q.ReadLifts():
            return tuple(state.exactly(lambda: vetoes.lifts(as_of(state, now), query.only, now)))
        case q.ReadQuotes():
            return dict(_quotes(state, query.symbols))
        case q.ReadPlan():
            return state.exactly(planning.plan, state, reader, query.weights, now, clock)
        case q.ReadIncidents():
            return _latest(incidents(state), query.limit)
        case q.ReadTasks():
            return _latest(_tasks(state, reader, query, now), query.limit)
        case q.ReadEvidence():
            private_too = matrix.sees_private(charter.in_force(now).powers[reader.role])
            seen = (item for item in items(state, query) if private_too or not item.record.private)
            return _latest(seen, query.limit)
        case q.ReadProposals():
            return _latest(proposals(state, query), query.limit)
    raise AssertionError(f"no answer to {query.kind} comes from the state")


def matrix_view(charter: Charter, now: datetime) -> views.Matrix:
    version = charter.in_force(now)
    return views.Matrix(
        version=version.number,
        quorum=version.mandate.quorum,
        gate_key=charter.gate_key,
        principals=tuple(_principal(charter, member, now) for member in charter.by_name.values()),
    )


def mandate_view(charter: Charter, now: datetime) -> views.MandateView:
    version = charter.in_force(now)
    permanent = None if version is charter.permanent else _signed(charter.permanent)
    fields = dict(_signed(version))
    return views.MandateView(
        **fields, latest=charter.latest.number, permanent=permanent, rules=charter.edition
    )


def incidents(state: State) -> Iterator[views.Incident]:
    """Newest first, as are `items` and `proposals`."""
    for line in reversed(state.archive.journal("incidents")):
        position, time, stored = line.split(" ", 2)
        event = IncidentRaised.model_validate_json(stored)
        yield views.Incident(
            entry=int(position),
            time=datetime.fromisoformat(time),
            causes=event.causes,
            message=event.message,
        )


def items(state: State, query: q.ReadEvidence) -> Iterator[views.Item]:
    resolve = state.book.mandate.resolve
    symbol = resolve(query.symbol) if query.symbol else None
    words = [word.casefold() for word in query.words]
    for name in [query.id] if query.id else reversed(state.archive.journal("items")):
        item = tasks.item_of(state, name)
        if item is None:
            continue
        if query.since and item.received < query.since:
            return
        if (
            (query.since is None or item.observed >= query.since)
            and (query.task is None or any(o.task == query.task for o in item.origins))
            and (symbol is None or any(resolve(o.symbol or "") == symbol for o in item.origins))
            and all(word in item.text.casefold() for word in words)
        ):
            yield _item(state, item)


def proposals(state: State, query: q.ReadProposals) -> Iterator[Filed]:
    for name in [query.id] if query.id else reversed(state.archive.journal("proposals")):
        filed = proposal_of(state, name)
        if filed and query.status in (None, filed.status):
            yield filed


def _quotes(state: State, symbols: tuple[str, ...]) -> Iterator[tuple[str, Quote]]:
    book = state.book
    for spelled in symbols or sorted(book.holdings):
        holding = book.holdings.get(book.mandate.resolve(canonical(spelled)))
        if holding and holding.mark is not None and holding.mark_time:
            yield spelled, Quote(symbol=holding.symbol, price=holding.mark, time=holding.mark_time)


def _latest(newest_first: Iterable[T], limit: int) -> tuple[T, ...]:
    return tuple(islice(newest_first, limit))[::-1]


def _principal(charter: Charter, member: Member, now: datetime) -> views.Principal:
    held = charter.in_force(now).powers[member.role]
    if charter.edition < VETO:
        # A client of the first release cannot read these, and asks for them when it connects.
        held = frozenset(power for power in held if LATER_WORDS.isdisjoint(power))
    return views.Principal(
        name=member.name,
        role=member.role,
        key=member.key,
        entry=member.entry,
        powers=tuple(
            (v, s) for v, subjects in SUBJECTS.items() for s in subjects if (v, s) in held
        ),
        tools=member.tools,
    )


def _may(charter: Charter, reader: Member, query: q.May, now: datetime) -> Permission:
    name = query.name or reader.name
    if name != reader.name:
        matrix.require(charter, reader, ("observe", "mandate"), now)
    if name not in charter.by_name:
        return Permission(False, f"{name} may do nothing: it is not enrolled", max(charter.entries))
    return matrix.may(charter, charter.by_name[name], (query.verb, query.subject), now)


def _signed(version: Version) -> views.SignedMandate:
    return views.SignedMandate(
        version=version.number,
        text=version.text,
        compiled=version.mandate,
        entry=version.entry,
        time=version.time,
        signers=version.signers,
        reason=version.reason,
        until=version.until,
    )


def _tasks(
    state: State, reader: Member, query: q.ReadTasks, now: datetime
) -> Iterator[views.TaskView]:
    powers = state.charter.in_force(now).powers[reader.role]
    sees_all = ("observe", "tasks") in powers
    if not sees_all and ("propose", "evidence") not in powers:
        matrix.require(state.charter, reader, ("observe", "tasks"), now)
    if query.task:
        names = [query.task]
    elif query.workflow:
        names = tasks.of_workflow(state, query.workflow)
    else:
        names = state.archive.journal("tasks")
    for name in reversed(names):
        if not tasks.exists(state, name):
            continue
        progress = tasks.progress_of(state, name)
        if not sees_all and progress.worker != reader.name:
            continue
        task = tasks.task_of(state, name)
        if not matrix.sees_private(powers):
            blank = Source(text="", private=True)
            sources = {n: blank if s.private else s for n, s in task.sources.items()}
            task = task.model_copy(update={"sources": sources})
            progress = progress.model_copy(update={"backing": {}})
        waiting = (t for t in task.after if tasks.progress_of(state, t).status != "accepted")
        yield views.TaskView(task=task, progress=progress, waiting=tuple(waiting))


def _item(state: State, item: Evidence | Summary) -> views.Item:
    if isinstance(item, Summary):
        return views.Item(record=item, status="derived")
    progress = tasks.progress_of(state, item.task)
    if not item.id.startswith(f"claim:{progress.submission}."):
        return views.Item(record=item, status="superseded")
    if progress.status == "accepted":
        return views.Item(record=item, status="accepted")
    return views.Item(
        record=item, status="pending" if progress.status == "submitted" else "refused"
    )
