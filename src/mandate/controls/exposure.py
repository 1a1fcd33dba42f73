"""Measures of what is held and on order."""

from mandate.controls.measure import Measure

Measure(
    "ceiling account",
    "ceiling account $8,000",
    ("money", "equity", "units"),
    "order",
    scoped=False,
    adds_up=True,
    instead={
        "scope": "ceiling exposure",
        "side": "ceiling exposure",
        "window": "ceiling turnover",
        "position": "ceiling position",
    },
    called="total|portfolio|capital|leverage|gross|invest(ed)?|deploy(ed)?",
)
Measure(
    "ceiling exposure",
    "ceiling exposure 40% of equity for @tech",
    ("money", "equity", "units"),
    "order",
    sides=("long", "short"),
    adds_up=True,
    takes=("above",),
    whole="ceiling account",
    part_of="ceiling account",
    instead={"window": "ceiling turnover", "position": "ceiling position"},
)
Measure(
    "ceiling net exposure",
    "ceiling net exposure 20% of equity",
    ("money", "equity", "units"),
    "order",
    called="net",
)
Measure(
    "ceiling position",
    "ceiling position $3,000 except SPY",
    ("money", "equity", "units"),
    "order",
    sides=("long", "short"),
    single=True,
    part_of="ceiling account",
    instead={"each": "ceiling exposure", "above": "ceiling exposure", "window": "ceiling turnover"},
    called="positions|holdings?|concentration",
)
Measure(
    "ceiling instruments",
    "ceiling instruments 10",
    ("count",),
    "order",
    adds_up=True,
    called="(open )?(positions|holdings)|symbols|stocks|names|tickers|coins|pairs|open trades",
)
Measure(
    "ceiling risk",
    "ceiling risk 2% of equity for each instrument",
    ("money", "equity"),
    "order",
    reads=("stops",),
    adds_up=True,
    called="risking|heat",
)
Measure(
    "ceiling volatility",
    "ceiling volatility $200 for each instrument",
    ("money", "equity"),
    "order",
    facts=("volatility",),
    adds_up=True,
)
Measure(
    "floor cash",
    "floor cash $1,000",
    ("money", "equity"),
    "order",
    scoped=False,
    reads=("equity",),
    takes=("negative",),
    called="reserve|buffer",
)
Measure(
    "floor position",
    "floor position 9.5 units for ETH/USD",
    ("money", "equity", "units"),
    "order",
    single=True,
    binds_exits=True,
    instead={"each": "floor exposure"},
    called="keep|hold",
)
Measure(
    "floor exposure",
    "floor exposure 50% of equity for @core",
    ("money", "equity", "units"),
    "order",
    binds_exits=True,
    called="invest(ed)?",
)
