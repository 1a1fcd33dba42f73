"""Controls on the terms of one order: its size, its symbol, its prices and what backs it."""

from decimal import Decimal
from typing import Literal, Self

from mandate.controls.measure import Measure
from mandate.controls.parts import BaseControl, Names, Reading, Seconds
from mandate.editions import SENTENCES, since
from mandate.numbers import NotNegative, Positive, money, plain
from mandate.signed import Flag
from mandate.times import duration_text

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

Measure(
    "ceiling order",
    "ceiling order $2,500",
    ("money", "equity", "units"),
    "order",
    sides=("buy", "sell"),
    single=True,
    binds_exits=True,
    instead={"window": "ceiling turnover", "count": "ceiling orders"},
    called="orders|trades?|stake",
)
Measure(
    "floor order",
    "floor order $10",
    ("money", "equity", "units"),
    "order",
    sides=("buy", "sell"),
    single=True,
    binds_exits=True,
    called="orders|trades?|stake",
)


class Allow(BaseControl):
    """Every `allow` line of a mandate, as one list."""

    example = "allow @tech, SPY, BTC/USD"
    kind: Literal["allow"] = "allow"
    names: Names

    def text(self, currency: str) -> str:
        return f"allow {', '.join(self.names)}"


class DenySymbols(BaseControl):
    example = "deny GME, AMC"
    kind: Literal["deny.symbol"] = "deny.symbol"
    names: Names

    def text(self, currency: str) -> str:
        return "deny " + ", ".join(f'"{n}"' if n in DENY_WORDS else n for n in self.names)


class DenyShort(BaseControl):
    example = "deny short"
    kind: Literal["deny.short"] = "deny.short"

    def text(self, currency: str) -> str:
        return "deny short"


class DenyMarket(BaseControl):
    example = "deny market orders"
    kind: Literal["deny.market"] = "deny.market"

    def binds_exits(self) -> bool:
        return True

    def text(self, currency: str) -> str:
        return "deny market orders"


class RequireLimit(BaseControl):
    example = "require limit within 2%"
    kind: Literal["require.limit"] = "require.limit"
    percent: NotNegative

    def level(self) -> Decimal:
        return self.percent

    def binds_exits(self) -> bool:
        return True

    def text(self, currency: str) -> str:
        return f"require limit within {plain(self.percent)}%"


class RequireStop(BaseControl):
    example = "require stop within 5%"
    kind: Literal["require.stop"] = "require.stop"
    percent: NotNegative

    def level(self) -> Decimal:
        return self.percent

    def text(self, currency: str) -> str:
        return f"require stop within {plain(self.percent)}%"


class RequirePrice(BaseControl):
    example = "require price newer than 60s"
    kind: Literal["require.price"] = "require.price"
    age_seconds: Seconds

    def level(self) -> int:
        return self.age_seconds

    def text(self, currency: str) -> str:
        return f"require price newer than {duration_text(self.age_seconds)}"


class RequireEvidence(BaseControl):
    example = "require evidence newer than 15m"
    kind: Literal["require.evidence"] = "require.evidence"
    age_seconds: Seconds
    supported: Flag = since(SENTENCES, False)

    def level(self) -> int:
        return self.age_seconds

    def covers(self, other: Self) -> bool:
        return self.age_seconds <= other.age_seconds and self.supported >= other.supported

    def text(self, currency: str) -> str:
        which = "supported evidence" if self.supported else "evidence"
        return f"require {which} newer than {duration_text(self.age_seconds)}"


class RequireApproval(BaseControl):
    example = "require approval above $5,000"
    kind: Literal["approval"] = "approval"
    amount: NotNegative

    def level(self) -> Decimal:
        return self.amount

    def text(self, currency: str) -> str:
        return f"require approval above {money(self.amount, currency)}"


class RequireReward(BaseControl):
    first_edition = SENTENCES
    example = "require reward 2 times risk"
    kind: Literal["require.reward"] = "require.reward"
    times: Positive

    def level(self) -> Decimal:
        return self.times.copy_negate()

    def text(self, currency: str) -> str:
        return f"require reward {plain(self.times)} times risk"


class RequireFacts(BaseControl):
    first_edition = SENTENCES
    example = "require facts newer than 7d"
    kind: Literal["require.facts"] = "require.facts"
    age_seconds: Seconds

    def reads(self) -> frozenset[Reading]:
        return frozenset({"facts"})

    def level(self) -> int:
        return self.age_seconds

    def text(self, currency: str) -> str:
        return f"require facts newer than {duration_text(self.age_seconds)}"
