"""Each control's use and headroom, read from the very rules that judge an order."""

from datetime import datetime
from decimal import Decimal

from authority.core.book.holding import Holding
from authority.core.book.orders import ZERO
from authority.core.controls.rule import Rule
from authority.core.controls.rulebook import figures
from authority.core.controls.trial import Trial
from authority.core.reads import views
from authority.core.state import State
from authority.core.trading.readings import rulebook_for
from mandate.controls import (
    Closed,
    ExpiresAt,
    ExpiresOn,
    Hours,
    Limit,
    RequireFlat,
    Uniform,
    rule_code,
)
from mandate.numbers import plain


def gauges(state: State, now: datetime) -> tuple[views.Gauge, ...]:
    rulebook = rulebook_for(state, state.charter.in_force(now))
    rules: dict[int, list[Rule]] = {}
    for rule in rulebook.rules:
        rules.setdefault(id(rule.control), []).append(rule)
    controls = sorted(rulebook.mandate.uniform, key=lambda control: control.line)
    return tuple(_gauge(state, each, rules.get(id(each), []), now) for each in controls)


def account_ceiling(state: State, now: datetime) -> Decimal | None:
    """The lowest bound in money on the whole account's exposure that refuses now."""
    trial = Trial.idle(Holding(""), now)
    bounds = (
        Decimal(plain(Decimal(rule.bound_for(trial))))
        for rule in rulebook_for(state, state.charter.in_force(now)).rules
        if rule_code(rule.control) == "ceiling.account"
        and (rule.unit, rule.action) == ("money", None)
        and not (rule.needs_equity and state.book.equity is None)
        and rule.concerns(trial)
    )
    return min(bounds, default=None)


def _gauge(state: State, control: Uniform, rules: list[Rule], now: datetime) -> views.Gauge:
    """A control with a rule for each side shows the one that has less room."""
    text = control.text(state.book.mandate.currency)
    bare = views.Gauge(rule=rule_code(control), control=text, line=control.line)
    refuses = not (isinstance(control, Limit) and control.action in ("warn", "hold"))
    if any(rule.needs_equity for rule in rules) and state.book.equity is None:
        return bare.model_copy(update={"closed": refuses})
    if isinstance(control, Hours | Closed | RequireFlat | ExpiresOn | ExpiresAt):
        return bare.model_copy(update={"closed": _is_shut(rules[0], now)})
    trials = [(rule, trial) for rule in rules if rule.gauge for trial in _trials(state, rule, now)]
    if not trials:
        idle = Trial.idle(Holding(""), now)
        applies = all(rule.holds is None or rule.holds(idle) for rule in rules)
        return bare.model_copy(update={"applies": applies})
    rule, trial = min(trials, key=lambda pair: _room(*pair))
    used, bound = figures(rule, trial)
    if used is None and rule.gauge == "instrument" and not trial.holding.symbol:
        # Nothing is known to be in any part of its scope, so each part has all of its room.
        used = ZERO
    applies = rule.holds is None or rule.holds(trial)
    past = rule.breaks(trial) if rule.breaks else _room(rule, trial) < ZERO
    # A floor on holdings refuses sales, and closes nothing to an entry order.
    refuses = refuses and not (rule.floor and rule.side == "sell")
    return bare.model_copy(
        update={
            "unit": rule.unit,
            "used": used,
            "bound": bound,
            "headroom": ZERO
            if used is None
            else Decimal(plain(max(_shown_room(rule, used, bound), ZERO))),
            **(_fullest(rule, trial.holding) if used != ZERO or rule.floor else {}),
            "closed": refuses and applies and past and rule.gauge == "account",
            "applies": applies,
        }
    )


def _fullest(rule: Rule, holding: Holding) -> dict[str, str]:
    """What a figure is of, unless that is a sum over instruments with no name."""
    if not holding.symbol or (isinstance(rule.control, Limit) and rule.control.above):
        return {}
    if rule.scope.each in (None, "instrument"):
        return {"symbol": holding.symbol}
    return {"part": rule.scope.label(holding)}


def _trials(state: State, rule: Rule, now: datetime) -> list[Trial]:
    holdings = [Holding("")]
    if rule.gauge == "instrument":
        # A trip or a window's count outlasts the position.
        known = state.book.holdings if rule.breaks or rule.scope.each else state.book.live
        inside = [h for _, h in sorted(known.items()) if rule.scope.surely_covers(h)]
        holdings = inside or holdings
    return [Trial.idle(holding, now, rule.side != "sell") for holding in holdings]


def _room(rule: Rule, trial: Trial) -> Decimal:
    reached, bound = Decimal(rule.reached(trial)), Decimal(rule.bound_for(trial))
    return reached - bound if rule.floor else bound - reached


def _shown_room(rule: Rule, used: Decimal, bound: Decimal | None) -> Decimal:
    return used - (bound or ZERO) if rule.floor else (bound or ZERO) - used


def _is_shut(rule: Rule, now: datetime) -> bool:
    return bool(rule.reached(Trial.idle(Holding(""), now)))
