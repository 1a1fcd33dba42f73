"""Random mandates from the parts of the sentence form. The compiler says which make sense."""

import re
from datetime import timedelta

from mandate import MandateError
from tests.simulation.mandates import ZONES, compiled

PUT = "AAA261218P00150000"
SYMBOLS = ["AAA", "BBB", "CCC", "ETH/USD", "ETH/USDT", PUT]
LISTS = ["AAA", "AAA, BBB", "AAA, BBB, CCC", "ETH/USD", "@big", "@big", "@tech, CCC"]
CALENDAR = ["per day", "per day", "per week", "per month", "per rolling 1h", "per rolling 24h"]
SPANS = [
    "mon-sun 09:30-16:00",
    "mon-fri 18:00-06:00",
    "mon-sun 00:00-12:00",
    "sat, sun 02:30-01:30",
]

MONEY = ["$500", "$1,000", "$2,000", "10% of equity", "20% of equity"]
SIZE = [*MONEY, "5 units", "12 units"]
SWING = ["$50", "$100", "$200", "0.5%", "1%", "2%"]
COUNT = ["0", "1", "2", "3"]
# For each measure: its bounds, its windows and its sides.
BY_ORDERS = {
    "ceiling account": (SIZE, [], ""),
    "ceiling exposure": (SIZE, [], "long short"),
    "ceiling net exposure": (SIZE, [], ""),
    "ceiling position": (SIZE, [], "long short"),
    "ceiling instruments": (COUNT[1:3], [], ""),
    "ceiling risk": (["$50", "$100", "$1,000", "2% of equity", "10% of equity"], [], ""),
    "ceiling volatility": (["$10", "$20", "0.2% of equity"], [], ""),
    "ceiling order": (SIZE, [], "buy sell"),
    "floor order": (["$500", "5 units", "3% of equity"], [], "buy sell"),
    "ceiling orders": (COUNT[1:], CALENDAR, "buy sell"),
    "ceiling replacements": (COUNT[:2], CALENDAR, "buy sell"),
    "ceiling turnover": (MONEY, CALENDAR, "buy sell"),
    "ceiling open orders": (COUNT[1:], [], "buy sell"),
    "ceiling entries": (COUNT[1:3], ["per position"], ""),
    "floor cash": (["$8,000", "80% of equity", "-10% of equity"], [], ""),
    "floor position": (["5 units", "2 units", "$500", "5% of equity"], [], ""),
    "floor exposure": (["5 units", "$500", "5% of equity"], [], ""),
}
# Those of which the book alone says whether they stand crossed.
STANDING = [*list(BY_ORDERS)[:7], "ceiling turnover", "floor cash"]
SWINGS = [*CALENDAR, "since {day}", "per position", "per position"]
BY_MARKET = {
    "ceiling loss": (SWING, SWINGS, ""),
    "ceiling profit": (SWING, SWINGS, ""),
    "ceiling drawdown": (SWING, [*SWINGS, "", "", "from daily close", "up to $10,000"], ""),
    "floor equity": (["$9,900", "$10,000", "$10,500"], [], ""),
    "ceiling cash": (["$9,500", "90% of equity"], [], ""),
    "ceiling stops": (COUNT[:2], CALENDAR, ""),
    "ceiling losses": (COUNT[:2], [*CALENDAR, *["in a row"] * 4], ""),
    "ceiling position age": (["1h", "24h"], [], ""),
    "ceiling order age": (["1m", "1h"], [], ""),
}
CONDITIONS = ["drawdown above 1%", "drawdown below $100", "equity below $10,500"]
CONDITIONS += ["loss above $50 per day", "profit below 1% per week", "loss below 1% per rolling 1h"]
STATEMENTS = [
    *("allow {list}, BBB", "deny {list}", "deny ETH", "deny short", "deny market orders"),
    *("require limit within 5%", "require stop within 5%", "require reward 2 times risk"),
    *("require approval above $500", "require price newer than 1h", "require agent newer than 60s"),
    "require facts newer than 1h\nallow @big, AAA, BBB",
    *("hours {span}{scope}\nhours {other}", "closed {day}{scope}", "closed {day} 06:00-18:00"),
    *(
        "require flat {span}{scope}{close}",
        "require flat from {day}{scope}{close}",
        "expires {end}",
    ),
    *(f"require wait 1h after {what}{{scope}}" for what in ("exit", "entry", "loss", "same order")),
    "require wait 1h before reversing{scope}",
    *("agent may not execute orders", "agent may halt"),
]
# Whole limits, which chance would seldom both write and trip.
STATEMENTS += [
    "ceiling drawdown $100 from daily close",
    "ceiling drawdown $50 up to $10,000 then halt",
    "ceiling loss $50 since {day} then close",
    "ceiling drawdown $20 then close",
    "ceiling loss $10 per position then close",
    "ceiling losses 0 in a row then pause 1h",
    "ceiling replacements 1 per week",
]
TOPICS = [*BY_ORDERS, *BY_MARKET, *STATEMENTS]


