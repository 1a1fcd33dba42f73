"""Rules on how much and how often the account trades, and on the waits between trades."""

from collections.abc import Callable, Iterator
from datetime import datetime, timedelta
from decimal import Decimal
from functools import cache

from authority.core.book.groupings import Figure
from authority.core.book.history import Journal, Selection
from authority.core.book.holding import Holding, OpenSide
from authority.core.book.orders import ZERO
from authority.core.controls.limits import limit_rule, scope_of, summed
from authority.core.controls.rule import Reached, Readings, Rule, age_seconds, rules_for
from authority.core.controls.trial import Trial
from authority.core.controls.watch import GAUGES, Watch
from mandate.controls import Limit, RequireAgent, RequireWait, Rolling
from mandate.numbers import plain
from mandate.times import instant_text

_WAITS = {
    "exit": "an exit from",
    "entry": "an entry in",
    "loss": "a loss in",
    "same order": "the same order in",
    "reversing": "the last fill on the other side of",
}


def _past(limit: Limit, readings: Readings, journal: Journal) -> Reached:
    window, grouping = limit.window, scope_of(limit, readings)
    assert window in ("day", "week", "month") or isinstance(window, Rolling)
    tally = readings.history.tally(Selection(journal, window, grouping, limit.side))
    if grouping.each is None:
        return lambda t: tally.sum(t.now)
    return lambda t: tally.sum(t.now, grouping.label(t.holding))


def _sides(holding: Holding, side: str | None) -> tuple[OpenSide, ...]:
    return (holding.side(side == "buy"),) if side else (holding.buys, holding.sells)


@rules_for("ceiling orders")
def _orders(limit: Limit, readings: Readings) -> Iterator[Rule]:
    past = _past(limit, readings, "orders")
    message = "That makes {reached} orders in the window, and {bound} {are} allowed. Wait."
    yield limit_rule(limit, readings, lambda t: past(t) + t.count, message)


@rules_for("ceiling replacements")
def _replacements(limit: Limit, readings: Readings) -> Iterator[Rule]:
    past = _past(limit, readings, "replacements")

    def reached(trial: Trial) -> Decimal | int:
        is_new_order = trial.count and trial.original is None
        return 0 if is_new_order else past(trial) + trial.count

    message = "That makes {reached} replacements in the window, and {bound} {are} allowed. Wait."
    yield limit_rule(limit, readings, reached, message)


@rules_for("ceiling turnover")
def _turnover(limit: Limit, readings: Readings) -> Iterator[Rule]:
    fills, figure = _past(limit, readings, "moves"), _unfilled(limit.side, limit.including_exits)
    added: Callable[[Trial], Decimal] = (
        (lambda t: t.added_value) if limit.including_exits else lambda t: t.added_turnover
    )
    unfilled = summed(readings, scope_of(limit, readings), figure, added)
    message = "Turnover would be {reached}, above {bound}. Send a smaller order, or wait."
    yield limit_rule(limit, readings, lambda t: fills(t) + unfilled(t), message)


@cache
def _unfilled(side: str | None, reducing_too: bool) -> Figure:
    def figure(holding: Holding) -> Decimal:
        amount = ZERO
        for each in _sides(holding, side):
            amount += each.entry_turnover + (each.reducing_turnover if reducing_too else ZERO)
        return amount * holding.multiplier

    return figure


@rules_for("ceiling open orders")
def _open_orders(limit: Limit, readings: Readings) -> Iterator[Rule]:
    resting = summed(readings, scope_of(limit, readings), _resting(limit.side), lambda t: t.count)
    message = "That makes {reached} open orders, and {bound} {are} allowed. Cancel one first."
    yield limit_rule(limit, readings, lambda t: 0 if t.original else resting(t), message)


@cache
def _resting(side: str | None) -> Figure:
    return lambda h: Decimal(sum(len(each.orders) - len(each.exits) for each in _sides(h, side)))


@rules_for("ceiling entries")
def _entries(limit: Limit, readings: Readings) -> Iterator[Rule]:
    def reached(trial: Trial) -> int:
        return trial.holding.entries + trial.enters if trial.enters or not trial.count else 0

    message = "That makes {reached} entries in this {symbol} position, and {bound} {are} allowed."
    yield limit_rule(limit, readings, reached, message + " Close it before you enter again.")


@rules_for("ceiling order age", RequireAgent)
def _only_cancels(control: Limit | RequireAgent, readings: Readings) -> Iterator[Rule]:
    """These refuse nothing: they have resting entries cancelled when their time comes."""
    yield from ()


def _oldest_entry(watch: Watch, symbol: str, now: datetime, present: bool) -> Decimal | None:
    holding = watch.book.live.get(symbol)
    times = (o.admitted for o in holding.orders() if o.is_entry and o.is_working) if holding else ()
    oldest = min(times, default=None)
    return age_seconds(oldest, now) if oldest else None


GAUGES["ceiling order age"] = _oldest_entry


def repeat_key(symbol: str, side: str, *figures: Decimal | None) -> str:
    """Where the archive keeps the latest admission of these terms."""
    return f"same/{symbol} {side} " + " ".join(plain(each) if each else "-" for each in figures)


@rules_for(RequireWait)
def _wait(control: RequireWait, readings: Readings) -> Iterator[Rule]:
    def last(trial: Trial) -> datetime | None:
        holding, order = trial.holding, trial.order
        if not trial.enters:
            return None
        if control.after == "reversing":
            return holding.last.get("short" if trial.buy else "long")
        if control.after != "same order":
            return holding.last.get(control.after)
        # The quantity that was asked for, so that no smaller one is offered as a way around.
        key = repeat_key(holding.symbol, order.side, order.quantity, order.limit, order.trigger)
        stored = readings.archive.get(key)
        return datetime.fromisoformat(stored) if stored else None

    def message(trial: Trial) -> str:
        end = instant_text((last(trial) or trial.now) + timedelta(seconds=control.seconds))
        return (
            f"An entry waits {{bound}} after {_WAITS[control.after]} {{symbol}}. Wait until {end}."
        )

    yield Rule(
        control,
        lambda t: age_seconds(last(t), t.now),
        control.seconds,
        "seconds",
        message,
        readings.book.grouping(readings.mandate, control.scope),
        floor=True,
    )
