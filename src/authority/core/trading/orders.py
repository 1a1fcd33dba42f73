"""Decides the commands about orders: place, check, replace, cancel, approve, halt."""

from datetime import datetime

from authority.core.book.holding import ZERO, BookOrder
from authority.core.charter import matrix
from authority.core.charter.roster import Member
from authority.core.controls.rulebook import Lane, Rulebook, rulebook_for
from authority.core.controls.trial import Trial
from authority.core.format.commands import Approve, Cancel, Halt, Order, Replace, order_command_id
from authority.core.format.events import (
    Admitted,
    CancelRequested,
    Event,
    Halted,
    Held,
    Lapsed,
    PriceWanted,
    ReplacementAdmitted,
)
from authority.core.research.tasks import progress_of
from authority.core.state import State
from authority.core.trading import judge
from authority.core.verdict import Refusal, Verdict, accepted

_PASSES = accepted()


def check_unused(state: State, sender: Member, order_id: str) -> None:
    if (
        order_id in state.book.orders
        or state.first_answer(sender.key, order_command_id(order_id))
        or state.order(order_id)
    ):
        raise Refusal("duplicate", f"The order id {order_id} has been used. Choose a new one.")


def place(
    state: State,
    sender: Member,
    order: Order,
    order_id: str | None,
    now: datetime,
    approved: bool = False,
) -> Verdict:
    """Decide an order. Without an `order_id` it is a dry run, which reserves nothing."""
    version = state.charter.in_force(now)
    rulebook = state.rulebooks.get(version.number) or rulebook_for(state, version)
    unhindered = sender.role in rulebook.unhindered
    if not unhindered:
        matrix.require(state.charter, sender, Order.needs, now)
    for task in order.evidence:
        progress_of(state, task)
    trial, lane = judge.weigh(state, rulebook, sender, order, now)
    if not judge.passes(state, sender, trial, lane):
        return _refused(state, rulebook, sender, trial, lane, None)
    if not (unhindered or approved) and (reason := judge.hold(rulebook, sender, trial)):
        if order_id is None:
            return Verdict("held", (reason,))
        held = Held(order=order_id, sender=sender.name, terms=order, value=trial.value)
        return Verdict("held", (reason,), None, (held,))
    if order_id is None:
        return _PASSES
    plan = rulebook.plan(order.symbol)
    return accepted(
        Admitted(
            order=order_id,
            sender=sender.name,
            side=order.side,
            quantity=order.quantity,
            symbol=plan.symbol,
            limit=order.limit,
            trigger=order.trigger,
            stop_loss=order.stop_loss,
            take_profit=order.take_profit,
            evidence=order.evidence,
            price=trial.price,
            multiplier=rulebook.mandate.multiplier(plan.symbol),
            currency=plan.currency,
            reducing=trial.reducing,
            version=rulebook.version.number,
        )
    )


def replacement_terms(original: BookOrder, body: Replace) -> Order:
    """The order as it would stand after a replacement."""
    return Order.model_construct(
        side=original.side,
        quantity=body.quantity or original.reserved,
        symbol=original.symbol,
        limit=body.limit or original.limit,
        trigger=original.trigger,
        stop_loss=original.stop_loss,
        take_profit=original.take_profit,
        evidence=original.evidence,
    )


