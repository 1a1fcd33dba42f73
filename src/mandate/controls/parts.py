"""The parts that controls are made of. Like the controls, they are a stored format."""

from collections.abc import Hashable
from datetime import date
from decimal import Decimal
from typing import Annotated, ClassVar, Literal, Self

from pydantic import Field, StringConstraints

from mandate.editions import Frozen
from mandate.limits import MAX_SECONDS
from mandate.numbers import Number, grouped, money, plain
from mandate.signed import WHOLE
from mandate.times import duration_text

DAYS = ("mon", "tue", "wed", "thu", "fri", "sat", "sun")
MAX_ROLLING_SECONDS = 31 * 86400

Period = Literal["day", "week", "month"]
Count = Annotated[int, Field(ge=0, le=10**9), WHOLE]
Seconds = Annotated[int, Field(ge=0, le=MAX_SECONDS), WHOLE]
Minute = Annotated[int, Field(ge=0, le=1440), WHOLE]
# Sorted canonical symbols and lower-case `@groups`. `Mandate.members` gives the instruments.
Names = tuple[Annotated[str, StringConstraints(pattern=r"^[!-~]{1,65}$")], ...]
FactName = Annotated[str, StringConstraints(pattern=r"^[a-z][a-z0-9_]{0,31}$")]
# `equity` is a percentage of equity. What a plain `percent` is of depends on the measure.
Unit = Literal["money", "equity", "percent", "units", "count", "seconds"]
# What a control's decisions depend on, besides the order and the open orders.
# `stops` is where orders have their stops, and `orders` is what rests or was replaced.
Reading = Literal["equity", "fills", "calendar", "facts", "stops", "orders"]


class BaseControl(Frozen):
    """A control says here all that `check`, `diff` and the diagnostics need to know of it."""

    # A line to copy from.
    example: ClassVar[str]
    # Where the statement stands in its text. It is no part of the digest.
    line: Count = 0

    def reads(self) -> frozenset[Reading]:
        return frozenset()

    def binds_exits(self) -> bool:
        """Whether it can refuse or hold a reducing order."""
        return False

    def closes(self) -> bool:
        """Whether it can have positions closed."""
        return False

    def grows_with_scope(self) -> bool:
        """Whether it is at least as strict over more instruments."""
        return True

    def family(self) -> tuple[Hashable, ...]:
        """Only controls of one family are compared."""
        return (type(self),)

    def level(self) -> Decimal | int | date:
        """Within a family, lower is stricter."""
        return 0

    def covers(self, other: Self) -> bool:
        """Whether, scopes aside, it refuses all that another of its family does."""
        return self.level() <= other.level()  # type: ignore[operator]


class Bound(Frozen):
    unit: Unit
    value: Number

    def within(self, other: "Bound") -> bool:
        return self.unit == other.unit and self.value <= other.value

    def text(self, currency: str) -> str:
        match self.unit:
            case "money":
                return money(self.value, currency)
            case "equity":
                return f"{plain(self.value)}% of equity"
            case "percent":
                return f"{plain(self.value)}%"
            case "units":
                return f"{grouped(self.value)} units"
            case "seconds":
                return duration_text(int(self.value))
        return plain(self.value)


class Scope(Frozen):
    mode: Literal["for", "except"]
    names: Names


class Rolling(Frozen):
    seconds: Annotated[int, Field(gt=0, le=MAX_ROLLING_SECONDS), WHOLE]


class Since(Frozen):
    day: date


# `position` is `per position`, and `row` is `in a row`.
Window = Literal["day", "week", "month", "position", "row"] | Rolling | Since
WindowKind = Literal["none", "calendar", "rolling", "since", "position", "row"]


class Condition(Frozen):
    """`when drawdown above 10%`: one of the whole account's present figures against a bound."""

    example: ClassVar[str] = "when equity below $25,000"
    measure: Literal["equity", "drawdown", "loss", "profit"]
    comparison: Literal["above", "below"]
    bound: Bound
    window: Window | None = None

    def follows(self, other: "Condition") -> bool:
        """Whether this holds whenever the other does."""
        low, high = (self, other) if self.comparison == "above" else (other, self)
        same = self.model_copy(update={"bound": other.bound}) == other
        return same and low.bound.within(high.bound)

    def text(self, currency: str) -> str:
        bound = self.bound.text(currency)
        return f" when {self.measure} {self.comparison} {bound}{window_text(self.window)}"


class Consequence(Frozen):
    """`seconds` is how long a `pause` lasts."""

    action: Literal["warn", "hold", "pause", "halt", "close"]
    seconds: Seconds | None = None

    def text(self) -> str:
        return f" then {self.action}" + (f" {duration_text(self.seconds)}" if self.seconds else "")


class Span(Frozen):
    """Hours that start on one weekday (0 is Monday). `end <= start` crosses midnight."""

    day: Annotated[int, Field(ge=0, le=6), WHOLE]
    start_minute: Annotated[int, Field(ge=0, lt=1440), WHOLE]
    end_minute: Minute


def is_calendar(window: Window | None) -> bool:
    return window in ("day", "week", "month")


def window_kind(window: Window | None) -> WindowKind:
    if isinstance(window, Rolling | Since):
        return "rolling" if isinstance(window, Rolling) else "since"
    return "calendar" if window in ("day", "week", "month") else window or "none"


def scope_text(scope: Scope | None) -> str:
    return f" {scope.mode} {', '.join(scope.names)}" if scope else ""


def window_text(window: Window | None) -> str:
    match window:
        case None:
            return ""
        case Rolling():
            return f" per rolling {duration_text(window.seconds)}"
        case Since():
            return f" since {window.day.isoformat()}"
    return " in a row" if window == "row" else f" per {window}"


def clock_text(minute: int) -> str:
    return f"{minute // 60:02}:{minute % 60:02}"
