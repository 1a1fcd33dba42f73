"""A transfer moves a baseline or a peak once, however late it is reported."""

from datetime import timedelta

import pytest

from tests.desk import buy


@pytest.mark.parametrize(
    ("line", "rule"),
    [("ceiling loss $500 per day", "ceiling.loss"), ("ceiling drawdown 5%", "ceiling.drawdown")],
)
@pytest.mark.parametrize("amount", [5000, -5000])
@pytest.mark.parametrize("rules", [1, 2])
def test_a_transfer_that_the_baseline_holds_moves_nothing(make_desk, line, rule, amount, rules):
    desk = make_desk(f"ceiling account $8,000\n{line}", rules)
    desk.wait(hours=1)
    assert desk.venue.report_statement(10_000)
    assert desk.venue.report_transfer(amount, time=desk.now - timedelta(minutes=30))
    assert desk.agent.submit(buy(10, limit=100, id="o"))
    assert desk.venue.report_fill("f", order="o", quantity=10, price=100)

    assert desk.venue.report_prices({"NVDA": 50})
    assert desk.agent.check(buy(1, limit=50))
    assert desk.venue.report_prices({"NVDA": 49})
    assert desk.agent.check(buy(1, limit=49)).rules == [rule]
