"""The gate's clock, and whether the log's time has run ahead of it."""

from collections.abc import Callable
from datetime import UTC, datetime, timedelta
from functools import partial

from authority.core.format.editions import TRUE_AGES
from authority.core.state import State
from authority.errors import InputError
from mandate.times import to_instant

Clock = Callable[[], datetime]
# Two gates' clocks may differ by this much without either being wrong.
SKEW = timedelta(seconds=2)


def checked_clock(clock: Clock | None) -> Clock:
    if clock is None:
        return partial(datetime.now, UTC)

    def now() -> datetime:
        try:
            return to_instant(clock())
        except ValueError as error:
            raise InputError(f"the clock gave no usable time: {error}") from None

    return now


def lags(clock: datetime, state: State) -> bool:
    return state.time - clock > SKEW and state.charter.edition >= TRUE_AGES
