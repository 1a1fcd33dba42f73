"""Decides what owners and guardians do to trading: approve, reject, halt, resume."""

from datetime import datetime
from decimal import Decimal

from authority.core.book.orders import CENT, ZERO, BookOrder
from authority.core.charter import matrix
from authority.core.charter.roster import Member
from authority.core.controls.watch import Watch
from authority.core.format import commands as c
from authority.core.format import events as e
from authority.core.format.editions import CONSEQUENCES
from authority.core.format.values import HaltLevel
from authority.core.state import HeldOrder, State
from authority.core.trading import closes, exits, judge, orders, stops
from authority.core.trading.readings import watches
from authority.core.verdict import Refusal, Verdict, accepted
from mandate.numbers import plain

# Equity moves between signing and delivery, and with it what a percentage allows.
_DRIFT = Decimal("1.05")


def approve(state: State, owners: tuple[Member, ...], body: c.Approve, now: datetime) -> Verdict:
    held = _held(state, body.order, now)
    quorum = state.charter.in_force(now).mandate.quorum
    sender = state.charter.by_name[held.sender]
    # A guardian is no second owner: its key may well be on that same owner's phone.
    seconded = any(each.role == "owner" and each.name != sender.name for each in owners)
    if quorum > 1 and sender.role == "owner" and not seconded:
        raise Refusal("quorum", "Under a quorum, another owner must approve an owner's order.")
    _check_terms(held, body.hash)
    try:
        matrix.require(state.charter, sender, c.Order.needs, now)
        match held.terms:
            case c.Order():
                verdict = orders.place(state, sender, held.terms, held.id, now, approved=True)
            case c.Replace():
                verdict = orders.replace(state, sender, held.terms, now, approved=True)
            case c.Protect():
                verdict = exits.protect(state, sender, held.terms, now, approved=True)
            case c.Close():
                verdict = closes.close(state, sender, held.terms, now, approved=True)
    except Refusal as refusal:
        verdict = Verdict("refused", (refusal.violation,), None, refusal.events)
    return verdict._replace(events=(e.Lapsed(order=held.id), *verdict.events))


def reject(state: State, body: c.Reject, now: datetime) -> Verdict:
    _check_terms(_held(state, body.order, now), body.hash)
    return accepted(e.Rejected(order=body.order, reason=body.reason))


def _held(state: State, order_id: str, now: datetime) -> HeldOrder:
    held = state.held(order_id, now)
    if held is None:
        raise Refusal("unknown", f"No order {order_id} is held; it may have lapsed.")
    return held


def _check_terms(held: HeldOrder, seen: str) -> None:
    if seen != held.hash:
        raise Refusal("stale", f"{held.id} is held on other terms by now. Look at it again.")


def halt(state: State, sender: Member, body: c.Halt) -> Verdict:
    level = "all" if state.standing.halt == "all" else body.level
    if state.charter.edition < CONSEQUENCES:
        stopped = (o for o in state.book.orders.values() if _first_edition_halts(state, o, level))
        return accepted(e.Halted(level=level), *(e.CancelRequested(order=o.id) for o in stopped))
    live = sorted(state.book.live) if body.close else []
    closing = list(closes.close_all(state, live, "veto", sender.name))
    asked = {event.order for event in closing if isinstance(event, e.CancelRequested)}
    cancels = [
        e.CancelRequested(order=order.id, cause="halt")
        for order in state.book.orders.values()
        if order.is_working
        and not (order.is_exit or order.id in asked)
        and judge.halts(level, order.by_owner and not order.revoked, not order.is_entry)
    ]
    return accepted(e.Halted(level=level, reason=body.reason), *cancels, *closing)


def alarm(state: State, sender: Member, body: c.Alarm) -> Verdict:
    """The venue's one way to stop anything. A halt that stands already keeps its own reason."""
    incident = e.IncidentRaised(causes=("venue.alarm",), message=body.message)
    if not body.halt or state.standing.halt:
        return accepted(incident)
    entries = c.Halt(level="entries", reason=body.message)
    return accepted(incident, *halt(state, sender, entries).events)


def _first_edition_halts(state: State, order: BookOrder, level: HaltLevel) -> bool:
    if order.is_exit or not order.is_working:
        return False
    sender = state.charter.by_name.get(order.sender)
    by_owner = sender is not None and sender.role == "owner" and not order.revoked
    reducing = state.book.holdings[order.symbol].would_reduce(order.buys, ZERO)
    return judge.halts(level, by_owner, reducing)


def resume(state: State, body: c.Resume, now: datetime) -> Verdict:
    if body.stop != (stop := stops.latest(state, now)):
        raise Refusal(
            "stale",
            f"The latest halt or trip is number {stop}, not {body.stop}."
            " Look at it and sign a new resume.",
        )
    if state.charter.edition < CONSEQUENCES:
        return accepted(e.Resumed())
    lifted = lifts(state, body.only, now)
    if body.only is not None and not lifted:
        what = "halt" if body.only == "halt" else f"trip of line {body.only}"
        raise Refusal("unknown", f"No {what} stands. The status shows what does.")
    shown = {(lift.line, lift.part, lift.what): lift.allows or ZERO for lift in body.lifts}
    for lift in lifted if body.lifts else ():
        allowed = shown.get((lift.line, lift.part, lift.what))
        if allowed is None or (lift.allows or ZERO) > allowed * _DRIFT:
            raise Refusal("stale", "It lifts more than its signers saw. Sign a new resume.")
    trips = [e.Lifted(line=x.line, part=x.part, cause="resume") for x in lifted if x.line]
    return accepted(*([e.Resumed()] if body.only in (None, "halt") else []), *trips)


def lifts(state: State, only: str | int | None, now: datetime) -> list[c.Lift]:
    """What a resume would lift now."""
    found = []
    if state.standing.halt and only in (None, "halt"):
        found.append(c.Lift(what=f"halt of {state.standing.halt}"))
    watching = watches(state, state.charter.in_force(now))
    for trip in stops.standing_trips(state, now):
        if only in (None, trip.line):
            allows = _allowance(watching[trip.line], trip.part)
            allows = allows and Decimal(plain(allows.quantize(CENT)))
            lift = c.Lift(what=trip.control, line=trip.line, part=trip.part, allows=allows)
            currency = "" if allows is None else state.book.mandate.currency
            found.append(lift.model_copy(update={"currency": currency}))
    return found


def _allowance(watch: Watch, part: str) -> Decimal | None:
    """What can be lost before a line that starts afresh trips again."""
    limit, base = watch.limit, watch.book.equity
    if limit.measure not in ("loss", "drawdown"):
        return None
    if limit.bound.unit == "money":
        return limit.bound.value
    if watch.per_position:
        holding = watch.book.holdings[part]
        cost = holding.run.greatest_cost * holding.multiplier if holding.run else None
        base = abs(holding.worth) if limit.measure == "drawdown" else cost
    return base and max(base, ZERO) * limit.bound.value * CENT
