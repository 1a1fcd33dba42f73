import itertools
import json

import pytest

from authority import Account, InputError
from authority.client.link import LocalLink
from authority.log.lines import parse
from authority.research import Choice, Task, Veto, Workflow, stop_workflow, workflow_state

WRONG = [{"text": "It rose.", "symbol": "AMD"}]
TOOLS = {"search": lambda: "found", "chart": lambda: "drawn"}


def task(name, **more):
    return Task(name, symbol="NVDA", goal=f"Do {name}.", **more)


def learner(assignment):
    """Wrong until it has been told why. It keeps no state, so it can be killed."""
    return "It rose." if "claim.symbol" in assignment.messages[-1]["content"] else WRONG


def right(assignment):
    return "It rose."


def flow(desk, work, *tasks, **options):
    plan = tasks or [task("a"), task("b", after=["a"])]
    return Workflow(desk.agent, "w", plan, [(desk.worker, work)], **options)


def recording(work, calls):
    return lambda assignment: calls.append(assignment) or work(assignment)


def logged(desk):
    """Each entry's kind, outcome and events, without what depends on keys."""
    entries = [parse(line.encode(), n).entry for n, line in enumerate(desk.auditor.entries(), 1)]
    return [(entry.kind, entry.outcome, entry.events) for entry in entries[1:]]


def moves(desk):
    made = (
        events[0].transition for kind, _, events in logged(desk) if kind == "transition" and events
    )
    return list(made)


@pytest.mark.parametrize(
    ("route", "kinds", "roles"),
    [
        ("check", "draft draft submit accept transition", ["user", "assistant", "user"]),
        ("same", "submit accept transition " * 2, ["user", "assistant", "user"]),
        ("fresh", "submit accept transition " * 2, ["user"]),
    ],
)
def test_the_three_repair_routes(desk, route, kinds, roles):
    calls = []
    state = flow(desk, recording(learner, calls), task("a"), route=route).run()
    assert (state.status, state.current.progress.status) == ("finished", "accepted")
    assert [kind for kind, _, _ in logged(desk)] == ["dispatch", *kinds.split()]
    assert [message["role"] for message in calls[1].messages] == roles
    assert "It rose." in json.dumps(calls[1].messages)
    assert moves(desk)[0].handover == ("gone" if route == "fresh" else None)


def test_a_step_shows_the_move_before_it_happens(desk):
    calls = []
    workflow = flow(desk, recording(right, calls))
    boundary = workflow.step()
    assert (boundary.name, boundary.outcome) == ("a", "accepted")
    assert boundary.proposed == Choice("advance", task="b")
    assert workflow.step() == boundary
    assert (len(calls), moves(desk), workflow.state().due) == (1, [], True)
    assert workflow.proceed(boundary).current.task.task == "w/b"
    with pytest.raises(InputError, match="moved on"):
        workflow.proceed(boundary)
    assert workflow.proceed(workflow.step()).status == "finished"
    assert 'task="w/a"' in calls[1].messages[0]["content"]
    size = len(logged(desk))
    assert (workflow.step(), workflow.run().status, len(logged(desk))) == (None, "finished", size)


@pytest.mark.parametrize(
    ("change", "chosen", "status"),
    [
        (Veto("Not now."), None, "paused"),
        (Choice("return", reason="Not now."), "return", "paused"),
        (Choice("escalate", reason="Not now."), "escalate", "escalated"),
    ],
)
def test_a_pause_is_logged_with_its_author_and_can_be_resumed(desk, change, chosen, status):
    def hook(boundary):
        return change if boundary.name == "a" and not boundary.resumed else None

    assert flow(desk, right).run(hook, by="risk desk").status == status
    (move,) = moves(desk)
    assert (move.proposed, move.chosen, move.changed_by) == ("advance", chosen, "risk desk")
    assert move.reason == "Not now."
    assert desk.agent.task("w/b").progress.submission is None
    assert flow(desk, right).run(hook).status == "finished"
    assert [move.changed_by for move in moves(desk)[1:]] == [None, None]


def steering(boundary):
    """Uses every move but block."""
    if boundary.resumed:
        return boundary.proposed
    return {
        ("a", "refused"): Choice("child", task=task("kid", tools=["search"])),
        ("a", "accepted"): Choice("branch", task=task("review")),
        ("review", "refused"): Choice("escalate", task=task("senior", to="second")),
        ("senior", "accepted"): Choice("return"),
        ("b", "refused"): Choice("retry", to="second", handover="independent_review"),
    }.get((boundary.name, boundary.outcome), boundary.proposed)


