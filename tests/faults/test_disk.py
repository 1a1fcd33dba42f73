"""A full disk and a read-only folder: a clear error, nothing lost, and recovery."""

import os
import resource
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest

from authority import InputError, UnavailableError, audit, connect, create_account
from tests.faults.accounts import MANDATE, check_intact, lot, make_account, receipt
from tests.faults.children import NOBODY, drop_privileges, in_child, limit


@pytest.fixture
def small_disk(tmp_path):
    disk = tmp_path / "disk"
    disk.mkdir()
    mount = ["mount", "-t", "tmpfs", "-o", "size=1m", "tmpfs", disk]
    if not shutil.which("mount") or subprocess.run(mount, capture_output=True).returncode:
        pytest.skip("this user may not mount a tmpfs; the file size limit stands in for it")
    yield disk
    subprocess.run(["umount", "--lazy", disk], check=True)


@pytest.fixture
def folder():
    """An account that a child can still reach, and owns, once it has dropped its privileges."""
    with tempfile.TemporaryDirectory() as name:
        account = make_account(Path(name, "desk"))
        if os.geteuid() == 0:
            for path in (Path(name), *Path(name).rglob("*")):
                os.chown(path, NOBODY, NOBODY)
        yield account


def fill_up(disk, spare_bytes):
    ballast = disk / "ballast"
    ballast.write_bytes(bytes(max(0, shutil.disk_usage(disk).free - spare_bytes)))
    return ballast


def write_through_a_fault(folder, begin, end):
    """Orders until one fails, then the same order once the fault is over. Gives the receipts."""
    with connect(folder, "agent") as agent:
        receipts, first = [], agent.status().entry
        begin()
        with pytest.raises(UnavailableError, match="free space"):
            for number in range(200):
                order_id = f"o{first}-{number}"
                receipts.append(receipt(agent.submit(lot(order_id)), order_id))
        assert agent.status().entry == first + len(receipts)
        end()
        retried = agent.submit(lot(order_id))
        assert (retried.entry, retried.replayed) == (first + len(receipts) + 1, False)
        return [*receipts, receipt(retried, order_id)]


def test_a_full_disk(small_disk, tmp_path):
    folder, receipts = make_account(small_disk / "desk"), []
    for spare in (0, 4096, 8192, 30_000, 100_000, 300_000):
        receipts += write_through_a_fault(
            folder, lambda spare=spare: fill_up(small_disk, spare), (small_disk / "ballast").unlink
        )
        check_intact(folder, receipts, tmp_path / "log.jsonl")
    assert len(receipts) > 12


def test_a_disk_that_is_full_from_the_start(small_disk):
    folder = make_account(small_disk / "desk")
    export = folder.with_suffix(".jsonl")
    with connect(folder, "auditor") as auditor:
        kept, ballast = export.read_bytes(), fill_up(small_disk, 0)
        with pytest.raises(InputError, match="No space left"):
            audit.export(auditor, export)
    assert export.read_bytes() == kept
    for spare in range(0, 80_000, 8192):
        ballast.unlink()
        fill_up(small_disk, spare)
        with pytest.raises((InputError, UnavailableError), match="space"):
            create_account(small_disk / "new", MANDATE, cash=1)
        assert sorted(os.listdir(small_disk)) == ["ballast", "desk", "desk.jsonl"]
    ballast.unlink()
    check_intact(folder, [])


def test_a_file_size_limit(folder):
    def work(size):
        drop_privileges()
        usual = resource.getrlimit(resource.RLIMIT_FSIZE)[0]
        return write_through_a_fault(
            folder,
            lambda: limit(resource.RLIMIT_FSIZE, size),
            lambda: limit(resource.RLIMIT_FSIZE, usual),
        )

    receipts = []
    # Sizes that are no multiple of a page cut a write short in the middle.
    for size in (0, 1, 5_000, 33_333, 100_001, 300_007):
        receipts += in_child(lambda size=size: work(size))
        check_intact(folder, receipts)
    assert len(receipts) > 12


@pytest.mark.parametrize("locked", ["the folder", "the log", "both"])
def test_a_read_only_folder(folder, locked):
    def refused():
        drop_privileges()
        with (
            pytest.raises(UnavailableError, match="permissions"),
            connect(folder, "agent") as agent,
        ):
            agent.submit(lot("o1"))

    def accepted():
        drop_privileges()
        with connect(folder, "agent") as agent:
            return receipt(agent.submit(lot("o1")), "o1")

    log = folder / "log.sqlite"
    before = log.read_bytes()
    log.chmod(0o644 if locked == "the folder" else 0o444)
    folder.chmod(0o700 if locked == "the log" else 0o500)
    in_child(refused)
    assert log.read_bytes() == before
    folder.chmod(0o700)
    for path in folder.glob("log.sqlite*"):
        path.chmod(0o644)
    retried = in_child(accepted)
    assert retried[-1] == "accepted"
    check_intact(folder, [retried])


def test_nothing_is_made_in_a_read_only_folder(folder):
    def work():
        drop_privileges()
        with pytest.raises(InputError, match="Permission denied"):
            create_account(locked / "new", MANDATE)
        with connect(folder, "auditor") as auditor, pytest.raises(InputError, match="denied"):
            audit.export(auditor, locked / "log.jsonl")

    locked = folder.with_name("locked")
    locked.mkdir(0o555)
    in_child(work)
    assert os.listdir(locked) == []
