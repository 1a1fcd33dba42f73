"""The console over plain HTTP: who gets in, what each key is offered, and what gets signed."""

import html
import io
import json
import os
import pty
import re
import subprocess
from datetime import timedelta

import httpx
import pytest
import segno

from authority import InputError, Key, create_account
from authority.audit.replay import Replay
from authority.audit.whatif import what_if
from authority.client.signing import sign
from authority.core.format import commands as c
from authority.log.envelopes import to_dsse
from authority.serve.console.outlook import Lookout
from authority.serve.console.server import Console
from authority.serve.console.walk import Walk
from authority.venues import Executor, PaperPrice, PaperVenue
from mandate import compile_mandate
from tests.desk import buy
from tests.serve.console.scenes import MANDATE, console, hold, opened, trade
from tests.serve.servers import AUTHORITY

PAGES = ("", "activity", "mandate", "proposals", "order?id=big")


class Visitor:
    def __init__(self, served):
        self.base, self.token = served.listening, served.url.partition("?token=")[2]
        self.bearer = {"Authorization": f"Bearer {self.token}"}

    def send(self, method, path, **more):
        return httpx.request(method, f"{self.base}/{path}", trust_env=False, verify=False, **more)

    def page(self, path=""):
        """Once the console has read the history that it needs."""
        for _ in range(100):
            answer = self.send("GET", path, headers=self.bearer)
            assert answer.status_code == 200
            if "<progress" not in answer.text:
                return answer.text
        raise AssertionError("the page never finished")

    def text(self, path=""):
        return " ".join(html.unescape(re.sub("<[^>]*>", " ", self.page(path))).split())

    def post(self, action, **fields):
        return self.send("POST", action, headers=self.bearer, json=fields).json()

    def file_of(self, action, **fields):
        sheet = self.post(action, **fields)["sheet"]
        return html.unescape(re.search('name="file" value="([^"]*)"', sheet)[1])


def test_nothing_gets_past_the_guard(desk):
    with console(desk) as served:
        me = Visitor(served)
        for path in (*PAGES, "page.js", "nowhere", "?token=", "?token=wrong", "?token=%C3%A9"):
            answer = me.send("GET", path)
            assert (answer.status_code, "Tech desk" in answer.text) == (401, False)
        for headers, status in [
            ({}, 401),
            ({"Authorization": "Bearer wrong"}, 401),
            (me.bearer | {"Origin": "https://other.example"}, 403),
            (me.bearer | {"Origin": "null"}, 403),
            (me.bearer | {"Origin": "http://127.0.0.1:1"}, 403),
            (me.bearer | {"Sec-Fetch-Site": "cross-site"}, 403),
            (me.bearer | {"Host": "other.example"}, 403),
            (me.bearer | {"X-Forwarded-For": "192.0.2.1"}, 403),
        ]:
            answer = me.send("POST", f"halt?token={me.token}", headers=headers, json={})
            assert answer.status_code == status, headers
        assert me.send("GET", "halt", headers=me.bearer).status_code == 404
        assert me.send("GET", "", headers=me.bearer | {"Host": "other.example"}).status_code == 403
        assert desk.owner.status().halt is None

        answer = me.send("GET", f"?token={me.token}")
        assert "frame-ancestors 'none'" in answer.headers["content-security-policy"]
        assert answer.headers["x-frame-options"] == "DENY"
        assert "set-cookie" not in answer.headers
        for body in (b"{", b"[]", b"\xff", b'{"level":"some"}', b'{"reason":"\\ud800"}'):
            assert me.send("POST", "halt", headers=me.bearer, content=body).status_code == 400


@pytest.mark.parametrize(
    ("who", "options", "message"),
    [
        ("owner", {"host": "0.0.0.0"}, "loopback only"),
        ("owner", {"public": "https://desk.example"}, "loopback only"),
        ("phone", {"public": "http://desk.example"}, "https address"),
        ("phone", {"public": "https://desk.example/console"}, "no path"),
    ],
)
def test_where_it_refuses_to_serve(desk, who, options, message):
    with pytest.raises(InputError, match=message):
        Console(desk.owner, desk.keys[who], **options)


