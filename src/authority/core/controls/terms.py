"""Rules on the terms of one order: its size, its symbol, its prices and what backs it."""

from collections.abc import Iterator
from decimal import Decimal
from operator import attrgetter

from authority.core.book.groupings import Grouping
from authority.core.book.orders import CENT, ONE, ZERO, nearer_stop
from authority.core.controls.limits import limit_rule
from authority.core.controls.rule import (
    ENDLESS,
    SMALLER,
    Reached,
    Readings,
    Rule,
    always,
    rules_for,
    true_age,
)
from authority.core.controls.trial import Trial
from authority.core.format.editions import PROTECTING_EXITS
from mandate import controls as c
from mandate.compiled import Mandate


@rules_for("ceiling order", "floor order")
def _size(limit: c.Limit, readings: Readings) -> Iterator[Rule]:
    size: Reached = attrgetter("own_quantity" if limit.bound.unit == "units" else "own_value")
    if limit.direction == "ceiling":
        message = "The order is for {reached}, above the {bound} allowed for one. " + SMALLER
        yield limit_rule(limit, readings, size, message, gauge=None)
        return

    def reached(trial: Trial) -> Decimal | int:
        closes = trial.reducing and trial.own_quantity == abs(trial.holding.position)
        return ENDLESS if closes else size(trial)

    message = "The order is for {reached}, below the least of {bound}. Send more, or abstain."
    yield limit_rule(limit, readings, reached, message, gauge=None, monotone=False)


def _listed(names: c.Names, inside: bool, readings: Readings) -> Grouping:
    scope = c.Scope.model_construct(mode="for" if inside else "except", names=names)
    return readings.book.grouping(readings.mandate, scope)


@rules_for(c.Allow)
def _allow(control: c.Allow, readings: Readings) -> Iterator[Rule]:
    outside = _listed(control.names, False, readings)

    def message(trial: Trial) -> str:
        if outside.lists(trial.holding) is None:
            return "Too little is known of {symbol} to allow it. Have its facts or price reported."
        return "{symbol} is not on the allowed list. Trade an instrument that is."

    yield Rule(control, always, 0, "none", message, outside, cancels="all")


@rules_for(c.DenySymbols)
def _deny(control: c.DenySymbols, readings: Readings) -> Iterator[Rule]:
    listed = _listed(control.names, True, readings)

    def message(trial: Trial) -> str:
        if listed.lists(trial.holding) is None:
            return "{symbol} may be among those denied. Have its facts or price reported."
        return "The mandate denies {symbol}. Trade another instrument."

    yield Rule(control, always, 0, "none", message, listed, cancels="all")


@rules_for(c.DenyShort)
def _deny_short(control: c.DenyShort, readings: Readings) -> Iterator[Rule]:
    message = "With the open sells this could go short in {symbol}. Sell only what is held."
    yield Rule(control, always, 0, "none", message, side="sell", cancels="all")


@rules_for(c.DenyMarket)
def _deny_market(control: c.DenyMarket, readings: Readings) -> Iterator[Rule]:
    message = "Market orders are denied. Give a limit price."
    yield Rule(control, lambda t: t.limit is None, 0, "none", message, binds_reducing=True)


@rules_for(c.RequireLimit)
def _collar(control: c.RequireLimit, readings: Readings) -> Iterator[Rule]:
    above, below = ONE + control.percent * CENT, ONE - control.percent * CENT
    yield Rule(
        control,
        lambda t: t.limit or ZERO,
        lambda t: (t.holding.mark or ZERO) * above,
        "money",
        "The limit of {reached} is too far above the mark. Use {bound} or less.",
        side="buy",
        binds_reducing=True,
        needs_mark=True,
    )
    yield Rule(
        control,
        lambda t: t.limit or ENDLESS,
        lambda t: (t.holding.mark or ZERO) * below,
        "money",
        "The limit of {reached} is too far below the mark. Use {bound} or more.",
        side="sell",
        floor=True,
        binds_reducing=True,
        needs_mark=True,
    )