def steered(account_of, work=learner):
    workers = [(account_of("worker"), work), (account_of("second"), right)]
    plan = [task("a", tools=list(TOOLS)), task("b", after=["a"])]
    workflow = Workflow(
        account_of("agent"), "w", plan, workers, route="same", policy=steering, tools=TOOLS
    )
    while not workflow.run().ended:
        pass


def test_every_move_leads_where_it_says(make_desk):
    desk, calls = make_desk(second="worker"), []
    steered(lambda name: getattr(desk, name), recording(learner, calls))
    assert [" ".join([m.task, m.chosen, *m.targets]).replace("w/", "") for m in moves(desk)] == [
        *("a child kid", "kid retry", "kid advance a", "a branch review", "review escalate senior"),
        *("senior return", "senior advance b", "b retry", "b advance"),
    ]
    assert [sorted(call.tools) for call in calls[:2]] == [["chart", "search"], ["search"]]
    assert 'task="w/kid"' in calls[3].messages[-1]["content"]
    assert desk.agent.task("w/kid").task.parent == "w/a"
    assert desk.agent.evidence(task="w/b")[-1].record.worker == "second"


class Killed(BaseException):
    pass


class MortalLink(LocalLink):
    """Dies once `left` more commands are in the log."""

    left = 0

    def send(self, envelope):
        decision = super().send(envelope)
        self.left -= 1
        if self.left == 0:
            raise Killed
        return decision


def test_a_workflow_killed_at_any_step_ends_with_the_same_log(make_desk):
    calm = make_desk(second="worker")
    steered(lambda name: getattr(calm, name))
    expected = logged(calm)
    for step in range(1, len(expected) + 1):
        desk = make_desk(second="worker")
        link = MortalLink(desk.gate)
        link.left = step
        with pytest.raises(Killed):
            steered(lambda name, link=link, desk=desk: Account(link, desk.keys[name]))
        desk.reopen()
        steered(lambda name, desk=desk: getattr(desk, name))
        assert logged(desk) == expected, f"killed after command {step}"


@pytest.mark.parametrize("route", ["check", "same", "fresh"])
def test_a_workflow_killed_after_every_command_still_finishes(desk, route):
    for lives in itertools.count():
        assert lives < 30
        link = MortalLink(desk.another_gate())
        link.left = 1
        agent, worker = (Account(link, desk.keys[name]) for name in ("agent", "worker"))
        try:
            state = Workflow(
                agent, "w", [task("a", drafts=2)], [(worker, learner)], route=route
            ).run()
            break
        except Killed:
            continue
    assert (state.status, state.current.progress.status) == ("finished", "accepted")


def test_a_failing_worker_uses_attempts_and_its_message_stays_out_of_the_log(desk):
    def broken(assignment):
        raise RuntimeError("password hunter2")

    seen = []
    assert flow(desk, broken).run(seen.append).status == "blocked"
    assert [(b.outcome, b.attempts_left, b.proposed.move) for b in seen] == [
        ("failed", 2, "retry"),
        ("failed", 1, "retry"),
        ("failed", 0, "block"),
    ]
    assert isinstance(seen[0].error, RuntimeError)
    assert moves(desk)[0].failure == "the worker raised RuntimeError"
    assert "hunter2" not in "".join(desk.auditor.entries())


def test_a_task_outlives_a_revoked_worker(make_desk):
    desk = make_desk(second="worker")
    first = flow(desk, learner, task("a"), route="same")
    first.proceed(first.step())
    assert desk.owner.revoke("worker")
    assert first.step().outcome == "failed"
    again = Workflow(desk.agent, "w", [task("a", to="second")], [(desk.second, right)])
    assert again.run().status == "escalated"
    again.proceed(again.step(), Choice("retry", to="second", handover="gone"))
    assert again.run().status == "finished"


def test_a_vetoed_failure_uses_one_attempt_however_often_it_is_vetoed(desk):
    workflow = flow(desk, lambda assignment: None, route="same")
    for _ in range(3):
        assert workflow.run(lambda boundary: Veto()).current.progress.attempts_left == 2
    assert workflow.step().outcome == "failed"


BAD_REPLIES = {
    "cut JSON": ('{"claims": [{"text": "Up"', "not valid JSON at line 1"),
    "two values": ('{"claims": []}\n{"claims": []}', "more than one JSON value"),
    "a key twice": ('[{"text": "Up", "text": "Down"}]', "there twice"),
    "deep JSON": ('{"claims":' + "[" * 100_000, "nested too deeply"),
    "a wrong field": ([{"txt": "Up"}], "no such field"),
    "another task": ({"task": "w/b", "claims": []}, "a draft is text"),
    "nothing": (None, "a draft is text"),
    "a surrogate": ("Up \ud800", "malformed"),
    "too long": ("x" * 200_001, "over 200,000 characters"),
    "too many": ("- Up.\n" * 2001, "over 2,000 sentences"),
}


