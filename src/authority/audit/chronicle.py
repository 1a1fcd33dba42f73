"""What an owner or an auditor must not miss in a log, with who did it, under either edition."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from authority.audit.replay import Step
from authority.core.format import commands as c
from authority.core.format import events as e
from authority.core.format.editions import CONSEQUENCES
from authority.core.reads.status import in_words
from authority.core.reads.words import terms
from authority.core.state import State
from authority.core.trading import stops
from authority.core.wording import some
from mandate.controls import Limit
from mandate.numbers import grouped, money
from mandate.times import instant_text

Kind = Literal[
    "trip",
    "lifted",
    "warning",
    "halt",
    "resume",
    "close",
    "closed",
    "held",
    "approval",
    "rejection",
    "lapse",
    "override",
    "incident",
    "amendment",
    "roster",
    "proposal",
    "venue",
]
# Its kind, what happened, and what somebody wrote about it.
_Found = tuple[Kind, str, str]

_LISTED = 5
_HALTS = {"entries": "only reducing orders pass", "all": "no order of an agent passes"}
_LIFTS = {
    "time": "its time is over",
    "position": "its position is gone",
    "resume": "another mandate is in force",
    "split": "a split explains it",
}
_CLOSE_ENDS = {
    "flat": "is done: the position is flat",
    "owner": "was withdrawn by an owner",
    "recovered": "was withdrawn: on fresh figures the line is not passed",
    "lifted": "was withdrawn: its trip was lifted",
    "impossible": "was withdrawn: the mandate lets no order out",
    "dust": "is done: what is left is less than the venue trades",
}


@dataclass(frozen=True, slots=True)
class Happening:
    """`by` is empty for what the mandate or the time did. `quote` is somebody's own text."""

    entry: int
    time: datetime
    kind: Kind
    by: str
    text: str
    quote: str


class Chronicle:
    """Call `after` with each step of a replay. `state` is for one that is under way already."""

    def __init__(self, state: State | None = None) -> None:
        self._trips = _first_edition_trips(state) if state else {}
        self._ends = _ends(state) if state else {}

    def trips(self, state: State) -> int:
        """How many stand."""
        return len(state.standing.trips or self._trips)

    def after(self, state: State, step: Step) -> list[Happening]:
        entry = step.entry
        if entry.position == 1:
            return []
        signers = " and ".join(entry.by)
        due, own = entry.events[: entry.due], (*entry.events[entry.due :], *self.unrecorded(state))

        def timed(events: Iterable[e.Event], who: str) -> Iterator[tuple[datetime, _Found]]:
            for event in events:
                for each in _of_event(state, step, event, who):
                    yield min(self._end_of(event) or entry.time, entry.time), each

        found = [*timed(due, ""), *((entry.time, x) for x in _of_command(state, step, signers))]
        found += (*timed(own, signers), *((entry.time, x) for x in _closes(step, signers)))
        for event in (*due, *own):
            self._note_end(state, event)
        return [
            Happening(entry.position, time, kind, _by(text, signers), text, quote)
            for time, (kind, text, quote) in found
        ]

    def _end_of(self, event: e.Event) -> datetime | None:
        """The log records what the time has ended only with its next entry."""
        if isinstance(event, e.Lifted) and event.cause == "time":
            return self._ends.get((event.line, event.part))
        if isinstance(event, e.Lapsed | e.Reverted):
            return self._ends.get(event.order if isinstance(event, e.Lapsed) else None)
        return None

    def _note_end(self, state: State, event: e.Event) -> None:
        match event:
            case e.Tripped():
                self._ends[event.line, event.part] = event.until
            case e.Amended():
                self._ends[None] = event.until
            case e.Held() if held := state.standing.held.get(event.order):
                self._ends[event.order] = held.lapses
            case e.Lapsed() | e.Rejected():
                self._ends.pop(event.order, None)

    def unrecorded(self, state: State) -> Iterator[e.Event]:
        """The trips that an entry of edition 1 began or ended, for which it has no events.

        Whoever needs no more than these calls this in place of `after`.
        """
        old, new = self._trips, _first_edition_trips(state)
        self._trips = new
        for name, trip in old.items():
            if name not in new and state.charter.edition < CONSEQUENCES:
                is_over = trip.until is not None and trip.until <= state.time
                yield e.Lifted(line=trip.line, cause="time" if is_over else "resume")
        for name, trip in new.items():
            if name not in old:
                yield trip


def _ends(state: State) -> dict[object, datetime | None]:
    """When each trip, each held order and, under None, a temporary mandate will end."""
    trips = state.exactly(stops.standing_trips, state, state.time)
    ends: dict[object, datetime | None] = {None: state.charter.latest.until}
    ends.update({(trip.line, trip.part): trip.until for trip in trips})
    ends.update({name: held.lapses for name, held in state.standing.held.items()})
    return ends


def _by(text: str, signers: str) -> str:
    """A sentence about somebody's deed begins with the name."""
    return signers if text.startswith(f"{signers} ") else ""


def _first_edition_trips(state: State) -> dict[tuple[str, datetime | None], e.Tripped]:
    if state.charter.edition >= CONSEQUENCES or not state.standing.tracks:
        return {}
    return {(x.control, x.until): x for x in state.exactly(stops.standing_trips, state, state.time)}


