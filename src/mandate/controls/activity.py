"""Measures of how much and how often the account trades, and the waits between trades."""

from collections.abc import Hashable
from typing import Literal

from mandate.controls.measure import Measure
from mandate.controls.parts import BaseControl, Reading, Scope, Seconds, scope_text
from mandate.editions import SENTENCES
from mandate.times import duration_text

Measure(
    "ceiling orders",
    "ceiling orders 20 per day",
    ("count",),
    "order",
    ("calendar", "rolling"),
    ("buy", "sell"),
    adds_up=True,
    instead={"money": "ceiling order", "equity": "ceiling order", "units": "ceiling order"},
    called="trades?|order|transactions|times|buys|sells",
)
Measure(
    "ceiling replacements",
    "ceiling replacements 10 per rolling 1m",
    ("count",),
    "order",
    ("calendar", "rolling"),
    ("buy", "sell"),
    reads=("orders",),
    adds_up=True,
    called="modifications|amendments|changes|edits",
)
Measure(
    "ceiling turnover",
    "ceiling turnover $20,000 per rolling 24h",
    ("money", "equity"),
    "order",
    ("calendar", "rolling"),
    ("buy", "sell"),
    reads=("fills",),
    adds_up=True,
    called="volume|spend(ing)?|traded?|buy",
)
Measure(
    "ceiling open orders",
    "ceiling open orders 200",
    ("count",),
    "order",
    sides=("buy", "sell"),
    reads=("orders",),
    adds_up=True,
    called="(open|resting|working|pending) (buy |sell )?orders?|orders (resting|open|at once)",
)
Measure(
    "ceiling entries",
    "ceiling entries 1 per position",
    ("count",),
    "order",
    ("position",),
    single=True,
    called="entry|adds",
)
Measure(
    "ceiling order age",
    "ceiling order age 10m",
    ("seconds",),
    "market",
    single=True,
    reads=("orders",),
    only=(None, "warn"),
    called="cancel|unfilled|orders?",
)


class RequireWait(BaseControl):
    first_edition = SENTENCES
    example = "require wait 30m after exit"
    kind: Literal["require.wait"] = "require.wait"
    seconds: Seconds
    after: Literal["exit", "entry", "loss", "same order", "reversing"]
    scope: Scope | None = None

    def reads(self) -> frozenset[Reading]:
        return frozenset({"fills"})

    def level(self) -> int:
        return -self.seconds

    def family(self) -> tuple[Hashable, ...]:
        return self.kind, self.after

    def text(self, currency: str) -> str:
        event = "before reversing" if self.after == "reversing" else f"after {self.after}"
        return f"require wait {duration_text(self.seconds)} {event}{scope_text(self.scope)}"


class RequireAgent(BaseControl):
    first_edition = SENTENCES
    example = "require agent newer than 60s"
    kind: Literal["require.agent"] = "require.agent"
    age_seconds: Seconds

    def level(self) -> int:
        return self.age_seconds

    def text(self, currency: str) -> str:
        return f"require agent newer than {duration_text(self.age_seconds)}"
