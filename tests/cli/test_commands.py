import os
import subprocess
import sys
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest
import typer

from authority import Envelope, Key, write_command
from authority.cli import app
from authority.log.envelopes import command_payload


@pytest.fixture
def desk(run):
    Path("m.mandate").write_text("ceiling account $8,000\nrequire approval above $5,000\n")
    assert run("init desk m.mandate --cash 20000").status == 0
    return Path("desk")


def test_the_demo_tells_the_story_and_its_suggestions_work(run):
    story = run("demo --json").json
    assert [(step["outcome"], step["rules"], step["fit"]) for step in story["decisions"]] == [
        ("refused", ["authority"], None),
        ("refused", ["ceiling.account"], "66"),
        *[("accepted", [], None)] * 3,
    ]
    again = run("demo")
    assert (again.status, story["verified"]) == (0, True)
    suggested = [
        line.split(None, 1)[1] for line in again.out.splitlines() if "  authority " in line
    ]
    assert "demo-account-2" in suggested[0]
    assert [run(line).status for line in suggested] == [0, 1, 0, 0]


@pytest.mark.parametrize(
    "name", ["retail-crypto", "day-trader", "fund", "perpetuals", "long-only", "prop-firm"]
)
def test_each_sample_is_a_template(run, name):
    assert run(f"init desk --template {name} --cash 100000").status == 0
    assert run("status desk --json").json["cash"] == "100000"


@pytest.mark.parametrize(
    ("line", "status", "says"),
    [
        ("order desk buy nan NVDA", 2, "quantity: 'nan' is not a usable number"),
        ("order desk buy 0 NVDA", 2, "above zero"),
        ("order desk buy 1 NVDA --limit 1e40", 2, "too large"),
        ("order desk hold 1 NVDA", 2, "side"),
        ("order desk buy 1 NVDА", 2, "is not a symbol"),
        ("order nowhere buy 1 NVDA", 2, "authority init"),
        ("order desk buy 1 NVDA --key missing", 2, "no key file"),
        ("order desk buy 1 NVDA --key m.mandate", 2, "holds no private key"),
        ("order ftp://desk buy 1 NVDA --key desk/keys/agent.key", 2, "an account is a folder"),
        ("status desk --key worker", 1, "may not observe book"),
        ("status desk --account " + "0" * 64, 2, "another account"),
        ("prices desk NVDA", 2, "NVDA=120"),
        ("prices desk brk-b=1 BRK.B=2", 2, "spellings of the same"),
        ("statement desk --cash 1 NVDA=5", 2, "no price"),
        ("transfer desk 5 --time 2026-01-01", 2, "no timezone"),
        ("amend desk bad.mandate --reason r", 1, "bad.mandate:1"),
        ("amend desk m.mandate --reason r --out m.mandate", 2, "never overwritten"),
        ("init desk m.mandate", 2, "never overwritten"),
        ("init new bad.mandate", 1, "ceiling"),
        ("init new m.mandate --cash lots", 2, "cash"),
        ("init new --template nope", 2, "day-trader"),
        ("sign m.mandate --key desk/keys/owner.key", 2, "no usable envelope"),
        ("adopt desk proposal:9.9 --reason r", 2, "no proposal"),
        ("test desk", 2, "holds no scenario"),
    ],
)
def test_bad_input_gets_one_message_and_changes_nothing(run, desk, line, status, says):
    Path("bad.mandate").write_text("celing account $1\n")
    before = sorted(os.listdir())
    done = run(line)
    assert (done.status, done.err.count("error: ") >= 1) == (status, True)
    assert says in done.err
    assert (run("status desk --json").json["entry"], sorted(os.listdir())) == (2, before)


@pytest.mark.parametrize("content", [b"", b"not a database" * 100, None])
def test_a_file_that_is_no_database_is_left_alone(run, desk, content):
    log = desk / "log.sqlite"
    log.unlink()
    if content is not None:
        log.write_bytes(content)
    done = run("order desk buy 1 NVDA --limit 1 --json")
    assert (done.status, "restore" in done.json["error"]) == (2, True)
    assert (log.read_bytes() if log.exists() else None) == content


def test_a_key_of_another_account_is_refused(run, desk):
    run("key new other.key")
    done = run("order desk buy 1 NVDA --limit 1 --key other.key --json")
    assert (done.status, done.json["rules"], done.json["entry"]) == (1, ["signature"], None)


