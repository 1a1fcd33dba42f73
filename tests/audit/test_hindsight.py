import random
from pathlib import Path

import pytest

from tests.desk import buy, sell

TRADES = """\
time,symbol,side,quantity,price,fee
2026-03-09 10:00,NVDA,buy,50,120,1
2026-03-09 11:00,NVDA,buy,50,120,1
2026-03-09 12:00,AAPL,buy,1,200,1
2026-03-09 17:00,NVDA,sell,100,110,1
2026-03-09 18:00,AAPL,buy,1,200,1
Total,,,,,5
"""
WIDE = "ceiling account $1M\n"


@pytest.fixture
def backtest(run):
    def backtest(mandate, options="--json", trades=TRADES):
        Path("m.mandate").write_text(mandate)
        Path("t.csv").write_text(trades)
        return run(f"backtest m.mandate t.csv {options}")

    return backtest


def changed(done, place="row"):
    return {each[place]: (*each["rules"], each["fit"]) for each in done.json["changed"]}


@pytest.mark.parametrize(
    ("mandate", "options", "expected"),
    [
        # Row 4 is refused because row 3 really happened, and the way out stays open.
        ("ceiling account $8,000", "", {3: ("ceiling.account", "16"), 4: ("ceiling.account", "0")}),
        (WIDE, "", {}),
        (WIDE + "deny AAPL", "", {4: ("deny.symbol", "0"), 6: ("deny.symbol", "0")}),
        (WIDE + "ceiling loss $500 per day", "", {6: ("ceiling.loss", "0")}),
        (WIDE + "ceiling orders 4 per day", "", {6: ("ceiling.orders", "0")}),
        (WIDE + "ceiling turnover $12,200 per day", "", {6: ("ceiling.turnover", "0")}),
        (WIDE + "ceiling order $6,000", "", {5: ("ceiling.order", "54")}),
        (WIDE + "timezone America/New_York\nhours mon-fri 09:30-16:00", "", {6: ("hours", "0")}),
        (
            WIDE + "hours mon-fri 14:30-23:00",
            "--timezone america/new_york",
            {2: ("hours", "0")},
        ),
        (WIDE + "ceiling drawdown 5%", "--cash 13000", {6: ("ceiling.drawdown", "0")}),
        (WIDE + "floor cash $900", "--cash 13000", {4: ("floor.cash", "0")}),
        ("ceiling account 100% of equity", "--cash 12100", {4: ("ceiling.account", "0")}),
        ("ceiling account $12,500", "--position SPY=1@400", {4: ("ceiling.account", "0")}),
    ],
)
def test_trades_are_judged_against_the_real_history(backtest, mandate, options, expected):
    done = backtest(mandate, f"--json {options}")
    assert changed(done) == expected
    assert (done.json["trades"], done.json["refused"]) == (5, len(expected))
    assert done.status == 0 and done.json["unjudged"] == []


def test_what_a_file_cannot_answer_is_named_and_not_judged(backtest):
    mandate = (
        "ceiling account 1% of equity\nfloor cash $1M\nceiling drawdown 1%\ndeny market orders\n"
        "require limit within 1%\nrequire stop within 1%\nrequire price newer than 1s\n"
        "require evidence newer than 1s"
    )
    done = backtest(mandate)
    assert (done.status, [each["line"] for each in done.json["unjudged"]]) == (0, [*range(1, 9)])
    assert len(backtest(mandate, "--json --cash 1").json["unjudged"]) == 5
    out = backtest(mandate, "").out
    for words in ("refused 0 of 5", "give --cash", "as it really was", "a total", "read as UTC"):
        assert words in out


@pytest.mark.parametrize(
    ("line", "reason"),
    [
        ("ceiling risk $1", "where stops were"),
        ("ceiling stops 1 per day", "where stops were"),
        ("ceiling open orders 1", "only what was filled"),
        ("ceiling replacements 1 per day", "only what was filled"),
        ("ceiling order age 1s", "only what was filled"),
        ("ceiling volatility $1", "no facts"),
        ("ceiling exposure $1 for each sector", "no facts"),
    ],
)
def test_a_measure_that_reads_more_than_trades_is_not_judged(backtest, line, reason):
    (unjudged,) = backtest(WIDE + line).json["unjudged"]
    assert unjudged["line"] == 2 and reason in unjudged["reason"]


