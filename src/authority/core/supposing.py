"""A state that no log stands behind, for judging orders under a mandate that nobody has signed."""

from datetime import datetime

from authority.core.book.archive import Archive
from authority.core.charter.roster import Charter, Member, Version
from authority.core.format.editions import LATEST
from authority.core.format.entry import NO_HASH
from authority.core.state import State
from authority.core.trading import alarms
from mandate.compiled import Mandate

AGENT = Member("agent", "agent", NO_HASH, None, 1)


def blank_state(mandate: Mandate, time: datetime, edition: int = LATEST) -> State:
    """Change it with `consequences.suppose`."""
    version = Version(1, "", mandate, 1, time, (), "", None)
    state = State(Charter(NO_HASH, [], version, version, edition), time, Archive(saves=False))
    state.exactly(alarms.enforce, state, version, time)
    return state
