"""Exits protect, and never open.

1. An instrument's exits never total more than its position, and nor do its reducing orders.
2. The agent takes away no stop that the mandate requires, and sells nothing below a floor.
"""

from collections.abc import Iterable, Iterator
from datetime import datetime
from decimal import Decimal
from typing import NamedTuple

from authority.core.book.holding import Holding
from authority.core.book.orders import ZERO, BookOrder, by_age, nearer_stop
from authority.core.charter import matrix
from authority.core.charter.roster import Member
from authority.core.controls.exposure import kept_units, risk_of
from authority.core.controls.rule import Rule
from authority.core.controls.rulebook import Rulebook
from authority.core.controls.trial import Trial
from authority.core.format import events as e
from authority.core.format.commands import Protect
from authority.core.format.values import EXIT_SUFFIX
from authority.core.state import State
from authority.core.trading import judge
from authority.core.trading.permits import admission, cancelling, fresh_ids
from authority.core.trading.readings import readings_of, rulebook_for
from authority.core.verdict import Refusal, Verdict, accepted
from mandate.controls import RequireStop
from mandate.numbers import grouped, plain

PREFIX = "protect:"

_HALTED = "An owner has halted the account. Its exits stay as they are until it is resumed."


def kept(state: State, holding: Holding, now: datetime, admitted: bool = False) -> Decimal:
    """The units of a position that the agent's exits, closes and sales must leave.

    A floor with `then hold` takes nothing from an `admitted` sale: an owner may have approved it.
    """
    floors = [x for x in state.enforced.lines.floors if not (admitted and x.action == "hold")]
    return kept_units(holding, floors, readings_of(state), now) if floors else ZERO


def below_the_floor(symbol: str) -> Refusal:
    return Refusal("floor.position", f"A floor keeps all of {symbol}. Only an owner can sell it.")


def shrinking(state: State, holding: Holding, now: datetime) -> Iterator[e.Event]:
    """Rule 1: first whatever would enlarge the position goes, then the newest."""
    for side in (holding.buys, holding.sells):
        if not (side.exit_units or side.reducing_units):
            continue
        held = abs(holding.position) if side is holding.against else ZERO
        free = held - kept(state, holding, now) if held else ZERO
        if side.exit_units > free:
            armed = [order for order in side.exits.values() if order.armed]
            yield from _allot([(order, order.armed) for order in armed], held, free)
        if side.reducing_units > free:
            sales = (o for o in side.orders.values() if not (o.is_exit or o.is_entry))
            close = state.standing.closes.get(holding.symbol)
            spared = close is not None and close.closer != "agent"
            working = [(order, order.reserved) for order in sales if order.is_working]
            yield from _allot([x for x in working if x[0].closes], held, held if spared else free)
            free = held - kept(state, holding, now, admitted=True) if held else ZERO
            yield from _allot([x for x in working if not x[0].closes], held, free)


def _allot(orders: list[tuple[BookOrder, Decimal]], held: Decimal, free: Decimal) -> list[e.Event]:
    events: list[e.Event] = []
    for order, units in sorted(orders, key=lambda pair: by_age(pair[0])):
        share = min(units, held if order.by_owner else min(held, free))
        held -= share
        free -= ZERO if order.by_owner else share
        if not share:
            events += cancelling(order, "position")
        elif share < units:
            events.append(e.Shrunk(order=order.id, units=share))
    return events


def against_cancelling(
    state: State, sender: Member, order: BookOrder, now: datetime
) -> tuple[e.Violation, ...]:
    """Rule 2, for a cancel."""
    rulebook = rulebook_for(state, state.enforced)
    matrix.require(state.charter, sender, matrix.EXECUTE, now)
    found = []
    if required := state.enforced.lines.required_stop:
        message = "The mandate requires this stop. Sell with reduce_only, or close the position."
        found.append(_stop_violation(rulebook, required, message))
    holding = state.book.holdings[order.symbol]
    trial, risks = _restopped(rulebook, holding, [order], [], now)
    found += [rulebook.violation(rule, trial) for rule in risks if rule.is_broken(trial)]
    if state.standing.halt == "all":
        found.append(e.Violation(rule="halted", message=_HALTED))
    return tuple(found)


class _Terms(NamedTuple):
    sender: str
    stop_loss: Decimal | None
    take_profit: Decimal | None
    trail: Decimal | None
    best: Decimal | None


