"""Who can change what. Each case is one row."""

from datetime import timedelta

import pytest

from authority import Enroll, InputError, Key, NotPermittedError, Resume, Revoke, Rotate, sign
from authority.core.format import commands
from authority.log import envelopes
from mandate import compile_mandate
from tests.desk import buy
from tests.gate.forgery import stored

RAISE = "ceiling account $15,000"
TWO = "ceiling account $8,000\nrequire 2 owners"
VETO = {"owner", "guardian"}

COMMANDS = {
    "amend": (lambda a: a.amend(RAISE, reason="r", base=1), {"owner"}),
    "halt": (lambda a: a.halt(), VETO),
    "halt all": (lambda a: a.halt("all", close=True), VETO),
    "approve": (lambda a: a.send(commands.Approve(order="o", hash="0" * 64)), VETO),
    "reject": (lambda a: a.send(commands.Reject(order="o", hash="0" * 64)), VETO),
    "close": (lambda a: a.close_position("NVDA"), VETO | {"agent"}),
    "withdraw": (lambda a: a.close_position("NVDA", withdraw=True), {"owner"}),
    "protect": (lambda a: a.protect("NVDA", stop_loss=1), {"owner", "agent"}),
    "cancel": (lambda a: a.cancel("o"), {"owner", "agent"}),
    "replace": (lambda a: a.replace("o", quantity=1), {"owner", "agent"}),
    "upgrade": (lambda a: a.upgrade(), {"owner"}),
    "dismiss": (lambda a: a.dismiss("proposal:1.1"), {"owner"}),
    "facts": (lambda a: a.report_facts({"NVDA": {"sector": "chips"}}), {"data"}),
    "alarm": (lambda a: a.report_alarm("m", halt=True), {"venue"}),
    "resume": (lambda a: a.resume("r", stop=0), {"owner"}),
    "enroll": (lambda a: a.enroll("new", "owner", Key.generate()), {"owner"}),
    "revoke": (lambda a: a.revoke("auditor"), {"owner"}),
    "rotate": (lambda a: a.rotate("auditor", Key.generate()), {"owner"}),
    "order": (lambda a: a.submit(buy(1, limit=1)), {"owner", "agent"}),
    "check": (lambda a: a.check(buy(1, limit=1)), {"owner", "agent"}),
    "abstain": (lambda a: a.abstain("NVDA", "r"), {"owner", "agent"}),
    "dispatch": (lambda a: a.dispatch("t", symbol="NVDA", goal="g"), {"owner", "agent"}),
    "propose": (lambda a: a.propose("more"), {"owner", "agent", "worker"}),
    "prices": (lambda a: a.report_prices({"NVDA": 1}), {"venue"}),
    "statement": (lambda a: a.report_statement(1), {"venue"}),
    "transfer": (lambda a: a.report_transfer(1), {"venue"}),
    "fill": (lambda a: a.report_fill("f", symbol="A", side="buy", quantity=1, price=1), {"venue"}),
}
READS = {
    "mandate": (lambda a: a.mandate(), {"owner", "agent", "worker", "auditor"}),
    "matrix": (lambda a: a.matrix(), {"owner", "agent", "worker", "auditor"}),
    "status": (lambda a: a.status(), {"owner", "agent", "venue", "auditor"}),
    "feed": (lambda a: a.feed(), {"owner", "agent", "venue", "auditor"}),
    "evidence": (lambda a: a.evidence(), {"owner", "agent", "auditor"}),
    "proposals": (lambda a: a.proposals(), {"owner", "agent", "auditor"}),
    "tasks": (lambda a: a.tasks(), {"owner", "agent", "worker", "auditor"}),
    "entries": (lambda a: list(a.entries()), {"owner", "auditor"}),
    "checkpoint": (lambda a: a.checkpoint(), {"owner", "auditor"}),
}


@pytest.mark.parametrize("name", COMMANDS)
def test_a_command_is_for_its_roles_alone(make_desk, name):
    desk, (send, roles) = make_desk(guardian="guardian", data="data"), COMMANDS[name]
    for role in sorted(desk.keys, key=lambda role: role in roles):
        rules = send(getattr(desk, role)).rules
        assert ("authority" not in rules) == (role in roles), role
    assert send(desk.signing_with(Key.generate())).rules == ["signature"]


