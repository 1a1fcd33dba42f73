from datetime import UTC, datetime

from alpaca.trading import requests as r

from tests.serve.broker.bot import bracket, fails, limit, order


def test_the_account_and_a_position_have_the_books_figures(shop):
    shop.client.submit_order(order())
    shop.run()
    shop.trade(104)
    account, (position,) = shop.client.get_account(), shop.client.get_all_positions()
    assert (account.cash, account.equity, account.buying_power) == ("19000", "20040", "6960")
    assert not account.trading_blocked and not account.shorting_enabled
    assert (position.qty, position.avg_entry_price, position.market_value) == ("10", "100", "1040")
    assert (position.unrealized_pl, position.unrealized_plpc) == ("40", "0.04")
    assert shop.client.get_open_position(position.asset_id) == position
    with fails(404, "position does not exist"):
        shop.client.get_open_position("AMD")
    shop.desk.owner.halt()
    assert shop.client.get_account().trading_blocked


def test_what_has_exits_is_sold_and_closed_in_parts_and_never_twice(shop):
    shop.client.submit_order(bracket(qty=20))
    shop.run()
    for sell, left in [
        (lambda: shop.client.submit_order(order(side="sell", qty=4)), 16),
        (lambda: shop.client.close_position("NVDA", r.ClosePositionRequest(percentage="30")), 12),
        (lambda: shop.client.close_position("NVDA", r.ClosePositionRequest(qty="2")), 10),
        (lambda: shop.client.close_position("NVDA"), 0),
    ]:
        assert sell().side == "sell"
        shop.run()
        assert shop.held.get("NVDA", 0) == left
    shop.trade(90)
    assert not shop.held and shop.client.get_orders() == []


def test_close_all_closes_a_short_and_a_coin(make_shop):
    shop = make_shop()
    shop.trade(50_000, "BTC/USD")
    shop.client.submit_order(order(side="sell"))
    shop.client.submit_order(limit(50_000, symbol="BTC/USD", qty=0.01, time_in_force="gtc"))
    shop.run()
    found = {each.symbol: (each.side, each.qty) for each in shop.client.get_all_positions()}
    assert found == {"BTCUSD": ("long", "0.01"), "NVDA": ("short", "-10")}
    assert shop.client.get_open_position("BTC/USD").asset_class == "crypto"
    closes = shop.client.close_all_positions(cancel_orders=True)
    assert [(each.status, each.body.side) for each in closes] == [(200, "sell"), (200, "buy")]
    shop.run()
    assert not shop.held


def test_assets_follow_the_mandate_and_the_clock_follows_new_york(make_shop):
    shop = make_shop("allow NVDA, BTC/USD\ninstrument NVDA step 1")
    assets = {each.symbol: each.fractionable for each in shop.client.get_all_assets()}
    assert assets == {"BTC/USD": True, "NVDA": False}
    (coin,) = shop.client.get_all_assets(r.GetAssetsRequest(asset_class="crypto"))
    assert shop.client.get_asset("BTCUSD") == shop.client.get_asset(coin.id) == coin
    assert coin.tradable and not shop.client.get_asset("GME").tradable
    clock = shop.client.get_clock()
    assert clock.is_open and clock.next_close == datetime(2026, 3, 9, 20, tzinfo=UTC)
    shop.desk.now = datetime(2026, 4, 3, 15, tzinfo=UTC)  # Good Friday
    clock = shop.client.get_clock()
    assert not clock.is_open and clock.next_open == datetime(2026, 4, 6, 13, 30, tzinfo=UTC)


def test_a_key_that_may_not_observe_the_book_reads_nothing_and_sends_nothing(make_shop):
    shop = make_shop("agent may not observe book")
    for call in (shop.client.get_account, lambda: shop.client.submit_order(order())):
        with fails(403, "may not observe book"):
            call()
    assert not shop.desk.owner.orders()
