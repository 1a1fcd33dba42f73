"""The trading tools, and above all that no repeat trades twice."""

import re
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import pytest

from authority import connect, create_account
from authority.errors import UnavailableError
from authority.serve.mcp.toolbox import Toolbox
from tests.serve.mcp.calls import AGENT_TOOLS, terms
from tests.serve.servers import server_thread


@pytest.fixture
def call(desk):
    return Toolbox(desk.agent).call


def open_ids(desk):
    return [order.id for order in desk.owner.status().orders]


@contextmanager
def answers_lost(desk):
    send = desk.gate.send

    def lose(envelope):
        send(envelope)
        raise UnavailableError("the connection was lost")

    desk.gate.send = lose
    yield
    del desk.gate.send


def test_a_check_is_recorded_unless_told_otherwise_and_reserves_nothing(desk, call):
    assert call("check", terms()).fields["entry"] == desk.owner.status().entry
    assert call("check", terms(record=False)).fields["entry"] is None
    refusal = call("check", terms(100))
    assert not refusal.failed and "fit: 66" in refusal.text
    assert open_ids(desk) == []


def test_an_order_records_the_context_that_was_shown(desk, call):
    digest = re.search(r"Digest: (\w+)$", call("context", {}).text)[1]
    assert not call("submit", terms(id="o1", context=digest)).failed
    assert digest in list(desk.auditor.entries())[-1]


def test_headroom_shows_a_halt_each_control_and_the_positions(make_desk):
    desk = make_desk("ceiling account $8,000\nceiling position 50 units\ndeny short")
    desk.venue.report_statement(1000, {"NVDA": {"quantity": 10, "price": 120}})
    desk.owner.halt()
    assert Toolbox(desk.agent).call("headroom", {}).text.splitlines() == [
        "Mandate version 1, at 2026-03-09T14:00:00Z.",
        "An owner has halted the account: only reducing orders pass.",
        "Exposure $1,200, cash $1,000, equity $2,200.",
        "Open orders: 0. Held for approval: 0.",
        "- `ceiling account $8,000`: at $1,200, bound $8,000, room $6,800",
        "- `ceiling position 50 units`: at 10 units, bound 50 units, room 40 units,"
        " fullest in NVDA",
        "- `deny short`",
        "Position: 10 NVDA, mark 120, average price 120, unrealised $0.",
    ]


def test_an_id_trades_once_even_across_a_restart(desk, call):
    assert not call("submit", terms(id="o1")).fields["replayed"]
    for calling in (call, Toolbox(desk.agent).call):
        assert calling("submit", terms("10.0", id="o1")).fields["replayed"]
        other = calling("submit", terms(11, id="o1"))
        assert other.failed and "belongs to an earlier call" in other.text
    assert open_ids(desk) == ["o1"]


def test_the_same_order_under_a_fresh_id_must_name_the_latest(desk, call):
    call("submit", terms(id="o1"))
    assert "`repeat_of` set to 'o1'" in call("submit", terms(id="o2", note="again")).text
    assert not call("submit", terms(id="o2", repeat_of="o1")).failed
    assert "`repeat_of` set to 'o2'" in call("submit", terms(id="o3", repeat_of="o1")).text
    assert call("submit", terms(id="o1")).fields["replayed"]
    assert open_ids(desk) == ["o1", "o2"]


def test_a_filled_order_is_remembered_for_five_minutes(desk, call):
    call("submit", terms(id="o1"))
    desk.venue.report_fill("f1", order="o1", quantity=10, price=120)
    desk.wait(seconds=299)
    assert call("submit", terms(id="o2")).failed
    desk.wait(seconds=1)
    assert not call("submit", terms(id="o2")).failed


@pytest.mark.parametrize("approval", ["", "require approval above $1"])
def test_an_open_or_held_twin_is_known_after_a_restart_and_under_an_alias(make_desk, approval):
    desk = make_desk(f"ceiling account $8,000\ninstrument NVDA alias NVIDIA\n{approval}")
    Toolbox(desk.agent).call("submit", terms(id="o1"))
    call = Toolbox(desk.agent).call
    assert "`repeat_of` set to 'o1'" in call("submit", terms(id="o2", symbol="nvidia")).text
    assert not call("submit", terms(id="o2", symbol="AMD")).failed


def test_a_refused_order_is_no_twin(desk, call):
    assert call("submit", terms(100, id="o1")).failed
    desk.owner.amend("ceiling account $15,000", reason="more room")
    assert not call("submit", terms(100, id="o2")).failed


def test_twins_sent_at_once_trade_once(desk, call):
    with ThreadPoolExecutor(8) as pool:
        replies = list(pool.map(lambda n: call("submit", terms(1, id=f"o{n}")), range(8)))
    assert sum(not reply.failed for reply in replies) == len(open_ids(desk)) == 1


def test_a_repeated_replace_does_not_add_to_a_partly_filled_order(desk, call):
    call("submit", terms(id="o1"))
    change = {"order": "o1", "quantity": 20}
    assert not call("replace", change | {"id": "r1"}).failed
    desk.venue.report_replaced("o1")
    desk.venue.report_fill("f1", order="o1", quantity=15, price=120)
    assert call("replace", change | {"id": "r1"}).fields["replayed"]
    assert "`repeat_of` set to 'r1'" in call("replace", change | {"id": "r2"}).text
    assert desk.owner.status().exposure == 20 * 120
    assert not call("replace", change | {"id": "r2", "repeat_of": "r1"}).failed
    assert desk.owner.status().exposure == 35 * 120


def test_a_limit_can_move_there_and_back(desk, call):
    call("submit", terms(id="o1"))
    for number, limit in enumerate([121, 122, 121]):
        assert not call("replace", {"id": f"r{number}", "order": "o1", "limit": limit}).failed
        desk.venue.report_replaced("o1")
    assert not call("cancel", {"order": "o1"}).failed
    (order,) = desk.owner.status().orders
    assert (order.limit, order.cancel_requested) == (121, True)


@pytest.mark.parametrize(
    ("tool", "given"),
    [("propose", {"text": "More room."}), ("abstain", {"symbol": "NVDA", "reason": "No room."})],
)
def test_a_call_without_an_id_is_filed_once(desk, call, tool, given):
    first, second = call(tool, given), call(tool, given)
    assert second.fields == first.fields | {"replayed": True}
    desk.wait(minutes=5)
    assert call(tool, given).fields["entry"] == first.fields["entry"] + 1


def test_after_a_lost_answer_only_the_same_id_goes_through(desk, call):
    with answers_lost(desk):
        lost = call("submit", terms(id="o1"))
    assert lost.failed and "safe to retry it unchanged, with the same id" in lost.text
    desk.wait(hours=1)
    assert "got no answer" in call("submit", terms(id="o2", repeat_of="o1")).text
    assert call("submit", terms(id="o1")).fields["replayed"]
    assert open_ids(desk) == ["o1"]


def test_a_remote_gate_goes_away_and_comes_back(tmp_path):
    folder = tmp_path / "desk"
    create_account(folder, "ceiling account $8,000").close()
    with server_thread(folder) as url:
        agent = connect(url, folder / "keys/agent.key")
        toolbox = Toolbox(agent)
    with agent:
        down = toolbox.call("submit", terms(id="o1"))
        assert down.failed and "did not answer" in down.text and "the same id" in down.text
        toolbox.refresh()
        assert {tool.name for tool in toolbox.offered} == AGENT_TOOLS
        with server_thread(folder, port=int(url.rpartition(":")[2])):
            assert toolbox.call("submit", terms(id="o1")).fields["outcome"] == "accepted"