@pytest.mark.parametrize("name", READS)
def test_a_read_is_for_its_roles_alone(make_desk, name):
    desk, (read, roles) = make_desk(guardian="guardian", data="data"), READS[name]
    allowed = set()
    for role, key in {**desk.keys, "stranger": Key.generate()}.items():
        try:
            read(desk.signing_with(key))
            allowed.add(role)
        except NotPermittedError:
            continue
    assert allowed == roles | {"guardian"}


def test_the_matrix_gives_its_reason_and_entry(desk):
    desk.owner.amend(f"{RAISE}\nworker may observe book", reason="r")
    granted = desk.agent.may("observe", "book", name="worker")
    assert (bool(granted), granted.entry) == (True, 2)
    assert "line 2 of mandate version 2" in granted.reason
    assert (desk.agent.may("amend", "mandate").entry, bool(desk.agent.may("amend", "book"))) == (
        1,
        False,
    )
    assert not desk.signing_with(Key.generate()).may("observe", "mandate")
    assert not desk.owner.may("observe", "mandate", name="nobody")


def test_who_may_not_observe_the_book_gets_no_figures(make_desk):
    desk = make_desk("ceiling account $8,000\nworker may propose orders")
    for decision in (
        desk.worker.check(buy(100, limit=120)),
        desk.worker.submit(buy(100, limit=120)),
    ):
        assert (decision.rules, decision.fit) == (["ceiling.account"], None)
        assert "12,000" not in repr(decision)
        assert decision.violations[0].reached is None
    held = desk.worker.submit(buy(1, limit=120, id="w1"))
    assert (held.outcome, held.id, held.events) == ("held", "w1", ())
    assert desk.venue.status().controls == ()


@pytest.mark.parametrize(
    ("body", "signers", "rules"),
    [
        (Resume(stop=0, reason=""), ["owner"], ["quorum"]),
        (Resume(stop=0, reason=""), ["owner", "agent"], ["quorum"]),
        (Resume(stop=0, reason=""), ["agent", "owner", "partner"], []),
        (Resume(stop=9, reason=""), ["owner", "partner"], ["stale"]),
        (Enroll(name="x", role="worker", key=Key.generate().public), ["owner"], ["quorum"]),
        (Rotate(name="agent", key=Key.generate().public), ["owner"], ["quorum"]),
        (Revoke(name="agent"), ["partner"], []),
        (Revoke(name="agent", key="0" * 64), ["partner"], ["stale"]),
        (Revoke(name="nobody"), ["partner"], ["unknown"]),
        (Revoke(name="partner"), ["owner"], ["quorum"]),
        (Revoke(name="partner"), ["owner", "partner"], ["quorum"]),
        (commands.Halt(level="all"), ["partner"], []),
    ],
)
def test_quorum(make_desk, body, signers, rules):
    desk = make_desk(TWO, partner="owner")
    first, *others = signers
    assert getattr(desk, first).send(body, cosigners=[desk.keys[n] for n in others]).rules == rules


def test_an_amendment_cannot_need_more_owners_than_there_are(desk):
    assert desk.owner.amend(TWO, reason="r").rules == ["quorum"]
    assert desk.owner.revoke("owner").rules == ["quorum"]
    assert desk.owner.amend(RAISE, reason="r").warnings
    assert not desk.owner.enroll("spare", "owner", Key.generate()).warnings


def test_a_quorum_refusal_uses_up_no_id_and_a_stripped_copy_is_a_replay(make_desk):
    desk = make_desk(TWO, partner="owner", third="owner")
    once = sign(
        desk.agent.prepare(desk.agent.amendment(TWO + "\n", reason="r")), desk.keys["owner"]
    )
    assert desk.agent.deliver(once).rules == ["quorum"]
    assert desk.agent.deliver(once).replayed
    thrice = sign(sign(once, desk.keys["partner"]), desk.keys["third"])
    assert desk.agent.deliver(thrice)
    stripped = thrice.model_copy(update={"signatures": thrice.signatures[1:]})
    assert desk.agent.deliver(stripped).replayed
    assert desk.owner.mandate().signers == ("owner", "partner", "third")


def test_controls_must_be_those_of_the_text(desk):
    body = desk.owner.amendment("ceiling account $100", reason="r")
    loose = body.model_copy(update={"mandate": compile_mandate(RAISE)})
    assert desk.owner.send(loose).rules == ["invalid"]
    assert desk.owner.status().ceiling == 8000


