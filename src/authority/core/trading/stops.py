"""Which trips stand, and the number of the latest halt or trip.

Edition 1 has no event for a trip: a line is tripped for as long as its worst figure is past the
bound in force, which can begin as a temporary mandate lapses, with no entry.
"""

from datetime import datetime

from authority.core.book.calendar import NEVER
from authority.core.book.groupings import WHOLE
from authority.core.controls.rulebook import shortened, shown
from authority.core.controls.watch import Watch
from authority.core.format.editions import CONSEQUENCES
from authority.core.format.events import Tripped
from authority.core.state import State
from authority.core.trading.readings import watches


def standing_trips(state: State, now: datetime) -> list[Tripped]:
    if state.charter.edition >= CONSEQUENCES:
        trips = (trip.event for trip in state.standing.trips.values())
        return sorted(trips, key=lambda trip: (trip.line, trip.part))
    return [
        Tripped(
            line=watch.limit.line,
            control=shortened(watch.limit, state.book.mandate.currency),
            unit=watch.unit,
            bound=watch.bound(),
            figure=shown(watch.figure(WHOLE, now), watch.unit),
            ends="resume" if watch.track.end == NEVER else "time",
            until=None if watch.track.end == NEVER else watch.track.end,
        )
        for watch in first_edition_trips(state, now)
    ]


def latest(state: State, now: datetime) -> int:
    standing = state.standing
    if state.charter.edition >= CONSEQUENCES:
        return standing.stop
    counted = set(first_edition_names(state, now)) <= set(standing.counted_trips)
    return standing.stop if counted else standing.next_stop(state.position)


def first_edition_trips(state: State, now: datetime) -> list[Watch]:
    watching = watches(state, state.charter.in_force(now)).values()
    return [watch for watch in watching if watch.is_past(watch.figure(WHOLE, now))]


def first_edition_names(state: State, now: datetime) -> tuple[str, ...]:
    """With its window's end in the name, a trip of the next day is a new trip."""
    return tuple(f"{w.limit.window} {w.track.end}" for w in first_edition_trips(state, now))
