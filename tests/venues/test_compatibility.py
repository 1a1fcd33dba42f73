"""Venues and state folders from the first release."""

import json
import sqlite3
from contextlib import closing
from random import Random

import pytest

from tests.desk import buy, sell
from tests.simulation.wayward.weather import Line

# The fields that it stored. Any other is taken out again.
STORED = """order ticket admitted sending replacing abandoned taken reported_fills client_id started
    inherited ours refusal symbol side quantity currency multiplier limit trigger stop_loss
    take_profit terms status triggered fills exit_quantity exit_stopped exit_fills price fee time"""


def older(value):
    if isinstance(value, dict):
        return {name: older(each) for name, each in value.items() if name in STORED.split()}
    return list(map(older, value)) if isinstance(value, list) else value


@pytest.mark.parametrize("upgraded", [False, True])
def test_bracket_orders_in_an_old_folder_are_followed_and_left_in_place(make_pit, upgraded):
    pit = make_pit(rules=1)
    pit.trade(100, 4)
    pit.submit(buy(10, limit=100, stop_loss=95))
    pit.close()
    for path in (pit.folder / "state/executor.sqlite", pit.folder / "paper/paper.sqlite"):
        with closing(sqlite3.connect(path)) as connection, connection:
            connection.create_function("older", 1, lambda body: json.dumps(older(json.loads(body))))
            connection.execute(
                "UPDATE records SET body=older(body) WHERE kind IN ('order', 'working')"
            )
            connection.execute("DELETE FROM records WHERE kind='activities'")
    if upgraded:
        assert pit.owner.upgrade()
    pit.restart()
    pit.trade(100)
    pit.run()
    assert (pit.selling, len(pit.paper.requests)) == ([(10, 95)], 1)
    pit.trade(94)
    pit.run()
    assert (pit.held, pit.status.orders) == (0, ())
    pit.assert_agreed()


def test_a_plain_venue_gets_only_tickets_that_it_can_read(make_pit):
    pit = make_pit()
    pit.restart(Line(pit.paper, Random(0), is_plain=True))
    pit.hold(stop_loss=95, take_profit=110)
    pit.agent.protect("NVDA", stop_loss=97)
    pit.submit(sell(1, limit=105, reduce_only=True, time_in_force="ioc"))
    assert pit.selling == [(10, 97)]
    pit.trade(110)
    pit.run()
    tickets = [ticket for _, ticket in pit.paper.requests]
    assert (pit.held, tickets[0].stop_loss) == (0, 95)
    assert {(ticket.target, ticket.time_in_force) for ticket in tickets} == {(None, "gtc")}
    pit.assert_agreed()


def test_it_says_when_an_upgrade_waits(make_pit, caplog):
    make_pit(rules=1)
    assert "`authority upgrade`" in caplog.text
