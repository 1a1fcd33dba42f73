"""An account with a morning's trading behind it, and a console on it."""

from contextlib import contextmanager

from authority.serve.console.server import Console
from tests.desk import buy

MANDATE = """\
mandate "Tech desk"

allow AAPL, MSFT, NVDA, SPY
deny short
ceiling account $20,000
ceiling position $12,000
ceiling loss $500 per day
ceiling orders 20 per day
require approval above $5,000
"""
PRICES = {"NVDA": 120, "AAPL": 200, "MSFT": 400}
FILING = "NVDA raised its revenue guidance to 45 billion for the quarter."


def opened(desk):
    assert desk.venue.report_prices(PRICES)
    assert desk.venue.report_statement(50_000)
    return desk


def trade(desk, name, quantity, symbol, **terms):
    price = desk.agent.quotes(symbol)[symbol].price
    assert desk.agent.submit(buy(quantity, symbol, price, id=name, **terms))
    assert desk.venue.report_fill(f"fill-{name}", order=name, quantity=quantity, price=price)


def hold(desk, name="big", note="Adding before the open of the sector conference."):
    """An order that waits for an owner, with one claim behind it."""
    task, source = f"news-{name}", {"text": FILING, "time": desk.now}
    assert desk.agent.dispatch(task, symbol="NVDA", goal="Read it", sources={"8-K": source})
    claim = {"text": "Guidance rose to 45 billion.", "source": "8-K", "quote": FILING}
    assert desk.worker.submit_draft(task, [claim])
    assert desk.agent.accept(task)
    order = buy(45, limit=121, id=name, stop_loss=114, note=note, evidence=[task])
    assert desk.agent.submit(order).outcome == "held"


@contextmanager
def console(desk, who="owner", account=None, **options):
    served = Console(account or desk.owner, desk.keys[who], **options)
    with served.aside():
        yield served
