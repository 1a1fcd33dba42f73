import json
import threading
from datetime import timedelta
from uuid import uuid4

import pytest
from alpaca.trading import requests as r

from tests.desk import buy
from tests.serve.broker.bot import EXITS, bracket, fails, limit, order


def statuses(shop, placed):
    now = shop.client.get_order_by_id(placed.id)
    return [each.status for each in (now, *(now.legs or ()))]


@pytest.mark.parametrize(
    ("asked", "kind", "price", "units"),
    [
        (order(), "market", 100, 10),
        (order(notional=1050.5), "market", 100, 10),
        (order(qty=0.5), "market", 100, 0.5),
        (limit(98), "limit", 98, 10),
        (order(r.StopOrderRequest, stop_price=103), "stop", 103, 10),
        (order(r.StopLimitOrderRequest, stop_price=103, limit_price=104), "stop_limit", 103, 10),
    ],
)
def test_each_type_fills_at_the_venue_when_its_price_comes(shop, asked, kind, price, units):
    placed = shop.client.submit_order(asked)
    assert (placed.status, placed.type, placed.time_in_force) == ("new", kind, "day")
    shop.run()
    assert bool(shop.held) == (kind == "market")
    shop.trade(price)
    done = shop.client.get_order_by_client_id(placed.client_order_id)
    assert (done.id, done.status, done.filled_avg_price) == (placed.id, "filled", str(price))
    assert done.filled_at and float(done.filled_qty) == shop.held["NVDA"] == units


def test_a_refusal_is_a_403_with_the_rule_and_the_fit(shop):
    with fails(403, "fit: 80") as caught:
        shop.client.submit_order(order(qty=100))
    body = json.loads(str(caught.value))
    assert (body["code"], body["rules"], body["fit"]) == (40310000, ["ceiling.account"], "80")
    assert shop.client.get_orders(r.GetOrdersRequest(status="all")) == []


def test_a_client_id_trades_once_and_its_retry_learns_the_fate(shop):
    shop.client.submit_order(order(client_order_id="a"))
    shop.run()
    with fails(422, "must be unique. That order is now filled"):
        shop.client.submit_order(order(client_order_id="a"))
    shop.run()
    assert shop.held == {"NVDA": 10}


def test_a_held_order_is_pending_new_and_keeps_its_id(make_shop):
    shop = make_shop("require approval above $500")
    first, second = (shop.client.submit_order(order(client_order_id=name)) for name in "ab")
    shop.run()
    assert [each.status for each in shop.client.get_orders()] == ["pending_new"] * 2
    assert shop.desk.owner.approve(shop.waiting("a")) and not shop.held
    assert shop.desk.owner.reject(shop.waiting("b"))
    shop.run()
    assert statuses(shop, first) + statuses(shop, second) == ["filled", "rejected"]


@pytest.mark.parametrize(
    ("price", "ends"), [(111, ["filled", "canceled"]), (94, ["canceled", "filled"])]
)
@pytest.mark.parametrize("attached", [True, False])
def test_one_leg_of_a_bracket_or_an_oco_fills_and_cancels_the_other(shop, attached, price, ends):
    placed = shop.client.submit_order(bracket() if attached else order())
    assert statuses(shop, placed) == ["new", *["held", "held"] * attached]
    shop.run()
    if not attached:
        oco = order(r.LimitOrderRequest, side="sell", order_class="oco", **EXITS)
        placed = shop.client.submit_order(oco)
        shop.run()
    target, stop = shop.client.get_orders()
    assert (target.limit_price, target.status, stop.stop_price) == ("110", "new", "95")
    assert [x.id for x in (placed, *placed.legs)][-2:] == [target.id, stop.id]
    shop.trade(price)
    assert statuses(shop, placed)[-2:] == ends and not shop.held


def test_a_trailing_stop_follows_the_price_and_covers_a_whole_position(shop):
    def trailing(**terms):
        asked = order(r.TrailingStopOrderRequest, side="sell", trail_percent=5, **terms)
        return shop.client.submit_order(asked)

    with fails(422, "that opens a position is not supported"):
        trailing()
    shop.client.submit_order(order())
    shop.run()
    with fails(422, "Give qty 10"):
        trailing(qty=4)
    placed = trailing(client_order_id="t")
    assert (placed.type, placed.trail_percent, placed.client_order_id) == (
        "trailing_stop",
        "5",
        "t",
    )
    shop.trade(110)
    assert shop.client.get_order_by_client_id("t").stop_price == "104.5" and shop.held
    shop.trade(104)
    assert statuses(shop, placed) == ["filled"] and not shop.held


def test_a_replace_gives_the_new_total_and_passes_the_gate(shop):
    placed = shop.client.submit_order(limit(98))
    shop.run()
    shop.trade(98, size=4)
    shop.trade(100)
    with fails(403, "ceiling.account"):
        shop.client.replace_order_by_id(placed.id, r.ReplaceOrderRequest(qty=500))
    change = r.ReplaceOrderRequest(qty=6, limit_price=99, client_order_id="b")
    new = shop.client.replace_order_by_id(placed.id, change)
    assert (new.status, new.qty, new.limit_price) == ("pending_replace", "6", "99")
    shop.run()
    shop.trade(99)
    assert shop.client.get_order_by_client_id("b").status == "filled" and shop.held == {"NVDA": 6}
    with fails(422, 'already in "filled" state'):
        shop.client.cancel_order_by_id(new.id)