def header(random):
    return [
        "currency USD, USDT",
        f"timezone {random.choice(ZONES)}",
        random.choice(["", "", "day starts 17:00", "day starts 02:30"]),
        random.choice(["", "approvals lapse after 1h"]),
        "instrument ETH/USD step 0.5",
        "instrument CCC step 2 multiplier 2",
        f"instrument {PUT} multiplier 2",
        "group @big = where cap above 5 and price above 90",
        "group @tech = where sector is tech",
        "ceiling account $50,000",
    ]


def line(random, topic, now):
    pick = random.choice
    day = (now + timedelta(pick([0, 1]))).date()
    if topic in STATEMENTS:
        scope = pick(["", "", f" for {pick(LISTS)}", f" except {pick(LISTS)}"])
        parts = {"span": pick(SPANS), "other": pick(SPANS), "close": pick(["", " then close"])}
        parts["end"] = pick([day, f"{now + timedelta(hours=1):%Y-%m-%dT%H:%M:%SZ}"])
        return topic.format(list=pick(LISTS), scope=scope, day=day, **parts)
    while True:
        text = _limit(random, topic).format(day=day)
        try:
            compiled("\n".join([*header(random)[-3:], text]))
        except MandateError:
            continue
        return text


def rebound(random, line):
    """A loss, a profit or a drawdown in money with another bound. Any other line as it is."""
    if re.search("up to|rolling|when", line):
        return line
    return re.sub(
        r"^(ceiling (loss|profit|drawdown)) \S+0\b", rf"\1 {random.choice(SWING[:3])}", line
    )


def _limit(random, topic):
    pick, (direction, measure) = random.choice, topic.split(" ", 1)
    bounds, windows, sides = (BY_ORDERS | BY_MARKET)[topic]
    scopes = [f"for {pick(LISTS)}", f"except {pick(LISTS)}", "for each instrument"]
    scopes += [
        "for each sector",
        f"for each {pick(['instrument in', 'sector except'])} {pick(LISTS)}",
    ]
    scopes += ["for positions above 5% of equity"] * 2
    endings = ["hold", "warn"] if topic in STANDING else ["hold"]
    endings = ["pause 1h", "halt", "close", "close", "warn"] if topic in BY_MARKET else endings

    def maybe(chance, options, lead=""):
        return lead + pick(options) if options and random.random() < chance else ""

    words = [direction, maybe(0.4, sides.split()), measure, pick(bounds), maybe(1, windows)]
    words += [maybe(0.5, scopes), maybe(0.2, CONDITIONS, "when "), maybe(0.15, ["including exits"])]
    words.append(maybe(0.25 if topic in BY_ORDERS else 0.6, endings, "then "))
    text = " ".join(filter(None, words))
    return text.replace("@big", "@tech") if topic in BY_MARKET else text
