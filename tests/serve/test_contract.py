"""Every call of `Account`, on SQLite, on PostgreSQL and over HTTP."""

import re
from datetime import timedelta
from decimal import Decimal
from pathlib import Path

import pytest

from authority import Account, Envelope, InputError, Key, NotPermittedError, Order, audit, sign
from authority.core.format.commands import Halt
from authority.log import envelopes
from tests.desk import START, buy

MANDATE = "ceiling account $8,000\nrequire approval above $7,000\n"
CLAIM = "NVDA closed above resistance."


@pytest.fixture(params=["sqlite", "postgresql", "http"])
def site(request, make_site, serve):
    store = request.getfixturevalue("database") if request.param == "postgresql" else None
    site = make_site(MANDATE, store=store)
    if request.param == "http":
        serve(site)
    return site


def same(site, name, call):
    """The answer, which is exactly what the folder itself gives."""
    answer = call(getattr(site, name))
    assert answer == call(site.local(name))
    return answer


def test_orders(site):
    agent, venue = site.agent, site.venue
    assert agent.id == site.id
    assert START <= agent.now() < START + timedelta(minutes=5)
    refusal = same(site, "agent", lambda agent: agent.check(buy(100, limit=120)))
    assert (refusal.rules, refusal.fit, refusal.entry) == (["ceiling.account"], Decimal(66), None)
    assert refusal.violations[0].reached == Decimal(12_000)
    assert agent.check(buy(1, limit=100), record=True).entry == 4

    order = buy("10.5", limit="100.10", id="first", note="naïve \u202e 📈")
    first = agent.submit(order)
    assert (first.outcome, first.id, first.entry, first.replayed) == ("accepted", "first", 5, False)
    again = same(site, "agent", lambda agent: agent.submit(order))
    assert (again.replayed, again.entry, again.events) == (True, 5, first.events)
    assert agent.submit(buy(11, limit=100, id="first")).rules == ["duplicate"]
    assert same(site, "venue", lambda venue: venue.permit(5)).terms == first.events[0]
    with pytest.raises(InputError, match="admits no order"):
        venue.permit(4)

    assert agent.replace("first", quantity=20, limit=100)
    assert same(site, "venue", Account.feed).orders[0].replacement.quantity == 20
    assert venue.report_replaced("first")
    assert venue.report_fill("f1", order="first", quantity=5, price=100, fee="0.35")
    assert agent.cancel("first")
    assert venue.report_closed("first", filled=5)
    assert agent.abstain("AMD", "no edge")
    status = same(site, "agent", Account.status)
    assert (status.exposure, status.cash, status.orders) == (500, Decimal("19499.65"), ())


def test_reports(site):
    venue = site.venue
    assert venue.report_prices({"AMD": "0.000001234", "NVDA": 101})
    assert venue.report_fill("stray", symbol="AMD", side="buy", quantity=1, price=2)
    assert len(same(site, "owner", Account.incidents)) == 1
    assert venue.report_transfer(500, id="t1")
    site.now += timedelta(seconds=30)
    assert venue.report_statement(100, {"NVDA": {"quantity": 2, "price": 50}})
    assert same(site, "owner", Account.status).equity == 200


def test_owners(site):
    owner, agent = site.owner, site.agent
    assert agent.submit(buy(75, limit=100)).outcome == "held"
    assert owner.approve(same(site, "owner", Account.status).held[0])
    assert owner.halt("all", "a drill")
    assert not agent.submit(buy(1, limit=100))
    assert owner.resume("the drill is over")

    assert agent.amend("ceiling account $15,000", reason="mine").rules == ["authority"]
    assert owner.amend("ceiling account $9,000", reason="a day", until=START + timedelta(days=1))
    mandate = same(site, "worker", Account.mandate)
    assert (mandate.version, mandate.permanent.text) == (2, MANDATE)
    unsigned = owner.prepare(owner.amendment("ceiling account $15,000", reason="more room"))
    assert agent.deliver(unsigned).rules == ["signature"]
    assert agent.deliver(sign(unsigned, site.key("owner")))
    assert owner.send(Halt(level="entries"), id="stop-1")
    assert owner.send(Halt(level="entries"), id="stop-1").replayed


def test_positions(site):
    owner, agent, venue = site.owner, site.agent, site.venue
    assert venue.report_venue("paper", real=False) and venue.report_listing({"BAC.PRL": "USD"})
    assert agent.submit(Order(side="buy", notional=1050, symbol="NVDA", id="in")).quantity == 10
    assert venue.report_fill("f1", order="in", quantity=10, price=100)
    assert venue.report_correction("f1", price=99) and venue.report_split("NVDA", 2)
    assert venue.report_income(5, kind="dividend", symbol="NVDA") and venue.tick()
    protected = agent.protect("NVDA", stop_loss=45, trail="5%")
    assert venue.report_armed(protected.id, "executor")
    status = same(site, "agent", Account.status)
    assert (status.positions[0].average_price, status.positions[0].result) == (Decimal("49.5"), 5)
    assert (status.stops[0].price, status.stops[0].holder) == (Decimal("47.025"), "executor")

    assert agent.close_position("all") and venue.report_closed(protected.id)
    assert venue.permit_close("NVDA").quantity == 20
    assert venue.report_fill("f2", close="NVDA", quantity=20, price=50)
    assert same(site, "agent", Account.status).closes == ()
    assert agent.submit(buy(75, limit=100)).outcome == "held"
    assert owner.reject(owner.status().held[0], "too much") and owner.halt()
    assert same(site, "owner", lambda owner: owner.lifts()) == owner.resumption("over").lifts != ()
    assert owner.upgrade().rules == ["stale"]
    assert agent.report_facts({"NVDA": {"sector": "tech"}}).rules == ["authority"]


