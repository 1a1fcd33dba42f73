"""Applies the events that start and end halts, trips, warnings and closes."""

from datetime import datetime

from authority.core.book.alarms import CloseUnderWay, Trip, alarm_key
from authority.core.book.calendar import LONG_AGO
from authority.core.book.groupings import WHOLE
from authority.core.book.tracks import Track, hand_over, is_per_position, kin
from authority.core.charter.roster import Version
from authority.core.format import events as e
from authority.core.format.editions import CONSEQUENCES
from authority.core.format.entry import Moment
from authority.core.state import State
from authority.core.trading import closes, stops
from mandate.controls import Limit


def turn_windows(state: State, now: datetime) -> None:
    standing = state.standing
    for name, track in standing.tracks.items():
        if now >= track.end:
            for symbol, close in standing.closes.items():
                if str(close.line) == name and not (close.mark or track.limit.daily_close):
                    standing.closes[symbol] = close.but(mark=track.marks.get(close.part))
            track.turn(state.book, now)


def halted(state: State, event: e.Halted, moment: Moment) -> None:
    standing = state.standing
    standing.halt, standing.stop = event.level, standing.next_stop(moment.position)
    standing.halt_reason, standing.halted_by = event.reason, next(iter(moment.by), None)


def resumed(state: State, event: e.Resumed, moment: Moment) -> None:
    standing = state.standing
    standing.halt, standing.halt_reason, standing.halted_by = None, "", None
    if state.charter.edition < CONSEQUENCES:
        for watch in stops.first_edition_trips(state, moment.time):
            watch.track.restart(WHOLE, state.book)


def tripped(state: State, event: e.Tripped, moment: Moment) -> None:
    standing = state.standing
    holding = state.book.holdings.get(event.part) if event.ends == "position" else None
    run = holding.run.entry if holding and holding.run else None
    standing.trips[alarm_key(event.line, event.part)] = Trip(
        event, moment.position, moment.time, run
    )
    standing.stop = standing.next_stop(moment.position)
    state.expect(event.until, None)


def lifted(state: State, event: e.Lifted, moment: Moment) -> None:
    standing = state.standing
    del standing.trips[alarm_key(event.line, event.part)]
    track = standing.tracks[str(event.line)]
    if event.cause == "resume" or (event.cause == "time" and track.limit.action == "pause"):
        if is_per_position(track.limit):
            track.restart_position(event.part, state.book, moment.time)
        else:
            track.restart(event.part, state.book)
    if event.cause in ("resume", "split"):
        for symbol, close in standing.closes.items():
            if (close.line, close.part) == (event.line, event.part):
                standing.closes[symbol] = close.but(line=None)
    state.deadline = LONG_AGO


def warned(state: State, event: e.Warned, moment: Moment) -> None:
    if event.stands:
        state.standing.warnings[alarm_key(event.line, event.part)] = event


def cleared(state: State, event: e.Cleared, moment: Moment) -> None:
    del state.standing.warnings[alarm_key(event.line, event.part)]


def close_ordered(state: State, event: e.CloseOrdered, moment: Moment) -> None:
    state.book.touched.add(event.symbol)
    state.standing.closes[event.symbol] = CloseUnderWay(
        event.symbol, event.closer, event.by, event.line, event.part, moment.position, moment.time
    )


def close_permitted(state: State, event: e.Admitted) -> None:
    under_way = state.standing.closes
    own = under_way[event.symbol]
    for symbol, close in under_way.items():
        if closes.same_line(close, own):
            under_way[symbol] = close.but(confirmed=True)
    under_way[event.symbol] = under_way[event.symbol].but(order=event.order)


def close_ended(state: State, event: e.CloseEnded, moment: Moment) -> None:
    del state.standing.closes[event.symbol]
    for order in state.book.holdings[event.symbol].orders():
        if order.parked:
            state.book.revise(order.but(parked=False))


def enforce(state: State, version: Version, now: datetime) -> None:
    """Another mandate is in force. Lines keep their watermarks, and the trips that still hold."""
    standing, watched = state.standing, version.lines.watched
    standing.version, state.rulebooks, state.deadline = version.number, {}, LONG_AGO
    old = standing.tracks
    if state.charter.edition < CONSEQUENCES:
        for limit in watched.values():
            if kin(limit) not in old:
                old[kin(limit)] = Track(limit)
                old[kin(limit)].begin(state.book, now)
        return
    standing.tracks, sources = hand_over(old, version.mandate, state.book, now)
    trips, standing.trips = standing.trips, {}
    moved: dict[tuple[int | None, str], int | None] = {}
    for _, trip in sorted(trips.items()):
        line, part = trip.event.line, trip.event.part
        heirs = [x for x in watched.values() if _inherits(x, old[str(line)].limit, trip.event)]
        heir = min(heirs, key=lambda x: sources.get(str(x.line)) != str(line), default=None)
        moved[line, part] = heir.line if heir else None
        if heir:
            text = heir.text(version.mandate.currency)[:200]
            event = trip.event.model_copy(update={"line": heir.line, "control": text})
            standing.trips.setdefault(alarm_key(heir.line, part), trip.but(event=event))
    resolve = state.book.mandate.resolve
    standing.closes = {
        resolve(symbol): close.but(
            symbol=resolve(symbol), line=_heir_of(close, moved, sources, watched)
        )
        for symbol, close in standing.closes.items()
    }
    lines = {each.text(version.mandate.currency): each.line for each in version.mandate.uniform}
    standing.warnings = {
        alarm_key(same, warning.part): warning.model_copy(update={"line": same})
        for warning in standing.warnings.values()
        if (same := lines.get(warning.control))
    }


def _inherits(new: Limit, old: Limit, trip: e.Tripped) -> bool:
    """A line of the same kin stays tripped, unless its bound now lies beyond the figure."""
    if new.action == "warn" or kin(new) != kin(old):
        return False
    if trip.figure is None or new.bound.unit != old.bound.unit or new.level() <= old.level():
        return True
    return (
        trip.figure < new.bound.value if new.direction == "floor" else trip.figure > new.bound.value
    )


def _heir_of(
    close: CloseUnderWay,
    moved: dict[tuple[int | None, str], int | None],
    sources: dict[str, str],
    watched: dict[int, Limit],
) -> int | None:
    """The line that a close now belongs to. Without one, it is withdrawn."""
    if (close.line, close.part) in moved:
        return moved[close.line, close.part]
    if close.closer != "line":
        return close.line
    return next((line for line in watched if sources.get(str(line)) == str(close.line)), None)
