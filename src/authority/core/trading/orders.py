"""Decides the commands about one order: place, check, replace, cancel."""

from datetime import datetime

from authority.core.book.orders import ZERO, BookOrder
from authority.core.charter import matrix
from authority.core.charter.roster import Member
from authority.core.controls.rulebook import Lane, Rulebook
from authority.core.controls.trial import Trial
from authority.core.format import events as e
from authority.core.format.commands import Cancel, Order, Replace, order_command_id
from authority.core.format.editions import PROTECTING_EXITS
from authority.core.format.values import EXIT_SUFFIX
from authority.core.research.tasks import progress_of
from authority.core.state import State
from authority.core.trading import closes, exits, judge
from authority.core.trading.permits import admission, cancelling
from authority.core.trading.readings import rulebook_for
from authority.core.verdict import Refusal, Verdict, accepted

_PASSES = accepted()


def check_unused(state: State, sender: Member, order_id: str) -> None:
    if (
        order_id in state.book.orders
        or state.first_answer(sender, order_command_id(order_id))
        or state.order(order_id)
        or (order_id.startswith(exits.PREFIX) and state.order(order_id + EXIT_SUFFIX))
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
    if order.notional is not None:
        sized = judge.in_units(state, rulebook, order)
        return place(state, sender, sized, order_id, now)._replace(quantity=sized.quantity)
    for task in order.evidence:
        progress_of(state, task)
    trial, lane = judge.weigh(state, rulebook, sender, order, now)
    if not judge.passes(state, sender, trial, lane):
        return _refused(state, rulebook, sender, trial, lane)
    if not (unhindered or approved) and (
        reason := judge.hold(rulebook, sender, trial, lane.holding)
    ):
        if order_id is None:
            return Verdict("held", (reason,))
        held = e.Held(order=order_id, sender=sender.name, terms=order, value=trial.value)
        return Verdict("held", (reason,), None, (held,))
    if order_id is None:
        return _PASSES
    admitted = admission(
        rulebook,
        order.symbol,
        order=order_id,
        sender=sender.name,
        side=order.side,
        quantity=order.quantity,
        limit=order.limit,
        trigger=order.trigger,
        stop_loss=order.stop_loss,
        take_profit=order.take_profit,
        evidence=order.evidence,
        price=trial.price,
        reducing=trial.reducing,
        trail=order.trail,
        reduce_only=order.reduce_only,
        time_in_force=order.time_in_force,
    )
    return accepted(admitted, *_warnings(rulebook, trial, lane))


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
        trail=original.trail,
        reduce_only=original.reduce_only,
    )


def replace(
    state: State, sender: Member, body: Replace, now: datetime, approved: bool = False
) -> Verdict:
    original = _own_order(state, sender, body.order)
    if original.is_exit:
        moves = state.charter.edition >= PROTECTING_EXITS
        fix = "Move it with protect." if moves else "Cancel it, then order anew."
        raise Refusal("invalid", f"An attached exit cannot be replaced. {fix}")
    if original.closes:
        raise Refusal(
            "invalid", "The order of a close cannot be replaced: it is renewed by itself."
        )
    if original.replacement:
        raise Refusal("conflict", "A replacement is pending. Wait until the venue has settled it.")
    rulebook = rulebook_for(state, state.charter.in_force(now))
    order = replacement_terms(original, body)
    quantity = order.quantity or ZERO
    warnings: list[e.Warned] = []
    if counted := not judge.only_lowers(original, quantity, order.limit):
        trial, lane = judge.weigh(state, rulebook, sender, order, now, original)
        if not judge.passes(state, sender, trial, lane):
            return _refused(state, rulebook, sender, trial, lane)
        if not approved and (reason := judge.hold(rulebook, sender, trial, lane.holding)):
            held = e.Held(order=original.id, sender=sender.name, terms=body, value=trial.value)
            return Verdict("held", (reason,), None, (held,))
        price, reducing, warnings = (
            trial.own_price,
            trial.reducing,
            _warnings(rulebook, trial, lane),
        )
    else:
        holding = state.book.holdings[original.symbol]
        reduces = holding.would_reduce(original.buys, quantity - original.reserved)
        judge.check_step(rulebook.plan(order.symbol), holding, quantity, reduces)
        price, reducing = original.price, original.reducing
    admitted = e.ReplacementAdmitted(
        order=original.id,
        sender=sender.name,
        quantity=original.filled + quantity,
        limit=order.limit,
        price=price,
        reducing=reducing,
        counted=counted,
        version=rulebook.version.number,
    )
    return accepted(admitted, *warnings)


def cancel(state: State, sender: Member, body: Cancel, now: datetime) -> Verdict:
    held = state.held(body.order, now)
    if held and not isinstance(held.terms, Replace):
        _check_is_own(sender, held.sender, body.order)
        return accepted(e.Lapsed(order=body.order))
    order = _own_order(state, sender, body.order)
    if order.closes:
        if sender.role != "owner":
            raise Refusal(
                "authority", "This order carries out a close. Only an owner withdraws it."
            )
        if close := state.standing.closes.get(order.symbol):
            return accepted(*closes.withdrawal(state, close, "owner"))
    guarded = order.armed and state.charter.edition >= PROTECTING_EXITS and sender.role != "owner"
    if guarded and (found := exits.against_cancelling(state, sender, order, now)):
        return Verdict("refused", found)
    lapse = [e.Lapsed(order=body.order)] if held else []
    return accepted(*cancelling(order, "asked"), *lapse)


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


def _refused(state: State, rulebook: Rulebook, sender: Member, trial: Trial, lane: Lane) -> Verdict:
    found = judge.violations(state, rulebook, sender, trial, lane)
    lines = {violation.line for violation in found}
    wants_a_price = any(violation.rule == "require.price" for violation in found) or (
        trial.holding.mark is None
        and any(r.scope.tests for r in lane.refusing if r.control.line in lines)
    )
    events = (e.PriceWanted(symbol=trial.holding.symbol),) if wants_a_price else ()
    return Verdict("refused", found, judge.fit(state, rulebook, sender, trial), events)


def _warnings(rulebook: Rulebook, trial: Trial, lane: Lane) -> list[e.Warned]:
    """Of the lines that are about one order. Those with a running figure come afterwards."""
    crossed = (rule for rule in lane.warning if rule.gauge is None and rule.is_broken(trial))
    return [
        e.Warned(
            line=rule.control.line,
            control=found.control or "",
            part=trial.holding.symbol,
            unit=rule.unit,
            bound=found.bound,
            figure=found.reached,
            stands=False,
        )
        for rule in crossed
        for found in (rulebook.violation(rule, trial),)
    ]
