"""The typed controls, each with its rule code (`kind`) and its statement (`text`).

These models are a stored format: a signed amendment carries them.
"""

from datetime import date
from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field, StringConstraints

from mandate.numbers import NotNegative, grouped, money, plain
from mandate.signed import WHOLE
from mandate.times import Instant, duration_text, instant_text

DAYS = ("mon", "tue", "wed", "thu", "fri", "sat", "sun")
MAX_ROLLING_SECONDS = 31 * 86400
# Tickers that need quotes after `deny`, and the statement that each looks like without them.
DENY_WORDS = {
    **dict.fromkeys(
        ("SHORT", "SHORTS", "SHORTING", "SHORT/SELLING", "SHORT/SALES", "SHORTSELLING"),
        "deny short",
    ),
    **dict.fromkeys(
        ("MARKET", "MARKET/ORDER", "MARKET/ORDERS", "MARKETORDERS"), "deny market orders"
    ),
}

Period = Literal["day", "week", "month"]
Count = Annotated[int, Field(ge=0, le=10**9), WHOLE]
Seconds = Annotated[int, Field(ge=0, le=100 * 366 * 86400), WHOLE]
# Sorted canonical symbols and lower-case `@groups`. `Mandate.members` gives the instruments.
Names = tuple[Annotated[str, StringConstraints(pattern=r"^[!-~]{1,65}$")], ...]


class Frozen(BaseModel):
    # Building a model's validator on first use keeps short commands quick to start.
    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True)


class Amount(Frozen):
    """Money, a percentage of equity, or a number of units."""

    unit: Literal["money", "equity", "units"]
    value: NotNegative

    def text(self, currency: str) -> str:
        if self.unit == "money":
            return money(self.value, currency)
        if self.unit == "equity":
            return f"{plain(self.value)}% of equity"
        return f"{grouped(self.value)} units"


class Scope(Frozen):
    mode: Literal["for", "except"]
    names: Names


class Rolling(Frozen):
    seconds: Annotated[int, Field(gt=0, le=MAX_ROLLING_SECONDS), WHOLE]


Window = Period | Rolling


class Span(Frozen):
    """Opening hours that start on one weekday (0 is Monday). `end <= start` crosses midnight."""

    day: Annotated[int, Field(ge=0, le=6), WHOLE]
    start_minute: Annotated[int, Field(ge=0, lt=1440), WHOLE]
    end_minute: Annotated[int, Field(ge=0, le=1440), WHOLE]


def _scoped(scope: Scope | None) -> str:
    return f" {scope.mode} {', '.join(scope.names)}" if scope else ""


def _per(window: Window) -> str:
    return "per " + (
        window if isinstance(window, str) else f"rolling {duration_text(window.seconds)}"
    )


class _Control(Frozen):
    # Where the statement stands in its text. It is no part of the digest.
    line: Count = 0


class AccountCeiling(_Control):
    kind: Literal["ceiling.account"] = "ceiling.account"
    bound: Amount

    def text(self, currency: str) -> str:
        return f"ceiling account {self.bound.text(currency)}"


class ExposureCeiling(_Control):
    kind: Literal["ceiling.exposure"] = "ceiling.exposure"
    bound: Amount
    scope: Scope

    def text(self, currency: str) -> str:
        return f"ceiling exposure {self.bound.text(currency)}{_scoped(self.scope)}"


class PositionCeiling(_Control):
    kind: Literal["ceiling.position"] = "ceiling.position"
    bound: Amount
    scope: Scope | None = None

    def text(self, currency: str) -> str:
        return f"ceiling position {self.bound.text(currency)}{_scoped(self.scope)}"


class OrderCeiling(_Control):
    kind: Literal["ceiling.order"] = "ceiling.order"
    bound: Amount
    scope: Scope | None = None

    def text(self, currency: str) -> str:
        return f"ceiling order {self.bound.text(currency)}{_scoped(self.scope)}"


class InstrumentsCeiling(_Control):
    kind: Literal["ceiling.instruments"] = "ceiling.instruments"
    count: Count

    def text(self, currency: str) -> str:
        return f"ceiling instruments {self.count}"


class OrdersCeiling(_Control):
    kind: Literal["ceiling.orders"] = "ceiling.orders"
    count: Count
    window: Window
    scope: Scope | None = None

    def text(self, currency: str) -> str:
        return f"ceiling orders {self.count} {_per(self.window)}{_scoped(self.scope)}"


class TurnoverCeiling(_Control):
    kind: Literal["ceiling.turnover"] = "ceiling.turnover"
    bound: Amount
    window: Window
    scope: Scope | None = None

    def text(self, currency: str) -> str:
        bound = self.bound.text(currency)
        return f"ceiling turnover {bound} {_per(self.window)}{_scoped(self.scope)}"


class LossCeiling(_Control):
    kind: Literal["ceiling.loss"] = "ceiling.loss"
    amount: NotNegative
    period: Period

    def text(self, currency: str) -> str:
        return f"ceiling loss {money(self.amount, currency)} per {self.period}"


