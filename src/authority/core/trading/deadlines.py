"""What the passing of time calls for, and when it next will.

Time reaches the core only in entries. Whatever is due is done by the next entry of any kind, and an
executor sends a `tick` so that there is one.
"""

from collections.abc import Iterable, Iterator
from datetime import datetime, timedelta

from authority.core.book.calendar import INSTANT, NEVER
from authority.core.book.holding import Holding
from authority.core.book.orders import BookOrder
from authority.core.controls import schedule
from authority.core.controls.loss import position_began
from authority.core.controls.watch import condition
from authority.core.format import events as e
from authority.core.format.editions import CONSEQUENCES
from authority.core.state import State
from authority.core.trading import closes, trips
from authority.core.trading.permits import cancel_entries
from authority.core.trading.readings import watches


def next_deadline(state: State) -> datetime:
    """The first time after the latest entry at which something may be due."""
    if state.charter.edition < CONSEQUENCES:
        return NEVER
    return min((time for time in _times(state) if time and time > state.time), default=NEVER)


def _times(state: State) -> Iterator[datetime | None]:
    standing, lines, book = state.standing, state.enforced.lines, state.book
    calendar = state.history.calendar
    yield state.enforced.until
    for held in standing.held.values():
        yield held.lapses
    for trip in standing.trips.values():
        yield trip.event.until
    for name, track in standing.tracks.items():
        if name[0].isdigit():
            yield track.end
    for expiry in lines.expiries:
        yield schedule.expiry(expiry, calendar)
    for flat in lines.flats:
        yield schedule.next_flat_time(flat, calendar, state.time)
    working = [order for order in book.orders.values() if order.is_working]
    for order in working:
        yield order.day_end
    if working and any(order.is_entry and not order.by_owner for order in working):
        yield _silence_ends(state)
    watching = watches(state) if lines.ages else {}
    for limit in lines.ages:
        watch, age = watching[limit.line], timedelta(seconds=int(limit.bound.value)) + INSTANT
        if limit.measure == "order age":
            starts = [(order.symbol, order.admitted) for order in working if order.is_entry]
        else:
            starts = [(s, began) for s in book.live if (began := position_began(watch, s))]
        yield from (time + age for s, time in starts if watch.grouping.covers(book.live[s]))


def _silence_ends(state: State) -> datetime | None:
    longest = state.enforced.lines.longest_silence
    last = state.standing.agent_time or state.enforced.time
    return None if longest is None else last + longest + INSTANT


def lapses(state: State, now: datetime) -> Iterator[e.Event]:
    if (version := state.charter.in_force(now)) is not state.enforced:
        yield e.Reverted(version=version.number)
    yield from (e.Lapsed(order=x.id) for x in state.standing.held.values() if now >= x.lapses)


def overdue(
    state: State, holdings: list[Holding], now: datetime, since: datetime | None
) -> Iterator[e.Event]:
    """Cancels and closes by the clock. A flat time that began after `since` closes what is held."""
    asked = set[str]()
    for events in _overdue(state, holdings, now, since):
        yield from trips.once(events, asked)


def _overdue(
    state: State, holdings: list[Holding], now: datetime, since: datetime | None
) -> Iterator[Iterable[e.Event]]:
    lines, book = state.enforced.lines, state.book
    calendar = state.history.calendar

    def orders(of: Iterable[Holding]) -> Iterator[BookOrder]:
        return (order for holding in of for order in holding.orders())

    if since is not None:
        ended = (o for o in book.orders.values() if o.is_working and o.day_end and now >= o.day_end)
        yield [e.CancelRequested(order=order.id, cause="day") for order in ended]
        if any(now >= schedule.expiry(control, calendar) for control in lines.expiries):
            yield cancel_entries(book.orders.values(), "mandate")
    if (end := _silence_ends(state)) and now >= end:
        yield cancel_entries(orders(holdings), "silence", lambda order: not order.by_owner)
    for limit in lines.ages:
        if limit.measure == "order age" and limit.action != "warn":
            watch = watches(state)[limit.line]
            if (holds := condition(limit, watch.readings)) is None or holds(now):
                oldest = now - timedelta(seconds=int(limit.bound.value))
                inside = orders(filter(watch.grouping.covers, holdings))
                yield cancel_entries((order for order in inside if order.admitted < oldest), "age")
    for control in lines.flats:
        if schedule.is_flat_time(control, calendar, now):
            scope = book.grouping(state.enforced.mandate, control.scope)
            yield cancel_entries(orders(filter(scope.covers, holdings)), "mandate")
            begins = since is not None and (
                since == NEVER or schedule.next_flat_time(control, calendar, since) <= now
            )
            held = (h for h in holdings if control.close and h.position and scope.surely_covers(h))
            symbols = [h.symbol for h in held if begins or trips.began_now(state, h)]
            yield closes.close_all(state, symbols, "time", None, control.line)