@pytest.mark.parametrize("route", ["check", "fresh"])
@pytest.mark.parametrize(("reply", "told"), BAD_REPLIES.values(), ids=BAD_REPLIES)
def test_a_bad_reply_is_explained_to_the_worker(desk, reply, told, route):
    def work(assignment):
        if told in assignment.messages[-1]["content"]:
            return 'Here it is:\n```json\n{"claims": [{"text": "Up"}]}\n```\nDone.'
        return reply

    assert flow(desk, work, task("a"), route=route).run().status == "finished"
    assert [item.record.text for item in desk.agent.evidence()] == ["Up"]


@pytest.mark.parametrize("reply", ["{", WRONG])
def test_checking_is_bounded(desk, reply):
    calls = []
    work = recording(lambda assignment: reply, calls)
    assert flow(desk, work, task("a", drafts=2, attempts=1)).run().status == "blocked"
    assert len(calls) == 3


def test_a_worker_can_check_for_itself_and_sees_no_private_source(desk):
    def work(assignment):
        assert "Bid 42" not in repr(assignment)
        assert assignment.check(WRONG).rules == ["claim.symbol", "claim.quote"]
        return [{"text": "Up", "source": "deal", "quote": "Bid"}]

    sources = {"deal": {"text": "Bid 42", "private": True}}
    state = flow(desk, work, task("a", sources=sources), route="same").run()
    assert (state.status, state.current.progress.drafts_used) == ("finished", 1)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda: Choice("leap"), "no move"),
        (lambda: Choice("retry", to="worker"), "handover"),
        (lambda: Choice("branch"), "needs the `task`"),
        (lambda: Choice("branch", task="c"), "no task c"),
        (lambda: Choice("branch", task="b"), "waiting"),
        (lambda: Choice("child", task=task("kid", tools=["search"])), "fewer tools"),
        (lambda: Choice("child", task=task("kid", tools=["chart"])), "fewer tools"),
        (lambda: Choice("retry", to="nobody", handover="gone"), "no worker nobody"),
        (lambda: False, "give a Choice"),
    ],
)
def test_an_impossible_change_is_refused_and_nothing_is_written(desk, change, message):
    plan = task("a", tools=["search"]), task("b", after=["a"])
    workflow = flow(desk, learner, *plan, route="same", tools=TOOLS)
    boundary, before = workflow.step(), logged(desk)
    with pytest.raises(InputError, match=message):
        workflow.proceed(boundary, change())
    assert logged(desk) == before
    assert workflow.run().status == "finished"


def test_a_bad_plan_is_refused_before_anything_is_written(desk):
    for plan, message in [
        ([task("a"), task("a")], "two tasks"),
        ([task("a", after=["b"]), task("b")], "does not come before"),
        ([task("a", to="second")], "no worker second"),
        ([task("a", tools=["shell"])], "tool shell"),
        ([task("a", fresh=60)], "timedelta"),
        ([task("a", attempts=0)], "task a: attempts"),
    ]:
        with pytest.raises(InputError, match=message):
            flow(desk, right, *plan)
    assert logged(desk) == []
    flow(desk, right).run()
    with pytest.raises(InputError, match="new workflow name"):
        flow(desk, right, Task("a", symbol="AMD", goal="Other.")).run()


def test_as_a_tool_it_gives_labelled_claims(desk):
    tool = flow(desk, right).as_tool("Research NVDA.")
    assert tool.openai()["function"]["parameters"] == tool.anthropic()["input_schema"]
    answer = tool()
    assert answer.startswith("The workflow w is finished.")
    assert answer.count('<claim authority="none"') == 2
    assert tool() == answer


@pytest.mark.parametrize("when", ["working", "deciding"])
def test_an_operator_sees_and_stops_a_workflow_that_a_model_started(desk, when):
    def operator(now):
        if now == when:
            assert workflow_state(desk.owner, "w").current.task.task == "w/a"
            assert stop_workflow(desk.owner, "w", "Wrong day.")

    calls = []
    work = recording(lambda assignment: operator("working") or "It rose.", calls)
    tool = flow(desk, work).as_tool("Research.", lambda boundary: operator("deciding"))
    for _ in range(2):
        assert tool().startswith("The workflow w is stopped.")
    assert len(calls) == 1
    assert workflow_state(desk.auditor, "w").last.reason == "Wrong day."
