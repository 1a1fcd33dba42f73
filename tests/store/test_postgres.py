import logging
import os
import signal
import sqlite3
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path
from urllib.parse import quote

import pytest

from authority import (
    DamagedLogError,
    InputError,
    Key,
    UnavailableError,
    audit,
    connect,
    create_account,
)
from authority.gate.folder import open_store
from tests.desk import buy
from tests.store.cluster import PASSWORD, sql

MANDATE = "ceiling account $8,000"


@pytest.fixture
def agent(database, tmp_path):
    folder = tmp_path / "desk"
    with create_account(folder, MANDATE, cash=20_000, store=database) as owner:
        owner.acting_as(Key.load(folder / "keys/venue.key")).report_prices({"NVDA": 100})
        yield owner.acting_as(Key.load(folder / "keys/agent.key"))


@pytest.fixture
def outsider(database):
    """A connection that is not the gate's."""
    import psycopg

    with psycopg.connect(database) as connection:
        yield connection


def setting(store, name):
    with store.entries.datastore.get_connection() as connection:
        return connection.execute("SELECT current_setting(%s) AS it", [name]).fetchone()["it"]


def test_an_account_opens_by_the_url_alone(agent, database, tmp_path):
    keys = {"key": tmp_path / "desk/keys/agent.key", "gate_key": tmp_path / "desk/gate.key"}
    with connect(database, **keys) as other:
        assert other.submit(buy(50, limit=100))
    assert agent.submit(buy(50, limit=100)).fit == 30


def test_many_make_the_tables_at_once(database):
    together = threading.Barrier(8)

    def create(number):
        together.wait()
        store = open_store(database, create=True)
        try:
            return store.append("same", 1, b"line")
        finally:
            store.close()

    with ThreadPoolExecutor(8) as threads:
        assert sorted(threads.map(create, range(8))) == [False] * 7 + [True]


def test_a_gate_needs_only_to_read_and_add(agent, database, tmp_path):
    sql(
        database,
        "CREATE ROLE clerk LOGIN PASSWORD 'clerk'; GRANT USAGE ON SCHEMA public TO clerk;"
        " GRANT SELECT, INSERT ON entries, snapshots TO clerk",
    )
    url = f"postgresql://clerk:clerk@{database.rpartition('@')[2]}"
    with connect(url, tmp_path / "desk/keys/agent.key", gate_key=tmp_path / "desk/gate.key") as it:
        assert it.submit(buy(1, limit=100))
    open_store(url, create=True).close()


def test_an_export_is_restored_into_a_database(desk, database, tmp_path):
    assert desk.owner.halt()
    log = desk.export(tmp_path / "log.jsonl")
    assert audit.restore(log, tmp_path / "again", gate_key=desk.gate_key, store=database)
    with connect(tmp_path / "again", desk.keys["owner"]) as owner:
        assert owner.resume("restored").entry == 3


def test_opening_makes_no_tables(database):
    with pytest.raises(InputError, match="no tables of a log"):
        open_store(database)
    assert sql(database, "SELECT * FROM pg_tables WHERE schemaname = 'public'") == []


def test_the_whole_url_counts(cluster, database, tmp_path, monkeypatch):
    sql(database, "CREATE SCHEMA desks")
    options = quote("-c search_path=desks -c lock_timeout=7s -c synchronous_commit=off")
    name = database.rpartition("/")[2]
    socket_url = f"postgresql://gate@{quote(str(cluster.folder), safe='')}:{cluster.port}/{name}"
    monkeypatch.setenv("PGPASSWORD", PASSWORD)
    store = open_store(f"{socket_url}?options={options}", create=True)
    assert store.append("one", 1, b"line")
    assert sql(database, "SELECT originator_id FROM desks.entries") == [("one",)]
    assert setting(store, "lock_timeout") == "7s"
    assert setting(store, "statement_timeout") == "10s"
    assert setting(store, "synchronous_commit") == "on"
    store.close()

    monkeypatch.delenv("PGPASSWORD")
    passwords = tmp_path / "pgpass"
    passwords.write_text(f"*:*:*:gate:{PASSWORD}\n")
    passwords.chmod(0o600)
    monkeypatch.setenv("PGPASSFILE", str(passwords))
    store = open_store(f"{socket_url}?options={options}")
    assert store.accounts() == ["one"]
    store.close()
    with pytest.raises(InputError, match="SSL"):
        open_store(f"{database}?sslmode=require")


@pytest.mark.parametrize(
    "url",
    [
        "postgresql://gate:hunter2@{at}/postgres",
        "postgresql://gate@{at}/postgres?password=hunter2",
        "postgresql://gate:hunter2@{at}/postgres?no_such=1",
        "postgresql://gate:hunter2@{at}/postgres?sslmode=maybe",
        "postgresql://gate:hunter2@{at}/postgres?connect_timeout=soon",
        "postgresql://gate:a@hunter2@{at}/postgres",
        "postgresql://gate:hunter2/a@{at}/postgres",
        "postgresql://gate:1/hunter2@{at}/postgres",
        "postgresql://gate:hunter2%zz@{at}/postgres",
        "postgresql://gate:hunter2%ff@{at}/postgres",
        "postgresql://gate:hunter2@[{at}/postgres",
    ],
)
def test_no_password_is_shown(cluster, caplog, url):
    caplog.set_level(logging.DEBUG)
    for name in ("psycopg", "psycopg.pool"):
        caplog.set_level(logging.DEBUG, name)
    with pytest.raises(InputError) as raised:
        open_store(url.format(at=f"127.0.0.1:{cluster.port}"))
    assert "hunter2" not in str(raised.value) + caplog.text
    assert raised.value.__context__ is None or raised.value.__suppress_context__


