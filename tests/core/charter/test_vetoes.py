"""A guardian can stop anything and start nothing. Each case is one row."""

import pytest

from authority import Key, Resume, sign
from authority.audit import verify
from authority.core.format.commands import Approve, Reject
from tests.desk import buy, sell

MANDATE = "ceiling account $20,000\nrequire approval above $5,000\nrequire 2 owners"


@pytest.fixture
def desk(make_desk):
    """It holds 10 NVDA, and `big` waits for approval."""
    desk = make_desk(MANDATE, guardian="guardian", partner="owner")
    desk.venue.report_statement(50_000, {"NVDA": {"quantity": 10, "price": 100}})
    desk.agent.submit(buy(60, limit=100, id="big"))
    (desk.held,) = desk.guardian.status().held
    return desk


def amend(desk, text):
    assert desk.owner.amend(text, reason="r", cosigners=[desk.keys["partner"]])


def sent_by_owner(desk):
    desk.agent.cancel("big")
    desk.owner.submit(buy(60, limit=100, id="own"))
    (desk.held,) = desk.guardian.status().held


def other_terms(desk):
    desk.held = desk.held.model_copy(update={"hash": "f" * 64})


# What comes first, then the rules that refuse an approval and a rejection.
ANSWERS = {
    "nothing": (lambda d: None, [], []),
    "it lapses": (lambda d: d.wait(minutes=15), ["unknown"], ["unknown"]),
    "it is cancelled": (lambda d: d.agent.cancel("big"), ["unknown"], ["unknown"]),
    "it is approved": (lambda d: d.owner.approve(d.held), ["unknown"], ["unknown"]),
    "it is rejected": (lambda d: d.owner.reject(d.held), ["unknown"], ["unknown"]),
    "its sender is revoked": (lambda d: d.owner.revoke("agent"), ["unknown"], ["unknown"]),
    "other terms": (other_terms, ["stale"], ["stale"]),
    "a halt": (lambda d: d.guardian.halt(), ["halted"], []),
    "a tighter mandate": (lambda d: amend(d, "ceiling account $3,000"), ["ceiling.account"], []),
    "the guardian is revoked": (lambda d: d.owner.revoke("guardian"), ["signature"], ["signature"]),
    # With an owner's key and a guardian's, one person would get past the quorum.
    "an owner's order under a quorum": (sent_by_owner, ["quorum"], []),
}


@pytest.mark.parametrize("verb", ["approve", "reject"])
@pytest.mark.parametrize("name", ANSWERS)
def test_a_guardian_answers_a_held_order(desk, tmp_path, name, verb):
    first, *rules = ANSWERS[name]
    first(desk)
    before = len(desk.owner.status().orders)
    decision = getattr(desk.guardian, verb)(desk.held)
    assert decision.rules == rules[verb == "reject"]
    assert len(desk.owner.status().orders) == before + (verb == "approve" and bool(decision))
    assert verify(desk.export(tmp_path / "log.jsonl"))


def test_the_agent_learns_why_and_cannot_bring_a_rejected_order_back(desk):
    assert desk.guardian.reject(desk.held, "Too large")
    order = desk.agent.order("big")
    assert (order.status, order.reason) == ("rejected", "Too large")
    assert desk.agent.submit(buy(60, limit=100, id="big")).replayed
    assert (desk.owner.status().held, desk.owner.status().exposure) == ((), 1000)


@pytest.mark.parametrize(
    ("signers", "rules"),
    [
        (["guardian"], ["authority"]),
        (["guardian", "owner"], ["quorum"]),
        (["owner", "guardian"], ["quorum"]),
        (["guardian", "owner", "partner"], []),
    ],
)
def test_a_guardian_counts_towards_no_quorum(desk, signers, rules):
    stop = desk.guardian.halt().entry
    first, *others = signers
    resume = Resume(stop=stop, reason="r")
    assert getattr(desk, first).send(resume, cosigners=map(desk.keys.get, others)).rules == rules


@pytest.mark.parametrize("body", [Approve, Reject])
def test_the_agent_gains_nothing_by_signing_beside_a_guardian(desk, body):
    envelope = desk.agent.prepare(body(order="big", hash=desk.held.hash))
    both = sign(sign(envelope, desk.keys["agent"]), desk.keys["guardian"])
    assert desk.agent.deliver(both).rules == ["authority"]


def test_a_guardian_only_ever_tightens_a_halt_and_closes_through_it(desk):
    assert desk.guardian.halt("all", "Odd fills") and desk.guardian.halt("entries")
    assert desk.owner.status().halt == "all"
    assert desk.agent.submit(sell(10, limit=100)).rules == ["halted"]
    assert desk.guardian.submit(sell(10, limit=100)).rules == ["authority"]
    assert desk.guardian.close_position("all")
    (close,) = desk.venue.feed().closes
    assert (close.closer, close.by, close.waiting) == ("veto", "guardian", None)


@pytest.mark.parametrize("role", ["guardian", "data"])
def test_the_first_edition_has_neither_role(make_desk, role):
    desk = make_desk(rules=1)
    refused = desk.owner.enroll("new", role, Key.generate())
    assert refused.rules == ["invalid"]
    assert desk.owner.upgrade() and desk.owner.enroll("new", role, Key.generate())


@pytest.mark.parametrize(
    ("rules", "spare", "words"),
    [
        (2, {}, "If one of their keys is lost, too few owner keys are left"),
        (2, {"spare": "owner"}, "If more than 1 of their keys are lost"),
        (1, {}, "If one of their keys is lost, too few owner keys are left"),
    ],
)
def test_a_refusal_says_when_too_few_owner_keys_are_left(make_desk, rules, spare, words):
    desk = make_desk(MANDATE, rules, partner="owner", **spare)
    for refused in (desk.owner.rotate("partner", Key.generate()), desk.owner.resume("r")):
        assert refused.rules == ["quorum"]
        assert words in (refused.warnings[0] if rules == 1 else refused.violations[0].message)
    assert (words in list(desk.auditor.entries())[-1]) == (rules > 1)
