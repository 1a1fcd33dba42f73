"""Few prices in the log, and none in the book that is not kept true."""

import pytest

from tests.desk import buy, sell

SYMBOLS = ["NVDA", *(f"S{n}" for n in range(20))]


@pytest.fixture(params=[1, 2])
def pit(request, make_pit):
    pit = make_pit(rules=request.param)
    pit.owner.amend(f"allow {', '.join(SYMBOLS)}\nceiling account $8,000", reason="many")
    for symbol in SYMBOLS:
        pit.trade(100, symbol=symbol)
    return pit


def test_only_what_is_held_or_wanted_is_logged(pit):
    pit.hold()
    pit.run()
    assert pit.agent.submit(buy(1, "S3")).rules == ["price.missing"]
    pit.run(seconds=1)
    assert pit.agent.check(buy(1, "S3"))
    assert {symbol for report in pit.reports("prices") for symbol in report["prices"]} == {
        "NVDA",
        "S3",
    }


def test_a_mark_that_is_no_longer_wanted_never_admits_an_order_at_an_old_price(pit):
    pit.agent.submit(buy(1, "S3"))
    pit.run(12, seconds=60)
    pit.trade(200, symbol="S3")
    pit.run()
    for _ in range(2):
        assert not pit.agent.submit(buy(70, "S3"))
        pit.run(seconds=1)
    assert pit.agent.submit(buy(40, "S3"))


@pytest.mark.parametrize("rules", [1, 2])
def test_the_mark_of_what_was_sold_is_kept_true_though_the_mandate_names_nothing(make_pit, rules):
    pit = make_pit(rules=rules)
    pit.owner.amend("ceiling account $8,000", reason="anything")
    pit.trade(100, symbol="AAPL")
    for order in (buy(1, "AAPL", limit=100), sell(1, "AAPL", limit=100)):
        pit.submit(order)
        pit.run(2)
    assert not pit.agent.status().positions
    pit.run(12, seconds=60)
    pit.trade(200, symbol="AAPL")
    pit.run()
    assert pit.agent.quotes("AAPL")["AAPL"].price == 200
    assert pit.agent.submit(buy(70, "AAPL")).fit == 40
