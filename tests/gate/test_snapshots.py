import json

import pytest

from authority import DamagedLogError, Key
from authority.gate import snapshots
from authority.log import lines
from tests.desk import buy
from tests.gate.forgery import append, sql, stored

MANDATE = """\
ceiling account $8,000
ceiling turnover $3,000 per rolling 24h
ceiling loss $100 per day
require approval above $1,500
"""


@pytest.fixture
def busy(make_desk, monkeypatch):
    monkeypatch.setattr(snapshots, "INTERVAL", 5)
    desk = make_desk(MANDATE)
    desk.venue.report_statement(10_000)
    desk.owner.amend(MANDATE.replace("8,000", "5,000"), reason="tighter")
    for number in range(6):
        desk.agent.submit(buy(2, limit=100, id=f"o{number}", stop_loss=90))
        desk.venue.report_fill(f"f{number}", order=f"o{number}", quantity=2, price=100)
    desk.agent.submit(buy(16, limit=100, id="held"))
    desk.worker.propose("More")
    desk.venue.report_prices({"NVDA": 91})
    return desk


def assert_remembers(desk, status):
    assert desk.owner.status() == status
    assert desk.agent.submit(buy(2, limit=100, id="o0", stop_loss=90)).replayed
    assert desk.venue.report_fill("f0", order="o0", quantity=2, price=100).events == ()
    assert [proposal.text for proposal in desk.owner.proposals()] == ["More"]


def latest(desk):
    return next(iter(desk.store.saved(snapshots.stream_of(desk.id), 1).items()))


def rewrite(desk, position, raw):
    where = "originator_id = ? AND originator_version = ?"
    sql(
        desk,
        f"UPDATE snapshots SET state = ? WHERE {where}",
        raw,
        snapshots.stream_of(desk.id),
        position,
    )


def test_opening_from_a_snapshot_reads_nothing_before_it_but_authority(busy, caplog):
    status = busy.owner.status()
    assert status.held and status.tripped and latest(busy)[0] == 15
    sql(busy, "UPDATE entries SET state = 'x' WHERE originator_version BETWEEN 5 AND 14")
    busy.reopen()
    assert_remembers(busy, status)
    assert caplog.messages == []


FORGERIES = {
    "names no position": lambda desk, raw: lines.wrap(
        lines.unwrap(raw)[0].replace(b'"lineage":[1,3]', b'"lineage":[%d]' % 2**70),
        Key.generate(),
        snapshots.SNAPSHOT,
    ),
    "changed": lambda desk, raw: raw.replace(b'"cash":"', b'"cash":"9'),
    "cut short": lambda desk, raw: raw[:50],
    "another key": lambda desk, raw: lines.wrap(
        lines.unwrap(raw)[0], Key.generate(), snapshots.SNAPSHOT
    ),
    "hides a tightening": lambda desk, raw: lines.wrap(
        lines.unwrap(raw)[0].replace(b'"lineage":[1,3]', b'"lineage":[1]'),
        desk.gate_key,
        snapshots.SNAPSHOT,
    ),
}


@pytest.mark.parametrize("forgery", FORGERIES)
def test_a_bad_snapshot_is_ignored_with_a_warning(busy, caplog, forgery):
    status = busy.owner.status()
    position, raw = latest(busy)
    rewrite(busy, position, FORGERIES[forgery](busy, raw))
    busy.reopen()
    assert_remembers(busy, status)
    assert "ignoring the snapshot at entry 15" in caplog.text


@pytest.mark.parametrize("damage", ["DELETE FROM snapshots", "UPDATE snapshots SET state = '0 0'"])
@pytest.mark.parametrize("pages", ["%/keys/%", "%/moves/%", "%/%"])
def test_damaged_pages_lose_nothing(busy, caplog, damage, pages):
    status = busy.owner.status()
    sql(busy, f"{damage} WHERE originator_id LIKE ?", pages)
    busy.reopen()
    assert set(busy.agent.check(buy(19, limit=100)).rules) == {"ceiling.loss", "ceiling.turnover"}
    assert_remembers(busy, status)
    assert "ignoring the snapshots" in caplog.text


