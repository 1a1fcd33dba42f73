"""Whatever reaches the gate gets a decision, and the account still opens and verifies."""

import json
from collections import Counter
from datetime import timedelta
from random import Random

import pytest

from authority import Envelope, InputError, audit
from authority.core.format.commands import BODIES
from authority.log import envelopes
from tests.desk import buy
from tests.faults.bodies import examples, furnish
from tests.faults.mutations import EFFORT, damaged_bytes, damaged_json

MANDATE = """
timezone Pacific/Kiritimati
ceiling account 900% of equity
ceiling turnover $900,000 per rolling 31d
ceiling loss $900,000 per month
ceiling drawdown 99%
require price newer than 1h
require approval above $1,500
ceiling loss 90% per position then close
ceiling exposure 1% of equity for each sector then warn
ceiling risk 900% of equity
ceiling stops 3 per rolling 6h then pause 1h
"""
SENDERS = {"amend": "owner", "veto": "owner", "report": "venue"}


@pytest.fixture
def furnished(make_desk):
    def make():
        desk = make_desk(MANDATE, rival="agent", partner="owner", data="data")
        furnish(desk)
        assert desk.agent.submit(buy(20, limit=100)).outcome == "held"
        return desk

    return make


def payload(desk, kind, body, command_id):
    expires = (desk.now + timedelta(minutes=5)).isoformat()
    return {"account": desk.id, "id": command_id, "kind": kind, "expires": expires, "body": body}


def signed(desk, kind, text):
    special = {"draft": "worker", "submit": "worker", "facts": "data"}
    sender = special.get(kind) or SENDERS.get(BODIES[kind].needs[0], "agent")
    return envelopes.sign(Envelope(payload=text), desk.keys[sender])


def views(desk):
    auditor = desk.auditor
    seen = [auditor.status(), auditor.feed(), auditor.mandate(), auditor.matrix()]
    seen += [*auditor.tasks(), *auditor.evidence(), *auditor.proposals(), *auditor.incidents()]
    return [view.model_dump(mode="json") for view in seen], desk.agent.check(buy(3))


def check_unharmed(desk, caplog):
    before = views(desk)
    desk.reopen()
    assert views(desk) == before
    desk.gate.save_snapshot()
    desk.reopen()
    assert views(desk) == before
    assert not caplog.records
    verification = audit.verify(desk.export(desk.path.with_suffix(".jsonl")))
    assert verification, str(verification)


def test_signed_but_malformed_bodies_of_every_kind(furnished, caplog):
    seen = Counter()
    for seed in range(8 * EFFORT):
        random, desk = Random(seed), furnished()
        for number in range(8):
            bodies = examples(desk, number)
            assert bodies.keys() == BODIES.keys()
            for kind, body in bodies.items():
                fields = payload(desk, kind, damaged_json(random, body), f"{kind}-{number}")
                try:
                    decision = desk.gate.send(signed(desk, kind, json.dumps(fields)))
                except InputError as error:
                    assert kind == "rotate" and "not at hand" in str(error)
                    continue
                assert decision or decision.violations[0].message
                seen.update([(kind, *decision.rules), decision.outcome])
        check_unharmed(desk, caplog)
    assert [kind for kind in BODIES if not seen[kind, "invalid"]] == []
    assert seen["accepted"] > 150


def test_signed_but_malformed_payloads(furnished, caplog):
    random, desk, seen = Random(0), furnished(), Counter()
    for number in range(20 * EFFORT):
        for kind, body in examples(desk, number).items():
            fields = payload(desk, kind, body, f"{kind}-{number}")
            if random.random() < 0.5:
                text = damaged_bytes(random, json.dumps(fields).encode()).decode(errors="replace")
            else:
                outer = damaged_json(random, fields | {"body": None})
                text = json.dumps(outer | {"body": body} if isinstance(outer, dict) else outer)
            seen.update(desk.gate.send(signed(desk, kind, text)).rules or ["accepted"])
    check_unharmed(desk, caplog)
    assert all(seen[rule] for rule in ("invalid", "signature", "command.expired", "accepted"))


def test_damaged_envelopes_write_nothing(furnished):
    random, desk, seen = Random(0), furnished(), Counter()
    halt = payload(desk, "halt", {"level": "all"}, "halt")
    text = envelopes.to_dsse(signed(desk, "halt", json.dumps(halt)))
    first = desk.gate.send(envelopes.from_dsse(text))
    for number in range(2000 * EFFORT):
        if number % 2:
            damaged = damaged_bytes(random, text.encode())
        else:
            damaged = json.dumps(damaged_json(random, json.loads(text)))
        try:
            decision = desk.gate.send(envelopes.from_dsse(damaged))
        except InputError:
            seen["unreadable"] += 1
        else:
            assert decision.replayed or decision.rules == ["signature"], damaged
            seen[decision.outcome] += 1
    assert desk.auditor.status().entry == first.entry
    assert seen["unreadable"] > 500 and seen["refused"] > 50
