"""Compares what an entry recorded with what the rules decide, and tells a lie from a change."""

from authority.core.charter.roster import Charter
from authority.core.format.commands import Approve, Check, Order, Replace, Resume
from authority.core.format.editions import CONSEQUENCES
from authority.core.format.entry import Entry
from authority.core.format.events import (
    CancelRequested,
    Cleared,
    CloseOrdered,
    Crossing,
    Event,
    IncidentRaised,
    Lifted,
    Violation,
)
from authority.core.verdict import Verdict
from mandate import controls as c
from mandate.numbers import plain
from mandate.times import TZDATA_VERSION

_JUDGED_KINDS = frozenset({Order.kind, Check.kind, Replace.kind, Approve.kind})


def disagreement(entry: Entry, verdict: Verdict) -> str | None:
    """How the two differ in anything but the wording of messages."""
    if entry.violations or verdict.violations or entry.outcome != verdict.outcome:
        recorded, decided = _facts(entry.violations), _facts(verdict.violations)
        if entry.outcome != verdict.outcome or [f[0] for f in recorded] != [f[0] for f in decided]:
            return f"it is recorded as {_answer(entry)}, and the rules give {_answer(verdict)}"
        for one, other in zip(recorded, decided, strict=True):
            if one != other:
                return f"its figures for {one[0]} are not those that the rules give"
    if entry.fit != verdict.fit:
        return f"its fit is recorded as {_fit(entry)}, and the rules give {_fit(verdict)}"
    if (entry.due, entry.quantity) != (verdict.due, verdict.quantity):
        return "its `due` or its `quantity` is not what the rules give"
    # Comparing the fields, `type` among them, is much quicker than comparing the models.
    same = list(map(vars, entry.events)) == list(map(vars, verdict.events))
    if not same and _stored(entry.events) != _stored(verdict.events):
        return "its events are not those that the rules give"
    return None


def excuse(entry: Entry, verdict: Verdict, charter: Charter, was_zoned: bool) -> str | None:
    """The other timezone data that the entry claims, if that could explain a disagreement.

    `was_zoned`: a mandate so far has had a timezone other than UTC.
    """
    if entry.tzdata != TZDATA_VERSION and was_zoned and _zones_explain(entry, verdict, charter):
        return f"timezone data {entry.tzdata[:20]}, where this machine has {TZDATA_VERSION}"
    return None


def _zones_explain(entry: Entry, verdict: Verdict, charter: Charter) -> bool:
    controls = charter.in_force(entry.time).mandate.controls
    zoned = {c.rule_code(control) for control in controls if "calendar" in control.reads()}
    recorded, decided = set(_facts(entry.violations)), set(_facts(verdict.violations))
    differing = {str(fact[0]) for fact in recorded ^ decided}
    same_answer = (entry.outcome, entry.fit) == (verdict.outcome, verdict.fit) and not differing
    if zoned and same_answer and _undated(entry.events) == _undated(verdict.events):
        return charter.edition >= CONSEQUENCES
    if entry.kind == Resume.kind:
        # A resume names the latest trip, and where a loss window ends decides which that is.
        return differing == {"stale"} and "ceiling.loss" in zoned
    if entry.kind not in _JUDGED_KINDS or not differing & zoned:
        return False
    # Only an order that passes every control can be held.
    return differing - {"approval"} <= zoned and (entry.outcome == "accepted") != bool(recorded)


def _undated(events: tuple[Event, ...]) -> list[dict[str, object]]:
    """Without what the calendar decides: trips, their ends, and their cancels and closes."""
    by_calendar = (Crossing, Lifted, Cleared, CloseOrdered)
    causes = ("trip", "day", "mandate", "close")
    return _stored(
        tuple(
            event
            for event in events
            if not isinstance(event, by_calendar)
            and not (isinstance(event, CancelRequested) and event.cause in causes)
        )
    )


def _facts(violations: tuple[Violation, ...]) -> list[tuple[object, ...]]:
    return [(v.rule, v.line, v.bound, v.reached, v.place) for v in violations]


def _stored(events: tuple[Event, ...]) -> list[dict[str, object]]:
    return [
        event.model_dump(
            mode="json", exclude={"message"} if isinstance(event, IncidentRaised) else None
        )
        for event in events
    ]


def _answer(answer: Entry | Verdict) -> str:
    rules = list(dict.fromkeys(violation.rule[:40] for violation in answer.violations))
    return f"{answer.outcome} ({', '.join(rules[:20])})" if rules else answer.outcome


def _fit(answer: Entry | Verdict) -> str:
    return "none" if answer.fit is None else plain(answer.fit)
