import json
import re
import subprocess
import sys
from collections import Counter
from datetime import date
from fractions import Fraction
from pathlib import Path

from examples.daily_prices import daily_bars

PROGRAM = Path(__file__).parents[2] / "examples" / "daily_prices.py"


def run(*arguments):
    command = [sys.executable, PROGRAM, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, check=False)


def test_every_admitted_buy_leaves_exposure_within_the_ceiling(tmp_path):
    """Exposure is worked out again from the price file and the signed commands alone."""
    done = run("--folder", tmp_path / "account", "--until", "2006-12-31")
    assert done.returncode == 0, done.stderr
    assert "verified" in done.stdout
    for outcome in ("as asked", "at the fit", "abstained", "ceiling.account", "ceiling.position"):
        assert re.search(rf"^ +[1-9]\d* .*{outcome}", done.stdout, re.MULTILINE)

    bars, held, waiting, exposures = daily_bars(), Counter(), {}, []
    for line in (tmp_path / "account" / "log.jsonl").read_text().splitlines():
        entry = json.loads(line)["entry"]
        body = json.loads(entry["command"]["payload"])["body"]
        if entry["kind"] == "statement":
            held = Counter(
                {s: Fraction(p["quantity"]) for s, p in body.get("positions", {}).items()}
            )
        elif entry["kind"] == "fill":
            order = waiting.pop(body["order"])
            held[order["symbol"]] += Fraction(body["quantity"]) * (-1) ** (order["side"] == "sell")
        elif entry["kind"] == "order" and entry["outcome"] == "accepted":
            waiting[body["id"]] = body
            if body["side"] == "buy":
                closes = bars[date.fromisoformat(entry["time"][:10])]
                buys = [order for order in waiting.values() if order["side"] == "buy"]
                exposures.append(
                    sum(units * Fraction(closes[s][0]) for s, units in held.items() if units)
                    + sum(Fraction(o["quantity"]) * Fraction(o["limit"]) for o in buys)
                )
        assert min(held.values(), default=0) >= 0
    assert len(exposures) > 100
    assert 7950 < max(exposures) <= 8000


def test_it_follows_the_users_mandate(tmp_path):
    mandate = tmp_path / "mine.mandate"
    mandate.write_text("ceiling account $8,000\ndeny AAPL, IBM, MSFT\n")
    done = run("--mandate", mandate, "--until", "2000-12-31")
    assert re.search(r"^ +0 admitted as asked", done.stdout, re.MULTILINE)
    assert re.search(r"^ +[1-9]\d* deny.symbol", done.stdout, re.MULTILINE)

    mandate.write_text("celing account $8,000\n")
    done = run("--mandate", mandate)
    assert done.returncode == 1
    assert "ceiling" in done.stderr
    assert "Traceback" not in done.stderr