def test_a_guardians_link_behind_a_proxy_lasts_until_its_key_is_rotated(desk):
    with console(desk, "phone", public="https://Desk.example:443/") as served:
        link = served.url
    with console(desk, "phone", public="https://desk.example") as served:
        assert served.url == link and link.startswith("https://desk.example/?token=")
        me = Visitor(served)
        proxied = {"Host": "desk.example", "Origin": "https://desk.example", "X-Forwarded-For": "x"}
        assert me.send("POST", "halt", headers=me.bearer | proxied, json={}).status_code == 200
        assert desk.owner.status().halted_by == "phone"
        assert desk.owner.rotate("phone", Key.generate())
        assert "can no longer see" in me.text() and "$50,000" not in me.text()
        assert "error" in me.post("closeall")


@pytest.mark.parametrize(
    ("who", "offered"),
    [
        ("owner", {"halt", "closeall", "approve", "reject", "resume", "amend", "adopt", "dismiss"}),
        ("phone", {"halt", "closeall", "approve", "reject"}),
        *((who, set()) for who in ("auditor", "agent", "worker", "venue")),
    ],
)
def test_a_key_is_offered_what_the_matrix_grants(desk, who, offered):
    trade(desk, "o1", 40, "NVDA")
    hold(desk)
    desk.agent.propose("More", control="ceiling account $30,000")
    desk.venue.report_prices({"NVDA": 100})
    with console(desk, who) as served:
        me = Visitor(served)
        pages = "".join(map(me.page, PAGES))
        assert set(re.findall(r'data-action="(\w+)"', pages)) == offered
        assert ("$49,200" in pages) == (who != "worker")
        assert ("ceiling position" in pages) == (who != "venue")
        if who != "owner":
            assert "may not amend" in me.post("resume")["error"]


def test_what_is_signed_is_what_was_shown(desk):
    with console(desk) as served:
        me = Visitor(served)
        file = me.file_of("amend", text=MANDATE.replace("20,000", "21,000"), base=1, lasts="1h")
        assert desk.owner.amend(MANDATE + "deny market orders", reason="Elsewhere")
        assert "version 2 has been signed since" in me.post("sign", file=file, reason="")["error"]
        again = me.post("amend", text=MANDATE, base=1)["sheet"]
        assert "changed while you were editing" in again and "- deny market orders" in again

        file = me.file_of("amend", text=MANDATE, base=2, lasts="1h")
        shown = desk.now + timedelta(hours=1)
        desk.wait(minutes=10)
        assert "said" in me.post("sign", file=file, reason="For an hour")
        assert (desk.owner.mandate().text, desk.owner.mandate().until) == (MANDATE, shown)

        hold(desk)
        assert "other terms" in me.post("approve", order="big", hash="0" * 64)["error"]


def test_command_files_that_are_not_signed(desk, make_desk):
    raise_it = desk.owner.amendment(MANDATE.replace("20,000", "90,000"), reason="Grow")
    forged = raise_it.model_copy(update={"text": MANDATE})
    files = {
        "owners do not pass on": desk.owner.prepare(buy(1, id="o1")),
        "another account": make_desk(MANDATE).owner.prepare(raise_it),
        "has expired": desk.owner.prepare(raise_it, valid_for=timedelta(seconds=1)),
        "does not compile to": desk.owner.prepare(forged),
    }
    desk.wait(seconds=2)
    entries = desk.owner.status().entry
    with console(desk) as served:
        me = Visitor(served)
        for message, envelope in files.items():
            for action in ("open", "sign"):
                assert message in me.post(action, file=to_dsse(envelope))["error"]
        assert "not a command file" in me.post("open", file=MANDATE)["error"]
        assert "change a line first" in me.post("amend", text=MANDATE, base=1)["error"]
    assert desk.owner.status().entry == entries


def test_a_quorum_signs_an_enrolment_and_one_owner_a_tightening(make_desk):
    text = MANDATE + "require 2 owners\nrequire 1 owner to tighten\n"
    desk, key = make_desk(text, partner="owner"), Key.generate()
    enroll = desk.partner.prepare(c.Enroll(name="phone", role="guardian", key=key.public))
    file = to_dsse(sign(enroll, desk.keys["partner"]))
    with console(desk) as served:
        me = Visitor(served)
        assert key.public in me.post("open", file=file)["sheet"]
        assert "said" in me.post("sign", file=file)
        tighter = me.file_of("amend", text=text.replace("20,000", "15,000"), base=1)
        assert "said" in me.post("sign", file=tighter)
    assert desk.signing_with(key).status().ceiling == 15_000


