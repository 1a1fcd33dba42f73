"""A diff that says `same` or `tighter` never hides an order that only the new mandate passes."""

import re
from collections import Counter
from datetime import timedelta
from decimal import Decimal
from random import Random

from mandate import MandateError, compile_mandate, diff_mandates
from tests.properties.worlds import story, table_for
from tests.simulation import mandates
from tests.simulation.venue import some_price

FREEDOM = {"refused": 0, "held": 1, "accepted": 2}


def edited(random, text, now):
    lines = text.splitlines()
    for _ in range(random.choice([1, 1, 2])):
        at = random.randrange(len(lines))
        fresh = [*mandates.controls(random, now, 1), *mandates.header(random)]
        match random.randrange(5):
            case 0:
                lines.append(random.choice(fresh))
            case 1:
                lines[at] = ""
            case 2:
                lines[at] = re.sub(r"\d", lambda _: random.choice("12359"), lines[at], count=1)
            case _:
                alike = [line for line in fresh if line[:11] == lines[at][:11]]
                lines[at] = random.choice(alike or [lines[at]])
    return mandates.text(lines)


def some_check(random):
    order = {
        "side": random.choice(["buy", "sell"]),
        "quantity": Decimal(random.choice([1, 2, 4, 10, 20, 40, "0.5"])),
        "symbol": random.choice([*mandates.COMMON, *mandates.COMMON, *mandates.RARE]),
    }
    order |= {name: some_price(random) for name in ("limit", "stop_loss") if random.random() < 0.5}
    return {"check": order, "by": random.choice(["agent", "agent", "owner", "worker"])}


def test_same_or_tighter_passes_nothing_new(tmp_path):
    seen = Counter()
    for seed in range(6000, 6030):
        random, (world, steps) = Random(seed), story(seed, 25)
        with table_for(world, tmp_path / str(seed)) as table:
            for step in steps:
                table.play(step)
            table.play({"resume": "all clear", "by": world.model.owners})
            for _ in range(8):
                later = table.gate.now() + timedelta(minutes=random.choice([0, 2, 90, 700]))
                old = mandates.text(world.header, mandates.controls(random, later, 0.12))
                new = edited(random, old, later)
                try:
                    verdict = diff_mandates(compile_mandate(old), compile_mandate(new)).verdict
                except MandateError:
                    continue
                if verdict not in ("same", "tighter"):
                    seen[verdict] += 1
                    continue
                checks, answers = [some_check(random) for _ in range(40)], []
                for text in (old, new):
                    amend = {"amend": {"mandate": text}, "by": world.model.owners, "at": later}
                    if table.play(amend):
                        answers.append([FREEDOM[table.play(each).outcome] for each in checks])
                if len(answers) < 2:
                    continue
                for check, was, now in zip(checks, *answers, strict=True):
                    assert now <= was, (old, new, check)
                    assert now == was or verdict == "tighter", (old, new, check)
                    seen[verdict, "passes" if now else "newly refused" if was else "refused"] += 1
    assert seen["same", "passes"] > 100 and seen["tighter", "passes"] > 100
    assert seen["tighter", "newly refused"] > 20 and seen["looser"] and seen["mixed"]