class DrawdownCeiling(_Control):
    kind: Literal["ceiling.drawdown"] = "ceiling.drawdown"
    percent: NotNegative

    def text(self, currency: str) -> str:
        return f"ceiling drawdown {plain(self.percent)}%"


class CashFloor(_Control):
    kind: Literal["floor.cash"] = "floor.cash"
    amount: NotNegative

    def text(self, currency: str) -> str:
        return f"floor cash {money(self.amount, currency)}"


class Allow(_Control):
    """Every `allow` line of a mandate, as one list."""

    kind: Literal["allow"] = "allow"
    names: Names

    def text(self, currency: str) -> str:
        return f"allow {', '.join(self.names)}"


class DenySymbols(_Control):
    kind: Literal["deny.symbol"] = "deny.symbol"
    names: Names

    def text(self, currency: str) -> str:
        return "deny " + ", ".join(f'"{n}"' if n in DENY_WORDS else n for n in self.names)


class DenyShort(_Control):
    kind: Literal["deny.short"] = "deny.short"

    def text(self, currency: str) -> str:
        return "deny short"


class DenyMarket(_Control):
    kind: Literal["deny.market"] = "deny.market"

    def text(self, currency: str) -> str:
        return "deny market orders"


class RequireLimit(_Control):
    kind: Literal["require.limit"] = "require.limit"
    percent: NotNegative

    def text(self, currency: str) -> str:
        return f"require limit within {plain(self.percent)}%"


class RequireStop(_Control):
    kind: Literal["require.stop"] = "require.stop"
    percent: NotNegative

    def text(self, currency: str) -> str:
        return f"require stop within {plain(self.percent)}%"


class RequirePrice(_Control):
    kind: Literal["require.price"] = "require.price"
    age_seconds: Seconds

    def text(self, currency: str) -> str:
        return f"require price newer than {duration_text(self.age_seconds)}"


class RequireEvidence(_Control):
    kind: Literal["require.evidence"] = "require.evidence"
    age_seconds: Seconds

    def text(self, currency: str) -> str:
        return f"require evidence newer than {duration_text(self.age_seconds)}"


class RequireApproval(_Control):
    kind: Literal["approval"] = "approval"
    amount: NotNegative

    def text(self, currency: str) -> str:
        return f"require approval above {money(self.amount, currency)}"


class Hours(_Control):
    """Every `hours` line of a mandate, as one schedule."""

    kind: Literal["hours"] = "hours"
    spans: tuple[Span, ...]

    def open_minutes(self) -> frozenset[int]:
        """The minutes of the local week that are open, counted from Monday 00:00."""
        minutes = 0  # One bit each: a schedule can have thousands of spans.
        for span in self.spans:
            end = span.end_minute + (1440 if span.end_minute <= span.start_minute else 0)
            minutes |= ((1 << end) - (1 << span.start_minute)) << span.day * 1440
        return frozenset(m % 10080 for m, bit in enumerate(f"{minutes:b}"[::-1]) if bit == "1")

    def text(self, currency: str) -> str:
        """One line for each range of times."""
        days: dict[tuple[int, int], list[int]] = {}
        for span in self.spans:
            days.setdefault((span.start_minute, span.end_minute), []).append(span.day)
        return "\n".join(
            f"hours {_day_list(on)} {start // 60:02}:{start % 60:02}-{end // 60:02}:{end % 60:02}"
            for (start, end), on in days.items()
        )


def _day_list(days: list[int]) -> str:
    if len(days) > 1 and days == list(range(days[0], days[-1] + 1)):
        return f"{DAYS[days[0]]}-{DAYS[days[-1]]}"
    return ", ".join(DAYS[day] for day in days)


class ExpiresOn(_Control):
    """Ends with a local day."""

    kind: Literal["expired.day"] = "expired.day"
    day: date

    def text(self, currency: str) -> str:
        return f"expires {self.day.isoformat()}"


class ExpiresAt(_Control):
    """Ends at an instant."""

    kind: Literal["expired.instant"] = "expired.instant"
    instant: Instant

    def text(self, currency: str) -> str:
        return f"expires {instant_text(self.instant)}"


Control = Annotated[
    AccountCeiling
    | ExposureCeiling
    | PositionCeiling
    | OrderCeiling
    | InstrumentsCeiling
    | OrdersCeiling
    | TurnoverCeiling
    | LossCeiling
    | DrawdownCeiling
    | CashFloor
    | Allow
    | DenySymbols
    | DenyShort
    | DenyMarket
    | RequireLimit
    | RequireStop
    | RequirePrice
    | RequireEvidence
    | RequireApproval
    | Hours
    | ExpiresOn
    | ExpiresAt,
    Field(discriminator="kind"),
]


def rule_code(control: Control) -> str:
    """The code that a refusal by this control carries."""
    return "expired" if isinstance(control, ExpiresOn | ExpiresAt) else control.kind