def test_the_first_edition_is_halted_and_resumed(make_desk):
    desk = opened(make_desk(MANDATE, 1))
    trade(desk, "o1", 40, "NVDA")
    desk.venue.report_prices({"NVDA": 100})
    with console(desk) as served:
        me = Visitor(served)
        assert "said" in me.post("halt")
        assert "Trading stops below $49,500" in me.text()
        assert "Sent to the gate" in me.text("order?id=o1")
        sheet = me.post("resume")["sheet"]
        assert "The halt" in sheet and "The trip of line 7" in sheet
        assert "said" in me.post("sign", file=me.file_of("resume"), reason="Fine")
    assert not (desk.owner.status().halt or desk.owner.status().trips)


def test_a_resume_that_is_spent_never_says_that_it_resumed(desk):
    desk.owner.halt()
    with console(desk) as served:
        me = Visitor(served)
        file = me.file_of("resume")
        assert me.post("sign", file=file)["said"] == "Signed. Resumed."
        assert "nothing to lift" in me.post("open", file=file)["error"]
        desk.phone.halt()
        assert "newer halt" in me.post("open", file=file)["error"]
        assert "nothing has changed now" in me.post("sign", file=file)["said"]
    assert desk.owner.status().halted_by == "phone"


@pytest.mark.parametrize("holds", [True, False])
def test_a_running_executor_in_a_closed_market_is_not_called_silent(make_desk, tmp_path, holds):
    desk = make_desk(MANDATE)
    venue = PaperVenue(tmp_path / "state", clock=lambda: desk.now)
    venue.quote(PaperPrice(symbol="NVDA", price=120))
    with Executor(desk.venue, venue, tmp_path / "state") as executor:
        executor.step()
        if holds:
            assert desk.agent.submit(buy(10, limit=120))
        seen = set()
        for _ in range(30):
            executor.step()
            desk.wait(seconds=30)
            seen.add(Lookout(desk.owner).look().executor)
    assert seen == ({"alive"} if holds else {"alive", "idle"})
    desk.wait(minutes=7)
    with console(desk) as served:
        text = Visitor(served).text()
    assert ("These figures are stale" in text, "nothing to report" in text) == (holds, not holds)


@pytest.mark.parametrize(("minutes", "is_silent"), [(1, False), (3, True)])
def test_an_order_that_nobody_takes_shows_an_idle_executor_to_be_gone(desk, minutes, is_silent):
    desk.wait(hours=8)
    assert desk.agent.submit(buy(1, limit=100))
    desk.wait(minutes=minutes)
    assert (Lookout(desk.owner).look().executor == "silent") == is_silent


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("ceiling loss $500 per day", "can open no new positions. Line 1 tripped"),
        ("ceiling loss $500 per position", "can open no new positions in NVDA."),
        ("ceiling loss $500 per position", "Tripped: no new positions in NVDA"),
        ("ceiling loss $500 per day for NVDA", "open no new positions in what line 1 covers."),
        ("ceiling loss $500 per day then warn", "Reached, but it only warns"),
    ],
)
def test_a_crossed_line_says_how_far_it_reaches(make_desk, line, words):
    desk = opened(make_desk(f"{line}\nceiling account $20,000"))
    trade(desk, "o1", 40, "NVDA")
    desk.venue.report_prices({"NVDA": 100})
    with console(desk) as served:
        assert words in Visitor(served).text()


def test_what_an_owner_needs_to_decide_is_on_the_page(desk):
    hold(desk)
    assert desk.agent.submit(buy(1, limit=100, id="resting"))
    desk.agent.propose("More", control="ceiling account $30,000")
    with console(desk) as served:
        me = Visitor(served)
        assert "even if you approve it" not in me.text()
        me.post("halt")
        assert "refused even if you approve it" in me.text()
        assert "Buy 1 NVDA Cancelling" in me.text("activity")
        assert "$20,000 becomes ceiling account $30,000" in me.text("proposals")
        samples = re.findall('"line"><code>(.*?)</code>', me.page("mandate"))
    written = compile_mandate("\n".join(["ceiling account $9,000", *samples]))
    assert len(written.uniform) == 9