def _of_command(state: State, step: Step, who: str) -> Iterator[_Found]:
    body, entry = step.command.body, step.entry
    if isinstance(body, c.Approve) and any(
        isinstance(event, e.Lapsed) for event in entry.events[entry.due :]
    ):
        rules = ", ".join(dict.fromkeys(found.rule for found in entry.violations))
        refused = f", and the gate then refused it ({rules})" if rules else ""
        yield "approval", f"{who} approved the held order {body.order}{refused}.", ""
    if entry.outcome != "accepted":
        return
    by_owner = step.signers[0].role == "owner"
    match body:
        case c.Resume():
            lifted = [
                f"the trip of line {x.line}" if isinstance(x, e.Lifted) else "the halt"
                for x in entry.events[entry.due :]
                if isinstance(x, e.Resumed) or (isinstance(x, e.Lifted) and x.cause == "resume")
            ]
            what = some(list(dict.fromkeys(lifted)), _LISTED)
            text = "resumed the account" if body.only is None else f"lifted {what}"
            yield "resume", f"{who} {text}.", body.reason
        case c.Cancel() if order := state.order(body.order):
            if order.is_exit:
                at = f" at {grouped(order.stop)}" if order.stop else ""
                what = f"{'stop' if order.stop else 'exit'} of {order.symbol}{at}"
                yield "override", f"{who} cancelled the {what} ({order.id}).", ""
            elif order.sender != entry.by[0]:
                yield "override", f"{who} cancelled {order.sender}'s order {order.id}.", ""
        case c.Order() if by_owner and entry.kind == c.Order.kind:
            yield "override", f"{who} placed an order: {terms(body)}.", body.note
        case c.Protect() | c.Replace() if by_owner:
            yield "override", f"{who} changed terms: {terms(body)}.", ""
    asked = [event.proposal for event in entry.events if isinstance(event, e.ProposalMade)]
    if asked:
        task = f" in a draft for task {asked[0].origin.task}" if asked[0].origin.task else ""
        ids = some([each.id for each in asked], _LISTED)
        wishes = " | ".join(dict.fromkeys(each.control or each.text for each in asked))
        yield "proposal", f"{who} asks to change the mandate{task} ({ids}).", wishes


def _of_event(state: State, step: Step, event: e.Event, who: str) -> Iterator[_Found]:
    """`who` is empty for an event that the time had made due."""
    reason = str(getattr(step.command.body, "reason", ""))
    match event:
        case e.Tripped():
            yield "trip", _crossing(state, event), ""
        case e.Warned():
            yield "warning", _crossing(state, event), ""
        case e.Lifted() if event.cause != "resume" or step.entry.kind != c.Resume.kind:
            yield "lifted", f"The trip of line {event.line} ended: {_LIFTS[event.cause]}.", ""
        case e.Halted():
            text = f"{who} halted the account: {_HALTS[event.level]}."
            yield "halt", text, event.reason or reason
        case e.CloseEnded() if event.cause == "owner":
            yield "override", f"{who} withdrew the close of {event.symbol}.", reason
        case e.CloseEnded():
            yield "closed", f"The close of {event.symbol} {_CLOSE_ENDS[event.cause]}.", ""
        case e.Held():
            worth = money(round(event.value, 2), state.book.mandate.currency)
            lines = (f"line {x.line}, `{x.control}`" for x in step.entry.violations if x.control)
            why = next(lines, "its sender may not execute orders")
            text = f"{who} asks to {terms(event.terms)}, worth {worth}. Order {event.order} is held"
            yield "held", f"{text} ({why}).", getattr(event.terms, "note", reason)
        case e.Rejected():
            yield "rejection", f"{who} rejected the held order {event.order}.", event.reason
        case e.Lapsed() if not who:
            yield "lapse", f"The held order {event.order} lapsed with no answer.", ""
        case e.IncidentRaised():
            causes = ", ".join(event.causes)
            yield "incident", f"The venue's report raised an incident ({causes}).", event.message
        case e.Amended():
            until = f", until {instant_text(event.until)}" if event.until else ""
            text = f"{who} amended the mandate to version {event.version}{until}."
            yield "amendment", text, reason
        case e.Reverted():
            yield "amendment", f"Version {event.version} of the mandate is in force again.", ""
        case e.Upgraded():
            yield "amendment", f"{who} raised the rules to edition {event.rules}.", ""
        case e.Enrolled():
            yield "roster", f"{who} enrolled {event.name} as {event.role}.", ""
        case e.Revoked():
            yield "roster", f"{who} revoked {event.name}.", ""
        case e.Rotated():
            yield "roster", f"{who} gave {event.name} a new key, {event.key[:16]}.", ""
        case e.Connected():
            real = "real" if event.real else "no real"
            yield "venue", f"{who} connected to {event.venue}, with {real} money.", ""


def _closes(step: Step, who: str) -> Iterator[_Found]:
    """One for each cause, however many positions it closes."""
    symbols: dict[tuple[str | None, int | None], list[str]] = {}
    for event in step.entry.events:
        if isinstance(event, e.CloseOrdered):
            symbols.setdefault((event.by, event.line), []).append(event.symbol)
    reason = str(getattr(step.command.body, "reason", ""))
    for (by, line), closed in symbols.items():
        text = f"{by or f'Line {line}'} ordered {some(closed, _LISTED)} closed."
        yield "close", text, reason if by == who else ""


def _crossing(state: State, crossing: e.Crossing) -> str:
    mandate = state.charter.in_force(state.time).mandate
    limits = (x for x in mandate.uniform if isinstance(x, Limit) and x.line == crossing.line)
    said = in_words(crossing, next(limits, None), mandate.currency)
    return f"{said} The line is `{crossing.control}`."
