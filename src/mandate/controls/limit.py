"""The one sentence form of limits, and what a measure must declare to take part in it.

    ceiling|floor [SIDE] MEASURE BOUND [WINDOW] [SCOPE] [when ...] [including exits] [then ...]

Each family's file declares its measures, and `sense.py` says which parts go together.
"""

from collections.abc import Hashable
from decimal import Decimal
from typing import Literal, Self

from pydantic import model_validator

from mandate.controls.measure import MEASURES, Direction, LimitSide, Measure
from mandate.controls.parts import (
    BaseControl,
    Bound,
    Condition,
    Consequence,
    FactName,
    Reading,
    Rolling,
    Scope,
    Since,
    Window,
    is_calendar,
    scope_text,
    window_text,
)
from mandate.controls.sense import flaw
from mandate.editions import SENTENCES
from mandate.numbers import Positive, money
from mandate.signed import Flag

__all__ = ["MEASURES", "Condition", "Consequence", "Limit", "Measure"]


class Limit(BaseControl):
    """`each` is `instrument` or a fact, and `above` the bound of `for positions above`. Both may
    stand beside a `scope`. `daily_close` and `up_to` belong to a drawdown.
    """

    first_edition = SENTENCES
    kind: Literal["limit"] = "limit"
    direction: Direction
    side: LimitSide | None = None
    measure: str
    bound: Bound
    window: Window | None = None
    daily_close: Flag = False
    up_to: Positive | None = None
    scope: Scope | None = None
    each: FactName | None = None
    above: Bound | None = None
    when: Condition | None = None
    including_exits: Flag = False
    then: Consequence | None = None

    @model_validator(mode="after")
    def _has_a_meaning(self) -> Self:
        if found := flaw(dict(self)):
            raise ValueError(found.problem)
        return self

    @property
    def title(self) -> str:
        return f"{self.direction} {self.measure}"

    @property
    def action(self) -> str | None:
        return self.then.action if self.then else None

    def binds_exits(self) -> bool:
        return self.action != "warn" and (self.including_exits or MEASURES[self.title].binds_exits)

    def closes(self) -> bool:
        return self.action == "close"

    def grows_with_scope(self) -> bool:
        measure = MEASURES[self.title]
        apart = measure.single or self.window == "position" or self.each == "instrument"
        return apart or measure.adds_up

    def family(self) -> tuple[Hashable, ...]:
        window = "rolling" if self._grows_with_window() else self.window
        return self.title, self.bound.unit, self.side, window, self.daily_close

    def level(self) -> Decimal:
        return self.bound.value if self.direction == "ceiling" else self.bound.value.copy_negate()

    def covers(self, other: Self) -> bool:
        # A whole is never less than a part of it. `for each sector` also refuses an unknown sector.
        whole = self.each is None and MEASURES[self.title].adds_up
        return (
            self.level() <= other.level()
            and (self.each == other.each or (whole and other.each == "instrument"))
            and (not self.above or (other.above is not None and self.above.within(other.above)))
            and (not self._grows_with_window() or _seconds(self.window) >= _seconds(other.window))
            and (not self.up_to or (other.up_to is not None and self.up_to >= other.up_to))
            and (not self.when or (other.when is not None and self.when.follows(other.when)))
            and self.including_exits >= other.including_exits
            and self._acts_as_strongly(other)
        )

    def _grows_with_window(self) -> bool:
        return isinstance(self.window, Rolling) and MEASURES[self.title].adds_up

    def _acts_as_strongly(self, other: Self) -> bool:
        if other.action == "warn" or self.then == other.then:
            return True
        if self.action in ("warn", "hold") or other.action == "close":
            return False
        if other.action == "hold" or self.action == "halt":
            return True
        # What is left is how long a trip lasts. A plain one, as with `close`, ends with its
        # calendar window or its position, and otherwise when an owner resumes.
        if self.then and self.then.seconds:
            if other.then:
                return other.then.seconds is not None and self.then.seconds >= other.then.seconds
            return is_calendar(self.window)
        ends = is_calendar(self.window) or self.window == "position" or MEASURES[self.title].single
        return other.action is None or not ends

    def reads(self) -> frozenset[Reading]:
        found = set(MEASURES[self.title].reads)
        windows = (self.window, self.when.window if self.when else None)
        if self.daily_close or any(is_calendar(w) or isinstance(w, Since) for w in windows):
            found.add("calendar")
        if self.when or "equity" in (self.bound.unit, self.above and self.above.unit):
            found.add("equity")
        if self.facts():
            found.add("facts")
        return frozenset(found)

    def facts(self) -> set[str]:
        """Those that its measure reads, and the one that it is taken apart by."""
        return {*MEASURES[self.title].facts, self.each or "instrument"} - {"instrument"}

    def text(self, currency: str) -> str:
        scope = scope_text(self.scope)
        if self.each or self.above:
            which = f"positions above {self.above.text(currency)}" if self.above else None
            scope = f" for {which or f'each {self.each}'}" + scope.replace(" for ", " in ", 1)
        return "".join(
            (
                f"{self.direction} {self.side + ' ' if self.side else ''}{self.measure}",
                f" {self.bound.text(currency)}{window_text(self.window)}",
                " from daily close" if self.daily_close else "",
                f" up to {money(self.up_to, currency)}" if self.up_to else "",
                scope,
                self.when.text(currency) if self.when else "",
                " including exits" if self.including_exits else "",
                self.then.text() if self.then else "",
            )
        )


def _seconds(window: Window | None) -> int:
    return window.seconds if isinstance(window, Rolling) else 0
