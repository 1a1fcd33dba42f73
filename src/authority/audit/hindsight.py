"""Judges past orders under a mandate that they were not placed under.

The book follows what really happened, whatever the answers are: an order that would have been
refused still counts afterwards, and one that would have passed does not. The controls are the
gate's own, run on a state that has this one mandate from the start.
"""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from datetime import datetime
from decimal import Decimal, localcontext
from itertools import chain
from typing import NamedTuple

from authority.core import decide
from authority.core.apply import CHARTER_EVENTS
from authority.core.charter import matrix
from authority.core.charter.roster import Member
from authority.core.consequences import as_of, suppose
from authority.core.controls.rulebook import shortened
from authority.core.format import events as e
from authority.core.format.commands import Order, Replace
from authority.core.format.editions import CONSEQUENCES, LATEST
from authority.core.format.entry import Moment
from authority.core.format.values import Outcome, Side
from authority.core.state import State
from authority.core.supposing import blank_state
from authority.core.trading import orders
from authority.core.verdict import Refusal, Verdict
from mandate.compiled import Mandate
from mandate.controls import Frozen, Limit, RequireAgent
from mandate.numbers import ARITHMETIC, Figure
from mandate.times import Instant, instant_text

# These came of the real mandate. The other one has findings of its own.
_OF_THE_REAL_MANDATE = (
    *CHARTER_EVENTS,
    e.Reverted,
    e.Crossing,
    e.Lifted,
    e.Cleared,
    e.Lapsed,
    e.Rejected,
    e.Held,
)


class Attempt(NamedTuple):
    """An order or a replacement, and the outcome that it really had."""

    sender: Member
    terms: Order | Replace
    was: Outcome


class Fact(NamedTuple):
    """What happened at an entry or a row. Its `attempt` is judged before its events are booked."""

    place: int
    time: datetime
    by: tuple[str, ...]
    events: tuple[e.Event, ...]
    attempt: Attempt | None = None
    # An owner lifted every trip.
    resumes: bool = False


class Judged(Frozen):
    """`place` is the entry of a log, or the row of a trade file."""

    place: int
    time: Instant
    id: str | None
    replacement: bool
    side: Side
    quantity: Figure
    symbol: str
    limit: Figure | None
    was: Outcome
    outcome: Outcome
    rules: tuple[str, ...]
    violations: tuple[e.Violation, ...]
    fit: Figure | None


@dataclass(frozen=True)
class Hindsight:
    """`by_rule` counts each order once for every rule that refuses or holds it."""

    outcomes: Counter[Outcome]
    by_rule: dict[str, int]
    # The orders whose outcome would have been another.
    changed: list[Judged]
    notes: tuple[str, ...]


def rejudge(mandate: Mandate, facts: Iterable[Fact], edition: int = LATEST) -> Hindsight:
    """There is at least one fact."""
    rest = iter(facts)
    first = next(rest)
    state = blank_state(mandate, first.time, edition)
    outcomes: Counter[Outcome] = Counter()
    by_rule: Counter[str] = Counter()
    changed, awaits_resume = [], False
    crossed: dict[int, datetime] = {}
    for fact in chain([first], rest):
        found: list[e.Event] = []
        if attempt := fact.attempt:
            verdict = _verdict(state, attempt, fact.time)
            rules = tuple(dict.fromkeys(violation.rule for violation in verdict.violations))
            outcomes[verdict.outcome] += 1
            by_rule.update(rules)
            if verdict.outcome != attempt.was:
                changed.append(_judged(state, fact, attempt, verdict, rules))
            found += verdict.events
        for event in (*found, *_book(state, fact)):
            if isinstance(event, e.Crossing):
                crossed.setdefault(event.line, fact.time)
        awaits_resume |= any(x.event.ends == "resume" for x in state.standing.trips.values())
    notes = [
        "Each order is judged against the history as it really was: one that would have been"
        " refused still counts toward the later ones."
    ]
    # Edition 1 records no trips.
    if awaits_resume or (edition < CONSEQUENCES and by_rule["ceiling.drawdown"]):
        notes.append("A line tripped that only an owner's resume lifts, and none is invented.")
    notes += _beyond_outcomes(mandate, crossed)
    return Hindsight(outcomes, dict(by_rule.most_common()), changed, tuple(notes))