def test_a_required_stop_moves_nearer_and_is_never_cancelled(make_shop):
    shop = make_shop("require stop within 8%")
    _, stop = shop.client.submit_order(bracket()).legs
    shop.run()
    with fails(403, "require.stop"):
        shop.client.replace_order_by_id(stop.id, r.ReplaceOrderRequest(stop_price=90))
    assert [each.status for each in shop.client.cancel_orders()] == [403]
    moved = shop.client.replace_order_by_id(stop.id, r.ReplaceOrderRequest(stop_price=98))
    assert (moved.stop_price, moved.replaces) == ("98", stop.id)
    shop.run()
    shop.trade(97)
    assert statuses(shop, moved) == ["filled"] and not shop.held


def test_cancel_all_spares_an_owners_order_and_a_leg_cancels_its_parent(shop):
    parent = shop.client.submit_order(limit(98, order_class="bracket", **EXITS))
    shop.client.cancel_order_by_id(parent.legs[0].id)
    assert statuses(shop, parent)[0] == "pending_cancel"
    shop.run()
    own = shop.client.submit_order(limit(97))
    assert shop.desk.owner.submit(buy(1, limit=96, id="owners"))
    assert [(each.id, each.status) for each in shop.client.cancel_orders()] == [(own.id, 200)]
    shop.run()
    assert statuses(shop, parent) + statuses(shop, own) == ["canceled"] * 4
    assert list(shop.venue.working()) and len(shop.client.get_orders()) == 1


def test_a_list_is_filtered_and_ordered(shop):
    for name, asked in {"a": order(), "b": limit(90), "c": limit(9, symbol="AMD")}.items():
        shop.client.submit_order(asked.model_copy(update={"client_order_id": name}))
        shop.run()
    middle = shop.client.get_order_by_client_id("b").created_at
    for wanted, names in [
        ({"symbols": ["NVDA"]}, "b"),
        ({"status": "closed", "symbols": ["NVDA"]}, "a"),
        ({"status": "all"}, "cba"),
        ({"status": "all", "direction": "asc", "limit": 2}, "ab"),
        ({"status": "all", "after": middle}, "c"),
        ({"status": "all", "until": middle + timedelta(seconds=1), "nested": True}, "ba"),
        ({"status": "all", "side": "sell"}, ""),
    ]:
        found = shop.client.get_orders(r.GetOrdersRequest(**wanted))
        assert "".join(each.client_order_id for each in found) == names, wanted


def test_what_is_wrong_or_not_covered_says_so_and_sends_nothing(shop):
    client, entry = shop.client, shop.desk.owner.status().entry
    for asked in (
        order(time_in_force="fok"),
        limit(99, extended_hours=True),
        order(r.TrailingStopOrderRequest, trail_price=2),
        bracket(stop_loss={"stop_price": 95, "limit_price": 94}),
    ):
        with fails(422, "is not supported"):
            client.submit_order(asked)
    market = order().to_request_fields()
    for body, words in [
        (market | {"limit_price": 99}, "a market order takes no price"),
        (market | {"type": "limit"}, "takes limit_price"),
        (market | {"stop_loss": {"stop_price": 95}}, "mend order_class"),
        (market | {"qty": "-1"}, "qty: "),
        (market | {"quantity": 1}, "no such field"),
        ([], "valid dictionary"),
    ]:
        with fails(422, words):
            client.post("/orders", body)
    with fails(501, "/v2/watchlists is not supported"):
        client.get_watchlists()
    with fails(404, "order not found"):
        client.get_order_by_id(uuid4())
    with fails(404, "order not found"):
        client.get_order_by_client_id("none")
    assert shop.desk.owner.status().entry == entry


def test_an_account_of_edition_1_trades_and_closes(make_shop):
    shop = make_shop(rules=1)
    shop.client.submit_order(order())
    shop.run()
    assert shop.held == {"NVDA": 10}
    with fails(403, "upgrade"):
        shop.client.submit_order(limit(90))
    shop.client.close_position("NVDA")
    shop.run()
    assert not shop.held


def test_a_bot_trails_its_stop_through_the_parent_and_by_the_ids_that_it_kept(shop):
    client = shop.client
    placed = client.submit_order(bracket())
    target, stop = placed.legs
    shop.run()
    for price in (96, 97):
        leg = client.get_order_by_id(placed.id).legs[1]
        moved = client.replace_order_by_id(leg.id, r.ReplaceOrderRequest(stop_price=price))
        shop.run()
        old = client.get_order_by_id(leg.id)
        assert (old.status, old.replaced_by) == ("replaced", moved.id)
    client.replace_order_by_id(target.id, r.ReplaceOrderRequest(limit_price=105))
    shop.run()
    legs = client.get_order_by_id(placed.id).legs
    assert [(x.limit_price, x.stop_price) for x in legs] == [("105", None), (None, "97")]
    client.cancel_order_by_id(stop.id)
    shop.run()
    assert statuses(shop, placed) == ["filled", "canceled", "canceled"]
    assert client.get_orders() == []


def test_a_replace_waits_for_the_one_before_it(shop):
    placed = shop.client.submit_order(limit(90))
    shop.run()
    shop.client.replace_order_by_id(placed.id, r.ReplaceOrderRequest(limit_price=91))
    executor = threading.Timer(0.2, shop.executor.step)
    executor.start()
    again = shop.client.replace_order_by_id(placed.id, r.ReplaceOrderRequest(limit_price=92))
    executor.join()
    assert again.limit_price == "92"


def test_a_pair_may_be_ordered_without_its_slash(make_shop):
    shop = make_shop("allow NVDA, BTC/USD")
    shop.trade(60_000, "BTC/USD")
    assert shop.client.submit_order(order(symbol="BTCUSD", qty=0.01)).symbol == "BTC/USD"