def test_down_is_an_error_and_back_needs_no_help(cluster, agent):
    cluster.stop()
    try:
        with pytest.raises(UnavailableError, match="check that it runs"):
            agent.submit(buy(1, limit=100, id="a"))
        with pytest.raises(UnavailableError):
            agent.check(buy(1, limit=100))
    finally:
        cluster.start()
    assert agent.submit(buy(1, limit=100, id="a")).replayed is False


def test_a_dropped_idle_connection_costs_no_command(agent, database):
    others = "FROM pg_stat_activity WHERE application_name = 'mandate-authority'"
    assert sql(database, f"SELECT pg_terminate_backend(pid, 5000) {others}")
    assert agent.submit(buy(1, limit=100))


def test_locked_is_an_error(agent, outsider):
    outsider.execute("LOCK TABLE entries IN EXCLUSIVE MODE")
    with pytest.raises(UnavailableError, match="lock timeout"):
        agent.submit(buy(80, limit=100))
    outsider.rollback()
    assert agent.submit(buy(80, limit=100))


def test_full_is_an_error(agent, database):
    sql(
        database,
        "CREATE FUNCTION no_room() RETURNS trigger LANGUAGE plpgsql AS"
        " $$BEGIN RAISE disk_full USING MESSAGE = 'No space left on device'; END$$;"
        "CREATE TRIGGER no_room BEFORE INSERT ON entries EXECUTE FUNCTION no_room()",
    )
    with pytest.raises(UnavailableError, match="No space left"):
        agent.submit(buy(80, limit=100))
    assert agent.status().exposure == 0
    sql(database, "DROP TRIGGER no_room ON entries")
    assert agent.submit(buy(80, limit=100))


def test_silence_is_an_error_and_a_late_append_counts_once(agent, database, monkeypatch):
    monkeypatch.setattr("authority.store.postgres.SILENCE_SECONDS", 0.3)
    ours = "application_name = 'mandate-authority' AND datname = current_database()"
    ((backend,),) = sql(database, f"SELECT pid FROM pg_stat_activity WHERE {ours}")
    os.kill(backend, signal.SIGSTOP)
    try:
        with pytest.raises(UnavailableError, match="stopped answering"):
            agent.submit(buy(50, limit=100, id="a"))
    finally:
        os.kill(backend, signal.SIGCONT)
    monkeypatch.undo()
    assert agent.submit(buy(50, limit=100, id="a"))
    assert agent.status().exposure == 5000


def test_accounts_do_not_wait_on_each_other(agent, database, outsider):
    outsider.execute("INSERT INTO entries VALUES ('another', 1, 'entry', '')")
    assert agent.submit(buy(1, limit=100))


def test_nothing_follows_an_entry_that_the_database_has_lost(agent, database):
    last = agent.submit(buy(1, limit=100)).entry
    sql(database, "DELETE FROM entries WHERE originator_version = %s", last)
    with pytest.raises(DamagedLogError, match="removed or changed"):
        agent.submit(buy(1, limit=100))
    # The database holds to that too, should it lose the entry after the gate has looked.
    with closing(open_store(database)) as store, pytest.raises(UnavailableError, match="lost"):
        store.append(agent.id, last + 1, b"line")
    assert sql(database, "SELECT max(originator_version) FROM entries") == [(last - 1,)]


def test_snapshots_are_kept(database):
    store = open_store(database, create=True)
    assert store.save(1000, {"a": b"\x00\xff", "a/page": b"old"})
    assert store.save(2000, {"a": b"new"})
    assert not store.save(2000, {"a/page": b"lost", "a": b"taken"})
    assert (store.saved("a", 1), store.saved("a/page")) == ({2000: b"new"}, {1000: b"old"})
    store.close()


def test_the_librarys_own_pool_would_hide_a_wrong_password(cluster):
    """If this fails, the library names the cause now, and its pool may do as it is."""
    from eventsourcing.persistence import OperationalError
    from eventsourcing.postgres import PostgresDatastore

    where = ("postgres", "127.0.0.1", cluster.port, "gate", "wrong")
    with (
        closing(PostgresDatastore(*where, connect_timeout=0.3)) as theirs,
        pytest.raises(OperationalError, match=r"^couldn't get a connection after 0\.30 sec$"),
        theirs.get_connection(),
    ):
        pass
    with pytest.raises(InputError, match="password authentication failed"):
        open_store(f"postgresql://gate:wrong@127.0.0.1:{cluster.port}/postgres")


def test_a_log_is_filled_whole_or_not_at_all(database):
    def batches():
        yield [b"one", b"two"]
        assert sql(database, "SELECT * FROM entries") == []
        raise KeyboardInterrupt

    with closing(open_store(database, create=True)) as store:
        with pytest.raises(KeyboardInterrupt):
            store.fill("a", batches())
        assert store.fill("a", [[b"1"], [b"2", b"3"]])
        assert not store.fill("a", [[b"other"]])
        assert store.read("a", 0, 9) == [b"1", b"2", b"3"]


def test_a_database_of_the_first_release_opens(database):
    frozen = Path(__file__).parents[1] / "audit/format1"
    sql(database, (frozen / "postgres.sql").read_text())
    with closing(sqlite3.connect(f"file:{frozen}/desk/log.sqlite?immutable=1", uri=True)) as file:
        for table in ("entries", "snapshots"):
            for row in file.execute(f"SELECT * FROM {table} ORDER BY originator_version"):
                sql(database, f"INSERT INTO {table} VALUES (%s, %s, %s, %s)", *row)
    keys = {"key": frozen / "desk/keys/owner.key", "gate_key": frozen / "desk/gate-2.key"}
    with connect(database, **keys) as owner:
        assert owner.status().cash == 15_019
        assert owner.halt().entry == 41
