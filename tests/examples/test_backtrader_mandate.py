from datetime import date

import backtrader as bt
import pytest

from examples import backtrader_mandate as example

MANDATE = "ceiling account $8,000\nceiling position $3,500\ndeny IBM\ndeny short"
UNTIL = date(2002, 12, 31)


def buys(broker):
    """By backtrader's own books."""
    example.backtest(broker, UNTIL)
    done = (order for order in broker.orders if order.isbuy() and order.executed.size)
    return [(order.data._name, order.executed.size * order.created.price) for order in done]


def test_the_mandate_binds_an_unchanged_strategy_and_the_two_books_agree():
    free = buys(bt.BackBroker(cash=example.CASH))
    assert "IBM" in dict(free) and min(value for _, value in free) > 5_000

    broker = example.MandatedBroker(cash=example.CASH, mandate=MANDATE)
    broker.setcommission(0.001)
    bound = buys(broker)
    assert len(bound) > 10 and "IBM" not in dict(bound)
    assert all(3_400 < value <= 3_500 for _, value in bound)
    status = broker.gate.status()
    assert float(status.equity) == pytest.approx(broker.getvalue(), abs=0.01)
    assert status.incidents == 0


def test_it_runs_as_a_program(monkeypatch, capsys):
    monkeypatch.setattr("sys.argv", ["backtrader_mandate.py", "--until", "2000-12-31"])
    example.main()
    assert "refused by ceiling.position" in capsys.readouterr().out
