"""What real brokers do unasked, and what plainer ones leave out."""

import pytest

from authority.venues.checkup import check_up
from authority.venues.protocol import RejectedError
from tests.desk import sell
from tests.venues.broker import Refusal
from tests.venues.brokers import only
from tests.venues.tickets import ticket


def lacks(broker, words, status=404, body=""):
    def tamper(endpoint, answer):
        if any(word in endpoint for word in words):
            raise Refusal(status, body)
        return answer

    broker.tamper = tamper


def results(floor):
    found = check_up(floor.broker.venue(), floor.desk.agent.feed())
    return {each.check: each.result for each in found if each.result != "ok"}


@only("alpaca")
def test_a_short_is_closed_when_the_price_gaps_over_the_collar_of_its_stop(floor, broker):
    broker.liquid = True
    floor.desk.venue.report_prices({"NVDA": 101})
    assert floor.desk.agent.submit(sell(10, limit=101, stop_loss=104))
    floor.run(2)
    assert broker.positions == {"NVDA": -10}
    broker.trade(110)
    floor.run(3, seconds=16)
    assert (broker.positions, broker.working) == ({"NVDA": 0}, [])
    floor.assert_book_is_the_venues()


@only("alpaca")
def test_a_resting_purchase_does_not_keep_a_stop_from_selling(floor, broker):
    broker.liquid = True
    floor.buy(limit=101)
    floor.buy(1, limit=50, id="far")
    floor.run(2)
    assert floor.desk.agent.protect("NVDA", stop_loss=97)
    floor.run(2)
    assert [stop.holder for stop in floor.status.stops] == ["executor"]
    broker.trade(96)
    floor.run(4, seconds=16)
    assert (broker.positions, broker.working) == ({"NVDA": 0}, [])


@only("binance", "okx")
def test_a_broker_without_a_list_of_open_orders_is_no_failure(floor, broker):
    lacks(broker, ["openOrders", "orders-pending"])
    floor.buy()
    floor.run()
    floor.desk.owner.halt()
    floor.desk.wait(seconds=2)
    assert floor.executor.once()
    assert (broker.taken, broker.working) == (1, [])


@only("binance")
def test_a_wallet_that_the_account_lacks_stops_no_statement(floor, broker, caplog):
    lacks(broker, ["simple-earn"], 400, {"code": -1002, "msg": "You are not authorized."})
    broker.move("FUNDING_MAIN", 70)
    floor.settle()
    floor.assert_book_is_the_venues()
    assert [each["amount"] for each in floor.reports("transfer")] == ["70"]
    assert caplog.text.count("Earn counts as profit or loss") == 1


@only("binance")
def test_a_late_request_is_not_taken_for_a_wallet_that_is_lacking(floor, broker):
    lacks(broker, ["asset/transfer"], 400, {"code": -1021, "msg": "Outside of the recvWindow."})
    broker.move("FUNDING_MAIN", 70)
    floor.settle()
    assert floor.status.cash == 100_000


@only("binance")
def test_the_check_reads_all_that_a_first_statement_needs(floor, broker):
    lacks(broker, ["deposit"], 400, {"code": -1002, "msg": "You are not authorized."})
    assert results(floor) == {"history": "failed"}


@only("binance")
def test_rights_that_the_broker_does_not_state_are_unknown(floor, broker):
    def tamper(endpoint, answer):
        if "apiRestrictions" in endpoint:
            raise Refusal(404, "")
        return {"balances": answer["balances"]} if endpoint.endswith("/account") else answer

    broker.tamper = tamper
    assert results(floor) == {"rights": "unknown"}


@only("hyperliquid")
def test_the_key_of_another_account_sends_nothing(broker):
    broker.master = "0x" + "7" * 40
    with pytest.raises(RejectedError, match="another account"):
        broker.venue().send(ticket(broker))
    assert broker.actions == []


@only("hyperliquid")
def test_a_days_sum_of_funding_is_not_booked_beside_its_hours(floor, broker):
    def summed(endpoint, answer):
        if not endpoint.endswith("userFunding"):
            return answer
        days = [
            {"time": row["time"] - 1, "delta": row["delta"] | {"nSamples": 1}} for row in answer
        ]
        return days + answer

    broker.fund(-3)
    broker.tamper = summed
    floor.settle()
    assert [each["amount"] for each in floor.reports("income")] == ["-3"]


@only("bybit")
def test_a_list_that_ignores_its_cursor_ends(broker):
    page = broker._page
    broker._page = lambda rows, query, most: page(rows, {}, most)
    broker.venue().send(ticket(broker))
    assert len(broker.venue().working()) == 1
