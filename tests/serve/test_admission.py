"""Limits, and that they cannot be turned against whom they protect."""

import functools
import itertools
import socket
import threading
from concurrent.futures import ThreadPoolExecutor, as_completed
from datetime import timedelta

import pytest

from authority import Key, UnavailableError
from authority.client import protocol
from authority.core.format.commands import Propose
from authority.core.reads.queries import Identity, ReadEntries, ReadStatus
from authority.gate import gate
from authority.gate.ledger import Ledger
from authority.log import envelopes
from authority.serve import admission, app, lanes, service
from authority.serve.allowances import BURST_SECONDS, Allowances
from tests.desk import buy
from tests.serve.wire import answer, command, forged, post, request

HALT = {"kind": "halt", "body": {"level": "all"}}


@pytest.fixture
def tight(make_site, serve, monkeypatch):
    """A gate that takes one request a second from a key, and whose allowances never refill."""
    monkeypatch.setattr(admission, "Allowances", functools.partial(Allowances, clock=lambda: 0))
    monkeypatch.setattr(admission, "STRANGER_RATE", 1)
    site = make_site()
    site.url = serve(site, rate=1)
    return site


def statuses(site, make, count=BURST_SECONDS + 4):
    return [post(site, make()).status_code for _ in range(count)]


def test_an_allowance_refills_and_is_paid_off():
    now = 0.0
    allowances = Allowances(2, lambda: now)
    allowances.spend("a", 10 * BURST_SECONDS + 30, rate=10)
    assert (allowances.wait_seconds("a"), allowances.wait_seconds("b")) == (3, 0)
    now = 3
    assert allowances.wait_seconds("a") == 0
    allowances.spend("b", 1, rate=10)
    allowances.spend("c", 1, rate=10)
    assert "a" not in allowances


def test_past_its_rate_a_key_writes_nothing_and_others_go_on(tight, no_pauses):
    agent, key = tight.agent, tight.key("agent")
    assert statuses(tight, lambda: command(tight, key)) == [200] * 5 + [429] * 4
    assert post(tight, command(tight, key)).headers["retry-after"] == "1"
    with pytest.raises(UnavailableError, match="rate limit"):
        agent.submit(buy(1, limit=100))
    assert tight.size() == 3 + 5
    assert tight.venue.report_prices({"NVDA": 101})


def test_a_worker_gets_less(tight):
    key = tight.key("worker")
    assert statuses(tight, lambda: command(tight, key), 2) == [200, 429]


def test_a_workers_processor_time_is_rationed_and_nobody_elses(make_site, serve, monkeypatch):
    monkeypatch.setattr(admission, "Allowances", functools.partial(Allowances, clock=lambda: 0))
    seconds = itertools.count()
    monkeypatch.setattr(service.time, "thread_time", lambda: next(seconds))
    site = make_site()
    site.url = serve(site, rate=500)
    worker, agent = site.key("worker"), site.key("agent")
    assert statuses(site, lambda: command(site, worker), 2) == [200, 429]
    assert post(site, command(site, worker)).headers["retry-after"] == "15"
    assert statuses(site, lambda: command(site, agent)) == [200] * 9


def test_a_worker_does_not_pay_for_catching_up(make_site, serve, monkeypatch):
    site, spent, take = make_site(), [0], Ledger.take
    site.url = serve(site, rate=500)
    worker = site.worker
    assert worker.propose("Before.")

    def costly(*arguments):
        spent[0] += 60
        take(*arguments)

    assert site.local("venue").report_prices({"NVDA": 101})
    monkeypatch.setattr(service.time, "thread_time", lambda: spent[0])
    monkeypatch.setattr(Ledger, "take", costly)
    assert statuses(site, lambda: command(site, site.key("worker")), 2) == [200, 200]
    assert spent == [60]


@pytest.mark.parametrize("victim", ["owner", "agent"])
def test_nobody_else_uses_up_a_keys_allowance(tight, victim):
    key = tight.key(victim)
    seen = command(tight, key)
    for make in (
        lambda: forged(tight, key, **HALT),
        lambda: command(tight, key, expires_in=timedelta(seconds=-1)),
        lambda: command(tight, Key.generate()),
        lambda: seen,
    ):
        assert statuses(tight, make)[-1] == 429
    assert tight.connect(victim).submit(buy(1, limit=100))
    assert tight.owner.halt()


def test_a_dry_run_sent_again_and_again_does_not_fill_the_log(tight):
    order = {"side": "buy", "quantity": 1, "symbol": "NVDA"}
    checks = [command(tight, tight.key("agent"), "check", order) for _ in range(3)]
    for check in checks * 6:
        post(tight, check)
    assert tight.size() == 3 + len(checks)


def test_an_owner_who_is_over_its_rate_can_still_halt(tight):
    key = tight.key("owner")
    assert statuses(tight, lambda: command(tight, key))[-1] == 429
    tight.where = tight.url
    assert tight.owner.halt()
    tight.where = f"{tight.url}/accounts/{tight.id}"
    assert tight.owner.revoke("agent")


