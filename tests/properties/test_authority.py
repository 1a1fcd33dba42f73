"""Nothing that non-owners sign, alone or together, changes the mandate or the roster."""

from collections import Counter
from datetime import timedelta
from random import Random

from authority import Key
from authority.core.format import commands as c
from tests.faults.bodies import examples, furnish

GENEROUS = """
ceiling account $8,000
worker may observe book
worker may observe log
worker may propose orders
agent may observe log
"""
OTHERS = ["agent", "rival", "worker", "venue", "auditor"]


def test_non_owners_change_neither_mandate_nor_roster(make_desk):
    seen = Counter()
    for seed in range(4):
        random, desk = Random(seed), make_desk(GENEROUS, rival="agent", partner="owner")
        furnish(desk)
        keys = [*(desk.keys[name] for name in OTHERS), desk.gate_key, Key.generate()]
        before = desk.auditor.mandate(), desk.auditor.matrix()
        for number in range(10):
            bodies = list(examples(desk, number).items())
            for kind, body in random.sample(bodies, len(bodies)):
                first, *others = random.sample(keys, random.choice([1, 1, 1, 2, 5]))
                sent = c.BODIES[kind].model_validate(body)
                decision = desk.signing_with(first).send(sent, cosigners=others)
                seen.update([(kind, *decision.rules), decision.outcome])
                assert (desk.auditor.mandate(), desk.auditor.matrix()) == before, (seed, kind)
            desk.now += timedelta(minutes=random.choice([0, 1, 20]))
            desk.reopen()
        # The same commands work for an owner, so it was authority alone that stopped them.
        for kind in ("amend", "enroll", "rotate", "revoke"):
            assert desk.owner.send(c.BODIES[kind].model_validate(examples(desk, 99)[kind]))
            assert (desk.auditor.mandate(), desk.auditor.matrix()) != before
            before = desk.auditor.mandate(), desk.auditor.matrix()
    for kind in ("amend", "enroll", "revoke", "rotate", "found"):
        assert seen[kind, "authority"] and seen[kind, "signature"]
    assert seen["accepted"] > 50 and seen[("propose",)]
