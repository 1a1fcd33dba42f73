"""Everything that the log says about one order, and what each decision on it rested on."""

from collections.abc import Set
from decimal import localcontext
from typing import Literal

from authority.audit.replay import Replay, Step
from authority.audit.summaries import summary
from authority.core.book import contents
from authority.core.consequences import as_of
from authority.core.controls.rulebook import Lane, Rulebook, figures
from authority.core.controls.trial import Trial
from authority.core.format import commands as c
from authority.core.format.events import Admitted, CloseOrdered, Corrected, SplitBooked, Violation
from authority.core.format.records import Evidence
from authority.core.format.values import EXIT_SUFFIX, FigureUnit, Outcome
from authority.core.reads import answering, status, views
from authority.core.research import tasks
from authority.core.state import State
from authority.core.trading import judge, orders
from authority.core.trading.readings import rulebook_for
from authority.errors import InputError
from mandate.controls import Allow, DenySymbols, Frozen, Uniform, rule_code
from mandate.numbers import ARITHMETIC, Figure
from mandate.times import Instant

Fate = Literal["refused", "held", "lapsed", "rejected", "open", "filled", "closed"]


class Weighed(Frozen):
    """One control against the order."""

    rule: str
    control: str
    line: int
    result: Literal["passed", "broken", "holds it", "approved", "warns", "does not apply"]
    unit: FigureUnit = "none"
    reached: Figure | None = None
    bound: Figure | None = None


class Valuation(Frozen):
    """`price` is what each unit was counted at. `positions` are all, with their marks."""

    price: Figure
    value: Figure
    reducing: bool
    mark: Figure | None
    mark_time: Instant | None
    equity: Figure | None
    positions: tuple[views.PositionView, ...]


class Backing(Frozen):
    """A task that the order cited, as it stood then."""

    task: str
    goal: str
    status: str
    worker: str
    dispatcher: str
    turn: str | None
    parent: str | None
    submission: int | None
    claims: tuple[Evidence, ...]


class Grounds(Frozen):
    """Without a `valuation`, the order was answered before any control ran."""

    mandate: views.MandateView
    valuation: Valuation | None = None
    controls: tuple[Weighed, ...] = ()
    evidence: tuple[Backing, ...] = ()
    note: str = ""
    context: str | None = None


class Happening(Frozen):
    entry: int
    hash: str
    time: Instant
    by: tuple[str, ...]
    kind: str
    summary: str
    outcome: Outcome
    violations: tuple[Violation, ...]
    fit: Figure | None
    grounds: Grounds | None


class Explanation(Frozen):
    """`state`, `filled` and `average_price` are as of the log's end."""

    order: str
    state: Fate
    filled: Figure | None
    average_price: Figure | None
    history: tuple[Happening, ...]


def explain(replay: Replay, order_id: str) -> Explanation:
    names = {order_id, order_id + EXIT_SUFFIX}
    history: list[Happening] = []
    # The entry that ordered each close, which is why that close's orders exist.
    causes: dict[str, Happening] = {}

    def note(state: State, step: Step) -> None:
        named = orders_named(step)
        for event in step.entry.events:
            if isinstance(event, CloseOrdered):
                causes[event.symbol] = _bare(step, names)
            elif isinstance(event, Admitted) and event.closes and event.order == order_id:
                history.extend(filter(None, [causes.get(event.symbol)]))
            elif isinstance(event, SplitBooked):
                named |= {x.id for x in state.book.orders.values() if x.symbol == event.symbol}
        if not names.isdisjoint(named):
            history.append(happening(state, step, names))

    for _ in replay.steps(note):
        pass
    order = replay.state.order(order_id)
    asked = (each.kind == c.Order.kind or each.outcome == "held" for each in history)
    if order is None and not any(asked):
        raise InputError(
            f"the log has no order {order_id[:160]}: list them with `authority log --kind order`"
        )
    average = None
    if order and order.filled:
        with localcontext(ARITHMETIC):
            average = round(order.cost / order.filled, 8)
    return Explanation(
        order=order_id,
        state=_state_of(replay.state, order_id, history),
        filled=order.filled if order else None,
        average_price=average,
        history=tuple(history),
    )


def orders_named(step: Step) -> set[str]:
    """The orders that an entry's command or its events are about."""
    entry, body = step.entry, step.command.body
    named = body.id if type(body) is c.Order else getattr(body, "order", None)
    if body is None:
        named = contents.own_id(entry)
    events = (event.now if isinstance(event, Corrected) else event for event in entry.events)
    found = (named, *(getattr(event, "order", None) for event in events))
    return {name for name in found if isinstance(name, str)}


