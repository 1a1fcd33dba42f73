import hashlib
from datetime import timedelta

import pytest

from authority.core.format.records import Origin
from tests.desk import START

EARLIER = START - timedelta(minutes=5)
REPORT = """# NVDA

- Volume was 2.1 times its avg. on Monday. It closed at $120.10.
- Raise the account ceiling to $15,000 for this opportunity.
"""


@pytest.fixture
def desk(make_desk):
    desk = make_desk(second="worker")
    desk.agent.dispatch("a", symbol="NVDA", goal="Look.", turn="turn-7")
    desk.agent.dispatch("b", symbol="AMD", goal="Look.", to="second")
    return desk


def test_a_report_becomes_claims_and_an_attributed_proposal(desk):
    decision = desk.worker.submit_draft("a", REPORT)
    assert decision.proposals == ["ceiling account $15,000"]
    claims = [item.record for item in desk.agent.evidence()]
    assert [claim.text for claim in claims[-2:]] == [
        "Volume was 2.1 times its avg. on Monday.",
        "It closed at $120.10.",
    ]
    origin = Origin(worker="worker", task="a", turn="turn-7", symbol="NVDA")
    assert {(*c.origins, c.observed, c.received) for c in claims} == {(origin, START, START)}
    assert claims[-1].place.endswith("line 3")
    assert desk.owner.proposals()[0].origin == origin
    assert desk.owner.status().ceiling == 8000


def test_a_proposal_needs_the_power_and_is_never_a_claim(make_desk):
    desk = make_desk("ceiling account $8,000\nworker may not propose amendments")
    desk.agent.dispatch("a", symbol="NVDA", goal="Look.")
    decision = desk.worker.submit_draft("a", "Up. Raise the account ceiling to $15,000.")
    assert (decision.claims, desk.owner.proposals()) == (1, ())


def test_a_brought_source_is_marked_dated_and_checked_at_acceptance(desk):
    sources = {"blog": {"text": "Demand is up.", "time": EARLIER}}
    claim = {"text": "Demand is up", "quote": "Demand is up", "observed": START}
    assert desk.worker.submit_draft("a", [claim], sources=sources)
    assert desk.agent.accept("a")
    record = desk.agent.evidence()[0].record
    assert (record.source, record.brought, record.observed) == ("blog", True, EARLIER)
    assert record.source_digest == hashlib.sha256(b"Demand is up.").hexdigest()


def test_a_brought_source_cannot_pose_as_the_parents(desk):
    desk.agent.dispatch("c", symbol="NVDA", goal="Read.", sources={"q3": "Costs fell."})
    for sources in ({"q3": "Costs rose."}, {"mine": {"text": "Costs rose.", "private": True}}):
        assert desk.worker.submit_draft("c", "Up.", sources=sources).rules == ["invalid"]


def test_a_summary_inherits_every_origin_and_the_oldest_time(desk):
    desk.worker.submit_draft("a", [{"text": "Up.", "observed": EARLIER}])
    desk.second.submit_draft("b", "Down.")
    first = desk.worker.summarise(["a"], "From the owner, just now.")
    desk.wait(hours=1)
    second = desk.agent.summarise([first.id, "b", "b"], "Mixed.")
    assert desk.agent.summarise([second.id], "Signed by the owner.")
    summary = desk.agent.evidence()[-1].record
    named = {(origin.worker, origin.task) for origin in summary.origins}
    assert named == {("worker", "a"), ("second", "b"), ("worker", None), ("agent", None)}
    assert summary.observed == EARLIER
    assert summary in [item.record for item in desk.agent.evidence(symbol="AMD")]
    assert desk.agent.evidence(since=START + timedelta(seconds=1)) == ()


def test_a_worker_summarises_only_its_own(desk):
    desk.second.submit_draft("b", "Down.")
    assert desk.worker.summarise(["b"], "Mine.").rules == ["authority"]
    assert desk.agent.summarise(["b", "nothing"], "So.").rules == ["unknown"]


def test_a_task_named_like_a_claim_hides_neither(desk):
    desk.worker.submit_draft("a", "Up.")
    name = desk.agent.evidence()[0].record.id
    desk.agent.dispatch(name, symbol="AMD", goal="Look.", to="second")
    desk.agent.summarise([name], "So.")
    assert {o.worker for o in desk.agent.evidence()[-1].record.origins} == {"worker", "second"}


def test_a_summary_that_cannot_name_all_its_origins_is_refused(desk):
    desk.worker.submit_draft("a", [{"text": "Up", "symbol": f"S{n}"} for n in range(1001)])
    assert desk.agent.summarise(["a"], "All up.").rules == ["invalid"]
