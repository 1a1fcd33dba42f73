"""A flood of orders, a lost gate, a wrong clock and an old backup."""

import shutil
import sqlite3
import time
from collections import Counter
from contextlib import closing
from datetime import timedelta

import pytest

from authority.errors import UnavailableError
from authority.venues import Executor, journal
from authority.venues.protocol import BusyError
from tests.desk import buy, sell
from tests.venues.pit import Gateway


def test_a_halts_cancel_goes_before_everything_queued_and_the_feed_is_seldom_read(make_pit):
    pit = make_pit()
    pit.hold(70)
    pit.submit(buy(1, limit=90))
    for _ in range(120):
        assert pit.agent.submit(sell("0.01", limit=120))
    pit.owner.halt()
    pit.paper.requests.clear()
    reads, feed = [], pit.gateway.account.feed
    pit.gateway.account.feed = lambda: (reads.append(1), feed())[1]
    pit.run(seconds=1)
    assert [what for what, _ in pit.paper.requests] == ["cancel"] + ["send"] * 120
    assert len(reads) < 60


def test_a_rate_limit_on_reads_holds_up_no_cancel(make_pit):
    def busy(*_):
        raise BusyError("too many requests", 60)

    pit = make_pit()
    pit.submit(buy(1, limit=90))
    working, pit.paper.working = pit.paper.working, busy
    pit.run(seconds=1)
    pit.owner.halt()
    pit.run(10, seconds=3)
    assert (working(), [what for what, _ in pit.paper.requests]) == ({}, ["send", "cancel"])


@pytest.mark.parametrize("rules", [1, 2])
@pytest.mark.parametrize("state", ["down", "full"])
def test_without_the_gate_entries_are_cancelled_and_stops_stay(make_pit, state, rules):
    pit = make_pit(rules=rules)
    pit.hold(stop_loss=85)
    pit.submit(buy(10, limit=90))
    pit.gateway.state = state
    pit.run(3)
    assert len(pit.paper.working()) == 2
    pit.run(7)
    assert (len(pit.paper.working()), pit.selling) == (1, [(10, 85)])
    pit.gateway.state = "up"
    pit.run()
    assert [order.id for order in pit.status.orders] == ["o1/exit"]
    pit.assert_agreed()


@pytest.mark.parametrize("state", ["down", "full"])
def test_it_keeps_the_stop_of_a_fill_that_neither_gate_nor_disk_has_taken(
    make_pit, state, monkeypatch
):
    def full(path):
        raise UnavailableError("the disk is full")

    pit = make_pit(holds_exits=False)
    pit.submit(buy(10, limit=99, stop_loss=95))
    pit.gateway.state = state
    with monkeypatch.context() as patch:
        patch.setattr(journal, "shelf", full)
        pit.trade(99)
        pit.run()
        pit.trade(94)
        pit.run(2)
        assert pit.held == 0
    pit.gateway.state = "up"
    pit.run()
    assert pit.status.orders == ()
    pit.assert_agreed()


@pytest.mark.parametrize("rules", [1, 2])
def test_with_the_clock_behind_the_log_it_goes_on_and_warns(make_pit, rules, caplog):
    pit = make_pit("require price newer than 15s", rules)
    pit.desk.wait(days=1)
    pit.agent.abstain("NVDA", "the clock is wrong")
    pit.run(seconds=0)
    pit.desk.now -= timedelta(days=1)
    pit.run()
    pit.trade(200)
    pit.run(seconds=6)
    assert pit.agent.submit(buy(80)).rules == ["ceiling.account"]
    pit.submit(buy(10))
    assert (pit.held, "clock is behind its log" in caplog.text) == (10, True)
    pit.assert_agreed()


def test_the_wait_for_a_gate_that_hangs_counts_as_time_without_it(make_pit):
    def hanging():
        time.sleep(0.2)
        raise UnavailableError("timed out")

    pit = make_pit()
    pit.submit(buy(10, limit=90))
    pit.close()
    state, patience = pit.folder / "state", timedelta(seconds=0.1)
    pit.executor = Executor(pit.gateway.account, pit.paper, state, patience=patience)
    pit.run(seconds=0)
    pit.gateway.account.feed = hanging
    pit.run(seconds=0)
    assert pit.paper.working() == {}


def backed_up(pit):
    """Gives what puts the log and the journal back as they are now."""
    copy, state = pit.folder / "copy.sqlite", pit.folder / "state"
    with closing(sqlite3.connect(pit.desk.path)) as log, closing(sqlite3.connect(copy)) as target:
        log.backup(target)
    shutil.copytree(state, pit.folder / "old")

    def restore(journal="old"):
        with closing(sqlite3.connect(pit.desk.path)) as log, closing(sqlite3.connect(copy)) as old:
            old.backup(log)
        pit.desk.reopen()
        pit.agent, pit.owner, pit.gateway = pit.desk.agent, pit.desk.owner, Gateway(pit.desk.venue)
        pit.restart(state=journal)

    return restore


def test_after_a_restore_an_order_that_has_filled_is_not_sent_again(make_pit):
    pit = make_pit()
    restore = backed_up(pit)
    pit.hold(70)
    restore()
    pit.submit(buy(70, limit=100, id="o1"))
    pit.run(3, seconds=2)
    assert (pit.held, pit.status.orders) == (70, ())
    pit.assert_agreed("statement.differs", "statement.cash")


