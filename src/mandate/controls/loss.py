"""Measures that the market and the clock move. Passing the bound trips the line."""

from mandate.controls.limit import Measure

Measure(
    "ceiling loss",
    "ceiling loss $500 per day",
    ("money", "percent"),
    "market",
    ("calendar", "rolling", "since", "position"),
    reads=("equity", "fills"),
)
Measure(
    "ceiling profit",
    "ceiling profit $1,500 per day",
    ("money", "percent"),
    "market",
    ("calendar", "rolling", "since", "position"),
    reads=("equity", "fills"),
)
Measure(
    "ceiling drawdown",
    "ceiling drawdown 15%",
    ("money", "percent"),
    "market",
    ("none", "calendar", "rolling", "since", "position"),
    reads=("equity", "fills"),
)
Measure(
    "floor equity", "floor equity $90,000", ("money",), "market", scoped=False, reads=("equity",)
)
Measure(
    "ceiling cash",
    "ceiling cash 20% of equity then warn",
    ("money", "equity"),
    "market",
    scoped=False,
    reads=("equity",),
)
Measure(
    "ceiling stops",
    "ceiling stops 3 per rolling 6h",
    ("count",),
    "market",
    ("calendar", "rolling"),
    reads=("fills",),
)
Measure(
    "ceiling losses",
    "ceiling losses 4 in a row",
    ("count",),
    "market",
    ("row", "calendar", "rolling"),
    reads=("fills",),
)
Measure("ceiling position age", "ceiling position age 48h", ("seconds",), "market", single=True)
