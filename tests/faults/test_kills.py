import itertools
import os
import signal
import time
from collections import Counter
from functools import partial
from random import Random

from authority import Account, connect
from authority.client.link import LocalLink
from authority.gate.folder import open_gate
from tests.faults.accounts import check_intact, key_of, lot, make_account, receipt
from tests.faults.children import Child

ACCOUNTS, KILLS_EACH = 6, 40


def write_for_ever(folder, name, tell):
    """Two orders to each close, so that the account soon stands at its ceiling."""
    gate, _ = open_gate(folder)
    agent = Account(LocalLink(gate), key_of(folder, "agent"))
    venue = agent.acting_as(key_of(folder, "venue"))
    for number in itertools.count():
        for order_id in (f"{name}-{number}a", f"{name}-{number}b"):
            tell(("order", order_id))
            tell(("done", receipt(agent.submit(lot(order_id)), order_id)))
        oldest = agent.status().orders[0].id
        tell(("closed", oldest))
        tell(("done", receipt(venue.report_closed(oldest), oldest, "closed")))
        tell(("snapshot", None))
        gate.save_snapshot()
        tell(("saved", None))


def killed_writer(folder, name, random):
    """What a writer told before it was killed, a moment into a write of some kind."""
    child, told = Child(partial(write_for_ever, folder, name)), []
    target = random.choice(["order", "closed", "snapshot"])
    for message in child.messages():
        told.append(message)
        if message[0] == target:
            break
    time.sleep(random.random() * 0.002)
    os.kill(child.pid, signal.SIGKILL)
    told += child.messages()
    assert child.wait() == -signal.SIGKILL
    return told


def test_kill_9_during_writes_loses_nothing_that_was_acknowledged(tmp_path, caplog):
    random, seen = Random(0), Counter()
    for number in range(ACCOUNTS):
        folder, receipts, in_flight = make_account(tmp_path / f"desk-{number}"), [], []
        for kill in range(KILLS_EACH):
            told = killed_writer(folder, kill, random)
            receipts += [what for tag, what in told if tag == "done"]
            tag, order_id = told[-1]
            seen[tag] += 1
            if tag == "order":
                in_flight.append(order_id)
            # Otherwise it is the next writer that meets what the kill left behind.
            if random.random() < 0.25:
                with connect(folder, "auditor") as auditor:
                    assert auditor.status().entry >= max(receipts, default=[0])[0]
        logged = check_intact(folder, receipts)
        seen.update(outcome for *_, outcome in logged)
        with connect(folder, "agent") as agent:
            for order_id in in_flight:
                decision = agent.submit(lot(order_id))
                was_written = any(each[1:3] == ("order", order_id) for each in logged)
                assert decision.replayed == was_written
                seen["written, unanswered" if was_written else "not written"] += 1
                receipts.append(receipt(decision, order_id))
        check_intact(folder, receipts)
    assert seen["order"] + seen["closed"] + seen["snapshot"] >= 200, seen
    for case in ("snapshot", "written, unanswered", "not written", "refused"):
        assert seen[case], seen
    assert not caplog.records, "a snapshot was left half written"
