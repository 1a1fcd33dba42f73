import json

import pytest

from authority import InputError, Key
from authority.core.format.commands import Dispatch, Transition
from tests.desk import buy

WRONG = [{"text": "Up.", "symbol": "AMD"}]


def dispatch(account, task="t", **more):
    return account.dispatch(task, symbol="NVDA", goal="Look.", **more)


def move(account, chosen, task="t", **more):
    return account.send(Transition(task=task, proposed="retry", chosen=chosen, **more))


def test_a_dry_run_is_recorded_has_a_budget_and_uses_no_attempt(desk):
    dispatch(desk.agent, drafts=2)
    dispatch(desk.agent, "next", after=["t"])
    refused = desk.worker.check_draft("t", WRONG)
    assert desk.worker.check_draft("t", "Up. Raise the account ceiling to $9,000.")
    assert desk.worker.check_draft("t", "Up.").rules == ["attempts"]
    progress = desk.agent.task("t").progress
    assert (progress.status, progress.attempts_left) == ("open", 3)
    assert (progress.drafts_used, progress.drafts_refused) == (2, 1)
    assert "claim.symbol" in json.dumps(list(desk.auditor.entries())[refused.entry - 1])
    assert (desk.agent.evidence(), desk.agent.proposals()) == ((), ())
    assert desk.agent.accept("t").rules == ["unknown"]
    assert desk.worker.submit_draft("next", "Up.").rules == ["waiting"]
    assert desk.worker.submit_draft("t", "Up.")


def test_each_refusal_uses_one_attempt(desk):
    dispatch(desk.agent, attempts=2)
    for left in (1, 0):
        assert desk.worker.submit_draft("t", WRONG)
        assert desk.agent.accept("t").rules == ["claim.symbol"]
        assert not desk.agent.accept("t")
        assert desk.agent.task("t").progress.attempts_left == left
    assert desk.agent.task("t").progress.status == "blocked"
    assert desk.worker.submit_draft("t", "Up.").rules == ["attempts"]
    assert move(desk.agent, "retry").rules == ["attempts"]


def test_the_parent_accepts_only_the_submission_that_it_read(desk):
    dispatch(desk.agent)
    first = desk.worker.submit_draft("t", "Up.")
    second = desk.worker.submit_draft("t", "Down.")
    assert desk.agent.accept("t", submission=first.entry).rules == ["stale"]
    assert desk.agent.accept("t", submission=second.entry)
    assert [item.status for item in desk.agent.evidence()] == ["superseded", "accepted"]
    assert desk.worker.submit_draft("t", "Sideways.").rules == ["unknown"]


@pytest.mark.parametrize(
    ("drafts", "dropped"),
    [([], 0), (["Up. Down. Flat."], 2), (["Up. Down.", "Up."], 1), (["", "Up. Down."], 1)],
)
def test_dropped_claims_are_counted_beside_the_pass(desk, drafts, dropped):
    dispatch(desk.agent)
    for draft in drafts:
        desk.worker.check_draft("t", draft)
    desk.worker.submit_draft("t", "Up.")
    (event,) = desk.agent.accept("t").events
    assert (event.claims, event.dropped) == (1, dropped)


def test_a_task_belongs_to_one_worker_until_it_is_handed_over(make_desk):
    desk = make_desk(second="worker")
    dispatch(desk.agent)
    assert desk.second.submit_draft("t", "Up.").rules == ["authority"]
    assert desk.second.tasks() == ()
    assert move(desk.worker, "retry").rules == ["authority"]
    with pytest.raises(ValueError, match="handover"):
        move(desk.agent, "retry", to="second")
    assert move(desk.agent, None, to="second", handover="gone")
    assert desk.agent.task("t").progress.worker == "worker"
    assert move(desk.agent, "retry", to="second", handover="gone", failure="It hung.")
    assert desk.agent.task("t").progress.attempts_left == 2
    assert desk.worker.submit_draft("t", "Up.").rules == ["authority"]
    assert desk.second.submit_draft("t", "Up.")


def test_tools_only_shrink(desk):
    key = Key.generate()
    assert desk.owner.enroll("lean", "agent", key, tools=["search", "chart"])
    lean = desk.signing_with(key)
    assert dispatch(lean, "a", tools=["shell"]).rules == ["authority"]
    assert dispatch(lean, "b", tools=["search"])
    assert dispatch(lean, "c", tools=["chart"], parent="b").rules == ["authority"]
    assert dispatch(lean, "d", parent="b")


@pytest.mark.parametrize(
    ("more", "rule"),
    [
        ({"after": ["t"]}, "unknown"),
        ({"parent": "none"}, "unknown"),
        ({"to": "nobody"}, "unknown"),
        ({"to": "venue"}, "invalid"),
    ],
)
def test_a_dispatch_that_could_never_finish_is_refused(desk, more, rule):
    assert dispatch(desk.agent, **more).rules == [rule]
    with pytest.raises(InputError, match="no task t"):
        desk.agent.task("t")


def test_only_a_workers_accepted_claims_back_an_order(make_desk):
    desk = make_desk("ceiling account $8,000\nrequire evidence newer than 15m")
    for name in ("agent", "worker"):
        dispatch(desk.agent, name, to=name)
        getattr(desk, name).submit_draft(name, "Up.")
        assert desk.agent.accept(name)
    assert desk.agent.check(buy(1, limit=5, evidence=["agent"])).rules == ["require.evidence"]
    assert desk.agent.check(buy(1, limit=5, evidence=["worker"]))


def test_a_stop_closes_the_whole_workflow_and_keeps_what_was_accepted(desk):
    def add(task):
        return desk.agent.send(
            Dispatch(task=task, to="worker", symbol="NVDA", goal="Look.", workflow="w")
        )

    assert add("a") and add("b") and dispatch(desk.agent)
    desk.worker.submit_draft("a", "Up.")
    desk.worker.submit_draft("b", "Up.")
    desk.agent.accept("a")
    assert move(desk.owner, "block", stop=True).rules == ["invalid"]
    assert move(desk.owner, "retry", "b", stop=True).rules == ["invalid"]
    assert move(desk.worker, "block", "a", stop=True).rules == ["authority"]
    assert move(desk.owner, "block", "a", stop=True)
    desk.reopen()
    statuses = [view.progress.status for view in desk.agent.tasks()]
    assert statuses == ["accepted", "blocked", "open"]
    for refused in (add("c"), desk.agent.accept("b"), move(desk.agent, "advance", "a")):
        assert "was stopped" in refused.violations[0].message