@rules_for(c.RequireStop)
def _stop(control: c.RequireStop, readings: Readings) -> Iterator[Rule]:
    def as_counted(trial: Trial) -> Decimal:
        return max(_stop_gap(trial, trial.price), _stop_gap(trial, trial.own_price))

    def at_worst(trial: Trial) -> Decimal:
        gap = _stop_gap(trial, trial.worst_price())
        old = trial.original
        return max(gap, _stop_gap(trial, old.worst_price)) if old else gap

    reached = at_worst if readings.edition >= PROTECTING_EXITS else as_counted
    message = "Attach a stop_loss on the losing side of the order's price, within {bound} of it."
    yield Rule(control, reached, control.percent, "percent", message)


def _stop_gap(trial: Trial, price: Decimal) -> Decimal:
    """How far the nearer of stop and trail is from a price, in percent."""
    stop, trail = trial.order.stop_loss, trial.order.trail or ENDLESS
    if stop is None:
        return trail
    gap = price - stop if trial.buy else stop - price
    return min(gap * 100 / price, trail) if gap > 0 else ENDLESS


@rules_for(c.RequireReward)
def _reward(control: c.RequireReward, readings: Readings) -> Iterator[Rule]:
    def distances(trial: Trial) -> tuple[Decimal, Decimal]:
        """To the target, and to the stop."""
        order, price, sign = trial.order, trial.worst_price(), 1 if trial.buy else -1
        stop = nearer_stop(trial.buy, order.stop_loss, order.trail, price)
        if stop is None or order.take_profit is None:
            return ZERO, ZERO
        return (order.take_profit - price) * sign, (price - stop) * sign

    def reached(trial: Trial) -> Decimal:
        reward, risk = distances(trial)
        return (reward / risk).quantize(Decimal("1e-18"), "ROUND_DOWN") if risk > 0 else ZERO

    message = "Attach a stop_loss, and a take_profit at least {bound} times as far from the price."
    yield Rule(control, reached, control.times, "count", message, floor=True)


@rules_for(c.RequirePrice)
def _price(control: c.RequirePrice, readings: Readings) -> Iterator[Rule]:
    age = true_age(readings)

    def message(trial: Trial) -> str:
        if age(trial.holding.mark_time, trial.now) == ENDLESS:
            return "The mark of {symbol} is dated ahead of the gate's clock. Wait for a price."
        return "The mark of {symbol} is {reached} old, and {bound} is allowed. Wait for a price."

    yield Rule(
        control,
        lambda t: age(t.holding.mark_time, t.now),
        control.age_seconds,
        "seconds",
        message,
        needs_mark=True,
    )


@rules_for(c.RequireEvidence)
def _evidence(control: c.RequireEvidence, readings: Readings) -> Iterator[Rule]:
    age = true_age(readings)

    def reached(trial: Trial) -> Decimal:
        symbol, tasks = trial.holding.symbol, trial.order.evidence
        times = (readings.backing(task, symbol, control.supported) for task in tasks)
        return min((age(time, trial.now) for time in times), default=ENDLESS)

    message = "Cite a task with an accepted claim about {symbol} from the last {bound}."
    if control.supported:
        message += " Its quote and figures must be in a source that the task gave the worker."
    yield Rule(control, reached, control.age_seconds, "seconds", message)


def facts_used(mandate: Mandate) -> set[str]:
    used = {test.fact for group in mandate.groups for tests in group.where for test in tests}
    for limit in mandate.uniform:
        if isinstance(limit, c.Limit):
            used |= limit.facts()
    return used - {"price", "instrument"}


@rules_for(c.RequireFacts)
def _facts(control: c.RequireFacts, readings: Readings) -> Iterator[Rule]:
    age, used = true_age(readings), facts_used(readings.mandate)

    def reached(trial: Trial) -> Decimal:
        facts = trial.holding.facts
        times = (facts[name].time for name in used or facts if name in facts)
        return age(min(times, default=None), trial.now)

    message = "The facts about {symbol} must be from the last {bound}. Have them reported."
    yield Rule(control, reached, control.age_seconds, "seconds", message)


@rules_for(c.RequireApproval)
def _approval(control: c.RequireApproval, readings: Readings) -> Iterator[Rule]:
    message = "The order is worth {reached}"
    yield Rule(control, attrgetter("value"), control.amount, "money", message)
