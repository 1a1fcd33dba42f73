"""Controls on the terms of one order: its size, its symbol, its prices and what backs it."""

from typing import Literal

from mandate.controls.limit import Measure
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
)
Measure(
    "floor order",
    "floor order $10",
    ("money", "equity", "units"),
    "order",
    sides=("buy", "sell"),
    single=True,
)


class Allow(BaseControl):
    """Every `allow` line of a mandate, as one list."""

    kind: Literal["allow"] = "allow"
    names: Names

    def text(self, currency: str) -> str:
        return f"allow {', '.join(self.names)}"


class DenySymbols(BaseControl):
    kind: Literal["deny.symbol"] = "deny.symbol"
    names: Names

    def text(self, currency: str) -> str:
        return "deny " + ", ".join(f'"{n}"' if n in DENY_WORDS else n for n in self.names)


class DenyShort(BaseControl):
    kind: Literal["deny.short"] = "deny.short"

    def text(self, currency: str) -> str:
        return "deny short"


class DenyMarket(BaseControl):
    kind: Literal["deny.market"] = "deny.market"

    def text(self, currency: str) -> str:
        return "deny market orders"


class RequireLimit(BaseControl):
    kind: Literal["require.limit"] = "require.limit"
    percent: NotNegative

    def text(self, currency: str) -> str:
        return f"require limit within {plain(self.percent)}%"


class RequireStop(BaseControl):
    kind: Literal["require.stop"] = "require.stop"
    percent: NotNegative

    def text(self, currency: str) -> str:
        return f"require stop within {plain(self.percent)}%"


class RequirePrice(BaseControl):
    kind: Literal["require.price"] = "require.price"
    age_seconds: Seconds

    def text(self, currency: str) -> str:
        return f"require price newer than {duration_text(self.age_seconds)}"


class RequireEvidence(BaseControl):
    kind: Literal["require.evidence"] = "require.evidence"
    age_seconds: Seconds
    supported: Flag = since(SENTENCES, False)

    def text(self, currency: str) -> str:
        which = "supported evidence" if self.supported else "evidence"
        return f"require {which} newer than {duration_text(self.age_seconds)}"


class RequireApproval(BaseControl):
    kind: Literal["approval"] = "approval"
    amount: NotNegative

    def text(self, currency: str) -> str:
        return f"require approval above {money(self.amount, currency)}"


class RequireReward(BaseControl):
    first_edition = SENTENCES
    kind: Literal["require.reward"] = "require.reward"
    times: Positive

    def text(self, currency: str) -> str:
        return f"require reward {plain(self.times)} times risk"


class RequireFacts(BaseControl):
    first_edition = SENTENCES
    kind: Literal["require.facts"] = "require.facts"
    age_seconds: Seconds

    def reads(self) -> frozenset[Reading]:
        return frozenset({"facts"})

    def text(self, currency: str) -> str:
        return f"require facts newer than {duration_text(self.age_seconds)}"
