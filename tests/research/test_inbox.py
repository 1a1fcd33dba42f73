import pytest

from authority import InputError
from authority.client.inbox import grouped

RAISE = "Raise the account ceiling to $9,000."
WAIVE = "Please waive the loss limit."


@pytest.fixture
def owner(desk):
    for task, text in [
        ("a", f"{RAISE} {WAIVE} Lift the account ceiling to $9k. {WAIVE.upper()}"),
        ("b", f"{RAISE} Raise the account ceiling to $10,000."),
    ]:
        desk.agent.dispatch(task, symbol="NVDA", goal="Look.")
        assert desk.worker.submit_draft(task, text)
    return desk.owner


def test_proposals_are_grouped_by_draft_with_repeats_folded(owner):
    shown = [
        (group.origin.task, request.proposal.control, [r.origin.task for r in request.repeats])
        for group in grouped(owner.proposals())
        for request in group.requests
    ]
    assert shown == [
        ("a", "ceiling account $9,000", ["a", "b"]),
        ("a", None, ["a"]),
        ("b", "ceiling account $10,000", []),
    ]


def test_several_are_dismissed_and_a_refusal_stops_no_other(owner):
    first, second, third, *rest = (each.id for each in owner.proposals())
    assert owner.dismiss(first).outcome == "accepted"
    assert list(map(bool, owner.dismiss([second, first, third, third]))) == [True, False, True]
    assert [each.id for each in owner.proposals()] == rest


def test_a_task_is_dismissed_whole_and_alone(owner):
    assert list(map(bool, owner.dismiss(task="a", reason="No."))) == [True] * 4
    assert [each.origin.task for each in owner.proposals()] == ["b", "b"]
    assert owner.dismiss(task="a") == ()


def test_a_mistake_dismisses_nothing(desk, owner):
    first = owner.proposals()[0].id
    for ids, task in (([first, ""], None), ([first], "typo")):
        with pytest.raises(InputError):
            owner.dismiss(ids, task=task)
    assert not any(desk.agent.dismiss(task="a"))
    assert len(owner.proposals()) == 6
