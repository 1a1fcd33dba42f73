import json
from decimal import Decimal

import pytest

from tests.audit.trades.spelling import reasons, sample, spelt

ACTIVITIES = json.loads(sample("alpaca.json"))
FILLS = [
    "03-09 13:30:00 buy 4 NVDA at 118.5 fee 0",
    "03-09 13:30:00 buy 6 NVDA at 118.505 fee 0",
    "03-13 19:45:00 sell 200 NVDA at 121.25 fee 0",
]
TRADE = {"timestamp": 1773063000000, "symbol": "BTC/USDT", "side": "buy", "price": 100, "amount": 2}


def order(id, filled, **more):
    terms = {"symbol": "NVDA", "side": "buy", "qty": "10", "filled_at": "2026-03-09T13:30:00Z"}
    return {"id": id, **terms, "filled_qty": filled, "filled_avg_price": "118", **more}


def event(name, **more):
    data = {"event": name, "timestamp": "2026-03-09T13:30:00Z", "order": order("o9", "7"), **more}
    return {"stream": "trade_updates", "data": data}


def test_alpaca_activities(read):
    file = read(sample("alpaca.json"))
    assert (file.format, spelt(file)) == ("alpaca", FILLS)
    assert [trade.row for trade in file.trades] == [4, 3, 1]
    assert reasons(file) == {2: "not a fill: activity 'DIV'"}


@pytest.mark.parametrize(
    "text",
    [
        "\n\n".join(map(json.dumps, ACTIVITIES)),
        json.dumps({"activities": ACTIVITIES, "next": None}),
        json.dumps([ACTIVITIES[:2], ACTIVITIES[2:]]),
        json.dumps(ACTIVITIES[:3]) + json.dumps(ACTIVITIES[2:], indent=2),
        json.dumps([*ACTIVITIES, order("o1", "10")]),
    ],
    ids=["lines", "wrapped", "pages", "overlapping pages", "with their order"],
)
def test_other_containers(read, text):
    assert spelt(read(text)) == FILLS


def test_alpaca_orders(read):
    legs = [order("b", "10", side="sell"), order("c", "0", side="sell")]
    orders = [
        order("a", "10", legs=legs),
        order("d", "0", filled_avg_price=None),
        order("e", "3", filled_at=None, updated_at="2026-03-09T14:00:00Z"),
        order("f", "1", symbol="", order_class="mleg", legs=[order("g", "1", symbol="X")]),
    ]
    file = read(json.dumps(orders))
    assert [(t.row, t.side, t.quantity) for t in file.trades] == [
        (1, "buy", 10),
        (1, "sell", 10),
        (4, "buy", 1),
        (3, "buy", 3),
    ]
    assert reasons(file) == {2: "an order with nothing filled"}


def test_alpaca_events_count_each_execution_not_the_running_total(read):
    fill = event("partial_fill", execution_id="x", qty="3", price="118.25")
    events = [{"stream": "listening", "data": {"streams": []}}, event("new"), fill, fill["data"]]
    file = read("\n".join(map(json.dumps, events)))
    assert spelt(file) == ["03-09 13:30:00 buy 3 NVDA at 118.25 fee 0"]
    assert reasons(file) == {
        1: "not a fill: event 'listening'",
        2: "not a fill: event 'new'",
        4: "repeats the execution of line 3",
    }


def test_ccxt_trades(read):
    file = read(sample("ccxt.jsonl"), decimal="comma")
    assert file.format == "ccxt"
    assert spelt(file) == [
        "03-09 13:30:00 buy 0.125 BTC/USDT at 64000.1 fee 0.640001",
        "03-09 14:00:00 sell 2 ETH/USDT at 3000.123456789012345678 fee 0",
        "03-09 15:00:00 sell 3 BTC/USDT:USDT at 64100 fee -0.2",
    ]
    assert [trade.multiplier for trade in file.trades] == [None, None, Decimal("0.01")]
    assert {trade.currency for trade in file.trades} == {"USDT"}


def test_ccxt_fees_in_several_currencies(read):
    fees = [{"currency": code, "cost": 0.5} for code in ("USDT", "BTC", "BNB")]
    file = read(json.dumps([TRADE | {"fee": None, "fees": fees}]))
    assert file.trades[0].fee == Decimal("50.5")
    assert "a fee in 'BNB' was counted as zero" in file.notes[-1]


def test_ccxt_orders_count_what_was_filled(read):
    orders = [TRADE | {"filled": 0.5, "average": 99}, TRADE | {"filled": 0.0}]
    file = read(json.dumps(orders))
    assert spelt(file) == ["03-09 13:30:00 buy 0.5 BTC/USDT at 99 fee 0"]
    assert reasons(file) == {2: "an order with nothing filled"}


def test_plain_objects(read):
    file = read('{"Time": "2026-03-09 09:30", "Ticker": "a", "Qty": -1.250, "Price": 2, "x": [1]}')
    assert (file.format, spelt(file)) == ("json", ["03-09 13:30:00 sell 1.25 A at 2 fee 0"])


GOOD = json.dumps(TRADE)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (f'[{GOOD}, {GOOD[:-1]}, "price": 1}}]', "item 2: the key 'price' comes twice"),
        (f'{GOOD}\n{GOOD[:-1]}, "fees": [{{"cost": 1, "cost": 2}}]}}', "line 2: the key 'cost'"),
        (f"[{GOOD}, 5]", "item 2: not an object"),
        (f"{GOOD}\n{GOOD[:30]}", "line 2: not JSON"),
        (f"```json\n{GOOD}\n```", "line 1: this is neither a header nor JSON"),
        (json.dumps([TRADE | {"price": None}]), "item 1, column 'price', value '': empty"),
        (json.dumps([TRADE | {"price": float("inf")}]), "value 'Infinity': not a number"),
        (json.dumps([TRADE | {"amount": True}]), "'amount' holds neither a number nor a string"),
        (json.dumps([TRADE | {"symbol": "BTC/USD:BTC", "cost": 1}]), "an inverse contract"),
        (json.dumps([event("trade_bust")]), "this changes an earlier fill"),
        ('{"message": "forbidden"}', "no column for time or symbol"),
        ("[]", "no trades in the file"),
    ],
)
def test_what_is_refused(refusal, text, message):
    assert message in refusal(text)