def protect(
    state: State, sender: Member, body: Protect, now: datetime, approved: bool = False
) -> Verdict:
    rulebook, by_owner = rulebook_for(state, state.enforced), sender.role == "owner"
    holding = _protectable(state, body)
    long, mark = holding.position > ZERO, holding.mark or ZERO
    if state.standing.halt == "all" and not by_owner:
        raise Refusal("halted", _HALTED)
    floor = ZERO if by_owner else kept(state, holding, now)
    armed = sorted((order for order in holding.against.exits.values() if order.armed), key=by_age)
    # Above a floor the agent has only its own units to protect.
    old = [order for order in armed if not (floor and order.by_owner)]
    spared = sum(order.armed for order in armed) - sum(order.armed for order in old)
    bare = abs(holding.position) - max(floor, spared)
    if bare <= ZERO:
        raise below_the_floor(holding.symbol)

    units: dict[_Terms, Decimal] = {}
    found: dict[str, e.Violation] = {}
    for order in (*old, None):
        share = min(order.armed, bare) if order else bare
        terms = _terms(sender, body, mark, order)
        bare -= share
        if share:
            units[terms] = units.get(terms, ZERO) + share
            stop = nearer_stop(long, terms.stop_loss, terms.trail, terms.best)
            if not by_owner and (fault := _worsens(rulebook, holding, order, stop, armed)):
                found.setdefault(fault.rule, fault)
    names = fresh_ids(state, PREFIX, state.position + 1)
    new = [
        admission(
            rulebook,
            holding.symbol,
            order=next(names) + EXIT_SUFFIX,
            side="sell" if long else "buy",
            quantity=quantity,
            price=mark,
            reducing=True,
            **terms._asdict(),
        )
        for terms, quantity in units.items()
    ]
    if not by_owner:
        trial, risks = _restopped(rulebook, holding, old, new, now)
        assert trial.restopped is not None
        if trial.restopped.against.worst > holding.against.worst:
            raise Refusal(
                "conflict",
                f"An open order was counted as closing {holding.symbol}. With a stop on the same"
                " units it could open the other side. Cancel it first.",
            )
        broken = [rule for rule in risks if rule.action is None and rule.is_broken(trial)]
        if found or broken:
            over = (rulebook.violation(rule, trial) for rule in broken)
            return Verdict("refused", (*found.values(), *over))
        if not approved and (reason := judge.hold(rulebook, sender, trial, risks)):
            name, value = PREFIX + holding.symbol, abs(holding.worth)
            held = e.Held(order=name, sender=sender.name, terms=body, value=value)
            return Verdict("held", (reason,), None, (held,))
    return accepted(*new, *(event for order in old for event in cancelling(order, "protect")))


def _protectable(state: State, body: Protect) -> Holding:
    symbol = state.book.mandate.resolve(body.symbol)
    holding = state.book.live.get(symbol)
    if holding is None or not holding.position:
        raise Refusal("unknown", f"There is no position in {symbol}. The status lists those held.")
    if symbol in state.standing.closes:
        raise judge.being_closed(symbol)
    if not holding.mark:
        raise judge.unpriced(symbol)
    long = holding.position > ZERO
    for name, price, above in (
        ("stop_loss", body.stop_loss, not long),
        ("take_profit", body.take_profit, long),
    ):
        if price and (price <= holding.mark if above else price >= holding.mark):
            raise Refusal(
                "invalid",
                f"That {name} would close the position at once. Put it"
                f" {'above' if above else 'below'} {grouped(holding.mark)}, the mark.",
            )
    return holding


def _terms(sender: Member, body: Protect, mark: Decimal, old: BookOrder | None) -> _Terms:
    """What is left out stays as it was, and an owner's exit stays the owner's."""
    if old is None:
        return _Terms(
            sender.name, body.stop_loss, body.take_profit, body.trail, body.trail and mark
        )
    return _Terms(
        old.sender if old.by_owner else sender.name,
        body.stop_loss or old.stop_loss,
        body.take_profit or old.take_profit,
        body.trail or old.trail,
        mark if body.trail else old.best,
    )


def _worsens(
    rulebook: Rulebook,
    holding: Holding,
    old: BookOrder | None,
    stop: Decimal | None,
    armed: list[BookOrder],
) -> e.Violation | None:
    required, long = rulebook.version.lines.required_stop, holding.position > ZERO
    if stop is None:
        return None
    if old and old.stop and (stop < old.stop if long else stop > old.stop):
        fix = f"Keep it at {grouped(old.stop)} or {'above' if long else 'below'}."
        if required:
            return _stop_violation(rulebook, required, f"A required stop only moves nearer. {fix}")
        if old.by_owner:
            return e.Violation(rule="authority", message=f"An owner set this stop. {fix}")
    if required and holding.mark and not any(order.stop for order in armed):
        gap = abs(holding.mark - stop) * 100 / holding.mark
        if gap > required.percent:
            message = (
                f"A first stop is within {plain(required.percent)}% of the mark. Move it nearer."
            )
            return _stop_violation(rulebook, required, message)
    return None


def _stop_violation(rulebook: Rulebook, control: RequireStop, message: str) -> e.Violation:
    text = control.text(rulebook.mandate.currency)
    return e.Violation(rule=control.kind, message=message, line=control.line, control=text)


def _restopped(
    rulebook: Rulebook,
    holding: Holding,
    old: Iterable[BookOrder],
    new: Iterable[e.Admitted],
    now: datetime,
) -> tuple[Trial, list[Rule]]:
    """The holding with other exits, and the rules on risk that must pass if that adds any."""
    changed = holding.copy()
    for order in old:
        changed.release(order)
    for event in new:
        terms = event.model_dump(include={"stop_loss", "take_profit", "trail", "best"})
        order = BookOrder(
            event.order, "", event.symbol, event.side, event.quantity, event.price, 0, now, **terms
        )
        changed.reserve(order.but(reducing=True, is_exit=True, armed=event.quantity))
    changed.revalue()
    trial = Trial.idle(holding, now, holding.position > ZERO)
    trial.restopped = changed
    lane = rulebook.plan(holding.symbol).lanes[trial.buy][False]
    rules = [rule for rule in (*lane.refusing, *lane.holding) if rule.reads_stops]
    return trial, rules if rules and risk_of(changed) > risk_of(holding) else []