def _beyond_outcomes(mandate: Mandate, crossed: Mapping[int, datetime]) -> Iterator[str]:
    """What lines do that a count of refusals does not show, given when each was first crossed."""
    for control in sorted(mandate.uniform, key=lambda control: control.line):
        limit = control if isinstance(control, Limit) else None
        name = f"Line {control.line}, `{shortened(control, mandate.currency)}`,"
        warns = limit and limit.action == "warn"
        if time := crossed.get(control.line):
            yield f"{name} would have {'warned' if warns else 'tripped'} by {instant_text(time)}."
        elif warns:
            yield f"{name} would not have warned."
        elif isinstance(control, RequireAgent) or (limit and limit.measure == "order age"):
            yield f"{name} only cancels orders, and no cancel is invented."
    if any(control.closes() for control in mandate.uniform):
        yield "No close is invented: the positions are those that the real trades made."


def _verdict(state: State, attempt: Attempt, now: datetime) -> Verdict:
    sender, terms, _ = attempt
    try:
        with localcontext(ARITHMETIC):
            if isinstance(terms, Order):
                verdict = decide.check(state, sender, terms, now)
                if verdict.outcome != "accepted" or not _warns(state.book.mandate):
                    return verdict
                # Only an order with an id is warned of. Nothing here books its admission.
                return orders.place(as_of(state, now), sender, terms, "supposed", now)
            matrix.require(state.charter, sender, Replace.needs, now)
            return orders.replace(as_of(state, now), sender, terms, now)
    except Refusal as refusal:
        return Verdict("refused", (refusal.violation,))


def _warns(mandate: Mandate) -> bool:
    return any(isinstance(x, Limit) and x.action == "warn" for x in mandate.uniform)


def _judged(
    state: State, fact: Fact, attempt: Attempt, verdict: Verdict, rules: tuple[str, ...]
) -> Judged:
    terms = attempt.terms
    if isinstance(terms, Replace):
        name: str | None = terms.order
        order = orders.replacement_terms(state.book.orders[terms.order], terms)
    else:
        name, order = terms.id, terms
    return Judged(
        place=fact.place,
        time=fact.time,
        id=name,
        replacement=order is not terms,
        side=order.side,
        quantity=order.quantity or verdict.quantity or Decimal(0),
        symbol=order.symbol,
        limit=order.limit,
        was=attempt.was,
        outcome=verdict.outcome,
        rules=rules,
        violations=verdict.violations,
        fit=verdict.fit,
    )


def _book(state: State, fact: Fact) -> list[e.Event]:
    mandate = state.book.mandate
    events: Iterable[e.Event] = (x for x in fact.events if not isinstance(x, _OF_THE_REAL_MANDATE))
    if mandate.instruments:
        events = (_under_aliases(event, mandate) for event in events)
    booked = list(events)
    found: list[e.Event] = []
    if fact.resumes:
        # The time is brought first, so that the resume lifts what has tripped by then.
        found = state.exactly(suppose, state, Moment(state.position + 1, fact.time), [], real=True)
        trips = (trip.event for trip in state.standing.trips.values())
        booked += [e.Lifted(line=x.line, part=x.part, cause="resume") for x in trips]
    # A trade file's rows are no positions in a log, so the facts are counted.
    moment = Moment(state.position + 1, fact.time, fact.by)
    return found + state.exactly(suppose, state, moment, booked, real=True)


def _under_aliases(event: e.Event, mandate: Mandate) -> e.Event:
    """The event as it would have been written under this mandate's names for instruments."""
    resolve = mandate.resolve
    match event:
        case e.Filled() | e.SplitBooked() | e.CloseOrdered() | e.CloseEnded():
            return event.model_copy(update={"symbol": resolve(event.symbol)})
        case e.Marked():
            prices = {resolve(symbol): price for symbol, price in event.prices.items()}
            return event.model_copy(update={"prices": prices})
        case e.FactsReported():
            return event.model_copy(
                update={"facts": {resolve(s): f for s, f in event.facts.items()}}
            )
        case e.Stated():
            positions: dict[str, Decimal] = {}
            for symbol, units in event.positions.items():
                name = resolve(symbol)
                positions[name] = ARITHMETIC.add(positions.get(name, 0), units)
            return event.model_copy(update={"positions": positions})
    return event
