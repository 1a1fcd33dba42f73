"""Files in brokers' layouts, with invented values, against their right trades."""

import json
import re
from datetime import datetime
from decimal import Decimal
from pathlib import Path

import pytest

from mandate.symbols import canonical

FOLDER = Path(__file__).parent / "brokers"
EXPECTED = json.loads((FOLDER / "expected.json").read_text())


@pytest.mark.parametrize("name", sorted(EXPECTED.keys() - {"bitmex-inverse.csv"}))
def test_the_right_trades(read, name):
    case = EXPECTED[name]
    file = read((FOLDER / name).read_bytes(), case["timezone"])
    for trade, right in zip(file.trades, case["trades"], strict=True):
        assert (trade.time, trade.side) == (datetime.fromisoformat(right["time"]), right["side"])
        assert (
            trade.symbol == canonical(right["instrument"]) or trade.symbol in right["also_accepted"]
        )
        assert (trade.quantity, trade.price) == (
            Decimal(right["quantity"]),
            Decimal(right["price"]),
        )
        assert (trade.multiplier or 1) == Decimal(right.get("multiplier", 1))
        assert trade.currency == right.get("currency", trade.currency)


def test_an_inverse_contract_is_refused_as_one(refusal):
    assert "an inverse contract" in refusal((FOLDER / "bitmex-inverse.csv").read_bytes())


# Each has a name, a file, and its trades after `->` or the cause of its refusal after `!!`.
LAYOUTS = dict(
    case.split("\n", 1)
    for case in re.split("(?m)^== ", (FOLDER.parent / "layouts.txt").read_text("utf-8"))[1:]
)


def line(t):
    size = f"x{t.multiplier:f}" if t.multiplier else None
    parts = (
        f"{t.time:%m-%d %H:%M} {t.side} {t.quantity:f} {t.symbol} {t.price:f}",
        size,
        t.currency,
    )
    return " ".join(filter(None, parts))


@pytest.mark.parametrize("name", LAYOUTS)
def test_further_layouts(read, refusal, name):
    text, *trades = re.split("\n(?:->|!!) ", LAYOUTS[name].rstrip("\n"))
    if "\n!! " in LAYOUTS[name]:
        assert trades[0] in refusal(text)
    else:
        assert list(map(line, read(text, "UTC").trades)) == trades
