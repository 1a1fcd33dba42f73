"""One eventful week. Under edition 1 it leaves out what that edition cannot say."""

from authority import Order
from authority.core.format.commands import Closing
from tests.desk import buy, sell

MANDATE = """mandate "Chips desk"
timezone America/New_York
ceiling account $30,000
ceiling loss $600 per day
require approval above $12,000
"""
LATER = "ceiling loss $500 per position then close\n"


def live_a_week(make_desk, rules=2):
    is_full = rules > 1
    cast = {"phone": "guardian", "sectors": "data"} if is_full else {}
    mandate = MANDATE + LATER * is_full
    desk = make_desk(mandate, rules, **cast)
    agent, venue, owner = desk.agent, desk.venue, desk.owner
    vetoer = desk.phone if is_full else owner

    def trade(order, price, fee):
        assert agent.submit(order)
        desk.wait(minutes=2)
        fill = {"order": order.id, "quantity": order.quantity, "price": price, "fee": fee}
        assert venue.report_fill(f"f-{order.id}", **fill)
        desk.wait(minutes=58)

    def confirm_cancels():
        for order in venue.feed().orders:
            if order.cancel_requested:
                assert venue.report_closed(order.id)

    def carry_out_close(symbol, quantity, price):
        confirm_cancels()
        permit = venue.send(Closing(symbol=symbol))
        desk.wait(minutes=1)
        assert venue.report_fill(permit.id, order=permit.id, quantity=quantity, price=price, fee=1)
        confirm_cancels()

    # Monday
    venue.report_statement(50_000)
    if is_full:
        assert venue.report_venue("paper", real=False) and venue.report_listing({"SAP": "EUR"})
        assert desk.sectors.report_facts({"NVDA": {"sector": "chips"}})
    venue.report_prices({"NVDA": 100, "AMD": 50, "MSFT": 400})
    desk.wait(hours=1)
    trade(buy(100, limit=100, stop_loss=90, id="nvda"), 100, 1)
    trade(buy(200, "AMD", limit=50, id="amd"), 50, 2)
    if is_full:
        assert venue.report_armed("nvda/exit", "venue")
    assert agent.submit(buy(300, limit=100, id="greedy")).rules == ["ceiling.account"]
    venue.report_prices({"NVDA": 103, "AMD": 51})
    desk.wait(hours=21)

    # Tuesday
    assert venue.report_transfer(5000)
    agent.submit(buy(5, "MSFT", limit=380, id="resting"))
    desk.wait(hours=2)
    assert owner.cancel("nvda/exit")
    confirm_cancels()
    desk.wait(hours=1)
    venue.report_prices({"NVDA": 99, "AMD": 49})
    assert agent.submit(buy(1, limit=99, id="late")).rules == ["ceiling.loss"]
    confirm_cancels()
    desk.wait(hours=21)

    # Wednesday
    venue.report_prices({"NVDA": 102, "AMD": 47})
    if is_full:
        carry_out_close("AMD", 200, 47)
    else:
        trade(sell(200, "AMD", limit=47, id="out"), 47, 1)
    desk.wait(hours=2)
    assert vetoer.halt(reason="The feed looks wrong")
    desk.wait(hours=22)

    # Thursday
    assert owner.resume("The feed is back")
    assert owner.amend(mandate.replace("30,000", "35,000"), reason="Room for MSFT")
    desk.wait(hours=1)
    agent.submit(Order(side="buy", quantity=32, symbol="MSFT", limit=400, id="msft"))
    assert vetoer.approve(owner.status().held[0])
    venue.report_fill("f-msft", order="msft", quantity=32, price=400, fee=2)
    desk.wait(hours=2)
    if is_full:
        assert venue.report_correction("f-msft", price=399, fee=3)
        assert venue.report_income(24, symbol="MSFT", kind="dividend")
        assert venue.report_income("3.25", kind="interest")
        assert agent.protect("NVDA", trail=10)
        assert venue.report_split("NVDA", 2)
    venue.report_prices({"NVDA": 53 if is_full else 106, "MSFT": 410})
    desk.wait(hours=21)

    # Friday
    book = owner.status()
    held = {x.symbol: {"quantity": x.quantity, "price": x.mark} for x in book.positions}
    assert venue.report_statement(book.cash - 15, held)
    assert venue.report_transfer(-2000)
    desk.wait(hours=3)
    if is_full:
        assert vetoer.close_position("MSFT", "Flat for the weekend")
        carry_out_close("MSFT", 32, 412)
        for name in ("more", "again"):
            agent.submit(buy(250, limit=53, id=name))
        assert vetoer.reject(owner.status().held[0], "Not on a Friday")
        desk.wait(hours=1)
        assert venue.tick() and venue.report_alarm("An order that nobody sent is at the broker")
    else:
        trade(sell(32, "MSFT", limit=412, id="flat"), 412, 1)
    return desk