def test_a_silent_executor_and_held_changes(make_desk):
    desk = opened(make_desk(MANDATE + "agent may not execute orders\n"))
    desk.owner.submit(buy(10, limit=120, id="mine"))
    desk.venue.report_fill("f1", order="mine", quantity=10, price=120)
    desk.agent.submit(buy(None, "AAPL", notional=500, trail=2, time_in_force="day"))
    desk.agent.protect("NVDA", stop_loss=110)
    desk.agent.close_position("NVDA", "Done with it")
    desk.wait(minutes=7)
    with console(desk) as served:
        text = Visitor(served).text()
    for words in (
        "silent for 7 minutes",
        "7 minutes old",
        "Buy 2 AAPL",
        "At market · Trailing stop 2% · Today only",
        "New exits for NVDA",
        "Close NVDA",
        "Done with it",
    ):
        assert words in text


def test_a_long_timeline_is_paged_whole_and_an_old_order_is_explained(make_desk):
    desk = opened(make_desk("ceiling account $8,000"))
    names = ["a/b?c=<d>&#", *(f"o{n}" for n in range(210))]
    for number, name in enumerate(names):
        desk.wait(minutes=10)
        desk.agent.submit(buy(100 if number % 2 else 0.1, limit=120, id=name))
        if number % 50 == 0:
            desk.venue.report_transfer(number + 1)
    with console(desk) as served:
        me, path, links, transfers = Visitor(served), "activity", [], []
        while path:
            page = html.unescape(me.page(path))
            links += re.findall(r'href="/(order\?id=[^&]*)', page)
            transfers += re.findall(r"Cash moved by (\d+)", page)
            path = (re.findall(r"activity\?before=\d+", page) or [None])[0]
        assert len(links) == len(set(links)) == len(names)
        assert transfers == ["201", "151", "101", "51", "1"]
        assert "$12 against $8,000 Passed" in me.text(links[-1])
        assert "Broken" in me.text(links[1])
        assert "Last 24 hours" in me.text("?period=day")


def test_a_walk_gives_the_answers_of_a_full_replay(desk):
    hold(desk)
    desk.owner.approve(desk.owner.status().held[0])
    trade(desk, "o1", 20, "AAPL", stop_loss=190)
    desk.agent.replace("big", quantity=10)
    desk.venue.report_correction("fill-o1", price=201)
    assert desk.owner.amend(MANDATE + "ceiling turnover $9,000 per rolling 3d", reason="")
    desk.agent.submit(buy(20, "AAPL", 200))
    lines = [line.encode() for line in desk.owner.entries()]
    other = compile_mandate("ceiling account $6,000")
    walk, replay = Walk(lines), Replay(lines)
    found = what_if(walk, other)
    assert found.changed and found == what_if(replay, other)
    assert walk.state.standing == replay.state.standing


def test_the_command_prints_its_link_and_stops_cleanly(tmp_path):
    create_account(tmp_path / "desk", MANDATE, cash=50_000).close()
    command = [*AUTHORITY, "console", tmp_path / "desk", "--port", "0", "--json"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        try:
            url = json.loads(process.stdout.readline())["url"]
            assert "Tech desk" in httpx.get(url, trust_env=False).text
        finally:
            process.terminate()
        assert process.communicate() == (b"", b"")
    assert process.returncode == 0


def test_at_a_terminal_it_prints_a_qr_code_of_its_link(tmp_path):
    create_account(tmp_path / "desk", MANDATE).close()
    command = [*AUTHORITY, "console", tmp_path / "desk", "--port", "0"]
    ours, theirs = pty.openpty()
    utf8 = os.environ | {"PYTHONIOENCODING": "utf-8"}
    with (
        subprocess.Popen(command, stdout=theirs, env=utf8) as process,
        open(ours, encoding="utf-8") as screen,
    ):
        os.close(theirs)
        try:
            url = re.search(r"http://[\w.:/?=-]+", screen.readline())[0]
            assert "can act as owner" in screen.readline()
            code = io.StringIO()
            segno.make_qr(url).terminal(code, compact=True, border=2)
            for row in code.getvalue().splitlines():
                assert row in screen.readline()
        finally:
            process.terminate()
