"""Measures of what is held and on order."""

from mandate.controls.limit import Measure

Measure(
    "ceiling account",
    "ceiling account $8,000",
    ("money", "equity", "units"),
    "order",
    scoped=False,
)
Measure(
    "ceiling exposure",
    "ceiling exposure 40% of equity for @tech",
    ("money", "equity", "units"),
    "order",
    sides=("long", "short"),
)
Measure(
    "ceiling net exposure",
    "ceiling net exposure 20% of equity",
    ("money", "equity", "units"),
    "order",
)
Measure(
    "ceiling position",
    "ceiling position $3,000 except SPY",
    ("money", "equity", "units"),
    "order",
    sides=("long", "short"),
    single=True,
)
Measure("ceiling instruments", "ceiling instruments 10", ("count",), "order")
Measure(
    "ceiling risk", "ceiling risk 2% of equity for each instrument", ("money", "equity"), "order"
)
Measure(
    "ceiling volatility",
    "ceiling volatility $200 for each instrument",
    ("money", "equity"),
    "order",
    reads=("facts",),
)
Measure(
    "floor cash",
    "floor cash $1,000",
    ("money", "equity"),
    "order",
    scoped=False,
    reads=("equity",),
)
Measure(
    "floor position",
    "floor position 9.5 units for ETH/USD",
    ("money", "equity", "units"),
    "order",
    single=True,
)
Measure(
    "floor exposure",
    "floor exposure 50% of equity for @core",
    ("money", "equity", "units"),
    "order",
)
