import csv
import io
import json

import pytest

from authority.core.format.commands import BODIES
from tests.audit.forgery import admitted_by_other_zones, saved, sealed
from tests.desk import buy, sell

HOSTILE = "=cmd|' /C calc'!A0\n\x1b[2J\u202e<script>alert(1)</script>"


def records(done):
    return [json.loads(line) for line in done.out.splitlines()]


@pytest.mark.parametrize(
    ("options", "entries"),
    [
        ("--outcome refused", [12, 13, 26, 27, 37]),
        ("--outcome refused --kind ORDER", [13, 37]),
        ("--by owner2 --kind amend --kind resume", [28, 29, 38]),
        ("--symbol aapl", [11, 23]),
        (
            "--symbol NVDA --kind fill --kind approve --kind accept --kind closed",
            [6, 15, 16, 17, 22],
        ),
        ("--since 2026-03-09T10:02:05-04:00 --until 2026-03-09T14:02:30Z", [13, 14]),
        ("--by nobody", []),
    ],
)
def test_the_log_filtered(run, log, options, entries):
    assert [each["entry"] for each in records(run(f"log {log} --json {options}"))] == entries


def test_every_kind_has_a_summary_in_every_form(run, story, log):
    found = records(run(f"log {log} --json"))
    first = {kind for kind, body in BODIES.items() if body.first_edition == 1}
    assert {each["kind"] for each in found if each["summary"]} == first
    assert records(run(f"log {story / 'desk'} --json")) == found
    rows = list(csv.DictReader(io.StringIO(run(f"log {log} --csv").out)))
    assert len(rows) == 40 and (rows[12]["rules"], rows[12]["fit"]) == ("ceiling.account", "66")
    assert "[ceiling.account, fit 66] big: buy 100 NVDA limit 120" in run(f"log {log}").out


def test_a_workers_text_stays_text(run, desk, tmp_path):
    desk.worker.propose(HOSTILE)
    desk.agent.submit(buy(1, limit=1, id="@a", note=HOSTILE))
    desk.export(tmp_path / "log")
    rows = list(csv.DictReader(io.StringIO(run("log log --csv").out)))
    assert rows[1]["summary"].startswith("'=cmd") and rows[2]["summary"].startswith("'@a")
    for line in ("log log", "log log --csv", "log log --json", "explain log @a"):
        out = run(line).out
        assert "\x1b" not in out and "\u202e" not in out and "A0\n" not in out
    assert records(run("log log --json"))[1]["body"]["text"] == HOSTILE


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("log {} --kind trade", "no entry has the kind"),
        ("log {} --outcome yes", "accepted, refused, held"),
        ("log {} --symbol ???", "not a symbol"),
        ("log {} --since yesterday", "--since"),
        ("log {} --csv --json", "not both"),
        ("at {} 41", "from 1 to 40"),
        ("at {} 0", "from 1 to 40"),
        ("at {} 2026-01-01T00:00Z", "founded"),
        ("at {} 2026-03-09T14:00", "no timezone"),
        ("explain {} nothing", "no order nothing"),
    ],
)
def test_a_wrong_question(run, log, line, cause):
    done = run(line.format(log))
    assert done.status == 2 and cause in done.err


def test_no_answer_comes_from_a_line_that_no_signature_covers(run, log, tmp_path):
    lines = log.read_bytes().splitlines()
    lines[12] = lines[12].replace(b"Send a smaller", b"Send a larger ")
    path = saved(tmp_path, lines)
    done = run(f"log {path}")
    assert done.status == 1 and "entry 13" in done.err and len(done.out.splitlines()) == 13
    assert [run(f"at {path} {entry}").status for entry in (12, 13)] == [0, 1]
    assert run(f"explain {path} big").status == 1


def test_a_difference_is_a_warning(run, make_desk, tmp_path):
    desk, entries = admitted_by_other_zones(make_desk)
    done = run(f"log {saved(tmp_path, sealed(entries, desk.gate_key))}")
    assert done.status == 0 and "does not verify" in done.err


