"""`authority watch`, against logs that are tampered with and a gate that goes away."""

import json
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest

from authority import Key, connect, create_account
from authority.gate.folder import open_store, read_settings
from tests.alerts.conftest import TOKEN
from tests.audit.forgery import sealed
from tests.desk import buy
from tests.serve.servers import AUTHORITY, server_thread


@pytest.fixture
def watch(run, phone):
    Path("m").write_text("ceiling account $8,000\n")
    run("init desk m --cash 20000")
    return lambda more="", where="desk": run(f"watch {where} --notify {phone.url} --once {more}")


def grow(count):
    with connect("desk", "agent") as agent:
        for _ in range(count):
            agent.abstain("NVDA", "Nothing fits")


def put_back():
    shutil.rmtree("desk")
    shutil.copytree("backup", "desk")


def fork():
    put_back()
    grow(160)


def forge():
    """The gate's key signs that an order past the ceiling was admitted."""
    with connect("desk", "owner") as owner:
        owner.submit(buy(1000, limit=100))
        entries = [json.loads(line)["entry"] for line in owner.entries()]
    entries[-1] |= {"outcome": "accepted", "violations": []}
    for path in Path("desk").glob("log.sqlite*"):
        path.unlink()
    with closing(open_store("log.sqlite", Path("desk"), create=True)) as store:
        for position, line in enumerate(sealed(entries, Key.load("desk/gate.key")), 1):
            store.append(read_settings(Path("desk")).account, position, line)


@pytest.mark.parametrize(
    ("tamper", "words"),
    [(put_back, "log ends before it"), (fork, "rewritten"), (forge, "the rules give refused")],
)
def test_a_log_that_is_tampered_with_raises_one_alarm(watch, run, phone, tamper, words):
    shutil.copytree("desk", "backup")
    grow(150)
    assert watch().status == 0
    (kept,) = Path("state").rglob("checkpoint.json")
    signed = kept.read_text()
    shutil.copytree("desk", "honest")
    tamper()
    assert (watch().status, watch().status) == (1, 1)
    (alarm,) = phone.news()
    assert "ALARM" in alarm["title"] and words in alarm["message"]
    assert kept.read_text() == signed
    assert watch(where="honest").status == 0
    assert phone.titles() == ["the log passes its audit again"]
    run("export honest log.jsonl")
    assert run(f"verify log.jsonl --checkpoint {kept}").status == 0


def test_another_account_in_its_place_raises_an_alarm(watch, phone):
    watch()
    shutil.move("desk", "old")
    create_account("desk", "ceiling account $1").close()
    watch()
    assert phone.titles() == ["ALARM, another account is in its place"]


def test_a_gate_that_goes_and_returns(watch, run, phone):
    key = "--key desk/keys/auditor.key"
    with server_thread("desk") as url:
        assert watch(key, url).status == 0
    run("halt desk")
    assert watch(key, url).status == 2
    assert phone.titles() == ["the gate is unreachable"]
    with server_thread("desk", port=int(url.rpartition(":")[2])):
        assert watch(key, url).status == 0
    assert phone.titles() == ["halted", "the gate answers again"]


@pytest.mark.parametrize(
    ("more", "status", "words"),
    [
        (f"--notify nonsense://{TOKEN}", 2, "number 2 is no URL"),
        ("--key agent", 1, "may not observe log"),
        ("--summary 25:00", 2, "such as 17:30"),
        ("--silence soon", 2, "not a duration"),
        ("--state m", 2, "give a folder as --state"),
        ("--test", 0, "Sent a test message"),
    ],
)
def test_what_it_says_at_the_start(watch, more, status, words):
    done = watch(more)
    assert done.status == status and words in done.out + done.err and TOKEN not in str(done)


def test_a_missing_extra_is_named(watch, monkeypatch):
    monkeypatch.setitem(sys.modules, "apprise", None)
    assert '".[alerts]"' in watch().err


def test_as_a_process_of_its_own(watch, run, phone):
    run("halt desk")
    phone.is_off = True
    command = [*AUTHORITY, "watch", "desk", "--notify", phone.url]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, **pipes) as process:
        try:
            said = process.stderr.readline()
            assert "tried again" in said
            assert "another watch" in watch().err
            phone.is_off = False
            assert phone.inbox.get(timeout=30)["title"] == "desk: halted"
            with closing(sqlite3.connect("desk/log.sqlite")) as log, log:
                log.execute("DELETE FROM entries WHERE originator_version = 3")
            assert "ALARM" in phone.inbox.get(timeout=30)["title"]
        finally:
            process.terminate()
        said += "".join(process.communicate())
    assert (process.returncode, watch().status, phone.news()) == (0, 1, [])
    kept = [path.read_text() for path in Path("state").rglob("*") if path.is_file()]
    assert TOKEN not in said + "".join(kept)