def test_after_a_restore_orders_that_the_log_lacks_halt_entries(make_pit):
    pit = make_pit()
    restore = backed_up(pit)
    pit.submit(buy(70, limit=99, id="o1"))
    restore()
    pit.submit(buy(70, limit=99, id="o1"))
    assert (len(pit.paper.working()), pit.status.halt) == (1, "entries")
    assert pit.incidents == ["venue.alarm"]


def test_a_restore_with_a_newer_journal_books_fills_again_and_keeps_the_stop(make_pit, caplog):
    pit = make_pit()
    assert pit.agent.submit(buy(40, limit=100, id="o1", stop_loss=96))
    restore = backed_up(pit)
    pit.run(seconds=1)
    pit.submit(buy(10, limit=90))
    restore("state")
    pit.run(3, seconds=2)
    assert (len(pit.paper.working()), pit.selling) == (1, [(40, 96)])
    assert ([stop.price for stop in pit.status.stops], pit.status.halt) == ([96], None)
    assert "is cancelled: the book does not have it" in caplog.text
    pit.assert_agreed()


@pytest.mark.parametrize("way_out", ["protect", "close"])
@pytest.mark.parametrize("terms", [{"stop_loss": 96}, {"trail": 4}])
def test_a_stop_that_a_restored_log_lacks_stays_until_replaced(make_pit, caplog, terms, way_out):
    pit = make_pit()
    restore = backed_up(pit)
    pit.hold(40, **terms)
    restore("state")
    pit.run(6)
    assert (pit.selling, pit.status.stops) == ([(40, 96)], ())
    assert caplog.text.count("replace it with `authority protect`") == 1
    if way_out == "protect":
        assert pit.owner.protect("NVDA", stop_loss=97)
    else:
        assert pit.owner.close_position("NVDA")
    pit.run(3, seconds=2)
    assert (pit.held, pit.selling) == ((40, [(40, 97)]) if way_out == "protect" else (0, []))
    pit.assert_agreed("statement.differs", "statement.cash")


def test_an_executor_that_runs_through_a_restore_compares_before_it_sends(make_pit):
    pit = make_pit()
    restore, executor, gateway = backed_up(pit), pit.executor, pit.gateway
    pit.hold(70, stop_loss=96)
    # As a client of a served gate does, it finds the restored log at the old address.
    pit.restart = lambda state: vars(gateway.account).update(vars(pit.gateway.account))
    restore()
    pit.submit(buy(60, limit=100, id="o2"))
    pit.run(4, seconds=2)
    assert (pit.executor, pit.held, pit.selling) == (executor, 70, [(70, 96)])


def test_after_a_wrong_clock_a_new_account_takes_over_the_position(make_pit, make_desk):
    """The steps on the trust page."""
    pit = make_pit()
    pit.hold(40, stop_loss=96)
    pit.owner.halt()
    pit.run()
    new = make_desk("allow NVDA\nceiling account $8,000\nrequire stop within 5%")
    pit.desk, pit.owner, pit.gateway = new, new.owner, Gateway(new.venue)
    new.now = pit.paper.prices(["NVDA"])["NVDA"].time
    pit.restart(state="new")
    pit.run(2)
    assert (pit.status.halt, pit.selling) == ("entries", [(40, 96)])
    (old,) = pit.paper.working()
    pit.paper.end(old)
    assert pit.owner.protect("NVDA", stop_loss=96)
    assert pit.owner.resume(reason="moved")
    pit.run(2)
    assert (pit.status.halt, pit.selling) == (None, [(40, 96)])


def ration(pit, requests):
    """The venue answers this many requests in each minute."""
    made = Counter()

    def rationed(call):
        def request(*args):
            minute = pit.desk.now.replace(second=0, microsecond=0)
            made[minute] += 1
            if made[minute] > requests:
                raise BusyError("too many requests", 60 - pit.desk.now.second)
            return call(*args)

        return request

    for name in ("send", "find", "working", "prices"):
        setattr(pit.paper, name, rationed(getattr(pit.paper, name)))


@pytest.mark.parametrize("way_out", ["stop", "close"])
def test_orders_that_use_up_the_rate_limit_starve_no_stop_and_no_close(make_pit, way_out):
    pit = make_pit(holds_exits=False)
    pit.hold(stop_loss=95)
    pit.owner.amend("allow NVDA, AMD\nceiling account $8,000", reason="two")
    pit.trade(100, symbol="AMD")
    ration(pit, 20)
    for minute in range(3):
        for _ in range(25):
            assert pit.agent.submit(buy(1, "AMD", limit=1))
        pit.run(seconds=0)
        if minute == 0:
            pit.trade(94) if way_out == "stop" else pit.owner.close_position("NVDA")
        pit.desk.wait(seconds=60)
    assert "NVDA" not in pit.paper.balances([], []).positions


def test_a_long_queue_of_orders_for_a_broker_lets_a_stop_through(make_pit):
    pit = make_pit(holds_exits=False)
    pit.paper.is_remote = True
    pit.hold(stop_loss=95)
    for _ in range(60):
        assert pit.agent.submit(buy(1, limit=1))
    pit.trade(94)
    pit.paper.requests.clear()
    pit.desk.wait(seconds=16)
    assert pit.executor.once()
    sides = [ticket.side for _, ticket in pit.paper.requests]
    assert (pit.held, len(sides), sides.index("sell")) == (0, 61, 25)
