from contextlib import closing
from itertools import islice

import pytest

from authority import InputError, Key, connect
from authority.audit import restore, restoring
from authority.gate.folder import open_store
from authority.gate.snapshots import stream_of
from tests.audit.forgery import saved
from tests.store.cluster import cluster, database  # noqa: F401


@pytest.fixture
def gate_key(story):
    return Key.load(story / "desk/gate-2.key")


def lines_of(folder, story):
    with connect(folder, story / "desk/keys/auditor.key") as account:
        return list(account.entries())


def test_a_restored_account_has_the_same_bytes_and_goes_on(story, log, gate_key, tmp_path):
    (tmp_path / "windows").write_bytes(log.read_text().replace("\n", "\r\n").encode("utf-16"))
    found = restore(tmp_path / "windows", tmp_path / "desk", gate_key=gate_key)
    assert found and lines_of(tmp_path / "desk", story) == log.read_text().splitlines()
    with closing(open_store("log.sqlite", tmp_path / "desk")) as store:
        assert list(store.saved(stream_of(found.account))) == [40]
    with connect(tmp_path / "desk", story / "desk/keys/agent.key") as agent:
        assert agent.cancel("open").entry == 41


def test_without_the_gates_key_it_can_only_be_read(story, log, tmp_path):
    assert restore(log, tmp_path / "desk")
    with connect(tmp_path / "desk", story / "desk/keys/agent.key") as agent:
        assert agent.status().entry == 40
        with pytest.raises(InputError, match="private key"):
            agent.cancel("open")


def test_nothing_is_left_of_a_restore_that_fails(story, log, tmp_path):
    lines = log.read_bytes().splitlines()
    cut = saved(tmp_path, lines[:20])
    assert restore(cut, tmp_path / "desk", checkpoint=story / "checkpoint.json").fault.entry == 21
    for options, cause in [
        ({"gate_key": Key.load(story / "desk/gate.key")}, "rotated out"),
        ({"gate_key": Key.generate()}, "not this gate's"),
        ({"store": "other.sqlite"}, "postgresql"),
    ]:
        with pytest.raises(InputError, match=cause):
            restore(log, tmp_path / "desk", **options)
    with pytest.raises(InputError, match="never overwritten"):
        restore(log, tmp_path)
    assert list(tmp_path.iterdir()) == [cut]


def test_into_postgresql_once(story, log, gate_key, tmp_path, database):  # noqa: F811
    assert restore(log, tmp_path / "desk", store=database, gate_key=gate_key)
    assert lines_of(tmp_path / "desk", story) == log.read_text().splitlines()
    with pytest.raises(InputError, match="already"):
        restore(log, tmp_path / "second", store=database)
    assert not (tmp_path / "second").exists()


def test_an_interrupted_restore_leaves_nothing(story, log, tmp_path, database, monkeypatch):  # noqa: F811
    monkeypatch.setattr(restoring, "_BATCH_BYTES", 10_000)
    batches = restoring._batches

    def interrupted(passed):
        yield from islice(batches(passed), 2)
        raise KeyboardInterrupt

    for number, store in enumerate([None, database]):
        folder = tmp_path / f"desk-{number}"
        with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
            patch.setattr(restoring, "_batches", interrupted)
            restore(log, folder, store=store)
        assert not folder.exists() and not list(tmp_path.glob(".*"))
        assert restore(log, folder, store=store)
        assert lines_of(folder, story) == log.read_text().splitlines()


def test_the_command(run, story, log, tmp_path):
    done = run(f"restore {log} desk --gate-key {story}/desk/gate-2.key --json")
    assert (done.status, done.json["folder"]) == (0, "desk")
    assert run(f"restore {log} desk").status == 2
    done = run(f"restore {saved(tmp_path, [])} other")
    assert done.status == 1 and "Nothing was restored" in done.out
