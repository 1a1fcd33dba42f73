"""Many accounts through one server."""

import shutil
import sqlite3
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from authority import DamagedLogError, InputError, Key, UnavailableError, connect
from authority.serve import hosting
from authority.serve.catalog import Catalog
from tests.desk import buy
from tests.serve.servers import server_thread
from tests.serve.wire import metric, request


def edit_log(site, statement):
    with closing(sqlite3.connect(site.folder / "log.sqlite")) as log, log:
        log.execute(statement)


def test_few_accounts_stay_open_and_none_forgets(make_site, serve):
    sites = [make_site() for _ in range(5)]
    url = serve(*sites, max_open=2)
    assert metric(url, "authority_open_accounts") == 0
    with ThreadPoolExecutor(5) as threads:
        for outcome in ("accepted", "accepted", "refused"):
            decisions = threads.map(lambda site: site.agent.submit(buy(40, limit=100)), sites)
            assert [decision.outcome for decision in decisions] == [outcome] * 5
    assert metric(url, "authority_open_accounts") == 2


def test_a_closed_account_does_not_open_with_its_tail_cut_off(make_site, serve):
    site, other = make_site(), make_site()
    serve(site, other, max_open=1)
    agent, halt = site.agent, site.owner.halt()
    assert other.agent.status()
    edit_log(site, f"DELETE FROM entries WHERE originator_version = {halt.entry}")
    with pytest.raises(DamagedLogError) as raised:
        site.connect("agent")
    assert raised.value.position == halt.entry
    with pytest.raises(DamagedLogError):
        agent.submit(buy(1, limit=100))


def test_a_broken_account_stops_no_other_and_returns_when_mended(
    make_site, serve, monkeypatch, no_pauses, caplog
):
    monkeypatch.setattr(hosting, "REOPEN_SECONDS", 0)
    damaged, keyless, sound = make_site(), make_site(), make_site()
    edit_log(damaged, "UPDATE entries SET state = 'x' WHERE originator_version = 2")
    moved = (keyless.folder / "gate.key").rename(keyless.folder / "moved")
    serve(damaged, keyless, sound)
    with pytest.raises(DamagedLogError, match="at entry 2"):
        damaged.connect("agent")
    with pytest.raises(UnavailableError, match="server's log") as raised:
        keyless.connect("agent")
    assert str(keyless.folder) not in str(raised.value)
    assert any("not at hand" in record.fields["cause"] for record in caplog.records[-1:])
    assert sound.agent.submit(buy(1, limit=100))
    moved.rename(keyless.folder / "gate.key")
    assert keyless.agent.submit(buy(1, limit=100))


def test_a_slow_account_stops_no_other(make_site, serve, monkeypatch):
    slow, quick = make_site(), make_site()
    serve(slow, quick)
    opening, released, real = threading.Event(), threading.Event(), Catalog.open

    def open_slowly(self, account, seen):
        if account == slow.id:
            opening.set()
            assert released.wait(60)
        return real(self, account, seen)

    monkeypatch.setattr(Catalog, "open", open_slowly)
    with ThreadPoolExecutor(12) as threads:
        try:
            waiting = [threads.submit(slow.connect, "agent") for _ in range(12)]
            assert opening.wait(60)
            assert quick.agent.submit(buy(1, limit=100))
        finally:
            released.set()
    assert {future.result().id for future in waiting} == {slow.id}


def test_a_folder_of_accounts_takes_new_ones_and_skips_what_is_none(make_site, stack):
    first = make_site(frozen=False)
    parent = first.folder.parent
    (parent / "notes.txt").write_text("no account")
    (parent / "broken").mkdir()
    (parent / "broken" / "account.json").write_text("{")
    url = stack.enter_context(server_thread(parent, first.folder))
    later = make_site(frozen=False)
    later.where = f"{url}/accounts/{later.id}"
    assert later.agent.submit(buy(1, limit=100))


def test_what_cannot_be_served(make_site, tmp_path):
    site = make_site()
    shutil.copytree(site.folder, site.folder.with_name("copy"))
    (tmp_path / "empty").mkdir()
    for place, message in [
        (site.folder.parent, "hold the same account"),
        (tmp_path / "empty", "holds none"),
        (tmp_path / "missing", "no account folder"),
        ("postgresql://127.0.0.1:0/desk", "--gate-key"),
        ("mysql://127.0.0.1:0/desk", "no other URL"),
    ]:
        with pytest.raises(InputError, match=message):
            Catalog([str(place)])


def test_a_key_enrolled_by_another_gate_is_known_at_once(served):
    key = Key.generate()
    assert served.agent.status()
    assert served.local("owner").enroll("second", "agent", key)
    with connect(served.url, key) as second:
        assert second.submit(buy(1, limit=100))
        assert served.local("owner").revoke("second")
        assert second.submit(buy(1, limit=100)).rules == ["signature"]


def test_a_database_that_is_down(cluster, database, make_site, serve, no_pauses, caplog):
    site = make_site(store=database)
    url, agent = serve(site), site.agent
    cluster.stop()
    try:
        assert request("GET", f"{url}/health").status_code == 503
        with pytest.raises(UnavailableError, match="the database") as raised:
            agent.submit(buy(1, limit=100, id="a"))
    finally:
        cluster.start()
    assert "s3cret" not in str(raised.value) + str([vars(record) for record in caplog.records])
    assert request("GET", f"{url}/health").json() == {"status": "ok"}
    assert agent.submit(buy(1, limit=100, id="a")).entry == 4
