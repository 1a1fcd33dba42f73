"""Random mandates. Bounds and prices are round, so that orders often land exactly on a bound."""

from datetime import UTC, datetime, timedelta
from functools import lru_cache

from mandate import compile_mandate

OPTION = "AAPL261218C00200000"
COMMON = ["AAPL", "MSFT", "BRK.B", "BTC/USD", "ESZ6"]
RARE = ["BTCUSD", "XBT/USD", "ETH/USDT", "ETH/BTC", "BRKB", OPTION]
# Santiago skips midnight in spring, and Lord Howe moves its clocks by half an hour.
ZONES = ["UTC", "America/New_York", "Europe/London", "America/Santiago", "Australia/Lord_Howe"]
STARTS = [
    datetime(2026, month, day, hour, tzinfo=UTC)
    for month, day, hour in [
        *[(3, 9, 14), (3, 8, 4), (11, 1, 3), (3, 28, 22), (10, 24, 22), (9, 5, 23), (4, 4, 13)],
        *[(4, 5, 1), (10, 3, 12), (12, 31, 20), (2, 28, 21)],
    ]
]

compiled = lru_cache(maxsize=256)(compile_mandate)


def header(random, owners=1):
    """The lines that a temporary amendment may not change."""
    lines = [f"timezone {random.choice(ZONES)}"]
    choices = [
        ["currency USD, USDT", ""],
        [
            "instrument BTC/USD step 0.5 alias BTCUSD, XBT/USD",
            "instrument BTC/USD step 0.25 alias BTCUSD",
            "instrument BTC/USD alias XBT/USD",
            "",
        ],
        ["instrument ESZ6 multiplier 5", "instrument ESZ6 step 2 multiplier 5", ""],
        [f"instrument {OPTION} multiplier 10", ""],
        [f"require {owners} owners" if owners > 1 else "", "", ""],
    ]
    return lines + [random.choice(options) for options in choices]


def controls(random, now, density):
    """`ceiling account`, and each other statement with the chance `density`."""
    pick = random.choice

    def money(low, high):
        return f"${random.randint(low, high) * 500:,}"

    def amount(low, high):
        return (
            money(low, high)
            if random.random() < 0.7
            else f"{random.randint(low, high) * 5}% of equity"
        )

    def size():
        return pick([amount(1, 8), f"{random.randint(1, 6) * 5} units"])

    def names(count=2):
        return ", ".join(random.sample([*COMMON, "@tech", "XBT/USD"], random.randint(1, count)))

    def scope():
        return pick(["", "", f" for {names()}", f" except {names()}"])

    def window():
        return pick(["day", "week", "month", "rolling 60s", "rolling 1h", "rolling 24h"])

    def hours():
        days = pick(["mon-fri", "mon-sun", "mon-sun", "sat, sun", "fri-mon"])
        return f"hours {days} {pick(['09:30-16:00', '18:00-17:00', '02:30-01:30', '00:00-23:00'])}"

    end = now + timedelta(hours=pick([1, 24, 240]))
    optional = [
        f"ceiling account {amount(6, 30)}",
        f"ceiling exposure {amount(2, 12)} {pick(['for', 'except'])} {names()}",
        *(f"ceiling position {size()}{scope()}" for _ in range(2)),
        f"ceiling order {size()}{scope()}",
        f"ceiling instruments {random.randint(1, 4)}",
        *(f"ceiling orders {random.randint(1, 6)} per {window()}{scope()}" for _ in range(2)),
        *(f"ceiling turnover {amount(2, 20)} per {window()}{scope()}" for _ in range(2)),
        f"ceiling loss ${pick([0, 50, 100, 500])} per day",
        f"ceiling loss ${pick([100, 200, 1000])} per {pick(['day', 'week', 'month'])}",
        f"ceiling drawdown {pick([1, 2, 5, 20])}%",
        f"floor cash {money(0, 16)}",
        f"allow @tech, {names(5)}",
        f"deny {names(1)}",
        "deny short",
        "deny market orders",
        f"require limit within {pick([0, 5, 10])}%",
        f"require stop within {pick([5, 10, 20])}%",
        f"require price newer than {pick(['60s', '1h', '24h'])}",
        f"require evidence newer than {pick(['15m', '1h', '24h'])}",
        *(f"require approval above ${pick([200, 500, 1000])}" for _ in range(3)),
        pick([hours(), f"{hours()}\n{hours()}"]),
        pick([f"expires {end:%Y-%m-%d}", f"expires {end:%Y-%m-%dT%H:%M:%SZ}"]),
        pick(["agent may not execute orders", "agent may not observe book"]),
        "worker may propose orders",
        pick(
            ["worker may observe book", "worker may observe book", "agent may not propose orders"]
        ),
    ]
    chosen = [line for line in optional if random.random() < density]
    return ["group @tech = AAPL, MSFT", f"ceiling account {amount(8, 60)}", *chosen]


def text(*parts):
    return "".join(f"{line}\n" for lines in parts for line in lines if line)
