"""Opening trusts neither the database nor, for roster and mandate, the gate's key."""

import pytest

from authority import DamagedLogError, InputError, Key, UnavailableError
from authority.core.format.events import Amended, Enrolled
from authority.log import checkpoints, envelopes
from mandate import compile_mandate
from tests.desk import buy
from tests.gate.forgery import append, cut, sql, stored

RAISE = "ceiling account $15,000"


def damaged_at(desk, **options):
    with pytest.raises(DamagedLogError) as caught:
        desk.reopen(**options)
    return caught.value.position


def checkpoint(desk):
    return checkpoints.verify(envelopes.from_dsse(desk.owner.checkpoint(), checkpoints.CHECKPOINT))


@pytest.mark.parametrize("position", [2, 3, 4])
def test_a_changed_entry_is_named(desk, position):
    for _ in range(3):
        desk.agent.submit(buy(7, limit=1))
    changed = stored(desk)[position - 1].raw.replace(b'"quantity":"7"', b'"quantity":"1"')
    sql(desk, "UPDATE entries SET state = ? WHERE originator_version = ?", changed, position)
    assert damaged_at(desk) == position


def test_a_gap_is_named(desk):
    for _ in range(3):
        desk.agent.submit(buy(1, limit=1))
    sql(desk, "DELETE FROM entries WHERE originator_version = 3")
    assert damaged_at(desk) == 3


def test_an_entry_signed_by_another_key_is_refused(desk):
    desk.agent.abstain("NVDA", "r")
    assert append(desk, stored(desk)[-1].entry, desk.keys["agent"]) == damaged_at(desk)


def test_the_gates_key_cannot_accept_a_workers_amendment(desk):
    desk.worker.amend(RAISE, reason="r")
    events = (Amended(version=2, digest=compile_mandate(RAISE).digest),)
    entry = stored(desk)[-1].entry
    forged = append(desk, entry, outcome="accepted", violations=(), events=events, by=("owner",))
    assert damaged_at(desk) == forged


def test_the_gates_key_cannot_slip_an_enrolment_into_another_command(desk):
    desk.owner.halt()
    events = (Enrolled(name="mole", role="owner", key=Key.generate().public),)
    assert append(desk, stored(desk)[-1].entry, events=events) == damaged_at(desk)


def test_the_gates_key_cannot_bring_back_an_old_amendment(desk):
    desk.owner.amend(RAISE, reason="r")
    old = stored(desk)[-1].entry
    desk.owner.amend("ceiling account $5,000", reason="r")
    events = (old.events[0].model_copy(update={"version": 4}),)
    assert append(desk, old, events=events) == damaged_at(desk)


def test_the_gates_key_cannot_stand_in_for_a_quorum(make_desk):
    two = "require 2 owners\nceiling account $"
    desk = make_desk(two + "1", partner="owner")
    desk.owner.amend(two + "2", reason="r")
    events = (Amended(version=2, digest=compile_mandate(two + "2").digest),)
    changes = {"outcome": "accepted", "violations": (), "by": ("owner", "partner")}
    assert append(desk, stored(desk)[-1].entry, events=events, **changes) == damaged_at(desk)


def test_a_running_gate_stops_at_a_forged_entry_and_stays_stopped(desk):
    desk.agent.abstain("NVDA", "r")
    append(desk, stored(desk)[-1].entry, Key.generate())
    for _ in range(2):
        with pytest.raises(DamagedLogError):
            desk.agent.submit(buy(1, limit=1))
    cut(desk, 2)
    assert desk.agent.submit(buy(1, limit=1))


@pytest.mark.parametrize("snapshot", [False, True])
def test_a_log_behind_its_checkpoint_does_not_open(desk, snapshot):
    desk.owner.amend("ceiling account $100", reason="tighter")
    kept = checkpoint(desk)
    desk.reopen(checkpoint=kept)
    cut(desk, 1)
    assert damaged_at(desk, checkpoint=kept) == 2
    desk.reopen()
    for _ in range(2):
        desk.agent.abstain("NVDA", "another history")
    if snapshot:
        desk.gate.save_snapshot()
    assert damaged_at(desk, checkpoint=kept) == 2


def test_the_gates_key_can_be_replaced_when_it_is_lost(desk):
    admitted = desk.agent.submit(buy(1, limit=1))
    assert desk.venue.permit(admitted.entry).terms.quantity == 1
    new = Key.generate()
    with pytest.raises(InputError, match="not at hand"):
        desk.owner.rotate("gate", new)
    desk.gate_keys = [new]
    desk.reopen()
    assert desk.owner.rotate("gate", new)
    desk.reopen()
    assert desk.venue.permit(desk.agent.submit(buy(2, limit=1)).entry).terms.quantity == 2
    with pytest.raises(DamagedLogError, match="present key"):
        desk.venue.permit(admitted.entry)
    assert append(desk, stored(desk)[-1].entry, desk.gate_key) == damaged_at(desk)


def test_only_an_admission_is_a_permit(desk):
    for decision in (
        desk.agent.submit(buy(1, limit=9000)),
        desk.agent.check(buy(1, limit=1), record=True),
    ):
        with pytest.raises(InputError, match="admits no order"):
            desk.venue.permit(decision.entry)


def test_a_gate_that_is_behind_decides_again(desk):
    behind = desk.agent
    desk.reopen()
    assert desk.agent.submit(buy(80, limit=100))
    assert behind.check(buy(1, limit=100), fresh=False)
    assert behind.submit(buy(1, limit=100)).rules == ["ceiling.account"]


def test_the_gates_time_never_goes_back(desk):
    first = desk.now
    desk.wait(hours=-3)
    assert desk.owner.halt()
    assert stored(desk)[-1].entry.time == first


@pytest.mark.parametrize("deleted", ["= 3", "> 1"], ids=["one row before a halt", "the tail"])
def test_a_running_gate_writes_nothing_over_deleted_rows(desk, deleted):
    desk.agent.abstain("NVDA", "r")
    running = desk.agent
    desk.reopen()
    desk.agent.abstain("NVDA", "r")
    desk.owner.halt("all")
    sql(desk, f"DELETE FROM entries WHERE originator_version {deleted}")
    before = sql(desk, "SELECT count(*) FROM entries")
    with pytest.raises(DamagedLogError):
        running.submit(buy(1, limit=1))
    assert sql(desk, "SELECT count(*) FROM entries") == before


def test_an_entry_that_could_not_be_read_back_is_not_written(desk, monkeypatch):
    monkeypatch.setattr("authority.log.lines.MAX_LINE_BYTES", 4000)
    decision = desk.worker.propose("x" * 3000)
    assert (decision.rules, decision.entry, len(stored(desk))) == (["invalid"], None, 1)


@pytest.mark.parametrize("time", ["2999-12-31T23:00:00-05:00", "1900-01-01T00:00:00+05:00"])
def test_a_time_is_bounded_as_it_is_stored(desk, time):
    with pytest.raises(InputError, match="outside the years"):
        desk.agent.dispatch("t", symbol="A", goal="g", sources={"s": {"text": "x", "time": time}})


def test_an_order_whose_answer_is_lost_can_be_sent_again(desk, monkeypatch):
    send = desk.gate.send

    def lose_the_answer(envelope):
        send(envelope)
        raise UnavailableError("lost")

    with monkeypatch.context() as patch:
        patch.setattr(desk.gate, "send", lose_the_answer)
        with pytest.raises(UnavailableError) as caught:
            desk.agent.submit(buy(1, limit=1))
    assert desk.agent.submit(buy(1, limit=1, id=caught.value.order)).replayed