def test_a_drafter_cannot_show_signers_a_false_diff(desk):
    body = desk.agent.amendment(RAISE, reason="r")
    assert desk.owner.send(body.model_copy(update={"against": (RAISE,)})).rules == ["stale"]
    desk.owner.amend("ceiling account $20,000", reason="r", until=desk.now + timedelta(hours=1))
    hiding = desk.agent.amendment(RAISE, reason="r").model_copy(
        update={"against": ("ceiling account $8,000",)}
    )
    assert desk.owner.send(hiding).rules == ["stale"]
    honest = sign(desk.agent.prepare(hiding), desk.keys["owner"])
    desk.wait(hours=2)
    assert desk.agent.deliver(honest)


@pytest.mark.parametrize(
    "weak",
    ["01" + "00" * 31, "00" * 32, "ec" + "ff" * 30 + "7f", "ff" * 32],
    ids=["identity", "zero", "order-two", "off-curve"],
)
def test_weak_keys_are_refused(desk, weak):
    assert desk.owner.enroll("weak", "agent", weak).rules == ["invalid"]
    assert desk.owner.rotate("agent", weak).rules == ["invalid"]


def test_a_key_has_one_role_and_never_returns(desk):
    old = desk.keys["agent"]
    assert desk.owner.enroll("twin", "worker", old).rules == ["conflict"]
    assert desk.owner.enroll("twin", "worker", desk.gate_key).rules == ["conflict"]
    assert desk.owner.enroll("agent", "agent", Key.generate()).rules == ["conflict"]
    desk.agent.submit(buy(1, limit=1, id="o1"))
    desk.keys["agent"] = Key.generate()
    assert desk.owner.rotate("agent", desk.keys["agent"])
    assert desk.signing_with(old).cancel("o1").rules == ["signature"]
    assert desk.owner.enroll("twin", "worker", old).rules == ["conflict"]
    assert desk.venue.feed().orders[0].revoked
    assert desk.agent.cancel("o1")


@pytest.mark.parametrize(
    ("account", "valid", "rule"),
    [
        ("f" * 64, timedelta(minutes=1), "signature"),
        (None, timedelta(microseconds=-1), "command.expired"),
        (None, timedelta(days=32), "command.expired"),
    ],
)
def test_what_is_not_for_here_and_now_writes_nothing(desk, account, valid, rule):
    payload = envelopes.command_payload(
        account or desk.id, "x", "halt", desk.now + valid, '{"level":"all"}'
    )
    decision = desk.owner.deliver(
        envelopes.sign(envelopes.Envelope(payload=payload), desk.keys["owner"])
    )
    assert (decision.rules, decision.entry) == ([rule], None)
    assert desk.owner.status().entry == 1


def test_ids_belong_to_their_signer_and_order_ids_to_the_account(desk):
    assert desk.agent.check(buy(1, limit=1, id="o1"), record=True)
    assert desk.worker.submit(buy(1, limit=1, id="o1")).rules == ["authority"]
    first = desk.agent.submit(buy(1, limit=1, id="o1"))
    desk.wait(days=40)
    again = desk.agent.submit(buy("1.0", limit=1, id="o1"))
    assert (again.replayed, again.entry, first.replayed) == (True, first.entry, False)
    assert desk.agent.check(buy(1, limit=1, id="o1")).rules == ["duplicate"]
    assert desk.owner.submit(buy(1, limit=1, id="o1")).rules == ["duplicate"]
    assert desk.owner.status().exposure == 1


def test_adopting_a_proposal_starts_from_the_permanent_mandate(make_desk):
    desk = make_desk("ceiling account $8,000\nceiling order $1,000")
    proposal = desk.worker.propose("More", control="ceiling order $2,000").id
    desk.owner.amend("ceiling account $50,000", reason="r", until=desk.now + timedelta(hours=1))
    assert desk.agent.comment(proposal, "The chart agrees")
    assert desk.owner.send(desk.owner.adoption(proposal, reason="r"))
    assert desk.owner.mandate().text.split("\n")[:2] == [
        "ceiling account $8,000",
        "ceiling order $2,000",
    ]
    filed = desk.owner.proposal(proposal)
    assert (filed.status, filed.reasons[0].author) == ("adopted", "agent")
    assert desk.owner.dismiss(proposal).rules == ["unknown"]