@pytest.mark.parametrize(
    ("line", "awaits_an_owner"),
    [
        ("ceiling drawdown 5%", True),
        ("floor equity $12,500", True),
        ("ceiling loss $500 per day then halt", True),
        ("ceiling drawdown 5% per day", False),
        ("ceiling drawdown 5% then pause 4h", False),
    ],
)
def test_a_note_says_when_only_a_resume_would_have_ended_a_trip(backtest, line, awaits_an_owner):
    found = backtest(WIDE + line, "--json --cash 13000").json
    assert found["refused"] == 1
    assert any("resume" in note for note in found["notes"]) == awaits_an_owner


def test_a_held_trade_is_not_a_refused_one(backtest):
    done = backtest(WIDE + "require approval above $5,000")
    assert (done.status, done.json["held"], done.json["by_rule"]) == (0, 2, {"approval": 2})


def test_a_sale_of_what_the_file_never_bought(backtest):
    trades = "time,symbol,side,quantity,price\n2026-03-09 10:00,NVDA,sell,30,120\n"
    done = backtest(WIDE + "deny short", trades=trades)
    assert changed(done) == {2: ("deny.short", "0")}
    assert "--position NVDA=30" in " ".join(done.json["notes"])
    assert backtest(WIDE + "deny short", "--position nvda=30", trades).status == 0


def test_other_currencies_and_multipliers_are_named(backtest):
    trades = (
        "time,symbol,side,quantity,price,currency,multiplier\n"
        "2026-03-09 10:00,SAP,buy,1,200,EUR,1\n2026-03-09 11:00,ESZ6,buy,1,6000,USD,50\n"
    )
    notes = " ".join(backtest(WIDE, trades=trades).json["notes"])
    assert "Prices in EUR" in notes and "instrument ESZ6 multiplier 50" in notes
    done = backtest("ceiling account $100k\ninstrument ESZ6 multiplier 50", trades=trades)
    assert changed(done) == {3: ("ceiling.account", "0")}


def test_an_alias_is_the_same_position(backtest):
    trades = (
        "time,symbol,side,quantity,price\n"
        "2026-03-09 10:00,BTCUSD,buy,0.5,100\n2026-03-09 11:00,BTC/USD,sell,0.5,100\n"
    )
    assert backtest(WIDE + "instrument BTC/USD alias BTCUSD\ndeny short", "", trades).status == 0


@pytest.mark.parametrize(
    ("mandate", "options", "trades", "status", "cause"),
    [
        ("celing account $1", "", TRADES, 1, "m.mandate:1"),
        (WIDE, "", "", 2, "t.csv"),
        (WIDE, "", TRADES.replace("buy,50", "buy,fifty"), 2, "fifty"),
        (WIDE, "--timezone Mars", TRADES, 2, "--timezone"),
        (WIDE, "--dates ymd", TRADES, 2, "dmy or mdy"),
        (WIDE, "--cash lots", TRADES, 2, "cash"),
        (WIDE, "--position NVDA", TRADES, 2, "NVDA=100"),
        (WIDE, "--position SPY=1", TRADES, 2, "SPY=1@PRICE"),
    ],
)
def test_bad_input(backtest, mandate, options, trades, status, cause):
    done = backtest(mandate, options, trades)
    assert done.status == status and cause in done.err


def test_a_logs_orders_under_another_mandate(run, log):
    Path("tight").write_text("ceiling account $3,000")
    done = run(f"whatif tight {log} --json")
    assert (done.status, done.json["orders"], done.json["refused"]) == (0, 6, 6)
    rule = "ceiling.account"
    assert changed(done, "entry") == {14: (rule, "25"), **dict.fromkeys((18, 19, 39), (rule, "0"))}

    Path("wide").write_text(WIDE)
    done = run(f"whatif wide {log} --json")
    assert [(each["id"], each["was"]) for each in done.json["changed"]] == [
        ("big", "refused"),
        ("fitted", "held"),
    ]
    assert done.json["by_rule"] == {"halted": 1}
    assert "as it really was" in run(f"whatif wide {log}").out

    Path("euro").write_text("currency EUR\nceiling account €1")
    assert run(f"whatif euro {log}").status == 2


