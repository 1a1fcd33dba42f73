"""Hands the rules what they may read of the state."""

from functools import partial

from authority.core.charter.roster import Version
from authority.core.controls.rule import Readings
from authority.core.controls.rulebook import Rulebook
from authority.core.controls.watch import Watch
from authority.core.research.tasks import backing_time
from authority.core.state import State


def readings_of(state: State, version: Version | None = None) -> Readings:
    return Readings(
        (version or state.enforced).mandate,
        state.charter.edition,
        state.book,
        state.history,
        state.archive,
        state.standing.tracks,
        state.standing.trips,
        state.clock,
        partial(backing_time, state),
    )


def rulebook_for(state: State, version: Version) -> Rulebook:
    rulebook = state.rulebooks.get(version.number)
    if rulebook is None:
        rulebook = state.rulebooks[version.number] = Rulebook(version, readings_of(state, version))
    return rulebook


def watches(state: State, version: Version | None = None) -> dict[int, Watch]:
    """The lines that the market or the clock moves, by number."""
    version = version or state.enforced
    readings = readings_of(state, version)
    return {line: Watch(limit, readings) for line, limit in version.lines.watched.items()}