def test_a_halt_passes_workers_who_fill_their_lane(make_site, serve, monkeypatch):
    """The workers' commands stay in the gate until the halt has been answered."""
    site, other = make_site(), make_site()
    site.url = serve(site, other)
    owner, key, released = site.owner, site.key("worker"), threading.Event()
    gather = gate.gather

    def slow(body, *more):
        if isinstance(body, Propose) and body.text == "flood":
            assert released.wait(60)
        return gather(body, *more)

    monkeypatch.setattr(gate, "gather", slow)
    monkeypatch.setattr(lanes, "MAX_WAITING", 20)
    monkeypatch.setattr(lanes, "_WAIT_SECONDS", 60)
    with ThreadPoolExecutor(21) as threads:
        try:
            bodies = [command(site, key, "propose", {"text": "flood"}) for _ in range(21)]
            flood = [threads.submit(post, site, body) for body in bodies]
            assert next(as_completed(flood)).result().status_code == 429
            assert site.agent.submit(buy(1, limit=100))
            assert other.worker.propose("Another account is not held up.")
            halt = owner.halt("all")
            assert sum(future.done() for future in flood) == 1
        finally:
            released.set()
    assert (halt.outcome, halt.entry) == ("accepted", 5)
    assert site.size() == 5 + 20


def test_sizes(served):
    assert post(served, b" " * (envelopes.MAX_ENVELOPE_BYTES + 1)).status_code == 413
    assert post(served, iter([b" " * (1 << 20)] * 4)).status_code == 413
    assert post(served, b" " * (admission.SMALL_BYTES + 1), "reads").status_code == 413
    sources = dict.fromkeys("abc", "word " * 90_000)
    assert served.agent.dispatch("look", symbol="NVDA", goal="Look.", sources=sources)
    refusal = served.worker.submit_draft("look", "NVDA rose.", sources=sources)
    assert (refusal.rules, refusal.entry) == (["invalid"], None)
    assert "1,048,576 bytes" in refusal.violations[0].message


def test_large_requests_leave_room_for_a_halt(served, monkeypatch):
    large = command(served, served.key("agent"), body={"symbol": "x" * 200_000})
    monkeypatch.setattr(app, "BULK_BYTES", 0)
    assert post(served, large).status_code == 429
    assert served.owner.halt()
    monkeypatch.setattr(app, "BULK_BYTES", 300_000)
    assert statuses(served, lambda: large, 2) == [200, 200]


def test_a_body_that_never_ends_is_given_up(served, monkeypatch):
    monkeypatch.setattr(app, "UPLOAD_SECONDS", 0.05)
    with socket.create_connection(("127.0.0.1", int(served.url.rpartition(":")[2])), 30) as line:
        line.sendall(b"POST /v1/account HTTP/1.1\r\nHost: gate\r\nContent-Length: 9\r\n\r\n{")
        assert line.recv(12) == b"HTTP/1.1 400"


def test_a_page_of_the_log_is_bounded(served, monkeypatch):
    monkeypatch.setattr("authority.serve.service.PAGE_BYTES", 1)
    read = protocol.signed_read(served.id, ReadEntries(), served.key("auditor"), served.now)
    assert len(answer(post(served, read, "reads"))["result"]) == 1
    assert list(served.auditor.entries()) == list(served.local("auditor").entries())


def test_a_read_is_short_lived_and_for_one_account_and_no_command(served):
    key = served.key("owner")

    def fault(account=served.id, off=timedelta(0)):
        read = protocol.signed_read(account, ReadStatus(), key, served.now + off)
        return answer(post(served, read, "reads")).get("error", {}).get("kind")

    assert fault() is None
    assert fault(off=timedelta(seconds=-61)) == fault(off=timedelta(seconds=61)) == "expired"
    assert fault("0" * 64) == "not_permitted"
    disguised = envelopes.to_dsse(command(served, key, **HALT), protocol.READ)
    assert answer(post(served, disguised, "reads"))["error"]["kind"] == "not_permitted"


def test_what_a_stranger_learns(served):
    read = protocol.signed_read("", Identity(), Key.generate(), served.now - timedelta(days=1))
    told = request("POST", f"{served.url}/v1/account", content=read)
    assert (told.status_code, list(told.json())) == (403, ["error"])
    assert served.agent.submit(buy(1, limit=100))
    for route in ("health", "metrics", "openapi.json"):
        assert served.id[:16] not in request("GET", f"{served.url}/{route}").text
    # A bad signature does not show whether its key is enrolled.
    for key in (served.key("owner"), Key.generate()):
        (violation,) = answer(post(served, forged(served, key)))["result"]["violations"]
        assert "does not match" in violation["message"]


def test_what_is_no_route_gets_an_error_and_health_takes_head(served):
    for method, path, status in (("GET", "v2/none", 404), ("PUT", "v1/account", 405)):
        told = request(method, f"{served.url}/{path}")
        assert (told.status_code, told.json()["error"]["kind"]) == (status, "input")
    assert request("HEAD", f"{served.url}/health").status_code == 200
