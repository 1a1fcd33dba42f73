"""What follows when a line is passed: a warning, or a trip with its cancels and closes.

Each function reads the state as it is after an entry's own events, and gives further events.
"""

from collections.abc import Iterable, Iterator
from datetime import datetime, timedelta
from decimal import Decimal
from typing import Any

from authority.core.book.alarms import alarm_key
from authority.core.book.calendar import NEVER
from authority.core.book.groupings import UNKNOWN, WHOLE
from authority.core.book.holding import Holding
from authority.core.controls.loss import run_fall
from authority.core.controls.rule import Rule
from authority.core.controls.rulebook import figures, rules_of, shortened, shown
from authority.core.controls.trial import Trial
from authority.core.controls.watch import Watch, condition
from authority.core.format import events as e
from authority.core.state import State
from authority.core.trading import closes
from authority.core.trading.permits import cancel_entries
from authority.core.trading.readings import readings_of, watches
from mandate.controls import Limit, is_calendar

_UNDONE_BY_A_SPLIT = ("loss", "profit", "drawdown", "equity")


def endings(state: State, splits: Iterable[e.SplitBooked], now: datetime) -> Iterator[e.Event]:
    """The trips that are over, and the closes that go with them."""
    for _, trip in sorted(state.standing.trips.items()):
        line, part, until = trip.event.line, trip.event.part, trip.event.until
        if until is not None and now >= until:
            yield e.Lifted(line=line, part=part, cause="time")
        elif trip.event.ends == "position":
            run = state.book.holdings[part].run if part in state.book.holdings else None
            if run is None or run.entry != trip.run:
                yield e.Lifted(line=line, part=part, cause="position")
                continue
        if any(_undoes(state, split, trip.event, trip.time, now) for split in splits):
            yield e.Lifted(line=line, part=part, cause="split")


def _undoes(
    state: State, split: e.SplitBooked, trip: e.Tripped, time: datetime, now: datetime
) -> bool:
    watch, holding = watches(state)[trip.line], state.book.holdings[split.symbol]
    return (
        watch.limit.measure in _UNDONE_BY_A_SPLIT
        and not (split.follows(time) or split.follows(holding.mark_time))
        and watch.parts([holding]) == [trip.part]
        and not watch.is_past(watch.figure(trip.part, now))
    )


def crossings(state: State, holdings: list[Holding], now: datetime) -> Iterator[e.Event]:
    """New trips and warnings, in the parts that these holdings are in."""
    for watch in watches(state).values():
        limit = watch.limit
        if limit.action != "warn" and limit.measure == "order age":
            continue
        holds = condition(limit, watch.readings)
        if holds and not holds(now):
            continue
        for part in watch.parts(holdings):
            if part == UNKNOWN or watch.is_tripped(part):
                continue
            figure, stands = watch.figure(part, now), True
            if not watch.is_past(figure) and limit.action in ("warn", "pause", "halt"):
                figure, stands = _at_its_end(state, watch, part), False
            if not watch.is_past(figure):
                continue
            crossing = _crossing(state, limit, part, watch.unit, figure, watch.bound())
            if limit.action != "warn":
                yield e.Tripped(**crossing, **_end(watch, now))
            elif alarm_key(limit.line, part) not in state.standing.warnings:
                yield e.Warned(**crossing, stands=stands)
    for rule, part, trial in _order_gauges(state, holdings, now):
        if alarm_key(rule.control.line, part) not in state.standing.warnings:
            reached, bound = figures(rule, trial)
            yield e.Warned(**_crossing(state, rule.control, part, rule.unit, reached, bound))


def clearings(state: State, now: datetime) -> Iterator[e.Event]:
    """The warnings whose lines are no longer crossed."""
    standing = state.standing.warnings
    if not standing:
        return
    watching, crossed = watches(state), set()
    if any(warning.line not in watching for warning in standing.values()):
        book, parts = state.book, {warning.part for warning in standing.values()} - {WHOLE}
        holdings = [book.holdings[part] for part in parts if part in book.holdings]
        if len(holdings) < len(parts):
            holdings = list(book.holdings.values())
        crossed = {(r.control.line, part) for r, part, _ in _order_gauges(state, holdings, now)}
    for _, warning in sorted(standing.items()):
        if watch := watching.get(warning.line):
            holds = condition(watch.limit, watch.readings)
            stands = watch.is_past(watch.figure(warning.part, now)) and (not holds or holds(now))
        else:
            stands = (warning.line, warning.part) in crossed
        if not stands:
            yield e.Cleared(line=warning.line, part=warning.part)


