"""Past each limit comes a clear refusal, in a process with little memory and time to spare."""

import json
import resource
from datetime import timedelta
from pathlib import Path

import pytest

from authority import AuthorityError, Envelope, Key, audit, read_command
from authority.core.format.values import MAX_CLAIMS, MAX_SYMBOLS, MAX_TEXT_CHARACTERS
from authority.log import envelopes
from authority.scenarios import load_scenarios
from mandate import MandateError
from tests.desk import Desk
from tests.faults.children import in_child, limit

SPARE_BYTES = 400 << 20
SECONDS = 10
ALIASES = "a0: &a0 [x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(28))

pytestmark = pytest.mark.skipif(not Path("/proc/self/statm").exists(), reason="needs Linux")


def send(desk, sender, kind, body):
    payload = envelopes.command_payload(desk.id, "big", kind, desk.now + timedelta(1), body)
    return desk.gate.send(envelopes.sign(Envelope(payload=payload), desk.keys[sender]))


def order(quantity):
    body = f'{{"id":"o","side":"buy","symbol":"NVDA","limit":1,"quantity":{quantity}}}'
    return lambda desk: send(desk, "agent", "order", body)


def draft(**fields):
    return lambda desk: send(desk, "worker", "draft", json.dumps({"task": "t", **fields}))


def file(read, text="", size=0):
    def use(desk):
        path = desk.path.with_name("big.yaml")
        with path.open("w") as sparse:
            sparse.write(text)
            sparse.truncate(size or len(text))
        return read(path)

    return use


def too_many_prices(desk):
    prices = {f"S{number}": 1 for number in range(MAX_SYMBOLS + 1)}
    return send(desk, "venue", "prices", json.dumps({"prices": prices}))


CASES = {
    "command": (lambda desk: send(desk, "agent", "order", " " * (20 << 20) + "{}"), "bytes"),
    "command file": (file(read_command, size=4 << 30), "large"),
    "key file": (file(Key.load, size=4 << 30), "large"),
    "scenario file": (file(load_scenarios, size=4 << 30), "large"),
    "export line": (file(audit.verify, '{"entry":', 4 << 30), "longer than"),
    "mandate": (lambda desk: desk.owner.amend("deny short\n" * 10**6, reason="Long"), "256 KiB"),
    "symbols": (too_many_prices, f"at most {MAX_SYMBOLS}"),
    "draft text": (draft(text="x" * (MAX_TEXT_CHARACTERS + 1)), "at most"),
    "draft claims": (draft(claims=[{"text": "Up."}] * (MAX_CLAIMS + 1)), f"at most {MAX_CLAIMS}"),
    "draft sentences": (draft(text="It is up. " * (MAX_TEXT_CHARACTERS // 10)), "2,000"),
    "nested command": (order("[" * 500_000 + "]" * 500_000), "nested too deeply"),
    "nested command file": (file(read_command, "[" * 500_000), "nested too deeply"),
    "nested export": (file(audit.verify, '{"entry":' * 500_000), "not shaped like"),
    "nested scenario": (file(load_scenarios, "[" * 500_000), "nested over"),
    "scenario aliases": (file(load_scenarios, ALIASES), "too large"),
    "whole digits": (order("1" + "0" * 15), "at most 15 digits"),
    "places": (order("0." + "0" * 18 + "1"), "at most 18 decimal places"),
    "a million digits": (order("9" * 10**6), "digits"),
    "a million places": (order("0." + "9" * 10**6), "not a usable number"),
    "exponent": (order("1e999999999"), "not a usable number"),
}


@pytest.mark.parametrize("case", CASES)
def test_past_a_limit_comes_a_clear_refusal(case, tmp_path, desk_was_used):
    attempt, cause = CASES[case]

    def work():
        desk = Desk(tmp_path)
        assert desk.agent.dispatch("t", symbol="NVDA", goal="Read it.")
        pages = int(Path("/proc/self/statm").read_text().split()[0])
        limit(resource.RLIMIT_AS, pages * resource.getpagesize() + SPARE_BYTES)
        limit(resource.RLIMIT_CPU, SECONDS)
        try:
            answer = attempt(desk)
            assert not answer
        except (AuthorityError, MandateError) as error:
            answer = error
        assert desk.owner.halt()
        return str(answer)

    message = in_child(work)
    assert cause in message
    assert len(message) < 1000


@pytest.fixture(scope="module")
def desk_was_used(tmp_path_factory):
    """Once in the parent, so that no child spends its time on imports."""
    desk = Desk(tmp_path_factory.mktemp("warm"))
    assert desk.agent.dispatch("t", symbol="NVDA", goal="Read it.")
    assert desk.worker.check_draft("t", "Volume is rising.")
    desk.store.close()
