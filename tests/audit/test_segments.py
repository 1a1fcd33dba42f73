import gzip
import threading
from itertools import pairwise

import pytest

from authority import InputError
from authority.audit import export, segments, verify
from authority.audit.verification import joined, replay_of
from tests.audit.forgery import entries_of, saved, sealed
from tests.desk import Desk, buy

ENTRIES = 301


@pytest.fixture(scope="module")
def long(tmp_path_factory):
    """Three batches: entries 1 to 128, 129 to 256, and the rest."""
    desk = Desk(tmp_path_factory.mktemp("long"), "ceiling account $200")
    for _ in range(ENTRIES - 1):
        desk.agent.submit(buy(1, limit=1))
    yield desk
    desk.store.close()


def apart(path, checkpoint=None):
    replay = replay_of([], checkpoint=checkpoint)
    whole = segments.Segment(str(path), None, replay.checkpoint, False)
    return joined(replay, segments.check_apart(whole, [1, 2]))


def damaged(desk, kind, places):
    entries = entries_of(desk)
    for at in places:
        entry = entries[at - 1]
        if kind == "command":
            entry["command"]["signatures"] = entries[1]["command"]["signatures"]
        elif kind == "decision":
            entry["events"] = []
        elif kind == "repeat":
            entries[at - 1] = entries[1]
    lines = sealed(entries, desk.gate_key)
    for at in places:
        if kind == "byte":
            lines[at - 1] = lines[at - 1].replace(b'"tzdata":"', b'"tzdata":"x')
        elif kind == "gap":
            del lines[at - 1]
    return lines


@pytest.mark.parametrize(
    ("kind", "places"),
    [
        ("none", []),
        ("command", [129, 300]),
        ("decision", [150]),
        ("repeat", [257]),
        ("byte", [128, 200]),
        ("gap", [256]),
    ],
)
def test_segments_find_what_one_job_does(long, tmp_path, kind, places):
    path = saved(tmp_path, damaged(long, kind, places))
    found = apart(path)
    assert found == verify(path)
    assert found.entries == min(places, default=ENTRIES + 1) - 1


@pytest.fixture
def another_thread():
    done = threading.Event()
    thread = threading.Thread(target=done.wait)
    thread.start()
    yield
    done.set()
    thread.join()


def test_processes_are_started_afresh_beside_a_thread(long, tmp_path, another_thread):
    path = saved(tmp_path, damaged(long, "repeat", [290]))
    assert apart(path) == verify(path, jobs=3) == verify(path)


def test_segments_whose_processes_fail_are_checked_here(
    long, tmp_path, monkeypatch, another_thread
):
    monkeypatch.setenv("PYTHONHOME", str(tmp_path))
    checkpoint = tmp_path / "checkpoint.json"
    checkpoint.write_text(long.auditor.checkpoint())
    lines = damaged(long, "none", [])
    for kept, fault in ((lines, None), (lines[:-1], ENTRIES)):
        found = apart(saved(tmp_path, kept), checkpoint)
        assert found == verify(saved(tmp_path, kept), checkpoint=checkpoint)
        assert (found.fault and found.fault.entry) == fault


@pytest.mark.parametrize("jobs", [1, 2, 4, 1000])
def test_cuts_leave_no_segment_empty(jobs):
    for count in (0, 1, 15, 20, 40, 300, 10**4):
        starts = segments.cuts(count, jobs)
        assert len(starts) < jobs
        assert not starts or all(a < b for a, b in pairwise([0, *starts, count]))
    assert len(segments.cuts(300, min(jobs, 4))) == min(jobs, 4) - 1


def test_a_packed_export_is_the_same_log(long, tmp_path, run):
    plain, packed = tmp_path / "log.jsonl", tmp_path / "log.jsonl.gz"
    for path in (plain, packed, packed):
        assert export(long.auditor, path) == ENTRIES
    assert gzip.decompress(packed.read_bytes()) == plain.read_bytes()
    assert verify(packed) == verify(plain) == apart(packed)
    for command in (f"log {packed}", f"report {packed} r.html", f"restore {packed} restored"):
        assert run(command).status == 0
    packed.write_bytes(packed.read_bytes()[:-500])
    assert "cut or damaged" in verify(packed).fault.reason


def test_a_file_that_unpacks_to_too_much_is_refused(tmp_path):
    (tmp_path / "log.gz").write_bytes(gzip.compress(b" " * (40 << 20)))
    with pytest.raises(InputError, match="over 100 times its size"):
        verify(tmp_path / "log.gz", jobs=2)