def replace(
    state: State, sender: Member, body: Replace, now: datetime, approved: bool = False
) -> Verdict:
    original = _own_order(state, sender, body.order)
    if original.is_exit:
        raise Refusal("invalid", "An attached exit cannot be replaced. Cancel it, then order anew.")
    if original.replacement:
        raise Refusal("conflict", "A replacement is pending. Wait until the venue has settled it.")
    rulebook = rulebook_for(state, state.charter.in_force(now))
    order = replacement_terms(original, body)
    counted = not judge.only_lowers(original, order.quantity, order.limit)
    if counted:
        trial, lane = judge.weigh(state, rulebook, sender, order, now, original)
        if not judge.passes(state, sender, trial, lane):
            return _refused(state, rulebook, sender, trial, lane, original)
        if not approved and (reason := judge.hold(rulebook, sender, trial)):
            held = Held(order=original.id, sender=sender.name, terms=body, value=trial.value)
            return Verdict("held", (reason,), None, (held,))
        price, reducing = trial.own_price, trial.reducing
    else:
        holding = state.book.holdings[original.symbol]
        reduces = holding.would_reduce(order.side == "buy", order.quantity - original.reserved)
        judge.check_step(rulebook.plan(order.symbol), holding, order.quantity, reduces)
        price, reducing = original.price, original.reducing
    return accepted(
        ReplacementAdmitted(
            order=original.id,
            sender=sender.name,
            quantity=original.filled + order.quantity,
            limit=order.limit,
            price=price,
            reducing=reducing,
            counted=counted,
            version=rulebook.version.number,
        )
    )


def cancel(state: State, sender: Member, body: Cancel, now: datetime) -> Verdict:
    held = state.held(body.order, now)
    if held and isinstance(held.terms, Order):
        _check_is_own(sender, held.sender, body.order)
        return accepted(Lapsed(order=body.order))
    request = CancelRequested(order=_own_order(state, sender, body.order).id)
    return accepted(request, Lapsed(order=body.order)) if held else accepted(request)


def approve(state: State, owners: tuple[Member, ...], body: Approve, now: datetime) -> Verdict:
    held = state.held(body.order, now)
    if held is None:
        raise Refusal("unknown", f"No order {body.order} is held; it may have lapsed.")
    quorum = state.charter.in_force(now).mandate.quorum
    if quorum > 1 and all(owner.name == held.sender for owner in owners):
        raise Refusal("quorum", "Under a quorum, another owner must approve an owner's order.")
    if body.hash != held.hash:
        raise Refusal("stale", f"{body.order} is held on other terms by now. Look at it again.")
    sender = state.charter.by_name[held.sender]
    try:
        matrix.require(state.charter, sender, Order.needs, now)
        if isinstance(held.terms, Order):
            verdict = place(state, sender, held.terms, held.id, now, approved=True)
        else:
            verdict = replace(state, sender, held.terms, now, approved=True)
    except Refusal as refusal:
        verdict = Verdict("refused", (refusal.violation,), None, refusal.events)
    return verdict._replace(events=(Lapsed(order=held.id), *verdict.events))


def halt(state: State, body: Halt) -> Verdict:
    level = "all" if state.standing.halt == "all" else body.level
    events: list[Event] = [Halted(level=level)]
    for order in state.book.orders.values():
        if order.is_exit or order.closing or order.cancel_requested:
            continue
        sender = state.charter.by_name.get(order.sender)
        by_owner = sender is not None and sender.role == "owner" and not order.revoked
        reducing = state.book.holdings[order.symbol].would_reduce(order.side == "buy", ZERO)
        if judge.halts(level, by_owner, reducing):
            events.append(CancelRequested(order=order.id))
    return accepted(*events)


def open_order(state: State, order_id: str) -> BookOrder:
    order = state.book.orders.get(order_id)
    if order is None or order.closing:
        raise Refusal("unknown", f"No order {order_id} is open. The status lists those that are.")
    return order


def _own_order(state: State, sender: Member, order_id: str) -> BookOrder:
    order = open_order(state, order_id)
    _check_is_own(sender, order.sender, order_id)
    return order


def _check_is_own(sender: Member, placed_by: str, order_id: str) -> None:
    if sender.name != placed_by and sender.role != "owner":
        raise Refusal("authority", f"{order_id} is another's order. Only an owner may touch it.")


def _refused(
    state: State,
    rulebook: Rulebook,
    sender: Member,
    trial: Trial,
    lane: Lane,
    original: BookOrder | None,
) -> Verdict:
    found = judge.violations(state, rulebook, sender, trial, lane)
    stale_price = any(violation.rule == "require.price" for violation in found)
    events = (PriceWanted(symbol=trial.holding.symbol),) if stale_price else ()
    return Verdict("refused", found, judge.fit(state, rulebook, sender, trial, original), events)