def _order_gauges(
    state: State, holdings: list[Holding], now: datetime
) -> Iterator[tuple[Rule, str, Trial]]:
    """Each crossed part of a line that an order moves and that only warns."""
    seen, warnings = set(), state.enforced.lines.order_warnings
    for rule in rules_of(warnings, readings_of(state)) if warnings else ():
        if rule.gauge is None or (rule.needs_equity and state.book.equity is None):
            continue
        assert isinstance(rule.control, Limit)
        whole = rule.gauge == "account"
        for holding in [Holding("")] if whole else holdings:
            trial = Trial.idle(holding, now, rule.side != "sell")
            part = WHOLE if whole else rule.scope.label(holding) or holding.symbol
            if (rule.control.line, part) in seen or not (whole or rule.scope.covers(holding)):
                continue
            reached, bound = rule.reached(trial), rule.bound_for(trial)
            past = reached < bound if rule.floor else reached > bound
            if past and part != UNKNOWN and (rule.holds is None or rule.holds(trial)):
                seen.add((rule.control.line, part))
                yield rule, part, trial


def _at_its_end(state: State, watch: Watch, symbol: str) -> Decimal | None:
    """The loss or profit of a position that the present entry has ended."""
    if watch.limit.window != "position" or watch.limit.measure == "drawdown":
        return None
    run = state.book.holdings[symbol].last_run
    if run is None or run.ended != state.position or run.result is None:
        return None
    return run_fall(watch, symbol, run, run.opening + run.result)


def _crossing(
    state: State, limit: Any, part: str, unit: Any, figure: Decimal | None, bound: Decimal | None
) -> dict[str, Any]:
    return {
        "line": limit.line,
        "control": shortened(limit, state.book.mandate.currency),
        "part": part,
        "unit": unit,
        "figure": shown(figure, unit),
        "bound": shown(bound, unit),
    }


def _end(watch: Watch, now: datetime) -> dict[str, Any]:
    limit = watch.limit
    window_end = watch.track.end if is_calendar(limit.window) else None
    if limit.then and limit.then.action == "pause":
        pause_end = now + timedelta(seconds=limit.then.seconds or 0)
        return {"ends": "time", "until": max(pause_end, window_end or pause_end)}
    if limit.action != "halt" and window_end and window_end != NEVER:
        return {"ends": "time", "until": window_end}
    return {"ends": "position" if watch.per_position and limit.action != "halt" else "resume"}


def enforcement(state: State, holdings: list[Holding], now: datetime) -> Iterator[e.Event]:
    """Entries in a tripped scope are cancelled, and with `then close` its positions are closed.

    A trip that stood before the present entry reaches only the holdings that this has changed.
    """
    if not state.standing.trips:
        return
    watching, asked = watches(state), set[str]()
    for _, trip in sorted(state.standing.trips.items()):
        watch, part = watching[trip.event.line], trip.event.part
        if is_new := trip.entry == state.position:
            members = list(watch.members(part))
        elif watch.per_position:
            members = [holding for holding in holdings if holding.symbol == part]
        else:
            members = [h for h in holdings if watch.grouping.part(h) == part]
        entering = (h for h in members if h.buys.entry_amount or h.sells.entry_amount)
        events = cancel_entries((order for h in entering for order in h.orders()), "trip")
        if watch.limit.action == "close":
            held = [h for h in members if watch.grouping.surely_covers(h) and h.position]
            symbols = [h.symbol for h in held if is_new or began_now(state, h)]
            closer: e.Closer = "time" if watch.unit == "seconds" else "line"
            events += closes.close_all(state, symbols, closer, None, trip.event.line, part)
        yield from once(events, asked)


def began_now(state: State, holding: Holding) -> bool:
    return holding.run is not None and holding.run.entry == state.position


def once(events: Iterable[e.Event], asked: set[str]) -> Iterator[e.Event]:
    """Two lines may want the same cancel, or the same close."""
    for event in events:
        name = event.order if isinstance(event, e.CancelRequested) else None
        if isinstance(event, e.CloseOrdered):
            name = f"{event.symbol}\n"
        if name not in asked:
            yield event
        if name:
            asked.add(name)