@pytest.mark.parametrize(
    ("when", "entry", "version", "ceiling", "exposure", "principals"),
    [
        ("1", 1, 1, "8000", "0", 6),
        ("15", 15, 1, "8000", "6000", 6),
        ("2026-03-09T14:02:29Z", 14, 1, "8000", "0", 6),
        ("2026-03-09T14:02:30Z", 15, 1, "8000", "6000", 6),
        ("32", 32, 3, "8000", "5929", 7),
        # The temporary mandate has ended between two entries.
        ("2026-03-09T14:10Z", 38, 2, "15000", "5929", 6),
        ("2027-01-01T00:00Z", 40, 2, "15000", "8329", 6),
        ("", 40, 2, "15000", "8329", 6),
    ],
)
def test_as_of(run, log, when, entry, version, ceiling, exposure, principals):
    found = run(f"at {log} {when} --json").json
    book = found["status"]
    assert (book["entry"], book["ceiling"], book["exposure"]) == (entry, ceiling, exposure)
    assert (found["mandate"]["version"], len(found["matrix"]["principals"])) == (
        version,
        principals,
    )


def test_as_of_for_people(run, log):
    out = run(f"at {log} 15").out
    assert "Mandate version 1" in out and "Authority matrix" in out and "Exposure $6,000" in out


def test_an_order_is_traced_from_its_evidence_to_its_fills(run, log):
    found = run(f"explain {log} fitted --json").json
    assert (found["state"], found["filled"], found["average_price"]) == ("filled", "50", "119.6")
    assert [each["kind"] for each in found["history"]] == ["order", "approve", "fill", "fill"]
    held, approved = (each["grounds"] for each in found["history"][:2])
    assert (held["mandate"]["version"], held["mandate"]["signers"]) == (1, ["owner", "owner2"])
    assert (held["valuation"]["mark"], held["valuation"]["value"]) == ("120", "6000")
    assert {c["rule"]: (c["result"], c["reached"], c["bound"]) for c in held["controls"]} == {
        "allow": ("passed", None, None),
        "deny.short": ("does not apply", None, None),
        "ceiling.account": ("passed", "6000", "8000"),
        "ceiling.loss": ("passed", "0", "500"),
        "ceiling.turnover": ("passed", "6000", "20000"),
        "approval": ("holds it", "6000", "5000"),
        "hours": ("passed", None, None),
    }
    assert "approved" in [control["result"] for control in approved["controls"]]
    (task,) = held["evidence"]
    assert (task["task"], task["turn"], task["claims"][0]["worker"]) == ("t1", "7", "worker")
    assert "from agent in turn 7 to worker" in run(f"explain {log} fitted").out


@pytest.mark.parametrize(
    ("order", "state", "entries"),
    [
        ("big", "refused", [13]),
        ("small", "closed", [18, 19, 20, 21, 22]),
        ("open", "open", [39, 40]),
    ],
)
def test_the_fate_of_an_order(run, log, order, state, entries):
    found = run(f"explain {log} {order} --json").json
    assert (found["state"], [each["entry"] for each in found["history"]]) == (state, entries)


def test_orders_off_the_usual_way(run, make_desk, tmp_path):
    desk = make_desk("ceiling account $8,000\nrequire approval above $5,000")
    desk.worker.submit(buy(1, limit=1, id="barred"))
    desk.agent.submit(sell(1, id="unpriced"))
    desk.agent.submit(buy(60, limit=100, id="late"))
    desk.agent.submit(buy(60, limit=100, id="forgotten"))
    desk.agent.submit(buy(30, limit=100, id="guarded", stop_loss=90))
    desk.agent.replace("guarded", quantity=25)
    desk.venue.report_replaced("guarded")
    desk.owner.approve(desk.owner.status().held[0])
    desk.venue.report_fill("f1", order="guarded", quantity=25, price=100)
    desk.wait(hours=1)
    desk.venue.report_fill("f2", order="guarded/exit", quantity=25, price=90)
    desk.export(tmp_path / "log")
    names = ("barred", "unpriced", "late", "forgotten", "guarded")
    found = {name: run(f"explain log {name} --json").json for name in names}
    assert [each["state"] for each in found.values()] == [*["refused"] * 3, "lapsed", "filled"]
    assert found["late"]["history"][1]["grounds"]["controls"][0]["result"] == "broken"
    assert found["guarded"]["history"][-1]["summary"] == "guarded/exit: sell 25 NVDA at 90"
    assert "No control ran" in run("explain log barred").out
