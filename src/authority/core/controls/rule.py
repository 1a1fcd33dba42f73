"""The contract of a rule, and the one register of the functions that make rules from controls.

A rule reads its trial and the `Readings` that it was made with, and changes nothing. Unless it says
otherwise it is monotone: if an order passes, so does the same order for less, which is what lets a
bisection find the fit. The check, the fit, the status and an audit's explanation all read rules.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from datetime import datetime, timedelta
from decimal import Decimal
from typing import Any, Literal, NamedTuple, TypeVar

from authority.core.book.alarms import Trip
from authority.core.book.archive import Archive
from authority.core.book.book import Book
from authority.core.book.groupings import EVERYTHING, Grouping
from authority.core.book.history import History
from authority.core.book.tracks import Track
from authority.core.controls.trial import Trial
from authority.core.format.values import FigureUnit
from mandate.compiled import Mandate
from mandate.controls import Limit, Uniform

Reached = Callable[[Trial], Decimal | int]
Question = Callable[[Trial], bool]

ENDLESS = Decimal("Infinity")
# Stands for a figure that has no bound, in sums that it must be able to leave again.
UNBOUNDED = Decimal("1e60")
SMALLER = "Send a smaller order, or abstain."


class Readings(NamedTuple):
    """All that rules may read. `clock` is set only while the gate's clock is behind its log."""

    mandate: Mandate
    edition: int
    book: Book
    history: History
    archive: Archive
    tracks: dict[str, Track]
    trips: dict[str, Trip]
    clock: datetime | None
    # When a task last observed an instrument, perhaps counting only supported claims.
    backing: Callable[[str, str, bool], datetime | None]


@dataclass(frozen=True, slots=True)
class Rule:
    """An order breaks it if it has `reached` more than the `bound`, or less for a `floor`."""

    control: Uniform
    reached: Reached
    bound: Decimal | int | Reached
    unit: FigureUnit
    # With {reached}, {bound} and {symbol} to fill in.
    message: str | Callable[[Trial], str]
    scope: Grouping = EVERYTHING
    side: Literal["buy", "sell"] | None = None
    floor: bool = False
    # The line's `when`.
    holds: Question | None = None
    # In place of the comparison, for a line that stays tripped whatever its figure is now.
    breaks: Question | None = None
    binds_reducing: bool = False
    needs_mark: bool = False
    needs_equity: bool = False
    monotone: bool = True
    # A stop that is widened or cancelled is judged by it too.
    reads_stops: bool = False
    # What the status shows: one figure, or that of the instrument which uses most.
    gauge: Literal["account", "instrument"] | None = None
    # When the mandate changes: `all` resting entries that break it are cancelled, or the `newest`
    # until the rest fit.
    cancels: Literal["all", "newest"] | None = None

    @property
    def action(self) -> str | None:
        return self.control.action if isinstance(self.control, Limit) else None

    def bound_for(self, trial: Trial) -> Decimal | int:
        return self.bound(trial) if callable(self.bound) else self.bound

    def concerns(self, trial: Trial) -> bool:
        return self.scope.covers(trial.holding) and (self.holds is None or self.holds(trial))

    def is_broken(self, trial: Trial) -> bool:
        """For a trial in the rule's lane, where a scope that never changes has been seen to."""
        if (self.holds or self.scope.tests) and not self.concerns(trial):
            return False
        if self.breaks:
            return self.breaks(trial)
        reached, bound = self.reached(trial), self.bound_for(trial)
        return reached < bound if self.floor else reached > bound


Maker = Callable[[Any, Readings], Iterable[Rule]]
M = TypeVar("M", bound=Maker)

# By a limit's title, or by the model of any other control.
MAKERS: dict[str | type, Maker] = {}


def rules_for(*controls: str | type) -> Callable[[M], M]:
    def register(maker: M) -> M:
        MAKERS.update(dict.fromkeys(controls, maker))
        return maker

    return register


def always(trial: Trial) -> int:
    return 1


def age_seconds(time: datetime | None, now: datetime) -> Decimal:
    if time is None:
        return ENDLESS
    return Decimal((now - time) // timedelta.resolution).scaleb(-6)


def true_age(readings: Readings) -> Callable[[datetime | None, datetime], Decimal]:
    """While the log's time stands still, ages go by the clock. What lies ahead has none."""
    clock = readings.clock
    if clock is None:
        return age_seconds
    return lambda time, now: ENDLESS if time and time > clock else age_seconds(time, clock)
