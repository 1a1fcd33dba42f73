"""The figures that the market and the clock move, and the rule of a line that they have tripped."""

from collections.abc import Callable, Iterator
from datetime import datetime
from decimal import Decimal

from authority.core.book.alarms import alarm_key
from authority.core.book.groupings import WHOLE
from authority.core.book.orders import CENT, ONE, ZERO
from authority.core.book.runs import Run
from authority.core.book.watermark import HUNDRED, Watermark
from authority.core.controls.limits import limit_rule
from authority.core.controls.rule import Readings, Rule, age_seconds, rules_for
from authority.core.controls.trial import Trial
from authority.core.controls.watch import GAUGES, Gauge, Watch, condition
from authority.core.format.editions import CONSEQUENCES
from authority.core.format.events import Tripped
from mandate.controls import Limit, Rolling
from mandate.times import instant_text

_WAIT = "Only reducing orders pass until an owner resumes the account"
_WORDS: dict[str, str] = {}


def _watching(**words: str) -> Callable[[Gauge], Gauge]:
    def register(gauge: Gauge) -> Gauge:
        for name, said in words.items():
            title = name.replace("_", " ")
            GAUGES[title], _WORDS[title] = gauge, said
            rules_for(title)(_tripping)
        return gauge

    return register


def what_happened(limit: Limit | None) -> str:
    """With {reached}, {bound} and {are} to fill in."""
    words = _WORDS.get(limit.title if limit else "", "It reached {reached}, past {bound}.")
    if limit is None or limit.measure != "drawdown":
        return words
    if limit.window == "position":
        words = words.replace("Equity", "The position")
    elif limit.scope or limit.each:
        words = words.replace("Equity", "The result of trading")
    if limit.up_to:
        return words.replace("its peak", "the highest peak that counts")
    return words.replace("its peak", "its best daily close") if limit.daily_close else words


def until_when(trip: Tripped) -> str:
    if trip.until is not None:
        return f"until {instant_text(trip.until)}, or until an owner resumes"
    return "until the position is closed" if trip.ends == "position" else "until an owner resumes"


def _tripping(limit: Limit, readings: Readings) -> Iterator[Rule]:
    watch, trips, words = Watch(limit, readings), readings.trips, what_happened(limit)
    is_floor = limit.direction == "floor"

    def reached(trial: Trial) -> Decimal:
        part = watch.label(trial.holding)
        figure = watch.figure(part, trial.now) or ZERO
        trip = trips.get(alarm_key(limit.line, part))
        if trip is None or trip.event.figure is None:
            return figure
        return (min if is_floor else max)(figure, trip.event.figure)

    if readings.edition < CONSEQUENCES:
        ending = " or the window ends." if limit.window else "."
        yield limit_rule(limit, readings, reached, f"{words} {_WAIT}{ending}", needs_equity=True)
        return

    def message(trial: Trial) -> str:
        trip = trips.get(alarm_key(limit.line, watch.label(trial.holding)))
        where = " in {symbol}" if watch.is_split or limit.scope else ""
        what = "No orders" if limit.including_exits else "No entries"
        return f"{words} {what}{where} pass {until_when(trip.event) if trip else 'for now'}."

    # A rolling window or a `when` can pass the bound with no report to trip the line on.
    drifts, holds = limit.when or isinstance(limit.window, Rolling), condition(limit, readings)

    def breaks(trial: Trial) -> bool:
        if not (trips or limit.each or drifts):
            return False
        part, now = watch.label(trial.holding), trial.now
        if drifts and watch.is_past(watch.figure(part, now)) and (not holds or holds(now)):
            return True
        return watch.is_tripped(part) or (part == "UNKNOWN" and watch.grouping.is_dynamic)

    of_equity = limit.bound.unit in ("percent", "equity") and not watch.per_position
    yield limit_rule(
        limit,
        readings,
        reached,
        message,
        # A trip outlasts the condition under which it came.
        holds=None,
        breaks=breaks,
        needs_equity=watch.track.is_account or of_equity or limit.measure in ("equity", "cash"),
        gauge="instrument" if watch.is_split else "account",
    )


