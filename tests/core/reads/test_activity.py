"""Orders, fills, quotes and events, under both editions."""

from decimal import Decimal

import pytest

from authority import InputError, NotPermittedError
from authority.core.book import contents
from tests.desk import buy, sell

CEILING = "ceiling account $8,000\n"
APPROVAL = CEILING + "require approval above $1,000\n"


@pytest.fixture(params=[1, 2])
def make(request, make_desk):
    return lambda mandate=CEILING: make_desk(mandate, rules=request.param)


def fate(desk, order_id="o1"):
    order = desk.agent.order(order_id)
    return order.status, order.reason


def test_an_order_is_open_until_its_last_fill(make):
    desk = make()
    entry = desk.agent.submit(buy(30, limit=120, id="o1")).entry
    desk.venue.report_fill("f1", order="o1", quantity=10, price=117)
    assert (fate(desk), desk.agent.order("o1").filled) == (("open", ""), 10)
    desk.wait(minutes=1)
    desk.venue.report_fill("f2", order="o1", quantity=20, price=120)
    order = desk.agent.order("o1")
    assert (order.status, order.filled, order.average_price) == ("filled", 30, 119)
    assert (order.entry, order.updated, order.limit) == (entry, desk.now, 120)


@pytest.mark.parametrize(
    ("filled", "reason", "status"),
    [
        (0, "rejected: no buying power", "rejected"),
        (0, "insufficient funds", "rejected"),
        (0, "expired at the venue", "expired"),
        (0, "canceled at the venue", "cancelled"),
        (4, "the market closed", "cancelled"),
    ],
)
def test_the_venue_says_why_it_ended_an_order(make, filled, reason, status):
    desk = make()
    desk.agent.submit(buy(10, limit=120, id="o1"))
    if filled:
        desk.venue.report_fill("f1", order="o1", quantity=filled, price=120)
    desk.venue.report_closed("o1", filled=filled, reason=reason)
    assert (fate(desk), desk.agent.order("o1").quantity) == ((status, reason), 10)
    last = desk.agent.events()[-1]
    assert (last.type, last.order, last.status, last.reason) == ("closed", "o1", status, reason)


def test_a_cancel_names_its_cause_and_a_fill_may_beat_it(make):
    desk = make()
    for name in ("o1", "o2"):
        desk.agent.submit(buy(10, limit=120, id=name))
    desk.owner.halt(reason="Fed day")
    assert desk.agent.order("o1").cancel_requested
    desk.venue.report_closed("o1")
    desk.venue.report_closed("o2", filled=10)
    desk.venue.report_fill("f1", order="o2", quantity=10, price=120)
    assert fate(desk) == ("cancelled", "The cause of the cancel: the account is halted.")
    assert fate(desk, "o2") == ("filled", "")
    assert [x.reason for x in desk.agent.events() if x.type == "halted"] == ["Fed day"]


def test_a_day_order_expires(desk):
    desk.agent.submit(buy(10, limit=120, id="o1", time_in_force="day"))
    desk.wait(days=1)
    desk.venue.tick()
    desk.venue.report_closed("o1", reason="cancelled at the venue")
    assert fate(desk)[0] == "expired"


def test_a_refusal_stands_and_is_its_senders_alone(make):
    desk = make(CEILING + "worker may observe book")
    desk.agent.submit(buy(100, limit=120, id="o1"))
    assert desk.agent.submit(buy(1, limit=120, id="o1")).rules == ["duplicate"]
    (order,) = desk.auditor.orders()
    assert (order.status, order.quantity) == ("refused", 100) and "ceiling.account" in order.reason
    assert desk.worker.orders() == ()
    with pytest.raises(InputError, match="no order o1"):
        desk.worker.order("o1")


def test_a_held_order_is_approved_withdrawn_refused_or_lapses(make):
    desk = make(APPROVAL)
    for name in "abcd":
        desk.agent.submit(buy(40, limit=120, id=name))
    assert [x.id for x in desk.agent.orders(status="held")] == list("abcd")
    held = desk.owner.status().held
    desk.owner.approve(held[0])
    desk.agent.cancel("b")
    desk.owner.approve(held[2])
    desk.wait(minutes=15)
    orders = desk.agent.orders()
    assert [x.status for x in orders] == ["open", "cancelled", "refused", "expired"]
    assert [x.entry for x in orders] == [x.entry for x in held]
    types = [x.type for x in desk.agent.events(held[-1].entry)]
    assert types == ["approved", "admitted", "lapsed", "refused"]


def test_an_owner_rejects_with_a_reason(make_desk):
    desk = make_desk(APPROVAL)
    desk.agent.submit(buy(40, limit=120, id="o1"))
    desk.owner.reject(desk.owner.status().held[0], "Not today")
    assert fate(desk) == ("rejected", "Not today")