@pytest.mark.parametrize("name", ["worker", "gate"])
def test_a_signed_rotation_is_stale_once_the_name_has_another_key(desk, name):
    abandoned, chosen = Key.generate(), Key.generate()
    desk.gate_keys += [abandoned, chosen]
    desk.reopen()
    old = sign(desk.agent.prepare(Rotate(name=name, key=abandoned.public)), desk.keys["owner"])
    new = sign(desk.agent.prepare(Rotate(name=name, key=chosen.public)), desk.keys["owner"])
    assert desk.agent.deliver(new)
    assert desk.agent.deliver(old).rules == ["stale"]


@pytest.mark.parametrize(
    "body", [Revoke(name="worker"), Rotate(name="worker", key=Key.generate().public)]
)
def test_a_file_about_one_holder_of_a_name_does_nothing_to_the_next(desk, body):
    signed = sign(desk.agent.prepare(body), desk.keys["owner"])
    assert desk.owner.revoke("worker")
    with pytest.raises(InputError, match="nobody named worker"):
        desk.agent.prepare(body)
    assert desk.owner.enroll("worker", "owner", Key.generate())
    assert desk.agent.deliver(signed).rules == ["stale"]

    unnamed = envelopes.command_payload(desk.id, "x", body.kind, desk.now, body.signed_form())
    with pytest.raises(InputError, match="does not name the key"):
        sign(envelopes.Envelope(payload=unnamed), desk.keys["owner"])


@pytest.mark.parametrize(
    "later", [lambda d: d.owner.halt("all"), lambda d: d.agent.propose("p"), lambda d: True]
)
def test_an_old_resume_stays_stale_when_a_temporary_mandate_lapses(make_desk, later):
    desk = make_desk("ceiling account $80,000\nceiling loss $500 per day")
    desk.venue.report_statement(0, {"NVDA": {"quantity": 100, "price": 100}})
    desk.venue.report_prices({"NVDA": 90})
    tripping = "ceiling account $80,000\nceiling loss $5,000 per day\nceiling loss $0 per week"
    desk.owner.amend(tripping, reason="r", until=desk.now + timedelta(hours=1))
    desk.owner.halt()
    resume = Resume(stop=desk.owner.status().stop, reason="r")
    signed = sign(desk.agent.prepare(resume), desk.keys["owner"])
    assert later(desk)
    desk.wait(hours=1)
    assert desk.agent.deliver(signed).rules == ["stale"]
    assert desk.owner.resume("seen") and desk.agent.check(buy(1, limit=90))


def test_every_halt_and_trip_has_a_number_of_its_own(make_desk):
    desk = make_desk("ceiling account $80,000\nceiling loss $500 per day")
    desk.venue.report_statement(0, {"NVDA": {"quantity": 100, "price": 100}})
    looser = "ceiling account $80,000\nceiling loss $5,000 per day"
    desk.owner.amend(looser, reason="r", until=desk.now + timedelta(hours=1))
    desk.venue.report_prices({"NVDA": 90})
    first, stops = desk.owner.halt().entry, []
    for step in (lambda: desk.wait(hours=1), lambda: desk.owner.halt("all"), desk.owner.halt):
        step()
        stops.append(desk.owner.status().stop)
    assert stops == [first + 1, first + 2, first + 3]
    assert desk.owner.resume("seen", stop=first + 1).rules == ["stale"]


def test_a_copy_of_what_uses_no_id_is_still_a_replay(desk):
    desk.agent.dispatch("t", symbol="NVDA", goal="g", drafts=2)
    desk.agent.submit(buy(1, limit=1, id="o1"))
    desk.agent.dispatch("u", symbol="NVDA", goal="g")
    for send in (
        lambda: desk.worker.check_draft("t", "NVDA rose today."),
        lambda: desk.agent.check(buy(1, limit=1), record=True),
        lambda: desk.agent.submit(buy(2, limit=1, id="o1")),
        lambda: desk.owner.submit(buy(1, limit=1, id="o1")),
        lambda: desk.owner.dispatch("u", symbol="NVDA", goal="g"),
    ):
        first = send()
        again = desk.gate.send(stored(desk)[-1].entry.command)
        assert (again.replayed, again.entry, again.rules) == (True, first.entry, first.rules)
    assert "attempts" not in desk.worker.check_draft("t", "NVDA fell today.").rules
