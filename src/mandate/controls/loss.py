"""Measures that the market and the clock move. Passing the bound trips the line."""

from mandate.controls.measure import Measure

Measure(
    "ceiling loss",
    "ceiling loss $500 per day",
    ("money", "percent"),
    "market",
    ("calendar", "rolling", "since", "position"),
    reads=("equity", "fills"),
    instead={"row": "ceiling losses"},
    called="los(e|es|ing|t|ses)|down",
)
Measure(
    "ceiling profit",
    "ceiling profit $1,500 per day",
    ("money", "percent"),
    "market",
    ("calendar", "rolling", "since", "position"),
    reads=("equity", "fills"),
    called="profits|gains?|making|made|winning|up(?! to)",
)
Measure(
    "ceiling drawdown",
    "ceiling drawdown 15%",
    ("money", "percent"),
    "market",
    ("none", "calendar", "rolling", "since", "position"),
    reads=("equity", "fills"),
    takes=("peaks",),
    called="draw down|dd|trailing|(from|off|below) (the |its )?(peak|high)|los[es].*overall"
    "|(overall|total) loss",
)
Measure(
    "floor equity",
    "floor equity $90,000",
    ("money",),
    "market",
    scoped=False,
    reads=("equity",),
    called="balance|account|nav|(go|fall|drop)s? (below|under)",
)
Measure(
    "ceiling cash",
    "ceiling cash 20% of equity then warn",
    ("money", "equity"),
    "market",
    scoped=False,
    reads=("equity",),
    only=("warn",),
    called="idle",
)
Measure(
    "ceiling stops",
    "ceiling stops 3 per rolling 6h",
    ("count",),
    "market",
    ("calendar", "rolling"),
    reads=("fills", "stops"),
    called="stop ?(outs?|loss(es)?)|stopped out",
)
Measure(
    "ceiling losses",
    "ceiling losses 4 in a row",
    ("count",),
    "market",
    ("row", "calendar", "rolling"),
    reads=("fills",),
    instead={"money": "ceiling loss", "percent": "ceiling loss"},
    called="losing (trades|positions|streak)|losers",
)
Measure(
    "ceiling position age",
    "ceiling position age 48h",
    ("seconds",),
    "market",
    single=True,
    called="positions?|hold(ing)?|held",
)
