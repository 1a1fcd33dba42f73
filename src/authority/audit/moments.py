"""The mandate, the matrix and the book as of an entry or a time."""

from datetime import datetime
from typing import NamedTuple

from authority.audit.replay import Replay, Step
from authority.core.reads import answering, status, views
from authority.core.state import State
from authority.errors import InputError
from mandate.times import instant_text


class Moment(NamedTuple):
    mandate: views.MandateView
    matrix: views.Matrix
    status: views.Status

    @classmethod
    def of(cls, state: State, now: datetime) -> "Moment":
        charter = state.charter
        return cls(
            answering.mandate_view(charter, now),
            answering.matrix_view(charter, now),
            status.status(state, now),
        )


def at_entry(replay: Replay, position: int | None) -> Moment:
    """Just after an entry, or after the last."""
    for step in replay.steps():
        if step.entry.position == position:
            break
    if position not in (None, replay.entries):
        raise InputError(f"there is no entry {position}: give one from 1 to {replay.entries}")
    return Moment.of(replay.state, replay.state.time)


def at_time(replay: Replay, time: datetime) -> Moment:
    """After every entry up to and including a time."""
    found: list[Moment] = []

    def stop_short(state: State, step: Step) -> None:
        if step.entry.time > time:
            found.append(Moment.of(state, time))

    for step in replay.steps(stop_short):
        if found:
            return found[0]
        if step.entry.time > time:
            founded = instant_text(step.entry.time)
            raise InputError(f"the account was founded at {founded}: give a time from then on")
    return Moment.of(replay.state, time)
