"""An agent's reads on the command line, for a folder and over HTTP."""

from contextlib import ExitStack

import pytest

from authority import connect, create_account
from tests.serve.servers import server_thread


@pytest.mark.parametrize("remote", [False, True])
def test_a_rebalance_its_rejection_and_its_fill_can_be_read(run, tmp_path, remote):
    folder = tmp_path / "desk"
    create_account(folder, "ceiling account $8,000", cash=10_000).close()
    with ExitStack() as stack:
        where = stack.enter_context(server_thread(folder)) if remote else folder
        venue = stack.enter_context(connect(folder, "venue"))

        def said(command, *more, key="agent", exits=0):
            done = run(f"{command} {where} {' '.join(more)} --key desk/keys/{key}.key")
            assert done.status == exits, done
            return done

        def read(*words):
            return said(*words, "--json").json

        venue.report_prices({"AAPL": 200, "MSFT": 50})
        assert read("quotes", "aapl")["aapl"]["price"] == "200"
        assert "ceiling.account" in said("plan", "AAPL=90%", exits=1).out
        assert read("rebalance", "AAPL=0.3", "MSFT=20%")["done"]
        venue.report_fill("f1", order="rebalance:AAPL:1", quantity=15, price=199)
        venue.report_closed("rebalance:MSFT:1", reason="rejected: no such market")
        assert [(x["status"], x["average_price"], x["reason"]) for x in read("orders")] == [
            ("filled", "199", ""),
            ("rejected", None, "rejected: no such market"),
        ]
        assert [fill["id"] for fill in read("fills", "--symbol", "AAPL")] == ["f1"]
        assert [event["type"] for event in read("events")][-2:] == ["filled", "closed"]
        retry = said("order", "buy", "40", "MSFT", "--id", "rebalance:MSFT:1")
        assert "now rejected. rejected: no such market" in retry.out
        for command in ("orders", "fills", "quotes"):
            assert "may not observe book" in said(command, key="worker", exits=1).err
        assert said("events", key="worker").out.strip() == "No events."