@_watching(
    ceiling_loss="The loss reached {reached}, above {bound}.",
    ceiling_profit="The profit reached {reached}, above {bound}.",
    ceiling_drawdown="Equity fell {reached} below its peak, more than {bound}.",
)
def _fall(watch: Watch, part: str, now: datetime, present: bool) -> Decimal | None:
    limit, track = watch.limit, watch.track
    if watch.per_position:
        return _position_fall(watch, part)
    mark = track.marks.get(part)
    if mark is None:
        return ZERO
    if mark.level is None:
        return None
    if track.waiting or (now >= track.end and not limit.daily_close):
        return ZERO
    in_percent = limit.bound.unit == "percent"
    if in_percent and not track.is_account and mark.base is None:
        return None
    # The worst so far counts, so that a tighter bound holds against a loss that has recovered.
    fleeting = limit.when or limit.up_to or limit.action == "warn"
    if present or fleeting or isinstance(limit.window, Rolling):
        return fall_from(limit, mark, now)
    return mark.worst_percent if in_percent else mark.worst


def fall_from(limit: Limit, mark: Watermark, now: datetime) -> Decimal:
    level, bound = mark.level_at(limit, now), limit.bound
    assert level is not None
    in_percent = bound.unit == "percent"
    if limit.up_to and not in_percent:
        level = min(level, limit.up_to + bound.value)
    elif limit.up_to and level * (ONE - bound.value * CENT) > limit.up_to:
        # The floor stands still, so the figure is the bound's share of the way down to it.
        assert mark.value is not None
        level = limit.up_to / (ONE - bound.value * CENT)
        return max(bound.value + (limit.up_to - mark.value) * HUNDRED / level, ZERO)
    return mark.fall(limit, level)[in_percent]


def _restarted(watch: Watch, symbol: str, run: Run) -> Watermark | None:
    mark = watch.track.marks.get(symbol)
    return mark if mark and mark.restarted and mark.restarted[1] == run.entry else None


def _position_fall(watch: Watch, symbol: str) -> Decimal | None:
    holding = watch.book.holdings.get(symbol)
    if holding is None or (run := holding.run) is None or not holding.multiplier:
        return None
    limit, again = watch.limit, _restarted(watch, symbol, run)
    if limit.measure != "drawdown":
        return run_fall(watch, symbol, run, holding.result)
    best, mark = (again.level if again else None) or run.best, holding.mark or ZERO
    fall = max(best - mark if run.long else mark - best, ZERO)
    if limit.bound.unit == "percent":
        return fall * HUNDRED / best if best else None
    return fall * abs(holding.position) * holding.multiplier


def run_fall(watch: Watch, symbol: str, run: Run, result: Decimal) -> Decimal | None:
    """A position's loss or profit, when its instrument's result is this."""
    limit, again = watch.limit, _restarted(watch, symbol, run)
    made = result - (run.opening if again is None or again.level is None else again.level)
    fall = max(made if limit.measure == "profit" else -made, ZERO)
    if limit.bound.unit != "percent":
        return fall
    cost = run.greatest_cost * watch.book.holdings[symbol].multiplier
    return fall * HUNDRED / cost if cost else None


@_watching(floor_equity="Equity fell to {reached}, below {bound}.")
def _equity(watch: Watch, part: str, now: datetime, present: bool) -> Decimal | None:
    return watch.book.equity


@_watching(ceiling_cash="Cash reached {reached}, above {bound}.")
def _cash(watch: Watch, part: str, now: datetime, present: bool) -> Decimal | None:
    assert part == WHOLE
    return None if watch.book.equity is None else watch.book.cash


@_watching(
    ceiling_stops="{reached} stops filled, and {bound} {are} allowed.",
    ceiling_losses="{reached} positions ended in a loss, and {bound} {are} allowed.",
)
def _count(watch: Watch, part: str, now: datetime, present: bool) -> Decimal | None:
    return Decimal(len(watch.track.counted(part, now)))


@_watching(ceiling_position_age="The position reached an age of {reached}, above {bound}.")
def _position_age(watch: Watch, symbol: str, now: datetime, present: bool) -> Decimal | None:
    began = position_began(watch, symbol)
    return age_seconds(began, now) if began else None


def position_began(watch: Watch, symbol: str) -> datetime | None:
    holding = watch.book.holdings.get(symbol)
    if holding is None or (run := holding.run) is None:
        return None
    again = _restarted(watch, symbol, run)
    return again.restarted[0] if again and again.restarted else run.began
