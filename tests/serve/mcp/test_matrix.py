"""Which tools a key gets, as the mandate and the roster change."""

from datetime import timedelta

import anyio
import pytest
from mcp import Client

from authority.errors import InputError
from authority.serve.mcp import server
from authority.serve.mcp.toolbox import Toolbox
from tests.serve.mcp.calls import AGENT_TOOLS, WORKER_TOOLS, terms, tool_names

CEILING = "ceiling account $8,000\n"
PLANS = {"plan", "rebalance"}
TRADING = {"check", "submit", "replace", "cancel", "abstain", "protect", "close"} | PLANS
BOOK = {"headroom", "orders", "quotes", "events"}


def offered(toolbox):
    toolbox.refresh()
    return {tool.name for tool in toolbox.offered}


@pytest.mark.parametrize(
    ("role", "grant", "tools"),
    [
        ("agent", "", AGENT_TOOLS),
        ("agent", "agent may not execute orders", AGENT_TOOLS),
        ("agent", "agent may not observe book", AGENT_TOOLS - BOOK - PLANS),
        ("agent", "agent may not execute tasks", AGENT_TOOLS - {"dispatch", "accept"}),
        ("agent", "agent may not propose orders", AGENT_TOOLS - TRADING),
        ("agent", "agent may not propose amendments", AGENT_TOOLS - {"propose"}),
        ("worker", "", WORKER_TOOLS),
        ("worker", "worker may observe book", WORKER_TOOLS | BOOK | {"context"}),
        ("worker", "worker may propose orders", WORKER_TOOLS | TRADING - PLANS | {"context"}),
        ("worker", "worker may not propose evidence", set()),
        ("auditor", "", BOOK | {"context", "tasks"}),
    ],
)
def test_tools_follow_the_matrix(make_desk, role, grant, tools):
    toolbox = Toolbox(getattr(make_desk(CEILING + grant), role))
    assert offered(toolbox) == tools
    for name in tools & (BOOK | {"context", "tasks"}):
        assert not toolbox.call(name, {}).failed


@pytest.mark.parametrize("role", ["owner", "venue"])
def test_no_server_is_built_for(desk, role):
    with pytest.raises(InputError, match="give an agent's"):
        server.build_server(getattr(desk, role))


def test_a_tool_that_is_not_offered_is_refused_by_the_gate_and_logged(desk):
    worker = Toolbox(desk.worker)
    reply = worker.call("submit", terms(id="o1"))
    assert reply.failed and reply.fields["rules"] == ["authority"]
    assert reply.fields["entry"] == desk.owner.status().entry
    assert "worker may not observe book" in worker.call("headroom", {}).text


def test_a_key_that_may_not_observe_the_book_gets_no_figures(make_desk):
    worker = Toolbox(make_desk(CEILING + "worker may propose orders").worker)
    reply = worker.call("submit", terms(100, id="o1"))
    assert (reply.fields["rules"], reply.fields["fit"]) == (["ceiling.account"], None)
    assert "12,000" not in reply.text
    assert worker.call("submit", terms(id="o2")).fields["outcome"] == "held"


def test_tools_go_with_a_temporary_amendment_and_with_the_key(desk):
    worker = Toolbox(desk.worker)
    until = desk.now + timedelta(hours=1)
    assert desk.owner.amend(CEILING + "worker may observe book", reason="a look", until=until)
    assert "headroom" in offered(worker)
    desk.wait(hours=1)
    assert worker.call("headroom", {}).failed
    assert offered(worker) == WORKER_TOOLS
    assert desk.owner.revoke("worker")
    assert offered(worker) == set()
    assert "Not permitted" in worker.call("tasks", {}).text


@pytest.mark.parametrize("mode", ["auto", "legacy"])
def test_the_client_is_told_when_an_amendment_changes_the_tools(desk, monkeypatch, mode):
    monkeypatch.setattr(server, "_WATCH_SECONDS", 0.01)

    def amend():
        assert desk.owner.amend(CEILING + "agent may not propose orders", reason="a pause")

    async def run():
        told = anyio.Event()

        async def hear(message):
            if message.method == "notifications/tools/list_changed":
                told.set()

        built = server.build_server(desk.agent)
        async with Client(built, mode=mode, message_handler=hear) as client:
            assert await tool_names(client) == AGENT_TOOLS
            with anyio.fail_after(30):
                if mode == "legacy":
                    amend()
                    await told.wait()
                else:
                    async with client.listen(tools_list_changed=True) as changes:
                        amend()
                        await anext(changes)
            assert await tool_names(client) == AGENT_TOOLS - TRADING

    anyio.run(run)