def test_two_gates_that_snapshot_in_turn_both_remember_everything(busy):
    gates = [busy.gate, busy.another_gate()]
    for number in range(20):
        busy.gate = gates[number // 3 % 2]
        assert busy.venue.report_transfer(1, id=f"t{number}").events
    busy.reopen()
    for number in range(20):
        assert not busy.venue.report_transfer(1, id=f"t{number}").events


def plant_a_snapshot_without_the_halt(desk):
    desk.owner.halt("all")
    desk.gate.save_snapshot()
    position, raw = latest(desk)
    body = lines.unwrap(raw)[0].replace(b'"halt":"all"', b'"halt":null')
    rewrite(desk, position, lines.wrap(body, desk.gate_key, snapshots.SNAPSHOT))


@pytest.mark.parametrize("new_one_kept", [False, True])
def test_rotating_the_gates_key_retires_its_snapshots(desk, new_one_kept):
    plant_a_snapshot_without_the_halt(desk)
    desk.gate_keys.append(Key.generate())
    desk.reopen()
    bystander = desk.owner
    desk.reopen()
    assert desk.owner.rotate("gate", desk.gate_keys[-1])
    if not new_one_kept:
        sql(desk, "DELETE FROM snapshots WHERE originator_version > 2")
    desk.reopen()
    assert desk.owner.status().halt == bystander.status().halt == "all"


def test_opening_reads_no_page_for_the_trades_after_a_snapshot(busy, monkeypatch):
    busy.gate.save_snapshot()
    monkeypatch.setattr(snapshots, "INTERVAL", 1000)
    busy.owner.resume("r")
    assert busy.agent.submit(buy(2, limit=90, id="late", stop_loss=80))
    for name in ("a", "b"):
        busy.venue.report_fill(name, order="late", quantity=1, price=90)
    busy.venue.report_transfer(1, id="t")
    read = []
    monkeypatch.setattr(snapshots.Snapshots, "_read_page", lambda _, name: read.append(name) or b"")
    busy.reopen()
    assert (busy.gate.seen()[0], read) == (23, [])


def plant(desk, earlier, key):
    """An earlier snapshot, with its lineage, tied to the log's last entry."""
    head = stored(desk)[-1]
    tie = {"position": head.entry.position, "head": head.hash}
    body = json.dumps(json.loads(lines.unwrap(earlier)[0]) | tie).encode()
    desk.store.save(
        head.entry.position,
        {snapshots.stream_of(desk.id): lines.wrap(body, key, snapshots.SNAPSHOT)},
    )


def test_a_snapshot_cannot_leave_out_the_amendment_that_it_is_tied_to(desk, caplog):
    desk.gate.save_snapshot()
    assert desk.owner.amend("ceiling account $1,000", reason="tighter")
    plant(desk, latest(desk)[1], desk.gate_key)
    desk.reopen()
    assert desk.owner.status().ceiling == 1000
    assert "ignoring the snapshot at entry 2" in caplog.text


def test_a_snapshot_cannot_leave_out_the_rotation_that_a_checkpoint_names(desk):
    desk.agent.abstain("NVDA", "r")
    desk.gate.save_snapshot()
    earlier, entry = latest(desk)[1], stored(desk)[-1].entry
    desk.gate_keys.append(Key.generate())
    desk.reopen()
    assert desk.owner.rotate("gate", desk.gate_keys[-1])
    seen = desk.gate.seen()
    append(desk, entry, desk.gate_key, basis=entry.basis)
    plant(desk, earlier, desk.gate_key)
    with pytest.raises(DamagedLogError, match="entry 3"):
        desk.reopen(seen=seen)


def test_an_order_stands_if_the_snapshot_after_it_cannot_be_saved(desk, monkeypatch, caplog):
    monkeypatch.setattr(snapshots, "INTERVAL", 1)
    sql(desk, "DROP TABLE snapshots")
    assert desk.agent.submit(buy(1, limit=1)).entry == 2
    assert "after entry 2" in caplog.text
