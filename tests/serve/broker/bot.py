"""Requests as a bot writes them."""

from contextlib import contextmanager

import pytest
from alpaca.common.exceptions import APIError
from alpaca.trading import requests as r

EXITS = {"take_profit": {"limit_price": 110}, "stop_loss": {"stop_price": 95}}


def order(kind=r.MarketOrderRequest, **terms):
    size = {} if "notional" in terms else {"qty": 10}
    return kind(**{"symbol": "NVDA", "side": "buy", "time_in_force": "day"} | size | terms)


def limit(price, **terms):
    return order(r.LimitOrderRequest, limit_price=price, **terms)


def bracket(**terms):
    return order(order_class="bracket", **EXITS | terms)


@contextmanager
def fails(status, words):
    with pytest.raises(APIError) as caught:
        yield caught
    assert caught.value.status_code == status and words in caught.value.message, caught.value