def test_an_exit_follows_its_order_with_its_prices(make):
    desk = make()
    desk.agent.submit(buy(25, limit=120, id="o1", stop_loss=110, take_profit=130))
    desk.venue.report_fill("f1", order="o1", quantity=25, price=120)
    _, exit = desk.agent.orders()
    assert (exit.id, exit.status, exit.stop, exit.take_profit) == ("o1/exit", "open", 110, 130)
    assert desk.agent.orders(status="open") == (exit,)
    desk.venue.report_fill("f2", order="o1/exit", quantity=25, price=130)
    assert fate(desk, "o1/exit") == ("filled", "")


def test_a_held_protect_becomes_its_exit(make_desk):
    desk = make_desk(CEILING + "agent may not execute orders")
    desk.venue.report_statement(0, {"NVDA": {"quantity": 10, "price": 120}})
    entry = desk.agent.protect("NVDA", stop_loss=110).entry
    assert [(x.id, x.status) for x in desk.agent.orders()] == [("protect:NVDA", "held")]
    desk.owner.approve(desk.owner.status().held[0])
    (exit,) = desk.agent.orders()
    assert (exit.entry, exit.status, exit.quantity, exit.stop) == (entry, "open", 10, 110)


def test_a_fill_is_shown_as_corrected(desk):
    desk.agent.submit(buy(10, limit=120, id="o1"))
    desk.venue.report_fill("f1", order="o1", quantity=10, price=120, fee=1)
    desk.venue.report_fill("f2", symbol="AMD", side="buy", quantity=1, price=5)
    desk.venue.report_correction("f1", price=119)
    (fill,) = desk.agent.fills(order="o1")
    assert (fill.id, fill.price, fill.fee, desk.agent.order("o1").average_price) == (
        "f1",
        119,
        1,
        119,
    )
    assert [x.id for x in desk.agent.fills(symbol="amd")] == ["f2"]


def test_pages_meet_across_snapshots_and_pages_of_the_contents(make, monkeypatch):
    monkeypatch.setattr(contents, "PAGE_ENTRIES", 16)
    desk, names = make(), [f"o{number}" for number in range(23)]
    for name in names:
        desk.agent.submit(buy(1, limit=1, id=name))
        desk.venue.report_fill(name, order=name, quantity=1, price=1)
        if name == "o12":
            desk.gate.save_snapshot()
    desk.reopen()
    for read in (desk.agent.orders, desk.agent.fills):
        back, forward = list(read(limit=5)), list(read(after=0, limit=5))
        while page := read(before=back[0].entry, limit=5):
            back[:0] = page
        while page := read(after=forward[-1].entry, limit=5):
            forward += page
        assert [x.id for x in back] == [x.id for x in forward] == names


def test_quotes_answer_under_the_names_given(make):
    desk = make(CEILING + "instrument NVDA alias NVIDIA")
    desk.venue.report_prices({"NVDA": "120.5", "AMD": 90})
    quotes = desk.agent.quotes("nvidia", "MSFT")
    assert {name: (x.symbol, x.price, x.time) for name, x in quotes.items()} == {
        "nvidia": ("NVDA", Decimal("120.5"), desk.now)
    }
    assert list(desk.agent.quotes()) == ["AMD", "NVDA"]


@pytest.mark.parametrize("call", ["order", "orders", "fills", "quotes", "plan"])
def test_these_reads_need_the_book(desk, call):
    with pytest.raises(NotPermittedError):
        getattr(desk.worker, call)(*{"order": ["o1"], "plan": [{}]}.get(call, ()))


def test_each_key_learns_only_what_it_may_observe(make_desk):
    desk = make_desk(CEILING + "ceiling loss $100 per day", other="worker")
    desk.venue.report_statement(0, {"NVDA": {"quantity": 10, "price": 120}})
    desk.agent.dispatch("news", symbol="NVDA", goal="Look")
    desk.venue.report_prices({"NVDA": 100})
    desk.agent.submit(sell(10, id="o1"))
    desk.owner.amend(CEILING, reason="Simpler")

    def types(name):
        return [event.type for event in getattr(desk, name).events()]

    assert types("agent") == ["dispatched", "tripped", "admitted", "amended"]
    assert (types("worker"), types("other")) == (["dispatched", "amended"], ["amended"])
    assert types("venue") == ["tripped", "admitted"]
    assert "ceiling loss" not in repr(desk.venue.events())


def test_events_show_an_orders_prices_and_a_moved_exit_names_its_successor(desk):
    desk.agent.submit(buy(25, limit=100, stop_loss=95, take_profit=120, id="a"))
    desk.venue.report_fill("f", order="a", quantity=25, price=100)
    assert desk.agent.order("a/exit").replaced_by is None
    moved = desk.agent.protect("NVDA", stop_loss=97)
    assert desk.agent.order("a/exit").replaced_by == moved.id
    assert [x.message for x in desk.agent.events() if x.type == "admitted"] == [
        "Admitted: buy 25 NVDA limit 100 stop loss 95 take profit 120.",
        "Admitted: exit: sell 25 NVDA at stop loss 97 take profit 120.",
    ]


@pytest.mark.parametrize("call", ["submit", "check", "approve", "reject"])
def test_an_id_in_place_of_an_order_is_an_input_error(desk, call):
    with pytest.raises(InputError, match=r"give .*, not 'o1'"):
        getattr(desk.owner, call)("o1")