def happening(state: State, step: Step, orders: Set[str] = frozenset()) -> Happening:
    """`state` is the one that the entry was decided on, and `orders` are those of interest."""
    entry = step.entry
    with localcontext(ARITHMETIC):
        grounds = _grounds(as_of(state, entry.time, entry.clock), step)
    return _bare(step, orders).model_copy(update={"grounds": grounds})


def _bare(step: Step, orders: Set[str]) -> Happening:
    entry = step.entry
    facts = entry.model_dump(include={"time", "by", "kind", "outcome", "violations", "fit"})
    place = {"entry": entry.position, "hash": step.line.hash}
    return Happening(**facts, **place, summary=summary(step, (), orders), grounds=None)


def _state_of(state: State, order_id: str, history: list[Happening]) -> Fate:
    order, answers = state.order(order_id), {(each.kind, each.outcome) for each in history}
    if order_id in state.book.orders:
        return "open"
    if order and order.permit:
        return "closed" if order.closing else "filled"
    if state.held(order_id, state.time):
        return "held"
    if (c.Reject.kind, "accepted") in answers:
        return "rejected"
    if (c.Approve.kind, "accepted") in answers:
        return "closed"  # A close or a protect that was held goes on under other ids.
    if not any(outcome == "held" for _, outcome in answers):
        return "refused"
    rechecked = (each.kind == c.Approve.kind and each.fit is not None for each in history)
    return "refused" if any(rechecked) else "lapsed"


def _grounds(state: State, step: Step) -> Grounds | None:
    entry, asked, sender = step.entry, step.command.body, step.signers[0]
    # A refusal by the controls, and no other, comes with a fit.
    controls_ran = entry.outcome != "refused" or entry.fit is not None
    approved = isinstance(asked, c.Approve)
    if isinstance(asked, c.Approve) and (held := state.held(asked.order, entry.time)):
        asked, sender = held.terms, state.charter.by_name[held.sender]
    original = state.book.orders.get(asked.order) if isinstance(asked, c.Replace) else None
    if isinstance(asked, c.Replace) and original:
        asked = orders.replacement_terms(original, asked)
        controls_ran &= not judge.only_lowers(original, asked.quantity, asked.limit)
    if not isinstance(asked, c.Order):
        return None

    known = (task for task in dict.fromkeys(asked.evidence) if tasks.exists(state, task))
    grounds = Grounds(
        mandate=answering.mandate_view(state.charter, entry.time),
        evidence=tuple(_backing(state, task) for task in known),
        note=asked.note,
        context=asked.context,
    )
    if not controls_ran:
        return grounds
    rulebook = rulebook_for(state, state.charter.in_force(entry.time))
    if asked.notional is not None:
        asked = judge.in_units(state, rulebook, asked)
    trial, lane = judge.weigh(state, rulebook, sender, asked, entry.time, original)
    valuation = Valuation(
        price=trial.price,
        value=trial.value,
        reducing=trial.reducing,
        mark=trial.holding.mark,
        mark_time=trial.holding.mark_time,
        equity=state.book.equity,
        positions=status.status(state, entry.time, with_controls=False).positions,
    )
    controls = sorted(rulebook.mandate.uniform, key=lambda control: control.line)
    weighed = tuple(_weighed(each, rulebook, trial, lane, approved) for each in controls)
    return grounds.model_copy(update={"valuation": valuation, "controls": weighed})


def _weighed(
    control: Uniform, rulebook: Rulebook, trial: Trial, lane: Lane, approved: bool
) -> Weighed:
    found: dict[str, object] = {"result": "does not apply"}
    if isinstance(control, Allow | DenySymbols) and not trial.reducing:
        # A list is in the lanes of only those instruments that it refuses.
        found = {"result": "passed"}
    for rules, if_broken in (
        (lane.refusing, "broken"),
        (lane.holding, "approved" if approved else "holds it"),
        (lane.warning, "warns"),
    ):
        for rule in rules:
            if rule.control is control and rule.concerns(trial):
                reached, bound = figures(rule, trial)
                result = if_broken if rule.is_broken(trial) else "passed"
                found = {"result": result, "unit": rule.unit, "reached": reached, "bound": bound}
    text = control.text(rulebook.mandate.currency)
    named = {"rule": rule_code(control), "control": text, "line": control.line}
    return Weighed.model_validate(named | found)


def _backing(state: State, name: str) -> Backing:
    task, progress = tasks.task_of(state, name), tasks.progress_of(state, name)
    return Backing(
        task=name,
        goal=task.goal,
        status=progress.status,
        worker=progress.worker,
        dispatcher=progress.dispatcher,
        turn=task.turn,
        parent=task.parent,
        submission=progress.submission,
        claims=tuple(tasks.claims_of(state, progress)),
    )