def test_owner_keys_can_be_encrypted_or_ones_own(run, monkeypatch):
    Path("m.mandate").write_text("ceiling account $8,000\n")
    monkeypatch.setenv("AUTHORITY_PASSPHRASE", "correct horse")
    assert run("init a m.mandate --encrypt").status == run("halt a").status == 0
    monkeypatch.delenv("AUTHORITY_PASSPHRASE")
    assert "AUTHORITY_PASSPHRASE" in run("halt a").err

    Key.generate().save("id_ed25519")
    assert run("init b m.mandate --owner-key id_ed25519").status == 0
    assert not Path("b/keys/owner.key").exists()
    assert run("halt b --key id_ed25519").status == 0


def test_an_approval_is_of_the_order_that_was_seen(run, desk):
    assert run("order desk buy 50 NVDA --limit 120 --id big --json").json["outcome"] == "held"
    seen = run("held desk --json").json[0]["hash"]
    other = "0" if seen[0] != "0" else "1"
    assert run(f"approve desk big --hash {other} --json").json["rules"] == ["stale"]
    assert run(f"approve desk big --hash {seen[:12]}").status == 0


def test_held_can_be_watched(run, desk):
    command = [Path(sys.executable).with_name("authority"), "held", "desk", "--watch", "--json"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as watcher:
        try:
            for name in ("first", "second"):
                run(f"order desk buy 50 NVDA --limit 120 --id {name}")
                assert f'"id":"{name}"' in watcher.stdout.readline()
        finally:
            watcher.kill()


def test_copies_signed_apart_are_delivered_together(run):
    Path("m.mandate").write_text("ceiling account $8,000\nrequire 2 owners\n")
    Path("n.mandate").write_text("ceiling account $9,000\nrequire 2 owners\n")
    run("init desk m.mandate")
    assert "looser" in run("amend desk n.mandate --reason r --key auditor --out a.json").out
    Path("b.json").write_text(Path("a.json").read_text(), encoding="utf-16", newline="\r\n")
    assert "$9,000" in run("sign a.json --key desk/keys/owner.key").out
    run("sign b.json --key desk/keys/owner2.key")
    assert run("deliver desk a.json b.json").status == 0
    assert run("status desk --json").json["ceiling"] == "9000"


def test_a_workers_words_stay_text_on_the_terminal(run, desk):
    run("propose desk '\x1b[2J[red]More\u202e\nproposal:1.1 (adopted)' --control 'allow GME'")
    shown = run("proposals desk").out
    assert "[red]More" in shown
    assert "allow" in shown
    assert not {"\x1b", "\u202e"} & set(shown)
    assert "\nproposal:1.1" not in shown


def test_test_exports_each_log_under_a_safe_name(run):
    steps = "steps: [{state: now, expect: {ceiling: 2}}]"
    Path("s.yaml").write_text(f"name: ../out\nmandate: ceiling account $1\n{steps}\n")
    done = run("test s.yaml --export logs")
    assert (done.status, "expected 2, actual 1" in done.out) == (1, True)
    (log,) = Path("logs").iterdir()
    assert run(f"verify {log}").status == 0


def test_every_command_has_an_example():
    commands = typer.main.get_command(app).commands
    leaves = [
        c for each in commands.values() for c in getattr(each, "commands", {0: each}).values()
    ]
    assert [command.name for command in leaves if "authority" not in (command.epilog or "")] == []


def test_help_imports_nothing_heavy():
    script = (
        "import sys; from authority.cli import app; app(['--help'], standalone_mode=False);"
        "print(*{name.partition('.')[0] for name in sys.modules}, file=sys.stderr)"
    )
    done = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, text=True, check=True
    )
    heavy = (
        "pydantic lark cryptography nacl eventsourcing yaml fastapi httpx mcp ccxt alpaca psycopg"
    )
    assert set(heavy.split()) & set(done.stderr.split()) == set()


@pytest.mark.parametrize(("days", "says"), [(400, "valid later"), (-1, "has expired")])
def test_nobody_signs_a_command_that_is_not_for_now(run, desk, days, says):
    expires = datetime.now(UTC) + timedelta(days=days)
    payload = command_payload("0" * 64, "c", "halt", expires, '{"level":"all"}')
    write_command(Envelope(payload=payload), "c.json")
    assert says in run("sign c.json --key desk/keys/owner.key").err
