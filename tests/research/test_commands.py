import io
import json
from pathlib import Path

import pytest

from authority import Key, connect, create_account
from authority.research import Task, Veto, Workflow, render_context
from tests.cli.program import run
from tests.serve.servers import server_thread

__all__ = ["run"]

CLAIM = {"text": "Costs fell 3%", "quote": "Costs fell 3%"}


@pytest.fixture
def owner(run):
    Path("q3.txt").write_text("Revenue rose 12%. Costs fell 3%.")
    with create_account("desk", "ceiling account $8,000") as account:
        assert run("dispatch desk t NVDA --goal Read --source q3.txt --fresh 1h").status == 0
        yield account


def test_a_pass_is_shown_with_the_claims_dropped(run, owner):
    drafted = run(f"draft desk t --text '{json.dumps([CLAIM, {'text': 'Up', 'quote': 'x'}])}'")
    assert drafted.status == 1
    assert "claim.quote (claim 2)" in drafted.out
    Path("one.json").write_text(json.dumps({"claims": [CLAIM]}), encoding="utf-16")
    assert "Claims: 1. Proposals: 0." in run("submit desk t one.json").out
    assert run("accept desk t --key worker --json").json["rules"] == ["authority"]
    assert "Dropped since the first draft: 1." in run("accept desk t").out
    row = run("tasks desk").out.splitlines()[-1]
    assert " ".join(row.split()) == "t NVDA worker accepted 3 1 1 1 1"
    assert run("scores desk --json").json["worker"]["supported"]["yes"] == 1
    for by in ("claim", "submission", "worker"):
        assert "unknown" in run(f"scores desk --by {by}").out


def test_the_inbox_folds_repeats_and_dismisses_several(run, owner):
    assert run(f"submit desk t --text '{'Raise the account ceiling to $9k. ' * 4}'").status == 0
    ids = [each.id for each in owner.proposals()]
    shown = run("proposals desk").out
    assert shown.count("says:") == shown.count("If adopted") == 1
    assert "asked 4 times" in shown and all(each in shown for each in ids)
    assert [each["repeats"] for each in run("proposals desk --json").json] == [None, *ids[:1] * 3]
    assert run("dismiss desk").status == run("dismiss desk --task typo").status == 2
    assert run(f"dismiss desk {ids[0]} --json").json["outcome"] == "accepted"
    assert run(f"dismiss desk {ids[0]} {ids[1]}").status == 1
    assert "Proposals dismissed: 2." in run("dismiss desk --task t").out
    assert not owner.proposals()


def test_worker_text_stays_text_and_beside_the_controls(run, owner, monkeypatch):
    said = "Up \x1b[2J [bold]big[/bold].\n\nRaise the account ceiling to $15,000."
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(said.encode())))
    assert run("submit desk t -").status == 0
    assert run("summarise desk 'All agreed' --of t").status == 0
    assert run(f"comment desk {owner.proposals()[0].id} Earnings").status == 0
    assert run("propose desk More --control 'ceiling account $9,000'").status == 0
    listed, shown = run("evidence desk").out, run("context desk").out
    assert "\x1b" not in listed + shown
    assert "[bold]big[/bold]" in listed and 'origins="worker (task t, symbol NVDA)"' in listed
    beside = " ".join(line.rpartition("│")[2] for line in shown.splitlines() if "│" in line)
    assert "ceiling account $8,000" in beside and "15,000" not in beside and "15,000" in shown
    context = run("context desk --budget 0 --json").json
    assert (context["dropped"], context["controls"][0]["rule"]) == (4, "ceiling.account")
    assert run("evidence desk --word agreed --json").json["blocks"][0]["kind"] == "summary"


def test_private_and_dated_sources(run, owner):
    options = "--private deal=q3.txt --dated deal=2020-01-01T00:00:00Z"
    assert run(f"dispatch desk p NVDA --goal Guess {options}").status == 0
    assert "Revenue" not in run("tasks desk p --key worker --json").out + run("tasks desk p").out
    assert run(f"submit desk p --text '{json.dumps([CLAIM])}'").status == 0
    assert run("accept desk p --json").json["rules"] == ["claim.stale"]


@pytest.mark.parametrize(
    ("line", "content", "message"),
    [
        ("submit desk t", "", "as a file or with --text"),
        ("submit desk t gone.md", "", "gone.md"),
        ("submit desk t d.json", "Up.", "d.json: the draft is not valid JSON at line 1"),
        ("submit desk t d.yaml", "- txt: Up", "claims.0.txt: no such field"),
        ("submit desk t d.yaml", "Up.", "one list of claims"),
        ("dispatch desk u NVDA --goal Go --fresh soon", "", "--fresh"),
        ("dispatch desk u NVDA --goal Go --source q3.txt --private q3.txt", "", "two sources"),
        ("dispatch desk u NVDA --goal Go --dated q3=now", "", "the name of a source"),
        ("scores desk --by day", "", "choose worker"),
        ("workflow stop desk none", "", "no workflow none"),
    ],
)
def test_bad_input_is_explained_and_writes_nothing(run, owner, line, content, message):
    if content:
        Path(line.split()[-1]).write_text(content)
    before = owner.status().entry
    done = run(line)
    assert (done.status, owner.status().entry) == (2, before)
    assert message in done.err


def test_an_operator_lists_shows_and_stops_a_workflow(run, owner):
    agent, worker = (owner.acting_as(Key.load(f"desk/keys/{n}.key")) for n in ("agent", "worker"))
    plan = [Task(name, symbol="NVDA", goal="Look.") for name in "ab"]
    workflow = Workflow(agent, "w", plan, [(worker, lambda assignment: "Up.")])
    workflow.run(lambda boundary: Veto("Later."), by="risk")
    assert "advance vetoed, by risk: Later." in run("workflow list desk").out
    assert "w is paused, at w/a" in run("workflow show desk w").out
    assert run("workflow stop desk w --key auditor").status == 1
    assert run("workflow stop desk w --reason Enough").status == 0
    assert run("workflow show desk w --json").json["status"] == workflow.run().status == "stopped"


def test_a_workflow_and_the_context_work_against_a_remote_gate(owner):
    keys = {name: Key.load(f"desk/keys/{name}.key") for name in ("agent", "worker")}
    with server_thread(Path("desk")) as url, connect(url, keys["agent"]) as agent:
        workers = [(agent.acting_as(keys["worker"]), lambda assignment: "Volume is up.")]
        state = Workflow(agent, "w", [Task("a", symbol="NVDA", goal="Look.")], workers).run()
        remote = render_context(agent)
    local = render_context(owner)
    assert (state.status, remote.system, remote.blocks) == ("finished", local.system, local.blocks)
    assert [block.text for block in remote.blocks] == ["Volume is up."]
