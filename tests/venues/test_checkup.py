"""What `authority execute --check` finds when the broker does not fit the account."""

import json
from datetime import timedelta

from authority.venues.checkup import check_up
from tests.venues.broker import ENVIRONMENT
from tests.venues.brokers import SERVERS, only


def failures(desk, venue):
    found = check_up(venue, desk.agent.feed())
    return {each.check: each.detail for each in found if each.result == "failed"}


@only(*SERVERS)
def test_each_misfit_is_named(floor, broker):
    desk, cash = floor.desk, broker.currency
    assert failures(desk, broker.venue()) == {}
    assert desk.owner.amend(f"currency {cash}\nallow NOPE\nceiling account 1 {cash}", reason="test")
    broker.skew, broker.may_trade = timedelta(seconds=90), False
    broker.trade_around_the_gate(3)
    found = failures(desk, broker.venue())
    assert list(found) == ["rights", "clock", "symbols", "book"]
    assert ("behind" in found["clock"], "NOPE" in found["symbols"]) == (True, True)
    assert "is 0 in the book and 3 at the broker" in found["book"]


@only("alpaca", "binance", "okx", "bybit")
def test_wrong_credentials_are_named_and_not_shown(floor, broker):
    found = failures(floor.desk, broker.venue(dict.fromkeys(ENVIRONMENT, "wrong-5e1")))
    assert ("credentials" in found, "5e1" in str(found)) == (True, False)


@only("bybit")
def test_hedge_mode_fails_the_command(ship, broker):
    broker.hedged = True
    result = ship(f"allow {broker.symbol}").run("--check", "--json")
    failed = [each for each in json.loads(result.stdout)["checks"] if each["result"] == "failed"]
    assert (result.returncode, [each["check"] for each in failed]) == (1, ["position mode"])
