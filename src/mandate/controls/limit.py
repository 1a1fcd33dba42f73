"""The one sentence form of limits, and what a measure must declare to take part in it.

    ceiling|floor [SIDE] MEASURE BOUND [WINDOW] [SCOPE] [when ...] [including exits] [then ...]

Each family's file declares its measures. Syntax, diagnostics and comparisons follow from those.
"""

from dataclasses import dataclass
from typing import Literal

from mandate.controls.parts import (
    BaseControl,
    Bound,
    FactName,
    Reading,
    Scope,
    Seconds,
    Since,
    Unit,
    Window,
    is_calendar,
    scope_text,
    window_text,
)
from mandate.editions import SENTENCES, Frozen
from mandate.numbers import Positive, money
from mandate.signed import Flag
from mandate.times import duration_text

Direction = Literal["ceiling", "floor"]
LimitSide = Literal["long", "short", "buy", "sell"]
WindowKind = Literal["none", "calendar", "rolling", "since", "position", "row"]


@dataclass(frozen=True)
class Measure:
    """What may be said of one quantity. `title` is its first words, such as `ceiling loss`."""

    title: str
    example: str
    units: tuple[Unit, ...]
    # What an order moves refuses that order. What the market or the clock moves trips the line.
    moved_by: Literal["order", "market"]
    windows: tuple[WindowKind, ...] = ("none",)
    sides: tuple[LimitSide, ...] = ()
    scoped: bool = True
    # It is about one instrument or one order already, so `for each` adds nothing.
    single: bool = False
    reads: tuple[Reading, ...] = ()

    def __post_init__(self) -> None:
        MEASURES[self.title] = self


MEASURES: dict[str, Measure] = {}


class Condition(Frozen):
    """`when drawdown above 10%`: one of the whole account's present figures against a bound."""

    measure: Literal["equity", "drawdown", "loss", "profit"]
    comparison: Literal["above", "below"]
    bound: Bound
    window: Window | None = None

    def text(self, currency: str) -> str:
        bound = self.bound.text(currency)
        return f" when {self.measure} {self.comparison} {bound}{window_text(self.window)}"


class Consequence(Frozen):
    """`seconds` is how long a `pause` lasts."""

    action: Literal["warn", "hold", "pause", "halt", "close"]
    seconds: Seconds | None = None

    def text(self) -> str:
        return f" then {self.action}" + (f" {duration_text(self.seconds)}" if self.seconds else "")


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

    @property
    def title(self) -> str:
        return f"{self.direction} {self.measure}"

    @property
    def action(self) -> str | None:
        return self.then.action if self.then else None

    def reads(self) -> frozenset[Reading]:
        found = set(MEASURES[self.title].reads)
        windows = (self.window, self.when.window if self.when else None)
        if self.daily_close or any(is_calendar(w) or isinstance(w, Since) for w in windows):
            found.add("calendar")
        if self.when or "equity" in (self.bound.unit, self.above and self.above.unit):
            found.add("equity")
        if self.each not in (None, "instrument"):
            found.add("facts")
        return frozenset(found)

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
