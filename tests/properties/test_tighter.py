"""Under every construct, a mandate that `diff` calls tighter passes no order that the old one
stopped. Both see the same history: the prices, and the orders that both accept.
"""

import os
import re
from collections import Counter
from datetime import timedelta
from random import Random

from authority import Simulator
from mandate import MandateError, compile_mandate, diff_mandates
from tests.desk import START
from tests.properties.wild import HEAD, LINES, SYMBOLS, Wild

SEEDS = range(*map(int, os.environ.get("TIGHTER_SEEDS", "0 100").split()))
FREEDOM = {"refused": 0, "held": 1, "accepted": 2}
SCOPES = ["", " for AAA", " for AAA, BBB", " for @big", " except AAA", " except @big", " for ETH"]
SCOPES += [" for each instrument", " for each sector", " except ETH/USD", " for ETH/USDT"]
CONDITIONS = ["", " when drawdown above 1%", " when drawdown above 3%"]
CONDITIONS += [" when equity below $19,900", " when equity above $19,900"]
ENDINGS = ["", " then warn", " then hold", " then halt", " then pause 20m", " then pause 9h"]
PARTS = re.compile(r"(.*?)( (?:for|except) .*?)?( when .*?)?( including exits)?( then .*)?")


def varied(random, line):
    """The line with one of its parts changed."""
    parts = [part or "" for part in PARTS.fullmatch(line).groups()]
    match random.randrange(7):
        case 0 | 1:
            parts[0] = re.sub(r"[1-9]", lambda _: random.choice("12359"), parts[0], count=1)
        case 2:
            parts[1] = random.choice(SCOPES)
        case 3:
            parts[2] = random.choice(CONDITIONS)
        case 4:
            parts[4] = random.choice(ENDINGS)
        case 5:
            window = random.choice(["day", "week", "rolling 1h", "rolling 3h"])
            parts[0] = re.sub(r"per (day|week|rolling \w+)", f"per {window}", parts[0])
        case _:
            side = random.choice(["", "long ", "short ", "buy ", "sell "])
            parts[0] = re.sub(r"^(\w+ )(long |short |buy )?", rf"\1{side}", parts[0])
    return "".join(parts)


def tighter_pair(random):
    while True:
        line, other = random.sample(LINES, 2)
        for _ in range(30):
            first = varied(random, line) if random.random() < 0.5 else line
            old, new = (f"{HEAD}{other}\n{each}\n" for each in (first, varied(random, first)))
            try:
                before, after = compile_mandate(old), compile_mandate(new)
            except MandateError:
                continue
            if before.digest != after.digest:
                verdict = diff_mandates(before, after).verdict
                if verdict in ("same", "tighter"):
                    return old, new


def answers(seed):
    random, wild, now = Random(seed), Wild(seed), START
    texts = tighter_pair(random)
    both = [Simulator(text, clock=lambda: now) for text in texts]
    facts = {"cap": 9, "sector": "x", "volatility": "2%"}
    known = {s: facts | {"cap": random.choice([1, 9])} for s in random.sample(SYMBOLS, 3)}
    for each in both:
        each.report_statement(19_000, {"AAA": {"quantity": 10, "price": 100}})
        each.report_prices(wild.prices)
        each.report_facts(known)
    for number in range(25):
        now += timedelta(minutes=random.choice([0, 0, 1, 3, 20, 45, 300]))
        symbol = random.choice(SYMBOLS)
        wild.prices[symbol] = wild.near(symbol, 92, 107)
        for each in both:
            each.report_prices(wild.prices)
        order = wild.some_order().model_copy(update={"id": f"o{number}"})
        was, is_now = (FREEDOM[each.check(order).outcome] for each in both)
        yield texts, order, was, is_now
        # A pause ends by starting its measure afresh, so from there the histories differ.
        if any("pause" in trip.control for each in both for trip in each.status().trips):
            return
        if was == is_now == FREEDOM["accepted"]:
            fills = random.random() < 0.7
            for each in both:
                quantity = each.submit(order).quantity
                if fills:
                    price = wild.prices[order.symbol]
                    each.report_fill(order.id, order=order.id, quantity=quantity, price=price)


def test_tighter_passes_nothing_new():
    seen = Counter()
    for seed in SEEDS:
        for (old, new), order, was, now in answers(seed):
            assert now <= was, (seed, old.removeprefix(HEAD), new.removeprefix(HEAD), order)
            seen["newly stopped" if now < was else "passes" if now else "refused"] += 1
    assert min(seen[kind] for kind in ("newly stopped", "passes", "refused")) > len(SEEDS) / 5