@pytest.mark.parametrize("seed", range(3))
def test_under_its_own_mandate_a_log_comes_out_the_same(run, make_desk, tmp_path, seed):
    mandate = (
        "instrument NVDA alias NVDA.O\nceiling account 60% of equity\nceiling position $5,000\n"
        "ceiling loss $150 per day\nceiling orders 9 per rolling 12h\n"
        "require approval above $3,000\n"
        "ceiling turnover $15,000 per day\nrequire price newer than 6h"
    )
    desk, chance = make_desk(mandate), random.Random(seed)
    desk.venue.report_statement(12_000)
    for number in range(120):
        desk.wait(minutes=chance.randrange(90))
        symbol, price = chance.choice(["NVDA", "NVDA.O", "SPY"]), chance.randrange(95, 105)
        if chance.random() < 0.6:
            desk.venue.report_prices({symbol: price})
        side = chance.choice([buy, buy, sell])
        order = side(chance.randrange(1, 40), symbol, price, id=f"o{number - (number % 9 == 0)}")
        answer = chance.choice([desk.agent] * 5 + [desk.worker, desk.owner]).submit(order)
        if answer.outcome == "held" and desk.owner.status().held:
            answer = desk.owner.approve(desk.owner.status().held[-1])
        if chance.random() < 0.3:
            desk.agent.replace(order.id, quantity=chance.randrange(1, 50))
        if answer:
            desk.venue.report_fill(f"f{number}", order=order.id, quantity=1, price=price)
            desk.venue.report_closed(order.id)
    Path("same").write_text(mandate)
    done = run(f"whatif same {desk.export(tmp_path / 'log')} --json")
    assert (done.status, done.json["changed"]) == (0, [])
    assert min(done.json[outcome] for outcome in ("accepted", "refused", "held")) > 0


def test_a_backtest_counts_what_the_file_states(backtest):
    trades = (
        "time,Paper,side,quantity,price,amount\n2026-03-09 10:00,ABCL,buy,100,650,650\n"
        "2026-03-09 11:00,ABC 4/17/2026 Call 210,buy,30,4,12000\n"
        "2026-03-09 12:00,SOLUSDT,buy,1,100,100\n"
    )
    mandate = WIDE + "currency USD, USDT\nceiling order $1,000\ndeny SOLUSDT"
    done = backtest(mandate, "--json --columns symbol=Paper,fee=", trades)
    assert changed(done) == {3: ("ceiling.order", "2"), 4: ("deny.symbol", "0")}
    assert "FIELD=NAME" in backtest(mandate, "--columns Paper", trades).err


@pytest.mark.parametrize(
    ("line", "said"),
    [
        ("ceiling position $7,000 then warn", "would have warned by 2026-03-09T11:00:00Z"),
        ("ceiling order $7,000 then warn", "would have warned by 2026-03-09T17:00:00Z"),
        ("ceiling position $70,000 then warn", "would not have warned"),
        ("ceiling loss $500 per day", "would have tripped by 2026-03-09T17:00:00Z"),
        ("require flat mon 20:00-21:00 then close", "No close is invented"),
    ],
)
def test_a_line_that_refuses_no_trade_is_not_passed_over(backtest, line, said):
    assert said in " ".join(backtest(WIDE + line).json["notes"])


def test_what_if_names_what_a_log_cannot_show(run, make_desk, tmp_path):
    desk = make_desk(WIDE, data="data")
    desk.data.report_facts({"NVDA": {"sector": "tech"}})
    lines = "ceiling order age 1m\nceiling risk $1 for each sector\nceiling risk $1 for each issuer"
    Path("other").write_text(WIDE + lines)
    notes = " ".join(run(f"whatif other {desk.export(tmp_path / 'log')} --json").json["notes"])
    assert "never gives `issuer`, which" in notes and "no cancel is invented" in notes