def test_roster(site):
    owner, first, second = site.owner, Key.generate(), Key.generate()
    assert owner.enroll("scout", "worker", first)
    assert owner.acting_as(first).identity().name == "scout"
    assert owner.rotate("scout", second)
    assert owner.acting_as(first).propose("More room.").rules == ["signature"]
    assert owner.acting_as(second).propose("More room.")
    assert owner.revoke("scout")
    with pytest.raises(NotPermittedError, match="revoked"):
        owner.acting_as(second).mandate()
    assert len(same(site, "agent", Account.matrix).principals) == 5
    assert not same(site, "agent", lambda agent: agent.may("amend", "mandate"))
    assert same(site, "agent", lambda agent: agent.may("amend", "mandate", name="owner"))


def test_the_gates_key_is_rotated(site):
    agent, new = site.agent, Key.generate()
    with pytest.raises(InputError, match="not at hand"):
        site.owner.rotate("gate", new)
    new.save(site.folder / "gate-2.key")
    assert site.owner.rotate("gate", new)
    admitted = agent.submit(buy(1, limit=100))
    assert agent.permit(admitted.entry).terms == admitted.events[0]


def test_research(site):
    agent, worker = site.agent, site.worker
    assert agent.dispatch("look", symbol="NVDA", goal="Look.", sources={"news": CLAIM})
    assert same(site, "worker", lambda worker: worker.task("look")).task.goal == "Look."
    claims = [{"text": CLAIM, "source": "news", "quote": CLAIM, "observed": START}]
    assert worker.check_draft("look", claims).claims == 1
    assert worker.submit_draft("look", claims)
    assert agent.accept("look")
    assert agent.summarise(["look"], "NVDA looks firm.")
    assert same(site, "agent", Account.tasks)[0].progress.status == "accepted"
    found = same(site, "agent", lambda agent: agent.evidence(symbol="NVDA", since=START))
    assert [item.status for item in found] == ["accepted", "derived"]

    asked = worker.propose("Raise the ceiling.", control="ceiling account $15,000")
    other = worker.propose("Trade more.")
    assert agent.comment(asked.id, "The evidence is thin.")
    assert site.owner.dismiss(other.id, "no")
    assert [filed.id for filed in same(site, "owner", Account.proposals)] == [asked.id]
    assert site.owner.send(site.owner.adoption(asked.id, reason="agreed"))
    assert same(site, "owner", lambda owner: owner.proposal(asked.id)).status == "adopted"


def test_the_log(site, tmp_path):
    for _ in range(25):
        site.agent.abstain("NVDA", "waiting")
    assert len(same(site, "auditor", lambda auditor: list(auditor.entries()))) == 28
    assert len(list(site.auditor.entries(after=26))) == 2
    checkpoint = tmp_path / "checkpoint.json"
    checkpoint.write_text(same(site, "auditor", Account.checkpoint))
    audit.export(site.auditor, tmp_path / "log.jsonl")
    assert audit.verify(tmp_path / "log.jsonl", account=site.id, checkpoint=checkpoint)
    site.auditor.close()


def test_what_is_not_granted(site):
    for name, read in [("worker", Account.status), ("agent", Account.checkpoint)]:
        with pytest.raises(NotPermittedError) as here:
            read(site.local(name))
        with pytest.raises(NotPermittedError, match=re.escape(str(here.value))):
            read(getattr(site, name))
    assert site.worker.submit(buy(1, limit=100)).rules == ["authority"]

    key = Key.generate()
    stranger, local = site.connect(key), site.local(key)
    assert stranger.submit(buy(1)) == local.submit(buy(1))
    assert stranger.check(buy(1)) == local.check(buy(1))
    assert stranger.may("propose", "orders") == local.may("propose", "orders")
    with pytest.raises(NotPermittedError, match="not enrolled"):
        stranger.mandate()


def test_what_is_never_logged(site):
    key, size = site.key("owner"), site.size()

    def command(account=site.id, kind="halt", expires=START + timedelta(minutes=1), body="{}"):
        payload = envelopes.command_payload(account, "c1", kind, expires, body)
        return envelopes.sign(Envelope(payload=payload), key)

    for envelope, rule in [
        (command(expires=START - timedelta(seconds=1)), "command.expired"),
        (command(account="0" * 64), "signature"),
        (command().model_copy(update={"payload": "{}"}), "signature"),
        (envelopes.sign(command(), Key.generate()), "signature"),
        (envelopes.sign(Envelope(payload="[" * 50_000), key), "invalid"),
        (command(kind="seize"), "invalid"),
        (command(body=f'"{"x" * (4 << 20)}"'), "invalid"),
    ]:
        refusal = site.agent.deliver(envelope)
        assert refusal.rules == [rule]
        assert refusal == site.local("agent").deliver(envelope)
    assert site.size() == size


def test_no_call_is_left_out():
    used = set(re.findall(r"\.(\w+)", Path(__file__).read_text()))
    assert {name for name in vars(Account) if not name.startswith("_")} <= used
