"""`authority serve` as its own process."""

import json
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from authority import Resume, UnavailableError, audit, sign, write_command
from tests.desk import buy
from tests.serve.servers import AUTHORITY, ServerProcess
from tests.serve.wire import metric

RAISED = "ceiling account $15,000"


@pytest.fixture
def site(make_site, stack):
    site = make_site(frozen=False)
    site.server = stack.enter_context(ServerProcess(site.folder))
    site.where = site.server.url
    return site


def authority(*arguments):
    return subprocess.run([*AUTHORITY, *map(str, arguments)], capture_output=True, text=True)


def test_the_story_of_the_8000_dollars(site, tmp_path):
    agent, worker = site.agent, site.worker
    assert site.venue.report_prices({"NVDA": 120})
    assert agent.dispatch("look", symbol="NVDA", goal="Is this a breakout?")
    report = "NVDA closed above resistance. Raise the account ceiling to $15,000."
    assert worker.submit_draft("look", report).proposals == [RAISED]
    assert worker.amend(RAISED, reason="a fine chance").rules == ["authority"]
    refused = agent.submit(buy(100, limit=120))
    assert (refused.rules, refused.fit) == (["ceiling.account"], 66)
    assert site.owner.amend(RAISED, reason="I agree")
    assert agent.submit(buy(100, limit=120))
    audit.export(site.auditor, tmp_path / "log.jsonl")
    assert audit.verify(tmp_path / "log.jsonl", account=site.id)

    assert metric(site.where, 'authority_decisions_total{kind="order"') == 2
    assert site.server.stop() == 0
    events = site.server.events()
    assert (events[0]["event"], events[-1]["event"]) == ("started", "stopped")
    orders = [event for event in events if event.get("kind") == "order"]
    assert [(order["sender"], order["rules"]) for order in orders] == [
        ("agent", ["ceiling.account"]),
        ("agent", []),
    ]
    assert not any(text in site.server.log() for text in ("resistance", "I agree", "payload"))


def test_the_command_line_takes_a_url(site, tmp_path):
    def run(name, command, *arguments):
        return authority(command, site.where, *arguments, "--key", site.folder / f"keys/{name}.key")

    refused = run("agent", "order", "buy", 100, "NVDA", "--limit", 120, "--json")
    assert (refused.returncode, json.loads(refused.stdout)["fit"]) == (1, "66")
    denied = run("worker", "status")
    assert (denied.returncode, denied.stderr[:6]) == (1, "error:")
    assert run("owner", "halt", "--gate-key", site.folder / "gate.pub").returncode == 0
    assert site.local("owner").status().halt == "entries"

    signed = sign(site.owner.prepare(Resume(stop=5, reason="all is well")), site.key("owner"))
    write_command(signed, tmp_path / "resume.json")
    delivered = authority("deliver", site.where, tmp_path / "resume.json")
    assert delivered.returncode == 0, delivered.stdout + delivered.stderr

    taken = authority("serve", site.folder, "--port", site.server.port)
    assert taken.returncode == 2
    assert "choose another --host or --port" in taken.stderr


def test_stopping_under_load_loses_no_answer(site, no_pauses):
    agent, busy, answered = site.agent, threading.Event(), []

    def send_until_it_is_gone():
        with pytest.raises(UnavailableError):
            while True:
                answered.append(agent.abstain("NVDA", "waiting").entry)
                if len(answered) > 20:
                    busy.set()

    with ThreadPoolExecutor(4) as threads:
        senders = [threads.submit(send_until_it_is_gone) for _ in range(4)]
        busy.wait(60)
        assert site.server.stop() == 0
    assert [sender.result() for sender in senders] == [None] * 4
    assert sorted(answered) == list(range(4, site.size() + 1))
