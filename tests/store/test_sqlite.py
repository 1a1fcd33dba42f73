import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from authority import UnavailableError
from authority.store.locks import FileLock
from authority.store.sqlite import open_sqlite
from tests.desk import buy


@pytest.fixture
def path(tmp_path):
    open_sqlite(tmp_path / "log", create=True).close()
    return tmp_path / "log"


def test_the_version_moves_with_every_write_and_no_read(path):
    with closing(open_sqlite(path)) as store, closing(sqlite3.connect(path)) as outsider:
        first = store.version()
        assert store.read("a", 0, 1) == [] and store.version() == first
        store.append("a", 1, b"line")
        second = store.version()
        with outsider:
            outsider.execute("DELETE FROM entries")
        assert len({first, second, store.version()}) == 3


def test_a_check_sees_a_halt_by_another_gate_of_the_same_store(desk):
    agent = desk.agent
    assert agent.check(buy(1, limit=1)) and agent.check(buy(1, limit=1))
    desk.reopen()
    assert desk.owner.halt()
    assert agent.check(buy(1, limit=1)).rules == ["halted"]


def test_commits_are_durable_whatever_the_build_prefers(path):
    with (
        closing(open_sqlite(path)) as store,
        store.entries.datastore.transaction(commit=False) as c,
    ):
        for pragma, wanted in (("synchronous", 2), ("fullfsync", 1), ("journal_mode", "wal")):
            c.execute(f"PRAGMA {pragma}")
            assert c.fetchone()[0] == wanted


def test_a_writer_that_could_not_connect_does_not_block_the_next(path):
    with closing(open_sqlite(path)) as store:
        away = path.rename(path.with_name("away"))
        with pytest.raises(UnavailableError):
            store.append("a", 1, b"line")
        away.rename(path)
        assert store.append("a", 1, b"line")


def test_closing_under_other_threads_gives_them_an_error(path):
    def use(store):
        with pytest.raises(UnavailableError, match="closed"):
            while True:
                store.version()
                store.read("a", 0, 500)

    with closing(open_sqlite(path)) as store:
        store.append("a", 1, *[b"line"] * 500)
    with ThreadPoolExecutor(4) as threads:
        for _ in range(30):
            store = open_sqlite(path)
            users = [threads.submit(use, store) for _ in range(4)]
            store.read("a", 0, 500)
            store.close()
            for user in users:
                user.result()


def test_a_lock_has_one_holder(tmp_path):
    with closing(FileLock(tmp_path / "lock")) as one, closing(FileLock(tmp_path / "lock")) as other:
        assert one.take() and not other.take()
        one.release()
        assert other.take() and not one.take()
        other.close()
        assert one.take()
