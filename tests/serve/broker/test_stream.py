"""The stream, and the command as a user runs it."""

import json
import queue
import subprocess
import threading
import time
from contextlib import contextmanager

import pytest
from alpaca.trading import requests as r
from alpaca.trading.client import TradingClient
from alpaca.trading.stream import TradingStream
from websockets.exceptions import ConnectionClosed
from websockets.sync.client import connect

from authority import create_account
from authority.venues import PaperPrice, PaperVenue
from tests.serve.broker.bot import EXITS, fails, limit, order
from tests.serve.servers import AUTHORITY, announced

pytestmark = pytest.mark.filterwarnings("ignore:websockets.legacy")


@contextmanager
def listening(url, credentials):
    """Gives a call that takes the next updates from alpaca-py's stream."""
    heard = queue.Queue()

    async def hear(update):
        heard.put(update)

    stream = TradingStream(*credentials, url_override=url.replace("http", "ws") + "/stream")
    stream.subscribe_trade_updates(hear)
    threading.Thread(target=stream.run, daemon=True).start()
    deadline = time.monotonic() + 30
    # The client has no public word for being connected.
    while not stream._running and time.monotonic() < deadline:
        time.sleep(0.01)
    try:
        yield lambda count: [heard.get(timeout=30) for _ in range(count)]
    finally:
        stream.stop()


def test_the_stream_tells_a_brackets_life_as_it_was_at_each_step(shop):
    with listening(shop.url, shop.credentials) as updates:
        placed = shop.client.submit_order(limit(98, order_class="bracket", **EXITS))
        shop.run()
        shop.trade(98, size=4)
        shop.trade(97)
        shop.trade(111)
        told = updates(5)
    target, stop = (leg.id for leg in placed.legs)
    assert [(x.event, x.order.id, x.order.filled_qty, x.position_qty) for x in told] == [
        ("new", placed.id, "0", None),
        ("partial_fill", placed.id, "4", 4),
        ("fill", placed.id, "10", 10),
        ("fill", target, "10", 0),
        ("canceled", stop, "0", None),
    ]
    assert (told[2].qty, told[2].price) == (6, 97)


def test_the_stream_tells_of_holds_replaces_cancels_and_the_venues_rejection(make_shop):
    shop = make_shop("require approval above $500")
    with listening(shop.url, shop.credentials) as updates:
        placed = shop.client.submit_order(limit(90, client_order_id="a"))
        shop.desk.owner.approve(shop.waiting("a"))
        shop.run()
        shop.client.replace_order_by_id(placed.id, r.ReplaceOrderRequest(qty=5))
        shop.run()
        shop.client.cancel_order_by_id(placed.id)
        shop.run()
        shop.client.submit_order(limit(1, client_order_id="b"))
        shop.desk.venue.report_closed("b", reason="rejected: too far from the market")
        assert [update.event for update in updates(8)] == [
            *("pending_new", "new", "pending_replace", "replaced", "pending_cancel", "canceled"),
            *("new", "rejected"),
        ]
    assert "too far" in shop.client.get("/orders", {"status": "closed"})[0]["reason"]


def test_a_moved_stop_is_replaced_and_not_canceled(shop):
    _, stop = shop.client.submit_order(order(order_class="bracket", **EXITS)).legs
    shop.run()
    with listening(shop.url, shop.credentials) as updates:
        shop.client.replace_order_by_id(stop.id, r.ReplaceOrderRequest(stop_price=98))
        shop.run()
        told = [x.event for x in updates(6) if x.order.id == stop.id]
    assert told == ["pending_replace", "replaced"]


def test_wrong_credentials_get_nothing(shop):
    key_id, secret = shop.credentials
    for wrong in ((key_id, "x" + secret), ("x", secret)):
        with fails(401, "unauthorized"):
            TradingClient(*wrong, url_override=shop.url).submit_order(order())
    for greeting in (json.dumps({"action": "auth", "key": key_id, "secret": "x"}), "[", "3"):
        with connect(shop.url.replace("http", "ws") + "/stream") as socket:
            socket.send(greeting)
            assert json.loads(socket.recv(30))["data"]["status"] == "unauthorized"
            with pytest.raises(ConnectionClosed):
                socket.recv(30)
    assert not shop.desk.owner.orders()


def test_a_bot_trades_through_the_commands_and_outlives_a_restart(tmp_path):
    folder = tmp_path / "desk"
    create_account(folder, "ceiling account $8,000\ndeny short").close()
    (folder / "venue").mkdir()
    PaperVenue(folder / "venue").quote(PaperPrice(symbol="NVDA", price=100))
    with subprocess.Popen([*AUTHORITY, "execute", str(folder), "--venue", "paper"]) as executor:
        try:
            with announced("broker", folder, "--key", "agent") as first:
                credentials = first["key_id"], first["secret"]
                client = TradingClient(*credentials, url_override=first["url"])
                deadline = time.monotonic() + 30
                while client.get_account().cash is None and time.monotonic() < deadline:
                    time.sleep(0.1)
                with listening(first["url"], credentials) as updates:
                    # The gate has no price yet, and the bot does not wait for its fill.
                    placed = client.submit_order(order())
                    client.close_position("NVDA")
                    assert [x.position_qty for x in updates(4)] == [None, 10, None, 0]
        finally:
            executor.terminate()
    with announced("broker", folder, "--key", "agent") as second:
        client = TradingClient(*credentials, url_override=second["url"])
        assert client.get_order_by_id(placed.id).status == "filled"
