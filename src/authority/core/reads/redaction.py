"""Cuts an answer down to what its reader may observe."""

from collections.abc import Set

from authority.core.charter.matrix import sees_private
from authority.core.format import events as e
from authority.core.format.commands import (
    Abstain,
    Cancel,
    Check,
    Close,
    Order,
    Protect,
    Replace,
    Tick,
)
from authority.core.format.entry import Entry
from authority.core.reads.decision import Decision
from authority.core.verdict import Verdict
from mandate.roles import Power

_ORDER_KINDS = frozenset(
    {Order.kind, Check.kind, Replace.kind, Cancel.kind, Abstain.kind, Protect.kind, Close.kind}
)
_CONSEQUENCES = (
    e.Crossing,
    e.Lifted,
    e.Cleared,
    e.CancelRequested,
    e.Shrunk,
    e.CloseOrdered,
    e.CloseEnded,
    e.OrderClosed,
)
_TELL_NOTHING_OF_THE_BOOK = frozenset({"duplicate", "authority"})


def to_order(
    verdict: Verdict, powers: Set[Power], order_id: str | None, entry: int | None = None
) -> Decision:
    """The answer about an order. Who may not observe the book gets rule codes and no figures."""
    outcome, violations, fit, events, quantity, _ = verdict
    if ("observe", "book") in powers:
        if ("observe", "mandate") not in powers:
            hidden = {"line": None, "control": None}
            violations = tuple(violation.model_copy(update=hidden) for violation in violations)
        return Decision(outcome, violations, fit, order_id, entry, False, events, (), quantity)
    return Decision(outcome, tuple(map(_code_only, violations)), None, order_id, entry)


def to_command(entry: Entry, powers: Set[Power]) -> Decision:
    """What was due before the command is no part of its answer, unless it only brought the time."""
    own = entry.events if entry.kind == Tick.kind else entry.events[entry.due :]
    events = tuple(event for event in own if _visible(event, powers))
    admitted = (event.quantity for event in own if isinstance(event, e.Admitted))
    quantity = next(admitted, entry.quantity)
    verdict = Verdict(entry.outcome, entry.violations, entry.fit, events, quantity)
    if entry.kind in _ORDER_KINDS:
        return to_order(verdict, powers, _subject(entry), entry.position)
    return Decision(*verdict[:3], _subject(entry), entry.position, events=events, quantity=quantity)


def _visible(event: e.Event, powers: Set[Power]) -> bool:
    if isinstance(event, _CONSEQUENCES):
        return ("observe", "book") in powers
    if not isinstance(event, e.Claimed | e.Summarised):
        return True
    # A claim's scores could tell a worker what a private source says.
    record = event.evidence if isinstance(event, e.Claimed) else event.summary
    return ("observe", "evidence") in powers and (not record.private or sees_private(powers))


def _code_only(violation: e.Violation) -> e.Violation:
    if violation.rule in _TELL_NOTHING_OF_THE_BOOK:
        return violation
    return e.Violation(
        rule=violation.rule, message="This key may not observe the book, so it gets no figures."
    )


def _subject(entry: Entry) -> str | None:
    for event in entry.events[entry.due :]:
        match event:
            case e.Admitted() | e.ReplacementAdmitted() | e.Held() | e.Lapsed() | e.Rejected():
                return event.order
            case e.CancelRequested() if entry.kind == Cancel.kind:
                return event.order
            case e.Read() | e.TaskAccepted() | e.TaskRefused():
                return event.task
            case e.Dispatched():
                return event.task.task
            case e.ProposalMade():
                return event.proposal.id
            case e.Summarised():
                return event.summary.id
    return entry.id.removeprefix("order:") if entry.kind == Order.kind else None
