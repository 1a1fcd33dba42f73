"""The frozen fixture, which every release must open and verify."""

import logging
import shutil
from contextlib import closing
from pathlib import Path

from authority import connect
from authority.audit import restore, verify
from authority.gate.folder import open_store, read_settings

FIXTURE = Path(__file__).parent / "format1"
ACCOUNT = read_settings(FIXTURE / "desk").account


def test_its_export_verifies_and_restores(tmp_path):
    known = {"account": ACCOUNT, "checkpoint": FIXTURE / "checkpoint.json"}
    found = verify(FIXTURE / "log.jsonl", every_signature=True, **known)
    assert found and found.entries == 40
    assert restore(FIXTURE / "log.jsonl", tmp_path / "desk", **known)


def test_its_folder_opens_from_the_snapshot_and_takes_a_command(tmp_path, caplog):
    folder = shutil.copytree(FIXTURE / "desk", tmp_path / "desk")
    shutil.copy(FIXTURE / "checkpoint.json", folder)
    with closing(open_store("log.sqlite", folder)) as store:
        assert 25 in store.saved(ACCOUNT)
    with caplog.at_level(logging.WARNING), connect(folder, "owner") as owner:
        assert list(owner.entries()) == (FIXTURE / "log.jsonl").read_text().splitlines()
        book = owner.status()
        assert (book.version, book.exposure, book.cash, book.incidents) == (2, 8329, 15_019, 1)
        assert owner.task("t1").progress.status == "accepted"
        assert owner.cancel("open").entry == 41
    assert not caplog.records
